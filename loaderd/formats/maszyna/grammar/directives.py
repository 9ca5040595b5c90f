"""The directives that become records. Transforms and groups are the core's."""

import re
from itertools import pairwise

from loaderd.formats.maszyna.core.statement import Dropped, Statement, number_of
from loaderd.formats.maszyna.grammar.context import STARTS_AS_NUMBER, Context, is_true
from loaderd.scene.diagnostics import quoted
from loaderd.scene.records import MAX_COORDINATE, Record, Vector

CLOCK = re.compile(r"([0-9]{1,2})(?::([0-9]{1,2})(?::[0-9]+)?|\.[0-9]*)?")
DEFAULT_MINUTE = 30
CAMERAS = 10
NEXT_INDEX = -1


class Setting(Record, kw_only=True):
    """A directive of which only the last counts."""

    superseded: bool = False


class Time(Setting, kw_only=True):
    hour: int
    minute: int


class Sky(Setting, kw_only=True):
    mesh: str


class Atmo(Setting, kw_only=True):
    sky_colour: Vector
    fog_start: float
    fog_end: float
    fog_colour: Vector
    overcast: float | None = None


class Camera(Record, kw_only=True):
    position: Vector
    angles: Vector
    index: int | None  # Until the scene is resolved, None stands for 0, and a negative one for the next.


class Config(Record, kw_only=True):
    """`words` are for the simulator. The fields after them are the options that loading heeds."""

    words: tuple[str, ...]
    join_duplicated_events: bool | None = None
    hidden_events: int | None = None


class Isolated(Record, kw_only=True):
    tracks: tuple[str, ...] = ()
    parent: str | None = None


class Area(Record, kw_only=True):
    sections: tuple[str, ...]


class Lua(Record, kw_only=True):
    path: str


class Terrain(Record, kw_only=True):
    file: str


class EditorTerrain(Record, kw_only=True):
    folder: str
    cells: int
    cell_size: float
    radius: float


class FirstInit(Record):
    """Never sent."""


def read_time(statement: Statement, context: Context) -> None:
    word = statement.word()
    clock = CLOCK.fullmatch(word)
    if not clock or int(clock[1]) > 24 or int(clock[2] or 0) > 59:
        message = f"{quoted(word)} is no time of day like 10:30"
        context.diagnostics.error("bad-time", statement.place, message, subject=word)
        raise Dropped
    time = Time(hour=int(clock[1]) % 24, minute=int(clock[2] or DEFAULT_MINUTE))
    if not clock[2]:
        message = f"{quoted(word)} has no colon, so the game takes it for {time.hour}:{time.minute}"
        context.unknown_value(statement, message, word)
    context.define(statement, time)


def read_sky(statement: Statement, context: Context) -> None:
    context.define(statement, Sky(mesh=context.assets.mesh(statement.word(), statement)))


def read_atmo(statement: Statement, context: Context) -> None:
    atmo = Atmo(
        sky_colour=statement.vector(),
        fog_start=statement.number(),
        fog_end=statement.number(),
        fog_colour=statement.vector(),
    )
    if statement.left:
        atmo.overcast = _read_overcast(statement, context)
    context.define(statement, atmo)


def _read_overcast(statement: Statement, context: Context) -> float:
    if STARTS_AS_NUMBER.match(statement.peek().removeprefix("+")):
        return statement.number()
    word = statement.word()
    message = f"the overcast {quoted(word)} is not a number, and the game would crash"
    context.diagnostics.error("bad-number", statement.place, message, subject=word)
    return 0.0


def read_camera(statement: Statement, context: Context) -> None:
    """The game reads `endcamera` as one more number, 0. After six numbers, that is the index."""
    count = statement.left
    x, y, z, pitch, yaw, roll = (statement.number() if statement.left else 0.0 for _ in range(6))
    position, angles = (x, y, z), (pitch, yaw, roll)
    if count < 3:
        context.unknown_value(statement, "this camera lacks a coordinate, and the game takes it for 0")
    if max(map(abs, position)) > MAX_COORDINATE:
        context.diagnostics.error("far-away", statement.place, "this camera is absurdly far away")
        raise Dropped
    index = statement.integer() if statement.left else NEXT_INDEX if count < 6 else None
    if index is not None and index >= CAMERAS:
        context.unknown_value(statement, f"a camera's index is from 0 to 9, so the game ignores {index}")
    context.define(statement, Camera(position=position, angles=angles, index=index))


def read_config(statement: Statement, context: Context) -> None:
    config = Config(words=_rest(statement))
    for key, value in pairwise(config.words):
        if key == "joinduplicatedevents":
            config.join_duplicated_events = is_true(value)
        elif key == "hiddenevents":
            config.hidden_events = int(max(0.0, min(number_of(value), 2**31 - 1)))
        elif key == "rollfix":
            statement.roll_fix = is_true(value)
    context.define(statement, config)


def read_isolated(statement: Statement, context: Context) -> None:
    """Until the scene is resolved, `tracks` holds names."""
    context.define(statement, Isolated(name=statement.word(), tracks=_rest(statement)))


def read_area(statement: Statement, context: Context) -> None:
    name, sections = statement.word(), _rest(statement)
    context.define(statement, Area(name=name, sections=tuple(f"isolated:{each}" for each in sections)))


def read_lua(statement: Statement, context: Context) -> None:
    context.define(statement, Lua(path=context.assets.script(statement.text(), statement)))


def read_terrain(statement: Statement, context: Context) -> None:
    file = statement.word()
    if not file.endswith(".sbt"):
        return
    message = f"binary terrain {quoted(file)} is not read; the text terrain is loaded instead"
    context.diagnostics.warning("binary-terrain", statement.place, message, subject=file)
    context.define(statement, Terrain(file=context.assets.beside_scenery(file)))


def read_editor_terrain(statement: Statement, context: Context) -> None:
    folder, cells = context.assets.beside_scenery(statement.word()), statement.integer()
    terrain = EditorTerrain(
        folder=folder, cells=cells, cell_size=statement.number(), radius=statement.number()
    )
    context.define(statement, terrain)


def read_first_init(statement: Statement, context: Context) -> None:
    context.define(statement, FirstInit())


def _rest(statement: Statement) -> tuple[str, ...]:
    return tuple([statement.word() for _ in range(statement.left)])
