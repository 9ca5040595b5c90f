"""Takes the daemon's address, and accepts clients there."""

import sys

if sys.platform == "win32":
    from loaderd.system.windows.serving import *
else:
    from loaderd.system.posix.serving import *
