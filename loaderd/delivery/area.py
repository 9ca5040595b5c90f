"""Limits a scene's chunks to a radius around the client's focus, and adds those of generated meshes."""

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import dist, hypot, inf
from typing import NamedTuple

import msgspec

from loaderd.delivery.catalogues import catalogue_of
from loaderd.formats.catalogue import Catalogue, Piece, Tile
from loaderd.formats.interface import Infrastructure, Visuals
from loaderd.loading.scenes import Scene
from loaderd.loading.snapshot import Changes, Inputs, Snapshot
from loaderd.scene.chunks import Chunk, Columns, pack_chunk
from loaderd.scene.diagnostics import Place
from loaderd.scene.records import Vector

EVERY_DISTANCE = 0.0, -1.0  # as a view range


class Rectangle(NamedTuple):
    low: tuple[float, float]  # x and z
    high: tuple[float, float]

    @classmethod
    def under(cls, low: Sequence[float], high: Sequence[float]) -> "Rectangle":
        return cls((low[0], low[2]), (high[0], high[2]))

    def distance_from(self, point: Vector) -> float:
        (west, north), (east, south), (x, _, z) = self.low, self.high, point
        return hypot(max(west - x, 0, x - east), max(north - z, 0, z - south))


class FocusArea:
    """The circle around one load's focus.

    It caches only the tiles that touch the circle. `narrow` and `changes` read files, so they must not run on
    the event loop.
    """

    def __init__(self, new_snapshot: Callable[[], Snapshot], radius: float | None, generated: bool) -> None:
        self.position: Vector | None = None  # None stands for the scene's start.
        self.names: set[str] = set()  # of the files that the cached tiles depend on
        self._new_snapshot = new_snapshot
        self._radius = inf if radius is None else radius
        self._generated = generated
        self._whole: Scene | None = None
        self._centre: Vector | None = None
        self._gaps: list[float] = []  # between the circle's edge and each tile or chunk
        self._min_gap = 0.0  # the least gap: a shorter move of the focus changes nothing
        self._catalogue: Catalogue | None = None
        self._listing: tuple[Sequence[Tile], Inputs] | None = None
        self._tiles: dict[Tile, tuple[Visuals, Inputs]] = {}

    @property
    def is_unfiltered(self) -> bool:
        return self._radius == inf and not self._generated

    @property
    def has_moved(self) -> bool:
        """Tell whether the focus has moved far enough for a chunk to enter or leave the circle."""
        centre, position = self._centre, self.position
        return bool(centre and position and centre != position and dist(centre, position) >= self._min_gap)

    def narrow(self, scene: Scene) -> Scene:
        """Return the scene with only this area's chunks, or the scene itself if nothing is filtered."""
        if self.is_unfiltered:
            return scene
        whole, self._gaps, self._min_gap = whole_of(scene), [], 0.0
        centre = self._centre = self.position or whole.infrastructure.start
        catalogue, self._whole = catalogue_of(whole, self._whole), whole
        by_tile = catalogue.is_tiled and self._radius < inf
        passes = [] if by_tile else [self._near(whole.visuals(), centre)]
        if by_tile or self._generated:
            passes += self._read_tiles(catalogue, centre, by_tile)
        self._min_gap = min(self._gaps, default=inf)
        chunks = [chunk for visuals in passes for chunk in visuals.chunks]
        diagnostics = [diagnostic for visuals in passes for diagnostic in visuals.diagnostics]
        narrowed = Scene(whole.request, whole.snapshot, _Narrowed(whole, Visuals(chunks, diagnostics)))
        narrowed.visuals()
        return narrowed

    def changes(self, now: Snapshot) -> Changes:
        return {
            path: gone for inputs in self._all_inputs() for path, gone in now.changes_since(inputs).items()
        }

    def _reaches(self, distance: float) -> bool:
        self._gaps.append(abs(distance - self._radius))
        return distance <= self._radius

    def _near(self, visuals: Visuals, centre: Vector) -> Visuals:
        chunks = [chunk for chunk in visuals.chunks if self._reaches(_distance(chunk, centre))]
        return Visuals(chunks, visuals.diagnostics)

    def _all_inputs(self) -> list[Inputs]:
        return [inputs for _, inputs in (self._listing, *self._tiles.values())] if self._listing else []

    def _read_tiles(self, catalogue: Catalogue, centre: Vector, placed: bool) -> list[Visuals]:
        known = self._tiles if catalogue is self._catalogue else {}
        now = self._new_snapshot()
        if not self._listing or catalogue is not self._catalogue or now.changes_since(self._listing[1]):
            self._listing = catalogue.tiles(files := self._new_snapshot()), files.inputs()
        tiles = {}
        for tile in self._listing[0]:
            if not self._reaches(Rectangle(tile.low, tile.high).distance_from(centre)):
                continue
            if tile in known and not now.changes_since(known[tile][1]):
                tiles[tile] = known[tile]
            else:
                fresh = self._new_snapshot()
                tiles[tile] = self._read_tile(catalogue, fresh, tile, placed), fresh.inputs()
                files = fresh  # Holding it keeps results cached that the next tile may share.
        self._catalogue, self._tiles = catalogue, tiles
        self.names = {name for inputs in self._all_inputs() for name in inputs.names}
        return [visuals for visuals, _ in tiles.values()]

    def _read_tile(self, catalogue: Catalogue, files: Snapshot, tile: Tile, placed: bool) -> Visuals:
        visuals = catalogue.placed(files, tile) if placed else Visuals()
        if not self._generated:
            return visuals
        generated = catalogue.generated(files, tile)
        chunks = [*visuals.chunks, *map(_chunk_of, generated.pieces)]
        return Visuals(chunks, [*visuals.diagnostics, *generated.diagnostics])


def whole_of(scene: Scene) -> Scene:
    return scene.linked.whole if isinstance(scene.linked, _Narrowed) else scene


@dataclass(frozen=True)
class _Narrowed:
    """Implements `Linked`."""

    whole: Scene
    near: Visuals

    @property
    def infrastructure(self) -> Infrastructure:
        return self.whole.infrastructure

    def visuals(self) -> Visuals:
        return self.near

    def visual_nodes(self) -> Iterator[Mapping[str, object]]:
        return self.whole.linked.visual_nodes()

    def locate_record(self, id: str) -> Place | None:
        return self.whole.linked.locate_record(id)

    def locate_row(self, key: str, index: int) -> Place | None:
        return self.whole.linked.locate_row(key, index)


class _Bounded(msgspec.Struct):
    bounds: tuple[Vector, Vector]
    ranges: list[tuple[float, float]] = []


_decode_bounds = msgspec.msgpack.Decoder(_Bounded).decode


def _distance(chunk: Chunk, point: Vector) -> float:
    """A model whose view range starts below 0 is terrain, which may reach anywhere."""
    head = _decode_bounds(chunk.head)
    is_terrain = any(near < 0 for near, _ in head.ranges)
    return 0.0 if is_terrain else Rectangle.under(*head.bounds).distance_from(point)


def _chunk_of(piece: Piece) -> Chunk:
    """Return a chunk of one model, so that a client draws a generated mesh like any other."""
    x, y, z = piece.origin
    columns: Columns = {
        "position": ("f4", 3, struct.pack("<3f", 0, y, 0)),
        "angles": ("f4", 3, bytes(12)),
        "mesh": ("u2", 1, bytes(2)),
        "range": ("u2", 1, bytes(2)),
    }
    tables = {"meshes": [piece.mesh], "ranges": [EVERY_DISTANCE], "generated": piece.kind}
    return pack_chunk(
        piece.mesh, "models", origin=(x, 0.0, z), bounds=piece.bounds, count=1, columns=columns, tables=tables
    )
