"""Here the engine's paths are the system's own, so nearly all of these are the standard functions."""

import os
from collections.abc import Iterator
from pathlib import Path

slashed = str
absolute = os.path.abspath
normalised = os.path.normpath
real_path = os.path.realpath
relative = os.path.relpath
mirrored = str  # a path as it follows the cache folder's own
unmirrored = str


def split_top(written: str) -> tuple[str, str]:
    """Return the top that a path starts at, which is "" for a relative one, and the path from there."""
    return "/" if written.startswith("/") else "", written


def name_on_disk(written: bytes) -> str:
    return os.fsdecode(written)


def walk(top: Path | str) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`, which enters no link."""
    return os.walk(top)
