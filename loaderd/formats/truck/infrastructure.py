"""The first pass: a record for everything that the simulation needs."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import structs
from xxhash import xxh3_64_hexdigest

from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.layout import SPAWN_RANK, Layout
from loaderd.formats.truck.rows import Row
from loaderd.formats.truck.selection import Selection
from loaderd.formats.truck.spawn import Vehicle, effective_inertia
from loaderd.formats.truck.visuals import EVERY_CAMERA, cab_material
from loaderd.scene.records import Ordinals, content_id, pack

Map = dict[str, Any]

_LAST_WINS = (
    *(rows.Globals, rows.Minimass, rows.Engine, rows.EngineOptions, rows.EngineTurbo, rows.Brakes),
    *(rows.TransferCase, rows.AntiLockBrakes, rows.TractionControl, rows.CruiseControl, rows.SpeedLimiter),
    *(rows.ExtCamera, rows.CollisionRange, rows.SkeletonSettings, rows.DefaultSkin),
    *(rows.Guid, rows.FileInfo, rows.FileFormatVersion, rows.Help),
)
_SINGLE = (*_LAST_WINS, rows.GroundModel)
_ELSEWHERE = (
    *(rows.Node, rows.Member, rows.Description, rows.SectionConfig),
    *(rows.Mounted, rows.AnyFlare, rows.Submesh),
)
_UNORDERED = (rows.Fix, rows.Contacter, rows.Cab)
_AERO_ENGINES = (rows.Turbojet, rows.Pistonprop, rows.Turboprop)
_MAX_TURBOS = 4
_AUTO_LOCK_GROUP = -2
_MAX_DESCRIPTION = 65_536


def packed_records(
    layout: Layout, selection: Selection, vehicle: Vehicle
) -> Iterator[tuple[str, bytes, int]]:
    """Yield each record's id, its bytes and the line that it comes from."""
    ids = Ordinals()
    for record, line in _maps(layout, selection, vehicle):
        record["id"] = ids.unique(record["id"] or f"{record['kind']}#{xxh3_64_hexdigest(pack(record))}")
        yield record["id"], pack(record), line
    for node, row in zip(vehicle.nodes, vehicle.node_rows, strict=True):
        node.id = content_id(node) if node.name is None else f"node:{node.name}"
        yield node.id, pack(node), row.line
    for beam, row in zip(vehicle.beams, vehicle.beam_rows, strict=True):
        beam.id = ids.unique(content_id(beam))
        yield beam.id, pack(beam), row.line


def _record(kind: str, fields: Map, id: str = "") -> Map:
    return {"kind": kind, "id": id, "name": None, **fields}


def _maps(layout: Layout, selection: Selection, vehicle: Vehicle) -> Iterator[tuple[Map, int]]:
    description = "\n".join(row.text for row in selection.of(rows.Description))
    truck = {
        "name": layout.title,
        "module": selection.module.name,
        "modules": sorted(module.name for module in layout.modules if module.name),
        "flags": sorted(layout.keywords() & keywords.FLAGS),
        "description": description[:_MAX_DESCRIPTION],
    }
    yield _record("truck", truck, "truck"), (layout.title_index() or 0) + 1

    presets = {row.presets.node: row.line for row in reversed(vehicle.node_rows)}.items()
    beam_presets = {row.presets.beam: row.line for row in reversed(vehicle.beam_rows)}.items()
    for preset, line in sorted([*presets, *beam_presets], key=lambda pair: pair[0].name):
        fields = {"name": preset.name, "type": preset.KIND, **structs.asdict(preset)}
        yield _record("preset", fields, f"preset:{preset.name}"), line

    wanted = [row for row in selection.rows if not isinstance(row, _ELSEWHERE) and _is_simulated(row)]
    overridden = _overridden(selection)
    rails: defaultdict[Row | None, list[int]] = defaultdict(list)
    for stop in selection.of(rows.CameraRailNode):
        rails[stop.owner].append(selection.indexes[stop.node])
    counts: Counter[int] = Counter()
    for row in wanted:
        if row in overridden or (isinstance(row, rows.CameraRail) and row not in rails):
            continue
        fields = _fields(selection, row)
        if isinstance(row, rows.CameraRail):
            fields["nodes"] = rails[row]
        if not isinstance(row, (*_SINGLE, *_UNORDERED)):
            fields.setdefault("index", counts[SPAWN_RANK[type(row)]])
            counts[SPAWN_RANK[type(row)]] += 1
        yield _record("wheel" if isinstance(row, rows.AnyWheel) else row.KEYWORD.lower(), fields), row.line


def _overridden(selection: Selection) -> set[Row]:
    """Return the rows that lose to another of their kind."""
    losers: set[Row] = set(selection.of(rows.GroundModel)[1:])
    for kind in (*_LAST_WINS, rows.FuseDrag):
        losers.update(selection.of(kind)[:-1])
    # A module's curve replaces the root's, and within either the last name replaces all else.
    curve = selection.of(rows.TorqueCurve)
    own = [row for row in curve if selection.module in row.modules] or curve
    named = [row for row in own if row.model]
    return losers | (set(curve) - set(named[-1:] or own))


def _is_simulated(row: Row) -> bool:
    """Of the rows that belong to another, only triangles that collide or float have a record."""
    return row.owner is None or (isinstance(row, rows.Cab) and bool(row.options))


def _fields(selection: Selection, row: Row) -> Map:
    fields = selection.values(row) | effective_inertia(row)
    if not row.INLINE:
        fields["groups"] = row.groups
    match row:
        case rows.AnyWheel():
            first = selection.indexes[rows.WheelNode(row, 0, 0, 0)]
            fields |= {"section": row.KEYWORD, "index": selection.positions("wheel")[row]}
            fields |= {"first_node": first, "node_count": 2 * row.RINGS * row.rays}
        case rows.Cinecam():
            fields["node"] = selection.indexes[row]
        case rows.Globals():
            fields["material"] = cab_material(selection)
        case rows.ExtCamera() if row.node is None:
            earlier = [each.node for each in selection.of(rows.ExtCamera) if each.node is not None]
            fields["node"] = selection.indexes[earlier[-1]] if earlier else None
        case rows.AntiLockBrakes():
            fields["min_speed"] = float(int(row.min_speed))
        case rows.Hook(auto_lock=True, hook_group=-1):
            fields["hook_group"] = _AUTO_LOCK_GROUP
        case rows.SoundSource2(camera=int(camera)):
            fields["camera"] = max(camera, EVERY_CAMERA)
        case rows.ManagedMaterial():
            fields["double_sided"] = row.presets.material.double_sided
        case rows.DefaultSkin():
            fields["skin"] = row.skin.replace("_", " ")
        case rows.EngineTurbo():
            fields["count"] = min(row.count, _MAX_TURBOS)
        case _ if isinstance(row, _AERO_ENGINES):
            fields["index"] = selection.positions("engine")[row]
    return fields
