"""Baking in the background, and the ways in which events get lost."""

import itertools
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from loaderd.daemon.baker import EVENT_DELAY
from tests.support import LOADERD, cell, eventually, model, run, save, serving, write


def twins_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*b") if path.is_file())


def baked(daemon, folder, twins):
    eventually(lambda: twins_in(folder) == twins, f"the twins {twins}")
    daemon.wait_until_idle()


@contextmanager
def paused(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.process.pid, os.WUNTRACED)  # The signal takes a moment to reach every thread.
    try:
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def test_scenery_is_baked_once_and_nothing_else_is(tmp_path):
    names = "scenery/a.scn", "scenery/deep/B.INC", "scenery/$a.scn", "dynamic/car/doors.inc", "scenery/c.txt"
    write(tmp_path, dict.fromkeys(names, cell("a")))
    with serving(tmp_path, env={"LOADERD_RESCAN_INTERVAL": "0.05"}) as daemon:
        baked(daemon, tmp_path, ["scenery/a.scnb", "scenery/deep/B.INCb"])
        write(tmp_path, {"scenery/new.ctr": cell("b")})
        baked(daemon, tmp_path, ["scenery/a.scnb", "scenery/deep/B.INCb", "scenery/new.ctrb"])
        eventually(lambda: "new.ctr" in daemon.log_file.read_text())
        reasons = {Path(each["file"]).name: each["reason"] for each in daemon.log("compiled")}
        assert reasons.keys() == {"a.scn", "B.INC", "new.ctr"}
        assert reasons["a.scn"] == "it has no twin"
        assert daemon.status()["compiled"] <= 4  # The new file may be met while it is still empty.


def test_a_damaged_twin_is_made_again(tmp_path):
    twin = Path(f"{write(tmp_path, {'scenery/a.scn': cell('a')})}b")
    with serving(tmp_path) as daemon:
        baked(daemon, tmp_path, ["scenery/a.scnb"])
        good = twin.read_bytes()
        twin.write_bytes(good[:-3])
        eventually(lambda: twin.read_bytes() == good)


def catch_up(daemon, root):
    """Wait until the baker has dealt with all that has happened so far."""
    for _ in range(2):  # The first may be met early in the same round.
        source = write(root, {f"scenery/marks/{time.monotonic_ns()}.inc": ""})
        eventually(Path(f"{source}b").exists)
    daemon.wait_until_idle()


@pytest.mark.parametrize("flags", [[], ["--poll"]])
def test_a_deleted_twin_waits_until_it_is_needed(tmp_path, flags):
    source = write(tmp_path, {"scenery/a.scn": cell("a")})
    twin = Path(f"{source}b")
    intervals = {"LOADERD_RESCAN_INTERVAL": "0.05", "LOADERD_POLL_INTERVAL": "0.05"}
    with serving(tmp_path, *flags, env=intervals) as daemon:
        baked(daemon, tmp_path, ["scenery/a.scnb"])
        twin.unlink()
        save(source, cell("b"))
        catch_up(daemon, tmp_path)
        assert not twin.exists()
        assert daemon.load(source).names() == ["b"]
        before = twin.read_bytes()
        save(source, cell("c"))
        eventually(lambda: twin.read_bytes() != before)


@pytest.mark.parametrize("twins_first", [False, True])
def test_a_folder_can_be_removed_file_by_file(tmp_path, twins_first):
    names = [f"scenery/pack/{number:02}.inc" for number in range(40)]
    pack = write(tmp_path, dict.fromkeys(names, cell("a"))).parent
    with serving(tmp_path) as daemon:
        baked(daemon, tmp_path, [f"{name}b" for name in names])
        for path in sorted(pack.iterdir(), key=lambda path: path.suffix, reverse=twins_first):
            path.unlink()
            time.sleep(0.002)
        pack.rmdir()
        catch_up(daemon, tmp_path)
        assert not pack.exists()


def test_git_can_stash_everything_and_bring_it_back(tmp_path):
    def git(*words):
        identity = "-c", "user.name=a", "-c", "user.email=a@example.org"
        subprocess.run(["git", *identity, *words], cwd=tmp_path, check=True)

    source = write(tmp_path, {"scenery/a.scn": cell("old"), "scenery/b.scn": "", ".gitignore": "*b\n"})
    git("init"), git("add", "."), git("commit", "-m", "First")
    write(tmp_path, {"scenery/a.scn": cell("edited"), "scenery/new.scn": ""})
    with serving(tmp_path) as daemon:
        eventually(lambda: len(list(source.parent.glob("*b"))) == 3)
        daemon.wait_until_idle()
        git("stash", "--all")
        catch_up(daemon, tmp_path)
        git("stash", "pop")
        assert daemon.load(source).names() == ["edited"]


@pytest.mark.parametrize("cached", [False, True])
def test_only_its_own_orphans_and_drafts_are_removed(tmp_path, cached):
    root, cache = tmp_path / "root", tmp_path / "cache"
    flags = ["--cache-dir", cache] if cached else []
    scenery = write(root, {f"scenery/{name}.scm": cell("a") for name in ("kept", "gone", "going")}).parent
    assert run("bake", root, *flags).exit_code == 0
    twins = Path(f"{cache}{scenery}") if cached else scenery
    (scenery / "gone.scm").unlink()
    others = {"game.scnb": "not ours", "hill.sbt": "", "notes.tmp": "", f".loaderd-{os.getpid()}-0.tmp": ""}
    write(twins, {**others, ".loaderd-4999999-0.tmp": ""})
    with serving(root, *flags) as daemon:
        baked(daemon, twins, ["game.scnb", "going.scmb", "kept.scmb"])
        (scenery / "going.scm").unlink()
        baked(daemon, twins, ["game.scnb", "kept.scmb"])
    assert {path.name for path in twins.iterdir()} - {"kept.scm"} == {*others, "kept.scmb"}


def test_a_file_that_fails_is_left_until_it_changes(tmp_path):
    source = write(tmp_path, {"scenery/a.scn": cell("a").encode("utf-16")})
    with serving(tmp_path, "--poll", env={"LOADERD_POLL_INTERVAL": "0.05"}) as daemon:
        for number in range(3):  # Each of these takes one more scan.
            write(tmp_path, {f"scenery/{number}.inc": ""})
            baked(daemon, tmp_path, [f"scenery/{each}.incb" for each in range(number + 1)])
        assert daemon.status()["failed"] == 1
        save(source, cell("a"))
        eventually(Path(f"{source}b").exists)


def test_a_client_goes_before_the_background(tmp_path):
    write(tmp_path, {f"scenery/{number:03}.scm": model() * 8000 for number in range(400)})
    entry = write(tmp_path, {"scenery/z.scn": cell("a")})
    with serving(tmp_path, "--workers", 1) as daemon:
        assert daemon.load(entry).names() == ["a"]
        assert len(daemon.log("compiled")) < 400


def test_a_folder_is_moved_in_and_out(tmp_path):
    root, outside = tmp_path / "root", write(tmp_path, {"pack/deep/a.scm": cell("a")}).parents[1]
    entry = write(root, {"scenery/main.scn": "include pack/deep/a.scm end"})
    with serving(root) as daemon, daemon.connect() as wire:
        baked(daemon, root, ["scenery/main.scnb"])
        scene = wire.load(entry, follow=True)
        write(outside, {"unused.inc": ""})
        inside = outside.rename(root / "scenery/pack")
        assert wire.advance(scene).names() == ["a"]
        eventually((inside / "unused.incb").exists)
        inside.rename(outside)
        assert wire.advance(scene).names() == []


def test_a_renamed_folder_is_watched_under_its_new_name(tmp_path):
    old = write(tmp_path, {"scenery/old/deep/a.inc": ""}).parents[1]
    with serving(tmp_path) as daemon:
        baked(daemon, tmp_path, ["scenery/old/deep/a.incb"])
        new = old.rename(old.with_name("new"))
        catch_up(daemon, tmp_path)
        eventually(Path(f"{write(new, {'deep/b.inc': ''})}b").exists)


def test_a_root_is_deleted_and_made_again(tmp_path):
    root = tmp_path / "root"
    entry = write(root, {"scenery/main.scn": cell("a")})
    with serving(root) as daemon, daemon.connect() as wire:
        baked(daemon, root, ["scenery/main.scnb"])
        scene = wire.load(entry, follow=True)
        shutil.rmtree(root)
        assert wire.advance(scene).names() == []
        assert "does not exist" in eventually(lambda: daemon.status()["watching"]["cause"])
        write(root, {"scenery/main.scn": cell("b")})
        assert wire.advance(scene).names() == ["b"]
        eventually(lambda: not daemon.status()["watching"]["degraded"])
        daemon.wait_until_idle()
        write(root, {"scenery/later.inc": ""})
        baked(daemon, root, ["scenery/later.incb", "scenery/main.scnb"])


def test_a_name_that_is_not_utf_8_does_not_end_the_watch(tmp_path):
    write(tmp_path, {"scenery/a.scn": ""})
    odd = os.fsdecode(b"scenery/\xb3\xf3d\x9f.inc")
    with serving(tmp_path) as daemon:
        baked(daemon, tmp_path, ["scenery/a.scnb"])
        write(tmp_path, {odd: ""})
        baked(daemon, tmp_path, ["scenery/a.scnb", f"{odd}b"])
        write(tmp_path, {"scenery/b.scn": ""})
        baked(daemon, tmp_path, ["scenery/a.scnb", "scenery/b.scnb", f"{odd}b"])


def test_events_lost_to_a_full_queue_are_made_up_for(tmp_path):
    queue_size = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if queue_size > 200_000:
        pytest.skip("the kernel's event queue is too long to fill")
    noise = [write(tmp_path, {f"scenery/{name}.log": ""}) for name in "ab"]
    write(tmp_path, {"scenery/a.scn": ""})
    with serving(tmp_path) as daemon:
        baked(daemon, tmp_path, ["scenery/a.scnb"])
        with paused(daemon):
            for number in range(2 * queue_size):
                os.utime(noise[number % 2])
            write(tmp_path, {"scenery/new/unheard.scn": ""})
        baked(daemon, tmp_path, ["scenery/a.scnb", "scenery/new/unheard.scnb"])
        eventually(Path(f"{write(tmp_path, {'scenery/new/heard.scn': ''})}b").exists)


def test_a_change_without_an_event_is_baked_and_shows_in_status_with_its_remedy(tmp_path):
    """A write through a hard link elsewhere is as silent as one by another machine to a network folder."""
    root = tmp_path / "root"
    source = write(root, {"scenery/a.scn": cell("a")})
    os.link(source, back_door := tmp_path / "link")
    twin, numbers = Path(f"{source}b"), itertools.count()

    def a_silent_change_is_noted():
        """A scan blames the events only if it had no other cause and began well after the change."""
        before = twin.read_bytes()
        with paused(daemon):
            back_door.write_text(cell(f"b{next(numbers)}"))
            time.sleep(EVENT_DELAY + 0.1)
        eventually(lambda: twin.read_bytes() != before, "a new twin")
        daemon.wait_until_idle()
        return daemon.status()["watching"]["degraded"]

    with serving(root, env={"LOADERD_RESCAN_INTERVAL": "0.5"}) as daemon:
        baked(daemon, root, ["scenery/a.scnb"])
        assert "degraded" not in run("status", "--socket", daemon.address).stdout
        eventually(a_silent_change_is_noted)
        shown = run("status", "--socket", daemon.address).stdout
    assert f"degraded  no event told of the change to {source}\n" in shown
    assert "remedy    if this is a network folder, set watch = 'poll'" in shown


def test_a_scan_before_the_watch_begins_blames_no_event(tmp_path):
    write(tmp_path, {"scenery/a.scn": cell("a")})
    time.sleep(EVENT_DELAY + 0.1)
    with serving(tmp_path, env={"LOADERD_RESCAN_INTERVAL": "0.05"}) as daemon:
        baked(daemon, tmp_path, ["scenery/a.scnb"])
        assert not daemon.status()["watching"]["degraded"]


def with_watch_limit(limit):
    """Return a launcher that runs loaderd in a user namespace with a watch limit of its own."""
    script = f'echo {limit} > /proc/sys/user/max_inotify_watches && exec "$@"'
    launcher = ["unshare", "--user", "--map-root-user", "sh", "-c", script, "sh"]
    if not shutil.which("unshare") or subprocess.run([*launcher, "true"], capture_output=True).returncode:
        pytest.skip("user namespaces are not available")
    return [*launcher, *LOADERD]


@pytest.mark.parametrize("folders_at_start", [1, 10])
def test_the_watch_limit_shows_in_status_and_baking_goes_on(tmp_path, folders_at_start):
    write(tmp_path, {f"scenery/{number}/a.inc": "" for number in range(folders_at_start)})
    intervals = {"LOADERD_POLL_INTERVAL": "0.1"}
    with serving(tmp_path, launcher=with_watch_limit(5), env=intervals) as daemon:
        daemon.wait_until_idle()
        write(tmp_path, {f"scenery/{number}/a.inc": "" for number in range(10)})
        assert "max_user_watches" in eventually(lambda: daemon.status()["watching"]["remedy"])
        source = write(tmp_path, {"scenery/9/b.inc": ""})
        eventually(Path(f"{source}b").exists)


def test_scenes_are_kept_within_the_cap_and_those_of_the_config_longest(tmp_path):
    text = "".join(model(x) for x in range(10_000))  # about 0.4 MiB once loaded
    write(tmp_path, {f"scenery/{name}.scn": text for name in ("pinned", "a", "b")})
    settings = {"LOADERD_MEMORY_CAP_MIB": "1", "LOADERD_PRELOAD": "scenery/pinned.scn"}
    with serving(tmp_path, env=settings) as daemon:
        eventually(lambda: daemon.log("preloaded"))
        for name in "ab":
            daemon.load(f"scenery/{name}.scn")
        cache = daemon.status()["cache"]
    assert [Path(scene).stem for scene in cache["scenes"]] == ["pinned", "b"]
    assert 0 < cache["bytes"] <= cache["cap"] == 1 << 20


def test_at_most_64_scenes_are_kept(tmp_path):
    write(tmp_path, {f"scenery/{number}.scn": "\n" for number in range(65)})
    with serving(tmp_path, "--no-watch") as daemon, daemon.connect() as wire:
        for number in range(65):
            wire.load(f"scenery/{number}.scn")
        scenes = wire.ask("status")["cache"]["scenes"]
    assert [int(Path(scene).stem) for scene in scenes] == list(range(1, 65))
