"""`event name type delay targets body (randomdelay r)? (departuredelay d)? ... endevent`."""

from collections.abc import Callable

from msgspec import Struct

from loaderd.formats.maszyna.core.statement import Dropped, Statement
from loaderd.formats.maszyna.grammar.conditions import LIST_ENDS, Condition, read_condition
from loaderd.formats.maszyna.grammar.context import Context, Definition, is_true, number_or_any, reference
from loaderd.scene.diagnostics import did_you_mean, quoted
from loaderd.scene.records import Record, Vector

MAX_LIGHTS = 8
ANIMATIONS = ("rotate", "translate", "digital")
TRACK_TRIGGERS = ("event0", "event1", "event2", "eventall0", "eventall1", "eventall2")
TRIGGERS = {  # the end of an event's name, after a colon: the kind of record that fires it
    **dict.fromkeys((*TRACK_TRIGGERS, "forced+", "forced-", "done", "joined"), "track"),
    **dict.fromkeys(("busy", "free", "inc", "dec"), "isolated"),
    "sent": "memcell",
}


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
    events: tuple[str, ...]
    else_events: tuple[str, ...]


class Switch(Event, tag="event", kw_only=True):
    state: int
    rate: float | None
    blade_delay: float | None


class SetNumber(Event, tag="event", kw_only=True):
    """`trackvel`, `voltage` and `friction`."""

    value: float


class PlaySound(Event, tag="event", kw_only=True):
    mode: int
    radio_channel: int | None


class Lights(Event, tag="event", kw_only=True):
    lights: tuple[float, ...]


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


def read_event(statement: Statement, context: Context) -> Definition:
    name, event_type = statement.event_name(), statement.type
    delay, written = statement.number(), statement.lowered()
    target_kind, read_body = TYPES[event_type]
    targets: tuple[str, ...] = ()
    if written != "none":
        targets = tuple([each for each in written.replace(",", "|").split("|") if each and each != "none"])
    event = read_body(statement, context)
    event.name, event.event_type, event.delay, event.targets = name, event_type, delay, targets
    if target_kind:
        event.target_ids = tuple([f"{target_kind}:{target}" for target in targets])
    if statement.left:
        _read_tail(statement, context, event)
    if name.startswith("none_") and event_type != "multiple":
        event.enabled = False
    event.queued = delay < 0 or "onstart" in name
    if ":" in name:
        event.trigger = _trigger_of(name)
    return context.define(statement, event, _references(event))


def _read_tail(statement: Statement, context: Context, event: Event) -> None:
    if isinstance(event, SetValues | Multiple):
        event.condition = read_condition(statement, context, event.targets)
    if isinstance(event, SetValues) and statement.peek() not in LIST_ENDS:
        message = f"{quoted(statement.peek())} follows this event's three values, and the game would hang"
        context.diagnostics.error("surplus-value", statement.place, message)
        raise Dropped
    while statement.left:
        match word := statement.word():
            case "randomdelay":
                event.random_delay = statement.number()
            case "departuredelay":
                event.departure_delay = statement.number()
            case _:
                context.unknown_option(statement, word, LIST_ENDS)


def _trigger_of(name: str) -> Trigger | None:
    owner, _, on = name.rpartition(":")
    if on == "done" and "." in owner:
        model, _, submodel = owner.rpartition(".")
        return Trigger(f"anchor:{model}", on, submodel)
    return Trigger(f"{TRIGGERS[on]}:{owner}", on) if on in TRIGGERS else None


def _references(event: Event) -> tuple[str, ...]:
    references = event.target_ids
    if type(event) is Multiple:
        references += event.events + event.else_events
    elif type(event) is CopyValues:
        references += (event.source,)
    elif type(event) is Texture and event.cell:
        references += (event.cell,)
    if event.condition:
        references += event.condition.tracks + event.condition.cells
    return (*references, event.trigger.record) if event.trigger else references


def _has_more(statement: Statement) -> bool:
    return statement.peek() not in LIST_ENDS


def _set_values(statement: Statement, context: Context) -> Event:
    text = None if statement.accept("*") else statement.text()
    return SetValues(text=text, values=(number_or_any(statement), number_or_any(statement)))


def _copy_values(statement: Statement, context: Context) -> Event:
    source = f"memcell:{statement.word()}"
    return CopyValues(source=source, mask=statement.integer() if _has_more(statement) else 7)


def _put_values(statement: Statement, context: Context) -> Event:
    position, command = statement.offset_point(), statement.text()
    return PutValues(position=position, command=command, values=(statement.number(), statement.number()))


def _who_is(statement: Statement, context: Context) -> Event:
    return WhoIs(mask=statement.integer() if _has_more(statement) else 7)


def _multiple(statement: Statement, context: Context) -> Event:
    branches: tuple[list[str], list[str]] = [], []
    otherwise = False
    while (word := statement.peek()) not in LIST_ENDS and word != "condition":
        child = statement.lowered()
        if child == "else":
            otherwise = not otherwise
        elif child != "none" and not child.startswith("none_"):
            branches[otherwise].append(f"event:{child}")
    return Multiple(events=tuple(branches[0]), else_events=tuple(branches[1]))


def _switch(statement: Statement, context: Context) -> Event:
    state = statement.integer()
    if state not in (0, 1):
        context.unknown_value(statement, f"a switch's state is 0 or 1, not {state}")
    return Switch(
        state=state,
        rate=statement.number() if _has_more(statement) else None,
        blade_delay=statement.number() if _has_more(statement) else None,
    )


def _set_number(statement: Statement, context: Context) -> Event:
    return SetNumber(value=statement.number())


def _sound(statement: Statement, context: Context) -> Event:
    return PlaySound(
        mode=statement.integer(), radio_channel=statement.integer() if _has_more(statement) else None
    )


def _lights(statement: Statement, context: Context) -> Event:
    lights = []
    while _has_more(statement):
        lights.append(statement.number())
    if len(lights) > MAX_LIGHTS:
        message = f"a model has {MAX_LIGHTS} lights at most, and the game ignores the rest"
        context.diagnostics.warning("too-many-lights", statement.place, message)
    return Lights(lights=tuple(lights[:MAX_LIGHTS]))


def _animation(statement: Statement, context: Context) -> Event:
    kind = statement.word()
    if kind not in ANIMATIONS and not kind.endswith(".vmd"):
        hint = did_you_mean(kind, ANIMATIONS)
        context.unknown_value(statement, f"{quoted(kind)} is no kind of animation{hint}")
    return Animation(
        animation=kind, submodel=statement.word(), vector=statement.vector(), speed=statement.number()
    )


def _texture(statement: Statement, context: Context) -> Event:
    slot, material = statement.integer(), context.assets.material(statement.word(), statement) or "none"
    if not 1 <= slot <= 4:
        context.unknown_value(statement, f"a skin's slot is from 1 to 4, not {slot}")
    return Texture(slot=slot, material=material, cell=reference("memcell", statement.name()))


def _visible(statement: Statement, context: Context) -> Event:
    word = statement.word()
    if not is_true(word) and word not in ("0", "false", "no"):
        context.unknown_value(statement, f"{quoted(word)} is neither 1 nor 0, and the game takes it for 0")
    return Visible(visible=is_true(word))


def _message(statement: Statement, context: Context) -> Event:
    words = []
    while _has_more(statement):
        words.append(statement.word())
    return Message(text=" ".join(words))


def _no_body(statement: Statement, context: Context) -> Event:
    return Event()


TYPES: dict[str, tuple[str | None, Callable[[Statement, Context], Event]]] = {  # its targets' kind, its body
    "updatevalues": ("memcell", _set_values),
    "addvalues": ("memcell", _set_values),
    "copyvalues": ("memcell", _copy_values),
    "getvalues": ("memcell", _no_body),
    "putvalues": (None, _put_values),
    "whois": ("memcell", _who_is),
    "logvalues": ("memcell", _no_body),
    "multiple": (None, _multiple),
    "switch": ("track", _switch),
    "trackvel": ("track", _set_number),
    "voltage": ("tractionpowersource", _set_number),
    "sound": ("sound", _sound),
    "lights": ("anchor", _lights),
    "animation": ("anchor", _animation),
    "texture": ("anchor", _texture),
    "visible": ("anchor", _visible),
    "friction": (None, _set_number),
    "message": (None, _message),
}
