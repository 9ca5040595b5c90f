#!/usr/bin/env python3
"""Time the reading and spawning of truckfiles, and how it grows with their size.

    trucks.py [FILE...]

Exits 1 if a given file takes over 100 ms, or if a beam costs over twice as much in the largest
generated truck as in the smallest.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from loaderd.truck import Truck

TARGET = 0.1
MAX_GROWTH = 2.0
SIZES = (1_000, 10_000, 100_000)
BEAMS_PER_NODE = 8


def best(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def lattice(beams: int) -> str:
    nodes = beams // BEAMS_PER_NODE
    lines = ["Lattice", "globals", "10000, 0", "nodes"]
    lines += (f"{n}, {n // 25 * 0.4:.2f}, {n // 5 % 5 * 0.4:.2f}, {n % 5 * 0.4:.2f}" for n in range(nodes))
    lines.append("beams")
    for beam in range(beams):
        if beam % 200 == 0:
            lines += [f"set_beam_defaults {1 + beam // 200 % 7}000000, 9000", f";grp:part {beam // 200}"]
        node, step = divmod(beam, BEAMS_PER_NODE)
        lines.append(f"{node}, {(node + 1 + 3 * step) % nodes}" + (", i" if step % 2 else ""))
    return "\n".join([*lines, "end", ""])


def measure(path: Path, runs: int) -> float:
    """Print one line of the table, and return the time to read and spawn."""
    truck = Truck.load(path)
    beams = len(truck.spawn().beams)
    loading = best(lambda: Truck.load(path).spawn(), runs)
    times = loading, best(truck.to_bytes, 1), best(truck.formatted, 1)
    each = f"{loading / beams * 1e6:.1f}" if beams else "-"
    print(f"{path.name[-32:]:32} {beams:>8,} {each:>10}", *(f"{seconds * 1000:>15.1f}" for seconds in times))
    return loading


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="*")
    files = parser.parse_args().files

    print(f"{'':32} {'beams':>8} {'us a beam':>10} {'read+spawn ms':>15} {'save ms':>15} {'format ms':>15}")
    slow = [path for path in files if measure(path, runs=7) > TARGET]
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            path = Path(folder, f"lattice-{size}.truck")
            path.write_text(lattice(size))
            costs.append(measure(path, runs=3) / size)
    growth = costs[-1] / costs[0]
    print(f"A beam costs {growth:.2f} times as much among {SIZES[-1]:,} as among {SIZES[0]:,}.")
    for path in slow:
        print(f"{path} misses the target of {TARGET * 1000:.0f} ms.")
    return int(bool(slow) or growth > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
