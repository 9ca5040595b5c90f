"""The scenes that a daemon stores in its cache folder."""

import os
import shutil
import time
from pathlib import Path

PATIENCE = 60.0


def _folder(cache: str | None = None) -> Path:
    return Path(cache or f"{os.environ['XDG_CACHE_HOME']}/loaderd", ".scenes")


def remove_stored_scenes(cache: str | None = None) -> None:
    shutil.rmtree(_folder(cache), ignore_errors=True)


def wait_for_stored_scene() -> bool:
    """Wait while one is being written, and return whether there is one. A small or random scene gets none."""
    deadline = time.monotonic() + PATIENCE
    while any(_folder().glob(".*.tmp")):
        if time.monotonic() > deadline:
            raise TimeoutError("the daemon does not finish storing a scene")
        time.sleep(0.01)
    return any(_folder().glob("*.scene"))
