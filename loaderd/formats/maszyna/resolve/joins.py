"""Joins the ends of tracks, and of wires, that are defined before FirstInit."""

from math import dist
from typing import NamedTuple

from loaderd.formats.interface import Files, query
from loaderd.formats.maszyna.core.joins import Ends, Joiner
from loaderd.formats.maszyna.resolve.tables import Table, Tables, where
from loaderd.scene.blocks import RecordBlock
from loaderd.scene.diagnostics import Diagnostics
from loaderd.scene.records import Vector

TRACK_TOLERANCE = 0.02
WIRE_TOLERANCE = 0.025
NEAR_MISS = 0.5
STUB = 1.001  # metres, with room for rounding. So short a track, as at a buffer stop, is meant to end.
CELL = 250

End = tuple[int, Vector, bool]  # its track's index, its point, and whether it searches for a partner


class Joined(NamedTuple):
    blocks: list[RecordBlock]
    across_cells: list[tuple[End, End]]
    near_misses: list[tuple[End, End]]


@query
def joined_tracks(files: Files, ends: tuple[Ends, ...], detached: frozenset[int], thorough: bool) -> Joined:
    joiner = Joiner(ends, True, detached, TRACK_TOLERANCE)
    near_misses = joiner.near_misses(NEAR_MISS) if thorough else []
    return Joined(joiner.joined(), joiner.across_cells(CELL), near_misses)


@query
def joined_wires(files: Files, ends: tuple[Ends, ...]) -> list[RecordBlock]:
    return Joiner(ends, False, (), WIRE_TOLERANCE).joined()


def join_tracks(tables: Tables, thorough: bool, diagnostics: Diagnostics) -> None:
    table, anchors = tables["track"], tables["anchor"]
    detached = frozenset(
        index
        for index, track in table.marked()
        if track.track_type == "turntable" and not _is_early(anchors, track.anchor)
    )
    joined = joined_tracks(tables.files, _ends_of(table), detached, thorough)
    table.blocks[: table.early_groups] = joined.blocks
    for (earlier, _, _), (later, point, _) in joined.across_cells:
        message = (
            f"this track meets the one at {where(table.source(earlier))} across the border of a 250 m cell; "
            "they are joined here, but the game leaves them apart"
        )
        diagnostics.warning("joint-on-cell-border", table.source(later), message, point)
    for (earlier, point, searches), (later, other, other_searches) in joined.near_misses:
        if _is_stub(table, earlier) or _is_stub(table, later):
            continue
        gap, neighbour = dist(point, other), where(table.source(earlier))
        cause = "only ends within 2 cm" if searches or other_searches else "no two switches"
        message = f"this track ends {gap:.3f} m from the one at {neighbour}; the game joins {cause}"
        diagnostics.warning("near-miss", table.source(later), message, other)


def join_wires(tables: Tables) -> None:
    table = tables["traction"]
    table.blocks[: table.early_groups] = joined_wires(tables.files, _ends_of(table))


def _ends_of(table: Table) -> tuple[Ends, ...]:
    """Joints name the final ids, so a block in which one has changed is looked at anew."""
    table.settle()
    return tuple(
        [
            group.ends if group.ends and block is group.block else Ends.of(block, table.kind == "track")
            for group, block in zip(table.groups[: table.early_groups], table.blocks, strict=False)
        ]
    )


def _is_stub(table: Table, index: int) -> bool:
    """It is measured from above, since a buffer stop's track often rises steeply."""
    return all(dist(path.start[::2], path.end[::2]) <= STUB for path in table.record(index).paths)


def _is_early(table: Table, id: str | None) -> bool:
    index = table.names.first(id) if id else None
    return index is not None and index < table.early
