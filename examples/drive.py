#!/usr/bin/env python3
"""Load a scenery or an activity from a running daemon, and drive its first train."""

import argparse
import asyncio
import math
import sys

from loaderd.client import DaemonError, connect
from loaderd.track import TrackGraph, Train


async def received_records(socket: str | None, file: str) -> dict[str, dict]:
    async with connect(socket) as client:
        load = await client.load(file, passes=["infrastructure"])
        await load.playable()
        return load.records


def first_train(records: dict[str, dict]) -> Train:
    graph = TrackGraph.from_records(records.values())
    for record in records.values():
        if record["kind"] == "trainset" and record["rear"]:
            return Train.from_records(graph, [records[id] for id in record["vehicles"]])
    sys.exit("this scene has no train on its tracks")


def drive(train: Train, speed: float, seconds: int) -> None:
    print(f"{len(train.cars)} vehicles, {train.length:.1f} m")
    for second in range(1, seconds + 1):
        left = train.move(speed)
        x, y, z = train.front.position  # A game would draw each of train.poses with its matrix.
        heading = math.degrees(train.front.heading)
        print(f"{second:4} s  {train.front.track}  at ({x:.2f}, {y:.2f}, {z:.2f})  heading {heading:.0f}")
        if left:
            print(f"the track ends, {abs(left):.2f} m short")
            break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="absolute, or relative to one of the daemon's roots")
    parser.add_argument("--socket")
    parser.add_argument("--speed", type=float, default=20, help="in m/s; negative to go backwards")
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    try:
        records = asyncio.run(received_records(options.socket, options.file))
    except (DaemonError, OSError) as error:
        sys.exit(f"cannot load {options.file}: {error}")
    drive(first_train(records), options.speed, options.seconds)


if __name__ == "__main__":
    main()
