"""The benchmarks run at tiny sizes and find right results. No time is asserted."""

import copy
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from benchmarks import growth, real
from benchmarks.__main__ import BENCHMARKS, main
from benchmarks.harness import usage
from benchmarks.harness.daemon import serving
from benchmarks.harness.figures import Figure
from benchmarks.harness.outcomes import WrongResult
from benchmarks.harness.settings import Settings
from benchmarks.harness.stored import stored_results
from benchmarks.harness.verify import verify, verify_draws
from benchmarks.harness.world import scratch_world
from benchmarks.measure import LIMITS
from benchmarks.worlds.store import generated
from tests.support import CORPUS, needs_corpus

SHAPES = ["one-file", "small-files", "railway", "random-trees"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return Settings(scale=0.0005, runs=1, work=tmp_path_factory.mktemp("worlds"), corpus=CORPUS)


@pytest.fixture(scope="module")
def loaded(tiny):
    with scratch_world(tiny) as world, serving(world.loaderd, world.folder, "--no-watch") as daemon:
        return world.verified_load(daemon), world.expected


@pytest.mark.parametrize(("name", "shape"), [("flora", "line"), ("network", "network")])
def test_a_world_gets_a_figure_for_every_target_and_goal(tiny, name, shape):
    targets, goals = LIMITS[shape]
    names = {figure.name for figure in BENCHMARKS[name](tiny)}
    assert names >= {*targets, *goals, "edit then restart, playable"}


def test_a_load_from_twins_has_no_stored_results_and_a_restart_has(tiny):
    found = {}
    with scratch_world(tiny, "network", size=100) as world:  # A small scene is not stored.
        for label, daemon in world.daemons(edits=False):
            found[label] = any(twin.exists() for twin in world.twins()), bool(stored_results())
            world.verified_load(daemon)
    assert found == {
        "from text": (False, False),
        "from twins": (True, False),
        "again": (True, True),
        "restart": (True, True),
    }


@pytest.mark.parametrize("kind", ["track", "model"])
def test_a_client_that_keeps_nothing_still_finds_a_wrong_count(tiny, kind):
    with scratch_world(tiny, "network") as world:
        world.expected["records"][kind] += 1
        with pytest.raises(WrongResult):
            list(growth.loads(world, thorough=False))


@needs_corpus
def test_real_files_are_measured_beside_another_build(tiny, monkeypatch):
    cases = list(real.cases(tiny))
    monkeypatch.setattr(real, "cases", lambda _: cases[-1:])
    figures = list(real.run(replace(tiny, against=tiny.loaderd)))
    assert len(figures) == 4 and all("a gain of" in figure.note for figure in figures)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_loads_as_its_answer_key_says(tiny, shape):
    with scratch_world(tiny, shape) as world, serving(world.loaderd, world.folder, "--no-watch") as daemon:
        world.verified_load(daemon)


def test_a_template_edit_reaches_every_use(tiny):
    with scratch_world(tiny) as world:
        assert dict(growth.template_edit(world))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[needs_corpus] if name.startswith("real-") else [])
        for name in BENCHMARKS
        if name not in ("flora", "network", "template", "refusals", *SHAPES)  # These have tests of their own.
        and name not in ("real-route", "real-assets", "real-files")  # These have no tiny size.
        and name != "tenfold-flora"  # It is the same code as for the network.
    ],
)
def test_a_benchmark_finds_right_results(tiny, name):
    assert list(BENCHMARKS[name](tiny))


@pytest.mark.parametrize(
    "path",
    [
        ("records", "track"),
        ("records", "model"),
        ("triangle_vertices",),
        ("model_position_mean", 0),
        ("triangle_vertex_mean", 1),
        ("model_facing_sum", 0),
        ("meshes", "head3"),
        ("track_chords",),
    ],
    ids=str,
)
def test_a_load_that_differs_from_the_key_is_wrong(loaded, path):
    load, expected = loaded
    holder = expected = copy.deepcopy(expected)
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] += 10
    with pytest.raises(WrongResult):
        verify(load, expected)


def test_unfair_draws_are_wrong():
    verify_draws(Counter(a=520, b=480), ["a", "b"])
    with pytest.raises(WrongResult):
        verify_draws(Counter(a=700, b=300), ["a", "b"])


def test_usage_counts_a_child():
    code = "held = b'x' * 50_000_000; print(flush=True); input()"
    command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-c", code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        memory, descriptors = usage.resident_memory(shell.pid), usage.descriptors(shell.pid)
        shell.communicate(b"\n")
    assert memory > 50e6
    assert descriptors >= 6


def test_a_world_is_reused_and_never_edited(tiny):
    folder = generated(tiny.work, "line", tiny.scale)
    written = (folder / "expected.json").stat().st_mtime_ns
    with scratch_world(tiny) as world:
        world.entry.unlink()
    assert (folder / "expected.json").stat().st_mtime_ns == written
    assert (folder / "scenery/line.scn").exists()


def wrong(_):
    raise WrongResult("one tree too few")


@pytest.mark.parametrize(
    ("benchmark", "status", "words"),
    [
        (lambda _: [Figure("time", 2.0, at_most=2, goal=1)], 0, "not yet"),
        (lambda _: [Figure("time", 2.1, at_most=2)], 1, "MISSED"),
        (lambda _: [Figure("rate", 1.9, at_least=2)], 1, "MISSED"),
        (wrong, 1, "one tree too few"),
        (BENCHMARKS["real-scenery"], 0, "skipped: needs --corpus"),
    ],
)
def test_the_exit_status(monkeypatch, capsys, benchmark, status, words):
    monkeypatch.setitem(BENCHMARKS, "probe", benchmark)
    assert main(["probe"]) == status
    assert words in capsys.readouterr().out


def test_the_timeline_marks_each_load(tiny, tmp_path):
    pytest.importorskip("matplotlib", reason="needs the bench extra")
    from benchmarks import timeline

    out = tmp_path / "timeline.svg"
    timeline.main([f"--scale={tiny.scale}", "--runs=1", f"--work={tiny.work}", f"--out={out}"])
    text = "".join(ElementTree.parse(out).getroot().itertext())
    assert all(word in text for word in ("text", "twins", "restart", "again", "playable", "complete"))
