"""A scene that a new daemon makes from stored results is the one that a load from text gives."""

import os
import random
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import loaderd
from loaderd.formats.interface import Request
from loaderd.loading.engine import Engine
from loaderd.loading.fetching import Workspace
from loaderd.loading.paths import Roots
from loaderd.loading.scheduler import Scheduler
from loaderd.loading.workers import Worker
from loaderd.scene.errors import LoadError
from loaderd.twins.sources import SMALL_SOURCE
from loaderd.twins.store import Store
from tests.daemon.test_caches import contents, from_text
from tests.operations.world import sound
from tests.support import EXAMPLE, LOADERD, Refused, Scene, cell, eventually, model, run, save, serving, write

FOREST = "".join(model(x % 3000, x // 30) for x in range(60_000))  # large enough to be stored
MAIN = cell("main") + "wibble\ninclude forest.scm end\ninclude later.scm end\n" + model(x="1,5")
PADDING = "// " + "." * SMALL_SOURCE + "\n"  # A small file's twin is read ahead, needed or not.
RESULTS = 4  # two parts, in two passes
RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def entry(root):
    return write(root, {"scenery/main.scn": MAIN, "scenery/forest.scm": FOREST})


@pytest.fixture
def new_engine(root, cache, monkeypatch):
    monkeypatch.setattr("loaderd.loading.engine.LEAST_STORED_SIZE", 0)
    scheduler = Scheduler(Worker, 1)

    def make(cap=1 << 30):
        engine = Engine(Workspace(Roots([root]), Store(cache), scheduler), 1 << 30)
        engine.workspace.results.use_folder(str(cache), cap)
        return engine

    yield make
    scheduler.close()


def load(engine, entry, seed=0):
    scene = engine.load(Request(entry, seed))
    scene.visuals()
    return scene


def store(engine, entry, seed=0, with_draws=True):
    return engine.store(load(engine, entry, seed), with_draws=with_draws)


def stored(cache):
    return sorted(cache.glob(".scenes/*"))


@contextmanager
def restarted(root, cache, entry):
    """Yield a new daemon, after one that has stored the scene, and the scene as that one sent it."""
    with serving(root, "--cache-dir", cache, "--no-watch") as daemon:
        scene = daemon.load(entry)
        eventually(lambda: daemon.log("stored"))
    with serving(root, "--cache-dir", cache) as daemon:
        yield daemon, scene
        assert eventually(lambda: daemon.log("loaded"))[0]["results"] == RESULTS


def test_a_new_daemon_sends_the_same_frames_and_can_locate(root, cache, entry):
    with restarted(root, cache, entry) as (daemon, linked), daemon.connect() as wire:
        scene = wire.load(entry)
        assert [frame for frame in scene.frames if frame[0]["type"] not in ("started", "progress")] == [
            frame for frame in linked.frames if frame[0]["type"] not in ("started", "progress")
        ]
        assert {each["code"] for each in scene.diagnostics} == {
            "unknown-word",
            "missing-include",
            "bad-number",
        }
        load = scene.frames[0][0]["id"]
        assert wire.ask("locate", load=load, chunk="main.scn|models|0,0")["line"] == 5
        save(entry, "\n" + MAIN)
        assert wire.ask("locate", load=load, chunk="main.scn|models|0,0")["line"] == 5
    assert {path.stat().st_mode & 0o777 for path in stored(cache)} == {0o600}
    assert (cache / ".scenes").stat().st_mode & 0o777 == 0o700


def test_a_row_of_a_file_that_has_changed_unread_is_refused_and_not_located_wrongly(root, cache, entry):
    write(entry.parent, {"main.scn": f"{MAIN}include large.inc end", "large.inc": PADDING + model()})
    with restarted(root, cache, entry) as (daemon, _), daemon.connect() as wire:
        load = wire.load(entry).frames[0][0]["id"]
        save(entry.with_name("large.inc"), "\n" + model())
        eventually(lambda: daemon.log("linked again"))
        assert wire.ask("locate", load=load, record="memcell:main")["line"] == 1
        with pytest.raises(Refused, match="not_found: the scene's files have changed"):
            wire.ask("locate", load=load, chunk="main.scn|models|0,0")


@pytest.mark.parametrize("edited_at", ["playable", "complete"])
def test_a_follower_of_a_stored_scene_gets_its_edits(root, cache, entry, edited_at):
    with restarted(root, cache, entry) as (daemon, linked), daemon.connect() as wire:
        scene = Scene(generation=0)
        wire.send("load", path=str(entry), follow=True)
        while not scene.frames or scene.frames[-1][0]["type"] != "complete":
            scene.take(*wire.receive())
            if scene.frames[-1][0]["type"] == edited_at:
                save(entry.with_name("later.scm"), cell("later") + model())
        assert scene == linked
        assert wire.advance(scene).names() == ["later", "main"]
        assert [head["key"] for head, _ in scene.frames if "key" in head] == ["later.scm|models|0,0"]
        assert scene == daemon.load(entry)


def same_size_and_time(root):
    status = (path := root / "scenery/main.scn").stat()
    path.write_text(MAIN.replace("idle", "busy"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


CHANGES = {  # each with the number of results that it leaves alone
    "an edit": (same_size_and_time, 2),
    "an edit to an inner part": (lambda root: write(root, {"scenery/forest.scm": model()}), 2),
    "a missing include appears": (lambda root: write(root, {"scenery/later.scm": cell("later")}), 2),
    "an include goes": (lambda root: (root / "scenery/forest.scm").unlink(), 0),
    "letter case": (lambda root: (root / "scenery/forest.scm").rename(root / "scenery/Forest.scm"), 0),
    "a mesh appears": (lambda root: write(root, {"models/Hut.e3d": ""}), 2),
    "the twins go": (lambda root: [twin.unlink() for twin in root.parent.rglob("*.sc[nm]b")], RESULTS),
}


@pytest.mark.parametrize("many_files", [1, 100])
@pytest.mark.parametrize("name", CHANGES)
def test_a_change_costs_only_the_stored_results_that_it_touches(
    new_engine, root, entry, monkeypatch, name, many_files
):
    monkeypatch.setattr("loaderd.loading.engine.MANY_FILES", many_files)
    store(new_engine(), entry)
    assert load(running := new_engine(), entry).snapshot.restored == RESULTS
    change, untouched = CHANGES[name]
    change(root)
    assert contents(scene := load(new_engine(), entry)) == contents(load(running, entry)) == from_text(entry)
    assert scene.snapshot.restored == untouched


def test_a_restart_reads_only_the_files_that_have_changed_since(new_engine, root, monkeypatch):
    files = {f"{n}.scm": f"include cell.inc cell{n} end" for n in range(120)}
    main = "".join(f"include {name} end\n" for name in files)
    entry = write(root / "scenery", {"main.scn": main, "cell.inc": cell("(p1)"), **files})
    monkeypatch.setattr("loaderd.twins.sources.SETTLING_NANOSECONDS", 0)
    store(new_engine(), entry)
    for changes, files_read in [
        ({}, 0),
        ({"7.scm": cell("seven")}, 1),
        ({"cell.inc": cell("(p1)", "busy")}, 2),
        ({"main.scn": f"{main}include new.scm end", "new.scm": cell("new")}, 4),
    ]:
        for name, text in changes.items():
            save(entry.with_name(name), text)
        scene = load(new_engine(), entry)
        assert (scene.snapshot.files_read, contents(scene)) == (files_read, from_text(entry))


def test_a_restart_with_other_roots_reads_nothing_outside_them(new_engine, root, monkeypatch):
    monkeypatch.setattr("loaderd.loading.engine.MANY_FILES", 1)
    entry = write(root, {"scenery/main.scn": "include ../other/a.scm end", "other/a.scm": cell("a")})
    store(new_engine(), entry)
    (engine := new_engine()).workspace.roots = Roots([entry.parent])
    assert not load(engine, entry).records


def test_a_new_seed_costs_only_the_parts_that_draw(new_engine, root):
    files = {
        "main.scn": "include a.scm end include b.scm end",
        "a.scm": sound("[ a b c d ]"),
        "b.scm": cell("b"),
    }
    entry = write(root / "scenery", files)
    assert store(new_engine(), entry, seed=1, with_draws=False) == 2
    assert store(new_engine(), entry, seed=1) == 1
    scenes = [load(new_engine(), entry, seed) for seed in range(1, 9)]
    assert [scene.snapshot.restored for scene in scenes] == [3] + [2] * 7
    assert len({b"".join(scene.records.values()) for scene in scenes}) > 1


def test_no_flipped_bit_and_no_cut_changes_a_result(new_engine, root, cache):
    shutil.copytree(EXAMPLE.parents[1], root)
    expected = from_text(entry := root / "scenery" / EXAMPLE.name)
    count, rng = store(new_engine(), entry), random.Random(1)
    assert contents(scene := load(new_engine(), entry)) == expected
    assert scene.snapshot.restored == count
    for _ in range(30):
        good = (file := rng.choice(stored(cache))).read_bytes()
        at = rng.choice([rng.randrange(28), rng.randrange(200, len(good))])
        for damaged in good[:at], good[:at] + bytes([good[at] ^ 0x40]) + good[at + 1 :]:
            file.write_bytes(damaged)
            assert contents(scene := load(new_engine(), entry)) == expected
            assert scene.snapshot.restored == count - 1
        file.write_bytes(good)
        file.chmod(0o600)


def test_a_result_that_others_may_write_to_is_not_read(new_engine, cache, entry):
    store(new_engine(), entry)
    stored(cache)[0].chmod(0o620)
    assert load(new_engine(), entry).snapshot.restored == RESULTS - 1


def test_lost_chunks_are_not_made_up_for_from_newer_files(new_engine, root, cache):
    files = {"main.scn": "include large.inc end", "large.inc": PADDING + cell("a") + model(1)}
    store(new_engine(), entry := write(root / "scenery", files))
    scene = new_engine().load(Request(entry))
    save(entry.with_name("large.inc"), cell("b") + model(2))
    assert store(new_engine(), entry) == 2
    with pytest.raises(LoadError, match="have changed"):
        scene.visuals()


def test_a_result_is_written_once_and_one_that_lost_a_worker_never(new_engine, entry, monkeypatch):
    with monkeypatch.context() as patch:
        save(entry.with_name("forest.scm"), FOREST + cell("forest"))
        new_engine().load(Request(write(entry.parent, {"main.scn": MAIN.replace("forest", "other")})))
        write(entry.parent, {"other.scm": cell("other")})
        patch.setattr("loaderd.twins.worker.bake", None)
        assert store(new_engine(), entry) == 0
    assert [store(new_engine(), entry), store(new_engine(), entry)] == [3, 0]


def test_names_that_are_not_utf_8_can_be_stored(new_engine, root):
    entry = write(root, {os.fsdecode(b"scenery/\xb3\xf3d\x9f/main.scn"): cell("a")})
    store(new_engine(), entry)
    assert (scene := load(new_engine(), entry)).snapshot.restored == 1
    assert contents(scene)[0].keys() == {"memcell:a"}


def test_the_results_used_longest_ago_go_at_the_cap(new_engine, root, cache):
    a, b, c = (write(root, {f"scenery/{name}.scn": cell(name)}) for name in "abc")
    for entry in a, b:
        store(new_engine(), entry)
    for file in stored(cache):
        os.utime(file, (1, 1))
    room_for_two = sum(file.stat().st_size for file in stored(cache)) * 5 // 4
    write(cache, {".scenes/.loaderd-4999999-0.tmp": "abandoned"})
    load(new_engine(), a)
    store(new_engine(room_for_two), c)
    assert [load(new_engine(), entry).snapshot.restored for entry in (a, b, c)] == [1, 0, 1]
    assert len(stored(cache)) == 2


def test_a_changed_installation_links_anew(root, cache, entry, tmp_path):
    package = shutil.copytree(Path(loaderd.__file__).parent, tmp_path / "program/loaderd")
    (package / ".#an-editors-lock.py").symlink_to("nothing")

    def restored():
        with serving(root, "--cache-dir", cache, "--no-watch", cwd=package.parent) as daemon:
            daemon.load(entry)
            count = eventually(lambda: daemon.log("loaded"))[0]["results"]
            eventually(lambda: count or daemon.log("stored"))
            return count

    assert [restored(), restored()] == [0, RESULTS]
    (package / "formats/maszyna/grammar/table.py").touch()
    assert restored() == 0


@pytest.mark.parametrize(
    ("text", "seed", "cap", "count"),
    [
        (MAIN, None, "100", RESULTS),
        (MAIN, None, "1", RESULTS - 1),
        (MAIN, None, "0", 0),
        (cell("small"), None, "100", 0),
        (MAIN + sound("[ a b ]"), None, "100", RESULTS - 1),
        (MAIN + sound("[ a b ]"), 1, "100", RESULTS),
    ],
)
def test_only_the_results_of_a_large_scene_that_fit_and_can_come_again_are_stored(
    root, cache, entry, text, seed, cap, count
):
    entry.write_text(text)
    last = write(root, {"scenery/last.scn": FOREST})
    with serving(root, "--cache-dir", cache, "--no-watch", env={"LOADERD_STORED_SCENES_MIB": cap}) as daemon:
        daemon.load(entry, seed=seed)
        daemon.load(last)  # Scenes are stored in turn.
        eventually(lambda: cap == "0" or any(each["file"] == str(last) for each in daemon.log("stored")))
        assert sum(each["results"] for each in daemon.log("stored") if each["file"] == str(entry)) == count


def test_load_stores_without_a_daemon_and_clean_removes(root, cache, entry):
    other = write(root, {"other/scenery/main.scn": FOREST})
    for each in entry, other:
        subprocess.run([*LOADERD, "load", each, "--cache-dir", cache], capture_output=True)
    assert len(stored(cache)) == RESULTS + 2
    write(cache, {".scenes/.loaderd-4999999-0.tmp": "abandoned", ".scenes/0.result": "damaged"})
    assert run("clean", entry.parent, "--cache-dir", cache).stdout == "removed 8 files\n"
    assert len(stored(cache)) == 2


def test_a_scene_that_cannot_be_stored_still_loads(root, cache, entry):
    write(cache, {".scenes": "in the way"})
    with serving(root, "--cache-dir", cache, "--no-watch") as daemon:
        assert daemon.load(entry).rows() == 60_001
        assert eventually(lambda: daemon.log("cannot store scene"))[0]["cause"] == "File exists"
        (cache / ".scenes").unlink()
        daemon.load(entry)
        eventually(lambda: daemon.log("stored"))


def restored_by_a_new_daemon(root, cache, entry):
    with serving(root, "--cache-dir", cache, "--no-watch") as daemon:
        daemon.load(entry)
        return eventually(lambda: daemon.log("loaded"))[0]["results"]


def test_bake_leaves_sceneries_ready_to_play(root, cache, entry):
    done = subprocess.run([*LOADERD, "bake", "--ready", root, "--cache-dir", cache], capture_output=True)
    assert done.stdout == b"2 compiled, 0 fresh, 0 failed\n"
    assert restored_by_a_new_daemon(root, cache, entry) == RESULTS


def test_a_daemon_keeps_sceneries_ready_through_edits_without_holding_them(root, cache, entry):
    with serving(root, "--cache-dir", cache, "--ready") as daemon:
        eventually(lambda: daemon.log("ready"))
        save(entry.with_name("later.scm"), cell("later"))
        eventually(lambda: len(daemon.log("ready")) == 2)
        assert daemon.status()["cache"]["scenes"] == []
    assert restored_by_a_new_daemon(root, cache, entry) == RESULTS + 1


def test_what_the_first_release_stored_is_used_or_rebuilt(tmp_path):
    """That release wrote the twins and the stored scene in the folder, and printed the ids."""
    folder = shutil.copytree(RELEASED, tmp_path / "released")
    for twin in list(folder.rglob("*.old")):
        twin.rename(twin.with_suffix(""))
    write(folder, {"game/scenery/forest.scn": FOREST})
    entries = ["scenery/halt.scn", "cart.truck", "ROUTES/Vale/Vale.trk", "scenery/forest.scn"]
    with serving(
        "--config", folder / "loaderd.toml", env={"XDG_CACHE_HOME": str(folder / "cache")}
    ) as daemon:
        scenes = [daemon.load(entry) for entry in entries]
        eventually(lambda: daemon.log("stored"))
        assert daemon.status()["cache"]["cap"] == 64 << 20
        reasons = {Path(each["file"]).name: each["reason"] for each in daemon.log("compiled")}
    for name in "halt.scn", "cart.truck", "Vale.tdb", "tsection.dat":
        assert reasons[name] == "the twin has another format version"
    for scene, line in zip(scenes, (folder / "ids.txt").read_text().splitlines(), strict=False):
        assert list(scene.records) == line.split()
    assert {path.suffix for path in stored(folder / "cache/loaderd")} == {".result"}
