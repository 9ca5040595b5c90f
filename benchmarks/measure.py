"""Bakes, loads and edits of the line and of the network, measured from outside against the speed targets.

Most of the line's targets are multiples of R, the time that one core takes to read and MD5 the same text in
the same run, so they carry from machine to machine. The targets hold at scale 1.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median, quantiles

from benchmarks.harness.daemon import serving
from benchmarks.harness.figures import Figure, Samples, medians
from benchmarks.harness.outcomes import WrongResult, expect
from benchmarks.harness.scene import Scene
from benchmarks.harness.settings import Settings
from benchmarks.harness.usage import peak_memory, wait_until_idle
from benchmarks.harness.verify import verify
from benchmarks.harness.wire import Connection, Generation
from benchmarks.harness.world import EDITED_DELAY, SEED, World, save, scratch_world

CROWD = 8
EVENT_EDITS, TRACK_EDITS = 20, 5
PAUSE = 0.1  # seconds between edits
UNITS = {"twins' size": "MB", "peak memory": "MB", "model edit, sent": "KiB"}  # All others are in ms.

# A limit is in its figure's own unit, or a multiple of R or of the text's size.
TARGETS = {
    "event edit, p95": (100, "own"),
    "status during a load from text, worst": (50, "own"),
    "model edit, sent": (128, "own"),
}
LINE_TARGETS = {
    "bake": (3.5, "R"),
    "bake, nothing stale": (0.8, "R"),
    "twins' size": (0.5, "text"),
    "from text, playable": (5, "R"),
    "from text, complete": (7.5, "R"),
    "peak memory": (3.5, "text"),
    "from twins, playable": (3, "R"),
    "from twins, complete": (5, "R"),
    "again, playable": (0.1, "R"),
    "again, complete": (0.7, "R"),
    "restart, playable": (3, "R"),
    "restart, complete": (5, "R"),
    "track edit": (1.5, "R"),
    "model edit": (2, "R"),
    f"{CROWD} clients at once, complete": (4, "R"),
}
GOALS = {"event edit": (30, "own"), "track edit": (30, "own")}  # Missing one fails nothing.
LINE_GOALS = {
    "bake": (1.2, "R"),
    "from text, playable": (2, "R"),
    "peak memory": (1.5, "text"),
    "from twins, playable": (0.5, "R"),
    "from twins, complete": (1.5, "R"),
    "again, complete": (0.25, "R"),
    "restart, playable": (0.5, "R"),
    "restart, complete": (1.5, "R"),
}
LIMITS = {"line": (TARGETS | LINE_TARGETS, GOALS | LINE_GOALS), "network": (TARGETS, GOALS)}


def bake(world: World) -> Samples:
    world.remove_twins()
    yield "bake", world.bake() * 1000
    yield "bake, nothing stale", world.bake() * 1000
    yield "twins' size", sum(twin.stat().st_size for twin in world.twins()) / 1e6


def loads(world: World) -> Samples:
    """No load names a seed, as a game's would not, so each draws its random sets anew."""
    for label, daemon in world.daemons():
        with daemon.connect() as connection:
            load = connection.load(world.entry)
        yield from ((f"{label}, {end}", load.seconds[end] * 1000) for end in ("playable", "complete"))
        if label == "from text":
            yield "peak memory", peak_memory(daemon.process.pid) / 1e6
        records = verify(load, world.expected).records.values()
        vehicles = [record for record in records if record["kind"] == "dynamic"]
        expect("vehicles not placed", sum(vehicle["position"] is None for vehicle in vehicles), 0)
        edited = sum(record.get("delay") == EDITED_DELAY for record in records)
        expect("edited events", edited, int(label == "edit then restart"))
        del load, records  # The next one would have to take fresh memory.


def edit(world: World) -> Samples:
    """Each edit inserts one line at the top, which shifts every line after it."""
    originals = {path: path.read_bytes() for path in (world.events, world.tracks, world.models)}
    x, z = world.expected["spawn"]
    world.bake()
    with serving(world.loaderd, world.folder) as daemon, daemon.connect() as connection:
        scene = Scene().apply(connection.load(world.entry, seed=SEED, follow=True))
        wait_until_idle(daemon.process.pid)

        def insert(path: Path, line: str) -> Generation:
            time.sleep(PAUSE)
            update = connection.generation(save(path, f"{line}\r\n".encode() + path.read_bytes()))
            scene.apply(update)
            return update

        def add_record(path: Path, id: str, line: str) -> float:
            seconds = insert(path, line).seconds["complete"]
            if id not in scene.records:
                raise WrongResult(f"{id} did not arrive")
            return seconds * 1000

        delays = [
            add_record(world.events, f"event:added{n}", f"event added{n} message 0 none hello endevent")
            for n in range(EVENT_EDITS)
        ]
        yield "event edit", median(delays)
        yield "event edit, p95", quantiles(delays, n=20, method="inclusive")[-1]

        for n in range(TRACK_EDITS):
            points = f"{9 * n} 0 9 0 0 0 0 0 0 0 {9 * n} 0 59 0 0"
            line = f"node -1 0 spur{n} track normal 50 1.435 0.15 25 20 0 flat unvis {points} endtrack"
            yield "track edit", add_record(world.tracks, f"track:spur{n}", line)

        update = insert(world.models, f"node 800 0 none model {x} 0 {z} 0 flora/new.t3d none endmodel")
        expect("models after an edit", scene.centre("models")[0], world.expected["records"]["model"] + 1)
        yield "model edit", update.seconds["complete"] * 1000
        yield "model edit, sent", update.size / 1024

    world.compare_with_new_load(scene)
    for path, content in originals.items():
        path.write_bytes(content)


def chunk_rows(daemon_address: Path, entry: Path) -> int:
    """Keep no bodies: eight clients that each hoard a scene would time their own page faults."""
    with Connection(daemon_address) as connection:
        return connection.skim(entry).rows


def crowd(world: World) -> Samples:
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
        yield "status during a load from text, worst", max(delays)

        wait_until_idle(daemon.process.pid)
        since = time.perf_counter()
        got = list(clients.map(chunk_rows, [daemon.address] * CROWD, [world.entry] * CROWD))
        seconds = time.perf_counter() - since
        expect("rows that the clients got", {first.result(), *got}, {world.rows})
        yield f"{CROWD} clients at once, complete", seconds * 1000


STEPS = {step.__name__: step for step in (bake, loads, edit, crowd)}


def run(shape: str, settings: Settings) -> Iterator[Figure]:
    with scratch_world(settings, shape) as world:
        sizes = {"own": 1, "text": world.text_size / 1e6, "R": world.ruler * 1000}
        yield Figure("text", sizes["text"], "MB", note=f"{len(world.sources):,} files")
        yield Figure("R", sizes["R"], "ms")
        names = list(settings.only or STEPS) * settings.runs
        values = medians(sample for name in names for sample in STEPS[name](world))
    targets, goals = (
        {name: round(times * sizes[size], 1) for name, (times, size) in limits.items()}
        for limits in LIMITS[shape]
    )
    for name, value in values.items():
        yield Figure(name, value, UNITS.get(name, "ms"), at_most=targets.get(name), goal=goals.get(name))
