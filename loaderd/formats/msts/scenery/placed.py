"""The visual pass of a route: the shapes that its world files place, as `models` chunks."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from math import floor
from pathlib import Path
from typing import NamedTuple

from loaderd.formats.interface import Files, stored_query
from loaderd.formats.msts.scenery.folders import Folders, unusable_file
from loaderd.formats.msts.scenery.grid import Cell, cell_named, centre_of, world_name
from loaderd.formats.msts.scenery.objects import CODEC, ShapeObject, TileObjects, open_world
from loaderd.scene.chunks import TILE_SIZE, Chunk, Columns, bounds_of, pack_chunk
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Place
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.records import Vector, pack

MAX_MODELS = 2048  # in one chunk
UNSCALED = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class WorldFile:
    world: TileObjects = field(default_factory=TileObjects)
    file: str = ""
    diagnostics: tuple[Diagnostic, ...] = ()


class PlacedShape(NamedTuple):
    mesh: str
    position: Vector
    shape: ShapeObject


def world_cells(files: Files, folders: Folders) -> list[Cell]:
    return sorted(set(filter(None, map(cell_named, folders.listing(files, "WORLD", ".w")))))


def prefetch_worlds(files: Files, folders: Folders, cells: list[Cell]) -> None:
    files.prefetch(folders.route, (f"WORLD/{world_name(cell)}" for cell in cells), CODEC)


def read_world(files: Files, folders: Folders, cell: Cell) -> WorldFile:
    """A tile without a world file is empty."""
    name = world_name(cell)
    path, faults = folders.route / "WORLD" / name, list[Diagnostic]()
    try:
        if not (found := files.find(folders.route, f"WORLD/{name}")):
            return WorldFile()
        path = found
        if changes := folders.lookup(files, folders.in_route("WORLD/OpenRails", name)):
            world, faults = _overridden(files, path, changes)
        else:
            world = files.twin(path, CODEC)
    except LoadError as error:
        return WorldFile(diagnostics=(unusable_file(path, error, "nothing stands on its tile"),))
    source, diagnostics = Place(path_text(path), 1), Diagnostics(faults)
    for message, line in world.left_out:
        diagnostics.warning("object-left-out", source.at_line(line), message)
    if world.fault:
        diagnostics.add(unusable_file(path, LoadError(*world.fault), "only the objects before that are read"))
    return WorldFile(world, source.file, tuple(diagnostics))


def _overridden(files: Files, path: Path, changes: Path) -> tuple[TileObjects, list[Diagnostic]]:
    """Read a world file with its Open Rails overrides. No twin is used, as a twin has only one source."""
    from loaderd.formats.msts.scenery.world import Objects, world_of

    objects, faults = Objects(files.read(path)), []
    try:
        overrides = Objects(files.read(changes))
        if overrides.fault:
            raise overrides.fault
        objects.override(overrides)
    except LoadError as error:
        faults.append(unusable_file(changes, error, "it overrides nothing"))
    return open_world(memoryview(pack(world_of(objects)))), faults


def models_on(files: Files, folders: Folders, cell: Cell, world: TileObjects) -> Iterator[PlacedShape]:
    east, _, south = centre_of(cell)
    meshes: dict[tuple[str, bool], str] = {}
    for shape in world.shapes:
        if (written := (shape.file, shape.is_global)) not in meshes:
            meshes[written] = folders.first_existing(files, folders.shape_name(*written))
        x, y, z = shape.position
        yield PlacedShape(meshes[written], (east + x, y, south + z), shape)


@dataclass(frozen=True)
class Placed:
    chunks: list[Chunk]
    file: str
    lines: Mapping[str, "array[int]"]  # of each chunk's rows, by its key
    diagnostics: tuple[Diagnostic, ...]


@stored_query
def placed_on(files: Files, folders: Folders, cell: Cell) -> Placed:
    """A chunk's key starts with its world file's name."""
    source = read_world(files, folders, cell)
    tiles: defaultdict[tuple[int, int], list[PlacedShape]] = defaultdict(list)
    for model in models_on(files, folders, cell, source.world):
        tiles[floor(model.position[0] / TILE_SIZE), floor(model.position[2] / TILE_SIZE)].append(model)
    chunks, lines = [], {}
    for (x, z), models in sorted(tiles.items()):
        origin = (x + 0.5) * TILE_SIZE, 0.0, (z + 0.5) * TILE_SIZE
        for first in range(0, len(models), MAX_MODELS):
            key = f"{world_name(cell)}|models|{x},{z}|{first // MAX_MODELS}"
            rows = models[first : first + MAX_MODELS]
            chunks.append(_chunk(key, origin, rows))
            lines[key] = array("i", [model.shape.line for model in rows])
    return Placed(chunks, source.file, lines, source.diagnostics)


def locate(files: Files, folders: Folders, key: str, index: int) -> Place | None:
    if cell := cell_named(key.partition("|")[0]):
        placed = placed_on(files, folders, cell)
        if 0 <= index < len(placed.lines.get(key, ())):
            return Place(placed.file, placed.lines[key][index])
    return None


def _chunk(key: str, origin: Vector, models: list[PlacedShape]) -> Chunk:
    meshes: dict[str, int] = {}
    indexes = array("H", [meshes.setdefault(model.mesh, len(meshes)) for model in models])
    positions = [model.position for model in models]
    columns: Columns = {
        "position": ("f4", 3, _floats([(x - origin[0], y, z - origin[2]) for x, y, z in positions])),
        "angles": ("f4", 3, _floats([model.shape.angles for model in models])),
        "mesh": ("u2", 1, indexes.tobytes()),
    }
    if any(model.shape.scale != UNSCALED for model in models):
        columns["scale"] = "f4", 3, _floats([model.shape.scale for model in models])
    bounds = bounds_of(positions)
    tables = {"meshes": list(meshes)}
    return pack_chunk(
        key, "models", origin=origin, bounds=bounds, count=len(models), columns=columns, tables=tables
    )


def _floats(vectors: list[Vector]) -> bytes:
    return array("f", list(chain.from_iterable(vectors))).tobytes()
