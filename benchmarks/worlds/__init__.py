"""Generated sceneries, each with its answer key."""
