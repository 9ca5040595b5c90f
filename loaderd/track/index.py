"""Finds the pieces of track near a point."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from math import frexp, hypot

from msgspec import Struct

from loaderd.scene.records import Vector
from loaderd.track.geometry import section_offsets
from loaderd.track.records import Section, Track

SMALLEST_CELL = 64.0

Cell = tuple[int, int]


class Piece(Struct, gc=False):
    """One section, or a whole path that has none. It begins `offset` metres along its path."""

    track: str
    path: int
    offset: float
    length: float
    start: Vector
    section: Section | None


class TrackIndex:
    """Grids on the ground plane, whose cell sizes are powers of two.

    No part of a piece is further from its start than its length. So a piece is filed once, by its
    start, in the finest grid whose cells are longer than it, and its shape is never worked out.
    """

    def __init__(self, tracks: Iterable[tuple[str, Track]]) -> None:
        self._grids: defaultdict[float, dict[Cell, list[Piece]]] = defaultdict(dict)
        for piece in _pieces(tracks):
            size = SMALLEST_CELL if piece.length < SMALLEST_CELL else 2.0 ** frexp(piece.length)[1]
            x, _, z = piece.start
            self._grids[size].setdefault((int(x // size), int(z // size)), []).append(piece)

    def near(self, point: Vector, reach: float) -> Iterator[Piece]:
        """Yield every piece that comes within `reach` of a point, seen from above, and a few more."""
        x, _, z = point
        for size, grid in self._grids.items():
            cells: Iterable[Cell] = grid
            rings = reach / size + 1
            if 2 * rings + 1 < len(grid) ** 0.5:
                columns = range(int((x / size - rings) // 1), int((x / size + rings) // 1) + 1)
                rows = range(int((z / size - rings) // 1), int((z / size + rings) // 1) + 1)
                cells = product(columns, rows)
            for cell in cells:
                for piece in grid.get(cell, ()):
                    if hypot(piece.start[0] - x, piece.start[2] - z) <= piece.length + reach:
                        yield piece


def _pieces(tracks: Iterable[tuple[str, Track]]) -> Iterator[Piece]:
    for id, track in tracks:
        for number, path in enumerate(track.paths):
            if path.sections:
                for offset, section in zip(section_offsets(path.sections), path.sections, strict=True):
                    yield Piece(id, number, offset, section.length, section.start, section)
            else:
                yield Piece(id, number, 0.0, path.length, path.start, None)
