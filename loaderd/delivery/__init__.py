"""Selects the chunks near a client's focus, and builds the assets that a scene refers to.

Tiles and assets are read through short-lived snapshots, and not through the scene's own. So a scene
holds none of them in memory, and a load that asks for none has none to check.
"""
