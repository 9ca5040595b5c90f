"""Meshes, materials and images, as a format's readers give them.

All follow glTF: right-handed with y up, in metres, counter-clockwise, and v = 0 at the top of an image.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from msgspec import Struct

from loaderd.scene.records import Vector

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.floating[Any]]
    Integers = NDArray[np.integer[Any]]

T = TypeVar("T", covariant=True)

Mode = Literal["triangles", "lines", "points"]
Wrap = Literal["repeat", "mirror", "clamp"]
Alpha = Literal["opaque", "mask", "blend", "add"]
BlockFormat = Literal["DXT1", "DXT3", "DXT5"]


class Material(Struct, frozen=True, omit_defaults=True):
    """In a `Mesh`, a material has names as the file writes them. A catalogue resolves them to files."""

    name: str = ""
    colour: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)  # linear, and multiplies the image
    image: str | None = None
    normal_image: str | None = None
    detail_image: str | None = None  # Twice its value at `uv * detail_scale` multiplies the colour.
    detail_scale: float = 1.0
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")  # along u and v
    alpha: Alpha = "opaque"
    cutoff: float = 0.5  # A mask drops the texels whose alpha is below it.
    double_sided: bool = False
    unlit: bool = False
    roughness: float = 1.0
    glows_below: float = 0.0  # It is unlit while daylight, from 0 to 1, is below this.
    skin: int = 0  # which of a placed model's replaceable skins fills the slot, from 1


@dataclass(frozen=True)
class Primitive:
    """Vertices that are drawn with one material. Without `indices` they are drawn in order."""

    positions: Floats  # n x 3
    indices: Integers | None = None  # of any shape
    normals: Floats | None = None  # n x 3
    uvs: Floats | None = None  # n x 2
    colours: Floats | None = None  # n x 3, linear
    material: int = 0  # an index into the mesh's materials
    mode: Mode = "triangles"


class Light(NamedTuple):
    """A spotlight. Its angles are in radians, from the axis."""

    position: Vector
    direction: Vector
    colour: Vector = (1.0, 1.0, 1.0)
    intensity: float = 1.0
    inner_angle: float = 0.0
    outer_angle: float = 0.785
    reach: float = inf


@dataclass(frozen=True)
class Part:
    """Primitives that are shown or hidden together. Levels of detail are parts with other view ranges."""

    name: str = ""
    primitives: Sequence[Primitive] = ()
    near: float = 0.0  # It shows when near <= distance < far.
    far: float = inf
    switch: str | None = None  # the condition that shows it: `light_on00`, `night`, `winter`, ...
    shown: bool = True  # on a summer day, with all lights off
    light: Light | None = None

    @property
    def is_in_finest_level(self) -> bool:
        return self.shown and self.near <= 0


class Flaw(NamedTuple):
    """A mistake in a file that still leaves its mesh usable."""

    message: str
    line: int = 1


@dataclass(frozen=True)
class Mesh:
    parts: Sequence[Part] = ()
    materials: Sequence[Material] = (Material(),)
    flaws: Sequence[Flaw] = ()


@dataclass(frozen=True)
class Pixels:
    rows: NDArray[np.uint8]  # height x width x 3 (RGB) or 4 (RGBA), top row first


@dataclass(frozen=True)
class BlockImage:
    """A block-compressed (DXT) image, top row first."""

    format: BlockFormat
    width: int
    height: int
    levels: Sequence[bytes | memoryview]  # the largest first; the smallest ones may be missing
    has_alpha: bool = True  # False if the alpha in the blocks is to be ignored


@dataclass(frozen=True)
class Encoded:
    """A valid PNG or JPEG file, which is sent unchanged."""

    data: bytes
    media_type: str
    has_alpha: bool


Image = Pixels | BlockImage | Encoded


@dataclass(frozen=True)
class Converter(Generic[T]):
    """The reader of one file format.

    `read` takes a file's bytes, and may raise `LoadError`. It must be a module-level function, because it is
    sent to a worker.
    """

    tag: bytes  # four bytes that name the format
    version: int  # raised whenever the same bytes give another result
    read: Callable[[bytes], T]


@dataclass(frozen=True)
class AssetFile(Generic[T]):
    """The file that a mesh or an image is made from."""

    path: Path
    converter: Converter[T]
