"""What a `.t3d` and an `.e3d` both hold: a tree of submodels."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from loaderd.assets.limits import MAX_INDICES, MAX_PARTS, MAX_VERTICES, check_limit
from loaderd.scene.errors import LoadError

VERTEX_WIDTH = 8
POSITION, NORMAL, UV = slice(0, 3), slice(3, 6), slice(6, 8)

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Spotlight:
    """It shines along its submodel's -z. The angles are in radians, from that axis."""

    hotspot: float
    falloff: float
    power: float

    @classmethod
    def from_cosines(cls, hotspot: float, falloff: float, power: float) -> "Spotlight":
        inner, outer = np.arccos(np.clip([hotspot, falloff], -1, 1)).tolist()
        return cls(inner, outer, power)


@dataclass
class Submodel:
    """In a model's list, a submodel comes after its parent."""

    name: str
    parent: int | None
    matrix: Floats = field(default_factory=lambda: np.eye(4))  # for row vectors: `point @ matrix`
    near: float = 0.0
    far: float = 0.0
    is_billboard: bool = False
    is_text: bool = False  # Its children are the letters that it can show.
    material: str | int | None = None  # a name, a skin slot from 1, or None for the plain colour
    colour: tuple[float, ...] = (1.0, 1.0, 1.0)  # sRGB
    blended: bool | None = False  # None leaves it to the material
    glow: float = -1.0  # It glows while the daylight, from 0 to 1, is below this.
    spotlight: Spotlight | None = None
    vertices: Floats = field(default_factory=lambda: np.empty((0, VERTEX_WIDTH)))
    indices: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))  # of triangles


class SizeBudget:
    """Adds up the counts that a model states, and refuses it before too much memory is allocated."""

    LIMITS: ClassVar = {"submodels": MAX_PARTS, "vertices": MAX_VERTICES, "indices": MAX_INDICES}

    def __init__(self) -> None:
        self._counts = dict.fromkeys(self.LIMITS, 0)

    def take(self, count: int, what: str) -> int:
        self._counts[what] += check_limit(count, self.LIMITS[what], what)
        check_limit(self._counts[what], self.LIMITS[what], what)
        return count


def damaged(cause: str) -> LoadError:
    return LoadError("unsupported", cause)


def check_triangles(submodel: Submodel, name: str) -> None:
    indices = submodel.indices
    if len(indices) % 3:
        raise damaged(f"the last triangle of {name} is incomplete")
    if len(indices) and not 0 <= indices.min() <= indices.max() < len(submodel.vertices):
        raise damaged(f"an index of {name} is not among its {len(submodel.vertices):,} vertices")
