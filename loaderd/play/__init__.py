"""`loaderd play`: a small game on Panda3D, which knows only the socket and the public API.

docs/engines.md walks through it.
"""
