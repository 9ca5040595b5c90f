"""A scene that a new daemon takes from the cache folder is the one that a load from text gives."""

import os
import random
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import loaderd
from benchmarks.refusals import bomb
from loaderd.formats.interface import Request
from loaderd.formats.maszyna import parts
from loaderd.loading.fetching import Workspace
from loaderd.loading.loader import Loader, is_restored
from loaderd.loading.paths import Roots
from loaderd.loading.scheduler import Scheduler
from loaderd.loading.shelf import Shelf
from loaderd.loading.workers import Worker
from loaderd.scene.errors import LoadError
from loaderd.twins.store import Store
from tests.daemon.test_caches import contents, from_text
from tests.operations.world import sound
from tests.support import EXAMPLE, LOADERD, Refused, Scene, cell, eventually, model, run, save, serving, write

FOREST = "".join(model(x % 3000, x // 30) for x in range(60_000))  # large enough to be stored
MAIN = cell("main") + "wibble\ninclude forest.scm end\ninclude later.scm end\n" + model(x="1,5")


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
def new_loader(root, cache, monkeypatch):
    monkeypatch.setattr("loaderd.loading.shelf.LEAST_TWIN_BYTES", 1)
    scheduler = Scheduler(Worker, 1)

    def make(cap=1 << 30):
        loader = Loader(Workspace(Roots([root]), Store(cache), scheduler), 1 << 30)
        loader.shelf = Shelf(cache, cap)
        return loader

    yield make
    scheduler.close()


def store(loader, entry, seed=0):
    return loader.shelf.store(loader.load(Request(entry, seed)))


def restore(loader, entry, seed=0):
    return loader.load(Request(entry, seed), restore=True)


def shelved(cache):
    return sorted(cache.glob(".scenes/*"))


@contextmanager
def restarted(root, cache, entry):
    """Yield a new daemon, after one that has stored the scene, and the scene as that one sent it."""
    with serving(root, "--cache-dir", cache, "--no-watch") as daemon:
        scene = daemon.load(entry)
        eventually(lambda: daemon.log("stored"))
    with serving(root, "--cache-dir", cache) as daemon:
        yield daemon, scene
        assert eventually(lambda: daemon.log("loaded"))[0]["restored"]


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
        assert wire.ask("locate", load=load, record="memcell:main")["line"] == 1
        save(entry, "\n" + MAIN)
        assert wire.ask("locate", load=load, chunk="main.scn|models|0,0")["line"] == 5
    assert [path.stat().st_mode & 0o777 for path in (cache / ".scenes", *shelved(cache))] == [0o700, 0o600]


def test_a_first_locate_after_an_edit_is_refused_and_not_answered_wrongly(root, cache, entry):
    with restarted(root, cache, entry) as (daemon, _), daemon.connect() as wire:
        load = wire.load(entry).frames[0][0]["id"]
        save(entry, "\n" + MAIN)
        with pytest.raises(Refused, match="not_found: the scene's files have changed"):
            wire.ask("locate", load=load, record="memcell:main")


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


CHANGES = {
    "an edit": same_size_and_time,
    "a missing include appears": lambda root: write(root, {"scenery/later.scm": cell("later")}),
    "an include goes": lambda root: (root / "scenery/forest.scm").unlink(),
    "letter case": lambda root: (root / "scenery/forest.scm").rename(root / "scenery/Forest.scm"),
    "a mesh appears": lambda root: write(root, {"models/Hut.e3d": ""}),
    "the twins go": lambda root: [twin.unlink() for twin in root.parent.rglob("*.sc[nm]b")],
    "a twin is damaged": lambda root: next(root.parent.rglob("forest.scmb")).write_bytes(b"x"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_stored_scene_does_not_outlive_its_files(new_loader, root, entry, change):
    store(new_loader(), entry)
    loader = new_loader()
    assert is_restored(restore(loader, entry))
    CHANGES[change](root)
    for scene in restore(new_loader(), entry), restore(loader, entry):
        assert contents(scene) == from_text(entry)
    assert not is_restored(restore(new_loader(), entry))


def test_a_scene_that_draws_is_restored_for_its_own_seed_alone(new_loader, root):
    entry = write(root, {"scenery/main.scn": sound("[ a b c d ]")})
    store(new_loader(), entry, seed=1)
    assert not is_restored(restore(new_loader(), entry, seed=2))
    assert is_restored(restore(loader := new_loader(), entry, seed=1))
    assert not is_restored(restore(loader, entry, seed=2))


def test_no_flipped_bit_and_no_cut_changes_a_result(new_loader, root, cache):
    shutil.copytree(EXAMPLE.parents[1], root)
    expected = from_text(entry := root / "scenery" / EXAMPLE.name)
    store(new_loader(), entry)
    (file,) = shelved(cache)
    good, rng = file.read_bytes(), random.Random(1)
    assert contents(scene := restore(new_loader(), entry)) == expected
    assert is_restored(scene)
    for at in [*range(16), *rng.sample(range(len(good)), 20)]:
        for damaged in good[:at], good[:at] + bytes([good[at] ^ 0x40]) + good[at + 1 :]:
            file.write_bytes(damaged)
            assert contents(restore(new_loader(), entry)) == expected
            assert not file.exists()


def test_a_load_keeps_its_scene_although_a_newer_one_is_stored_between_its_passes(new_loader, root):
    store(new_loader(), entry := write(root, {"scenery/main.scn": cell("a") + model(1)}))
    scene, expected = restore(new_loader(), entry), from_text(entry)
    save(entry, cell("b") + model(2))
    assert store(new_loader(), entry)
    assert contents(scene) == expected
    assert is_restored(restore(new_loader(), entry))


def test_damaged_chunks_are_not_made_up_for_from_newer_files(new_loader, root, cache):
    store(new_loader(), entry := write(root, {"scenery/main.scn": cell("a") + model(1)}))
    (file,) = shelved(cache)
    file.write_bytes(file.read_bytes()[:-1])
    scene = restore(new_loader(), entry)
    save(entry, cell("b") + model(2))
    with pytest.raises(LoadError, match="have changed"):
        scene.visuals()
    assert shelved(cache) == []


def test_a_link_that_lost_a_file_does_not_stand_for_the_stored_scene(new_loader, root, cache, monkeypatch):
    entry = write(root, {"scenery/main.scn": "include a.scm end", "scenery/a.scm": cell("a")})
    store(new_loader(), entry)
    scene = restore(new_loader(), entry)
    next(cache.rglob("a.scmb")).unlink()
    with monkeypatch.context() as patch:
        patch.setattr("loaderd.twins.worker.bake", None)
        with pytest.raises(LoadError, match="could not be compiled"):
            scene.linked.locate_record("memcell:a")
    assert scene.linked.locate_record("memcell:a").line == 1


def test_a_scene_is_written_once_and_the_stand_in_for_one_that_failed_never(new_loader, entry, monkeypatch):
    assert [store(new_loader(), entry), store(new_loader(), entry)] == [True, False]
    monkeypatch.setattr(parts, "MAX_EXPANSION", 1 << 16)
    loader = new_loader()
    scene = loader.reload(Request(write(entry.parent, bomb(".inc", model()))), loader.snapshot())
    assert [each.code for each in scene.diagnostics(visual=True)] == ["limit"]
    assert not loader.shelf.store(scene)


def test_names_that_are_not_utf_8_can_be_stored(new_loader, root):
    entry = write(root, {os.fsdecode(b"scenery/\xb3\xf3d\x9f/main.scn"): cell("a")})
    store(new_loader(), entry)
    assert is_restored(scene := restore(new_loader(), entry))
    assert contents(scene)[0].keys() == {"memcell:a"}


def test_the_scenes_used_longest_ago_go_at_the_cap(new_loader, root, cache):
    a, b, c = (write(root, {f"scenery/{name}.scn": cell(name)}) for name in "abc")
    for entry in a, b:
        store(new_loader(), entry)
    for file in shelved(cache):
        os.utime(file, (1, 1))
    room_for_two = sum(file.stat().st_size for file in shelved(cache)) + 10
    write(cache, {".scenes/.loaderd-4999999-0.tmp": "abandoned"})
    restore(new_loader(), a)
    store(new_loader(room_for_two), c)
    assert [is_restored(restore(new_loader(), entry)) for entry in (a, b, c)] == [True, False, True]
    assert len(shelved(cache)) == 2


def test_a_changed_installation_links_anew(root, cache, entry, tmp_path):
    package = shutil.copytree(Path(loaderd.__file__).parent, tmp_path / "program/loaderd")
    (package / ".#an-editors-lock.py").symlink_to("nothing")

    def is_load_restored():
        with serving(root, "--cache-dir", cache, "--no-watch", cwd=package.parent) as daemon:
            daemon.load(entry)
            restored = eventually(lambda: daemon.log("loaded"))[0]["restored"]
            eventually(lambda: restored or daemon.log("stored"))
            return restored

    assert [is_load_restored(), is_load_restored()] == [False, True]
    (package / "formats/maszyna/grammar/nodes.py").touch()
    assert not is_load_restored()


@pytest.mark.parametrize(
    ("text", "seed", "cap", "count"),
    [
        (MAIN, None, "100", 1),
        (MAIN, None, "1", 0),
        (MAIN, None, "0", 0),
        (cell("small"), None, "100", 0),
        (MAIN + sound("[ a b ]"), None, "100", 0),
        (MAIN + sound("[ a b ]"), 1, "100", 1),
    ],
)
def test_only_a_large_scene_that_fits_and_can_come_again_is_stored(
    root, cache, entry, text, seed, cap, count
):
    entry.write_text(text)
    last = write(root, {"scenery/last.scn": FOREST})
    with serving(root, "--cache-dir", cache, "--no-watch", env={"LOADERD_STORED_SCENES_MIB": cap}) as daemon:
        daemon.load(entry, seed=seed)
        daemon.load(last)  # Scenes are stored in turn.
        eventually(lambda: int(cap) < 2 or any(each["file"] == str(last) for each in daemon.log("stored")))
        assert [each["file"] for each in daemon.log("stored")].count(str(entry)) == count


def test_load_stores_without_a_daemon_and_clean_removes(root, cache, entry):
    other = write(root, {"other/scenery/main.scn": FOREST})
    for each in entry, other:
        subprocess.run([*LOADERD, "load", each, "--cache-dir", cache], capture_output=True)
    assert len(shelved(cache)) == 2
    write(cache, {".scenes/.loaderd-4999999-0.tmp": "abandoned", ".scenes/0.scene": "damaged"})
    assert run("clean", entry.parent, "--cache-dir", cache).stdout == "removed 5 files\n"
    assert len(shelved(cache)) == 1


def test_a_scene_that_cannot_be_stored_still_loads(root, cache, entry):
    write(cache, {".scenes": "in the way"})
    with serving(root, "--cache-dir", cache, "--no-watch") as daemon:
        assert daemon.load(entry).rows() == 60_001
        assert eventually(lambda: daemon.log("cannot store scene"))[0]["cause"] == "File exists"
        (cache / ".scenes").unlink()
        daemon.load(entry)
        eventually(lambda: daemon.log("stored"))
