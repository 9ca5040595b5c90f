"""Makes what covers the ground: forests, and the decals that are called transfers."""

from collections.abc import Sequence
from math import ceil, cos, floor, radians, sin

import numpy as np

from loaderd.assets.geometry import merged
from loaderd.assets.limits import MAX_MATERIALS, MAX_VERTICES, check_limit
from loaderd.assets.types import Material, Mesh, Part, Primitive
from loaderd.formats.msts.fields import TILE_SIZE
from loaderd.formats.msts.scenery.blocks import Numbers, Rows
from loaderd.formats.msts.scenery.grid import Cell, cell_at, centre_of
from loaderd.formats.msts.scenery.ground import Ground
from loaderd.formats.msts.scenery.objects import Footprint, Forest, Transfer
from loaderd.formats.msts.scenery.patches import cell_triangles

MAX_TRANSFERS = 4096  # on one tile
TRANSFER_LIFT = 0.01
TREE_UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)] * 2, np.float32)
TREE_TRIANGLES = np.array([0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7], np.uint32)
# A tree is two crossed quads. These are its corners: along the first, along the second, and up.
TREE_CORNERS = np.array(
    [(-1, 0, 0), (1, 0, 0), (1, 0, 1), (-1, 0, 1), (0, -1, 0), (0, 1, 0), (0, 1, 1), (0, -1, 1)], np.float32
)


def axes_of(footprint: Footprint) -> Numbers:
    """Return the world's x and z of the footprint's own x, and of its own z, each as long as that side."""
    angle, (width, depth) = radians(footprint.angle), footprint.size
    return np.array([[cos(angle) * width, -sin(angle) * width], [sin(angle) * depth, cos(angle) * depth]])


def extent_of(footprint: Footprint) -> tuple[Numbers, Numbers]:
    """Return its lowest and its highest x and z, from its tile's centre."""
    centre, reach = np.array(footprint.centre[::2]), np.abs(axes_of(footprint)).sum(axis=0) / 2
    return centre - reach, centre + reach


def forest_mesh(ground: Ground, cell: Cell, forests: Sequence[Forest]) -> Mesh:
    """Trees are unlit, so that both sides of a quad look alike."""
    check_limit(len({forest.image for forest in forests}), MAX_MATERIALS, "images of trees")
    by_image: dict[str, list[Numbers]] = {}
    for forest in forests:
        by_image.setdefault(forest.image, []).append(_scatter(cell, forest))
    east, _, south = centre_of(cell)
    primitives = []
    for slot, scattered in enumerate(by_image.values()):
        x, y, z, width, height, angle = np.hstack(scattered)
        feet = np.stack([x, ground.heights(x + east, z + south, y), z], axis=1).astype(np.float32)
        axes = np.zeros((len(x), 3, 3), np.float32)
        axes[:, 0, 0] = axes[:, 1, 2] = np.cos(angle) * width / 2
        axes[:, 0, 2] = np.sin(angle) * width / 2
        axes[:, 1, 0], axes[:, 2, 1] = -axes[:, 0, 2], height
        positions = (TREE_CORNERS @ axes + feet[:, None]).reshape(-1, 3)
        triangles = np.arange(0, len(positions), len(TREE_CORNERS), dtype=np.uint32)[:, None] + TREE_TRIANGLES
        primitives.append(Primitive(positions, triangles, uvs=np.tile(TREE_UVS, (len(x), 1)), material=slot))
    materials = [
        Material(image=image, wrap=("clamp", "clamp"), alpha="mask", double_sided=True, unlit=True)
        for image in by_image
    ]
    return Mesh([Part("forest", primitives)], materials)


def _scatter(cell: Cell, forest: Forest) -> Numbers:
    """Return rows of x, y, z, width, height and angle. They depend on this forest alone."""
    generator = np.random.Generator(np.random.PCG64([number % 2**32 for number in (*cell, forest.uid)]))
    across, along, growth, turn = generator.random((forest.population, 4)).T
    (x, y, z), (least, most) = forest.footprint.centre, forest.scales
    east, south = axes_of(forest.footprint).T @ [across - 0.5, along - 0.5]
    width, height = np.outer(forest.tree_size, least + growth * (most - least))
    return np.array([x + east, np.full_like(east, y), z + south, width, height, turn * np.pi])


def transfer_mesh(ground: Ground, cell: Cell, transfers: Sequence[Transfer]) -> Mesh:
    """Each is the terrain's own triangles, cut to its rectangle."""
    check_limit(len(transfers), MAX_TRANSFERS, "transfers")
    slots: dict[str, int] = {}
    primitives, vertices = [], 0
    east, _, south = centre_of(cell)
    for transfer in transfers:
        footprint = transfer.footprint
        x, y, z = footprint.centre
        terrain = ground.terrain(cell_at(x + east, z + south))
        columns, rows = _samples_around(footprint, spacing := terrain.spacing if terrain else TILE_SIZE)
        vertices = check_limit(vertices + 6 * len(columns) * len(rows), MAX_VERTICES, "vertices")
        corners = np.stack(np.meshgrid(columns, rows), axis=2).reshape(-1, 2) * spacing - TILE_SIZE / 2
        triangles = corners[cell_triangles(len(columns) - 1, len(rows) - 1, columns[0] + rows[0])]
        uvs = (triangles - (x, z)) @ np.linalg.inv(axes_of(footprint)) + 0.5
        for axis in range(2):
            uvs = _clipped(uvs, uvs[..., axis])
            uvs = _clipped(uvs, 1 - uvs[..., axis])
        uvs = uvs.reshape(-1, 2)
        xs, zs = ((uvs - 0.5) @ axes_of(footprint) + (x, z)).T
        positions = np.stack([xs, ground.heights(xs + east, zs + south, y) + TRANSFER_LIFT, zs], axis=1)
        normals = np.broadcast_to([0.0, 1.0, 0.0], positions.shape)
        slot = slots.setdefault(transfer.image, len(slots))
        primitives.append(Primitive(positions, None, normals, uvs, material=slot))
    materials = [Material(image=image, wrap=("clamp", "clamp"), alpha="blend") for image in slots]
    return Mesh([Part("transfers", merged(primitives))], materials)


def _samples_around(footprint: Footprint, spacing: float) -> list[Rows]:
    """Return the columns and the rows of the terrain's samples, counted from the tile's north-west corner."""
    low, high = ((corner + TILE_SIZE / 2) / spacing for corner in extent_of(footprint))
    return [np.arange(floor(first), ceil(last) + 1) for first, last in zip(low, high, strict=True)]


def _clipped(triangles: Numbers, depths: Numbers) -> Numbers:
    """Keep what has a positive depth. `depths` are those of the corners."""
    is_kept = depths > 0
    counts = is_kept.sum(axis=1)
    pieces = [triangles[counts == 3]]
    for count in (1, 2):
        # Each triangle is turned so that the corner which is alone on its side comes first.
        rows = np.flatnonzero(counts == count)[:, None]
        order = ((is_kept[rows[:, 0]] == (count == 1)).argmax(axis=1)[:, None] + np.arange(3)) % 3
        (a, b, c), (at_a, at_b, at_c) = (
            triangles[rows, order].swapaxes(0, 1),
            depths[rows, order].T[..., None],
        )
        on_ab, on_ac = a + (b - a) * at_a / (at_a - at_b), a + (c - a) * at_a / (at_a - at_c)
        kept = [(a, on_ab, on_ac)] if count == 1 else [(on_ab, b, c), (on_ab, c, on_ac)]
        pieces += [np.stack(corners, axis=1) for corners in kept]
    return np.concatenate(pieces)
