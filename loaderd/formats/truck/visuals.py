"""The second pass: props, flexbodies, flares and submeshes, as items and as chunks."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from loaderd.formats.truck import rows
from loaderd.formats.truck.rows import Row
from loaderd.formats.truck.selection import Selection
from loaderd.formats.truck.spawn import Vehicle, effective_inertia
from loaderd.formats.truck.syntax import animations
from loaderd.formats.truck.vectors import between, cross, is_in_range, moved, unit
from loaderd.scene.chunks import TILE_SIZE, Chunk, Columns, ItemType, bounds_of, pack_chunk
from loaderd.scene.records import MAX_COORDINATE, ORIGIN, Vector, pack

Map = dict[str, Any]

_CHUNK_KINDS = {"prop": "props", "flexbody": "flexbodies", "flare": "flares", "triangles": "triangles"}
_TABLE_BYTES = 1 << 19
_TRIANGLES_PER_CHUNK = 20_000  # at 108 bytes each
EVERY_CAMERA = -2
_FLARE_LIFT = -0.1  # a flare's third offset is in these metres


class VisualItem(NamedTuple):
    """One prop, flexbody, flare or triangle."""

    kind: str
    position: Vector
    fields: Map
    line: int


def items_of(selection: Selection, vehicle: Vehicle) -> list[VisualItem]:
    parts: defaultdict[Row | None, list[Row]] = defaultdict(list)
    for row in selection.rows:
        if row.owner:
            parts[row.owner].append(row)
    material = cab_material(selection)
    items: list[VisualItem] = []
    submeshes = 0
    for row in selection.rows:
        if isinstance(row, (rows.Mounted, rows.AnyFlare)):
            items.append(_mounted(selection, vehicle, row, parts[row]))
        elif isinstance(row, rows.Submesh):
            shared = {"submesh": submeshes, "material": material}
            items += _triangles(selection, vehicle, parts[row], shared)
            submeshes += 1
    return items


def cab_material(selection: Selection) -> str:
    """A `globals` row without a material leaves the one before it in force."""
    return next((row.material for row in reversed(selection.of(rows.Globals)) if row.material), "")


def _effective_animation(animation: Map) -> Map:
    return animation | {
        "sources": tuple(filter(animations.is_source, animation["sources"])),
        "modes": tuple(mode for mode in animation["modes"] if mode in animations.MODES),
        "event": animation["event"].upper(),
    }


def _mounted(selection: Selection, vehicle: Vehicle, row: Row, parts: Sequence[Row]) -> VisualItem:
    fields = {"name": None, "section": row.KEYWORD, "groups": row.groups, **selection.values(row)}
    fields["nodes"] = [fields.pop(name) for name in ("ref", "x", "y")]

    def each(kind: type[Row] | Any) -> list[Map]:
        return [selection.values(part) for part in parts if isinstance(part, kind)]

    if isinstance(row, rows.AnyFlare):
        kind, lift = "flare", _FLARE_LIFT
        fields["offset"] = (*fields["offset"], 1.0)[:3]
        if isinstance(row.control, str) and row.type != "d":
            fields["control"] = 0 if row.type == "u" else -1
        fields |= {"index": selection.positions("flare")[row], **effective_inertia(row)}
    else:
        kind, lift = ("prop" if isinstance(row, rows.Prop) else "flexbody"), 1.0
        modes = each(rows.PropCameraMode | rows.FlexbodyCameraMode)
        fields["camera"] = modes[-1]["camera"] if modes else EVERY_CAMERA
    if kind == "prop":
        fields["animations"] = list(map(_effective_animation, each(rows.Animation)))
    elif kind == "flexbody":
        fields["forset"] = list(dict.fromkeys(node for part in each(rows.Forset) for node in part["nodes"]))
        fields["forverts"] = each(rows.Forvert)
        if not fields["forset"]:
            selection.warn("truck-no-forset", row, "no forset gives this flexbody nodes, so it is not shown")

    origin, x, y = (vehicle.nodes[index].position for index in fields["nodes"])
    along_x, along_y = between(origin, x), between(origin, y)
    offset = fields["offset"]
    position = moved(moved(origin, along_x, offset[0]), along_y, offset[1])
    position = moved(position, unit(cross(along_y, along_x)), offset[2] * lift)
    if not is_in_range(position):
        selection.error("truck-far-node", row, f"it lies more than {MAX_COORDINATE:g} m away")
        position = ORIGIN
    return VisualItem(kind, position, fields, row.line)


def _triangles(
    selection: Selection, vehicle: Vehicle, parts: Sequence[Row], shared: Map
) -> Iterator[VisualItem]:
    uvs = {part.node: part.uv for part in reversed(parts) if isinstance(part, rows.Texcoord)}
    two_sided = any(isinstance(part, rows.Backmesh) for part in parts)
    for part in parts:
        if not isinstance(part, rows.Cab):
            continue
        for corners in (part.nodes, part.nodes[::-1])[: 1 + two_sided]:
            nodes = [selection.indexes[corner] for corner in corners]
            a, b, c = vertices = [vehicle.nodes[node].position for node in nodes]
            fields = {"nodes": nodes, "vertices": vertices, "uv": [uvs.get(n, (0.0, 0.0)) for n in corners]}
            centre = moved(moved(a, between(a, b), 1 / 3), between(a, c), 1 / 3)
            yield VisualItem("triangles", centre, shared | fields, part.line)


def dump_lines(items: Sequence[VisualItem]) -> Iterator[Map]:
    """Yield one line for each prop, flexbody and flare, and one for each submesh."""
    submeshes: dict[int, Map] = {}
    for item in items:
        if item.kind != "triangles":
            yield {"kind": item.kind, "position": item.position, **item.fields}
            continue
        empty = {"kind": "triangles", "name": None, **item.fields, "nodes": [], "vertices": [], "uv": []}
        line = submeshes.setdefault(item.fields["submesh"], empty)
        for name in ("nodes", "vertices", "uv"):
            line[name] += item.fields[name]
    yield from submeshes.values()


def chunks_of(items: Sequence[VisualItem]) -> Iterator[tuple[Chunk, list[int]]]:
    """Yield each chunk, with the line that each of its rows comes from."""
    tiles: defaultdict[tuple[str, int, int], list[VisualItem]] = defaultdict(list)
    for item in items:
        x, _, z = item.position
        tiles[_CHUNK_KINDS[item.kind], math.floor(x / TILE_SIZE), math.floor(z / TILE_SIZE)].append(item)
    for (kind, east, south), tile in sorted(tiles.items()):
        origin = (east + 0.5) * TILE_SIZE, 0.0, (south + 0.5) * TILE_SIZE
        for number, batch in enumerate(_batches(tile)):
            positions, columns, tables = (_mesh if kind == "triangles" else _instances)(batch)
            lines = [item.line for item in batch for _ in range(len(positions) // len(batch))]
            yield _chunk(f"{kind}/{east},{south}/{number}", kind, origin, positions, columns, tables), lines


def _batches(items: list[VisualItem]) -> Iterator[list[VisualItem]]:
    batch: list[VisualItem] = []
    filled = 0.0
    for item in items:
        share = (
            1 / _TRIANGLES_PER_CHUNK if item.kind == "triangles" else len(pack(item.fields)) / _TABLE_BYTES
        )
        if batch and filled + share > 1:
            yield batch
            batch, filled = [], 0.0
        batch.append(item)
        filled += share
    yield batch


def _instances(items: list[VisualItem]) -> tuple[list[Vector], Columns, Map]:
    return [item.position for item in items], {}, {"items": [item.fields for item in items]}


def _mesh(items: list[VisualItem]) -> tuple[list[Vector], Columns, Map]:
    corners = [item.fields["vertices"] for item in items]
    normals = [unit(cross(between(a, b), between(a, c))) for a, b, c in corners]
    columns: Columns = {
        "normal": _floats(3, [value for normal in normals for value in normal * 3]),
        "uv": _floats(2, [value for item in items for uv in item.fields["uv"] for value in uv]),
        "node": ("u4", 1, array("I", [node for item in items for node in item.fields["nodes"]]).tobytes()),
    }
    batches = [{"material": items[0].fields["material"], "first": 0, "count": 3 * len(items)}]
    return [vertex for triangle in corners for vertex in triangle], columns, {"batches": batches}


def _chunk(key: str, kind: str, origin: Vector, positions: list[Vector], more: Columns, tables: Map) -> Chunk:
    relative = [value for position in positions for value in between(origin, position)]
    columns = {"position": _floats(3, relative), **more}
    bounds = bounds_of(positions)
    return pack_chunk(
        key, kind, origin=origin, bounds=bounds, count=len(positions), columns=columns, tables=tables
    )


def _floats(width: int, values: list[float]) -> tuple[ItemType, int, bytes]:
    return "f4", width, array("f", values).tobytes()
