"""Finds the files that includes name, and gives the native core their twins."""

import posixpath
from dataclasses import dataclass, field

from msgspec.msgpack import decode

from loaderd.formats.interface import Files, small_query
from loaderd.formats.maszyna.assets import Installation, check_case
from loaderd.formats.maszyna.core.twin import Twin
from loaderd.formats.maszyna.twin import CODEC, OnlyVisuals
from loaderd.scene.diagnostics import Diagnostics, Place, quoted
from loaderd.scene.errors import LoadError, shown
from loaderd.system.paths import relative, slashed


@dataclass(slots=True)
class Included:
    """What the path of an include leads to."""

    file: str  # as messages and places name it
    path: str | None  # None if there is no such file
    error: tuple[str, str] | None = None
    # A template is always read by whoever includes it, so its content is looked at once for all of them.
    digest: bytes | None = None
    twin: Twin | None = field(default=None, repr=False)


@small_query
def find_include(files: Files, scenery: str, written: str) -> Included:
    try:
        if (path := files.find(scenery, written)) is None:
            folder = shown(posixpath.basename(scenery))
            raise LoadError("not_found", f"there is no file {quoted(_plain(written))} in {folder}/")
    except LoadError as error:
        return Included(f"missing:{_plain(written)}", None, (error.code, error.message))
    included = Included(shown(path), slashed(path))
    if is_template(included.file):
        try:
            included.digest = files.digest(slashed(path))
        except LoadError as error:
            included.error = error.code, error.message
    return included


def is_template(file: str) -> bool:
    return file[-4:].lower() == ".inc"


def _plain(written: str) -> str:
    return posixpath.normpath(written.replace("\\", "/").lower())


class Host:
    """Answers what the core asks during one pass over one part. The first pass has `diagnostics`."""

    def __init__(
        self, files: Files, installation: Installation, path: str, diagnostics: Diagnostics | None = None
    ) -> None:
        self.wants_places = diagnostics is not None and installation.checks_case
        self.seed = files.seed
        self.file = shown(path)
        self.included = {self.file: Included(self.file, path)}  # by file
        self._files = files
        self._scenery = installation.scenery
        self._diagnostics = diagnostics

    def find(self, written: str, place: Place | None) -> str:
        included = find_include(self._files, self._scenery, written)
        self.included[included.file] = included
        if place and included.path and self._diagnostics is not None:
            check_case(shown(relative(included.path, self._scenery)), place, self._diagnostics)
        return included.file

    def twin(self, file: str) -> Twin:
        included = self.included[file]
        return included.twin or self._open(included)

    def sizes_if_only_visuals(self) -> tuple[int, int] | None:
        """Return the size of the part and that of its templates, if none has anything for the first pass."""
        if (own := self._only_visuals(self.included[self.file])) is None or own.parameters:
            return None
        total = 0
        for written, count, parameters in own.includes:
            template = self._only_visuals(find_include(self._files, self._scenery, written))
            if template is None or template.includes or template.parameters > parameters:
                return None
            total += count * template.size
        return own.size, total

    def _only_visuals(self, included: Included) -> OnlyVisuals | None:
        if included.path is None:
            return None
        try:
            notes = self._files.summary(included.path, CODEC).notes
        except LoadError:
            return None
        return decode(notes, type=OnlyVisuals) if notes else None

    def _open(self, included: Included) -> Twin:
        if included.error or included.path is None:
            raise LoadError(*included.error or (), subject=included.file.removeprefix("missing:"))
        twin = self._files.twin(included.path, CODEC)
        self._files.prefetch(self._scenery, self._files.summary(included.path, CODEC).includes, CODEC)
        if included.digest and self._files.is_consistent:
            included.twin = twin
        return twin
