"""Writes many meshes, their instances and their images as one binary glTF scene."""

import shutil
from collections.abc import Iterable, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from loaderd.assets.conversion import Converted
from loaderd.assets.gltf import BinaryDocument
from loaderd.assets.materials import Json
from loaderd.assets.types import Material, Primitive

Geometry = list[tuple[Json, int]]  # for each stored primitive, its entry and its material's slot


class Instance(Struct, omit_defaults=True, gc=False):
    """One instance of a mesh. It is a `Struct` to save memory, since a scene may have a million."""

    name: str
    mesh: int
    translation: Sequence[float] | None = None
    rotation: Sequence[float] | None = None
    scale: Sequence[float] | None = None
    matrix: Sequence[float] | None = None

    @property
    def position(self) -> Sequence[float]:
        return self.matrix[12:15] if self.matrix else self.translation or (0.0, 0.0, 0.0)

    def place(self, points: NDArray[Any]) -> NDArray[Any]:
        """Transform points from the mesh's space to the scene's."""
        if self.matrix:
            points = points @ np.reshape(self.matrix, (4, 4))[:3, :3]
        elif self.rotation:
            points, (*axis, w) = points * np.array(self.scale or 1.0), self.rotation
            points = points + 2 * np.cross(axis, np.cross(axis, points) + w * points)
        return np.asarray(points + self.position)


class Counts(NamedTuple):
    objects: int
    meshes: int
    triangles: int  # as drawn, so once for each object
    images: int


class SceneWriter:
    """Vertices and images go straight to `spool`, a temporary file, so only the JSON is held in memory."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.images: dict[str, Json] = {}  # by name; `fill` must supply each before `write`
        self._spool = spool
        self._document = BinaryDocument(spool.write)
        self._nodes: list[Instance] = []
        self._triangles: list[int] = []  # by mesh
        self._views: dict[str, int] = {}  # of images, by hash

    def store(self, primitives: Iterable[Primitive]) -> Geometry:
        return [(entry, each.material) for each in primitives if (entry := self._document.geometry(each))]

    def mesh(self, name: str, geometry: Geometry, materials: Sequence[Material]) -> int:
        """Return the index of a mesh. All meshes of one geometry share its vertices."""
        entries = [entry | {"material": self._material(materials[slot], entry)} for entry, slot in geometry]
        key = tuple((entry["indices"], entry["material"]) for entry in entries)
        index = self._document.add_once("meshes", key, lambda: {"name": name, "primitives": entries})
        if index == len(self._triangles):
            accessors = self._document.json["accessors"]
            corners = sum(accessors[entry["indices"]]["count"] for entry in entries if entry["mode"] == 4)
            self._triangles.append(corners // 3)
        return index

    def place(self, nodes: Iterable[Instance]) -> None:
        self._nodes += nodes

    def fill(self, image: str, content: Converted) -> None:
        metadata, data = content
        if metadata.hash not in self._views:
            self._views[metadata.hash] = self._document.view(data)
        self.images[image].update(mimeType=metadata.media_type, bufferView=self._views[metadata.hash])

    def counts(self) -> Counts:
        triangles = sum(self._triangles[node.mesh] for node in self._nodes)
        return Counts(len(self._nodes), len(self._triangles), triangles, len(self._views))

    def write(self, file: IO[bytes], name: str, origin: Sequence[float]) -> None:
        """`origin` is the point of the world that lies at the file's origin."""
        json, extras = self._document.json, {"origin": origin}
        scene = {"name": name, "nodes": list(range(len(self._nodes))), "extras": extras}
        json.update(nodes=self._nodes, scenes=[scene], scene=0)
        json["asset"]["extras"] = extras
        file.write(self._document.start_of_file())
        self._spool.seek(0)
        shutil.copyfileobj(self._spool, file)

    def _material(self, material: Material, primitive: Json) -> int:
        """Add a material, without the textures that need a vertex attribute which the primitive lacks."""
        if "TEXCOORD_0" not in primitive["attributes"]:
            material = structs.replace(material, image=None, normal_image=None)
        elif "NORMAL" not in primitive["attributes"]:
            material = structs.replace(material, normal_image=None)
        document = self._document
        return document.add_once("materials", material, lambda: document.material(material, self._image))

    def _image(self, name: str) -> int:
        return self._document.add_once("images", name, lambda: self.images.setdefault(name, {"name": name}))


def quaternions(angles: NDArray[np.float32]) -> list[list[float]]:
    """Convert rows of degrees about x, y and z, which are applied z first, then x, then y."""
    halves = np.radians(angles.astype(float).T) / 2
    (cx, cy, cz), (sx, sy, sz) = np.cos(halves), np.sin(halves)
    x, y = cy * sx * cz + sy * cx * sz, sy * cx * cz - cy * sx * sz
    z, w = cy * cx * sz - sy * sx * cz, cy * cx * cz + sy * sx * sz
    rows: list[list[float]] = np.stack([x, y, z, w], axis=1).round(8).tolist()
    return rows
