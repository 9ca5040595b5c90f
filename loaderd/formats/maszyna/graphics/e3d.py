"""Reads an `.e3d`, the binary form of a model."""

import struct
from collections.abc import Iterator
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loaderd.formats.maszyna.graphics.finding import SKIN_SLOTS
from loaderd.formats.maszyna.graphics.submodels import (
    Floats,
    SizeBudget,
    Spotlight,
    Submodel,
    check_triangles,
    damaged,
)
from loaderd.formats.maszyna.text import decode
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError

MAX_CHUNKS = 1_000
MAX_NAME_BYTES = 1 << 20  # in one table
MAX_NAME = 1_024

CHUNK = struct.Struct("<3sBI")  # a tag, the digit that ends it, and the size with these eight bytes
TRIANGLES, SPOTLIGHT, TEXT = 4, 257, 259  # types
BILLBOARD = 12  # an animation
OPAQUE, BLENDED, BLENDED_IF_SKIN_IS, USES_MATRIX = 0x10, 0x20, 0xF, 0xC000

RECORD_FIELDS = {
    "sibling": ("<i4", 0),
    "child": ("<i4", 4),
    "type": ("<i4", 8),
    "name": ("<i4", 12),
    "animation": ("<i4", 16),
    "flags": ("<u4", 20),
    "matrix": ("<i4", 24),
    "vertex_count": ("<i4", 28),
    "first_vertex": ("<i4", 32),
    "material": ("<i4", 36),
    "glow": ("<f4", 44),
    "diffuse": ("3<f4", 64),
    "far_squared": ("<f4", 116),
    "near_squared": ("<f4", 120),
    "falloff": ("<f4", 144),
    "hotspot": ("<f4", 148),
    "index_count": ("<i4", 156),
    "first_index": ("<i4", 160),
    "power": ("<f4", 164),
}
PLAIN_VERTEX = {"position": ("3<f4", 0), "normal": ("3<f4", 12), "uv": ("2<f4", 24)}
PACKED_VERTEX = {"position": ("3<f2", 0), "normal": ("<u4", 8), "uv": ("2<f2", 12)}


def _layout(fields: dict[str, tuple[str, int]], size: int) -> np.dtype[Any]:
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})


# The rows of a chunk, by its tag and its digit.
ROWS: dict[bytes, dict[int, np.dtype[Any]]] = {
    b"SUB": {digit: _layout(RECORD_FIELDS, 256 + 64 * digit) for digit in range(10)},
    b"TRA": {0: np.dtype("(4,4)<f4"), 1: np.dtype("(4,4)<f8")},
    b"IDX": {digit: np.dtype(f"<u{digit}") for digit in (1, 2, 4)},
    b"VNT": {
        **{digit: _layout(PLAIN_VERTEX, size) for digit, size in ((0, 32), (2, 48), (4, 48), (6, 64))},
        **{digit: _layout(PACKED_VERTEX, size) for digit, size in ((1, 20), (5, 28))},
    },
}


def read_e3d(data: bytes) -> list[Submodel]:
    tables = _Tables(data)
    records = tables.rows(b"SUB", 0, tables.count(b"SUB"), "the file")
    if not len(records):
        raise damaged("it holds no submodel")
    budget = SizeBudget()
    budget.take(len(records), "submodels")
    meshes = records[records["type"] == TRIANGLES]
    budget.take(int(meshes["vertex_count"].clip(0).sum()), "vertices")
    budget.take(int(meshes["index_count"].clip(0).sum()), "indices")
    with np.errstate(invalid="ignore"):  # Widening a damaged float may signal.
        return [_submodel(tables, records[index], parent) for index, parent in _parents_first(records)]


class _Tables:
    def __init__(self, data: bytes) -> None:
        self._rows: dict[bytes, NDArray[Any]] = {}
        self.names: dict[bytes, list[str]] = {b"TEX": [], b"NAM": []}
        for tag, digit, body in _chunks(data):
            if tag in self.names:
                self.names[tag] = _names(body)
            elif tag in ROWS:
                if (row := ROWS[tag].get(digit)) is None:
                    raise damaged(f"its {tag.decode()} chunk is of an unknown kind, {digit}")
                self._rows[tag] = np.frombuffer(body, row, len(body) // row.itemsize)

    def count(self, tag: bytes) -> int:
        return len(self._rows.get(tag, ()))

    def rows(self, tag: bytes, first: int, count: int, user: str) -> NDArray[Any]:
        if count and not 0 <= first < first + count <= self.count(tag):
            raise damaged(f"{user} needs rows that the {tag.decode()} chunk does not have")
        return self._rows[tag][first : first + count] if count else np.empty(0)


def _chunks(data: bytes) -> Iterator[tuple[bytes, int, memoryview]]:
    if len(data) < CHUNK.size or not data.startswith(b"E3D0"):
        raise damaged("it does not start with 'E3D0'")
    end, at = CHUNK.unpack_from(data)[2], CHUNK.size
    if end > len(data):
        raise damaged(f"it is cut off after {len(data):,} of its {end:,} bytes")
    for _ in range(MAX_CHUNKS):
        if at + CHUNK.size > end:
            return
        tag, digit, size = CHUNK.unpack_from(data, at)
        if not CHUNK.size <= size <= len(data) - at:
            raise damaged(f"the chunk at byte {at:,} claims {size:,} bytes")
        yield tag, digit - ord("0"), memoryview(data)[at + CHUNK.size : at + size]
        at += size
    raise LoadError("limit", f"it has {MAX_CHUNKS:,} chunks or more")


def _names(body: memoryview) -> list[str]:
    if len(body) > MAX_NAME_BYTES:
        raise LoadError("limit", f"a table of names is over {MAX_NAME_BYTES:,} bytes long")
    names = decode(data := bytes(body), within=data).split("\0")
    if max(map(len, names)) > MAX_NAME:
        raise LoadError("limit", f"a name is over {MAX_NAME:,} characters long")
    return names


def _parents_first(records: NDArray[Any]) -> Iterator[tuple[int, int | None]]:
    """Yield the records that the tree leads to, each with where its parent came among those yielded."""
    siblings, children = records["sibling"].tolist(), records["child"].tolist()
    waiting: list[tuple[int, int | None]] = [(0, None)]
    seen: set[int] = set()
    while waiting:
        index, parent = waiting.pop()
        if index in seen or index >= len(records):
            raise damaged(f"its submodels form no tree: number {index} is missing or is reached twice")
        yield index, parent
        links = (siblings[index], parent), (children[index], len(seen))
        waiting += [link for link in links if link[0] > 0]
        seen.add(index)


def _submodel(tables: _Tables, row: Any, parent: int | None) -> Submodel:
    record = dict(zip(RECORD_FIELDS, row.item(), strict=True))
    names, flags = tables.names[b"NAM"], record["flags"]
    submodel = Submodel(names[record["name"]] if 0 <= record["name"] < len(names) else "", parent)
    name = f"the submodel {quoted(submodel.name)}"
    numbers = [record["near_squared"], record["far_squared"], record["glow"], *record["diffuse"]]
    near, far, submodel.glow, *colour = _usable(*numbers)
    submodel.near, submodel.far, submodel.colour = sqrt(max(near, 0)), sqrt(max(far, 0)), tuple(colour)
    submodel.is_billboard, submodel.is_text = record["animation"] == BILLBOARD, record["type"] == TEXT
    if flags & USES_MATRIX and record["matrix"] >= 0:
        submodel.matrix = _finite(tables.rows(b"TRA", record["matrix"], 1, name)[0], f"the matrix of {name}")
    if record["type"] == SPOTLIGHT:
        submodel.spotlight = Spotlight.from_cosines(
            *_usable(record["hotspot"], record["falloff"], record["power"] or 1)
        )
    elif record["type"] == TRIANGLES and record["vertex_count"]:
        submodel.material = _material(tables, record["material"], name)
        if flags & (BLENDED | BLENDED_IF_SKIN_IS):
            submodel.blended = True
        elif not flags & OPAQUE:
            submodel.blended = None
        rows = tables.rows(b"VNT", record["first_vertex"], record["vertex_count"], name)
        indices = tables.rows(b"IDX", record["first_index"], record["index_count"], name)
        submodel.vertices = _vertices(rows, name)
        submodel.indices = indices.astype(np.int64) if len(indices) else np.arange(len(rows))
        check_triangles(submodel, name)
    return submodel


def _material(tables: _Tables, number: int, user: str) -> str | int | None:
    if not -SKIN_SLOTS <= number < max(len(tables.names[b"TEX"]), 1):
        raise damaged(f"{user} names material {number}, which the file does not have")
    if number <= 0:
        return -number or None
    name = tables.names[b"TEX"][number].lower().replace("\\", "/")
    return None if name in ("", "colored") else name  # The game saves plain colour under that name.


def _vertices(rows: NDArray[Any], user: str) -> Floats:
    normals = rows["normal"]
    if normals.ndim == 1:  # three signed numbers of ten bits
        bits = normals[:, None].astype(np.int64) >> (0, 10, 20) & 0x3FF
        normals = np.maximum(((bits ^ 0x200) - 0x200) / 511, -1)
    positions = _finite(rows["position"], f"a vertex of {user}")
    return np.hstack([positions, np.nan_to_num(np.hstack([normals, rows["uv"]]), posinf=0, neginf=0)])


def _usable(*numbers: float) -> list[float]:
    return [float(each) for each in np.nan_to_num(np.array(numbers, np.float32))]


def _finite(numbers: NDArray[Any], what: str) -> Floats:
    numbers = numbers.astype(np.float64)
    if not (np.abs(numbers) < 1e30).all():
        raise damaged(f"{what} is no usable number")
    return numbers
