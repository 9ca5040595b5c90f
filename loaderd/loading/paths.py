"""Finds files as Windows would, and keeps every path inside the roots."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError, shown

MAX_PATH_PARTS = 200


class Roots:
    """The folders that may be read, with their symbolic links resolved."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.folders = tuple(dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders))
        self._prefixes = tuple(os.path.join(folder, "") for folder in self.folders)

    def hold(self, real_path: Path | str) -> bool:
        return f"{real_path}/".startswith(self._prefixes)


class Finder:
    """Looks at each path once, so it serves one moment and is then thrown away."""

    def __init__(self, roots: Roots) -> None:
        self.roots = roots
        self._modes: dict[str, int] = {}
        self._real_folders: dict[str, str] = {}
        self._spelled_folders: dict[str, list[str]] = {}
        self._listings: dict[str, dict[str, list[str]]] = {}

    def find(self, folder: Path | str, written: str) -> Path | None:
        """An exact match wins, then a name in lower case, then the first in order."""
        relative = os.fsdecode(written.replace("\\", "/").lstrip("/").encode(errors="surrogateescape"))
        path = os.path.normpath(os.path.join(folder, relative))
        if "\0" in path or path.count("/") > MAX_PATH_PARTS:
            return None
        found = next(self._spellings(path), None)
        if not self.roots.hold(self._resolve(found or path)):
            raise LoadError("outside_root", f"{quoted(shown(written))} leads outside the roots")
        return Path(found) if found else None

    def real(self, path: Path) -> Path:
        real = self._resolve(os.path.normpath(path))
        if not self.roots.hold(real):
            raise LoadError("outside_root", f"{shown(path)} leads outside the roots")
        return path if real == str(path) else Path(real)

    def names(self, folder: str, suffix: str) -> tuple[str, ...]:
        listing = self._listing(folder)
        return tuple(sorted(name for key, names in listing.items() if key.endswith(suffix) for name in names))

    def _resolve(self, path: str) -> str:
        if stat.S_ISLNK(self._mode(path)):
            return _real_path(path)
        folder, _, name = path.rpartition("/")
        if folder not in self._real_folders:
            self._real_folders[folder] = _real_path(folder or "/").rstrip("/")
        return f"{self._real_folders[folder]}/{name}"

    def _mode(self, path: str) -> int:
        """Return 0 where there is nothing."""
        if path not in self._modes:
            try:
                self._modes[path] = os.lstat(path).st_mode
            except OSError:
                self._modes[path] = 0
        return self._modes[path]

    def _exists(self, path: str) -> bool:
        return os.path.exists(path) if stat.S_ISLNK(mode := self._mode(path)) else mode != 0

    def _spellings(self, path: str) -> Iterator[str]:
        if self._exists(path):
            yield path
        parent, _, name = path.rpartition("/")
        for folder in self._folders_spelled(parent or "/") if name else ():
            names = self._listing(folder).get(name.lower(), [])
            for match in sorted(names, key=lambda match: (match != name, match != name.lower(), match)):
                found = os.path.join(folder, match)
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

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = defaultdict(list)
            try:
                names = os.listdir(folder) if self.roots.hold(self._resolve(folder)) else []
            except OSError:
                names = []
            for name in names:
                listing[name.lower()].append(name)
            self._listings[folder] = listing
        return self._listings[folder]


def _real_path(path: str) -> str:
    try:
        return os.path.realpath(path)
    except RecursionError:
        raise LoadError("limit", f"{shown(path)} leads through too many symbolic links") from None
