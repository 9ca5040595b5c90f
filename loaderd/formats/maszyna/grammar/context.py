"""What the grammar's Python functions read a statement with."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from loaderd.formats.maszyna.assets import PLACEHOLDER, Assets
from loaderd.formats.maszyna.core.records import RecordWriter
from loaderd.formats.maszyna.core.statement import Statement
from loaderd.scene.diagnostics import Diagnostics, closest, hint, quoted
from loaderd.scene.records import Record, Vector, content_id, pack
from loaderd.track.records import Track

References = tuple[str, ...]

# Resolving unpacks the records that have one of these fields set, and need not look for them.
# It also unpacks every unusual track, such as a turntable.
MARKED_FIELDS = ("isolated", "anchor", "trigger")
# Kinds whose meaning depends on what was defined before them.
ORDERED = frozenset({"trainset", "dynamic", "assignment", "endtrainset", "isolated", "config", "firstinit"})
STARTS_AS_NUMBER = re.compile(r"-?\.?[0-9]")
UNFILLED = "no include gives this file parameters"


class Step(NamedTuple):
    """A record of an ordered kind, with how many of its own kind and of two others came before it."""

    kind: str
    position: int
    tracks: int
    events: int


class Context:
    records: RecordWriter

    def __init__(self, assets: Assets, diagnostics: Diagnostics) -> None:
        self.assets = assets
        self.diagnostics = diagnostics
        self.steps: list[Step] = []  # of the current batch

    def define(self, statement: Statement, record: Record, references: References = ()) -> None:
        """Add a record, as its statement alone gives it.

        That assumes the usual case: its name is its own, and all that it refers to exists. Only the
        exceptions are touched again when the scene is resolved.
        """
        kind, name, count = record.kind, record.name, self.records.count
        record.id = content_id(record) if name is None else f"{kind}:{name}"
        if name and "(p" in name and PLACEHOLDER.search(name):
            message = f"{UNFILLED}, so the game takes {quoted(name)} for the name as it stands"
            self.diagnostics.warning("unfilled-parameter", statement.place, message, subject=name)
        if kind in ORDERED:
            self.steps.append(Step(kind, count(kind), count("track"), count("event")))
        is_marked = isinstance(record, Track) or any(getattr(record, field, None) for field in MARKED_FIELDS)
        self.records.add(kind, type(record), pack(record), references, is_marked)

    def unknown_option(self, statement: Statement, word: str, known: tuple[str, ...] = ()) -> None:
        message = f"this {statement.type} has no option {quoted(word)}, and the game skips it"
        meant = closest(word, known)
        self.diagnostics.warning(
            "unknown-option", statement.place, message + hint(meant), subject=word, suggestion=meant
        )

    def unknown_value(
        self, statement: Statement, message: str, word: str | None = None, known: Iterable[str] = ()
    ) -> None:
        meant = closest(word, known) if word and known else None
        self.diagnostics.warning(
            "unknown-value", statement.place, message + hint(meant), subject=word, suggestion=meant
        )

    def finish_counted(self, statement: Statement, terminator: str) -> None:
        """End a node whose last word the game takes without looking at it."""
        if not statement.closed and statement.left != 1:
            statement.drop_unfinished()
        if statement.left:
            message = f"{quoted(statement.peek())} stands where this {statement.type} needs {terminator!r}"
            self.diagnostics.error("wrong-terminator", statement.place, message, subject=statement.peek())


def position_of(record: Record) -> Vector | None:
    """Return where something stands in the world, or where a track or a wire starts."""
    if isinstance(record, Track):
        return record.paths[0].start
    return getattr(record, "start" if record.kind == "traction" else "position", None)


def reference(kind: str, name: str | None) -> str | None:
    return None if name is None or name == "none" else f"{kind}:{name}"


def number_or_any(statement: Statement) -> float | None:
    return None if statement.accept("*") else statement.number()


def clamped(value: float, low: float, high: float) -> float:
    return float(max(low, min(value, high)))


def is_true(word: str) -> bool:
    return word in ("true", "yes", "1")
