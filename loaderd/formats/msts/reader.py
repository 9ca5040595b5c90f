"""Finds an installation's files, and reads them with their includes."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import structs

from loaderd.formats.interface import Files
from loaderd.formats.msts.fields import Fields
from loaderd.formats.msts.payload import IncludeEntry, Payload
from loaderd.formats.msts.stf import Block, Parser
from loaderd.scene.diagnostics import Diagnostics, Place, did_you_mean, quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.twins.codec import Codec

MAX_INCLUDE_DEPTH = 16
MAX_INCLUDES = 1_000  # in all, from one file and whatever it includes
MAX_INCLUDED_BYTES = 16 << 20
MAX_INCLUDED_ENTRIES = 1_000_000
MAX_QUOTED_PATH = 300

SAME_NAME = re.compile(re.escape("[[SameName]]"), re.IGNORECASE)
ERROR_CODES = {"not_found": "missing-file", "unsupported": "unsupported-file", "limit": "limit"}


class StfReader(Fields):
    """Reads an installation's text files. A file that is missing or unreadable becomes a diagnostic."""

    def __init__(self, files: Files) -> None:
        super().__init__(Diagnostics())
        self.files = files

    def find(
        self,
        what: str,
        place: Place,
        folder: Path,
        *choices: str,
        missing: Callable[[str], None] | None = None,
    ) -> Path | None:
        """Return the first of some paths that exists.

        If none does, call `missing` or report `missing-file`.
        """
        try:
            for written in choices:
                if path := self.files.find(folder, written):
                    return path
            hint = self._hint(folder, choices[-1])
        except LoadError as error:
            self.diagnostics.error("unreadable-file", place, f"{what} cannot be used: {error}")
            return None
        looked = " or ".join(repr(path_text(written)[:MAX_QUOTED_PATH]) for written in choices)
        message = f"{what} is missing: there is no {looked} in {path_text(folder)}{hint}"
        if missing:
            missing(message)
        else:
            self.diagnostics.error("missing-file", place, message, subject=path_text(choices[-1]))
        return None

    def referenced(self, what: str, block: Block, folder: Path, pattern: str) -> Path | None:
        """Return the file that a block's first value names."""
        name = self.word(block)
        return self.find(f"{what} {quoted(name)}", block.place, folder, pattern.format(name))

    def open_rails_version(self, path: Path) -> Path | None:
        """Return the file of the same name in an `OpenRails` subfolder."""
        try:
            return self.files.find(path.parent, f"OpenRails/{path.name}")
        except LoadError as error:
            self.refuse(Place(path_text(path), 1), error)
            return None

    def _hint(self, folder: Path, written: str) -> str:
        inner, _, name = written.rpartition("/")
        if not (parent := self.files.find(folder, inner) if inner else folder):
            return ""
        return did_you_mean(name, map(path_text, self.files.names(parent, Path(name).suffix.lower())))

    def parse(self, path: Path) -> Block:
        """Return a small file's blocks, with its includes spliced in. Raises `LoadError`."""
        includes = _Includes(self, path, MAX_INCLUDED_BYTES, "bytes")

        def splice(included: Path, source: Place) -> None:
            data = self.files.read(included)
            with _naming(included):
                includes.spend(len(data))
                parser.feed(data, source)

        def on_include(block: Block) -> None:
            includes.follow(block.values[0], block.place, splice)

        parser = Parser(Place(path_text(path), 1), self.diagnostics, on_include)
        data = self.files.read(path)
        with _naming(path):
            parser.parse(data)
        return parser.root

    def read(self, path: Path | None, *keys: str) -> Block | None:
        """Return a small file's block at a path of keywords, or the whole file."""
        if path is None:
            return None
        try:
            block = self.parse(path)
        except LoadError as error:
            self.refuse(Place(path_text(path), 1), error)
            return None
        with self.recovering("the file is not used"):
            for key in keys:
                block = self.child(block, key)
            return block
        return None

    def entries(self, path: Path, codec: Codec[Payload[Any]]) -> list[tuple[Any, Place]]:
        """Return the entries of a file that has a twin, and of its includes, each with its file."""
        includes = _Includes(self, path, MAX_INCLUDED_ENTRIES, "entries")
        found: list[tuple[Any, Place]] = []

        def expand(file: Path, source: Place) -> None:
            payload = self.files.twin(file, codec)
            if source.included_from:
                with _naming(file):
                    includes.spend(len(payload.entries))
            for diagnostic in payload.diagnostics:
                self.diagnostics.add(
                    structs.replace(diagnostic, file=source.file, included_from=source.included_from)
                )
            for entry in payload.entries:
                if isinstance(entry, IncludeEntry):
                    includes.follow(entry.path, source.at_line(entry.line), expand)
                else:
                    found.append((entry, source))

        try:
            expand(path, Place(path_text(path), 1))
        except LoadError as error:
            self.refuse(Place(path_text(path), 1), error)
        return found

    def refuse(self, source: Place, error: LoadError) -> None:
        code = ERROR_CODES.get(error.code, "unreadable-file")
        self.diagnostics.error(code, source.at_line(error.line), error.message)


class _Includes:
    """Follows the includes of one file, within the limits."""

    def __init__(self, reader: StfReader, path: Path, budget: int, unit: str) -> None:
        self._reader = reader
        self._chain = [path]
        self._followed = 0
        self._spent = 0
        self._budget = budget
        self._unit = unit

    def spend(self, amount: int) -> None:
        self._spent += amount
        if self._spent > self._budget:
            raise LoadError("limit", f"includes expand to more than {self._budget:,} {self._unit}")

    def follow(self, written: str, place: Place, use: Callable[[Path, Place], None]) -> None:
        diagnostics, including = self._reader.diagnostics, self._chain[-1]
        self._followed += 1
        if self._followed == MAX_INCLUDES + 1:
            diagnostics.error("limit", place, f"one file leads to more than {MAX_INCLUDES:,} includes")
        if self._followed > MAX_INCLUDES or self._spent > self._budget:
            return
        written = SAME_NAME.sub(lambda _: including.name, written)
        path = self._reader.find("an included file", place, including.parent, written)
        if path in self._chain:
            diagnostics.error(
                "include-cycle", place, f"{quoted(path_text(written))} ends up including itself"
            )
        elif len(self._chain) > MAX_INCLUDE_DEPTH:
            diagnostics.error("limit", place, f"includes are nested more than {MAX_INCLUDE_DEPTH} deep")
        elif path:
            source = Place(path_text(path), 1, place.chain)
            self._chain.append(path)
            try:
                use(path, source)
            except LoadError as error:
                self._reader.refuse(source, error)
            self._chain.pop()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Put a file's name before an error about its text. Errors from `Files` have it already."""
    try:
        yield
    except LoadError as error:
        raise LoadError(error.code, f"{path_text(path.name)}: {error}", error.line) from error
