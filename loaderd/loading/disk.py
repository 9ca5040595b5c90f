"""The one way by which a load sees its source files. Every path here is absolute and normalised."""

import os
import stat
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from loaderd.scene.errors import LoadError, path_text
from loaderd.system.files import read_small, statuses
from loaderd.system.paths import real_path
from loaderd.twins import sources
from loaderd.twins.disk import Permissions
from loaderd.twins.sources import Identity, identify, read_source
from loaderd.twins.store import LARGE_TWIN, SmallFiles

Listing = Mapping[str, Sequence[str]]  # the names in a folder, by their lower case

Status = tuple[int, int, int, int, int]  # mode, size, inode, and the times of the last write and change

MODE, SIZE = 0, 1
MISSING: Status = 0, 0, 0, 0, 0
KEPT_LISTINGS = 1024


class Disk:
    def statuses(self, paths: Collection[str]) -> list[Status]:
        """Return the stat data of each path without following it, or `MISSING`."""
        return [status or MISSING for status in statuses(paths)]

    def real_path(self, link: str) -> str:
        try:
            return real_path(link)
        except RecursionError:
            raise LoadError("limit", f"{path_text(link)} leads through too many symbolic links") from None

    def listing(self, folder: str) -> Listing | None:
        """Return None if it cannot be listed. While a folder stays the same, it is listed only once."""
        now, status = time.time_ns(), self.statuses([folder])[0]
        try:
            return _kept_listing(folder, status) if is_settled(status, now) else _listing(folder)
        except OSError:
            return None

    def read(self, path: str) -> tuple[bytes, Identity]:
        return read_source(path)

    def identify(self, path: str, twins: Sequence[str]) -> Identity:
        return identify(path, twins)

    def read_small(self, paths: Iterable[str]) -> SmallFiles:
        """Read many files at once, as they are saved. Any may be left out."""
        return read_small(paths, LARGE_TWIN)

    def is_unsaved(self, path: str) -> bool:
        return False


class EditedDisk(Disk):
    """Shows an editor's texts in the place of their files, which need not exist. They get no twins."""

    def __init__(self) -> None:
        self.texts: dict[str, bytes] = {}  # by real path

    def statuses(self, paths: Collection[str]) -> list[Status]:
        now = time.time_ns()  # A text has always just changed, so its content is compared each time.
        edited = {
            path: (stat.S_IFREG | 0o600, len(text), 0, now, now) for path, text in self.texts.copy().items()
        }
        return list(map(edited.get, paths, super().statuses(paths)))

    def listing(self, folder: str) -> Listing | None:
        listing = super().listing(folder)
        for parent, name in map(os.path.split, list(self.texts)):
            if listing is not None and parent == folder and name not in listing.get(name.lower(), ()):
                listing = {**listing, name.lower(): [*listing.get(name.lower(), ()), name]}
        return listing

    def read(self, path: str) -> tuple[bytes, Identity]:
        if (text := self.texts.get(path)) is None:
            return super().read(path)
        return text, Identity.of(text, Permissions())

    def identify(self, path: str, twins: Sequence[str]) -> Identity:
        return self.read(path)[1] if self.is_unsaved(path) else super().identify(path, twins)

    def is_unsaved(self, path: str) -> bool:
        return path in self.texts


def is_settled(status: Status, seen_at: int) -> bool:
    """Tell whether any write after a moment, in nanoseconds, must show in a status taken since."""
    return max(status[3:]) < seen_at - sources.SETTLING_NANOSECONDS


def _listing(folder: str) -> Listing:
    names = defaultdict(list)
    for name in os.listdir(f"{folder}/" if folder.endswith(":") else folder):  # A bare drive is no folder.
        names[name.lower()].append(name)
    return dict(names)


@lru_cache(KEPT_LISTINGS)
def _kept_listing(folder: str, status: Status) -> Listing:
    return _listing(folder)
