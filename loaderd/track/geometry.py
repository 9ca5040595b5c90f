"""Points, tangents and roll on one path."""

from bisect import bisect_right
from itertools import accumulate
from math import cos, dist, hypot, radians, sin

from loaderd.scene.records import Vector
from loaderd.track.curves import bezier_parameter, bezier_point
from loaderd.track.records import Section, TrackPath

SAMPLES = 16
MAX_REFINEMENTS = 30


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def axes(forward: Vector, roll: float) -> tuple[Vector, Vector]:
    """Return the unit vectors to the left and up, when facing `forward` and rolled right by `roll`."""
    x, y, z = forward
    level = hypot(x, z)
    lx, lz = (z / level, -x / level) if level else (1.0, 0.0)
    ux, uy, uz = y * lz, level, -y * lx
    if not roll:
        return (lx, 0.0, lz), (ux, uy, uz)
    s, c = sin(roll), cos(roll)
    return (lx * c + ux * s, uy * s, lz * c + uz * s), (ux * c - lx * s, uy * c, uz * c - lz * s)


def section_point(section: Section, distance: float) -> tuple[Vector, Vector]:
    """Return the point at a distance from a section's start, and the unit tangent there."""
    x, y, z = section.start
    fx, fy, fz = section.forward
    if not section.curvature:
        return (x + fx * distance, y + fy * distance, z + fz * distance), section.forward
    rx, ry, rz = section.right
    angle = distance * section.curvature
    sine, cosine = sin(angle), cos(angle)
    ahead, aside = sine / section.curvature, 2 * sin(angle / 2) ** 2 / section.curvature
    return (
        (x + (fx * ahead + rx * aside), y + (fy * ahead + ry * aside), z + (fz * ahead + rz * aside)),
        (fx * cosine + rx * sine, fy * cosine + ry * sine, fz * cosine + rz * sine),
    )


def section_offsets(sections: tuple[Section, ...]) -> list[float]:
    """Return how far along its path each section starts."""
    return list(accumulate((section.length for section in sections[:-1]), initial=0.0))


class Shape:
    """A path, prepared for looking up points by their distance along it."""

    __slots__ = ("_offsets", "_path")

    def __init__(self, path: TrackPath) -> None:
        self._path = path
        self._offsets = section_offsets(path.sections or ())

    def point(self, distance: float) -> tuple[Vector, Vector]:
        """Return a point, and the unit tangent toward the path's end."""
        path = self._path
        if path.sections:
            number = bisect_right(self._offsets, distance, lo=1) - 1
            return section_point(path.sections[number], distance - self._offsets[number])
        points = path.bezier.points if path.bezier else (path.start, path.start, path.end, path.end)
        return bezier_point(points, distance / path.length if path.length else 0.0)

    def roll(self, distance: float) -> float:
        """Return by how many radians the track leans to the right, seen toward the path's end."""
        path = self._path
        if not path.bezier:
            return 0.0
        first, last = path.bezier.roll
        if first != last and path.length:
            first += (last - first) * bezier_parameter(path.bezier.points, distance / path.length)
        return radians(first)

    def nearest(self, target: Vector, low: float, high: float) -> tuple[float, float]:
        """Return how close the stretch from `low` to `high` comes to a point, and where it does."""
        samples = (low + (high - low) * step / SAMPLES for step in range(SAMPLES + 1))
        best = min((dist(self.point(distance)[0], target), distance) for distance in samples)
        distance = best[1]
        for _ in range(MAX_REFINEMENTS):
            point, tangent = self.point(distance)
            best = min(best, (dist(point, target), distance))
            ahead = sum((to - at) * along for to, at, along in zip(target, point, tangent, strict=True))
            previous, distance = distance, min(max(distance + ahead, low), high)
            if abs(distance - previous) < 1e-7:
                break
        return best
