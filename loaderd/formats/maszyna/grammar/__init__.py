"""What each statement says. `table.py` lists them all, and the other modules hold their records."""
