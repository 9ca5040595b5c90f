"""What `loaderd check` and the language server make of diagnostics. Nothing here touches the disk."""
