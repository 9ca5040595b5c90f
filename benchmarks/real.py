"""Real files of each game through a daemon, from text and from twins, alone or beside another build.

Each load has a new daemon on a temporary copy. The two builds take turns.
"""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from benchmarks import commands, routes, trucks
from benchmarks.harness.daemon import serving
from benchmarks.harness.figures import Figure, Samples, medians
from benchmarks.harness.outcomes import expect
from benchmarks.harness.scene import Scene
from benchmarks.harness.settings import Settings
from benchmarks.harness.stored import remove_stored_results
from benchmarks.harness.usage import wait_until_idle

# Their tracks, by the game's own tokenizer.
SCENERIES = {"maszyna/scenery/andrzejki.scn": 1171, commands.REAL_SCENERY: commands.REAL_COUNTS["track"]}
LOADS = "from text", "from twins"


@dataclass(frozen=True)
class Case:
    """Files that one daemon loads one after another. Their times are summed."""

    name: str
    root: Path
    entries: dict[Path, int]  # with what `count` must give for each
    count: Callable[[Scene], int]


def tracks(scene: Scene) -> int:
    return sum(record["kind"] == "track" for record in scene.records.values())


def sections(scene: Scene) -> int:
    paths = (record["paths"][0] for record in scene.records.values() if record["kind"] == "track")
    return sum(len(path.get("sections") or ()) for path in paths)


def nodes(scene: Scene) -> int:
    return sum(record["kind"] == "node" for record in scene.records.values())


def cases(settings: Settings) -> Iterator[Case]:
    for name, count in SCENERIES.items():
        entry = settings.real_file(name)
        yield Case(entry.name, entry.parents[1], {entry: count}, tracks)
    entry = settings.real_file(routes.ROUTE)
    yield Case(entry.name, entry.parents[2], {entry: routes.SECTIONS}, sections)
    counts = trucks.node_counts(settings)
    yield Case(f"{len(counts)} truckfiles", settings.real_file(trucks.NODE_COUNTS).parent, counts, nodes)


def copy(case: Case, folder: Path) -> None:
    """Of an installation's routes, only the one that is loaded is copied."""
    wanted = {parent for entry in case.entries for parent in entry.parents}
    for path in case.root.rglob("*"):
        inside = path.relative_to(case.root)
        is_other_route = inside.parts[0] == "ROUTES" and case.root.joinpath(*inside.parts[:2]) not in wanted
        if path.is_file() and not is_other_route:
            (folder / inside).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / inside)


def loads(case: Case, loaderd: str, **environment: str) -> Samples:
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.dict(os.environ, environment, XDG_CACHE_HOME=scratch),
    ):
        copy(case, root := Path(scratch, "game"))
        for label in LOADS:
            seconds: Counter[str] = Counter()
            with serving(loaderd, root, "--no-watch") as daemon, daemon.connect() as connection:
                for entry, count in case.entries.items():
                    load = connection.load(root / entry.relative_to(case.root))
                    expect(f"{case.count.__name__} of {entry.name}", case.count(Scene().apply(load)), count)
                    seconds.update(load.seconds)
                wait_until_idle(daemon.process.pid)
            remove_stored_results()
            yield from ((f"{label}, {end}", seconds[end] * 1000) for end in ("playable", "complete"))


def run(settings: Settings) -> Iterator[Figure]:
    for case in list(cases(settings)):
        own, others = [], []
        for _ in range(settings.runs):
            own += loads(case, settings.loaderd)
            if settings.against:  # PYTHONPATH could lead it to this build's package.
                others += loads(case, settings.against, PYTHONPATH="")
        other = medians(others)
        for name, value in medians(own).items():
            note = f"against {other[name]:,.1f} ms, a gain of {other[name] / value:.2f}" if other else ""
            yield Figure(f"{case.name} {name}", value, "ms", note=note)
