"""The records that describe track and trains, the same for every game."""

from typing import Any, Literal

from msgspec import Struct

from loaderd.scene.records import Record, Vector

End = Literal["start", "end"]
Direction = Literal[1, -1]


class Joint(Struct, frozen=True, gc=False):
    """The end of another path that a path's end meets."""

    track: str
    path: int
    end: End


class Bezier(Struct, frozen=True, gc=False):
    """A cubic curve. `roll` is in degrees at each end, and linear in the curve's parameter."""

    points: tuple[Vector, Vector, Vector, Vector]
    roll: tuple[float, float]
    radius: float


class Section(Struct, gc=False):
    """A straight or a circular arc, in the plane of the unit vectors `forward` and `right`.

    `curvature` is one over the radius: positive to the right, and 0 for a straight.
    """

    start: Vector
    forward: Vector
    right: Vector
    length: float
    curvature: float


class TrackPath(Struct, gc=False):
    """One way along a track. Its shape is `bezier`, or `sections`, or else a straight line."""

    start: Vector
    end: Vector
    length: float
    bezier: Bezier | None = None
    start_joins: Joint | None = None
    end_joins: Joint | None = None
    sections: tuple[Section, ...] | None = None


class Track(Record, tag="track", kw_only=True):
    """A piece of track. Each game's subclass adds what its files say.

    A switch has a `state`: the index of the path that it is set to. Its paths share their start,
    so a joint that leads to that start names path 0 and means the path that is set.
    """

    paths: tuple[TrackPath, ...]
    state: int | None = None


class Junction(Track, tag="junction", kw_only=True):
    """A switch whose paths have no length."""


class TrackPosition(Struct, frozen=True, gc=False):
    """A stored position: metres from a path's start, facing its end (1) or its start (-1)."""

    track: str
    path: int
    distance: float
    direction: Direction

    # These two methods let `**position` be used like the map in a record.

    def keys(self) -> tuple[str, ...]:
        return self.__struct_fields__

    def __getitem__(self, key: str) -> Any:
        if key not in self.__struct_fields__:
            raise KeyError(key)
        return getattr(self, key)


class Dynamic(Record, tag="dynamic", kw_only=True):
    """A vehicle. The fields from `matrix` on are None where it cannot be placed.

    Its bogies are named from its own nose, and face the way that the nose does.
    """

    length: float | None = None
    bogie_spacing: float | None = None
    flipped: bool = False
    gap: float = 0.0
    lift: float = 0.0
    shift: float = 0.0
    nose: Direction = 1
    matrix: tuple[float, ...] | None = None
    position: Vector | None = None
    forward: Vector | None = None
    front_bogie: TrackPosition | None = None
    rear_bogie: TrackPosition | None = None


class Trainset(Record, tag="trainset", kw_only=True):
    """A train. `vehicles` are ids, front first, and both of its ends face the way that it does."""

    vehicles: tuple[str, ...] = ()
    front: TrackPosition | None = None
    rear: TrackPosition | None = None
