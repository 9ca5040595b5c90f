"""The side for Linux. It is written to suit macOS too, where it is untested."""
