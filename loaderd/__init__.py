"""An incremental compiler and streaming daemon for simulator worlds."""

__version__ = "0.1.0"
