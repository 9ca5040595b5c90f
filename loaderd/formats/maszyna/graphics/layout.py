"""The tracks and wires of a scene, read from its records as they are sent, and sorted into tiles."""

from collections import defaultdict
from collections.abc import Mapping
from math import floor
from typing import NamedTuple

from msgspec import Struct
from msgspec.msgpack import Decoder

from loaderd.formats.catalogue import Piece, Tile
from loaderd.formats.maszyna.grammar.tracks import Look
from loaderd.scene.chunks import TILE_SIZE, bounds_of
from loaderd.scene.records import Vector
from loaderd.track.records import TrackPath

KINDS = {"rail": "track", "road": "roads", "water": "rivers"}  # of pieces, by a track's category
WIRES = "wires"
TORN_DOWN = 128  # a bit of a wire's damage


class DrawnTrack(Struct, frozen=True, gc=False):
    id: str
    track_type: str
    category: str
    paths: tuple[TrackPath, ...]
    state: int | None
    width: float
    look: Look | None
    trackbed: str | None
    rail_profile: str | None


class DrawnWire(Struct, frozen=True, gc=False):
    start: Vector
    end: Vector
    carrier_start: Vector
    carrier_end: Vector
    sag: float
    spans: int
    wires: int
    wire_offset: float
    material: str | None
    damage: int
    visible: bool


class PieceContents(NamedTuple):
    """The tracks or wires that one generated mesh is made from."""

    piece: Piece
    tracks: list[DrawnTrack]
    wires: list[DrawnWire]


class TrackLayout:
    def __init__(self, records: Mapping[str, bytes]) -> None:
        tracks, wires = Decoder(DrawnTrack), Decoder(DrawnWire)
        self.tracks = {
            id: tracks.decode(records[id]) for id in records if id.startswith(("track:", "track#"))
        }
        members: defaultdict[tuple[str, int, int], tuple[list[DrawnTrack], list[DrawnWire]]] = defaultdict(
            lambda: ([], [])
        )
        for track in self.tracks.values():
            if track.look and track.track_type != "tributary":
                path = track.paths[0]
                members[KINDS[track.category], *_tile_between(path.start, path.end)][0].append(track)
        for wire in (
            wires.decode(records[id]) for id in records if id.startswith(("traction:", "traction#"))
        ):
            if wire.visible and wire.wires > 0 and not wire.damage & TORN_DOWN:
                members[WIRES, *_tile_between(wire.start, wire.end)][1].append(wire)

        self.groups: dict[str, PieceContents] = {}  # by the name of their mesh
        self.pieces: dict[str, list[Piece]] = {}  # by the name of their tile
        for (kind, x, z), (its_tracks, its_wires) in sorted(members.items()):
            origin = (x + 0.5) * TILE_SIZE, 0.0, (z + 0.5) * TILE_SIZE
            piece = Piece(f"@{kind}/{x}/{z}", kind, origin, _bounds(its_tracks, its_wires))
            self.groups[piece.mesh] = PieceContents(piece, its_tracks, its_wires)
            self.pieces.setdefault(f"{x}/{z}", []).append(piece)
        self.tiles = [_tile(name, pieces) for name, pieces in self.pieces.items()]


def points_of(path: TrackPath) -> tuple[Vector, Vector, Vector, Vector]:
    return path.bezier.points if path.bezier else (path.start, path.start, path.end, path.end)


def _tile_between(start: Vector, end: Vector) -> tuple[int, int]:
    return floor((start[0] + end[0]) / 2 / TILE_SIZE), floor((start[2] + end[2]) / 2 / TILE_SIZE)


def _bounds(tracks: list[DrawnTrack], wires: list[DrawnWire]) -> tuple[Vector, Vector]:
    """A curve stays within its control points, and what is drawn stays within `reach` of the curve."""
    points = [point for track in tracks for path in track.paths for point in points_of(path)]
    points += (
        point for wire in wires for point in (wire.start, wire.end, wire.carrier_start, wire.carrier_end)
    )
    reach = max([*map(_reach, tracks), *(abs(wire.wire_offset) + 2 * abs(wire.sag) for wire in wires)])
    (x1, y1, z1), (x2, y2, z2) = bounds_of(points)
    return (x1 - reach, y1 - reach, z1 - reach), (x2 + reach, y2 + reach, z2 + reach)


def _reach(track: DrawnTrack) -> float:
    assert track.look
    return (
        abs(track.width) / 2
        + abs(track.look.side_width)
        + abs(track.look.slope_width)
        + abs(track.look.height)
        + 1
    )


def _tile(name: str, pieces: list[Piece]) -> Tile:
    xs, _, zs = zip(*(corner for piece in pieces for corner in piece.bounds), strict=True)
    return Tile(name, (min(xs), min(zs)), (max(xs), max(zs)))
