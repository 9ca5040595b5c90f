#!/usr/bin/env python3
"""Time an Open Rails route to `playable` through a real daemon, and a traveller on its track.

    routes.py INSTALLATION [--entry ROUTES/OR_DK24/DK24.trk]

Each load has a new daemon, and is timed from the request until the client has decoded every record.
A cold load has no twins and a warm one has them all. They go to a temporary folder. Exits 1 if a
median misses its target.
"""

import argparse
import asyncio
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from loaderd.client import connect
from loaderd.track import TrackGraph, Traveller

COLD_TARGET, WARM_TARGET, MOVES_TARGET = 3.0, 0.5, 200_000
MOVES = 200_000
STEP = 0.5  # metres: one frame at 60 Hz and 108 km/h
START_TIMEOUT = 30


@contextmanager
def serving(root: Path, folder: Path) -> Iterator[Path]:
    socket = folder / "socket"
    socket.unlink(missing_ok=True)
    flags = ["--no-watch", "--socket", socket, "--cache-dir", folder / "cache"]
    daemon = subprocess.Popen(
        [sys.executable, "-m", "loaderd", "serve", root, *flags], stderr=subprocess.DEVNULL
    )
    try:
        deadline = time.monotonic() + START_TIMEOUT
        while not socket.exists():
            if daemon.poll() is not None or time.monotonic() > deadline:
                sys.exit("the daemon did not start")
            time.sleep(0.05)
        time.sleep(0.05)
        yield socket
    finally:
        daemon.terminate()
        daemon.wait()


async def time_to_playable(socket: Path, entry: str) -> tuple[float, list[dict]]:
    async with connect(socket) as client:
        start = time.perf_counter()
        load = await client.load(entry)
        await load.playable()
        return time.perf_counter() - start, list(load.records.values())


def moves_a_second(graph: TrackGraph, with_position: bool) -> float:
    """Run to and fro from the longest track, turning round at each dead end."""
    traveller = Traveller(graph, max(graph.tracks, key=lambda id: graph.tracks[id].paths[0].length))
    start = time.perf_counter()
    for _ in range(MOVES):
        if traveller.move(STEP):
            traveller.reverse()
        if with_position:
            _ = traveller.position
    return MOVES / (time.perf_counter() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("installation", type=Path, help="the folder that holds ROUTES")
    parser.add_argument("--entry", default="ROUTES/OR_DK24/DK24.trk")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if not (options.installation / options.entry).is_file():
        parser.error(f"{options.installation / options.entry} does not exist")

    cold, warm = [], []
    for _ in range(options.runs):
        with tempfile.TemporaryDirectory() as folder:
            for times in (cold, warm):
                with serving(options.installation, Path(folder)) as socket:
                    seconds, records = asyncio.run(time_to_playable(socket, options.entry))
                times.append(seconds)
    graph = TrackGraph.from_records(records)
    sections = sum(len(track.paths[0].sections or ()) for track in graph.tracks.values())
    moves, located = (
        median(moves_a_second(graph, each) for _ in range(options.runs)) for each in (False, True)
    )

    print(f"{options.entry}: {len(records):,} records, {sections:,} sections")
    print(f"cold playable        {median(cold):12.3f} s   target {COLD_TARGET} s")
    print(f"warm playable        {median(warm):12.3f} s   target {WARM_TARGET} s")
    print(f"moves                {moves:12,.0f} /s  target {MOVES_TARGET:,} /s")
    print(f"moves with position  {located:12,.0f} /s")
    return int(median(cold) > COLD_TARGET or median(warm) > WARM_TARGET or moves < MOVES_TARGET)


if __name__ == "__main__":
    sys.exit(main())
