"""The records of a route, a path and a train. docs/open-rails.md describes their fields."""

from typing import Literal

from msgspec import Struct

from loaderd.scene.records import Record, Vector
from loaderd.track.records import Dynamic, Junction, Section, Trainset


class Route(Record, kw_only=True):
    route_id: str | None
    title: str | None
    description: str | None
    start: Vector | None
    speed_limit: float | None


class Activity(Record, kw_only=True):
    title: str | None
    description: str | None
    briefing: str | None
    start_time: float | None
    service: str | None


class RouteSection(Section, gc=False):
    section: int
    shape: int
    world_object: tuple[int, int, int]
    gauge: float | None
    missing: bool = False


class RouteJunction(Junction, kw_only=True):
    position: Vector
    shape: int


class TrackItem(Record, kw_only=True):
    number: int
    track: str | None = None
    distance: float | None = None
    position: Vector | None = None
    flags: int = 0


class Siding(TrackItem, kw_only=True):
    other_end: str | None = None


class Platform(TrackItem, kw_only=True):
    other_end: str | None = None
    station: str | None = None
    min_waiting_time: float | None = None
    passengers: int | None = None


class SwitchSetting(Struct, frozen=True, gc=False):
    junction: str
    state: int


class Signal(TrackItem, kw_only=True):
    signal_type: str
    signal_flags: int
    direction: int
    angle: float
    links: tuple[SwitchSetting, ...]


PostType = Literal["milepost", "warning", "limit", "resume"]


class SpeedPost(TrackItem, kw_only=True):
    post_type: PostType
    value: float | None
    speed: float | None
    shown: float | None
    passenger: bool
    freight: bool
    angle: float


class Crossover(TrackItem, kw_only=True):
    other_end: str | None = None
    shape: int | None = None


class LevelCrossing(TrackItem, kw_only=True):
    pass


class SoundRegion(TrackItem, kw_only=True):
    pass


class Pickup(TrackItem, kw_only=True):
    pass


class Hazard(TrackItem, kw_only=True):
    pass


AnyItem = Siding | Platform | Signal | SpeedPost | Crossover | LevelCrossing | SoundRegion | Pickup | Hazard


class PathNode(Struct, gc=False):
    position: Vector | None
    next_main: int | None
    next_siding: int | None
    reversal: bool
    wait: int | None
    junction: str | None = None
    state: int | None = None
    track: str | None = None


class TrainPath(Record, tag="path", kw_only=True):
    title: str | None
    start_name: str | None
    end_name: str | None
    for_player: bool
    nodes: tuple[PathNode, ...]


class RailVehicle(Dynamic, kw_only=True):
    engine: bool
    folder: str
    file: str | None = None
    uid: int | None = None
    vehicle_type: str | None = None
    shape: str | None = None
    width: float | None = None
    height: float | None = None
    mass: float | None = None


class Service(Trainset, kw_only=True):
    title: str | None
    consist: str | None
    path: str | None
    efficiency: float | None
    starting_speed: float | None


def track_id(node: int) -> str:
    return f"track:{node}"


def junction_id(node: int) -> str:
    return f"junction:{node}"
