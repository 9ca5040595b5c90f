"""The event loop, its signals, and its connections to a daemon."""

import sys

if sys.platform == "win32":
    from loaderd.system.windows.loops import *
else:
    from loaderd.system.posix.loops import *
