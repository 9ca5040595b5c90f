"""Tracks, how they join, and how their switches are set."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from math import isfinite
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakSet

import msgspec

from loaderd.scene.records import Vector
from loaderd.track.geometry import Shape, axes
from loaderd.track.index import Piece, TrackIndex
from loaderd.track.records import Direction, Junction, Track
from loaderd.track.relocation import Relocation

if TYPE_CHECKING:
    from loaderd.track.train import Train

Way = tuple[str, int, Direction]  # a track's id, one of its paths, and the direction along it


class TrackUpdate(Protocol):
    """The attributes of a client's `Update` that the graph uses."""

    @property
    def records(self) -> Iterable[Mapping[str, Any]]: ...
    @property
    def removed_records(self) -> Iterable[str]: ...
    @property
    def replaced(self) -> Mapping[str, str]: ...


class _Geometry:
    """Caches of the tracks' shapes and spatial index. The copies of a graph share them."""

    def __init__(self, tracks: Mapping[str, Track]) -> None:
        self.tracks = tracks
        self.shapes: dict[tuple[str, int], Shape] = {}

    @cached_property
    def index(self) -> TrackIndex:
        return TrackIndex(self.tracks.items())


class TrackGraph:
    """A scene's tracks and the states of its switches. It does not copy or modify `tracks`."""

    def __init__(self, tracks: Mapping[str, Track]) -> None:
        self.tracks = tracks
        self._geometry = _Geometry(tracks)
        self._states: dict[str, int] = {}
        self._lost_states: dict[str, tuple[Track, int]] = {}  # of removed switches, which may come back

    @cached_property
    def trains(self) -> "WeakSet[Train]":
        return WeakSet()

    def __getstate__(self) -> dict[str, Any]:
        """Weak references cannot be pickled. A train that is unpickled joins its graph again."""
        return {name: value for name, value in vars(self).items() if name != "trains"}

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, Any]]) -> "TrackGraph":
        """Build the graph from records as a client receives them. Other kinds are passed over."""
        return cls(_tracks_of(records))

    def apply(self, update: TrackUpdate) -> None:
        """Take in an update. Switches stay as they were set, and trains where they are."""
        added = _tracks_of(update.records)
        removed = [id for id in update.removed_records if id in self.tracks and id not in added]
        if not added and not removed:
            return
        changed = {*added, *removed}
        disturbed = [train for train in self.trains if train.is_disturbed_by(changed)]
        old, tracks = self.copy(), {**self.tracks, **added}
        for id in removed:
            del tracks[id]
        self.tracks = tracks
        self._geometry = _Geometry(self.tracks)

        relocation = Relocation(self, added, update.replaced)
        states = self._lost_states | {id: (old.tracks[id], state) for id, state in self._states.items()}
        self._states, self._lost_states = {}, {}
        for id, (track, state) in states.items():
            if not self.restore_switch(relocation.path(id, track, state)):
                self._lost_states[id] = track, state
        for train in disturbed:
            train.relocate(old, relocation)

    def restore_switch(self, path: tuple[str, int] | None) -> bool:
        """Set a track to one of its paths, and return whether there is such a switch."""
        if path is None or self.switch_state(path[0]) is None:
            return False
        self.set_switch(*path)
        return True

    def copy(self) -> "TrackGraph":
        """Return a graph of the same tracks, with switches of its own and no trains."""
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

    def throw_switch(self, track: str, state: int) -> bool:
        """Set a switch unless that would move it under a train. Return whether it is now in that state."""
        before = self.switch_state(track)
        if before not in (None, state) and self.is_occupied(track):
            return False
        self.set_switch(track, state)
        return True

    def is_occupied(self, track: str) -> bool:
        return any(track in train.occupied for train in self.trains)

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

    def sample(self, track: str, path: int, distance: float) -> tuple[Vector, Vector, Vector]:
        """Return the position at a distance along a path, the tangent toward its end, and the way up."""
        if not 0 <= distance <= self.tracks[track].paths[path].length:
            raise ValueError(f"{distance} m is not on path {path} of {track}")
        shape = self.shape(track, path)
        position, tangent = shape.point(distance)
        return position, tangent, axes(tangent, shape.roll(distance))[1]

    def near(self, point: Vector, reach: float) -> Iterator[Piece]:
        return self._geometry.index.near(point, reach)

    def nearest(self, point: Vector, within: float) -> tuple[str, int, float] | None:
        """Return the track, path and distance closest to a point, or None if none is `within` metres."""
        if not all(map(isfinite, point)):
            raise ValueError(f"{point} is not a finite point")
        found = [
            (
                *self.shape(at.track, at.path).nearest(point, at.offset, at.offset + at.length),
                at.track,
                at.path,
            )
            for at in self.near(point, within)
            if at.length
        ]
        if not found or min(found)[0] > within:
            return None
        _, distance, track, path = min(found)
        return track, path, min(distance, self.tracks[track].paths[path].length)


def _tracks_of(records: Iterable[Mapping[str, Any]]) -> dict[str, Track]:
    kinds = {"track": Track, "junction": Junction}
    return {
        each["id"]: msgspec.convert(each, kinds[each["kind"]]) for each in records if each["kind"] in kinds
    }


def ways_from(graph: TrackGraph, way: Way | None) -> Iterator[Way]:
    """Yield a way and those that follow as the switches are set, up to a dead end or once round a loop."""
    passed: set[Way] = set()
    while way and way not in passed:
        yield way
        passed.add(way)
        way = graph.beyond(*way)
