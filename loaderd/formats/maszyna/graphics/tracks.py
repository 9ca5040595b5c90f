"""Lays out rails, ballast, roads and rivers as the game does, as one mesh for each kind and tile."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise
from math import atan2, cos, dist, sin

import numpy as np

from loaderd.assets.geometry import merged
from loaderd.assets.types import Mesh, Part, Primitive
from loaderd.formats.maszyna.grammar.tracks import Look
from loaderd.formats.maszyna.graphics import profiles
from loaderd.formats.maszyna.graphics.finding import AssetFinder
from loaderd.formats.maszyna.graphics.layout import DrawnTrack, PieceContents, points_of
from loaderd.formats.maszyna.graphics.profiles import EndSize, Profile
from loaderd.formats.maszyna.graphics.strips import Curve, Strip, steps_along, swept
from loaderd.formats.maszyna.graphics.surfaces import Surfaces
from loaderd.scene.records import Vector
from loaderd.track.curves import bezier_length
from loaderd.track.records import Joint, TrackPath

RIGHT, LEFT = 1, -1
PLAIN = ("normal", "road", "river")
SWITCH_STEPS, BLADE_TAPER_STEPS, BLADE_STEPS = 6, 2, 4
BLADE_THROW = 0.15  # how far an open blade's tip lies from its stock rail
BED_OVERLAP_DROP = 0.025  # Where a switch's two beds overlap, each dips under the other.
MAX_BED_SEARCH = 64  # tracks that are asked for a ballast's material
SAME_POINT = 0.1


def track_mesh(finder: AssetFinder, contents: PieceContents, tracks: Mapping[str, DrawnTrack]) -> Mesh:
    """`tracks` are all of the scene's, since a track takes some of its look from those that it joins."""
    builder = _Builder(Surfaces(finder), tracks, contents.piece.origin)
    for track in contents.tracks:
        builder.add(track)
    with np.errstate(all="ignore"):  # What overflows is refused when the mesh is written.
        primitives = merged([*swept(builder.strips, contents.piece.origin), *builder.fans])
    return Mesh([Part(contents.piece.kind, primitives)], builder.surfaces.materials, builder.surfaces.flaws)


class _Builder:
    def __init__(self, surfaces: Surfaces, tracks: Mapping[str, DrawnTrack], origin: Vector) -> None:
        self.surfaces = surfaces
        self.strips: list[Strip] = []
        self.fans: list[Primitive] = []
        self._tracks = tracks
        self._origin = origin
        self._rail = cache(profiles.rail)

    def add(self, track: DrawnTrack) -> None:
        look = track.look
        assert look
        if track.track_type == "switch":
            self._add_switch(track, look)
        elif track.track_type == "cross":
            self._add_crossroads(track, look)
        elif track.category == "rail":
            self._add_railway(track, look)
        else:
            self._add_road(track, look)

    def _add_railway(self, track: DrawnTrack, look: Look) -> None:
        curve, sizes = _curve(track.paths[0]), self._sizes(track)
        stock = self.surfaces.rail(track.rail_profile).stock
        for side in (RIGHT, LEFT):
            self._strip(look.material1, look, curve, [self._rail(stock, side, size) for size in sizes])
        if material := self._bed_material(track):
            self._strip(material, look, curve, self._beds(track, look, material, sizes))

    def _add_switch(self, track: DrawnTrack, look: Look) -> None:
        """Each path's blade is its rail on the side of the other path."""
        (ax, _, az), (bx, _, bz) = (np.subtract(path.end, path.start) for path in track.paths)
        turn = RIGHT if ax * bz - az * bx > 0 else LEFT
        stock, tip = self.surfaces.rail(track.rail_profile)
        bed = self._bed_material(track)
        for index, (path, inner) in enumerate(zip(track.paths, (turn, -turn), strict=True)):
            curve, material = (
                _curve(path)._replace(steps=SWITCH_STEPS),
                (look.material1, look.material2)[index],
            )
            start, end = (_size(track, roll) for roll in _rolls(path))
            self._strip(material, look, curve, [self._rail(stock, -inner, size) for size in (start, end)])

            throw = 0.0 if index == track.state else BLADE_THROW
            joints = (
                (0, tip, throw),
                (BLADE_TAPER_STEPS, stock, throw / 2),
                (BLADE_STEPS, stock, 0),
                (SWITCH_STEPS, stock, 0),
            )
            blade = []
            for step, shape, inward in joints:
                size = start._replace(roll=start.roll + (end.roll - start.roll) * step / SWITCH_STEPS)
                blade.append((step, self._rail(shape, inner, size, inward)))
            for (first, one), (last, other) in pairwise(blade):
                self._strip(material, look, curve, [one, other], (first, last))

            if bed:
                beds = self._beds(track, look, bed, self._switch_bed_sizes(track, path))
                self._strip(bed, look, curve, [_dipped(each, inner) for each in beds])

    def _add_road(self, track: DrawnTrack, look: Look) -> None:
        curve, sizes = _curve(track.paths[0]), self._sizes(track)
        if look.material1:
            width = self._image_width(track, look, look.material1)
            self._strip(look.material1, look, curve, [profiles.road(size, width) for size in sizes])
        for side in (RIGHT, LEFT):
            self._add_roadside(track, look, curve, sizes, side)

    def _add_roadside(
        self, track: DrawnTrack, look: Look, curve: Curve, sizes: list[EndSize], side: int
    ) -> None:
        if not look.material2:
            return
        if look.height >= 0:
            self._strip(look.material2, look, curve, [profiles.verge(size, side) for size in sizes])
        elif track.category == "water" or (look.slope_width if side == RIGHT else look.side_width):
            width = self._image_width(track, look, look.material2)
            self._strip(look.material2, look, curve, [profiles.pavement(size, side, width) for size in sizes])

    def _add_crossroads(self, track: DrawnTrack, look: Look) -> None:
        """Its edges curve from each road to the next, and its surface is a fan between them."""
        size, curves = _size(track, 0.0), _around(track)
        for curve in curves:
            self._add_roadside(track, look, curve, [size, size], LEFT)
        if not look.material1:
            return
        edge = profiles.road(size, 1.0)
        (outline,) = swept(
            [Strip(0, 1.0, curve, edge, edge, 0, curve.steps) for curve in curves], self._origin
        )
        controls = np.subtract(points_of(track.paths[0]), self._origin)
        points = np.vstack([np.dot([1, 3, 3, 1], controls) / 8, outline.positions[-2::-2]])

        # The image is centred on it, and turned along its first road.
        dx, _, dz = controls[1] - controls[0]
        sine, cosine = sin(angle := atan2(-dx, dz)), cos(angle)
        offsets = (points - points[0])[:, ::2] / self.surfaces.repeat(look.material1, look.repeat_length)
        uvs = offsets @ [[cosine, sine], [sine, -cosine]] + 0.5
        rim = np.arange(1, len(points))
        indices = np.stack([np.zeros_like(rim), rim, np.roll(rim, -1)], axis=1)
        normals = np.tile([0.0, 1.0, 0.0], (len(points), 1))
        self.fans.append(
            Primitive(points, indices, normals, uvs, material=self.surfaces.slot(look.material1))
        )

    def _strip(
        self,
        material: str | None,
        look: Look,
        curve: Curve,
        ends: list[Profile],
        steps: tuple[int, int] | None = None,
    ) -> None:
        if material:
            slot, repeat = self.surfaces.slot(material), self.surfaces.repeat(material, look.repeat_length)
            self.strips.append(Strip(slot, repeat, curve, ends[0], ends[1], *(steps or (0, curve.steps))))

    def _beds(self, track: DrawnTrack, look: Look, material: str, sizes: list[EndSize]) -> list[Profile]:
        rail_height = abs(self.surfaces.rail(track.rail_profile).stock[0].y)
        repeat = self.surfaces.repeat(material, look.repeat_length)
        return [profiles.ballast(size, rail_height, repeat) for size in sizes]

    def _image_width(self, track: DrawnTrack, look: Look, material: str) -> float:
        """The game uses an image's aspect ratio only on a plain road that has a surface."""
        aspect = self.surfaces.aspect(material) if track.track_type == "road" and look.material1 else 1.0
        return aspect * self.surfaces.repeat(material, look.repeat_length)

    def _sizes(self, track: DrawnTrack) -> list[EndSize]:
        """A plain track ends at the size of the next, if that is plain too and runs the same way."""
        path, last = track.paths[0], track
        following = self._visible(path.end_joins)
        if following and path.end_joins and path.end_joins.end == "start":
            last = following if track.track_type in PLAIN and following.track_type in PLAIN else track
        return [_size(each, roll) for each, roll in zip((track, last), _rolls(path), strict=True)]

    def _switch_bed_sizes(self, track: DrawnTrack, path: TrackPath) -> list[EndSize]:
        """A switch's bed takes its size from the tracks at its ends."""
        before, after = (
            each if each and each.track_type != "switch" else None
            for each in map(self._visible, (path.start_joins or track.paths[0].start_joins, path.end_joins))
        )
        start_roll, end_roll = _rolls(path)
        start = _size(before or after or track, start_roll)._replace(half_width=abs(track.width) / 2)
        return [start, _size(after, end_roll) if after else start._replace(roll=end_roll)]

    def _bed_material(self, track: DrawnTrack) -> str | None:
        """A switch without one, and a track beside a switch, take that of the nearest track that has one."""
        waiting, seen = [track], {track.id}
        while waiting and len(seen) <= MAX_BED_SEARCH:
            track = waiting.pop()
            is_switch = track.track_type == "switch"
            if material := track.trackbed if is_switch else track.look and track.look.material2:
                return material
            path = track.paths[0]
            joined = [self._tracks.get(joint.track) for joint in (path.end_joins, path.start_joins) if joint]
            rails = [each for each in joined if each and each.category == "rail"]
            if is_switch or (
                track.track_type == "normal" and any(each.track_type == "switch" for each in rails)
            ):
                waiting += (each for each in rails if each.id not in seen)
                seen.update(each.id for each in rails)
        return None

    def _visible(self, joint: Joint | None) -> DrawnTrack | None:
        track = self._tracks.get(joint.track) if joint else None
        return track if track and track.look else None


def _curve(path: TrackPath) -> Curve:
    points = points_of(path)
    return Curve(
        points, path.length, steps_along(points, path.length, path.bezier.radius if path.bezier else 0)
    )


def _rolls(path: TrackPath) -> Iterable[float]:
    return path.bezier.roll if path.bezier else (0.0, 0.0)


def _size(track: DrawnTrack, roll: float) -> EndSize:
    look = track.look
    assert look
    return EndSize(abs(track.width) / 2, look.height, abs(look.side_width), abs(look.slope_width), roll)


def _dipped(bed: Profile, side: int) -> Profile:
    shoulder = 2 - side
    return (
        *bed[:shoulder],
        bed[shoulder]._replace(y=bed[shoulder].y - BED_OVERLAP_DROP),
        *bed[shoulder + 1 :],
    )


def _around(crossroads: DrawnTrack) -> list[Curve]:
    """Return the curves from each end to the next, clockwise, so that the outside is on their left."""
    first, second = (points_of(path) for path in crossroads.paths)
    one, two, three, four = first[:2], first[:1:-1], second[:2], second[:1:-1]  # each with its control point
    is_fork = dist(one[0], three[0]) < SAME_POINT
    turns = (
        [(two, four), (four, three), (one, two)] if is_fork else list(pairwise([two, four, one, three, two]))
    )
    edges = [(start[0], start[1], end[1], end[0]) for start, end in turns]
    if sum(start[0] * end[2] - start[2] * end[0] for start, _, _, end in edges) < 0:
        edges = [(d, c, b, a) for a, b, c, d in reversed(edges)]
    lengths = [max(bezier_length(edge), SAME_POINT) for edge in edges]
    return [
        Curve(edge, length, steps_along(edge, length, 0)) for edge, length in zip(edges, lengths, strict=True)
    ]
