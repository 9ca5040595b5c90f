"""Reaches a daemon without an event loop. Its address is a Unix socket or a named pipe."""

import sys

if sys.platform == "win32":
    from loaderd.system.windows.sockets import *
else:
    from loaderd.system.posix.sockets import *
