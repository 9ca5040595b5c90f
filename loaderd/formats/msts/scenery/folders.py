"""Where a route's files lie, and what clients call them.

A mesh or an image is named by its path from the installation: as on disk, or as written if it is missing.
"""

import posixpath
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from loaderd.formats.interface import Files
from loaderd.scene.diagnostics import Diagnostic, Place, diagnostic_at
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import relative

GLOBAL_SHAPES = "../../GLOBAL/SHAPES"
ERROR_CODES = {"not_found": "missing-file", "unsupported": "damaged-file", "limit": "limit"}


@dataclass(frozen=True)
class Folders:
    installation: Path
    route: Path

    @cached_property
    def _route_name(self) -> str:
        return path_text(self.route.relative_to(self.installation).as_posix())

    def in_route(self, *parts: str) -> str:
        """Return the name of a path from the route. `..` is resolved by text, as folders may be absent."""
        return posixpath.normpath("/".join((self._route_name, *parts)))

    def name_of(self, path: Path) -> str:
        whole, installation = path.as_posix(), self.installation.as_posix()
        inside = whole.removeprefix(f"{installation}/")
        return path_text(relative(whole, installation) if inside == whole else inside)

    def find(self, files: Files, name: str) -> Path | None:
        """Raises `LoadError` if the name leads outside the roots."""
        within_route = name.removeprefix(f"{self._route_name}/")  # The route's own name may not be UTF-8.
        return files.find(self.installation if within_route == name else self.route, within_route)

    def lookup(self, files: Files, name: str) -> Path | None:
        """Like `find`, but return None for a name that leads outside the roots."""
        with suppress(LoadError):
            return self.find(files, name)
        return None

    def required(self, files: Files, name: str) -> Path:
        if path := self.find(files, name):
            return path
        raise LoadError("not_found", f"there is no {name!r} in {path_text(self.installation)}")

    def first_existing(self, files: Files, *names: str) -> str:
        """Return the first name that exists, in its letter case on disk. If none does, return the first."""
        paths = (self.lookup(files, name) for name in names)
        return next((self.name_of(path) for path in paths if path), names[0])

    def shape_name(self, written: str, is_global: bool) -> str:
        return self.in_route(GLOBAL_SHAPES if is_global else "SHAPES", written)

    def image_name(self, files: Files, written: str, *folders: str) -> str:
        """A `.dds` replaces the `.ace` of the same name, and an `.ace` stands in for a missing `.dds`."""
        stem, suffix = posixpath.splitext(written)
        choices = [f"{stem}.dds", f"{stem}.ace"] if suffix.lower() in (".ace", ".dds") else [written]
        paths = (self.lookup(files, joined(folder, name)) for folder in folders for name in choices)
        return next((self.name_of(path) for path in paths if path), joined(folders[0], written))

    def listing(self, files: Files, folder: str, suffix: str) -> list[str]:
        path = self.lookup(files, self.in_route(folder))
        return list(files.names(path, suffix)) if path else []


def joined(folder: str, written: str) -> str:
    return posixpath.normpath(f"{folder}/{written}")


def unusable_file(path: Path, error: LoadError, consequence: str) -> Diagnostic:
    """Return the diagnostic for a file that cannot be used. Its message ends with the `consequence`."""
    code = ERROR_CODES.get(error.code, "unreadable-file")
    message = f"{path_text(path.name)}: {error}; {consequence}"
    return diagnostic_at(Place(path_text(path), error.line), "error", code, message)
