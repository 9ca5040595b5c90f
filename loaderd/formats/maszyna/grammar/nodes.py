"""The nodes of the first pass, but for tracks, sounds and vehicles."""

from math import dist
from typing import Literal

from msgspec import Struct

from loaderd.formats.maszyna.core.statement import Statement, number_of
from loaderd.formats.maszyna.grammar.context import Context, Definition, number_or_any, reference
from loaderd.scene.diagnostics import quoted
from loaderd.scene.records import Record, Vector

ONCE = -10_000
SOURCE_FLAGS = ("recuperation", "section", "norecuperation")  # The last is the usual way to say neither.
NAMED_KEYS = ("radio_call1", "radio_call3")

Metal = Literal["copper", "aluminium"]
METALS: dict[str, Metal | None] = {"none": None, "al": "aluminium"}  # Any other word is copper.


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


def read_traction(statement: Statement, context: Context) -> Definition:
    name, range_max, range_min = statement.header()
    source = statement.word()
    wire = Traction(
        name=name,
        range_max=range_max,
        range_min=range_min,
        source=None if source in ("*", "none") else f"tractionpowersource:{source}",
        voltage=statement.number(),
        max_current=statement.number(),
        resistivity=0.075 if (resistivity := statement.number()) == 0.01 else resistivity,
        material=METALS.get(statement.word(), "copper"),
        thickness=statement.number(),
        damage=statement.integer(),
        start=statement.offset_point(),
        end=statement.offset_point(),
        carrier_start=statement.offset_point(),
        carrier_end=statement.offset_point(),
        min_height=statement.number(),
        hanger_spacing=statement.number(),
        wires=statement.integer(),
        wire_offset=statement.number(),
        visible=statement.word() == "vis",
    )
    separation = wire.carrier_start[1] - wire.start[1] + wire.carrier_end[1] - wire.end[1]
    wire.sag = separation / 2 - wire.min_height
    if wire.hanger_spacing > 0:
        wire.spans = int(min(dist(wire.start, wire.end) / wire.hanger_spacing, 2**31 - 1))
    references: tuple[str, ...] = (wire.source,) if wire.source else ()
    if statement.accept("parallel"):
        parallel, wire.has_parallel = statement.word(), True
        if parallel not in ("*", "none"):
            wire.parallel = f"traction:{parallel}"
            references += (wire.parallel,)
    context.skip_rest(statement, ("parallel",))
    return context.define(statement, wire, references)


def read_power_source(statement: Statement, context: Context) -> Definition:
    name, range_max, range_min = statement.header()
    source = TractionPowerSource(
        name=name,
        range_max=range_max,
        range_min=range_min,
        position=statement.placed_point(),
        voltage=statement.number(),
        frequency=statement.number(),
        resistance=0.2 if (resistance := statement.number()) < 0.1 else resistance,
        max_current=statement.number(),
        fast_fuse_time=statement.number(),
        fast_fuse_repeats=statement.integer(),
        slow_fuse_time=statement.number(),
        recuperation=statement.peek() == "recuperation",
        section=statement.peek() == "section",
    )
    if statement.peek() not in SOURCE_FLAGS:
        context.skip_rest(statement, SOURCE_FLAGS)
    return context.define(statement, source)


def read_memcell(statement: Statement, context: Context) -> Definition:
    if not statement.closed and statement.left != 8:
        statement.drop_unfinished()
    name, range_max, range_min = statement.header()
    cell = MemCell(
        name=name,
        range_max=range_max,
        range_min=range_min,
        position=statement.placed_point(),
        text=statement.text(),
        values=(statement.number(), statement.number()),
        track=reference("track", statement.name()),
    )
    context.finish_counted(statement, "endmemcell")
    return context.define(statement, cell, (cell.track,) if cell.track else ())


def read_launcher(statement: Statement, context: Context) -> Definition:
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
        if launcher.clock[0] > 24 or launcher.clock[1] > 59:
            context.unknown_value(statement, f"{time:g} is no time of day like 1030, so it never comes")
    elif time == ONCE:
        launcher.once = True
    elif time < 0:
        launcher.period = -time
    launcher.event1 = reference("event", statement.lowered())
    if statement.peek() not in ("", "condition", "traintriggered"):
        launcher.event2 = reference("event", statement.lowered())
    if statement.accept("condition"):
        cell, text = statement.word(), statement.word()
        values = number_or_any(statement), number_or_any(statement)
        launcher.condition = CellTest(f"memcell:{cell}", None if text == "*" else text, values)
    launcher.train_triggered = statement.accept("traintriggered")
    context.finish_counted(statement, "end")
    references = launcher.event1, launcher.event2, launcher.condition.cell if launcher.condition else None
    return context.define(statement, launcher, tuple(filter(None, references)))


def _read_key(statement: Statement, context: Context) -> str | int | None:
    key = statement.name()
    if key is None or len(key) == 1 or key in NAMED_KEYS:
        return key
    if not (key.isascii() and key.isdecimal()):
        context.unknown_value(statement, f"{quoted(key)} is no key or key code")
    return int(max(0.0, min(number_of(key), 2**31 - 1))) or None
