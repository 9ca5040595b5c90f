"""Makes the meshes of terrain and water."""

import numpy as np
from numpy.typing import NDArray

from loaderd.assets.types import Material, Mesh, Part, Primitive
from loaderd.formats.msts.fields import TILE_SIZE
from loaderd.formats.msts.scenery.blocks import Numbers, Rows
from loaderd.formats.msts.scenery.grid import Cell, centre_of
from loaderd.formats.msts.scenery.ground import Ground, TerrainTile
from loaderd.scene.records import Vector

HIDDEN_PATCH, WATER_PATCH = 0x01, 0xC0
WATER = Material("water", colour=(0.05, 0.13, 0.2, 0.8), alpha="blend", roughness=0.1)


class Patches:
    """The patches whose centres lie on one quarter of a tile, or on all of it."""

    def __init__(self, terrain: TerrainTile, cell: Cell, quarter: int | None = None) -> None:
        """Quarters run west to east, then north to south."""
        self.terrain, count = terrain, terrain.description.patches
        self.width = terrain.square.size / count
        self.cells = terrain.description.samples // count  # along a patch's side
        x, _, z = centre_of(cell)
        size = TILE_SIZE if quarter is None else TILE_SIZE // 2
        south, east = divmod(quarter or 0, 2)
        low = x - TILE_SIZE / 2 + east * size, z - TILE_SIZE / 2 + south * size
        self.origin: Vector = low[0] + size / 2, 0.0, low[1] + size / 2
        centres = (np.arange(count) + 0.5) * self.width
        columns, rows = (
            np.flatnonzero((corner + centres >= start) & (corner + centres < start + size))
            for corner, start in zip(terrain.square.north_west, low, strict=True)
        )
        self._numbers: Rows = (rows[:, None] * count + columns).ravel()

    def drawn(self) -> Rows:
        return self._numbers.compress(self.terrain.description.patch_flags[self._numbers] & HIDDEN_PATCH == 0)

    def flooded(self) -> Rows:
        description = self.terrain.description
        is_flooded = description.patch_flags[self._numbers] & WATER_PATCH > 0
        return self._numbers.compress(is_flooded & (description.water is not None))

    def corners(self, numbers: Rows) -> tuple[Numbers, Numbers]:
        """Return the world's x and z of each patch's north-west corner."""
        rows, columns = np.divmod(numbers, self.terrain.description.patches)
        west, north = self.terrain.square.north_west
        return west + columns * self.width, north + rows * self.width

    def bounds(self, numbers: Rows, heights: np.ndarray) -> tuple[Vector, Vector]:
        x, z = self.corners(numbers)
        low = float(x.min()), float(heights.min()), float(z.min())
        return low, (float(x.max()) + self.width, float(heights.max()), float(z.max()) + self.width)


def cell_triangles(width: int, depth: int, parity: int = 0) -> Rows:
    """Return the triangles of a grid of cells, whose diagonals alternate. Its vertices run row by row."""
    rows, columns = np.indices((depth, width))
    north_west, north_east, south_west, south_east = 0, 1, width + 1, width + 2
    splits = np.array(
        [
            [north_west, south_west, south_east, north_west, south_east, north_east],
            [north_east, south_west, south_east, north_west, south_west, north_east],
        ]
    )
    triangles: Rows = (rows * (width + 1) + columns)[..., None] + splits[(rows + columns + parity) % 2]
    return triangles.reshape(-1, 3)


def terrain_mesh(ground: Ground, patches: Patches) -> Mesh:
    """Each patch has vertices of its own, as it has its own texture coordinates."""
    terrain, drawn, cells = patches.terrain, patches.drawn(), patches.cells
    if not len(drawn):
        return Mesh()
    description = terrain.description
    rows, columns = (cells * each for each in np.divmod(drawn, description.patches))
    top, left = rows.min(), columns.min()
    surface = _surface(
        ground, patches, np.arange(left, columns.max() + cells + 1), np.arange(top, rows.max() + cells + 1)
    )
    south, east = np.indices((cells + 1, cells + 1)).reshape(2, -1)
    steps = np.array([np.ones_like(east), east, south], np.float32).T
    splits = np.array([cell_triangles(cells, cells, parity) for parity in (0, 1)], np.uint32)

    materials: dict[Material, list[int]] = {}
    for index, number in enumerate(description.patch_shaders[drawn].tolist()):
        materials.setdefault(description.shaders[number], []).append(index)
    primitives = []
    for slot, chosen in enumerate(materials.values()):
        sample_rows, sample_columns = rows[chosen, None] + south, columns[chosen, None] + east
        places = ((sample_rows - top) * surface.shape[2] + sample_columns - left).ravel()
        positions, normals = (values.reshape(-1, 3).take(places, axis=0) for values in surface)
        mappings = description.patch_mappings[drawn[chosen]][:, [[0, 1], [2, 4], [3, 5]]].astype(np.float32)
        firsts = np.arange(len(chosen), dtype=np.uint32) * len(east)
        triangles = (splits[(rows[chosen] + columns[chosen]) % 2] + firsts[:, None, None]).reshape(-1, 3)
        if terrain.holes is not None:
            is_hidden = np.pad(terrain.holes, (0, 1))[sample_rows, sample_columns].ravel()
            triangles = triangles[~is_hidden[triangles].any(axis=1)]
        primitives.append(
            Primitive(positions, triangles, normals, (steps @ mappings).reshape(-1, 2), material=slot)
        )
    return Mesh([Part("terrain", primitives)], list(materials))


def _surface(ground: Ground, patches: Patches, columns: Rows, rows: Rows) -> NDArray[np.float32]:
    """Return the positions and the normals of a grid of samples."""
    terrain = patches.terrain
    around = ground.samples(
        terrain, np.arange(columns[0] - 1, columns[-1] + 2), np.arange(rows[0] - 1, rows[-1] + 2)[:, None]
    )
    west, north = terrain.square.north_west
    positions, normals = surface = np.empty((2, len(rows), len(columns), 3), np.float32)
    positions[..., 0] = west - patches.origin[0] + columns * terrain.spacing
    positions[..., 1] = around[1:-1, 1:-1]
    positions[..., 2] = (north - patches.origin[2] + rows * terrain.spacing)[:, None]
    normals[..., 0] = around[1:-1, :-2] - around[1:-1, 2:]
    normals[..., 1] = 2 * terrain.spacing
    normals[..., 2] = around[:-2, 1:-1] - around[2:, 1:-1]
    return surface


def water_mesh(patches: Patches) -> Mesh:
    """The level slopes between the square's corners."""
    terrain, flooded = patches.terrain, patches.flooded()
    if terrain.description.water is None:
        return Mesh()
    x, z = patches.corners(flooded)
    x, z = (
        x[:, None] + np.array([0, 1, 0, 1]) * patches.width,
        z[:, None] + np.array([0, 0, 1, 1]) * patches.width,
    )
    west, north = terrain.square.north_west
    east, south = (x - west) / terrain.square.size, (z - north) / terrain.square.size
    south_west, south_east, north_east, north_west = terrain.description.water
    levels = (north_west * (1 - east) + north_east * east) * (1 - south)
    levels += (south_west * (1 - east) + south_east * east) * south
    positions = np.stack([x, levels, z], axis=2).reshape(-1, 3) - patches.origin
    triangles = 4 * np.arange(len(flooded))[:, None, None] + cell_triangles(1, 1)
    normals = np.broadcast_to([0.0, 1.0, 0.0], positions.shape)
    return Mesh([Part("water", [Primitive(positions, triangles, normals)])], [WATER])
