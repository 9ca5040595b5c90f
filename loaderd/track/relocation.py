"""Maps a position on the tracks before an edit to one on the tracks after it."""

from collections.abc import Mapping
from enum import IntEnum
from functools import cached_property
from math import dist
from typing import TYPE_CHECKING, NamedTuple

from loaderd.scene.records import Vector
from loaderd.track.geometry import dot
from loaderd.track.records import Direction, Track, TrackPath, TrackPosition

if TYPE_CHECKING:
    from loaderd.track.graph import TrackGraph

SAME_LINE = 1.0  # metres to another track that is taken for the same line; parallel ones lie further apart
PAST_THE_END = 0.01


class Fit(IntEnum):
    """How a place was found, best first."""

    UNCHANGED = 0  # Its path has the same shape.
    BESIDE = 1  # Its path has changed, and still passes it.
    OTHER_TRACK = 2  # Another track now runs through it.
    CARRIED = 3  # Its path has moved away, and the position moves with it.


class Match(NamedTuple):
    fit: Fit
    place: TrackPosition


class Relocation:
    """`graph` has the new tracks, and `added` only those that the update brought."""

    def __init__(self, graph: "TrackGraph", added: Mapping[str, Track], replaced: Mapping[str, str]) -> None:
        self._graph = graph
        self._added = added
        self._replaced = replaced

    def path(self, id: str, old: Track, number: int) -> tuple[str, int] | None:
        """Return the track and the path that an old path has become."""
        id = id if id in self._graph.tracks else self._replaced.get(id, id)
        if (new := self._graph.tracks.get(id)) is None:
            return None
        was = old.paths[number]
        if not was.length:  # A junction's paths differ only in what they join.
            return (id, number) if number < len(new.paths) else None
        shift = _minus(new.paths[0].start, old.paths[0].start) if len(old.paths) > 1 else (0.0, 0.0, 0.0)
        return id, min(
            range(len(new.paths)),
            key=lambda each: (dist(_minus(new.paths[each].end, shift), was.end), each != number),
        )

    def find(self, old: "TrackGraph", place: TrackPosition, *, search: bool) -> Match | None:
        """Return where a position is now. With `search`, other tracks are tried if its own has moved away."""
        was = old.tracks[place.track].paths[place.path]
        point, tangent = old.shape(place.track, place.path).point(place.distance)
        carried = None
        if successor := self.path(place.track, old.tracks[place.track], place.path):
            track, path = successor
            now, shape = self._graph.tracks[track].paths[path], self._graph.shape(track, path)
            if _outline(now) == _outline(was):
                return Match(Fit.UNCHANGED, TrackPosition(track, path, place.distance, place.direction))
            distance = shape.nearest(point, 0.0, now.length)[1]
            foot, along = shape.point(distance)
            if abs(dot(_minus(point, foot), along)) < PAST_THE_END:
                return Match(Fit.BESIDE, self._facing(track, path, distance, tangent, place.direction))
            distance = now.length * min(place.distance / was.length, 1.0) if was.length else 0.0
            carried = Match(Fit.CARRIED, TrackPosition(track, path, distance, place.direction))
        if not search:
            return None
        if near := self._added_graph.nearest(point, SAME_LINE) or self._graph.nearest(point, SAME_LINE):
            return Match(Fit.OTHER_TRACK, self._facing(*near, tangent, place.direction))
        return carried

    @cached_property
    def _added_graph(self) -> "TrackGraph":
        """The added tracks alone. Searching them first usually avoids indexing the whole network."""
        return type(self._graph)(self._added)

    def _facing(self, track: str, path: int, distance: float, old: Vector, way: Direction) -> TrackPosition:
        agrees = dot(self._graph.shape(track, path).point(distance)[1], old) * way >= 0
        return TrackPosition(track, path, distance, 1 if agrees else -1)


def _outline(path: TrackPath) -> object:
    return path.start, path.end, path.length, path.bezier and path.bezier.points


def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]
