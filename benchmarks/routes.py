"""A real Open Rails route to `playable` through a daemon, and a traveller on its track.

Each load has a new daemon, and is timed from the request until the client has decoded every record.
A cold load has no twins and a warm one has them all. They go to a temporary folder.
"""

import asyncio
import math
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness.daemon import serving
from benchmarks.harness.figures import Figure
from benchmarks.harness.outcomes import WrongResult, expect
from benchmarks.harness.settings import Settings
from benchmarks.harness.stored import remove_stored_results
from loaderd.client import DaemonError, connect
from loaderd.track import TrackGraph, Traveller

ROUTE = "msts/ROUTES/OR_DK24/DK24.trk"
SECTIONS = 18_562
COLD_TARGET, WARM_TARGET, MOVES_TARGET = 3.0, 0.5, 200_000
MOVES = 200_000
CHECKED_MOVES = 2000
STEP = 0.5  # metres: one frame at 60 Hz and 108 km/h


async def time_to_playable(socket: Path, entry: Path) -> tuple[float, list[dict]]:
    try:
        async with connect(socket) as client:
            start = time.perf_counter()
            load = await client.load(str(entry))
            await load.playable()
            return time.perf_counter() - start, list(load.records.values())
    except DaemonError as error:
        raise WrongResult(f"error {error.code}: {error}") from None


def on_longest_track(graph: TrackGraph) -> Traveller:
    return Traveller(graph, max(graph.tracks, key=lambda id: graph.tracks[id].paths[0].length))


def moves_a_second(graph: TrackGraph, moves: int, with_position: bool) -> float:
    """Run to and fro, turning round at each dead end."""
    traveller = on_longest_track(graph)
    start = time.perf_counter()
    for _ in range(moves):
        if traveller.move(STEP):
            traveller.reverse()
        if with_position:
            _ = traveller.position
    return moves / (time.perf_counter() - start)


def check_moves(graph: TrackGraph) -> None:
    """The straight steps between the positions must add up to the distance moved."""
    traveller, distance = on_longest_track(graph), 0.0
    for _ in range(CHECKED_MOVES):
        before = traveller.position
        traveller.move(STEP)
        distance += math.dist(before, traveller.position)
    if not math.isclose(distance, CHECKED_MOVES * STEP, rel_tol=1e-2):
        raise WrongResult(f"the traveller covered {distance} m, expected {CHECKED_MOVES * STEP}")


def run(settings: Settings) -> Iterator[Figure]:
    entry = settings.real_file(ROUTE)
    cold, warm = [], []
    for _ in range(settings.runs):
        with tempfile.TemporaryDirectory() as cache:
            for times in (cold, warm):
                with serving(
                    settings.loaderd, entry.parents[2], "--no-watch", "--cache-dir", cache
                ) as daemon:
                    seconds, records = asyncio.run(time_to_playable(daemon.address, entry))
                times.append(seconds)
                remove_stored_results(cache)
                graph = TrackGraph.from_records(records)
                sections = sum(len(track.paths[0].sections or ()) for track in graph.tracks.values())
                expect("sections", sections, SECTIONS)
    yield Figure("from text, playable", median(cold), "s", at_most=COLD_TARGET, note=entry.name)
    yield Figure("from twins, playable", median(warm), "s", at_most=WARM_TARGET)

    check_moves(graph)
    for name, with_position, target in (("moves", False, MOVES_TARGET), ("moves with position", True, None)):
        rates = [moves_a_second(graph, settings.scaled(MOVES), with_position) for _ in range(settings.runs)]
        yield Figure(name, median(rates), "/s", at_least=target)
