"""The records of events, and the rare forms of their fields."""

from itertools import takewhile

from msgspec import Struct, structs

from loaderd.formats.maszyna.core.statement import Dropped, Statement
from loaderd.formats.maszyna.grammar.context import Context, References
from loaderd.formats.maszyna.grammar.tracks import buckle_of
from loaderd.scene.diagnostics import quoted
from loaderd.scene.records import Record, Vector

LIST_ENDS = ("randomdelay", "departuredelay")
MODES = ("all", "any", "none")
OPERATORS = ("==", "!=", "<", ">", "<=", ">=")
TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
SLOTS = (1, 2, 3, 4)
MAX_LIGHTS = 8
ANIMATIONS = ("rotate", "translate", "digital")
STOP = "PassengerStopPoint:"
PLAIN_LETTERS = str.maketrans("ĄĆĘŁŃÓŚŹŻąćęłńóśźż", "ACELNOSZZacelnoszz")
FIRST_CHILD = 5  # among the words of a `multiple`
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
    source: str | None = None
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


class TrackBuckle(Event, tag="event", kw_only=True):
    """Its fields are those of a track's `Buckle`."""

    amplitude: float
    length: float | None = None
    centre: float | None = None
    side: int = 0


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
    if name.startswith("none_"):
        disable(event)
    event.queued |= starts_by_name(name)
    event.trigger = trigger_of(name)
    match event:
        case Texture(slot=slot):
            event.slot = max(min(abs(slot), SLOTS[-1]), SLOTS[0])
            if abs(slot) not in SLOTS:
                context.unknown_value(
                    statement, f"a skin's slot is from 1 to 4, so the game takes {slot} for {event.slot}"
                )
        case Multiple(else_events=[_, *_]) if _count_else(statement) % 2 == 0:
            event.else_events = ()
            context.unknown_value(
                statement, "a second 'else' undoes the first, so the game runs nothing if the condition fails"
            )
        case CopyValues(source=None) | Event(event_type="getvalues", targets=[]):
            event.enabled = False
            context.unknown_value(statement, "this event names no memcell to read, so the game disables it")
        case TrackBuckle():
            buckle = buckle_of(event.amplitude, event.length, event.centre, event.side)
            event.amplitude, event.length, event.centre, event.side = structs.astuple(buckle)
    return (event.trigger.record,) if event.trigger else ()


def disable(event: Event) -> None:
    """At FirstInit the game enables a `multiple` again, without its memcell test."""
    if isinstance(event, Multiple):
        event.condition = without_cell_test(event.condition)
    else:
        event.enabled = False


def without_cell_test(condition: Condition | None) -> Condition | None:
    return condition and structs.replace(condition, compare=None, cells=())


def starts_by_name(name: str) -> bool:
    return "onstart" in name and not name.startswith("none_")


def _count_else(statement: Statement) -> int:
    children = takewhile(lambda word: word not in (*LIST_ENDS, "condition"), statement.words()[FIRST_CHILD:])
    return list(children).count("else")


def trigger_of(name: str) -> Trigger | None:
    owner, colon, on = name.rpartition(":")
    if not colon:
        return None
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
    if word in words:
        return word
    message = f"memcompareex needs one of {' '.join(words)}, and the game takes {quoted(word)} for {words[0]}"
    context.diagnostics.warning("bad-comparison", statement.place, message, subject=word)
    return words[0]


def read_no_mask(statement: Statement, context: Context) -> int:
    context.unknown_value(statement, "the game takes a mask of 'none' for 0, so this event changes nothing")
    return 0


def read_stop(statement: Statement, context: Context) -> str:
    """What follows a `#` only makes the name unique. Timetables are matched in plain letters."""
    statement.step_back()
    command = statement.text()
    return command.partition("#")[0].translate(PLAIN_LETTERS) if command.startswith(STOP) else command


def read_side(statement: Statement, context: Context) -> int:
    side = statement.number()
    return (side > 0) - (side < 0)


def refuse_surplus_value(statement: Statement, context: Context) -> None:
    message = f"{quoted(statement.peek())} follows this event's three values, and the game would hang"
    context.diagnostics.error("surplus-value", statement.place, message, subject=statement.peek())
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
        context.unknown_value(statement, f"{quoted(kind)} is no kind of animation", kind, ANIMATIONS)
    return kind


def read_odd_truth(statement: Statement, context: Context) -> bool:
    word = statement.word()
    context.unknown_value(statement, f"{quoted(word)} is neither 1 nor 0, and the game takes it for 0", word)
    return False
