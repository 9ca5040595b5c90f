"""The results that a daemon stores in its cache folder."""

import os
import shutil
from pathlib import Path


def _folder(cache: str | None = None) -> Path:
    return Path(cache or f"{os.environ['XDG_CACHE_HOME']}/loaderd", ".scenes")


def stored_results() -> list[Path]:
    return list(_folder().glob("*.result"))


def remove_stored_results(cache: str | None = None) -> None:
    shutil.rmtree(_folder(cache), ignore_errors=True)
