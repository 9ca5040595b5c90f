"""What a follower gets after each kind of change."""

import asyncio
import os
import time
from pathlib import Path

import msgpack
import pytest
import uvloop

from loaderd.daemon import following
from loaderd.daemon.config import Config
from loaderd.daemon.following import Follower
from loaderd.daemon.main import listen
from loaderd.daemon.server import Daemon
from loaderd.loading.workers import Worker
from tests.support import PATIENCE, Refused, Scene, Wire, cell, eventually, model, save, serving, write


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("root")) as daemon:
        yield daemon


@pytest.fixture
def scenery(daemon, request):
    folder = Path(daemon.status()["roots"][0], request.node.name, "scenery")
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def follow(daemon, scenery):
    """Return a function that writes files and follows the first. Its result reads each next generation."""
    with daemon.connect() as wire:

        def start(files):
            entry = write(scenery, files)
            scene = wire.load(entry, follow=True, seed=3)

            def advance():
                wire.advance(scene)
                assert not entry.exists() or scene == daemon.load(entry, seed=3)
                return scene

            return advance

        yield start


def sent(scene):
    """Return the ids and the chunk keys that the last generation sent."""
    ids = [
        each["id"]
        for head, body in scene.frames
        if head["type"] == "infrastructure"
        for each in msgpack.unpackb(body)
    ]
    return ids, [head["key"] for head, _ in scene.frames if head["type"] == "chunk"]


def test_only_what_changed_is_sent(follow, scenery):
    text = "".join(cell("none", x=x) + model(x * 1000) for x in range(10))
    advance = follow({"main.scn": "include yard.scm end", "yard.scm": text})
    save(scenery / "yard.scm", cell("new") + model(3005) + text)
    assert sent(advance()) == (["memcell:new"], ["yard.scm|models|3,0"])


def in_place(path, text):
    with path.open("r+") as file:
        file.write(text)


def truncate_then_write(path, text):
    path.write_text(text)


def backup_then_write(path, text):
    path.rename(path.with_suffix(".bak"))
    path.write_text(text)


@pytest.mark.parametrize("saving", [in_place, truncate_then_write, backup_then_write, save])
@pytest.mark.parametrize("name", ["main.scn", "yard.scm"])
def test_no_way_of_saving_blanks_the_scene(follow, scenery, saving, name):
    advance = follow({"main.scn": cell("main") + "include yard.scm end\n", "yard.scm": cell("yard")})
    saving(scenery / name, (scenery / name).read_text() + cell("new"))
    assert advance().names() == ["main", "new", "yard"]


@pytest.mark.parametrize("interrupt", [Path.unlink, lambda path: path.write_text("")], ids=["gone", "empty"])
@pytest.mark.parametrize("name", ["main.scn", "yard.scm"])
@pytest.mark.parametrize("watch", ["events", "off"])
def test_a_follower_that_sees_the_middle_of_a_save_sends_only_its_end(
    tmp_path, monkeypatch, interrupt, name, watch
):
    """The save goes on only once the follower has seen the file missing or empty."""
    files = {"main.scn": cell("main") + "include yard.scm end\n", "yard.scm": cell("yard")}
    entry = write(tmp_path, files)
    checks, check = [], Follower._check
    monkeypatch.setattr(Follower, "_check", lambda *arguments: checks.append(None) or check(*arguments))
    monkeypatch.setattr(following, "GRACE_SECONDS", PATIENCE)
    monkeypatch.setattr(following, "LONGEST_WAIT", PATIENCE)

    def save_in_two_steps(socket):
        with Wire(socket) as wire:
            scene = wire.load(entry, follow=True)
            interrupt(tmp_path / name)
            checks.clear()
            # A follower that did not wait would link after one check, and send after the next.
            eventually(lambda: len(checks) >= 3, "three checks of the files")
            save(tmp_path / name, files[name] + cell("new"))
            return wire.advance(scene).names()

    async def serve():
        config = Config(roots=(str(tmp_path),), socket=str(tmp_path / "socket"), watch=watch)
        with listen(config) as listener:
            async with Daemon(config, Worker).serving(listener):
                return await asyncio.to_thread(save_in_two_steps, config.socket)

    assert uvloop.run(serve()) == ["main", "new", "yard"]


def test_a_template_reaches_all_its_uses(follow, scenery):
    uses = "".join(f"include tree.inc {x} end\n" for x in range(100_000))
    advance = follow({"main.scn": uses, "tree.inc": model("(p1)")})
    save(scenery / "tree.inc", model("(p1)") + model("(p1)", 5))
    assert advance().rows() == 200_000


def test_an_include_appears_changes_its_case_and_goes(follow, scenery):
    advance = follow({"main.scn": cell("main") + "include new/deep/yard.scm end"})
    yard = write(scenery, {"new/deep/yard.scm": cell("yard") + model()})
    scene = advance()
    assert (scene.names(), scene.diagnostics) == (["main", "yard"], [])
    yard = yard.rename(yard.with_name("Yard.SCM"))
    assert list(advance().chunks) == ["new/deep/Yard.SCM|models|0,0"]
    yard.parent.rename(scenery / "moved")
    scene = advance()
    assert (scene.names(), [each["code"] for each in scene.diagnostics]) == (["main"], ["missing-include"])


def test_a_missing_or_unreadable_entry_file_does_not_end_a_follow(follow, scenery, daemon):
    advance = follow({"main.scn": cell("a")})
    (scenery / "main.scn").unlink()
    scene = advance()
    assert (scene.records, [each["code"] for each in scene.diagnostics]) == ({}, ["not-found"])
    (scenery / "MAIN.scn").write_bytes(cell("b").encode("utf-16"))
    assert "UTF-16" in advance().diagnostics[0]["message"]
    save(scenery / "MAIN.scn", cell("b"))
    assert advance().names() == ["b"]


def test_a_follow_may_start_on_a_broken_entry_file_but_not_on_a_missing_one(daemon, scenery):
    with daemon.connect() as wire:
        with pytest.raises(Refused, match="not_found"):
            wire.load(scenery / "main.scn", follow=True)
        entry = write(scenery, {"main.scn": cell("a").encode("utf-16")})
        with pytest.raises(Refused, match="unsupported"):
            wire.load(entry)
        scene = wire.load(entry, follow=True)
        assert (scene.records, [each["code"] for each in scene.diagnostics]) == ({}, ["unsupported"])
        save(entry, cell("a"))
        assert wire.advance(scene).names() == ["a"]


def test_removals_that_do_not_fit_one_frame_take_several(follow, scenery):
    advance = follow({"main.scn": "".join(cell(f"{n}{'x' * 60_000}") for n in range(80))})
    save(scenery / "main.scn", cell("a"))
    scene = advance()
    first, second = (head for head, _ in scene.frames if head["type"] == "update")
    assert (first, first["files"], scene.names()) == (second, [str(scenery / "main.scn")], ["a"])


def test_mending_a_broken_edit_brings_the_objects_back(follow, scenery):
    advance = follow({"main.scn": cell("a") + cell("b")})
    save(scenery / "main.scn", cell("a").replace("endmemcell", "") + cell("b"))
    scene = advance()
    assert (scene.names(), [each["code"] for each in scene.diagnostics]) == (["b"], ["unfinished"])
    save(scenery / "main.scn", cell("a") + cell("b"))
    scene = advance()
    assert (scene.names(), scene.diagnostics) == (["a", "b"], [])


def test_a_change_of_diagnostics_alone_is_a_generation_but_a_comment_is_not(follow, scenery, daemon):
    advance = follow({"main.scn": cell("a")})
    with daemon.connect() as wire:  # Each update of a second follower shows that the first has had a turn.
        other = write(scenery, {"other.scn": cell("b")})
        witness = wire.load(other, follow=True)
        for number in range(10):
            save(scenery / "main.scn", f"// comment {number}\n" + cell("a"))
            save(other, cell(f"b{number}"))
            assert wire.advance(witness).names() == [f"b{number}"]
    save(scenery / "main.scn", cell("a") + "wibble")
    scene = advance()
    assert (scene.generation, sent(scene), len(scene.diagnostics)) == (1, ([], []), 1)


def test_random_choices_stay_even_in_a_file_that_is_broken(follow, scenery):
    wood = "".join(f"include [ oak.inc elm.inc ] {x} end\n" for x in range(40))
    trees = {f"{tree}.inc": cell("t(p1)", tree) for tree in ("oak", "elm")}
    advance = follow({"main.scn": "include wood.scm end", "wood.scm": wood, **trees})
    save(scenery / "wood.scm", "include [ oak.inc elm.inc ] new end\n" + wood + "node -1 0 cut memcell 1 2")
    assert sent(advance()) == (["memcell:tnew"], [])


def test_a_checkout_of_a_thousand_files_is_a_few_updates(daemon, scenery):
    names = [f"parts/{number}.scm" for number in range(1000)]
    includes = "".join(f"include {name} end\n" for name in names)
    entry = write(scenery, {"main.scn": includes, **{name: cell(name, "old") for name in names}})
    with daemon.connect() as wire:
        scene = wire.load(entry, follow=True)
        for name in names:
            (scenery / name).write_text(cell(name, "new"))
            time.sleep(0.001)
        while any(record["text"] == "old" for record in scene.records.values()):
            wire.advance(scene)
    assert (len(scene.records), scene.generation <= 10) == (1000, True)


def test_a_follower_that_falls_behind_gets_one_merged_update(daemon, scenery):
    heavy = "".join(model(x * 1000 + row / 4) for x in range(100) for row in range(1500))
    entry = write(scenery, {"main.scn": "include heavy.scm end", "heavy.scm": heavy})
    with daemon.connect() as wire:
        wire.send("load", path=str(entry), follow=True)
        while wire.receive()[0]["type"] != "playable":
            pass
        for number in range(5):
            save(entry, cell(f"edit{number}") + "include heavy.scm end")
            daemon.load(entry, passes=["infrastructure"])
        assert wire.advance(wire.advance(Scene())).names() == ["edit4"]


def test_a_load_straight_after_a_save_sees_it_even_with_the_same_size_and_time(daemon, scenery):
    entry = write(scenery, {"main.scn": "include a.inc end", "a.inc": cell("v000")})
    status = (scenery / "a.inc").stat()
    for number in range(1, 60):
        if number == 2:
            time.sleep(2.1)  # From now on the file's stat data is trusted, until it changes.
            assert daemon.load(entry).names() == ["v001"]
        in_place(scenery / "a.inc", cell(f"v{number:03}"))
        os.utime(scenery / "a.inc", ns=(status.st_atime_ns, status.st_mtime_ns))
        assert daemon.load(entry).names() == [f"v{number:03}"]


def test_a_scene_is_linked_again_before_anyone_asks(daemon, scenery):
    entry = write(scenery, {"main.scn": cell("a")})
    daemon.load(entry)
    save(entry, cell("b"))
    eventually(lambda: str(entry) in [each["file"] for each in daemon.log("linked again")])
    assert [each["reason"] for each in daemon.log("compiled") if each["file"] == str(entry)][
        -1
    ] == "the source changed"


def test_an_error_in_the_second_pass_reaches_a_follower_and_goes_again(tmp_path):
    files = {"a.scm": "include t.inc 1 end", "t.inc": model(mesh="a/" + "(p1)" * 3000 + ".t3d")}
    entry = write(tmp_path, {"main.scn": cell("main") + "include a.scm end", **files})
    with serving(tmp_path) as daemon, Wire(daemon.address) as wire:
        scene = wire.load(entry, follow=True)
        save(tmp_path / "a.scm", f"include t.inc {'x' * 30} end")
        scene = wire.advance(scene)
        assert (scene.names(), [each["code"] for each in scene.diagnostics]) == (["main"], ["limit"])
        save(tmp_path / "a.scm", "include t.inc 2 end")
        scene = wire.advance(scene)
        assert (scene.rows(), scene.diagnostics) == (1, [])
