"""Makes a few assets from one snapshot. What is missing or damaged becomes a stand-in."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from loaderd.assets import standins
from loaderd.assets.conversion import Converted, ImageForm, codec_for, convert_image, convert_mesh, labelled
from loaderd.assets.gltf import json_of
from loaderd.assets.materials import images_of, read_materials, write_materials
from loaderd.assets.types import Material, Source
from loaderd.delivery.uses import drawn_with
from loaderd.formats.catalogue import Catalogue, FileError
from loaderd.formats.interface import Files
from loaderd.protocol.requests import AssetName
from loaderd.scene.diagnostics import Diagnostic, quoted
from loaderd.scene.errors import LoadError, shown

T = TypeVar("T")

GLTF, JSON = "model/gltf+json", "application/json"
GENERATED_SOURCE_BYTES = 1 << 19  # what a mesh that has no file counts as


@dataclass(frozen=True)
class Asset:
    name: AssetName
    content: Converted
    leads: Sequence[AssetName] = ()  # the assets that it names in turn
    stand_in: bool = False
    diagnostics: Sequence[Diagnostic] = ()


class Batch:
    """Names are added first, so that their files are converted side by side."""

    def __init__(self, catalogue: Catalogue, files: Files, entry: Path, form: ImageForm) -> None:
        self.names: list[AssetName] = []
        self.source_bytes = 0
        self._catalogue = catalogue
        self._files = files
        self._entry = entry
        self._form = form
        self._meshes: dict[str, Asset] = {}

    def add(self, name: AssetName) -> None:
        self.names.append(name)
        if name.kind == "image":
            self._prefetch(lambda: self._catalogue.image(self._files, name.name), self._form)
        elif name.kind == "mesh" and is_generated(name):
            self.source_bytes += GENERATED_SOURCE_BYTES
        elif name.kind == "mesh":
            self._prefetch(lambda: self._catalogue.mesh(self._files, name.name), "quick")

    def make(self) -> list[Asset]:
        """Generated meshes are made in this thread, so they come first, while the workers are busy."""
        made = {name: self._asset(name) for name in sorted(self.names, key=is_generated, reverse=True)}
        return [made[name] for name in self.names]

    def _asset(self, name: AssetName) -> Asset:
        match name.kind:
            case "mesh":
                return self._mesh(name.name)
            case "image":
                return self._image(name)
            case "vehicle":
                return self._vehicle(name)
        return self._materials(name)

    def _prefetch(self, find: Callable[[], object], form: ImageForm) -> None:
        with suppress(LoadError, OSError):  # It is reported when the asset is made.
            if isinstance(source := _contained(find), Source):
                self._files.prefetch(
                    source.path.parent, [source.path.name], codec_for(source.converter, form)
                )
                self.source_bytes += source.path.stat().st_size

    def _converted(self, source: Source[Any], form: ImageForm) -> Converted:
        return self._files.twin(source.path, codec_for(source.converter, form))

    def _mesh(self, mesh: str) -> Asset:
        if mesh not in self._meshes:
            self._meshes[mesh] = self._make_mesh(AssetName("mesh", mesh))
        return self._meshes[mesh]

    def _make_mesh(self, name: AssetName) -> Asset:
        file = None
        try:
            found = _contained(lambda: self._catalogue.mesh(self._files, name.name))
            if isinstance(found, Source):
                file, content = found.path, self._converted(found, "quick")
            else:
                content = _contained(lambda: convert_mesh(found))
        except LoadError as error:
            return Asset(name, convert_mesh(standins.mesh()), (), True, [self._failure(name, error, file)])
        flaws = [
            self._warning("flawed-mesh", f"in the mesh {quoted(name.name)}: {message}", file, line)
            for message, line in content.label.flaws
        ]
        return Asset(name, content, diagnostics=flaws)

    def _image(self, name: AssetName) -> Asset:
        file = None
        try:
            source = _contained(lambda: self._catalogue.image(self._files, name.name))
            file = source.path
            return Asset(name, self._converted(source, self._form))
        except LoadError as error:
            return Asset(
                name,
                convert_image(standins.image(), "small", 0),
                (),
                True,
                [self._failure(name, error, file)],
            )

    def _vehicle(self, name: AssetName) -> Asset:
        try:
            looks = _contained(lambda: self._catalogue.vehicle(self._files, name.name))
        except LoadError as error:
            return Asset(name, labelled(b"[]", JSON), (), True, [self._failure(name, error)])
        text = msgspec.json.encode([look._asdict() for look in looks])
        leads = [lead for look in looks for lead in drawn_with(look.mesh, look.skin)]
        return Asset(name, labelled(text, JSON), leads)

    def _materials(self, name: AssetName) -> Asset:
        """Make a skin, which has a material for each slot of a mesh, or the one material of a batch."""
        slots = [Material(name.name)]
        if name.kind == "skin":
            mesh = self._mesh(name.name)
            slots = read_materials(json_of(mesh.content.data))
            if mesh.stand_in:
                return Asset(name, labelled(write_materials(slots), GLTF), stand_in=True)
        materials, failures = [], []
        for slot in slots:
            try:
                materials.append(self._material(name, slot))
            except LoadError as error:
                materials.append(standins.MATERIAL)
                failures.append(self._failure(AssetName("material", slot.name or name.skin or ""), error))
        materials = self._opaque_without_alpha(materials)
        leads = [AssetName("image", image) for material in materials for image in images_of(material)]
        content = labelled(write_materials(materials), GLTF)
        return Asset(name, content, leads, bool(failures), list(dict.fromkeys(failures)))

    def _material(self, name: AssetName, slot: Material) -> Material:
        if name.kind == "skin":
            return _contained(lambda: self._catalogue.dress(self._files, name.name, slot, name.skin))
        return _contained(lambda: self._catalogue.material(self._files, name.name))

    def _opaque_without_alpha(self, materials: list[Material]) -> list[Material]:
        """Blending where nothing is transparent would only cost a renderer its depth test."""
        doubtful = {
            index: material.image
            for index, material in enumerate(materials)
            if material.image and material.alpha in ("mask", "blend") and material.colour[3] >= 1
        }
        for image in doubtful.values():
            self._prefetch(partial(self._catalogue.image, self._files, image), self._form)
        return [
            structs.replace(material, alpha="opaque")
            if index in doubtful
            and not self._image(AssetName("image", doubtful[index])).content.label.has_alpha
            else material
            for index, material in enumerate(materials)
        ]

    def _failure(self, name: AssetName, error: LoadError, file: Path | None = None) -> Diagnostic:
        state = "missing" if error.code == "not_found" else "bad"
        message = f"the {name.kind} {quoted(name.name)} cannot be used: {error.message}"
        file = error.file if isinstance(error, FileError) else file
        return self._warning(f"{state}-{name.kind}", message, file, error.line)

    def _warning(self, code: str, message: str, file: Path | None, line: int) -> Diagnostic:
        """What has no file of its own is reported at the start of the entry file."""
        return Diagnostic("warning", code, message, shown(file or self._entry), line if file else 1)


def is_generated(name: AssetName) -> bool:
    """Tell whether an asset is made from a scene's records, in whole or in part."""
    return name.kind == "vehicle" or name.name.startswith("@")


def _contained(work: Callable[[], T]) -> T:
    """A fault in a format costs one asset, as it does in a worker."""
    try:
        return work()
    except LoadError:
        raise
    except Exception as error:
        raise LoadError("internal", f"loaderd failed with {error!r}") from error
