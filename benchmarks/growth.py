"""Takes the same figures at two sizes, so that a cost that grows faster than its input shows."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.harness.daemon import serving
from benchmarks.harness.figures import Figure, Samples, medians
from benchmarks.harness.outcomes import expect
from benchmarks.harness.scene import Scene
from benchmarks.harness.settings import Settings
from benchmarks.harness.usage import peak_memory
from benchmarks.harness.world import SEED, World, save, scratch_world

QUARTER = 0.25, 1.0
MAX_FOURFOLD = 6.0  # times the cost, for four times the input: 4 is in step, 16 is quadratic
TENFOLD = 1.0, 10.0
MAX_TENFOLD = 12.0
MEMORY = "peak memory"

Step = Callable[[World], Samples]


def compare(
    settings: Settings, shape: str, step: Step, sizes: tuple[float, float], at_most: float
) -> Iterator[Figure]:
    """The two sizes take turns, so that a spell of a busy host falls on both."""
    with (
        scratch_world(settings, shape, sizes[0]) as lesser,
        scratch_world(settings, shape, sizes[1]) as world,
    ):
        samples: dict[World, list[tuple[str, float]]] = {lesser: [], world: []}
        for each in [lesser, world] * settings.runs:
            samples[each] += step(each)
    small, large = ({"text": each.text_size} | medians(samples[each]) for each in samples)
    for name in small:
        if name in ("text", MEMORY):
            note = f"{small[name] / 1e6:,.1f} -> {large[name] / 1e6:,.1f} MB"
        else:
            note = f"{small[name]:.3f} -> {large[name]:.3f} s"
        yield Figure(name, large[name] / small[name], "x", None if name == "text" else at_most, note=note)


def loads(world: World, *, thorough: bool) -> Samples:
    """The timed client keeps nothing. One more load checks its counts, or with `thorough` the whole key."""
    amounts = set()
    for label, daemon in world.daemons(edits=False):
        with daemon.connect() as connection:
            tally = connection.skim(world.entry)
            amounts.add((tally.records, tally.rows))
            if label != "again":  # That takes too little time for a ratio.
                yield f"{label}, playable", tally.seconds["playable"]
            yield f"{label}, complete", tally.seconds["complete"]
            if label == "from text":
                yield MEMORY, peak_memory(daemon.process.pid)
            elif label == "restart":
                kinds = connection.count_records(world.entry)
                if thorough:
                    world.verified_load(daemon)
    wanted = {kind: count for kind, count in world.expected["records"].items() if kind != "model"}
    expect("records", {kind: kinds[kind] for kind in wanted}, wanted)
    expect("records and rows of the timed loads", amounts, {(kinds.total(), world.rows)})


def template_edit(world: World) -> Samples:
    """Add a model to the tree's template, which adds one to each of its uses."""
    template = world.entry.parent / "parts/tree.inc"
    uses = (world.entry.parent / "line/trees.scm").read_bytes().count(b"parts/tree.inc")
    original = template.read_bytes()
    shrub = b"node 300 0 none model 1 0 1 0 flora/shrub.t3d none endmodel\r\n"
    world.bake()
    with serving(world.loaderd, world.folder) as daemon, daemon.connect() as connection:
        scene = Scene().apply(connection.load(world.entry, seed=SEED, follow=True))
        update = connection.generation(save(template, original.replace(b"node ", shrub + b"node ")))
    expect("models", scene.apply(update).centre("models")[0], world.expected["records"]["model"] + uses)
    world.compare_with_new_load(scene)
    template.write_bytes(original)
    yield "template edit", update.seconds["complete"]


def shape(name: str, settings: Settings) -> Iterator[Figure]:
    return compare(settings, name, partial(loads, thorough=True), QUARTER, MAX_FOURFOLD)


def template(settings: Settings) -> Iterator[Figure]:
    return compare(settings, "line", template_edit, QUARTER, MAX_FOURFOLD)


def tenfold(name: str, settings: Settings) -> Iterator[Figure]:
    return compare(settings, name, partial(loads, thorough=False), TENFOLD, MAX_TENFOLD)
