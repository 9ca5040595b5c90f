"""Limits, far above what the game can run. Each is checked before the work that it bounds."""

from loaderd.scene.errors import LoadError

MAX_FILE_BYTES = 8 << 20
MAX_LINES = 250_000
MAX_WORDS = 750_000
MAX_LINE_LENGTH = 20_000
MAX_NAME_LENGTH = 400  # of the names that every later record repeats
MAX_MODULES = 256
MAX_MODULE_WORK = 3_000_000  # rows and nodes, times modules
MAX_RAYS = 500
MAX_NODES = 100_000
MAX_BEAMS = 200_000
MAX_FORSET_NODES = 1_000_000

# What the game itself reads of one line.
GAME_LINE_BYTES = 1999
GAME_TOKENS = 100


def enforce(count: int, limit: int, what: str, line: int = 1) -> None:
    if count > limit:
        raise LoadError("limit", f"a truckfile may have at most {limit:,} {what}", line)
