"""`node ... track`."""

from collections.abc import Callable

from msgspec import UNSET, Struct, UnsetType

from loaderd.formats.maszyna.core.statement import Dropped, Statement, number_of
from loaderd.formats.maszyna.grammar.context import STARTS_AS_NUMBER, Context, References, clamped, reference
from loaderd.scene.diagnostics import closest, did_you_mean, quoted
from loaderd.scene.records import Vector
from loaderd.track.records import Track

ENVIRONMENTS = ("flat", "mountains", "mountain", "canyon", "tunnel", "bridge", "bank")
LEAST_SLEEPER_SPACING = 0.01


class Look(Struct, gc=False):
    material1: str | None
    repeat_length: float
    material2: str | None
    height: float
    side_width: float
    slope_width: float


class Sleepers(Struct, gc=False):
    spacing: float
    mesh: str
    skin: str
    offset: Vector
    ballast_offset: float


class Buckle(Struct, gc=False):
    """A place where the rails have jumped sideways. What is None, the game chooses."""

    amplitude: float  # in millimetres
    length: float | None
    centre: float | None
    side: int  # -1 is left, 1 is right, and 0 is out of the curve


class WeldedRail(Struct, gc=False):
    neutral_temperature: float
    grade: int
    worked: bool


class TrackEvent(Struct, gc=False):
    on: str
    event: str


class SceneryTrack(Track, tag="track", kw_only=True):
    track_type: str
    category: str
    range_max: float
    range_min: float
    width: float
    friction: float
    joint_spacing: float
    quality: int
    damage: int
    environment: str
    look: Look | None
    velocity: float = -1.0
    overhead: float = -1.0
    events: tuple[TrackEvent, ...] = ()
    isolated: tuple[str, ...] = ()
    friction_cell: str | None = None
    trackbed: str | None = None
    rail_profile: str | None = None
    sleepers: Sleepers | None = None
    vertical_radius: float = 0.0
    anchor: str | None = None
    unresolved: tuple[str, ...] = ()
    uneven: tuple[float | None, ...] | UnsetType = UNSET
    buckle: Buckle | UnsetType = UNSET
    cwr: WeldedRail | UnsetType = UNSET


def finish_track(track: SceneryTrack, statement: Statement, context: Context) -> References:
    if track.environment not in ENVIRONMENTS:
        message = f"{quoted(track.environment)} is no environment"
        context.unknown_value(statement, message, track.environment, ENVIRONMENTS)
    if track.name and "@" in track.name:
        name, _, section = track.name.partition("@")
        if name:
            track.name = name[:-1] or None  # The game cuts one character too many off the name.
        track.isolated = (f"isolated:{section}", *track.isolated) if section else track.isolated
    if track.track_type == "turntable":
        track.anchor = reference("anchor", track.name)
    return (track.anchor,) if track.anchor else ()


def kind_refuser(kinds: tuple[str, ...]) -> Callable[[Statement, Context], None]:
    def refuse(statement: Statement, context: Context) -> None:
        kind = statement.word()
        message = f"{quoted(kind)} is no kind of track, and the game would crash{did_you_mean(kind, kinds)}"
        context.diagnostics.error(
            "unknown-track-kind", statement.place, message, subject=kind, suggestion=closest(kind, kinds)
        )
        raise Dropped

    return refuse


def warn_of_tributary(statement: Statement, context: Context) -> None:
    context.diagnostics.warning("tributary", statement.place, "today's game may crash on a tributary")


def read_depth(statement: Statement, context: Context) -> float:
    """The height of water is counted the other way."""
    return -statement.number()


def read_sleepers(statement: Statement, context: Context) -> Sleepers | None:
    spacing, mesh = statement.number(), context.assets.mesh(statement.text(), statement)
    skin = context.assets.material(statement.text(), statement) or "none"
    sleepers = Sleepers(spacing, mesh, skin, statement.vector(), statement.number())
    if spacing <= LEAST_SLEEPER_SPACING:
        context.unknown_value(statement, f"the game lays no sleepers that are {spacing:g} m apart")
        return None
    return sleepers


def read_unevenness(statement: Statement, context: Context) -> list[float | None]:
    return [None if each is None else clamped(each, 0, 100) for each in _read_list(statement, context, 6)]


def read_buckle(statement: Statement, context: Context) -> Buckle:
    return buckle_of(*_read_list(statement, context, 4))


def buckle_of(
    amplitude: float | None, length: float | None, centre: float | None, side: float | None
) -> Buckle:
    return Buckle(
        clamped(amplitude or 0, 0, 1000),
        clamped(length, 4, 60) if length and length > 0 else None,
        centre if centre is not None and centre >= 0 else None,
        0 if not side else 1 if side > 0 else -1,
    )


def read_welded_rail(statement: Statement, context: Context) -> WeldedRail:
    temperature, grade, worked = _read_list(statement, context, 3)
    return WeldedRail(
        26.0 if temperature is None else clamped(temperature, -20, 60),
        1 if grade is None else int(clamped(grade, 0, 2) + 0.5),
        (worked or 0) > 0,
    )


def _read_list(statement: Statement, context: Context, count: int) -> list[float | None]:
    """Read one word such as `18;;25`. Any of its numbers may be left out."""
    word = statement.word()
    pieces = (word.split(";") + [""] * count)[:count]
    numbers = [
        clamped(number_of(each), -1e38, 1e38) if STARTS_AS_NUMBER.match(each) else None for each in pieces
    ]
    if any(number is None and each not in ("", "none") for number, each in zip(numbers, pieces, strict=True)):
        message = f"{quoted(word)} is no list of numbers like 18;;25, and the game leaves out what is none"
        context.unknown_value(statement, message, word)
    return numbers
