"""Bakes, loads and edits of the generated line, measured from outside against the speed targets.

Times are multiples of R, the time that one core takes to read and MD5 the same text in the same run,
so they carry from machine to machine. The targets hold at scale 1.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import quantiles

from benchmarks.harness.daemon import serving
from benchmarks.harness.figures import Figure, Samples, medians
from benchmarks.harness.outcomes import WrongResult
from benchmarks.harness.scene import Scene
from benchmarks.harness.settings import Settings
from benchmarks.harness.usage import peak_memory
from benchmarks.harness.wire import Connection, Generation
from benchmarks.harness.world import SEED, World, save, scratch_world

CROWD = 8
TARGETS = {  # figure: (at most, unit)
    "bake, cold": (3.5, "R"),
    "bake, nothing stale": (0.8, "R"),
    "twins' size": (0.5, "x text"),
    "cold load, playable": (5.0, "R"),
    "cold load, complete": (7.5, "R"),
    "warm load, playable": (3.0, "R"),
    "warm load, complete": (5.0, "R"),
    "stored load, playable": (3.0, "R"),
    "stored load, complete": (5.0, "R"),
    "hot load, playable": (0.1, "R"),
    "hot load, complete": (0.7, "R"),
    "vehicles not placed": (0.0, ""),
    "peak memory, all processes": (3.5, "x text"),
    "event edit, p95": (100.0, "ms"),
    "track edit": (1.5, "R"),
    "edit in the largest file": (2.0, "R"),
    "edit in the largest file, sent": (128.0, "KiB"),
    f"{CROWD} clients at once, complete": (4.0, "R"),
    "status during a cold load, worst": (50.0, "ms"),
}
GOALS = {  # in the target's unit; missing one fails nothing
    "bake, cold": 1.2,
    "cold load, playable": 2.0,
    "warm load, playable": 0.5,
    "warm load, complete": 1.5,
    "stored load, playable": 0.5,
    "stored load, complete": 1.5,
    "hot load, complete": 0.25,
    "peak memory, all processes": 1.5,
    "event edit, p95": 30.0,
    "track edit": 0.3,
}


def figures_of(world: World, label: str, load: Generation) -> Samples:
    records = Scene().apply(load).records
    vehicles = [record for record in records.values() if record["kind"] == "dynamic"]
    yield "vehicles not placed", sum(vehicle["position"] is None for vehicle in vehicles)
    for moment in ("playable", "complete"):
        yield f"{label} load, {moment}", load.seconds[moment] / world.ruler


def bake(world: World) -> Samples:
    world.remove_twins()
    yield "bake, cold", world.bake() / world.ruler
    yield "bake, nothing stale", world.bake() / world.ruler
    yield "twins' size", sum(twin.stat().st_size for twin in world.twins()) / world.text_size


def cold(world: World) -> Samples:
    world.remove_twins()
    with serving(world.loaderd, world.folder, "--no-watch") as daemon:
        yield from figures_of(world, "cold", world.verified_load(daemon))
        yield "peak memory, all processes", peak_memory(daemon.process.pid) / world.text_size


def warm(world: World) -> Samples:
    world.bake()
    for label, load in world.later_loads():
        yield from figures_of(world, label, load)
        del load  # The next one would have to take fresh memory.


def edit(world: World) -> Samples:
    """Each edit inserts one line at the top, which shifts every line after it."""
    paths = [world.entry.parent / "line" / name for name in ("routes.ctr", "tracks.scm", "forest1.scm")]
    originals = {path: path.read_bytes() for path in paths}
    small, tracks, large = paths
    x, z = world.expected["spawn"]
    world.bake()
    with serving(world.loaderd, world.folder) as daemon, daemon.connect() as connection:
        scene = Scene().apply(connection.load(world.entry, seed=SEED, follow=True))
        delays = []
        for number in range(20):
            time.sleep(0.1)
            line = f"event added{number} multiple 0 none sem0_s1 endevent\r\n"
            update = connection.generation(save(small, line.encode() + originals[small]))
            delays.append(update.seconds["complete"] * 1000)
            if not any(record["name"] == f"added{number}" for record in scene.apply(update).records.values()):
                raise WrongResult("an added event did not arrive")
        yield "event edit, p95", quantiles(delays, n=20, method="inclusive")[-1]

        points = "9 0 9 0 0 0 0 0 0 0 9 0 59 0 0"
        line = f"node -1 0 spur track normal 50 1.435 0.15 25 20 0 flat unvis {points} endtrack\r\n"
        update = connection.generation(save(tracks, line.encode() + originals[tracks]))
        if not any(record["name"] == "spur" for record in scene.apply(update).records.values()):
            raise WrongResult("an added track did not arrive")
        yield "track edit", update.seconds["complete"] / world.ruler

        line = f"node 800 0 none model {x} 0 {z} 0 flora/new.t3d none endmodel\r\n"
        update = connection.generation(save(large, line.encode() + originals[large]))
        if scene.apply(update).centre("models")[0] != world.expected["records"]["model"] + 1:
            raise WrongResult("an added model did not arrive")
        yield "edit in the largest file", update.seconds["complete"] / world.ruler
        yield "edit in the largest file, sent", update.size / 1024

    world.compare_with_new_load(scene)
    for path, content in originals.items():
        path.write_bytes(content)


def chunk_rows(daemon_address: Path, entry: Path) -> int:
    """Keep no bodies: eight clients that each hoard a scene would time their own page faults."""
    with Connection(daemon_address) as connection:
        connection.send("load", path=str(entry))
        rows = 0
        while (head := connection.receive()[0])["type"] != "complete":
            rows += head["count"] if head["type"] == "chunk" else 0
        return rows


def crowd(world: World) -> Samples:
    rows = world.expected["records"]["model"] + world.expected["triangle_vertices"]
    world.remove_twins()
    with serving(world.loaderd, world.folder, "--no-watch") as daemon, ProcessPoolExecutor(CROWD) as clients:
        first = clients.submit(chunk_rows, daemon.address, world.entry)
        delays = []
        with daemon.connect() as connection:
            while not (first.done() and delays):
                since = time.perf_counter()
                connection.ask("status")
                delays.append((time.perf_counter() - since) * 1000)
                time.sleep(0.005)
        yield "status during a cold load, worst", max(delays)

        since = time.perf_counter()
        got = list(clients.map(chunk_rows, [daemon.address] * CROWD, [world.entry] * CROWD))
        seconds = time.perf_counter() - since
        if {first.result(), *got} != {rows}:
            raise WrongResult(f"clients got {got} rows, expected {rows} each")
        yield f"{CROWD} clients at once, complete", seconds / world.ruler


STEPS = {step.__name__: step for step in (bake, cold, warm, edit, crowd)}


def run(settings: Settings) -> Iterator[Figure]:
    with scratch_world(settings) as world:
        yield Figure("text", world.text_size / 1e6, "MB")
        yield Figure("R", world.ruler * 1000, "ms")
        names = list(settings.only or STEPS) * settings.runs
        values = medians(sample for name in names for sample in STEPS[name](world))
    for name, value in values.items():
        target, unit = TARGETS[name]
        yield Figure(name, value, unit, at_most=target, goal=GOALS.get(name))
