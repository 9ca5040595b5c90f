"""The game's cross-sections of rails, ballast and roads.

A profile runs from right to left, as the game's do. Its x is to the right of the path and its y is up.
"""

import re
from math import cos, hypot, radians, sin
from typing import NamedTuple

from loaderd.formats.maszyna.graphics.submodels import damaged
from loaderd.formats.maszyna.graphics.words import Words
from loaderd.scene.errors import LoadError

MAX_PROFILE_POINTS = 256
OLD_BALLAST_LENGTH = 4.0  # A ballast image of this length is stretched over the bed, however wide that is.
KERB_SLOPE = 3.75
KERB_LEFT, KERB_RIGHT, KERB_IMAGE_WIDTH = 31 / 64, 33 / 64, 2.56
PROFILE_SEPARATORS = re.compile(rb"[,{}]")


class ProfilePoint(NamedTuple):
    x: float
    y: float
    normal_x: float
    normal_y: float
    u: float


Profile = tuple[ProfilePoint, ...]


class Rail(NamedTuple):
    """The right rail, with x = 0 at the gauge and y = 0 at its top, and the tip of a switch's blade."""

    stock: Profile
    blade: Profile


class EndSize(NamedTuple):
    """One end of a track."""

    half_width: float
    height: float
    side: float
    slope: float
    roll: float  # in degrees


def _in_millimetres(xs: list[int], ys: list[int], facing: list[int]) -> Profile:
    """`facing` is each normal's angle in degrees, from x toward y."""
    us = 0, 0.15, 0.25, 0.35, 0.4, 0.45, 0.55, 0.6, 0.65, 0.75, 0.85, 1
    rows = zip(xs, ys, map(radians, facing), us, strict=True)
    return tuple(ProfilePoint(x / 1000, y / 1000, cos(angle), sin(angle), u) for x, y, angle, u in rows)


BUILT_IN_RAIL = Rail(
    _in_millimetres(
        [111, 46, 44, 73, 72, 52, 20, 0, -1, 28, 26, -39],
        [-180, -150, -50, -38, -10, 0, 0, -10, -38, -50, -150, -180],
        [0, 45, -45, -45, 45, 90, 90, 135, 225, 225, 135, 180],
    ),
    _in_millimetres(
        [10, 10, 10, 10, 10, 10, 0, 0, 0, 0, 0, -40],
        [-180, -155, -70, -40, -10, 0, 0, -10, -40, -70, -155, -180],
        [0, 0, 0, 0, 0, 45, 45, 180, 180, 180, 135, 180],
    ),
)


def read_rail(words: Words) -> Rail:
    """Read a rail profile's file, in which `PROFILE_SEPARATORS` have become spaces."""
    points: list[ProfilePoint] = []
    while word := words.next():
        if len(points) == MAX_PROFILE_POINTS:
            raise LoadError("limit", f"it has more than {MAX_PROFILE_POINTS} points")
        points.append(
            ProfilePoint(words.as_number(word, "a number"), *(words.number("a number") for _ in range(4)))
        )
    if (half := len(points) // 2) < 2:
        raise damaged("it needs at least two points for the rail, and as many for the blade")
    return Rail(tuple(points[:half]), tuple(points[half : 2 * half]))


def rail(shape: Profile, side: int, size: EndSize, inward: float = 0.0) -> Profile:
    """Place a rail on the right (1) or on the left (-1)."""
    sine, cosine = sin(radians(size.roll)), cos(radians(size.roll))

    def rolled(x: float, y: float) -> tuple[float, float]:
        return side * x * cosine + y * sine, y * cosine - side * x * sine

    gauge = size.half_width - inward
    return tuple(
        ProfilePoint(*rolled(gauge + x, y), *rolled(across, up), u) for x, y, across, up, u in shape[::side]
    )


def ballast(size: EndSize, rail_height: float, repeat: float) -> Profile:
    """Roll moves the shoulders, and the feet stay on the ground."""
    shoulder, bank = size.half_width + size.side, hypot(size.slope, size.height) or 1.0
    if repeat == OLD_BALLAST_LENGTH:
        across, up, to_shoulder, to_foot = cos(radians(75)), sin(radians(75)), 0.17, 0.5
    else:
        across, up = size.height / bank, size.slope / bank
        to_shoulder, to_foot = shoulder / repeat, (shoulder + bank) / repeat
    x, drop = shoulder * cos(radians(size.roll)), shoulder * sin(radians(size.roll))
    foot, bottom = shoulder + size.slope, -rail_height - size.height
    return (
        ProfilePoint(foot, bottom, across, up, 0.5 - to_foot),
        ProfilePoint(x, -rail_height - drop, across, up, 0.5 - to_shoulder),
        ProfilePoint(0, 0.01 - rail_height, 0, 1, 0.5),
        ProfilePoint(-x, -rail_height + drop, -across, up, 0.5 + to_shoulder),
        ProfilePoint(-foot, bottom, -across, up, 0.5 + to_foot),
    )


def road(size: EndSize, image_width: float) -> Profile:
    """`image_width` is the metres that one repeat of the image covers across the road."""
    x, y = _edge(size)
    half = size.half_width / image_width
    return ProfilePoint(x, y, 0, 1, 0.5 - half), ProfilePoint(-x, -y, 0, 1, 0.5 + half)


def verge(size: EndSize, side: int) -> Profile:
    """A level strip beside a road, and a bank that falls from it."""
    x, y = _edge(size)
    foot = size.half_width + size.side + size.slope
    return (
        ProfilePoint(side * foot, -size.height, side, 0, 0),
        ProfilePoint(side * (x + size.side), side * y, 0, 1, 0.5),
        ProfilePoint(side * x, side * y, 0, 1, 1),
    )[::side]


def pavement(size: EndSize, side: int, image_width: float) -> Profile:
    """A negative height is a kerb's. The slope's width is then that of the right pavement."""
    x, y = _edge(size)
    width, kerb_u = (size.slope, KERB_RIGHT) if side == 1 else (size.side, KERB_LEFT)
    kerb = -size.height / KERB_SLOPE
    top = side * y - (size.height if width > kerb else 0)
    return (
        ProfilePoint(side * (x + width), top, 0, 1, kerb_u + side * width / image_width),
        ProfilePoint(side * (x + kerb), top, 0, 1, kerb_u),
        ProfilePoint(side * x, side * y, -side, 0, kerb_u - side * kerb / KERB_IMAGE_WIDTH),
    )[::side]


def _edge(size: EndSize) -> tuple[float, float]:
    return size.half_width * cos(radians(size.roll)), -size.half_width * sin(radians(size.roll))
