"""The records of events, and the rare forms of their fields."""

from msgspec import Struct

from loaderd.formats.maszyna.core.statement import Dropped, Statement
from loaderd.formats.maszyna.grammar.context import Context, References
from loaderd.scene.diagnostics import did_you_mean, quoted
from loaderd.scene.records import Record, Vector

LIST_ENDS = ("randomdelay", "departuredelay")
MODES = ("all", "any", "none")
OPERATORS = ("==", "!=", "<", ">", "<=", ">=")
TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
SLOTS = (1, 2, 3, 4)
MAX_LIGHTS = 8
ANIMATIONS = ("rotate", "translate", "digital")
TRACK_TRIGGERS = ("event0", "event1", "event2", "eventall0", "eventall1", "eventall2")
TRIGGERS = {  # the end of an event's name, after a colon: the kind of record that fires it
    **dict.fromkeys((*TRACK_TRIGGERS, "forced+", "forced-", "done", "joined"), "track"),
    **dict.fromkeys(("busy", "free", "inc", "dec"), "isolated"),
    "sent": "memcell",
}


class Comparison(Struct, gc=False):
    operator: str
    value: str | float


class CellComparison(Struct, gc=False):
    """A field that is None is not compared."""

    mode: str
    text: Comparison | None
    value1: Comparison | None
    value2: Comparison | None


class Condition(Struct, gc=False):
    """All of its tests must pass. `tracks` and `cells` are the event's targets, as those tests read them."""

    track_occupied: bool = False
    track_free: bool = False
    tracks: tuple[str, ...] = ()
    probability: float | None = None
    compare: CellComparison | None = None
    cells: tuple[str, ...] = ()


class Trigger(Struct, gc=False):
    record: str
    on: str
    submodel: str | None = None


class Event(Record, tag="event", kw_only=True):
    event_type: str = ""
    delay: float = 0.0
    targets: tuple[str, ...] = ()
    target_ids: tuple[str, ...] = ()
    random_delay: float = 0.0
    departure_delay: float | None = None
    condition: Condition | None = None
    enabled: bool = True
    queued: bool = False
    trigger: Trigger | None = None
    chained_to: str | None = None
    unresolved: tuple[str, ...] = ()


class SetValues(Event, tag="event", kw_only=True):
    """`updatevalues` and `addvalues`. None leaves a field alone."""

    text: str | None
    values: tuple[float | None, float | None]


class CopyValues(Event, tag="event", kw_only=True):
    source: str
    mask: int


class PutValues(Event, tag="event", kw_only=True):
    position: Vector
    command: str
    values: tuple[float, float]


class WhoIs(Event, tag="event", kw_only=True):
    mask: int


class Multiple(Event, tag="event", kw_only=True):
    events: tuple[str, ...] = ()
    else_events: tuple[str, ...] = ()


class Switch(Event, tag="event", kw_only=True):
    state: int
    rate: float | None = None
    blade_delay: float | None = None


class SetNumber(Event, tag="event", kw_only=True):
    """`trackvel`, `voltage` and `friction`."""

    value: float


class PlaySound(Event, tag="event", kw_only=True):
    mode: int
    radio_channel: int | None = None


class Lights(Event, tag="event", kw_only=True):
    lights: tuple[float, ...] = ()


class Animation(Event, tag="event", kw_only=True):
    animation: str
    submodel: str
    vector: Vector
    speed: float


class Texture(Event, tag="event", kw_only=True):
    slot: int
    material: str
    cell: str | None


class Visible(Event, tag="event", kw_only=True):
    visible: bool


class Message(Event, tag="event", kw_only=True):
    text: str


def finish_event(event: Event, statement: Statement, context: Context) -> References:
    name = event.name or ""
    if name.startswith("none_") and event.event_type != "multiple":
        event.enabled = False
    event.queued |= "onstart" in name
    event.trigger = _trigger_of(name) if ":" in name else None
    if isinstance(event, Texture) and event.slot not in SLOTS:
        context.unknown_value(statement, f"a skin's slot is from 1 to 4, not {event.slot}")
    return (event.trigger.record,) if event.trigger else ()


def _trigger_of(name: str) -> Trigger | None:
    owner, _, on = name.rpartition(":")
    if on == "done" and "." in owner:
        model, _, submodel = owner.rpartition(".")
        return Trigger(f"anchor:{model}", on, submodel)
    return Trigger(f"{TRIGGERS[on]}:{owner}", on) if on in TRIGGERS else None


def read_probability(statement: Statement, context: Context) -> float:
    chance = statement.number()
    if not 0 <= chance <= 1:
        context.unknown_value(statement, f"a probability is from 0 to 1, not {chance:g}")
    return chance


def read_comparison(statement: Statement, context: Context) -> CellComparison:
    """`memcompareex mode`, and for each of a cell's three fields `*` or `operator value`."""
    mode = _one_of(statement, context, MODES)
    fields = [
        None if statement.accept("*") else Comparison(_one_of(statement, context, OPERATORS), read())
        for read in (statement.text, statement.number, statement.number)
    ]
    return CellComparison(mode, *fields)


def _one_of(statement: Statement, context: Context, words: tuple[str, ...]) -> str:
    word = statement.word()
    if word not in words:
        message = f"memcompareex needs one of {' '.join(words)} where it has {quoted(word)}"
        context.diagnostics.error("bad-comparison", statement.place, message)
        raise Dropped
    return word


def refuse_surplus_value(statement: Statement, context: Context) -> None:
    message = f"{quoted(statement.peek())} follows this event's three values, and the game would hang"
    context.diagnostics.error("surplus-value", statement.place, message)
    raise Dropped


def read_switch_state(statement: Statement, context: Context) -> int:
    state = statement.integer()
    if state not in (0, 1):
        context.unknown_value(statement, f"a switch's state is 0 or 1, not {state}")
    return state


def skip_surplus_lights(statement: Statement, context: Context) -> None:
    while statement.left and statement.peek() not in LIST_ENDS:
        statement.number()
    message = f"a model has {MAX_LIGHTS} lights at most, and the game ignores the rest"
    context.diagnostics.warning("too-many-lights", statement.place, message)


def read_animation(statement: Statement, context: Context) -> str:
    kind = statement.word()
    if not kind.endswith(".vmd"):
        hint = did_you_mean(kind, ANIMATIONS)
        context.unknown_value(statement, f"{quoted(kind)} is no kind of animation{hint}")
    return kind


def read_odd_truth(statement: Statement, context: Context) -> bool:
    context.unknown_value(
        statement, f"{quoted(statement.word())} is neither 1 nor 0, and the game takes it for 0"
    )
    return False
