"""What an engine keeps never outlives its files, whenever they change."""

import os
import random

import msgpack
import pytest

from benchmarks.refusals import bomb
from loaderd.cli.local import MEMORY_CAP, LocalEngines
from loaderd.formats.interface import Request
from loaderd.formats.maszyna import parts, trains, walk
from loaderd.loading.engine import MAX_KEPT_SCENES, Engine
from loaderd.loading.fetching import Workspace
from loaderd.loading.paths import Roots
from loaderd.loading.scenes import difference
from loaderd.loading.scheduler import Scheduler
from loaderd.loading.workers import Worker
from loaderd.twins.store import Store
from tests.operations.world import sound
from tests.support import cell, model, run, write


@pytest.fixture
def scenery(tmp_path):
    return tmp_path / "scenery"


@pytest.fixture
def around_compile():
    """By file name, what happens just before its next compile, and what just after."""
    return {}


@pytest.fixture
def engine(tmp_path, around_compile):
    class Interrupted(Worker):
        def run(self, tasks):
            return [self.run_one(task) for task in tasks]

        def run_one(self, task):
            before, after = around_compile.pop(os.path.basename(task.slot.source), (list, list))
            before()
            (outcome,) = super().run([task])
            after()
            return outcome

    scheduler = Scheduler(Interrupted, 1)
    yield Engine(Workspace(Roots([tmp_path]), Store(tmp_path / "cache"), scheduler), MEMORY_CAP)
    scheduler.close()


def contents(scene):
    return dict(scene.infrastructure.records), list(scene.visuals().chunks), scene.diagnostics(visual=True)


def from_text(entry):
    return contents(LocalEngines(Store(enabled=False)).under(entry.parents[1]).load(Request(entry)))


def followed(engine, scene):
    """Return what a follower of a scene holds after its next look."""
    revision = engine.new_revision(scene.request, scene)
    return scene if revision.finds_no_change else engine.follow(scene.request, revision)


@pytest.mark.parametrize("name", ["main.scn", "yard.scm"])
@pytest.mark.parametrize("mishap", ["refused", "gone", "folder"])
def test_a_file_that_is_unusable_only_while_it_is_compiled_comes_back(
    engine, scenery, around_compile, name, mishap
):
    entry = write(scenery, {"main.scn": "include yard.scm end\n", "yard.scm": cell("yard")})
    path, aside = scenery / name, scenery / "aside"

    def spoil():
        path.rename(aside)
        if mishap == "refused":
            path.write_bytes(b"\0")
        elif mishap == "folder":
            path.mkdir()

    def mend():
        if mishap == "folder":
            path.rmdir()
        aside.replace(path)

    around_compile[name] = spoil, mend
    scene = engine.follow(Request(entry), engine.new_revision(Request(entry)))
    assert contents(followed(engine, scene)) == contents(engine.load(Request(entry))) == from_text(entry)


def test_a_file_that_is_refused_for_good_is_no_change(engine, scenery):
    entry = write(scenery, {"main.scn": "include yard.scm end\n", "yard.scm": b"\0"})
    scene = engine.load(Request(entry))
    assert followed(engine, scene) is scene is engine.load(Request(entry))


def test_a_file_with_two_names_is_saved_between_their_includes(engine, scenery, around_compile):
    files = {
        "main.scn": "include first.scm end\ninclude second.scm end\n",
        "first.scm": "include yard.inc end\n",
        "second.scm": "include link.inc end\n",
        "yard.inc": cell("none", "old"),
    }
    entry = write(scenery, files)
    (scenery / "link.inc").symlink_to("yard.inc")
    around_compile["yard.inc"] = list, lambda: write(scenery, {"yard.inc": cell("none", "new")})
    scene = engine.load(Request(entry))
    assert contents(followed(engine, scene)) == from_text(entry)


def test_a_refused_scene_comes_back_by_an_edit_to_a_cached_part(engine, scenery, monkeypatch):
    monkeypatch.setattr(parts, "MAX_EXPANSION", 1 << 16)
    monkeypatch.setattr(walk, "MAX_EXPANSION", 1 << 16)
    files = {"main.scn": "include line.scm end\n", "line.scm": "include yard.scm end\n", "yard.scm": ""}
    scene = engine.load(Request(entry := write(scenery, files)))
    write(scenery, {"yard.scm": write(scenery, bomb(".inc", model())).read_text()})
    scene = followed(engine, scene)
    assert [each.code for each in scene.diagnostics(visual=True)] == ["limit"]
    write(scenery, {"line.scm": cell("line")})
    assert contents(followed(engine, scene)) == from_text(entry)


def test_a_late_second_pass_sees_the_files_of_its_own_time(engine, scenery):
    entry = write(scenery, {"main.scn": sound("bell.wav") + model(mesh="hut.t3d")})
    engine.load(Request(entry))
    write(scenery.parent, {"Models/Hut.t3d": ""})
    assert contents(engine.load(Request(entry))) == from_text(entry)


def test_equal_memcells_that_lose_their_name_to_a_section_are_all_sent(engine, scenery):
    files = {
        "main.scn": "isolated twice endisolated\nFirstInit\ninclude a.scm end\ninclude b.scm end\n",
        "a.scm": cell("twice") + cell("a"),
        "b.scm": cell("twice") + cell("b"),
    }
    records = map(msgpack.unpackb, engine.load(Request(write(scenery, files))).records.values())
    names = [each["name"] for each in records if each["kind"] == "memcell"]
    assert names == ["twice", "a", "twice", "b", "twice"]  # The last is the section's own.


def test_check_watch_links_only_what_changed_among_more_scenes_than_are_kept(scenery, monkeypatch):
    names = [f"{n}.scn" for n in range(MAX_KEPT_SCENES + 2)]
    write(scenery, dict.fromkeys(names, "FirstInit\n"))
    saves = iter([{}, {"7.scn": "FirstInit\nwibble\n"}, {}])
    loaded, load = [], Engine.load

    def between_rounds(seconds):
        if (files := next(saves, None)) is None:
            raise KeyboardInterrupt
        if files:
            write(scenery, files)

    def counted_load(engine, request):
        loaded.append(request.entry.name)
        return load(engine, request)

    monkeypatch.setattr("loaderd.cli.check.time.sleep", between_rounds)
    monkeypatch.setattr(Engine, "load", counted_load)
    done = run("check", "--watch", "--json", scenery)
    assert loaded == [*sorted(names), "7.scn"]
    assert done.stdout.count("unknown-word") == 1


def track(name, z, length, options=""):
    path = f"0 0 {z} 0 0 0 0 0 0 0 0 0 {z + length} 0 0"
    return f"node -1 0 {name} track normal 1 1.4 0.2 20 20 0 flat unvis {path} {options} endtrack\n"


def switch(name, z):
    paths = " ".join(f"0 0 {z} 0 0 0 0 0 0 0 {x} 0 {z - 40} 0 0" for x in (0, 5))
    return f"node -1 0 {name} track switch 1 1.4 0.2 20 20 0 flat unvis {paths} endtrack\n"


def trainset(track="b", offset=2, types=("van", "car"), gap=0):
    cars = "".join(f"node -1 0 {each} dynamic v s {each} {gap} nobody 3 0 enddynamic\n" for each in types)
    return f"trainset none {track} {offset} 0\n{cars}endtrainset\n"


OVERHANGING = trainset("a", 11.5, ["van"])
LONE = "node -1 0 lone dynamic v s car b 30 nobody 0 0 enddynamic\n"
VERSIONS = {  # Each file's first text, and those that an edit may give it.
    "scenery/main.scn": [
        "".join(f"include {name}.scm end\n" if name else "FirstInit\n" for name in order)
        for order in (
            ("tracks", "events", "", "trains", "cells"),
            ("cells", "events", "tracks", "", "trains"),
            ("events", "trains", "tracks", "", "cells"),
            ("tracks", "", "events", "trains"),
        )
    ],
    "scenery/tracks.scm": [
        track("a", 0, 100) + track("b", 100, 100),
        track("a", 0, 100) + track("b", 100, 100, "event0 e"),
        track("a", 0, 100) + track("b", 100, 100) + track("b", 500, 100),
        track("a", 0, 99) + track("b", 100, 100),
        track("a", 50, 50) + track("b", 100, 50, "isolated i"),
        track("a", 0, 100) + switch("s", 140) + track("b", 140, 100),
        track("a", 0, 100),
    ],
    "scenery/events.scm": [
        f"event {name} multiple 0 none e endevent\n{config}"
        for name in ("e", "b:event0", "a:event0", "b:event1")
        for config in ("", "config hiddenevents 0 endconfig\n")
    ],
    "scenery/trains.scm": [
        trainset() + OVERHANGING,
        "\n" + trainset() + OVERHANGING,
        trainset() + "\n\n" + OVERHANGING,
        trainset(offset=3) + OVERHANGING,
        trainset().replace("car 0 nobody", "car 0.25 nobody") + OVERHANGING,
        track("c", 900, 100) + trainset("c"),
        "\n" + trainset("c") + track("c", 900, 100),
        trainset(offset=50) + LONE,
        trainset(gap=-1) + trainset("a", 60),
        trainset(types=["car", "tram"]) + trainset("nowhere"),
        "",
    ],
    "scenery/cells.scm": [cell("a"), cell("b")],
    "dynamic/v/van.fiz": ["Dimensions: L=12\nWheels: Bd=8\n", "Dimensions: L=20\n", "\n", None],
    "dynamic/v/car.fiz": ["include size.inc end\n", "Param. Category=road\nDimensions: L=4 W=2\n"],
    "dynamic/v/size.inc": ["Dimensions: L=9\n", "Dimensions: L=15\n", None],
}


def edits():
    """Yield each text after the first and after the one before it, and then random mixtures."""
    for name, texts in VERSIONS.items():
        yield from ((name, each) for text in texts[1:] for each in (text, texts[0]))
        yield from ((name, text) for text in [*texts[1:], texts[0]])
    rng = random.Random(1)
    for name in rng.choices(list(VERSIONS), k=60):
        yield name, rng.choice([VERSIONS[name][0], rng.choice(VERSIONS[name])])


def test_trains_stand_where_a_load_from_text_puts_them_after_any_edit(engine, tmp_path, monkeypatch):
    placings, finish = [], trains._Placer.finish
    monkeypatch.setattr(trains._Placer, "finish", lambda placer: placings.append(placer) or finish(placer))
    entry = write(tmp_path, {name: texts[0] for name, texts in VERSIONS.items()})
    scene = engine.load(Request(entry))
    held, reused = dict(scene.records), 0
    for name, text in edits():
        if text is None:
            (tmp_path / name).unlink(missing_ok=True)
        else:
            write(tmp_path, {name: text})
        placings.clear()
        old, scene = scene, followed(engine, scene)
        reused += scene is not old and "dynamic:van" in scene.records and not placings
        change = difference(old, scene, infrastructure=True, visual=False)
        for id in change.removed_records:
            del held[id]
        held |= change.records
        assert (held, [], scene.diagnostics(visual=True)) == from_text(entry)
    assert reused
