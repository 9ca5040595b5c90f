"""This process, and its workers."""

import sys

if sys.platform == "win32":
    from loaderd.system.windows.processes import *
else:
    from loaderd.system.posix.processes import *
