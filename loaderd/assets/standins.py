"""What a client gets for an asset that is missing or damaged."""

import numpy as np

from loaderd.assets.types import Material, Mesh, Part, Pixels, Primitive

MATERIAL = Material("stand-in", colour=(0.35, 0.35, 0.35, 1.0))


def mesh() -> Mesh:
    """Return a cube of one metre that stands on the origin."""
    normals = np.concatenate([np.eye(3), -np.eye(3)])
    across = np.roll(normals, 1, axis=1)
    along = np.cross(normals, across)
    corners = [normals + a * across + b * along for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    positions = np.stack(corners, axis=1).reshape(-1, 3) / 2 + (0, 0.5, 0)
    indices = np.arange(0, 24, 4)[:, None] + (0, 1, 2, 0, 2, 3)
    return Mesh([Part("stand-in", [Primitive(positions, indices, normals.repeat(4, axis=0))])], [MATERIAL])


def image() -> Pixels:
    """Return a chequerboard of two middle greys, which also does no harm as a detail image."""
    squares = np.indices((8, 8)).sum(axis=0) % 2
    return Pixels(np.array([[120] * 3, [136] * 3], np.uint8)[squares])
