"""A position and a direction on the track graph, and what a move along it passes."""

from math import atan2, fmod, hypot, isfinite
from typing import Literal

from msgspec import Struct

from loaderd.scene.records import Vector
from loaderd.track.geometry import axes
from loaderd.track.graph import TrackGraph, Way
from loaderd.track.records import Direction, TrackPosition

LONGEST_TRIP = 1e7  # metres. A trip lists every lap of a loop, so it needs a bound.


class Passage(Struct, frozen=True):
    """A track that was entered or left, or a switch that was forced to `path`, `after` so many metres.

    `direction` is that of the movement along the path.
    """

    kind: Literal["entered", "left", "forced"]
    track: str
    path: int
    direction: Direction
    after: float


class Trip(Struct, frozen=True):
    """`moved` and `left` have the sign of the distance that was asked for, and add up to it."""

    moved: float
    left: float
    passages: list[Passage]


def check_trip(distance: float) -> None:
    if not abs(distance) <= LONGEST_TRIP:
        raise ValueError(f"a trip is at most {LONGEST_TRIP:,.0f} m long, not {distance}")


def opposite(direction: Direction) -> Direction:
    return -1 if direction > 0 else 1


class Traveller:
    """A point `distance` metres from a path's start, facing its end (direction 1) or its start (-1)."""

    __slots__ = ("_length", "direction", "distance", "graph", "path", "track")

    def __init__(
        self, graph: TrackGraph, track: str, path: int = 0, distance: float = 0.0, direction: Direction = 1
    ) -> None:
        self._length = graph.tracks[track].paths[path].length
        if not 0 <= distance <= self._length:
            raise ValueError(f"{distance} m is not on path {path} of {track}, which is {self._length} m long")
        if direction not in (1, -1):
            raise ValueError(f"a direction is 1 or -1, not {direction!r}")
        self.graph = graph
        self.track = track
        self.path = path
        self.distance = distance
        self.direction: Direction = direction

    @classmethod
    def nearest(cls, graph: TrackGraph, point: Vector, within: float = 10.0) -> "Traveller | None":
        """Return a traveller on the track closest to a point, or None if none is `within` metres."""
        found = graph.nearest(point, within)
        return cls(graph, *found) if found else None

    def __repr__(self) -> str:
        return f"<Traveller {self.track} path {self.path} at {self.distance:.3f} m facing {self.direction:+}>"

    def copy(self) -> "Traveller":
        return Traveller(self.graph, self.track, self.path, self.distance, self.direction)

    def record(self) -> TrackPosition:
        return TrackPosition(self.track, self.path, self.distance, self.direction)

    def reverse(self) -> None:
        self.direction = opposite(self.direction)

    @property
    def position(self) -> Vector:
        return self.graph.shape(self.track, self.path).point(self.distance)[0]

    @property
    def forward(self) -> Vector:
        """The unit vector along the track, the way that the traveller faces."""
        x, y, z = self.graph.shape(self.track, self.path).point(self.distance)[1]
        return (x, y, z) if self.direction > 0 else (-x, -y, -z)

    @property
    def heading(self) -> float:
        """Radians about the y axis: 0 faces +z, and pi/2 faces +x."""
        x, _, z = self.forward
        return atan2(x, z)

    @property
    def pitch(self) -> float:
        """Radians above the level."""
        x, y, z = self.forward
        return atan2(y, hypot(x, z))

    @property
    def roll(self) -> float:
        """Radians that the track leans to the traveller's right."""
        return self.graph.shape(self.track, self.path).roll(self.distance) * self.direction + 0.0

    @property
    def up(self) -> Vector:
        """The unit vector at right angles to the track's surface."""
        return axes(self.forward, self.roll)[1]

    def move(self, distance: float, *, force_switches: bool = False) -> float:
        """Move ahead, or back if `distance` is negative. Return the distance that a dead end prevented.

        With `force_switches`, a switch that is entered from a branch is set to that branch.
        """
        return self._move(distance, force_switches, None)

    def travel(self, distance: float, *, force_switches: bool = False) -> Trip:
        """Move, and return all that was passed on the way."""
        check_trip(distance)
        passages: list[Passage] = []
        left = self._move(distance, force_switches, passages)
        return Trip(distance - left, left, passages)

    def _move(self, distance: float, force_switches: bool, passages: list[Passage] | None) -> float:
        target = self.distance + distance * self.direction
        if 0 <= target <= self._length:
            self.distance = target
            return 0.0
        if not isfinite(distance):
            raise ValueError(f"cannot move by {distance}")
        if distance > 0:
            return self._cross_joints(distance, force_switches, passages)
        self.reverse()
        left = self._cross_joints(-distance, force_switches, passages)
        self.reverse()
        return -left if left else 0.0

    def _cross_joints(self, left: float, force_switches: bool, passages: list[Passage] | None) -> float:
        """Move ahead past the end of this path. A path without length is crossed, never stopped on."""
        graph, whole = self.graph, left
        left -= self._length - self.distance if self.direction > 0 else self.distance
        self.distance = self._length if self.direction > 0 else 0.0
        way: Way = self.track, self.path, self.direction
        laps = _LapFinder(graph)
        crossing: list[Passage] = []  # reported only once a path with a length is reached
        while left > 0 and (following := graph.beyond(*way)):
            track, path, direction = following
            if forced := force_switches and graph.switch_state(track) not in (None, path):
                graph.set_switch(track, path)
            if passages is not None:
                crossing.append(Passage("left", *way, whole - left))
                crossing += [Passage("forced", *following, whole - left)] * forced
                crossing.append(Passage("entered", *following, whole - left))
            way, length = following, graph.tracks[track].paths[path].length
            if (lap := laps.enter(way, length)) == 0:
                break
            if lap and passages is None:
                left = fmod(left, lap) or lap
            if length:
                step = min(left, length)
                self.track, self.path, self.direction, self._length = track, path, direction, length
                self.distance = step if direction > 0 else length - step
                left -= step
                if passages is not None:
                    passages += crossing
                    crossing.clear()
        return max(left, 0.0)


class _LapFinder:
    """Detects that a move is going round a loop (Brent's method), so that whole laps are skipped."""

    __slots__ = ("_graph", "_mark", "_next_mark_at", "_since_mark", "_steps", "_switches")

    def __init__(self, graph: TrackGraph) -> None:
        self._graph = graph
        self._mark: Way | None = None
        self._switches: dict[str, int] = {}
        self._since_mark = 0.0
        self._steps = 0
        self._next_mark_at = 16

    def enter(self, way: Way, length: float) -> float | None:
        """Return the length of a lap, if the move has been here before with the same switches."""
        lap = None
        self._steps += 1
        if way == self._mark and self._graph.changed_switches() == self._switches:
            lap = self._since_mark
        if lap is not None or self._steps >= self._next_mark_at:
            self._mark, self._switches, self._since_mark = way, self._graph.changed_switches(), 0.0
            self._next_mark_at = 2 * self._steps
        self._since_mark += length
        return lap
