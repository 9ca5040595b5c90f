"""The 2,048 m tiles of a route, and the names of their files."""

import re
from math import floor
from typing import NamedTuple

from loaderd.formats.msts.fields import TILE_SIZE
from loaderd.scene.records import Vector

Cell = tuple[int, int]  # a tile's x and z, as the files number them

FIRST_TILE = -16384
DIGITS = {(0, 1): 0, (1, 1): 1, (1, 0): 2, (0, 0): 3}  # by one bit of x and one of z
BITS = {digit: bits for bits, digit in DIGITS.items()}
WORLD_NAME = re.compile(r"w([-+][0-9]{6})([-+][0-9]{6})\.w", re.IGNORECASE)


def centre_of(cell: Cell) -> Vector:
    return float(TILE_SIZE * cell[0]), 0.0, float(-TILE_SIZE * cell[1])


def cell_at(x: float, z: float) -> Cell:
    """Return the tile under a point of the world. A tile holds its west and north edges."""
    return floor(x / TILE_SIZE + 0.5), -floor(z / TILE_SIZE + 0.5)


def world_name(cell: Cell) -> str:
    return f"w{cell[0]:+07d}{cell[1]:+07d}.w"


def cell_named(name: str) -> Cell | None:
    """Return the tile of a world file's name."""
    match = WORLD_NAME.fullmatch(name)
    return (int(match[1]), int(match[2])) if match else None


class Square(NamedTuple):
    """The ground that one terrain file covers: its south-west tile, and how many tiles wide it is."""

    x: int
    z: int
    span: int

    @property
    def name(self) -> str:
        x, z, number = self.x - FIRST_TILE, self.z - FIRST_TILE, 0
        for bit in range(14, self.span - 2, -1):
            number = 4 * number + DIGITS[x >> bit & 1, z >> bit & 1]
        return f"-{4 * number:08x}" if self.span == 1 else f"_{number:07x}"

    @property
    def cells(self) -> list[Cell]:
        return [(self.x + east, self.z + north) for east in range(self.span) for north in range(self.span)]

    @property
    def size(self) -> int:
        return TILE_SIZE * self.span

    @property
    def north_west(self) -> tuple[float, float]:
        """In the world's x and z, which both grow from there."""
        return TILE_SIZE * (self.x - 0.5), -TILE_SIZE * (self.z + self.span - 0.5)


def squares_over(cell: Cell) -> tuple[Square, Square]:
    """Return the squares whose files may cover a tile. The first that exists does."""
    return Square(*cell, 1), Square(cell[0] & ~1, cell[1] & ~1, 2)


def square_named(name: str) -> Square | None:
    """Return the square of a file name without its suffix."""
    span = {("-", 9): 1, ("_", 8): 2}.get((name[:1], len(name)))
    if not span or name[1:].lower().strip("0123456789abcdef"):
        return None
    number, x, z = int(name[1:], 16) >> (2 if span == 1 else 0), FIRST_TILE, FIRST_TILE
    for bit in range(span - 1, 15):
        east, north = BITS[number & 3]
        number, x, z = number >> 2, x + (east << bit), z + (north << bit)
    square = Square(x, z, span)
    return square if square.name == name.lower() else None
