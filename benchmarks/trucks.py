"""Reading and spawning truckfiles in this process: the largest real one, and generated ones of any size."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness.figures import Figure
from benchmarks.harness.outcomes import WrongResult, expect
from benchmarks.harness.settings import Settings
from loaderd.truck import Truck

NODE_COUNTS = "trucks/nodes.tsv"
TARGET = 100.0  # ms
MAX_GROWTH = 2.0  # times the cost of a beam, in the largest generated truck against the smallest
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


def reading(path: Path, runs: int) -> float:
    return best(lambda: Truck.load(path).spawn(), runs)


def writing(path: Path, truck: Truck) -> str:
    """Check a plain save, and say how long that and formatting take."""
    saving, formatting = best(truck.to_bytes, 1), best(truck.formatted, 1)
    if truck.to_bytes() != path.read_bytes():
        raise WrongResult(f"a plain save changes {path.name}")
    return f"save {saving * 1000:,.1f} ms, format {formatting * 1000:,.1f} ms"


def node_counts(settings: Settings) -> dict[Path, int]:
    table = settings.real_file(NODE_COUNTS)
    rows = (line.split("\t") for line in table.read_text().splitlines())
    return {table.parent / name: int(count) for name, count in rows}


def real(settings: Settings) -> Iterator[Figure]:
    nodes = node_counts(settings)
    path = max(nodes, key=lambda path: path.stat().st_size)
    truck = Truck.load(path)
    expect("nodes", len(truck.spawn().nodes), nodes[path])
    yield Figure(path.name, reading(path, runs=7) * 1000, "ms", at_most=TARGET, note=writing(path, truck))


def generated(settings: Settings) -> Iterator[Figure]:
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            beams = settings.scaled(size, least=200)
            path = Path(folder, "lattice.truck")
            path.write_text(lattice(beams))
            truck = Truck.load(path)
            spawned = truck.spawn()
            expect(
                "nodes and beams", (len(spawned.nodes), len(spawned.beams)), (beams // BEAMS_PER_NODE, beams)
            )
            seconds = reading(path, settings.runs)
            costs.append(seconds / beams)
            yield Figure(f"{beams:,} beams", seconds * 1000, "ms", note=writing(path, truck))
    yield Figure("cost of a beam, largest to smallest", costs[-1] / costs[0], "x", at_most=MAX_GROWTH)
