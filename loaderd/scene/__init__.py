"""What a loaded world is made of: records, chunks and diagnostics. Knows no file format."""
