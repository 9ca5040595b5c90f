"""What a statement is read with, and what comes of it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from loaderd.formats.maszyna.assets import Assets
from loaderd.formats.maszyna.core.statement import Statement
from loaderd.scene.diagnostics import Diagnostics, Place, Spot, did_you_mean, quoted
from loaderd.scene.records import Record, Vector, content_id, pack
from loaderd.track.records import Track

PACKED_LATE = frozenset({"track", "traction", "dynamic", "anchor"})  # Most of these change, or are not sent.
PLACEHOLDER = re.compile(r"\(p[0-9]+\)")
UNFILLED = "no include gives this file parameters"


class Settings(NamedTuple):
    """What earlier statements decide about how later ones are read."""

    in_trainset: bool = False
    roll_fix: bool = True


class Definition(Struct, gc=False):
    """A record as its statement alone gives it.

    It assumes the usual case: that its name is its own, and that all it refers to exists. So most
    records are packed once, and only the exceptions are touched again when the scene is resolved.
    """

    kind: str
    record: Record
    source: Place
    references: tuple[str, ...]
    packed: bytes | None

    @property
    def place(self) -> Place:
        """Where to report it. The position is looked up only now, since most are never reported."""
        source, position = self.source, position_of(self.record)
        return Spot(source.file, source.line, source.included_from, position) if position else source


@dataclass
class Context:
    assets: Assets
    diagnostics: Diagnostics
    settings: Settings

    def define(self, statement: Statement, record: Record, references: tuple[str, ...] = ()) -> Definition:
        kind, name = record.kind, record.name
        record.id = content_id(record) if name is None else f"{kind}:{name}"
        if name and "(p" in name and PLACEHOLDER.search(name):
            message = f"{UNFILLED}, so the game takes {quoted(name)} for the name as it stands"
            self.diagnostics.warning("unfilled-parameter", statement.place, message)
        return Definition(
            kind, record, statement.place, references, None if kind in PACKED_LATE else pack(record)
        )

    def unknown_option(self, statement: Statement, word: str, known: tuple[str, ...] = ()) -> None:
        message = f"this {statement.type} has no option {quoted(word)}, and the game skips it"
        self.diagnostics.warning("unknown-option", statement.place, message + did_you_mean(word, known))

    def unknown_value(self, statement: Statement, message: str) -> None:
        self.diagnostics.warning("unknown-value", statement.place, message)

    def skip_rest(self, statement: Statement, known: tuple[str, ...]) -> None:
        """The game skips to the terminator. The first such word is the likely mistake."""
        if statement.left:
            self.unknown_option(statement, statement.peek(), known)

    def finish_counted(self, statement: Statement, terminator: str) -> None:
        """End a node whose last word the game takes without looking at it."""
        if not statement.closed and statement.left != 1:
            statement.drop_unfinished()
        if statement.left:
            message = f"{quoted(statement.peek())} stands where this {statement.type} needs {terminator!r}"
            self.diagnostics.error("wrong-terminator", statement.place, message)


def position_of(record: Record) -> Vector | None:
    """Return where something stands in the world, or where a track or a wire starts."""
    if isinstance(record, Track):
        return record.paths[0].start
    return getattr(record, "start" if record.kind == "traction" else "position", None)


def reference(kind: str, name: str | None) -> str | None:
    return None if name is None or name == "none" else f"{kind}:{name}"


def number_or_any(statement: Statement) -> float | None:
    return None if statement.accept("*") else statement.number()


def is_true(word: str) -> bool:
    return word in ("true", "yes", "1")
