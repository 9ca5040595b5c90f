"""The assets of a MaSzyna scenery. The readers are imported when first needed, since they load numpy."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from loaderd.assets.types import AssetFile, Image, Material, Mesh
from loaderd.formats.catalogue import Catalogue, Generated, Look, Tile
from loaderd.formats.interface import Files
from loaderd.formats.maszyna.graphics.finding import (
    IMAGE_SUFFIXES,
    MODEL_SUFFIXES,
    SCENERY_SEARCH_PATH,
    AssetFinder,
    SearchPath,
    is_vehicle_model,
    search_path,
    search_paths_of_model,
)
from loaderd.formats.maszyna.graphics.layout import WIRES, TrackLayout
from loaderd.formats.maszyna.link import root_of
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError

NO_MODEL = "notload"  # The game does not miss a model of this name.


def open_catalogue(files: Files, entry: Path, records: Mapping[str, bytes]) -> Catalogue:
    return LoneModel(entry) if entry.suffix.lower() in MODEL_SUFFIXES else Scenery(root_of(entry), records)


def root_of_model(path: Path) -> Path:
    inside = (folder for folder in path.parents if folder.name.lower() in ("models", "dynamic"))
    return next(inside, path).parent


class Scenery(Catalogue):
    def __init__(self, game: Path, records: Mapping[str, bytes]) -> None:
        self._game = game
        self._records = records

    def mesh(self, files: Files, name: str) -> AssetFile[Mesh] | Mesh:
        from loaderd.formats.maszyna.graphics import meshes, tracks, wires

        finder = AssetFinder(files, self._game)
        if name.startswith("@") and (group := self._layout.groups.get(name)):
            if group.piece.kind == WIRES:
                return wires.wire_mesh(group)
            return tracks.track_mesh(finder, group, self._layout.tracks)
        if name == NO_MODEL:
            return Mesh()
        return meshes.mesh_of(files, self._game, finder.model(name), is_vehicle_model(name))

    def dress(self, files: Files, mesh: str, slot: Material, skin: str | None) -> Material:
        from loaderd.formats.maszyna.graphics.materials import resolve_material

        finder = AssetFinder(files, self._game)
        own_places, skin_places = self._places(mesh)
        if not slot.skin:
            return resolve_material(finder, slot, slot.name, own_places)
        skins = finder.skins(skin, skin_places)
        return resolve_material(
            finder, slot, skins[slot.skin - 1] if slot.skin <= len(skins) else "", skin_places
        )

    def material(self, files: Files, name: str) -> Material:
        from loaderd.formats.maszyna.graphics.materials import resolve_material

        return resolve_material(AssetFinder(files, self._game), Material(name), name, SCENERY_SEARCH_PATH)

    def image(self, files: Files, name: str) -> AssetFile[Image]:
        from loaderd.assets.images import BOTTOM_UP_DDS

        if name.lower().endswith(IMAGE_SUFFIXES) and (path := files.find(self._game, name)):
            return AssetFile(path, BOTTOM_UP_DDS)
        raise LoadError("not_found", f"there is no material or image {quoted(name)} where the game looks")

    def vehicle(self, files: Files, record_id: str) -> Sequence[Look]:
        from loaderd.formats.maszyna.graphics.vehicles import looks_of

        if not record_id.startswith(("dynamic:", "dynamic#")) or record_id not in self._records:
            raise LoadError("not_found", f"the scene has no vehicle {quoted(record_id)}")
        return looks_of(AssetFinder(files, self._game), self._records[record_id])

    def tiles(self, files: Files) -> Sequence[Tile]:
        return self._layout.tiles

    def generated(self, files: Files, tile: Tile) -> Generated:
        return Generated(self._layout.pieces.get(tile.name, ()))

    @cached_property
    def _layout(self) -> TrackLayout:
        return TrackLayout(self._records)

    def _places(self, mesh: str) -> tuple[SearchPath, SearchPath]:
        is_generated = mesh.startswith("@") and mesh in self._layout.groups
        return (SCENERY_SEARCH_PATH, SCENERY_SEARCH_PATH) if is_generated else search_paths_of_model(mesh)


class LoneModel(Scenery):
    """One model's file. No scenery says where its materials are, so the folders around it count too."""

    def __init__(self, path: Path) -> None:
        super().__init__(root_of_model(path), {})
        self._path = path
        self._parts = path.relative_to(self._game).parts

    def mesh(self, files: Files, name: str) -> AssetFile[Mesh] | Mesh:
        from loaderd.formats.maszyna.graphics.meshes import mesh_of

        return mesh_of(files, self._game, self._path, is_vehicle=self._parts[0].lower() == "dynamic")

    def _places(self, mesh: str) -> tuple[SearchPath, SearchPath]:
        as_in_a_scenery, _ = search_paths_of_model("/".join(self._parts[1:]))
        around = ("/".join(self._parts[:depth]) + "/" for depth in range(len(self._parts) - 1, 0, -1))
        places = search_path(*as_in_a_scenery, *around)
        return places, places
