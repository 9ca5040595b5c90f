"""The ground of a route: its terrain files, and its height anywhere."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from loaderd.formats.interface import Files, query
from loaderd.formats.msts.fields import TILE_SIZE
from loaderd.formats.msts.scenery.blocks import Numbers, Rows
from loaderd.formats.msts.scenery.folders import Folders, unusable_file
from loaderd.formats.msts.scenery.grid import Cell, Square, squares_over
from loaderd.formats.msts.scenery.terrain import TerrainDescription, read_description, read_samples
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.errors import LoadError, path_text

HIDDEN_SAMPLE = 0x04


@dataclass(frozen=True)
class TerrainTile:
    """What the files of one square hold. Rows run north to south, which is along the world's z."""

    square: Square
    file: str
    description: TerrainDescription
    heights: NDArray[np.float32]
    holes: NDArray[np.bool_] | None = None

    @property
    def spacing(self) -> float:
        return self.square.size / self.description.samples


class TerrainResult(NamedTuple):
    terrain: TerrainTile | None = None
    diagnostics: tuple[Diagnostic, ...] = ()


def read_terrain(files: Files, folders: Folders, cell: Cell) -> TerrainResult:
    """Return the terrain that covers a tile, if there is any."""
    for square in squares_over(cell):
        if folders.lookup(files, folders.in_route("TILES", f"{square.name}.t")):
            return _read_square(files, folders, square)
    return TerrainResult()


@query
def _read_square(files: Files, folders: Folders, square: Square) -> TerrainResult:
    stem = folders.in_route("TILES", square.name)
    path, terrain = folders.route / "TILES" / f"{square.name}.t", None
    try:
        description = read_description(files.read(path := folders.required(files, f"{stem}.t")))
        file = path_text(path)
        path = folders.required(files, f"{stem}_y.raw")
        stored = read_samples(files.read(path), description.samples, "<u2")
        heights = (description.floor + description.scale * stored).astype(np.float32)
        terrain = TerrainTile(square, file, description, heights)
        if flags := folders.find(files, f"{stem}_f.raw"):
            holes = read_samples(files.read(path := flags), description.samples, "u1") & HIDDEN_SAMPLE > 0
            terrain = replace(terrain, holes=holes if holes.any() else None)
    except LoadError as error:
        consequence = "its terrain has no holes" if terrain else "its tile has no terrain"
        return TerrainResult(terrain, (unusable_file(path, error, consequence),))
    return TerrainResult(terrain)


class Ground:
    """Gives terrain heights at world coordinates. It reads tiles and their neighbours on demand."""

    def __init__(self, files: Files, folders: Folders) -> None:
        self._files, self._folders = files, folders
        self._terrains: dict[Cell, TerrainTile | None] = {}

    def terrain(self, cell: Cell) -> TerrainTile | None:
        if cell not in self._terrains:
            self._terrains[cell] = read_terrain(self._files, self._folders, cell).terrain
        return self._terrains[cell]

    def samples(self, terrain: TerrainTile, columns: Rows, rows: Rows) -> Numbers:
        """Past its edges a square has its neighbours' samples. Without a neighbour, the edge repeats."""
        last = terrain.description.samples - 1
        columns, rows = np.broadcast_arrays(columns, rows)
        inner_columns, inner_rows = columns.clip(0, last), rows.clip(0, last)
        heights: Numbers = terrain.heights[inner_rows, inner_columns].astype(float)
        beyond = np.nonzero((columns != inner_columns) | (rows != inner_rows))
        west, north = terrain.square.north_west
        x, z = west + columns[beyond] * terrain.spacing, north + rows[beyond] * terrain.spacing
        outer = heights[beyond]
        for neighbour, chosen in self._terrains_under(x, z):
            outer[chosen] = _between_samples(neighbour, x[chosen], z[chosen])
        heights[beyond] = outer
        return heights

    def heights(self, x: Numbers, z: Numbers, default: Numbers | float) -> Numbers:
        """Return the heights of the terrain's triangles, and `default` where there is no terrain."""
        heights = np.array(np.broadcast_to(default, x.shape), float)
        for terrain, chosen in self._terrains_under(x, z):
            (columns, east), (rows, south) = _grid_places(terrain, x[chosen], z[chosen])
            corners = self.samples(terrain, columns + np.c_[[0, 1, 0, 1]], rows + np.c_[[0, 0, 1, 1]])
            # Mirrored, a cell that is split the other way is split from north-west to south-east too.
            is_mirrored = (columns + rows) % 2 == 1
            north_west, north_east, south_west, south_east = np.where(
                is_mirrored, corners[[1, 0, 3, 2]], corners
            )
            east = np.where(is_mirrored, 1 - east, east)
            near, far = np.minimum(east, south), np.maximum(east, south)
            beside = np.where(east > south, north_east, south_west)
            heights[chosen] = north_west * (1 - far) + beside * (far - near) + south_east * near
        return heights

    def _terrains_under(self, x: Numbers, z: Numbers) -> Iterator[tuple[TerrainTile, Rows]]:
        """Yield each terrain with the numbers of the points on it."""
        east, south = (np.floor(axis / TILE_SIZE + 0.5).astype(np.int64) for axis in (x, z))
        left = np.arange(len(x))
        while len(left):
            cell = int(east[left[0]]), int(-south[left[0]])
            is_here = (east[left] == cell[0]) & (south[left] == -cell[1])
            if terrain := self.terrain(cell):
                yield terrain, left[is_here]
            left = left[~is_here]


def _grid_places(terrain: TerrainTile, x: Numbers, z: Numbers) -> list[tuple[Rows, Numbers]]:
    """Return the column and the row of each point's cell, each with the fraction that is left."""
    places = []
    for axis, start in zip((x, z), terrain.square.north_west, strict=True):
        steps = (axis - start) / terrain.spacing
        whole = np.floor(steps).astype(np.intp).clip(0, terrain.description.samples - 1)
        places.append((whole, steps - whole))
    return places


def _between_samples(terrain: TerrainTile, x: Numbers, z: Numbers) -> Numbers:
    (columns, east), (rows, south) = _grid_places(terrain, x, z)
    last = terrain.description.samples - 1
    after = np.minimum(columns + 1, last)
    upper, lower = (
        terrain.heights[row, columns] * (1 - east) + terrain.heights[row, after] * east
        for row in (rows, np.minimum(rows + 1, last))
    )
    heights: Numbers = upper * (1 - south) + lower * south
    return heights
