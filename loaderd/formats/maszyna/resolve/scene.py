"""From a scene's definitions to its records."""

from pathlib import Path

from loaderd.formats.interface import Files, Request
from loaderd.formats.maszyna.grammar.directives import CAMERAS
from loaderd.formats.maszyna.groups import Batch
from loaderd.formats.maszyna.resolve.blame import MissingIncludes
from loaderd.formats.maszyna.resolve.checks import check_overlaps, check_power_sections, check_repeats
from loaderd.formats.maszyna.resolve.consists import gather_trains
from loaderd.formats.maszyna.resolve.duplicates import bind_events
from loaderd.formats.maszyna.resolve.joins import join_tracks, join_wires
from loaderd.formats.maszyna.resolve.references import References
from loaderd.formats.maszyna.resolve.sections import gather_sections
from loaderd.formats.maszyna.resolve.tables import NEVER_SENT, Tables
from loaderd.formats.maszyna.stock import Stock
from loaderd.formats.maszyna.trains import place_trains
from loaderd.scene.diagnostics import Diagnostics
from loaderd.scene.records import ORIGIN, Vector

OWN_RULES = ("event", "isolated", "trainset", *NEVER_SENT)
LAST_ONE_COUNTS = ("time", "sky", "atmo")


def resolve(
    files: Files,
    request: Request,
    game: Path,
    batches: list[Batch],
    diagnostics: Diagnostics,
    lost_parameters: dict[str, str],
) -> Tables:
    tables = Tables(files, batches)
    for table in list(tables.values()):
        if table.kind not in OWN_RULES:
            table.bind_to_last(diagnostics)
    bind_events(tables, diagnostics)

    join_tracks(tables, request.thorough, diagnostics)
    join_wires(tables)
    gather_sections(tables, diagnostics)
    missing = MissingIncludes(diagnostics, lost_parameters)
    References(tables, diagnostics, missing, suggestions=1000 if request.thorough else 10).check()
    stock = Stock(files, game, diagnostics, request.thorough)
    consists = gather_trains(tables, diagnostics)
    place_trains(stock, tables, consists, diagnostics)
    if request.thorough:
        check_power_sections(tables, diagnostics)
        check_repeats(tables, diagnostics)
        check_overlaps(tables, consists, diagnostics)

    _number_cameras(tables)
    for kind in LAST_ONE_COUNTS:
        for index in range(tables[kind].count - 1):
            tables[kind].amend(index, superseded=True)
    return tables


def start_of(tables: Tables) -> Vector:
    """Return where play starts: at camera 0, or else at the first camera, vehicle or track."""
    usable = [camera for camera in tables["camera"].records() if camera.index < CAMERAS]
    zeros = [camera for camera in usable if camera.index == 0]  # A later one replaces an earlier one.
    cameras = (camera.position for camera in zeros[-1:] + usable)
    vehicles = filter(None, (tables["dynamic"].record(at).position for at in range(tables["dynamic"].count)))
    tracks = (group.record(0).paths[0].start for group in tables["track"].groups)
    return next(cameras, None) or next(vehicles, None) or next(tracks, ORIGIN)


def _number_cameras(tables: Tables) -> None:
    cameras, last = tables["camera"], -1
    for at, camera in enumerate(cameras.records()):
        index = camera.index or 0
        if index < CAMERAS:
            last = index = last + 1 if index < 0 else index
        cameras.amend(at, index=index)
