"""Materials as glTF's JSON, and back."""

from collections.abc import Callable, Hashable, Sequence
from math import isfinite
from typing import Any
from urllib.parse import quote

import msgspec

from loaderd.assets.types import Material

Json = dict[str, Any]

ASSET = {"version": "2.0", "generator": "loaderd"}
UNLIT = "KHR_materials_unlit"
WRAPS = {"repeat": 10497, "mirror": 33648, "clamp": 33071}
ALPHA_MODES = {"opaque": "OPAQUE", "mask": "MASK", "blend": "BLEND", "add": "BLEND"}


class Document:
    """A glTF document that is being written."""

    def __init__(self) -> None:
        self.json: Json = {"asset": dict(ASSET)}
        self._indexes: dict[tuple[str, Hashable], int] = {}

    def add(self, table: str, entry: object) -> int:
        entries = self.json.setdefault(table, [])
        entries.append(entry)
        return len(entries) - 1

    def add_once(self, table: str, key: Hashable, make: Callable[[], object]) -> int:
        if (table, key) not in self._indexes:
            self._indexes[table, key] = self.add(table, make())
        return self._indexes[table, key]

    def use(self, extension: str) -> None:
        self.add_once("extensionsUsed", extension, lambda: extension)

    def material(self, material: Material, image_index: Callable[[str], int] | None = None) -> Json:
        """Return the entry for a material. It has textures only with a way to add their images.

        Its `extras` hold the whole material, because glTF has no fields for some of it.
        """
        material = _finite(material)
        colour = [_fraction(value) for value in material.colour]
        surface: Json = {
            "baseColorFactor": colour,
            "metallicFactor": 0,
            "roughnessFactor": _fraction(material.roughness),
        }
        entry: Json = {
            "name": material.name or material.image or "",
            "pbrMetallicRoughness": surface,
            "alphaMode": ALPHA_MODES[material.alpha],
            "doubleSided": material.double_sided,
            "extras": material,
        }
        if material.alpha == "mask":
            entry["alphaCutoff"] = _fraction(material.cutoff)
        if material.unlit:
            self.use(UNLIT)
            entry["extensions"] = {UNLIT: {}}
        if image_index and material.image:
            surface["baseColorTexture"] = self._texture(image_index(material.image), material)
        if image_index and material.normal_image:
            entry["normalTexture"] = self._texture(image_index(material.normal_image), material)
        return entry

    def _texture(self, image: int, material: Material) -> Json:
        along_u, along_v = (WRAPS[wrap] for wrap in material.wrap)
        sampler = self.add_once("samplers", material.wrap, lambda: {"wrapS": along_u, "wrapT": along_v})
        texture = {"source": image, "sampler": sampler}
        return {"index": self.add_once("textures", (image, sampler), lambda: texture)}


def write_materials(materials: Sequence[Material]) -> bytes:
    """Return a glTF document that has only materials. Each image's `uri` is its name."""
    document = Document()

    def image_index(name: str) -> int:
        return document.add_once("images", name, lambda: {"name": name, "uri": quote(name)})

    for material in materials:
        document.add("materials", document.material(material, image_index))
    return msgspec.json.encode(document.json)


class _MaterialEntry(msgspec.Struct):
    extras: Material


class _Materials(msgspec.Struct):
    materials: list[_MaterialEntry] = []


def read_materials(text: bytes | memoryview) -> list[Material]:
    """Return the materials of a JSON document that loaderd wrote."""
    return [entry.extras for entry in msgspec.json.decode(text, type=_Materials).materials]


def images_of(material: Material) -> list[str]:
    return [name for name in (material.image, material.normal_image, material.detail_image) if name]


def _fraction(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _finite(material: Material) -> Material:
    """Return a material with plain, finite floats, since JSON has no infinity and no numpy numbers."""

    def finite(value: float) -> float:
        return float(value) if isfinite(value) else 1.0

    numbers = ("detail_scale", "cutoff", "roughness", "glows_below")
    changes = {name: finite(getattr(material, name)) for name in numbers}
    colour = tuple(map(finite, material.colour))
    return msgspec.structs.replace(material, colour=colour, skin=int(material.skin), **changes)
