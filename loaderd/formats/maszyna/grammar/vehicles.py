"""`trainset`, `assignment`, `endtrainset` and `node ... dynamic`."""

from contextlib import suppress
from typing import Literal

from loaderd.formats.maszyna.core.statement import Dropped, Statement, number_of
from loaderd.formats.maszyna.grammar.context import Context
from loaderd.scene.diagnostics import quoted
from loaderd.scene.records import Record
from loaderd.track.records import Dynamic, Trainset

REVERSED = -1.0
PERMANENT_COUPLING = 128

Driver = Literal["head", "rear", "passenger"]
DRIVERS: dict[str, Driver | None] = {
    "headdriver": "head",
    "1": "head",
    "reardriver": "rear",
    "2": "rear",
    "passenger": "passenger",
    "p": "passenger",
    "nobody": None,
}


class SceneryTrainset(Trainset, tag="trainset", kw_only=True):
    timetable: str | None = None
    track_name: str | None = None  # None only if its statement was faulty
    offset: float = 0.0
    speed: float = 0.0
    assignments: dict[str, str] = {}  # noqa: RUF012


class Vehicle(Dynamic, tag="dynamic", kw_only=True):
    """`track_name` and `speed` are a lone vehicle's. One in a trainset has a coupling instead."""

    range_max: float
    range_min: float
    folder: str
    skin: str
    vehicle_type: str
    track_name: str | None
    offset: float
    driver: Driver | None
    speed: float | None = None
    coupling: int = 0
    settings: tuple[str, ...] = ()
    load_amount: int = 0
    load_type: str | None = None
    destination: str | None = None


class SizedVehicle(Vehicle, tag="dynamic", kw_only=True):
    """A vehicle as it is sent. An id is a hash of the `Vehicle`, so these fields have no part in it."""

    width: float | None
    height: float | None


class Assignment(Record, kw_only=True):
    """Never sent: its texts go into the open trainset."""

    texts: tuple[tuple[str, str], ...]


class EndTrainset(Record):
    """Never sent."""


def read_trainset(statement: Statement, context: Context) -> None:
    """A faulty one still opens, or each of its vehicles would be misread."""
    statement.in_trainset = True
    trainset = SceneryTrainset()
    with suppress(Dropped):
        timetable, track = statement.name(), statement.word()
        trainset.offset, trainset.speed = statement.number(), statement.number()
        trainset.timetable, trainset.track_name = context.assets.timetable(timetable, statement), track
    context.define(statement, trainset)


def read_end_trainset(statement: Statement, context: Context) -> None:
    statement.in_trainset = False
    context.define(statement, EndTrainset())


def read_assignment(statement: Statement, context: Context) -> None:
    texts = []
    while statement.left:
        texts.append((statement.word(), statement.word()))
    context.define(statement, Assignment(texts=tuple(texts)))


def read_vehicle(statement: Statement, context: Context) -> None:
    name, range_max, range_min = statement.header()
    in_trainset = statement.in_trainset
    vehicle = Vehicle(
        name=name,
        range_max=range_max,
        range_min=range_min,
        folder=statement.word().replace("\\", "/"),
        skin=statement.word().replace("\\", "/"),
        vehicle_type=statement.word().replace("\\", "/"),
        track_name=None if in_trainset else statement.word(),
        offset=statement.number(),
        driver=_read_driver(statement, context),
    )
    if vehicle.offset == REVERSED:
        vehicle.offset, vehicle.flipped = 0.0, True
    if in_trainset:
        number, *settings = statement.word().split(".")
        coupling = int(max(-(2**30), min(number_of(number), 2**30)))
        if not number.lstrip("+-").isdecimal():
            message = (
                f"the coupling {quoted(number)} is not a whole number, and the game reads it as {coupling}"
            )
            context.diagnostics.error("bad-number", statement.place, message, subject=number)
        vehicle.coupling = -coupling | PERMANENT_COUPLING if coupling < 0 else coupling
        vehicle.settings = tuple(filter(None, settings))
        if abs(vehicle.offset) > 0.5:
            vehicle.coupling = 0
    else:
        vehicle.speed = statement.number()
    vehicle.load_amount = statement.integer()
    if vehicle.load_amount:
        vehicle.load_type = statement.word()
    if statement.left:
        statement.word()
        vehicle.destination = statement.word()
    context.define(statement, vehicle)


def _read_driver(statement: Statement, context: Context) -> Driver | None:
    word = statement.word()
    if word not in DRIVERS and word != "connected":  # Old sceneries say so for "nobody".
        message = f"{quoted(word)} is no kind of driver, so the vehicle has none"
        context.unknown_value(statement, message, word, DRIVERS)
    return DRIVERS.get(word)
