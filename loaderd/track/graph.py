"""Tracks, how they join, and how their switches are set."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import msgspec

from loaderd.scene.records import Vector
from loaderd.track.geometry import Shape
from loaderd.track.index import Piece, TrackIndex
from loaderd.track.records import Direction, Junction, Track

Way = tuple[str, int, Direction]  # a track's id, one of its paths, and the direction along it


class _Geometry:
    """What is worked out from the tracks when first needed. The copies of a graph share it."""

    def __init__(self, tracks: Mapping[str, Track]) -> None:
        self.tracks = tracks
        self.shapes: dict[tuple[str, int], Shape] = {}

    @cached_property
    def index(self) -> TrackIndex:
        return TrackIndex(self.tracks.items())


class TrackGraph:
    """A scene's track. Making one costs nothing, and it never changes the tracks that it is given."""

    def __init__(self, tracks: Mapping[str, Track]) -> None:
        self.tracks = tracks
        self._geometry = _Geometry(tracks)
        self._states: dict[str, int] = {}

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, Any]]) -> "TrackGraph":
        """Build the graph from records as a client receives them. Other kinds are passed over."""
        kinds = {"track": Track, "junction": Junction}
        return cls(
            {
                record["id"]: msgspec.convert(record, kinds[record["kind"]])
                for record in records
                if record["kind"] in kinds
            }
        )

    def copy(self) -> "TrackGraph":
        """Return a graph of the same tracks whose switches can be set without touching these."""
        other = TrackGraph(self.tracks)
        other._geometry = self._geometry
        other._states = dict(self._states)
        return other

    def switch_state(self, track: str) -> int | None:
        """Return the index of the path that a switch is set to, or None for plain track."""
        return self._states.get(track, self.tracks[track].state)

    def set_switch(self, track: str, state: int) -> None:
        switch = self.tracks[track]
        if switch.state is None:
            raise ValueError(f"{track} is not a switch")
        if not 0 <= state < len(switch.paths):
            raise ValueError(f"{track} has no path {state}")
        if state == switch.state:
            self._states.pop(track, None)
        else:
            self._states[track] = state

    def changed_switches(self) -> dict[str, int]:
        """Return the states that differ from those in the records."""
        return dict(self._states)

    def beyond(self, track: str, path: int, direction: Direction) -> Way | None:
        """Return the way that follows a path as the switches are set, or None at a dead end."""
        here = self.tracks[track]
        if direction > 0:
            joint = here.paths[path].end_joins
        else:
            joint = here.paths[path if here.state is None else 0].start_joins
        if joint is None or joint.track not in self.tracks:
            return None
        if joint.end == "end":
            return joint.track, joint.path, -1
        state = self.switch_state(joint.track)
        return joint.track, joint.path if state is None else state, 1

    def shape(self, track: str, path: int) -> Shape:
        shapes = self._geometry.shapes
        if (track, path) not in shapes:
            shapes[track, path] = Shape(self.tracks[track].paths[path])
        return shapes[track, path]

    def near(self, point: Vector, reach: float) -> Iterator[Piece]:
        return self._geometry.index.near(point, reach)


def ways_from(graph: TrackGraph, way: Way | None) -> Iterator[Way]:
    """Yield a way and those that follow as the switches are set, up to a dead end or once round a loop."""
    passed: set[Way] = set()
    while way and way not in passed:
        yield way
        passed.add(way)
        way = graph.beyond(*way)
