"""Finds the files that includes name, and gives the native core their twins."""

import posixpath
from dataclasses import dataclass, field

from msgspec.msgpack import decode

from loaderd.formats.interface import Files, small_query
from loaderd.formats.maszyna.assets import Installation, check_case
from loaderd.formats.maszyna.core.twin import Twin
from loaderd.formats.maszyna.twin import CODEC, OnlyVisuals
from loaderd.scene.diagnostics import Diagnostics, Place, quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import relative


@dataclass(slots=True)
class Included:
    """What the path of an include leads to."""

    file: str  # as messages and places name it
    path: str | None  # None if there is no such file
    is_template: bool = False
    error: tuple[str, str] | None = None
    # A template is always read by whoever includes it, so its content is looked at once for all of them.
    digest: bytes | None = None
    twin: Twin | None = field(default=None, repr=False)


@small_query
def find_include(files: Files, scenery: str, written: str) -> Included:
    try:
        if (path := files.find_name(scenery, written)) is None:
            folder = path_text(posixpath.basename(scenery))
            raise LoadError("not_found", f"there is no file {quoted(_plain(written))} in {folder}/")
    except LoadError as error:
        return Included(f"missing:{_plain(written)}", None, False, (error.code, error.message))
    included = Included(path_text(path), path, is_template(path))
    if included.is_template:
        try:
            included.digest = files.digest(path)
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
        # The core asks this query itself, since a large scenery has it do so tens of thousands of times.
        self.ask, self.question = files.ask, (find_include, installation.scenery)
        self.own = Included(path_text(path), path, is_template(path))
        self.lost_parameters: dict[str, str] = {}  # words that were passed to a missing file, with that file
        self._files = files
        self._scenery = installation.scenery
        self._diagnostics = diagnostics

    def check(self, included: Included, place: Place) -> None:
        if included.path and self._diagnostics is not None:
            check_case(path_text(relative(included.path, self._scenery)), place, self._diagnostics)

    def sizes_if_only_visuals(self) -> tuple[int, int] | None:
        """Return the size of the part and that of its templates, if none has anything for the first pass."""
        if (own := self._only_visuals(self.own)) is None or own.parameters:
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

    def open(self, included: Included) -> Twin:
        if included.error or included.path is None:
            code, message = included.error or ("not_found", included.file)
            raise LoadError(code, message, subject=included.file.removeprefix("missing:"))
        twin = self._files.twin(included.path, CODEC)
        if self._diagnostics is not None:
            self._files.expect_includes(self._scenery, included.path, CODEC)
        if included.digest and self._files.is_consistent:
            included.twin = twin
        return twin
