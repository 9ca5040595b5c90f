"""The track graph, travellers and train placement. Knows no file format."""
