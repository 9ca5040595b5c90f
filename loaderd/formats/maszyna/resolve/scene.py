"""From a scene's definitions to its records."""

from pathlib import Path
from typing import cast

from loaderd.formats.interface import Files, Request
from loaderd.formats.maszyna.batches import Batch
from loaderd.formats.maszyna.grammar.directives import Camera
from loaderd.formats.maszyna.grammar.tracks import SceneryTrack
from loaderd.formats.maszyna.resolve.consists import gather_trains
from loaderd.formats.maszyna.resolve.duplicates import bind_events
from loaderd.formats.maszyna.resolve.joins import join_tracks, join_wires
from loaderd.formats.maszyna.resolve.references import References
from loaderd.formats.maszyna.resolve.sections import gather_sections
from loaderd.formats.maszyna.resolve.tables import Tables
from loaderd.formats.maszyna.stock import Stock
from loaderd.formats.maszyna.trains import place_trains
from loaderd.scene.diagnostics import Diagnostics
from loaderd.scene.records import ORIGIN, Vector
from loaderd.track.records import Dynamic

OWN_RULES = ("event", "isolated", "trainset")
LAST_ONE_COUNTS = ("time", "sky", "atmo")


def resolve(
    files: Files, request: Request, game: Path, batches: list[Batch], diagnostics: Diagnostics
) -> Tables:
    tables = Tables(batches)
    for table in list(tables.values()):
        if table.kind not in OWN_RULES:
            table.bind_to_last(diagnostics)
    bind_events(tables, diagnostics)

    diagnostics.extend(join_tracks(files, request.entry, tables, request.thorough))
    diagnostics.extend(join_wires(files, request.entry, tables["traction"]))
    gather_sections(tables, diagnostics)
    References(tables, diagnostics, suggestions=1000 if request.thorough else 10).check()
    stock = Stock(files, game, diagnostics, request.thorough)
    diagnostics.extend(place_trains(files, request, stock, tables, gather_trains(tables, diagnostics)))

    _number_cameras(tables)
    for kind in LAST_ONE_COUNTS:
        for index in range(tables[kind].count - 1):
            tables[kind].amend(index, superseded=True)
    return tables


def start_of(tables: Tables) -> Vector:
    """Return where play starts: at the first camera, else the first vehicle, else the first track."""
    cameras = (camera.position for camera in cast(list[Camera], tables["camera"].records))
    vehicles = (each.position for each in cast(list[Dynamic], tables["dynamic"].records) if each.position)
    tracks = (cast(SceneryTrack, group.records[0]).paths[0].start for _, group in tables["track"].groups)
    return next(cameras, None) or next(vehicles, None) or next(tracks, ORIGIN)


def _number_cameras(tables: Tables) -> None:
    cameras, number = tables["camera"], -1
    for index, camera in enumerate(cast(list[Camera], cameras.records)):
        number = number + 1 if camera.index is None or camera.index < 0 else camera.index
        cameras.amend(index, index=number)
