"""Paths as the engine keeps them: absolute, with forward slashes, and spelled as on disk."""

import sys

if sys.platform == "win32":
    from loaderd.system.windows.paths import *
else:
    from loaderd.system.posix.paths import *
