"""Lists and builds the generated meshes: terrain, water, track, forests and transfers.

Their names are `@kind/x/z` by their tile, and `@terrain/x/z/quarter`.
"""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from loaderd.assets.types import Mesh
from loaderd.formats.catalogue import Generated, Piece
from loaderd.formats.interface import Files
from loaderd.formats.msts.records import RouteSection
from loaderd.formats.msts.scenery.cover import extent_of, forest_mesh, transfer_mesh
from loaderd.formats.msts.scenery.folders import Folders
from loaderd.formats.msts.scenery.grid import Cell, centre_of
from loaderd.formats.msts.scenery.ground import Ground, TerrainTile, read_terrain
from loaderd.formats.msts.scenery.objects import Footprint, TileObjects
from loaderd.formats.msts.scenery.patches import Patches, terrain_mesh, water_mesh
from loaderd.formats.msts.scenery.placed import read_world
from loaderd.formats.msts.scenery.profiles import profile_of
from loaderd.formats.msts.scenery.track import track_mesh
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError
from loaderd.scene.records import Vector
from loaderd.track.geometry import section_point
from loaderd.track.records import Section

NAME = re.compile(r"@(terrain|water|track|forest|transfer)/(-?[0-9]{1,7})/(-?[0-9]{1,7})(?:/([0-3]))?")
TRACK_MARGIN = 5.0  # metres beside its middle that the bounds of track allow for

SectionsByTile = Callable[
    [Cell], Sequence[RouteSection]
]  # gives the track database's sections that start on a tile


def list_pieces(files: Files, folders: Folders, cell: Cell, laid: SectionsByTile) -> Generated:
    world = read_world(files, folders, cell).world
    terrain, diagnostics = read_terrain(files, folders, cell)
    pieces = list(_ground_pieces(terrain, cell)) if terrain else []
    if sections := _sections(files, folders, cell, world, laid):
        diagnostics += profile_of(files, folders).diagnostics
        points = [end for each in sections for end in (each.start, section_point(each, each.length)[0])]
        bulge = max(min(each.length / 2, each.length**2 * abs(each.curvature) / 8) for each in sections)
        pieces.append(_piece("track", cell, points, TRACK_MARGIN + bulge))
    if forests := [forest for forest in world.forests if forest.population]:
        tallest = max(max(forest.tree_size) * max(forest.scales) for forest in forests)
        pieces.append(
            _piece("forest", cell, _corners([each.footprint for each in forests], terrain), tallest)
        )
    if world.transfers:
        pieces.append(
            _piece("transfer", cell, _corners([each.footprint for each in world.transfers], terrain), 1)
        )
    return Generated(pieces, diagnostics)


def make_piece(files: Files, folders: Folders, name: str, laid: SectionsByTile) -> Mesh:
    if not (match := NAME.fullmatch(name)):
        raise LoadError("not_found", f"there is no mesh {quoted(name)}")
    kind, cell, ground = match[1], (int(match[2]), int(match[3])), Ground(files, folders)
    if kind in ("terrain", "water"):
        if not (terrain := ground.terrain(cell)):
            return Mesh()
        patches = Patches(terrain, cell, int(match[4]) if match[4] else None)
        return terrain_mesh(ground, patches) if kind == "terrain" else water_mesh(patches)
    world = read_world(files, folders, cell).world
    if kind == "track":
        return track_mesh(profile_of(files, folders).profile, _sections(files, folders, cell, world, laid))
    if kind == "forest":
        return forest_mesh(ground, cell, world.forests)
    return transfer_mesh(ground, cell, world.transfers)


def _ground_pieces(terrain: TerrainTile, cell: Cell) -> Iterator[Piece]:
    for quarter in range(4):
        patches = Patches(terrain, cell, quarter)
        if len(drawn := patches.drawn()):
            bounds = patches.bounds(drawn, terrain.heights)
            yield Piece(f"@terrain/{cell[0]}/{cell[1]}/{quarter}", "terrain", patches.origin, bounds)
    patches = Patches(terrain, cell)
    if len(flooded := patches.flooded()) and (levels := terrain.description.water) is not None:
        yield Piece(f"@water/{cell[0]}/{cell[1]}", "water", patches.origin, patches.bounds(flooded, levels))


def _piece(kind: str, cell: Cell, points: Sequence[Vector], margin: float) -> Piece:
    """`points` are measured from the tile's centre."""
    origin = centre_of(cell)
    in_world = np.array(points) + origin
    low, high = (in_world.min(axis=0) - margin).tolist(), (in_world.max(axis=0) + margin).tolist()
    return Piece(f"@{kind}/{cell[0]}/{cell[1]}", kind, origin, (tuple(low), tuple(high)))


def _corners(footprints: Sequence[Footprint], terrain: TerrainTile | None) -> list[Vector]:
    heights = [footprint.centre[1] for footprint in footprints]
    if terrain:
        heights += terrain.heights.min(), terrain.heights.max()
    levels = min(heights), max(heights)
    return [
        (x, y, z) for footprint in footprints for (x, z), y in zip(extent_of(footprint), levels, strict=True)
    ]


def _sections(
    files: Files, folders: Folders, cell: Cell, world: TileObjects, laid: SectionsByTile
) -> list[Section]:
    """Return a tile's dynamic track, and the sections of the track database that nothing else draws."""
    sections = [section for track in world.tracks for section in track.sections]
    east, _, south = centre_of(cell)
    drawn: dict[Cell, _Drawn] = {}
    for section in laid(cell):
        x, z, uid = section.world_object
        if (x, z) not in drawn:
            drawn[x, z] = _Drawn(
                files, folders, world if (x, z) == cell else read_world(files, folders, (x, z)).world
            )
        if uid not in drawn[x, z]:
            start = section.start[0] - east, section.start[1], section.start[2] - south
            sections.append(Section(start, section.forward, section.right, section.length, section.curvature))
    return sections


class _Drawn:
    """The `UiD`s that a tile draws itself: its dynamic track, and its shapes whose files exist."""

    def __init__(self, files: Files, folders: Folders, world: TileObjects) -> None:
        self._files, self._folders = files, folders
        self._dynamic = {track.uid for track in world.tracks}
        self._shapes = {shape.uid: shape for shape in world.shapes}

    def __contains__(self, uid: int) -> bool:
        if shape := uid not in self._dynamic and self._shapes.get(uid):
            name = self._folders.shape_name(shape.file, shape.is_global)
            return self._folders.lookup(self._files, name) is not None
        return uid in self._dynamic
