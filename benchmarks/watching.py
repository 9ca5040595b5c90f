"""A daemon that watches a root of 20,000 small files: while it bakes them, and once it has nothing to do."""

import json
import time
from collections.abc import Iterator

from benchmarks.harness.commands import timed
from benchmarks.harness.daemon import serving
from benchmarks.harness.figures import Figure, Samples, medians
from benchmarks.harness.outcomes import WrongResult, expect
from benchmarks.harness.scene import Scene
from benchmarks.harness.settings import Settings
from benchmarks.harness.usage import processor_seconds
from benchmarks.harness.verify import verify
from benchmarks.harness.wire import PATIENCE, Connection
from benchmarks.harness.world import SEED, World, save, scratch_world

TARGETS = {"all files baked": (10.0, "s"), "status meanwhile, worst": (50.0, "ms")}
IDLE_TARGET = 1.0  # per cent of a core
IDLE_SECONDS = 60
SETTLING_SECONDS = 1.0


def root(settings: Settings) -> Iterator[Figure]:
    with scratch_world(settings, "large-root") as world:
        yield Figure("files", len(world.sources))
        values = medians(sample for _ in range(settings.runs) for sample in _background_bake(world))
    for name, value in values.items():
        target, unit = TARGETS[name]
        yield Figure(name, value, unit, at_most=target)


def _background_bake(world: World) -> Samples:
    """The clock starts before the daemon's process does."""
    world.remove_twins()
    since = time.perf_counter()
    with serving(world.loaderd, world.folder) as daemon, daemon.connect() as connection:
        delays = _poll_until_quiet(connection, compiled=len(world.sources))
        yield "all files baked", time.perf_counter() - since
        yield "status meanwhile, worst", max(delays) * 1000
    counts = json.loads(timed(world.loaderd, "bake", world.entry.parent, "--json")[1])
    expect("twins that are fresh", counts["fresh"], len(world.sources))
    with serving(world.loaderd, world.folder, "--no-watch") as daemon:
        world.verified_load(daemon)


def _poll_until_quiet(connection: Connection, compiled: int = 0) -> list[float]:
    """Return the seconds that each `status` took."""
    delays, deadline = [], time.perf_counter() + PATIENCE
    while (since := time.perf_counter()) < deadline:
        status = connection.ask("status")
        delays.append(time.perf_counter() - since)
        expect("files that failed", status["failed"], 0)
        busy = status["watching"]["scanning"] or status["queued"] or status["compiling"]
        if not busy and status["compiled"] >= compiled:
            return delays
        time.sleep(0.005)
    raise WrongResult(f"the bake did not end: {status['compiled']} of {compiled} files are compiled")


def idle(settings: Settings) -> Iterator[Figure]:
    """Two daemons share the wait. Afterwards both must still be watching."""
    with scratch_world(settings, "large-root") as world:
        world.bake()
        with (
            serving(world.loaderd, world.folder) as alone,
            serving(world.loaderd, world.folder) as followed,
            followed.connect() as follower,
        ):
            scene = verify(follower.load(world.entry, seed=SEED, follow=True), world.expected)
            for daemon in (alone, followed):
                with daemon.connect() as connection:
                    _poll_until_quiet(connection)
            time.sleep(SETTLING_SECONDS)

            pids = {"no client": alone.process.pid, "one follower": followed.process.pid}
            since, before = time.perf_counter(), {name: processor_seconds(pid) for name, pid in pids.items()}
            time.sleep(settings.scaled(IDLE_SECONDS))
            seconds = time.perf_counter() - since
            for name, pid in pids.items():
                share = (processor_seconds(pid) - before[name]) / seconds * 100
                yield Figure(name, share, "% core", at_most=IDLE_TARGET, note=f"over {seconds:.0f} s")

            _check_follower(world, follower, scene)
            with alone.connect() as connection:
                watching = connection.ask("status")["watching"]
            expect("watching", (watching["mode"], watching["degraded"]), ("events", False))


def _check_follower(world: World, follower: Connection, scene: Scene) -> None:
    grove = world.entry.parent / "groves/0/grove0.scm"
    tree = b"node 800 0 none model 0 0 0 0 flora/new.t3d none endmodel\r\n"
    scene.apply(follower.generation(save(grove, tree + grove.read_bytes())))
    expect("models after an edit", scene.centre("models")[0], world.expected["records"]["model"] + 1)
