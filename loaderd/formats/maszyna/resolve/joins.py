"""Joins the ends of tracks, and of wires, that are defined before FirstInit."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from math import dist
from typing import cast

from msgspec import structs

from loaderd.formats.interface import Files
from loaderd.formats.maszyna.batches import Group
from loaderd.formats.maszyna.core.joins import pair_ends
from loaderd.formats.maszyna.grammar.nodes import Traction, WireJoint
from loaderd.formats.maszyna.grammar.tracks import SceneryTrack
from loaderd.formats.maszyna.resolve.tables import Table, Tables, where
from loaderd.scene.diagnostics import Diagnostics
from loaderd.scene.records import Record, Vector
from loaderd.track.records import Joint, TrackPath

TRACK_TOLERANCE = 0.02
WIRE_TOLERANCE = 0.025
SHARED_START = 0.1
NEAR_MISS = 0.5
CELL = 250

Ends = list[tuple[Vector, int, bool]]


@dataclass(frozen=True)
class Joined:
    inputs: object
    groups: list[tuple[int, Group]]
    diagnostics: Diagnostics


def join_tracks(files: Files, key: Hashable, tables: Tables, thorough: bool) -> Diagnostics:
    table, anchors = tables["track"], tables["anchor"]
    wanted = {id for _, group in table.groups for id in group.anchors}
    models = frozenset(id for ids in anchors.early_ids() for id in wanted & ids) if wanted else frozenset()
    return _cached(
        files, key, table, (models, thorough), lambda found: _tracks(table, models, thorough, found)
    )


def join_wires(files: Files, key: Hashable, table: Table) -> Diagnostics:
    return _cached(files, key, table, None, lambda _: _wires(table))


def _cached(
    files: Files, key: Hashable, table: Table, options: Hashable, join: Callable[[Diagnostics], list[Record]]
) -> Diagnostics:
    """Join again only if some definition is another, which an edit to a file of events does not bring."""
    inputs = options, table.early, table.groups

    def compute() -> Joined:
        diagnostics = Diagnostics()
        records = join(diagnostics) + table.records[table.early :]
        groups = [(at, group.with_records(records[at : at + len(group.ids)])) for at, group in table.groups]
        return Joined(inputs, groups, diagnostics)

    joined = files.cached((Joined, key, table.kind), compute, lambda joined: joined.inputs == inputs)
    table.take(joined.groups)
    return joined.diagnostics


def _tracks(table: Table, models: Collection[str], thorough: bool, diagnostics: Diagnostics) -> list[Record]:
    tracks = cast(list[SceneryTrack], table.records[: table.early])
    detached = {
        index
        for index, track in enumerate(tracks)
        if track.track_type == "turntable" and track.anchor not in models
    }
    ends: Ends = []
    joints: list[Joint] = []
    for index, track in enumerate(tracks):
        if index not in detached:
            first, searches = track.paths[0], len(track.paths) == 1
            ends += (first.start, index, searches), (first.end, index, searches)
            joints += Joint(track.id, 0, "start"), Joint(track.id, 0, "end")
            if not searches:
                ends.append((track.paths[1].end, index, False))
                joints.append(Joint(track.id, 1, "end"))
                if not _shares_start(track):
                    ends.append((track.paths[1].start, index, False))
                    joints.append(Joint(track.id, 1, "start"))
    partners = pair_ends(ends, TRACK_TOLERANCE)
    _report_cell_borders(table, ends, partners, diagnostics)
    if thorough:
        _report_near_misses(
            table, [end for end, partner in zip(ends, partners, strict=True) if partner < 0], diagnostics
        )

    met = iter([joints[partner] if partner >= 0 else None for partner in partners])
    joined: list[Record] = []
    for index, track in enumerate(tracks):
        if index not in detached:
            start = next(met)
            paths: tuple[TrackPath, ...] = (_joined(track.paths[0], start, next(met)),)
            if len(track.paths) > 1:
                end = next(met)
                paths += (_joined(track.paths[1], start if _shares_start(track) else next(met), end),)
            track = structs.replace(track, paths=paths)
        joined.append(track)
    return joined


def _shares_start(track: SceneryTrack) -> bool:
    return track.track_type != "cross" or dist(track.paths[0].start, track.paths[1].start) < SHARED_START


def _joined(path: TrackPath, start: Joint | None, end: Joint | None) -> TrackPath:
    return TrackPath(path.start, path.end, path.length, path.bezier, start, end)


def _report_cell_borders(table: Table, ends: Ends, partners: list[int], diagnostics: Diagnostics) -> None:
    for index, partner in enumerate(partners):
        if partner < index or (point := ends[index][0]) == (other := ends[partner][0]):
            continue
        if point[0] // CELL != other[0] // CELL or point[2] // CELL != other[2] // CELL:
            place, earlier = (table.definitions[ends[each][1]].place for each in (partner, index))
            message = (
                f"this track meets the one at {where(earlier)} across the border of a 250 m cell; "
                "they are joined here, but the game leaves them apart"
            )
            diagnostics.warning("joint-on-cell-border", place, message, other)


def _report_near_misses(table: Table, free: Ends, diagnostics: Diagnostics) -> None:
    partners = pair_ends([(point, owner, True) for point, owner, _ in free], NEAR_MISS)
    for index, partner in enumerate(partners):
        if partner > index:
            (point, earlier, searches), (other, later, other_searches) = free[index], free[partner]
            gap, neighbour = dist(point, other), where(table.definitions[earlier].place)
            cause = "the game joins " + (
                "only ends within 2 cm" if searches or other_searches else "no two switches"
            )
            message = f"this track ends {gap:.3f} m from the one at {neighbour}; {cause}"
            diagnostics.warning("near-miss", table.definitions[later].place, message, other)


def _wires(table: Table) -> list[Record]:
    wires = cast(list[Traction], table.records[: table.early])
    ends: Ends = []
    for index, wire in enumerate(wires):
        ends += (wire.start, index, True), (wire.end, index, True)
    met = [
        WireJoint(wires[partner >> 1].id, "end" if partner & 1 else "start") if partner >= 0 else None
        for partner in pair_ends(ends, WIRE_TOLERANCE)
    ]
    return [
        structs.replace(wire, start_joins=start, end_joins=end)
        for wire, start, end in zip(wires, met[::2], met[1::2], strict=True)
    ]
