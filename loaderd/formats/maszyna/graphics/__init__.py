"""What a renderer needs of a MaSzyna scenery: models, materials, vehicles' looks, and track to draw."""
