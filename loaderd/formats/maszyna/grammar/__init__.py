"""What each statement of the first pass says, as a typed record."""
