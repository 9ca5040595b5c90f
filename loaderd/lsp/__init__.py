"""The language server. What is particular to a game is in that format's `language`."""
