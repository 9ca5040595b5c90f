"""Meshes, materials and images in standard formats. It knows no game.

`types` and `limits` import neither numpy nor Pillow, so that a load which asks for no asset need not.
"""
