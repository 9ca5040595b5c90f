"""How a format leads from the names in a scene to assets, and offers what has no file.

A format with assets has a module `catalogue`, which is a `Cataloguer`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from loaderd.assets.types import AssetFile, Image, Material, Mesh
from loaderd.formats.interface import Files, Visuals
from loaderd.scene.diagnostics import Diagnostic, quoted
from loaderd.scene.errors import LoadError
from loaderd.scene.records import Vector

IDENTITY = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0)


class FileError(LoadError):
    """Says in which file `line` is, for one that a catalogue reads itself."""

    def __init__(self, code: str, message: str, line: int, file: Path) -> None:
        super().__init__(code, message, line)
        self.file = file


class Tile(NamedTuple):
    """A rectangle of ground that is read as one. Tiles may overlap."""

    name: str
    low: tuple[float, float]  # x and z in the world
    high: tuple[float, float]


class Piece(NamedTuple):
    """A mesh that has no file. Its vertices are relative to `origin`."""

    mesh: str  # starts with "@", and is the same after an edit
    kind: str  # `track`, `wires`, `terrain`, `water`, `forest`, ...
    origin: Vector
    bounds: tuple[Vector, Vector]  # in the world; the heights may be rough


@dataclass(frozen=True)
class Generated:
    pieces: Sequence[Piece] = ()
    diagnostics: Sequence[Diagnostic] = ()


class Look(NamedTuple):
    """One mesh of a vehicle."""

    mesh: str
    skin: str | None = None
    matrix: tuple[float, ...] = IDENTITY  # from the mesh to the vehicle, column-major


class Catalogue:
    """The assets of one scene. This base class has none.

    Its methods are called from several threads, and raise `LoadError` for what is missing or damaged.
    Each call gets its own `files`, and what it reads there is what its result depends on. So a
    catalogue keeps neither `files` nor anything read through it.
    """

    is_tiled = False  # whether `placed` gives the whole visual pass, tile by tile

    def mesh(self, files: Files, name: str) -> AssetFile[Mesh] | Mesh:
        raise LoadError("unsupported", f"{quoted(name)} is in a format that loaderd does not read")

    def dress(self, files: Files, mesh: str, slot: Material, skin: str | None) -> Material:
        """Return the material for one slot of a mesh, with names that `image` knows."""
        return slot

    def material(self, files: Files, name: str) -> Material:
        """Return the material that a batch of triangles names."""
        return Material(name)

    def image(self, files: Files, name: str) -> AssetFile[Image]:
        raise LoadError("unsupported", f"{quoted(name)} is in a format that loaderd does not read")

    def vehicle(self, files: Files, record_id: str) -> Sequence[Look]:
        return ()

    def tiles(self, files: Files) -> Sequence[Tile]:
        """Return every tile, without reading any."""
        return ()

    def placed(self, files: Files, tile: Tile) -> Visuals:
        return Visuals()

    def generated(self, files: Files, tile: Tile) -> Generated:
        """Return what a tile has that has no file, without making it."""
        return Generated()


class Cataloguer(Protocol):
    def open_catalogue(self, files: Files, entry: Path, records: Mapping[str, bytes]) -> Catalogue:
        """`entry` may also be a model's file. It then has no records, and its mesh is `str(entry)`."""

    def root_of_model(self, path: Path) -> Path:
        """Return the folder that a command may read for the materials of this model."""
