"""The source of file events. Only inotify tells when a writer has closed its file."""

import sys

if sys.platform == "linux":
    from loaderd.system.posix.inotify import FileEvents
else:
    from loaderd.system.watching import FileEvents

__all__ = ["FileEvents"]
