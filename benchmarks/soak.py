"""5,000 edits while followers come and go, after which the daemon must hold no more than before.

Each edit replaces the line that the last one of its kind added, so the scene keeps its size. Memory and
descriptors are read after every edit. The first fifth of the run is a warm-up, and the median of the last
fifth is compared with that of the second.
"""

import random
from collections import deque
from collections.abc import Iterator
from statistics import median

import msgpack

from benchmarks.harness.daemon import Daemon, serving
from benchmarks.harness.figures import Figure
from benchmarks.harness.outcomes import WrongResult
from benchmarks.harness.scene import Scene
from benchmarks.harness.settings import Settings
from benchmarks.harness.usage import descriptors, resident_memory
from benchmarks.harness.wire import Generation
from benchmarks.harness.world import SEED, World, save, scratch_world

EDITS = 5000
WORLD_SIZE = 0.01
MAX_MEMORY_GROWTH = 5.0  # per cent
MAX_DESCRIPTOR_GROWTH = 0
VISITORS = 3
EDITS_BETWEEN_VISITORS = 5
LINES = {
    "line/routes.ctr": "event {name} multiple 0 none sem0_s1 endevent",
    "line/tracks.scm": "node -1 0 {name} track normal 50 1.435 0.15 25 20 0 flat unvis "
    "{x} 0 9 0 0 0 0 0 0 0 {x} 0 59 0 0 endtrack",
    "line/forest1.scm": "node 800 0 none model {x} 0 0 0 flora/{name}.t3d none endmodel",
    "parts/tree.inc": "node 300 0 none model (p2) 0 (p4) 0 flora/{name}.t3d none endmodel",
}


class Follower:
    def __init__(self, daemon: Daemon, world: World, seed: int) -> None:
        self.seed = seed
        self.connection = daemon.connect()
        self.scene = Scene().apply(self.connection.load(world.entry, seed=seed, follow=True))

    def update(self, since: float = 0.0) -> Generation:
        update = self.connection.generation(since)
        self.scene.apply(update)
        return update

    def leave(self, current: Scene) -> None:
        """One with the usual seed catches up first. Any other hangs up on the updates that it never read."""
        while self.seed == SEED and self.scene != current:
            self.update()
        self.connection.close()


def edits(world: World, count: int) -> Iterator[tuple[str, float]]:
    """Save one edit at each step. Yield the name that it adds to the scene, and when it was saved."""
    draws = random.Random(1)
    originals = {file: (world.entry.parent / file).read_bytes() for file in LINES}
    for number in range(count):
        file, name = draws.choice(list(LINES)), f"edit{number:06}"
        line = LINES[file].format(name=name, x=draws.randrange(100_000))
        yield name, save(world.entry.parent / file, f"{line}\r\n".encode() + originals[file])


def run(settings: Settings) -> Iterator[Figure]:
    memory, handles, delays = [], [], []
    with scratch_world(settings, size=WORLD_SIZE) as world:
        with serving(world.loaderd, world.folder) as daemon:
            steady = Follower(daemon, world, SEED)
            visitors = deque(Follower(daemon, world, SEED + number % 2) for number in range(VISITORS))
            for number, (name, since) in enumerate(edits(world, settings.scaled(EDITS, least=10)), start=1):
                update = steady.update(since)
                if name.encode() not in msgpack.packb(update.frames):
                    raise WrongResult(f"{name} did not arrive")
                delays.append(update.seconds["complete"] * 1000)
                memory.append(resident_memory(daemon.process.pid) / 1e6)
                handles.append(descriptors(daemon.process.pid))
                if number % EDITS_BETWEEN_VISITORS == 0:
                    visitors.popleft().leave(steady.scene)
                    visitors.append(Follower(daemon, world, SEED if number % 2 else SEED + number))
            for follower in (*visitors, steady):
                follower.leave(steady.scene)
        world.compare_with_new_load(steady.scene)

    yield Figure("edits", len(delays))
    early, late = _early_and_late(memory)
    note = f"{early:.1f} -> {late:.1f} MB"
    yield Figure("memory, growth", (late / early - 1) * 100, "%", at_most=MAX_MEMORY_GROWTH, note=note)
    early, late = _early_and_late(handles)
    note = f"{early:g} -> {late:g}"
    yield Figure("open descriptors, growth", late - early, at_most=MAX_DESCRIPTOR_GROWTH, note=note)
    early, late = _early_and_late(delays)
    yield Figure("edit, median at the end", late, "ms", note=f"{early:.1f} -> {late:.1f} ms")


def _early_and_late(readings: list[float]) -> tuple[float, float]:
    fifth = len(readings) // 5
    return median(readings[fifth : 2 * fifth]), median(readings[-fifth:])
