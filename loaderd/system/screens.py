"""How Panda3D draws without a window."""

import sys

# Only Linux can do without a desktop.
OFFSCREEN_DISPLAY = "p3headlessgl" if sys.platform == "linux" else "pandagl"
