"""What a route looks like: its world files, shapes, images and terrain."""
