"""The checks of terrain, shapes and images that `loaderd check` makes, and a load does not."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from loaderd.assets.gltf import write_mesh
from loaderd.assets.materials import images_of
from loaderd.assets.types import AssetFile, Converter, Image, Material, Mesh
from loaderd.formats.interface import Files, query
from loaderd.formats.msts.catalogue import RouteCatalogue, terrain_cells
from loaderd.formats.msts.scenery.folders import Folders, unusable_file
from loaderd.formats.msts.scenery.ground import read_terrain
from loaderd.formats.msts.scenery.objects import Forest, Transfer
from loaderd.formats.msts.scenery.placed import models_on, read_world, world_cells
from loaderd.formats.msts.scenery.profiles import profile_of
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Place, quoted
from loaderd.scene.errors import LoadError, path_text


def check_ground(files: Files, folders: Folders) -> Iterator[Diagnostic]:
    """Read the terrain and the track profile."""
    yield from profile_of(files, folders).diagnostics
    yield from dict.fromkeys(
        diagnostic
        for cell in terrain_cells(files, folders)
        for diagnostic in read_terrain(files, folders, cell).diagnostics
    )


class AssetCheck:
    """Reads every shape and image once. A missing one is reported where it is first named."""

    def __init__(self, files: Files, folders: Folders, records: Mapping[str, bytes]) -> None:
        self._files, self._folders = files, folders
        self._catalogue = RouteCatalogue(folders, records)
        self._meshes: set[tuple[str, str | None]] = set()
        self._images: set[str] = set()
        self._missing: dict[tuple[str, Place], list[str]] = {}
        self._damaged: dict[Path, Diagnostic] = {}

    def run(self, vehicles: Mapping[str, Place]) -> Diagnostics:
        """`vehicles` are the places of `dynamic` records, by their ids."""
        for id, place in vehicles.items():
            for look in self._catalogue.vehicle(self._files, id):
                self._check_mesh(look.mesh, look.skin, place)
        self._check_worlds()
        self._check_ground()
        diagnostics = Diagnostics(self._damaged.values())
        for (what, place), causes in self._missing.items():
            if what == "shape":
                diagnostics.error("missing-model", place, "; ".join(causes))
            else:
                diagnostics.error("missing-texture", place, "; ".join(causes))
        return diagnostics

    def _check_worlds(self) -> None:
        files, folders = self._files, self._folders
        for cell in world_cells(files, folders):
            source = read_world(files, folders, cell)
            for model in models_on(files, folders, cell, source.world):
                self._check_mesh(model.mesh, None, Place(source.file, model.shape.line))
            covers: list[Forest | Transfer] = [*source.world.forests, *source.world.transfers]
            for cover in covers:
                self._check_material("", None, Material(image=cover.image), Place(source.file, cover.line))

    def _check_ground(self) -> None:
        files, folders = self._files, self._folders
        profile = profile_of(files, folders)
        for strip in (strip for level in profile.profile.levels for strip in level.strips):
            self._check_material("", None, strip.material, Place(profile.file, 1))
        for cell in terrain_cells(files, folders):
            if terrain := read_terrain(files, folders, cell).terrain:
                for number in sorted(set(terrain.description.patch_shaders.tolist())):
                    material = terrain.description.shaders[number]
                    self._check_material("@terrain/", None, material, Place(terrain.file, 1))

    def _check_mesh(self, name: str, skin: str | None, place: Place) -> None:
        if (name, skin) in self._meshes:
            return
        self._meshes.add((name, skin))
        try:
            source = self._catalogue.mesh(self._files, name)
        except LoadError as error:
            self._note_missing("shape", name, error, place)
            return
        if isinstance(source, AssetFile):
            for slot in self._read(source):
                self._check_material(name, skin, slot, Place(path_text(source.path), 1))

    def _check_material(self, mesh: str, skin: str | None, slot: Material, place: Place) -> None:
        for name in images_of(self._catalogue.dress(self._files, mesh, slot, skin)):
            if name not in self._images:
                self._images.add(name)
                try:
                    self._read(self._catalogue.image(self._files, name))
                except LoadError as error:
                    self._note_missing("image", name, error, place)

    def _read(self, source: AssetFile[Mesh | Image]) -> tuple[Material, ...]:
        materials, damage = _read_asset(self._files, source.path, source.converter)
        if damage:
            self._damaged[source.path] = damage
        return materials

    def _note_missing(self, what: str, name: str, error: LoadError, place: Place) -> None:
        """Collect the missing files of one place for a single diagnostic. A binary file is all line 1."""
        cause = f"the {what} {quoted(name.rpartition('/')[2])} cannot be used: {error}"
        self._missing.setdefault((what, place), []).append(cause)


@query
def _read_asset(
    files: Files, path: Path, converter: Converter[Mesh | Image]
) -> tuple[tuple[Material, ...], Diagnostic | None]:
    """Return a mesh's materials, or why a file cannot be used."""
    try:
        if isinstance(asset := converter.read(files.read(path)), Mesh):
            write_mesh(asset)
            return tuple(asset.materials), None
    except LoadError as error:
        return (), unusable_file(path, error, "clients get a stand-in")
    return (), None
