"""`loaderd play` with no screen, on the large scenery: what arriving data takes of its longest frame.

The target is on the game thread's own computing. By the clock there is also the time in which the daemon or
Mesa, which draws on the same cores, had its place.
"""

import json
import math
import subprocess
from collections.abc import Iterator
from importlib.util import find_spec

from benchmarks.harness.figures import Figure, Samples, medians
from benchmarks.harness.outcomes import Skipped, WrongResult, expect
from benchmarks.harness.settings import Settings
from benchmarks.harness.world import World, save, scratch_world

SPEED, SECONDS = 40, 10
ARRIVAL_TARGET = 4.0


def play(world: World, seconds: float) -> Samples:
    """The track that the train enters first is edited under it."""
    tracks = world.entry.parent / "line/tracks.scm"
    flags = ["--offscreen", "--json", "--seed", "1", "--speed", str(SPEED), "--seconds", str(seconds)]
    told, edited = [], False
    with subprocess.Popen([world.loaderd, "play", world.entry, *flags], stdout=subprocess.PIPE) as game:
        for line in game.stdout:
            told.append(json.loads(line))
            if not edited and (track := told[-1].get("entered")):
                before, node, after = tracks.read_bytes().partition(f" {track[6:]} track ".encode())
                save(tracks, before + node + after.replace(b"endtrack", b"vradius 9 endtrack", 1))
                edited = True
    expect("exit status", game.returncode, 0)
    figures = told[-1]
    if not math.isclose(figures["metres"], SPEED * seconds) or not figures["complete"]:
        raise WrongResult(f"the game ended with {figures}")
    expect("edits that arrived", sum(bool(each.get("files")) for each in told), 1)
    for name in "longest_arrival_cpu", "longest_arrival", "first_frame", "complete":
        yield name, figures[name]


def run(settings: Settings) -> Iterator[Figure]:
    if not find_spec("panda3d"):
        raise Skipped("needs the extra `play`")
    samples = []
    for _ in range(settings.runs):
        with scratch_world(settings) as world:
            world.bake()
            samples += play(world, max(SECONDS * min(settings.scale, 1), 2.5))
    found = medians(samples)
    yield Figure(
        "arriving data, computing", found["longest_arrival_cpu"] * 1000, "ms", at_most=ARRIVAL_TARGET
    )
    yield Figure("arriving data, by the clock", found["longest_arrival"] * 1000, "ms")
    yield Figure("first frame", found["first_frame"], "s", note="from twins")
    yield Figure("all within sight", found["complete"], "s")
