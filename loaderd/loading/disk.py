"""The one way by which a load sees its source files. Every path here is absolute and normalised."""

import os
import stat
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from xxhash import xxh3_128_digest

from loaderd.scene.errors import LoadError, shown
from loaderd.system.files import lstat_as_spelled
from loaderd.system.paths import real_path
from loaderd.twins.sources import Identity, identify, is_settled, read_source, stamp_of

Listing = Mapping[str, Sequence[str]]  # the names in a folder, by their lower case

MISSING = os.stat_result((0,) * 16)
KEPT_LISTINGS = 1024


class Disk:
    def status(self, path: str) -> os.stat_result:
        """Return the stat data of a path without following it, or `MISSING`."""
        try:
            return lstat_as_spelled(path)
        except OSError:
            return MISSING

    def real_path(self, link: str) -> str:
        try:
            return real_path(link)
        except RecursionError:
            raise LoadError("limit", f"{shown(link)} leads through too many symbolic links") from None

    def listing(self, folder: str) -> Listing | None:
        """Return None if it cannot be listed. While a folder stays the same, it is listed only once."""
        now, status = time.time_ns(), self.status(folder)
        try:
            return _kept_listing(folder, stamp_of(status)) if is_settled(status, now) else _listing(folder)
        except OSError:
            return None

    def read(self, path: str) -> tuple[bytes, Identity]:
        return read_source(path)

    def identify(self, path: str, twins: Sequence[str]) -> Identity:
        return identify(path, twins)

    def is_unsaved(self, path: str) -> bool:
        return False


class EditedDisk(Disk):
    """Shows an editor's texts in the place of their files, which need not exist. They get no twins."""

    def __init__(self) -> None:
        self.texts: dict[str, bytes] = {}  # by real path

    def status(self, path: str) -> os.stat_result:
        if (text := self.texts.get(path)) is None:
            return super().status(path)
        now = time.time_ns()  # It has always just changed, so its content is compared each time.
        return os.stat_result((stat.S_IFREG | 0o600, 0, 0, 1, 0, 0, len(text), *[0] * 6, now, now, now))

    def listing(self, folder: str) -> Listing | None:
        listing = super().listing(folder)
        for parent, name in map(os.path.split, list(self.texts)):
            if listing is not None and parent == folder and name not in listing.get(name.lower(), ()):
                listing = {**listing, name.lower(): [*listing.get(name.lower(), ()), name]}
        return listing

    def read(self, path: str) -> tuple[bytes, Identity]:
        if (text := self.texts.get(path)) is None:
            return super().read(path)
        return text, Identity(xxh3_128_digest(text), len(text), 0o600, (0, 0), None)

    def identify(self, path: str, twins: Sequence[str]) -> Identity:
        return self.read(path)[1] if self.is_unsaved(path) else super().identify(path, twins)

    def is_unsaved(self, path: str) -> bool:
        return path in self.texts


def _listing(folder: str) -> Listing:
    names = defaultdict(list)
    for name in os.listdir(f"{folder}/" if folder.endswith(":") else folder):  # A bare drive is no folder.
        names[name.lower()].append(name)
    return dict(names)


@lru_cache(KEPT_LISTINGS)
def _kept_listing(folder: str, stamp: bytes) -> Listing:
    return _listing(folder)
