"""Meshes as binary glTF, and back."""

from __future__ import annotations

import struct
from collections.abc import Callable
from math import inf, isfinite, pi
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from loaderd.assets import limits
from loaderd.assets.geometry import indices_of
from loaderd.assets.materials import Document, Json, read_materials
from loaderd.assets.types import Light, Mesh, Mode, Part, Primitive
from loaderd.scene.errors import LoadError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from loaderd.assets.types import Floats

__all__ = ["BinaryDocument", "json_of", "read_materials", "read_mesh", "write_mesh"]

HEADER = struct.Struct("<4sII")
CHUNK_HEADER = struct.Struct("<I4s")
MAX_FILE_SIZE = (1 << 32) - 1
LIGHTS = "KHR_lights_punctual"
MODES: dict[Mode, int] = {"points": 0, "lines": 1, "triangles": 4}
COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
SHAPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3"}
VERTEX_BUFFER, INDEX_BUFFER = 34962, 34963


class BinaryDocument(Document):
    """A document with one buffer, whose bytes go to `write` as they are added."""

    def __init__(self, write: Callable[[bytes | memoryview], object]) -> None:
        super().__init__()
        self._write = write
        self._size = 0

    def view(self, data: bytes | memoryview, **fields: int) -> int:
        view = {"buffer": 0, "byteOffset": self._size, "byteLength": len(data), **fields}
        self._write(data)
        self._write(padding := bytes(-len(data) % 4))
        self._size += len(data) + len(padding)
        return self.add("bufferViews", view)

    def geometry(self, primitive: Primitive) -> Json | None:
        """Store a primitive and return its glTF entry without a material, or None if it is empty."""
        indices, count = indices_of(primitive), len(primitive.positions)
        if not indices.size:
            return None
        if indices.min() < 0 or indices.max() >= count:
            raise LoadError("unsupported", f"it is damaged: an index lies outside its {count:,} vertices")
        with np.errstate(all="ignore"):
            attributes = self._attributes(primitive)
        narrow = indices.astype("<u2" if count < 1 << 16 else "<u4").reshape(-1, 1)
        accessor = self._accessor(narrow, INDEX_BUFFER)
        return {"attributes": attributes, "indices": accessor, "mode": MODES[primitive.mode]}

    def light_node(self, light: Light) -> Json:
        """Return a node that holds a light. A glTF light shines along -z."""
        if not np.isfinite([*light.position, *light.direction, *light.colour, *light[3:6]]).all():
            raise LoadError("unsupported", "it is damaged: a light has a number that is not finite")
        outer = min(max(float(light.outer_angle), 0.001), pi / 2 - 1e-6)
        inner = min(max(float(light.inner_angle), 0.0), outer * 0.999)
        entry: Json = {
            "type": "spot",
            "color": np.clip(light.colour, 0, 1).tolist(),
            "intensity": max(float(light.intensity), 0.0),
            "spot": {"innerConeAngle": inner, "outerConeAngle": outer},
        }
        if 0 < light.reach < inf:
            entry["range"] = float(light.reach)
        self.use(LIGHTS)
        lights = self.json.setdefault("extensions", {LIGHTS: {"lights": []}})[LIGHTS]["lights"]
        lights.append(entry)
        with np.errstate(all="ignore"):
            x, y, z = _unit(np.array([light.direction], float))[0].tolist()
        turn = np.array([y, -x, 0, 1 - z] if z < 0.999999 else [0, 1, 0, 0])
        return {
            "translation": [float(value) for value in light.position],
            "rotation": (turn / np.linalg.norm(turn)).tolist(),
            "extensions": {LIGHTS: {"light": len(lights) - 1}},
        }

    def start_of_file(self) -> bytes:
        """Return the file's headers and JSON, which go before the buffer's bytes."""
        buffer_header = b""
        if self._size:
            self.json["buffers"] = [{"byteLength": self._size}]
            buffer_header = CHUNK_HEADER.pack(min(self._size, MAX_FILE_SIZE), b"BIN\0")
        text = msgspec.json.encode(self.json)
        text += b" " * (-len(text) % 4)
        chunks = CHUNK_HEADER.pack(len(text), b"JSON") + text + buffer_header
        size = limits.check_limit(
            HEADER.size + len(chunks) + self._size, MAX_FILE_SIZE, "bytes as binary glTF"
        )
        return HEADER.pack(b"glTF", 2, size) + chunks

    def _attributes(self, primitive: Primitive) -> dict[str, int]:
        positions = np.ascontiguousarray(primitive.positions, "<f4")
        by_axis = np.ascontiguousarray(positions.T)  # numpy reduces long rows far faster than short ones.
        low, high = by_axis.min(axis=1).tolist(), by_axis.max(axis=1).tolist()
        if not all(map(isfinite, low + high)):
            raise LoadError("unsupported", "it is damaged: a position is not a finite number")
        attributes = {"POSITION": self._accessor(positions, VERTEX_BUFFER, min=low, max=high)}
        if primitive.normals is not None:
            attributes["NORMAL"] = self._accessor(_unit(primitive.normals), VERTEX_BUFFER)
        if primitive.uvs is not None:
            attributes["TEXCOORD_0"] = self._accessor(_finite(primitive.uvs), VERTEX_BUFFER)
        if primitive.colours is not None:
            attributes["COLOR_0"] = self._accessor(_finite(primitive.colours).clip(0, 1), VERTEX_BUFFER)
        return attributes

    def _accessor(self, rows: NDArray[Any], target: int, **fields: object) -> int:
        accessor = {
            "bufferView": self.view(np.ascontiguousarray(rows).data.cast("B"), target=target),
            "componentType": COMPONENT_TYPES[rows.dtype.str],
            "count": len(rows),
            "type": SHAPES[rows.shape[1]],
        }
        return self.add("accessors", accessor | fields)


def write_mesh(mesh: Mesh) -> bytes:
    """Scene 0 is the finest level of detail, and scene 1 has every part. Raises `LoadError`."""
    _check_size(mesh)
    pieces: list[bytes | memoryview] = []
    document = BinaryDocument(pieces.append)
    for material in mesh.materials:
        document.add("materials", document.material(material))
    finest, every = [], []
    for part in mesh.parts:
        if node := _node(document, part):
            every.append(document.add("nodes", node))
            if part.is_in_finest_level:
                finest.append(every[-1])
    for name, nodes in (("finest", finest), ("all", every)):
        document.add("scenes", {"name": name, "nodes": nodes} if nodes else {"name": name})
    document.json["scene"] = 0
    return b"".join([document.start_of_file(), *pieces])


def json_of(glb: bytes | memoryview) -> memoryview:
    size, _ = CHUNK_HEADER.unpack_from(glb, HEADER.size)
    return memoryview(glb)[HEADER.size + CHUNK_HEADER.size :][:size]


def read_mesh(glb: bytes | memoryview) -> Mesh:
    """Read what `write_mesh` wrote. The arrays are views of `glb`."""
    text = json_of(glb)
    document = msgspec.json.decode(text)
    buffer = memoryview(glb)[HEADER.size + 2 * CHUNK_HEADER.size + len(text) :]

    def rows(index: int | None) -> Any:
        if index is None:
            return None
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        dtype = next(name for name, code in COMPONENT_TYPES.items() if code == accessor["componentType"])
        data = buffer[view["byteOffset"] :][: view["byteLength"]]
        return np.frombuffer(data, dtype).reshape(accessor["count"], -1)

    def primitive(entry: Json) -> Primitive:
        names = "POSITION", "NORMAL", "TEXCOORD_0", "COLOR_0"
        positions, normals, uvs, colours = (rows(entry["attributes"].get(name)) for name in names)
        mode = next(name for name, code in MODES.items() if code == entry["mode"])
        indices = rows(entry["indices"]).ravel()
        return Primitive(positions, indices, normals, uvs, colours, entry["material"], mode)

    parts = []
    for node in document.get("nodes", ()):
        if "extras" in node:
            entries = document["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ()
            light = (
                _light_in(document, document["nodes"][node["children"][0]]) if "children" in node else None
            )
            parts.append(Part(node["name"], list(map(primitive, entries)), light=light, **node["extras"]))
    return Mesh(parts, read_materials(text))


def _check_size(mesh: Mesh) -> None:
    primitives = [primitive for part in mesh.parts for primitive in part.primitives]
    limits.check_limit(len(mesh.parts), limits.MAX_PARTS, "parts")
    limits.check_limit(len(primitives), limits.MAX_PARTS, "primitives")
    limits.check_limit(len(mesh.materials), limits.MAX_MATERIALS, "materials")
    limits.check_limit(sum(len(each.positions) for each in primitives), limits.MAX_VERTICES, "vertices")
    indices = sum(each.indices.size for each in primitives if each.indices is not None)
    limits.check_limit(indices, limits.MAX_INDICES, "indices")
    if not all(0 <= each.material < len(mesh.materials) for each in primitives):
        raise LoadError("unsupported", "it is damaged: it draws with a material that it does not have")


def _node(document: BinaryDocument, part: Part) -> Json | None:
    extras: Json = {"near": float(part.near) if 0 < part.near < inf else 0.0, "shown": bool(part.shown)}
    if isfinite(part.far):
        extras["far"] = float(part.far)
    if part.switch:
        extras["switch"] = part.switch
    node: Json = {}
    entries = [
        entry | {"material": int(primitive.material)}
        for primitive in part.primitives
        if (entry := document.geometry(primitive))
    ]
    if entries:
        node["mesh"] = document.add("meshes", {"name": part.name, "primitives": entries})
    if part.light:
        node["children"] = [document.add("nodes", document.light_node(part.light))]
    return {"name": part.name, **node, "extras": extras} if node else None


def _light_in(document: Json, node: Json) -> Light:
    entry = document["extensions"][LIGHTS]["lights"][node["extensions"][LIGHTS]["light"]]
    x, y, _, w = node["rotation"]
    return Light(
        tuple(node["translation"]),
        (-2 * y * w, 2 * x * w, 2 * (x * x + y * y) - 1),
        tuple(entry["color"]),
        entry["intensity"],
        entry["spot"]["innerConeAngle"],
        entry["spot"]["outerConeAngle"],
        entry.get("range", inf),
    )


def _finite(values: Floats) -> Floats:
    values = np.asarray(values, "<f4")
    return values if np.isfinite(values).all() else np.nan_to_num(values, nan=0, posinf=0, neginf=0)


def _unit(vectors: Floats) -> Floats:
    """glTF allows only normals of length 1. One that has no direction points up."""
    vectors = np.asarray(vectors, "<f4")
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    units: Floats = vectors / lengths[:, None]
    units[~((lengths > 1e-15) & (lengths < inf))] = 0, 1, 0
    return units
