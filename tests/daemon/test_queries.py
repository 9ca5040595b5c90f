"""The engine runs a query only when something that it read has changed."""

import errno
import os
from collections import Counter

import pytest

from loaderd.formats.interface import Request, query, small_query
from loaderd.loading.disk import EditedDisk
from loaderd.loading.engine import Engine
from loaderd.loading.fetching import Workspace
from loaderd.loading.paths import Roots
from loaderd.loading.scheduler import Scheduler
from loaderd.loading.workers import Worker
from loaderd.scene.errors import LoadError
from loaderd.twins import sources
from loaderd.twins.store import Store
from tests.daemon.test_caches import contents, from_text
from tests.support import cell, model, save, write

runs = Counter()


@small_query
def line_count(files, path):
    runs["line_count"] += 1
    return files.read(path).count(b"\n")


@query
def total(files, *paths):
    runs["total"] += 1
    return sum(line_count(files, path) for path in paths)


@pytest.fixture
def engine(tmp_path):
    scheduler = Scheduler(Worker, 1)
    runs.clear()
    yield Engine(Workspace(Roots([tmp_path]), Store(), scheduler, EditedDisk()), 1 << 30)
    scheduler.close()


@pytest.mark.parametrize("inherits", [False, True])
def test_an_equal_value_stops_a_change_from_spreading(engine, tmp_path, inherits):
    a, b = write(tmp_path, {"a": "1\n"}), write(tmp_path, {"b": "1\n2\n"})
    earlier = engine.snapshot()
    assert total(earlier, a, b) == 3
    for text, expected, total_runs in ("x\n", 3, 1), ("x\ny\n", 4, 2):
        save(a, text)
        later, before = engine.snapshot(), runs["line_count"]
        if inherits:
            later.inherit(earlier, later.outdated_in(earlier))
        assert (total(later, a, b), runs["total"]) == (expected, total_runs)
        assert runs["line_count"] - before == (1 if inherits else 2)
        earlier = later


def test_unsaved_text_stands_in_for_a_file_and_gets_no_twin(engine, tmp_path):
    entry = write(tmp_path, {"scenery/main.scn": cell("saved") + "include new.scm end"})
    texts = engine.workspace.disk.texts
    texts[str(entry)] = (cell("typed") + "include NEW.scm end").encode()
    assert list(engine.load(Request(entry)).records) == ["memcell:typed"]
    for name in "first", "other":
        texts[str(entry.with_name("new.scm"))] = cell(name).encode()
        assert list(engine.load(Request(entry)).records) == ["memcell:typed", f"memcell:{name}"]
    assert os.listdir(entry.parent) == ["main.scn"]
    texts.clear()
    assert list(engine.load(Request(entry)).records) == ["memcell:saved"]


def test_a_missing_model_does_not_have_its_folder_listed_for_each_load(engine, tmp_path, monkeypatch):
    entry = write(tmp_path, {"scenery/main.scn": model(), "models/other.t3d": ""})
    monkeypatch.setattr("loaderd.twins.sources.SETTLING_NANOSECONDS", 0)
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    for options in [{}, {"thorough": True}] * 2:
        engine.load(Request(entry, **options)).visuals()
    assert listed.count(str(tmp_path / "models")) == 1
    write(tmp_path, {"models/Hut.t3d": ""})
    assert b"Hut.t3d" in engine.load(Request(entry)).visuals().chunks[0].head


TREE = "origin (p1) 0 (p2)\nrotate 0 (p1) 0\n" + model() + "rotate 0 0 0\nendorigin\n"
TREES = "include tree.inc 1 2 end\n" + model(5) + "include tree.inc 3 4,5 end\n"


@pytest.mark.parametrize(
    ("before", "trees", "tree", "is_skipped"),
    [
        ("", TREES, TREE, True),
        ("origin 5 0 0\n", TREES, TREE, True),
        ("rotate 0 9 0\n", TREES, TREE, False),
        ("", TREES, TREE.replace("rotate 0 0 0", ""), False),
        ("", TREES, TREE.replace("endorigin", ""), False),
        ("", TREES, "endorigin origin 1 2 3\n", False),
        ("", TREES, TREE + cell("(p1)"), False),
        ("", TREES, TREE.replace("none model", "(p1) model"), False),
        ("", TREES, TREE + "include (p2) end", False),
        ("", TREES.replace("1 2 end", "1 end"), TREE, False),
        ("", TREES.replace("1 2 end", "1 firstinit end"), TREE, False),
        ("", TREES + "include gone.inc 1 end", TREE, False),
        ("", TREES + "node -1 0 none model", TREE, False),
    ],
)
def test_the_first_pass_skips_only_a_part_that_has_nothing_for_it(
    engine, tmp_path, before, trees, tree, is_skipped
):
    main = f"{before}include trees.scm end\n{cell('after', x=7)}{model(9)}"
    entry = write(tmp_path / "scenery", {"main.scn": main, "trees.scm": trees, "tree.inc": tree})
    scene, read_whole = engine.load(Request(entry)), engine.load(Request(entry, thorough=True))
    assert any(part.replay.was_skipped for part in scene.linked.parts) == is_skipped
    assert contents(scene)[:2] == contents(read_whole)[:2]
    assert set(contents(scene)[2]) == set(contents(read_whole)[2])
    assert contents(scene) == from_text(entry)


def test_a_large_twin_that_is_read_late_is_that_of_the_first_pass(engine, tmp_path):
    forest = "".join(model(x, x) for x in range(70_000))
    entry = write(tmp_path / "scenery", {"main.scn": "include forest.scm end", "forest.scm": forest})
    expected, scene = from_text(entry), engine.load(Request(entry))
    save(entry.with_name("forest.scm"), model())
    assert len(engine.load(Request(entry)).visuals().chunks) == 1
    assert contents(scene) == expected


def test_a_look_at_suspects_leaves_other_changes_for_the_next_full_look(engine, tmp_path):
    files = {"a.scm": cell("a"), "b.scm": cell("b")}
    entry = write(tmp_path, {"main.scn": "include a.scm end include b.scm end", **files})
    request = Request(entry)
    engine.load(request)
    save(tmp_path / "a.scm", cell("c"))
    save(tmp_path / "b.scm", cell("d"))
    narrow = engine.new_revision(request, suspects={str(tmp_path / "a.scm")})
    assert set(engine.load(request, narrow).records) == {"memcell:c", "memcell:b"}
    assert set(engine.load(request).records) == {"memcell:c", "memcell:d"}


def test_what_a_second_pass_reads_during_a_relink_is_watched_too(engine, tmp_path):
    files = {"scenery/a.scm": cell("a"), "scenery/b.scm": model(mesh="hut.t3d"), "models/other.t3d": ""}
    request = Request(write(tmp_path, {"scenery/main.scn": "include a.scm end include b.scm end", **files}))
    old = engine.load(request)
    save(tmp_path / "scenery/a.scm", cell("c"))
    revision = engine.new_revision(request)
    old.visuals()
    before = contents(engine.load(request, revision))
    save(tmp_path / "models/Hut.t3d", "")
    assert before != contents(engine.load(request)) == from_text(request.entry)


def test_a_file_that_could_not_be_read_is_tried_again(engine, tmp_path, monkeypatch):
    def refuse(path, twins):
        if path.endswith("a.scm"):
            raise LoadError("unreadable", os.strerror(errno.EMFILE))
        return sources.identify(path, twins)

    request = Request(write(tmp_path, {"main.scn": "include a.scm end", "a.scm": cell("a")}))
    Engine(engine.workspace).load(request)
    monkeypatch.setattr(sources, "SETTLING_NANOSECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(engine.workspace.disk, "identify", refuse)
        patch.setattr(engine.workspace.disk, "read_small", lambda paths: {})
        patch.setattr("loaderd.twins.worker.read_small", lambda paths, most: {})
        patch.setattr("loaderd.twins.store.identify", refuse)
        assert not engine.load(request).records
    assert list(engine.load(request).records) == ["memcell:a"]
