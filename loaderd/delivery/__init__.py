"""From a linked scene to what lies near a focus, and to the assets that this names.

Tiles and assets are read through short-lived snapshots, and not through the scene's own. So a scene
holds none of them in memory, and a load that asks for none has none to check.
"""
