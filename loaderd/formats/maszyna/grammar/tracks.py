"""`node ... track`."""

from math import dist, radians, sin

from msgspec import Struct

from loaderd.formats.maszyna.core.statement import Dropped, Statement
from loaderd.formats.maszyna.grammar.context import Context, Definition, reference
from loaderd.formats.maszyna.grammar.events import TRACK_TRIGGERS
from loaderd.scene.diagnostics import did_you_mean, quoted
from loaderd.scene.records import MAX_COORDINATE, ORIGIN, Vector
from loaderd.track.curves import bezier_length
from loaderd.track.records import Bezier, Track, TrackPath

RAIL_HEIGHT = 0.18
ROLL_LIFT = 0.75
STRAIGHT_TOLERANCE = 0.02
SHORTEST_CHORD = 0.05

KINDS = {  # what the file says: the record's type, its category and its number of paths
    "normal": ("normal", "rail", 1),
    "switch": ("switch", "rail", 2),
    "turn": ("turntable", "rail", 1),
    "table": ("turntable", "rail", 1),
    "road": ("road", "road", 1),
    "cross": ("cross", "road", 2),
    "river": ("river", "water", 1),
    "tributary": ("tributary", "water", 2),
}
ENVIRONMENTS = ("flat", "mountains", "mountain", "canyon", "tunnel", "bridge", "bank")
DISCARDED_OPTIONS = ("angle1", "angle2", "fouling1", "fouling2")
OPTIONS = (
    *TRACK_TRIGGERS,
    *DISCARDED_OPTIONS,
    *("velocity", "isolated", "overhead", "friction", "trackbed", "railprofile", "sleepermodel", "vradius"),
)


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


def read_track(statement: Statement, context: Context) -> Definition:
    name, range_max, range_min = statement.header()
    track_type, category, path_count = _read_kind(statement, context)
    statement.number()  # The stated length is discarded.
    track = SceneryTrack(
        name=name,
        track_type=track_type,
        category=category,
        range_max=range_max,
        range_min=range_min,
        width=statement.number(),
        friction=statement.number(),
        joint_spacing=statement.number(),
        quality=statement.integer(),
        damage=statement.integer(),
        environment=statement.word(),
        look=_read_look(statement, context, category) if statement.word() == "vis" else None,
        paths=(_read_path(statement, context, track_type, category),),
    )
    if path_count == 2:
        track.paths += (_read_path(statement, context, track_type, category),)
    if track_type == "switch":
        track.state, track.joint_spacing = 0, 10.0
    if track.environment not in ENVIRONMENTS:
        hint = did_you_mean(track.environment, ENVIRONMENTS)
        context.unknown_value(statement, f"{quoted(track.environment)} is no environment{hint}")
    if name and "@" in name:
        # The game cuts one character too many off the name.
        name, _, section = name.partition("@")
        track.name, track.isolated = name[:-1] or None, (f"isolated:{section}",) if section else ()
    if track_type == "turntable":
        track.anchor = reference("anchor", track.name)
    while statement.left:
        _read_option(statement, context, track)

    references = [each.event for each in track.events]
    if track.friction_cell or track.anchor:
        references += filter(None, (track.friction_cell, track.anchor))
    return context.define(statement, track, tuple(references))


def _read_kind(statement: Statement, context: Context) -> tuple[str, str, int]:
    kind = statement.word()
    if kind not in KINDS:
        message = f"{quoted(kind)} is no kind of track, and the game would crash{did_you_mean(kind, KINDS)}"
        context.diagnostics.error("unknown-track-kind", statement.place, message)
        raise Dropped
    if kind == "tributary":
        context.diagnostics.warning("tributary", statement.place, "today's game may crash on a tributary")
    return KINDS[kind]


def _read_look(statement: Statement, context: Context, category: str) -> Look:
    material1, repeat_length = context.assets.material(statement.name(), statement), statement.number()
    material2, height = context.assets.material(statement.name(), statement), statement.number()
    return Look(
        material1,
        4.0 if repeat_length < 0.01 else repeat_length,
        material2,
        -height if category == "water" else height,
        statement.number(),
        statement.number(),
    )


def _read_path(statement: Statement, context: Context, track_type: str, category: str) -> TrackPath:
    (x1, y1, z1), roll1 = statement.offset_point(), statement.number()
    control1, control2 = statement.vector(), statement.vector()
    (x2, y2, z2), roll2 = statement.offset_point(), statement.number()
    radius = statement.number()

    third = (x2 - x1) / 3, (y2 - y1) / 3, (z2 - z1) / 3
    straight = control1 == control2 == ORIGIN or (
        track_type != "cross" and dist(control1, third) < STRAIGHT_TOLERANCE
    )
    if straight:
        control1, control2 = third, (-third[0], -third[1], -third[2])
    elif dist(control1, ORIGIN) + dist(control2, ORIGIN) > MAX_COORDINATE:
        context.diagnostics.error(
            "far-away", statement.place, "a control vector of this track is absurdly long"
        )
        raise Dropped
    if category == "rail":
        y1, y2 = y1 + RAIL_HEIGHT, y2 + RAIL_HEIGHT
    if (roll1 or roll2) and context.settings.roll_fix:
        y1 += ROLL_LIFT * abs(sin(radians(roll1)))
        y2 += ROLL_LIFT * abs(sin(radians(roll2)))

    start, end = (x1, y1, z1), (x2, y2, z2)
    points = (
        start,
        (x1 + control1[0], y1 + control1[1], z1 + control1[2]),
        (x2 + control2[0], y2 + control2[1], z2 + control2[2]),
        end,
    )
    length = dist(start, end)
    if length < SHORTEST_CHORD:
        message = "this track's ends are less than 5 cm apart, so the game makes it 1 cm long"
        context.diagnostics.warning("zero-length", statement.place, message, start)
        length = 0.01
    elif not straight or roll1 != roll2:
        length = bezier_length(points)
    return TrackPath(start, end, length, Bezier(points, (roll1, roll2), radius))


def _read_option(statement: Statement, context: Context, track: SceneryTrack) -> None:
    match option := statement.word():
        case "velocity":
            track.velocity = statement.number()
        case _ if option in TRACK_TRIGGERS:
            if event := reference("event", statement.lowered()):
                track.events += (TrackEvent(option, event),)
        case "isolated":
            if section := reference("isolated", statement.name()):
                track.isolated += (section,)
        case "overhead":
            track.overhead = statement.number()
        case "friction":
            track.friction_cell = reference("memcell", statement.name())
        case "trackbed":
            material = context.assets.material(statement.name(), statement)
            track.trackbed = material if track.track_type == "switch" else None
        case "railprofile":
            track.rail_profile = statement.word()
        case "sleepermodel":
            spacing, mesh = statement.number(), context.assets.mesh(statement.text(), statement)
            skin = context.assets.material(statement.text(), statement) or "none"
            track.sleepers = Sleepers(spacing, mesh, skin, statement.vector(), statement.number())
        case "vradius":
            track.vertical_radius = statement.number()
        case _ if option in DISCARDED_OPTIONS:
            statement.word()
        case _:
            context.unknown_option(statement, option, OPTIONS)
