"""`node ... track`."""

from collections.abc import Callable

from msgspec import Struct

from loaderd.formats.maszyna.core.statement import Dropped, Statement
from loaderd.formats.maszyna.grammar.context import Context, References, reference
from loaderd.scene.diagnostics import closest, did_you_mean, quoted
from loaderd.scene.records import Vector
from loaderd.track.records import Track

ENVIRONMENTS = ("flat", "mountains", "mountain", "canyon", "tunnel", "bridge", "bank")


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


def finish_track(track: SceneryTrack, statement: Statement, context: Context) -> References:
    if track.environment not in ENVIRONMENTS:
        hint = did_you_mean(track.environment, ENVIRONMENTS)
        context.unknown_value(statement, f"{quoted(track.environment)} is no environment{hint}")
    if track.look and track.category == "water":
        track.look.height = -track.look.height
    if track.name and "@" in track.name:
        name, _, section = track.name.partition("@")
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


def read_sleepers(statement: Statement, context: Context) -> Sleepers:
    spacing, mesh = statement.number(), context.assets.mesh(statement.text(), statement)
    skin = context.assets.material(statement.text(), statement) or "none"
    return Sleepers(spacing, mesh, skin, statement.vector(), statement.number())
