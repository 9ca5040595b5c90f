"""Finds the files that includes name, and gives the native core their twins."""

import posixpath

from msgspec.msgpack import decode

from loaderd.formats.interface import Files, query, small_query
from loaderd.formats.maszyna.assets import Installation, check_case
from loaderd.formats.maszyna.core.sources import Included
from loaderd.formats.maszyna.core.twin import Twin
from loaderd.formats.maszyna.twin import CODEC, OnlyVisuals
from loaderd.scene.diagnostics import Diagnostics, Place, quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import relative


@small_query
def find_include(files: Files, scenery: str, written: str) -> Included:
    try:
        if (path := files.find_name(scenery, written)) is None:
            folder = path_text(posixpath.basename(scenery))
            raise LoadError("not_found", f"there is no file {quoted(_plain(written))} in {folder}/")
    except LoadError as error:
        return Included(written, f"missing:{_plain(written)}", None, False, (error.code, error.message))
    included = Included(written, path_text(path), path, is_template(path))
    if included.is_template:
        try:
            included.digest = files.digest(path)
        except LoadError as error:
            included.error = error.code, error.message
    return included


@query
def includes_of(files: Files, scenery: str, path: str) -> tuple[Included, ...]:
    """Return what the words of a file lead to that look like includes, in the order of their first use."""
    try:
        written = files.includes(scenery, path, CODEC)
    except LoadError:
        return ()
    return tuple(files.ask_each((find_include, scenery), written))


@small_query
def visual_template(files: Files, scenery: str, written: str) -> OnlyVisuals | None:
    template = _only_visuals(files, find_include(files, scenery, written).path)
    return None if template and template.includes else template


def _only_visuals(files: Files, path: str | None) -> OnlyVisuals | None:
    try:
        notes = path and files.summary(path, CODEC).notes
    except LoadError:
        return None
    return decode(notes, type=OnlyVisuals) if notes else None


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
        self.own = Included("", path_text(path), path, is_template(path))
        self.lost_parameters: dict[str, str] = {}  # words that were passed to a missing file, with that file
        self._files = files
        self._path = path
        self._scenery = installation.scenery
        self._diagnostics = diagnostics

    def includes(self) -> tuple[Included, ...]:
        return includes_of(self._files, self._scenery, self._path)

    def find(self, written: str) -> Included:
        return find_include(self._files, self._scenery, written)

    def check(self, included: Included, place: Place) -> None:
        if included.path and self._diagnostics is not None:
            check_case(path_text(relative(included.path, self._scenery)), place, self._diagnostics)

    def sizes_if_only_visuals(self) -> tuple[int, int] | None:
        """Return the size of the part and that of its templates, if none has anything for the first pass."""
        if (own := _only_visuals(self._files, self._path)) is None or own.parameters:
            return None
        self.includes()  # so that their twins are fetched together
        templates = self._files.ask_each((visual_template, self._scenery), [use[0] for use in own.includes])
        total = 0
        for (_, count, parameters), template in zip(own.includes, templates, strict=True):
            if template is None or template.parameters > parameters:
                return None
            total += count * template.size
        return own.size, total

    def open(self, included: Included) -> Twin:
        if included.error or included.path is None:
            code, message = included.error or ("not_found", included.file)
            raise LoadError(code, message, subject=included.file.removeprefix("missing:"))
        twin = self._files.twin(included.path, CODEC)
        if included is not self.own and twin.includes():
            self._files.includes(self._scenery, included.path, CODEC)
        if included.digest and self._files.is_consistent:
            included.keep(twin)
            self._note_if_only_visuals(included)
        return twin

    def _note_if_only_visuals(self, template: Included) -> None:
        notes = _only_visuals(self._files, template.path)
        if notes and not notes.includes and notes.numbers is not None:
            template.allow_skipping(notes.parameters, notes.numbers)
