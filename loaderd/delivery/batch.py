"""Builds a batch of assets from one snapshot. A missing or damaged asset becomes a stand-in."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from loaderd.assets import standins
from loaderd.assets.conversion import (
    Converted,
    ImageForm,
    codec_for,
    convert_image,
    convert_mesh,
    with_metadata,
)
from loaderd.assets.gltf import json_of
from loaderd.assets.materials import images_of, read_materials, write_materials
from loaderd.assets.types import AssetFile, Material, Mesh
from loaderd.delivery.uses import drawn_with
from loaderd.formats.catalogue import Catalogue, FileError
from loaderd.formats.interface import Files
from loaderd.protocol.requests import AssetName
from loaderd.scene.diagnostics import Diagnostic, quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.twins.codec import Codec

T = TypeVar("T")

GLTF, JSON = "model/gltf+json", "application/json"
GENERATED_SOURCE_BYTES = 1 << 19  # the size assumed for a generated mesh when filling a batch


@dataclass(frozen=True)
class BuiltAsset:
    name: AssetName
    content: Converted
    dependencies: Sequence[AssetName] = ()  # the assets that this one refers to
    stand_in: bool = False
    diagnostics: Sequence[Diagnostic] = ()


class AssetBatch:
    """`add` starts the conversion of a file in a worker, so files convert in parallel until `make`."""

    def __init__(self, catalogue: Catalogue, files: Files, entry: Path, form: ImageForm) -> None:
        self.names: list[AssetName] = []
        self.source_bytes = 0
        self._catalogue = catalogue
        self._files = files
        self._entry = entry
        self._form = form
        self._found: dict[AssetName, AssetFile[Any] | Mesh] = {}
        self._meshes: dict[str, BuiltAsset] = {}

    def add(self, name: AssetName) -> None:
        self.names.append(name)
        if name.kind == "mesh" and is_generated(name):
            self.source_bytes += GENERATED_SOURCE_BYTES
        elif name.kind in ("mesh", "image"):
            self._prefetch(name)

    def make(self) -> list[BuiltAsset]:
        """Return the assets in order. Generated meshes are built first, here, while the workers convert."""
        made = {name: self._asset(name) for name in sorted(self.names, key=is_generated, reverse=True)}
        return [made[name] for name in self.names]

    def _asset(self, name: AssetName) -> BuiltAsset:
        match name.kind:
            case "mesh":
                return self._mesh(name.name)
            case "image":
                return self._converted(name)
            case "vehicle":
                return self._vehicle(name)
        return self._materials(name)

    def _find(self, name: AssetName) -> AssetFile[Any] | Mesh:
        if name not in self._found:
            find = self._catalogue.mesh if name.kind == "mesh" else self._catalogue.image
            self._found[name] = _catching_bugs(lambda: find(self._files, name.name))
        return self._found[name]

    def _codec(self, name: AssetName, source: AssetFile[Any]) -> Codec[Converted]:
        return codec_for(source.converter, self._form if name.kind == "image" else "quick")

    def _prefetch(self, name: AssetName) -> None:
        with suppress(LoadError, OSError):  # It is reported when the asset is made.
            if isinstance(source := self._find(name), AssetFile):
                self._files.prefetch(source.path.parent, [source.path.name], self._codec(name, source))
                self.source_bytes += source.path.stat().st_size

    def _mesh(self, mesh: str) -> BuiltAsset:
        if mesh not in self._meshes:
            self._meshes[mesh] = self._converted(AssetName("mesh", mesh))
        return self._meshes[mesh]

    def _converted(self, name: AssetName) -> BuiltAsset:
        """Make a mesh or an image."""
        file = None
        try:
            if isinstance(found := self._find(name), AssetFile):
                file = found.path
                content = self._files.twin(file, self._codec(name, found))
            else:
                del self._found[name]  # This frees its arrays once they are converted.
                content = _catching_bugs(lambda: convert_mesh(found))
        except LoadError as error:
            return BuiltAsset(name, _stand_in(name.kind), (), True, [self._failure(name, error, file)])
        flaws = [
            self._warning("flawed-mesh", f"in the mesh {quoted(name.name)}: {message}", file, line)
            for message, line in content.metadata.flaws
        ]
        return BuiltAsset(name, content, diagnostics=flaws)

    def _vehicle(self, name: AssetName) -> BuiltAsset:
        try:
            looks = _catching_bugs(lambda: self._catalogue.vehicle(self._files, name.name))
        except LoadError as error:
            return BuiltAsset(name, with_metadata(b"[]", JSON), (), True, [self._failure(name, error)])
        text = msgspec.json.encode([look._asdict() for look in looks])
        dependencies = [dependency for look in looks for dependency in drawn_with(look.mesh, look.skin)]
        return BuiltAsset(name, with_metadata(text, JSON), dependencies)

    def _materials(self, name: AssetName) -> BuiltAsset:
        """Make a skin, which has a material for each slot of a mesh, or the one material of a batch."""
        slots = [Material(name.name)]
        if name.kind == "skin":
            mesh = self._mesh(name.name)
            slots = read_materials(json_of(mesh.content.data))
            if mesh.stand_in:
                return BuiltAsset(name, with_metadata(write_materials(slots), GLTF), stand_in=True)
        materials, failures = [], []
        for slot in slots:
            try:
                materials.append(self._material(name, slot))
            except LoadError as error:
                materials.append(standins.MATERIAL)
                failures.append(self._failure(AssetName("material", slot.name or name.skin or ""), error))
        materials = self._opaque_without_alpha(materials)
        dependencies = [AssetName("image", image) for material in materials for image in images_of(material)]
        content = with_metadata(write_materials(materials), GLTF)
        return BuiltAsset(name, content, dependencies, bool(failures), list(dict.fromkeys(failures)))

    def _material(self, name: AssetName, slot: Material) -> Material:
        if name.kind == "skin":
            return _catching_bugs(lambda: self._catalogue.dress(self._files, name.name, slot, name.skin))
        return _catching_bugs(lambda: self._catalogue.material(self._files, name.name))

    def _opaque_without_alpha(self, materials: list[Material]) -> list[Material]:
        """Make opaque the materials whose image has no transparency, which spares a renderer blending."""
        doubtful = {
            index: AssetName("image", material.image)
            for index, material in enumerate(materials)
            if material.image and material.alpha in ("mask", "blend") and material.colour[3] >= 1
        }
        for image in set(doubtful.values()):
            self._prefetch(image)
        opaque = {
            index
            for index, image in doubtful.items()
            if not self._converted(image).content.metadata.has_alpha
        }
        return [
            structs.replace(material, alpha="opaque") if index in opaque else material
            for index, material in enumerate(materials)
        ]

    def _failure(self, name: AssetName, error: LoadError, file: Path | None = None) -> Diagnostic:
        state = "missing" if error.code == "not_found" else "bad"
        message = f"the {name.kind} {quoted(name.name)} cannot be used: {error.message}"
        file = error.file if isinstance(error, FileError) else file
        return self._warning(f"{state}-{name.kind}", message, file, error.line)

    def _warning(self, code: str, message: str, file: Path | None, line: int) -> Diagnostic:
        """An asset without a file is reported at line 1 of the entry file."""
        return Diagnostic("warning", code, message, path_text(file or self._entry), line if file else 1)


def is_generated(name: AssetName) -> bool:
    """Tell whether an asset is made from a scene's records, in whole or in part."""
    return name.kind == "vehicle" or name.name.startswith("@")


@cache
def _stand_in(kind: str) -> Converted:
    return convert_mesh(standins.mesh()) if kind == "mesh" else convert_image(standins.image(), "small", 0)


def _catching_bugs(work: Callable[[], T]) -> T:
    """Turn any exception into a `LoadError`, so that a bug in a format fails only one asset."""
    try:
        return work()
    except LoadError:
        raise
    except Exception as error:
        raise LoadError("internal", f"loaderd failed with {error!r}") from error
