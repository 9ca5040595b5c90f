"""Finds files as Windows would, and keeps every path inside the roots."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from itertools import compress
from operator import ne
from pathlib import Path
from stat import S_IFMT, S_ISLNK, S_ISREG

from loaderd.loading.disk import MISSING, MODE, SIZE, Disk, Listing, Status, is_settled
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import name_on_disk, normalised, real_path, slashed

MAX_PATH_PARTS = 200


class Roots:
    """The folders that may be read, with their symbolic links resolved."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.folders = tuple(dict.fromkeys(Path(real_path(folder)) for folder in folders))
        self._prefixes = tuple(slashed(folder).rstrip("/") + "/" for folder in self.folders)

    def hold(self, path: Path | str) -> bool:
        """The path must be real."""
        return f"{slashed(path)}/".startswith(self._prefixes)


class Finder:
    """Asks the disk about each path only once, and keeps the answers for a later finder to compare."""

    def __init__(self, roots: Roots, disk: Disk) -> None:
        self.roots = roots
        self.names: set[str] = set()  # in lower case, of every file and folder that it looked for
        self.suffixes: set[str] = set()  # those that folders were searched for
        self._disk = disk
        self._started = time.time_ns()
        self._statuses: dict[str, Status] = {}
        self._unsettled: set[str] = set()  # the files whose next change might not show in their status
        self._listings: dict[str, Listing | None] = {}  # by real path
        self._found: dict[tuple[str, str], str] = {}
        self._links: dict[str, str] = {}
        self._real_paths: dict[str, str] = {"": "", "/": "/"}
        self._spelled_folders: dict[str, list[str]] = {}

    def __getstate__(self) -> dict[str, object]:
        """Other threads may go on using it while it is pickled."""
        return {name: copy(value) for name, value in vars(self).items()} | {"_found": {}}

    def find(self, folder: str, written: str) -> str | None:
        """An exact match wins, then a name in lower case, then the first in order."""
        if found := self._found.get((folder, written)):
            return found
        if (path := _joined(folder, written)) is None:
            return None
        parent = path.rpartition("/")[0]
        if self._spelled_folders.get(parent) == [] and self.status(parent) is MISSING:
            path = parent  # A folder that is missing in every spelling is not searched again.
        else:
            found = path if self._exists(path) else next(self._spellings(path), None)
        if not self.roots.hold(self._resolve(found or path)):
            raise LoadError("outside_root", f"{quoted(path_text(written))} leads outside the roots")
        return found

    def sizes_of(self, folder: str, names: Iterable[str]) -> dict[str, int]:
        """Find many files at once, and return the sizes of those that may be read, by real path."""
        paths = {path: name for name in names if (path := _joined(folder, name))}
        sizes, usual = {}, set()  # The usual folder is inside the roots, and no link leads to it.
        for (path, name), status in zip(paths.items(), self._disk.statuses(paths), strict=True):
            parent = path.rpartition("/")[0]
            if parent in usual and S_ISREG(status[MODE]) and self._note(path, status) is status:
                self._found[folder, name] = self._real_paths[path] = path
                sizes[path] = status[SIZE]
                continue
            with suppress(LoadError):
                if found := self.find(folder, name):
                    real = self.real(found)
                    sizes[real] = self.status(real)[SIZE]
                    if real == path and self.roots.hold(parent):
                        usual.add(parent)
        return sizes

    def real(self, path: str) -> str:
        real = self._real_paths.get(path) or self._resolve(normalised(path))
        if not self.roots.hold(real):
            raise LoadError("outside_root", f"{path_text(path)} leads outside the roots")
        return real

    def ending_in(self, folder: str, suffix: str) -> tuple[str, ...]:
        self.suffixes.add(suffix)
        listing = self._listing(folder)
        return tuple(sorted(name for key, names in listing.items() if key.endswith(suffix) for name in names))

    def status(self, path: str) -> Status:
        if (status := self._statuses.get(path)) is not None:
            return status
        folder, _, name = path.rpartition("/")
        self.names.add(name := name.lower())
        listing = self._listings.get(folder)
        if (name and folder and self.status(folder) is MISSING) if listing is None else name not in listing:
            return MISSING
        return self._note(path, *self._disk.statuses([path]))

    def _note(self, path: str, status: Status) -> Status:
        self.names.add(path.rpartition("/")[2].lower())
        status = self._statuses.setdefault(path, status)
        if not is_settled(status, self._started):
            self._unsettled.add(path)
        return status

    def check_again(self, path: str) -> None:
        """Have the next finder report a file as changed, whatever its status."""
        self._unsettled.add(path)

    def concerns(self, path: str) -> bool:
        """Tell quickly whether an event for a path could change an answer."""
        name = path.rpartition("/")[2].lower()
        return name in self.names or name.endswith(tuple(self.suffixes))

    def catch_up(self, earlier: "Finder", suspects: set[str] | None) -> list[str] | None:
        """If every path still leads where it did, take over from an earlier finder.

        Return the paths whose content may have changed since, or None if more than content has.
        With `suspects` that are all known regular files, only their status is taken again.
        """
        before, listings, links = earlier._statuses.copy(), earlier._listings.copy(), earlier._links.copy()
        unsettled = set(filter(before.__contains__, earlier._unsettled.copy()))
        if suspects and all(S_ISREG(before.get(path, MISSING)[MODE]) for path in suspects):
            now, changed = before | dict(zip(suspects, self._disk.statuses(suspects), strict=True)), suspects
        else:
            now = dict(zip(before, self._disk.statuses(before), strict=True))
            changed = unsettled.union(compress(before, map(ne, before.values(), now.values())))
        if any(S_IFMT(before[path][MODE]) != S_IFMT(now[path][MODE]) for path in changed):
            return None
        touched = {path for path in changed if S_ISREG(now[path][MODE])}
        for folder, old_listing in listings.items():
            listings[folder] = self._disk.listing(folder)
            if earlier._differ(old_listing, listings[folder]):
                return None
        if self.roots.folders != earlier.roots.folders or any(
            self._leads_elsewhere(*link) for link in links.items()
        ):
            return None
        self._statuses, self._listings, self._links = now, listings, links
        self._unsettled = unsettled - changed
        self._unsettled.update(path for path in changed if not is_settled(now[path], self._started))
        self.names, self.suffixes = earlier.names.copy(), earlier.suffixes.copy()
        self._real_paths, self._spelled_folders = earlier._real_paths.copy(), earlier._spelled_folders.copy()
        through_links = self._real_paths.items() if links and touched else ()
        return [*touched, *(path for path, real in through_links if real in touched)]

    def _differ(self, old: Listing | None, new: Listing | None) -> bool:
        if old is new or old is None or new is None:
            return old is not new
        return any(self.concerns(name) for name in old.keys() | new.keys() if old.get(name) != new.get(name))

    def _leads_elsewhere(self, link: str, real: str) -> bool:
        try:
            return self._disk.real_path(link) != real
        except LoadError:
            return True

    def _resolve(self, path: str) -> str:
        if (real := self._real_paths.get(path)) is None:
            folder, _, name = path.rpartition("/")
            real = path if (above := self._resolve(folder)) == folder else f"{above.rstrip('/')}/{name}"
            if S_ISLNK(self.status(path)[MODE]):
                real = self._links[path] = self._disk.real_path(path)
                self.names.update(real.lower().split("/"))
            self._real_paths[path] = path if real == path else real
            self.status(real)
        return real

    def _exists(self, path: str) -> bool:
        mode = self.status(path)[MODE]
        mode = self.status(self._resolve(path))[MODE] if S_ISLNK(mode) else mode
        return mode != 0 and not S_ISLNK(mode)  # A loop of links ends at a link.

    def _spellings(self, path: str) -> Iterator[str]:
        if self._exists(path):
            yield path
        parent, _, name = path.rpartition("/")
        for folder in self._folders_spelled(parent or "/") if name else ():
            names = self._listing(folder).get(name.lower(), ())
            for match in sorted(names, key=lambda match: (match != name, match != name.lower(), match)):
                found = f"{folder.rstrip('/')}/{match}"
                if found != path and self._exists(found):
                    yield found

    def _folders_spelled(self, path: str) -> list[str]:
        """Give each real folder once, or links `a` and `A` to one would double the work at every step."""
        if path not in self._spelled_folders:
            folders: dict[str, str] = {}
            for folder in self._spellings(path) if self.roots.hold(self._resolve(path)) else ():
                folders.setdefault(self._resolve(folder), folder)
            self._spelled_folders[path] = list(folders.values())
        return self._spelled_folders[path]

    def _listing(self, folder: str) -> Listing:
        real = self._resolve(folder)
        if real not in self._listings and self.roots.hold(real):
            self._listings[real] = self._disk.listing(real)
        return self._listings.get(real) or {}


def _joined(folder: str, written: str) -> str | None:
    """Return None for a path that no file can have."""
    relative = written.replace("\\", "/").lstrip("/")
    if not relative.isascii():
        relative = name_on_disk(relative.encode(errors="surrogateescape"))
    path = normalised(f"{folder.rstrip('/')}/{relative}")
    return None if "\0" in path or path.count("/") > MAX_PATH_PARTS else path
