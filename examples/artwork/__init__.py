"""Makes the models, textures and sounds of the MaSzyna example: `python -m examples.artwork [FOLDER]`."""
