"""The nodes of the first pass, but for tracks, sounds and vehicles."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from loaderd.formats.maszyna.core.statement import Statement, number_of
from loaderd.formats.maszyna.grammar.context import Context, number_or_any, reference
from loaderd.scene.diagnostics import quoted
from loaderd.scene.records import Record, Vector

ONCE = -10_000
NAMED_KEYS = ("radio_call1", "radio_call3")

Metal = Literal["copper", "aluminium"]


class Node(Record, kw_only=True):
    range_max: float
    range_min: float


class WireJoint(Struct, gc=False):
    traction: str
    end: Literal["start", "end"]


class Traction(Node, kw_only=True):
    source: str | None
    voltage: float
    max_current: float
    resistivity: float
    material: Metal | None
    thickness: float
    damage: int
    start: Vector
    end: Vector
    carrier_start: Vector
    carrier_end: Vector
    min_height: float
    hanger_spacing: float
    wires: int
    wire_offset: float
    visible: bool
    sag: float = 0.0
    spans: int = 0
    parallel: str | None = None
    has_parallel: bool = False
    start_joins: WireJoint | None = None
    end_joins: WireJoint | None = None
    unresolved: tuple[str, ...] = ()


class TractionPowerSource(Node, kw_only=True):
    position: Vector
    voltage: float
    frequency: float
    resistance: float
    max_current: float
    fast_fuse_time: float
    fast_fuse_repeats: int
    slow_fuse_time: float
    recuperation: bool = False
    section: bool = False


class MemCell(Node, kw_only=True):
    position: Vector
    text: str
    values: tuple[float, float]
    track: str | None
    implicit: bool = False
    unresolved: tuple[str, ...] = ()


class CellTest(Struct, gc=False):
    """None matches anything."""

    cell: str
    text: str | None
    values: tuple[float | None, float | None]


class EventLauncher(Node, kw_only=True):
    position: Vector
    radius: float
    key: str | int | None
    clock: tuple[int, int] | None = None
    period: float | None = None
    once: bool = False
    is_global: bool = False
    event1: str | None = None
    event2: str | None = None
    condition: CellTest | None = None
    train_triggered: bool = False
    unresolved: tuple[str, ...] = ()


class Anchor(Record, kw_only=True):
    position: Vector


def rest_skipper(*known: str) -> Callable[[Statement, Context], None]:
    """The game skips to the terminator. The first word that it skips is the likely mistake."""
    return lambda statement, context: context.unknown_option(statement, statement.peek(), known)


def check_unclosed_memcell(statement: Statement, context: Context) -> None:
    """The game counts a memcell's fields, and takes the next word for its end."""
    if statement.left != 8:
        statement.drop_unfinished()


def report_memcell_end(statement: Statement, context: Context) -> None:
    context.finish_counted(statement, "endmemcell")


def read_launcher(statement: Statement, context: Context) -> None:
    if not statement.closed and statement.left < 8:
        statement.drop_unfinished()
    name, range_max, range_min = statement.header()
    launcher = EventLauncher(
        name=name,
        range_max=range_max,
        range_min=range_min,
        position=statement.placed_point(),
        radius=statement.number(),
        key=_read_key(statement, context),
    )
    time = statement.number()
    if time > 0:
        launcher.clock, launcher.is_global = divmod(int(min(time, 9999)), 100), launcher.radius < 0
        if launcher.clock[0] > 23 or launcher.clock[1] > 59:
            context.unknown_value(statement, f"{time:g} is no time of day like 1030, so it never comes")
    elif time == ONCE:
        launcher.once = True
    elif time < 0:
        launcher.period = -time
    launcher.event1 = reference("event", statement.lowered())
    if statement.peek() not in ("", "condition", "traintriggered"):
        launcher.event2 = reference("event", statement.lowered())
    tested = None  # The game looks a memcell up only if it has something to compare.
    if statement.accept("condition"):
        cell, text = statement.word(), statement.word()
        values = number_or_any(statement), number_or_any(statement)
        if cell != "none":
            launcher.condition = CellTest(f"memcell:{cell}", None if text == "*" else text, values)
            tested = launcher.condition.cell if (text, *values) != ("*", None, None) else None
    launcher.train_triggered = statement.accept("traintriggered")
    if statement.left or not launcher.train_triggered:  # That word ends it as well as `end` does.
        context.finish_counted(statement, "end")
    references = launcher.event1, launcher.event2, tested
    context.define(statement, launcher, tuple(filter(None, references)))


def _read_key(statement: Statement, context: Context) -> str | int | None:
    key = statement.name()
    if key is None or len(key) == 1 or key in NAMED_KEYS:
        return key
    if not (key.isascii() and key.isdecimal()):
        context.unknown_value(statement, f"{quoted(key)} is no key or key code", key)
    return int(max(0.0, min(number_of(key), 2**31 - 1))) or None
