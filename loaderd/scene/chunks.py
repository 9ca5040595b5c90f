"""Chunks: the visual content of one kind in one tile, packed once for every client."""

from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct

from loaderd.scene.records import Vector, pack

TILE_SIZE = 1000.0
COLUMN_ALIGNMENT = 16
MAX_BODY = 4 << 20


ItemType = Literal["f4", "u4", "u2", "u1"]
Columns = dict[str, tuple[ItemType, int, bytes]]  # by name: the type, the width and the data


class Column(Struct, frozen=True, gc=False):
    type: ItemType
    width: int
    offset: int


class Chunk(Struct, frozen=True, gc=False):
    """`head` is the frame's head, packed as a msgpack map without the request's `id`."""

    key: str
    origin: Vector
    head: bytes
    body: bytes


def bounds_of(points: Iterable[Vector]) -> tuple[Vector, Vector]:
    """Return the lowest and the highest corner of the box around some points."""
    xs, ys, zs = zip(*points, strict=True)
    return (min(xs), min(ys), min(zs)), (max(xs), max(ys), max(zs))


def pack_chunk(
    key: str,
    kind: str,
    *,
    origin: Vector,
    bounds: tuple[Vector, Vector],
    count: int,
    columns: Columns,
    tables: Mapping[str, object],
) -> Chunk:
    """`bounds` are the lowest and highest world coordinates. `tables` become keys of the head."""
    layout, offset = {}, 0
    parts: list[bytes] = []
    for name, (type, width, data) in columns.items():
        padding = -offset % COLUMN_ALIGNMENT
        layout[name] = Column(type, width, offset + padding)
        parts += bytes(padding), data
        offset += padding + len(data)
    head = {
        "type": "chunk",
        "key": key,
        "kind": kind,
        "origin": origin,
        "bounds": bounds,
        "count": count,
        "columns": layout,
        **tables,
    }
    return Chunk(key, origin, pack(head), b"".join(parts))
