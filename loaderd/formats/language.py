"""What a format tells an editor about its text. It knows nothing of the editor's protocol."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, TypeVar, cast

from loaderd.formats.interface import Files, Linked
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.errors import LoadError
from loaderd.scene.spans import Span, span_of

F = TypeVar("F", bound=Callable[..., Any])

LINE_END = re.compile(r"\r*\n|\r")


class Refusal(Exception):
    """An edit cannot be made, and the message tells the author why."""


class Text:
    """One version of a file. It never changes, and is compared by identity."""

    def __init__(self, path: Path, written: str) -> None:
        self.path = path
        self.line_end = "\r\n" if "\r\n" in written else "\n"
        self.source = LINE_END.sub("\n", written.removeprefix("\ufeff"))
        self.lines = self.source.split("\n")
        self.results: dict[Hashable, Any] = {}  # see `kept_with_text`

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    def at(self, span: Span) -> str:
        return self.line(span.line)[span.start : span.end]

    def whole_line(self, number: int) -> Span:
        line = self.line(number)
        return Span(number, len(line) - len(line.lstrip()) if line.strip() else 0, len(line.rstrip()))

    def encoded(self) -> bytes:
        return self.source.encode(errors="replace")

    def edited(self, edits: Iterable[tuple[Span, str]]) -> "Text":
        lines = self.lines.copy()
        for span, new in sorted(edits, key=lambda edit: -edit[0].start):
            line = lines[span.line - 1]
            lines[span.line - 1] = line[: span.start] + new + line[span.end :]
        return Text(self.path, self.line_end.join(lines))


def kept_with_text(function: F) -> F:
    """Keep the results of a function of a text for as long as that text. They must not refer to it."""

    @wraps(function)
    def kept(text: Text, *arguments: Hashable) -> Any:
        if (key := (function, *arguments)) not in text.results:
            text.results[key] = function(text, *arguments)
        return text.results[key]

    return cast(F, kept)


class Location(NamedTuple):
    text: Text
    span: Span

    def __str__(self) -> str:
        return f"{self.text.path.name}:{self.span.line}"


class Hover(NamedTuple):
    span: Span
    lines: Sequence[str]  # plain text


class Completion(NamedTuple):
    word: str
    kind: Literal["keyword", "name", "file", "folder"]
    span: Span  # what it replaces
    detail: str = ""


class Symbol(NamedTuple):
    name: str
    kind: Literal["event", "value", "object", "file", "section"]
    detail: str
    location: Location
    last_line: int = 0  # if it goes on past its own line
    children: Sequence["Symbol"] = ()


class Project(Protocol):
    """The files as the author sees them, unsaved text included."""

    def files(self, path: Path) -> Files:
        """Return a new snapshot of the root that a file lies in."""

    def text(self, path: Path | str) -> Text:
        """A file that cannot be read is empty."""

    def scenes(self, path: Path, *, every: bool = False) -> Sequence[Linked]:
        """Return the first few scenes that a file is part of. With `every`, it may raise `Refusal`."""


class Language:
    """A format's module `language` has a subclass, named `LANGUAGE`. As it is, this gives only diagnostics.

    A cursor is a location whose span is empty. Any text is allowed, however broken.
    """

    SUFFIXES: ClassVar[tuple[str, ...]] = ()  # of the files that it reads, beside those of its scenes
    HAS_QUICK_VISUALS: ClassVar[bool] = True  # whether the second pass can follow each keystroke

    def __init__(self, project: Project, scene_suffixes: tuple[str, ...] = ()) -> None:
        self.project = project
        self.scene_suffixes = scene_suffixes

    def reads(self, path: Path) -> bool:
        return path.suffix.lower() in self.SUFFIXES + self.scene_suffixes

    def decode(self, data: bytes) -> str:
        """Return a file's text as the format's reader sees it. Raises `LoadError`."""
        return data.decode(errors="replace")

    def root_of(self, path: Path) -> Path:
        return path.parent

    def entries(self, files: Files, path: Path) -> list[Path]:
        """Return the entry files of the scenes in which a file is checked."""
        return [path]

    def locate(self, text: Text, diagnostic: Diagnostic) -> list[Location]:
        """Return the words at fault. The first is in the diagnostic's own file."""
        return [Location(text, span_of(text.line(diagnostic.line), diagnostic.line, diagnostic.subject))]

    def hover(self, cursor: Location) -> Hover | None:
        return None

    def definitions(self, cursor: Location) -> list[Location]:
        return []

    def references(self, cursor: Location) -> list[Location]:
        """Return the uses, without the definitions."""
        return []

    def completions(self, cursor: Location) -> Iterable[Completion]:
        """The caller keeps those that start with what is typed."""
        return ()

    def outline(self, text: Text) -> list[Symbol]:
        """This runs in a thread of its own, so it must not use the project."""
        return []

    def symbols(self, text: Text, query: str) -> Iterable[Symbol]:
        """Return what a file's scenes define under names that hold a text, which is in lower case."""
        symbols = (each for symbol in self.outline(text) for each in (symbol, *symbol.children))
        return (symbol for symbol in symbols if query in symbol.name.lower())

    def renamed(self, cursor: Location, name: str) -> dict[Location, str]:
        """Return the new text for each use of a name. Raises `Refusal`."""
        raise Refusal("there is no name here that can be renamed")

    def formatted(self, text: Text) -> str | None:
        return None


def start_of(text: Text) -> Location:
    return Location(text, Span(1, 0, 0))


def found_in(files: Files, folder: Path | str, written: str) -> Path | None:
    try:
        return files.find(folder, written)
    except LoadError:
        return None


def names_in(files: Files, folder: Path | None, suffix: str = "") -> Sequence[str]:
    try:
        return files.names(folder, suffix) if folder else ()
    except LoadError:
        return ()


def in_words(field: str, unit: str = "") -> str:
    """Return how a hover names a field."""
    return field.replace("_", " ") + (f" ({unit})" if unit else "")
