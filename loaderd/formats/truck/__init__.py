"""Rigs of Rods truckfiles.

    bytes --source--> lines --reader--> rows --spawn--> vehicle --link--> records and chunks
                                         |
                      document edits them; writer and canonical turn them back into lines

A row is its own line: it keeps the text that it was read from, and the writer replaces that text
only when it no longer means what the row holds.
"""
