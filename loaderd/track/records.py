"""The records that describe track and trains, the same for every game."""

from typing import Literal

from msgspec import Struct

from loaderd.scene.records import Record, Vector

End = Literal["start", "end"]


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


class TrackPath(Struct, gc=False):
    start: Vector
    end: Vector
    length: float
    bezier: Bezier | None = None
    start_joins: Joint | None = None
    end_joins: Joint | None = None


class Track(Record, tag="track", kw_only=True):
    """A piece of track. Each game's subclass adds what its files say.

    A switch has a `state`: the index of the path that it is set to. Its paths share their start,
    so a joint that leads to that start names path 0 and means the path that is set.
    """

    paths: tuple[TrackPath, ...]
    state: int | None = None
