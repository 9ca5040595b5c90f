"""Binary twins of source files: their container, their freshness and where they are kept."""
