"""Opens, inspects and replaces single files."""

import sys

if sys.platform == "win32":
    from loaderd.system.windows.files import *
else:
    from loaderd.system.posix.files import *
