"""Where a user's settings and caches belong. The XDG variables count on every system."""

import os
import sys
from pathlib import Path

NAME = "loaderd"


def cache_folder() -> Path:
    if named := os.environ.get("XDG_CACHE_HOME"):
        return Path(named, NAME)
    from platformdirs import user_cache_path

    return user_cache_path(NAME, appauthor=False)


def config_folders() -> list[Path]:
    """Windows has none for the whole machine, since any user could make that folder there."""
    shared = [] if sys.platform == "win32" else [Path("/etc", NAME)]
    if named := os.environ.get("XDG_CONFIG_HOME"):
        return [Path(named, NAME), *shared]
    from platformdirs import user_config_path

    return [user_config_path(NAME, appauthor=False), *shared]
