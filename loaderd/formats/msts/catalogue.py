"""Resolves the names in a route to its shapes, images and generated meshes.

What needs numpy is imported where it is used, so that a load which asks for no asset does without it.
"""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from loaderd.assets.types import AssetFile, Flaw, Image, Material, Mesh
from loaderd.formats.catalogue import Catalogue, Generated, Look, Tile
from loaderd.formats.interface import Files, Visuals
from loaderd.formats.msts.fields import TILE_SIZE
from loaderd.formats.msts.link import root_of, route_of
from loaderd.formats.msts.records import RouteSection
from loaderd.formats.msts.scenery.folders import GLOBAL_SHAPES, Folders, joined
from loaderd.formats.msts.scenery.grid import Cell, cell_at, centre_of, square_named
from loaderd.formats.msts.scenery.placed import placed_on, world_cells
from loaderd.scene.errors import LoadError

INSTALLATION_FOLDERS = ("routes", "global", "trains")


class _Path(Struct, gc=False):
    sections: tuple[RouteSection, ...]


class _Track(Struct, gc=False):
    paths: tuple[_Path, ...]


class _Vehicle(Struct, gc=False):
    file: str | None = None
    shape: str | None = None


class ShapeCatalogue(Catalogue):
    """Shapes and their images. A skin is the folder of a vehicle's images."""

    def __init__(self, folders: Folders) -> None:
        self.folders = folders

    def mesh(self, files: Files, name: str) -> AssetFile[Mesh] | Mesh:
        from loaderd.formats.msts.scenery.shapes import NIGHT_SHAPE, SHAPE, has_night_part

        path = self._shape_file(files, name)
        with suppress(LoadError):  # As in the game, a shape does without its `.sd`.
            descriptor = files.find(path.parent, f"{path.stem}.sd")
            if descriptor and has_night_part(files.read(descriptor)):
                return AssetFile(path, NIGHT_SHAPE)
        return AssetFile(path, SHAPE)

    def dress(self, files: Files, mesh: str, slot: Material, skin: str | None) -> Material:
        folders = self._image_folders(mesh, skin)
        image, detail = (
            written and self.folders.image_name(files, written, *folders)
            for written in (slot.image, slot.detail_image)
        )
        return structs.replace(slot, image=image, detail_image=detail)

    def image(self, files: Files, name: str) -> AssetFile[Image]:
        from loaderd.formats.msts.scenery.ace import ACE

        path = self.folders.required(files, name)
        if path.suffix.lower() == ".ace":
            return AssetFile(path, ACE)
        from loaderd.assets.images import PICTURE

        return AssetFile(path, PICTURE)

    def _shape_file(self, files: Files, name: str) -> Path:
        return self.folders.required(files, self.folders.name_of(Path(name)))

    def _image_folders(self, mesh: str, skin: str | None) -> Sequence[str]:
        """A shape on its own may be a vehicle's or a route's."""
        return self.folders.in_route(), self.folders.in_route("../TEXTURES")


class RouteCatalogue(ShapeCatalogue):
    is_tiled = True

    def __init__(self, folders: Folders, records: Mapping[str, bytes]) -> None:
        super().__init__(folders)
        self._records = records

    def mesh(self, files: Files, name: str) -> AssetFile[Mesh] | Mesh:
        if name.startswith("@"):
            from loaderd.formats.msts.scenery.pieces import make_piece

            return make_piece(files, self.folders, name, self._laid_on)
        if self.is_not_installed(files, name):
            return Mesh(flaws=[Flaw("the global shapes are not installed, so it is left out")])
        return super().mesh(files, name)

    def is_not_installed(self, files: Files, name: str) -> bool:
        """Routes are published without the global shapes. Stand-ins for those would litter their track."""
        folder = self.folders.in_route(GLOBAL_SHAPES)
        return name.lower().startswith(f"{folder.lower()}/") and not self.folders.lookup(files, folder)

    def vehicle(self, files: Files, record_id: str) -> Sequence[Look]:
        vehicle = msgspec.msgpack.decode(self._records[record_id], type=_Vehicle)
        if not (vehicle.file and vehicle.shape):
            return ()
        folder = self.folders.in_route("../..", posixpath.dirname(vehicle.file))
        if folder.lower().endswith("/openrails"):  # A file there stands for the one in the folder above.
            folder = posixpath.dirname(folder)
        shape = joined(folder, vehicle.shape.replace("\\", "/"))
        return [Look(self.folders.first_existing(files, shape), folder)]

    def tiles(self, files: Files) -> Sequence[Tile]:
        cells = {*terrain_cells(files, self.folders), *world_cells(files, self.folders), *self._laid}
        return [_tile(cell) for cell in sorted(cells)]

    def placed(self, files: Files, tile: Tile) -> Visuals:
        placed = placed_on(files, self.folders, _cell(tile))
        return Visuals(placed.chunks, placed.diagnostics)

    def generated(self, files: Files, tile: Tile) -> Generated:
        from loaderd.formats.msts.scenery.pieces import list_pieces

        return list_pieces(files, self.folders, _cell(tile), self._laid_on)

    @cached_property
    def _laid(self) -> Mapping[Cell, Sequence[RouteSection]]:
        """The sections of the track database, by the tile on which they start."""
        laid, decoder = defaultdict(list), msgspec.msgpack.Decoder(_Track)
        tracks = (decoder.decode(record) for id, record in self._records.items() if id.startswith("track:"))
        for section in (section for track in tracks for path in track.paths for section in path.sections):
            if section.length:
                laid[cell_at(section.start[0], section.start[2])].append(section)
        return dict(laid)

    def _laid_on(self, cell: Cell) -> Sequence[RouteSection]:
        return self._laid.get(cell, ())

    def _shape_file(self, files: Files, name: str) -> Path:
        return self.folders.required(files, name)

    def _image_folders(self, mesh: str, skin: str | None) -> Sequence[str]:
        if skin:
            return skin, posixpath.dirname(mesh) or "."
        return (self.folders.in_route("TERRTEX" if mesh.startswith("@terrain/") else "TEXTURES"),)


def terrain_cells(files: Files, folders: Folders) -> list[Cell]:
    squares = (square_named(name[:-2]) for name in folders.listing(files, "TILES", ".t"))
    return sorted({cell for square in squares if square for cell in square.cells})


def _tile(cell: Cell) -> Tile:
    (x, _, z), reach = centre_of(cell), TILE_SIZE / 2
    return Tile(f"{cell[0]},{cell[1]}", (x - reach, z - reach), (x + reach, z + reach))


def _cell(tile: Tile) -> Cell:
    return cell_at(*tile.low)


def open_catalogue(files: Files, entry: Path, records: Mapping[str, bytes]) -> Catalogue:
    if entry.suffix.lower() == ".s":
        return ShapeCatalogue(Folders(root_of_model(entry), entry.parent))
    return RouteCatalogue(Folders(root_of(entry), route_of(entry)), records)


def root_of_model(path: Path) -> Path:
    for folder in path.parents[:4]:
        if folder.name.lower() in INSTALLATION_FOLDERS:
            return folder.parent
    return path.parent.parent if path.parent.name.lower() == "shapes" else path.parent
