"""Mistakes in the input, and where they stand."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from msgspec import Struct, structs

from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.records import Vector

Severity = Literal["error", "warning"]

MAX_DIAGNOSTICS = 10_000
MAX_QUOTED = 80


class Site(Struct, frozen=True, gc=False):
    file: str
    line: int


class Place(Struct, frozen=True, gc=False):
    """A line of a file, with the includes that led there, nearest first."""

    file: str
    line: int
    included_from: tuple[Site, ...] = ()

    @property
    def chain(self) -> tuple[Site, ...]:
        """The `included_from` of a file that is included here."""
        return Site(self.file, self.line), *self.included_from

    def at_line(self, line: int) -> "Place":
        return Place(self.file, line, self.included_from)


class Spot(Place, frozen=True, gc=False):
    """The place of something that stands in the world. A diagnostic made at it gets its position."""

    position: Vector | None = None


class Cause(Struct, frozen=True, gc=False):
    """Names one diagnostic of a scene, since a code is reported once for a line."""

    code: str
    file: str
    line: int


class Diagnostic(Struct, frozen=True, gc=False):
    severity: Severity
    code: str
    message: str
    file: str
    line: int
    included_from: tuple[Site, ...] = ()
    count: int = 1
    position: Vector | None = None
    subject: str | None = None  # the word or name at fault. Code reads this, and never the message.
    suggestion: str | None = None  # the known word that is closest to it
    cause: Cause | None = None  # the diagnostic that this one repeats or follows from

    @property
    def key(self) -> Cause:
        return Cause(self.code, self.file, self.line)


class Details(TypedDict, total=False):
    subject: str | None
    suggestion: str | None
    cause: Cause | None


class Diagnostics:
    """Collects diagnostics. Repeats of one code at one place become one entry with a count."""

    def __init__(self, diagnostics: Iterable[Diagnostic] = ()) -> None:
        self._entries: dict[tuple[str, str, int], Diagnostic] = {}
        self.extend(diagnostics)

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(self._entries.values())

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, diagnostic: Diagnostic) -> bool:
        return (diagnostic.code, diagnostic.file, diagnostic.line) in self._entries

    def error(
        self,
        code: str,
        place: Place,
        message: str,
        position: Vector | None = None,
        **details: Unpack[Details],
    ) -> None:
        self.add(diagnostic_at(place, "error", code, message, position=position, **details))

    def warning(
        self,
        code: str,
        place: Place,
        message: str,
        position: Vector | None = None,
        **details: Unpack[Details],
    ) -> None:
        self.add(diagnostic_at(place, "warning", code, message, position=position, **details))

    def extend(self, diagnostics: Iterable[Diagnostic]) -> None:
        for diagnostic in diagnostics:
            self.add(diagnostic)

    def add(self, diagnostic: Diagnostic) -> None:
        key = diagnostic.code, diagnostic.file, diagnostic.line
        if key not in self._entries and len(self._entries) >= MAX_DIAGNOSTICS:
            key = "too-many-diagnostics", "", 0
            message = f"only the first {MAX_DIAGNOSTICS:,} diagnostics are listed; the rest start here"
            diagnostic = structs.replace(diagnostic, severity="error", code=key[0], message=message)
        if first := self._entries.get(key):
            # What another mistake explains must not hide what nothing does.
            kept = diagnostic if first.cause and not diagnostic.cause and key[1] else first
            diagnostic = structs.replace(kept, count=first.count + diagnostic.count)
        self._entries[key] = diagnostic


def diagnostic_at(
    place: Place,
    severity: Severity,
    code: str,
    message: str,
    count: int = 1,
    position: Vector | None = None,
    **details: Unpack[Details],
) -> Diagnostic:
    position = position or (place.position if isinstance(place, Spot) else None)
    return Diagnostic(
        severity, code, message, place.file, place.line, place.included_from, count, position, **details
    )


def unloadable(file: Path | str, error: LoadError) -> Diagnostic:
    return Diagnostic("error", error.code.replace("_", "-"), error.message, path_text(file), error.line)


def quoted(text: str) -> str:
    """Return a user's text as it may stand in a message: short, and without control characters."""
    return repr(text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "...")


def closest(word: str, known: Iterable[str]) -> str | None:
    from rapidfuzz import fuzz, process

    match = process.extractOne(word[:MAX_QUOTED], list(known), scorer=fuzz.ratio, score_cutoff=75)
    return match[0] if match else None


def hint(suggestion: str | None) -> str:
    return f"; did you mean {quoted(suggestion)}?" if suggestion else ""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return "; did you mean 'x'?" for the closest known word, or "" if none is close."""
    return hint(closest(word, known))
