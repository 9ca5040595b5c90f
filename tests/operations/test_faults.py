"""Processes that die, disks that fail, and writers that race."""

import json
import os
import pickle
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.operations.world import AS_PLAIN_USER, NAMES, bake, command, injecting, is_running, require
from tests.support import LOADERD, PATIENCE, Refused, Scene, cell, eventually, run, serving

RENAME = "/^rename"


def wait_for_twins(world, count):
    deadline = time.monotonic() + PATIENCE
    while len(world.twins()) < count:  # No sleep, as a whole bake takes a moment.
        assert time.monotonic() < deadline


def test_killing_workers_during_a_bake_loses_nothing(world):
    world.add_parts(150, 50)
    chance = random.Random(1)
    with serving(world.root, "--no-watch", "--workers", 2) as daemon, daemon.connect() as client:
        for _ in range(3):
            run("clean", world.root)
            client.send("bake", path=str(world.root))
            wait_for_twins(world, chance.randrange(100))
            for worker in daemon.workers():
                os.kill(worker, signal.SIGKILL)
            while (reply := client.receive()[0])["type"] != "baked":
                pass
            assert (reply["compiled"] + reply["fresh"], reply["failed"]) == (153, 0)
            assert bake(world.root) == (0, 153, 0)
        assert len(daemon.workers()) == 2
        world.assert_unharmed(daemon)


def test_killing_the_daemon_during_a_bake_leaves_no_worker_and_no_harm(world):
    world.add_parts(150, 50)
    chance = random.Random(2)
    for _ in range(3):
        run("clean", world.root)
        with serving(world.root, "--no-watch", "--workers", 2) as daemon, daemon.connect() as client:
            workers = daemon.workers()
            client.send("bake", path=str(world.root))
            wait_for_twins(world, chance.randrange(100))
            daemon.process.kill()
        eventually(lambda workers=workers: not any(map(is_running, workers)), "the workers to end")
        world.assert_unharmed()


def test_a_signal_ends_a_load_whose_private_daemon_has_files_left_to_compile(world, tmp_path):
    world.add_parts(1000, 50)
    words = [*LOADERD, "load", world.entry, "--socket", tmp_path / "nobody"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for_twins(world, 5)
            process.terminate()
            assert "Traceback" not in process.communicate(timeout=PATIENCE)[1]
            assert process.returncode == 1
        finally:
            process.kill()


def test_a_worker_that_is_stuck_in_a_file_ends_with_the_daemon():
    imports = "import time; from loaderd.twins import worker; "
    program = imports + "worker.run = lambda task: (print(flush=True), time.sleep(3600)); worker.main()"
    with subprocess.Popen(
        [LOADERD[0], "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as worker:
        try:
            worker.stdin.write(pickle.dumps(["a task"]))
            worker.stdin.flush()
            worker.stdout.readline()
            worker.stdin.close()  # as the kernel does when the daemon dies
            assert worker.wait(PATIENCE) == 0
        finally:
            worker.kill()


def test_a_file_that_keeps_killing_workers_fails_alone(world):
    poison = world.write({"poison.scm": cell("poison")})
    launcher = [*injecting("/^p?read:signal=KILL", "-P", poison), *LOADERD]
    with serving(world.root, "--no-watch", "--workers", 1, launcher=launcher) as daemon:
        with daemon.connect() as client:
            reply = client.ask("bake", path=str(world.root))
        assert (reply["compiled"] + reply["fresh"], reply["failed"]) == (3, 1)
        assert reply["failures"] == daemon.status()["failures"]
        assert reply["failures"][0]["cause"].startswith(f"{poison}: 3 times in a row")
        world.write({"yard.scm": cell("depot")})
        world.assert_unharmed(daemon)


@pytest.mark.parametrize("step", ["fchown", "fchmod", RENAME])
def test_a_kill_within_a_write_leaves_the_old_twin_and_a_draft_that_is_tidied(world, step):
    bake(world.root)
    old = (twin := world.scenery / "yard.scmb").read_bytes()
    world.write({"yard.scm": cell("depot")})
    done = command(
        "bake", world.root, before=injecting(f"{step}:signal=KILL"), env={"PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert (done.returncode, twin.read_bytes(), len(world.drafts())) == (-signal.SIGKILL, old, 1)
    with serving(world.root, "--workers", 1) as daemon:
        eventually(lambda: not world.drafts(), "the draft to be removed")
        world.assert_unharmed(daemon)


@pytest.mark.parametrize(
    ("step", "is_fatal"),
    [
        ("/^mkdir", True),
        ("create", True),
        ("write", True),
        ("fremovexattr", False),
        ("fchown", False),
        ("fchmod", True),
        (RENAME, True),
        ("lsetxattr", False),
    ],
)
def test_each_step_of_a_write_may_fail(world, step, is_fatal):
    """A twin that cannot be stored fails `bake`, and costs a load only a warning."""
    if step == "create":
        (folder := world.cache.joinpath(*world.scenery.parts[1:])).mkdir(parents=True)
        folder.chmod(0o555)
        before = AS_PLAIN_USER
    else:
        before = ["prlimit", "--fsize=60"] if step == "write" else injecting(f"{step}:error=EIO")
    done = command("dump", world.entry, "--cache-dir", world.cache, before=before)
    assert (done.returncode, done.stderr.count("warning: cannot write")) == (0, 3 * is_fatal)
    assert all(f'"memcell:{name}"' in done.stdout for name in NAMES)
    assert (len(world.cached()), world.drafts()) == (0 if is_fatal else 3, [])
    world.assert_unharmed()


def test_a_warning_that_cannot_be_written_does_not_hang_the_load(world):
    before = ["sh", "-c", 'exec "$@" 2>/dev/full', "sh"]
    done = command("dump", world.entry, "--cache-dir", world.entry / "no-folder", before=before)
    assert all(f'"memcell:{name}"' in done.stdout for name in NAMES)


def test_a_full_disk_costs_a_warning_and_not_the_load(world, tmp_path):
    require("unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", str(tmp_path))
    world.add_parts(1, 5000)
    world.cache.mkdir(parents=True)
    script = 'mount -t tmpfs -o size=16k none "$0" && exec "$@"'
    launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, world.cache, *LOADERD]
    with serving(world.root, "--no-watch", "--cache-dir", world.cache, launcher=launcher) as daemon:
        world.assert_unharmed(daemon)
        with daemon.connect() as client:
            failures = client.ask("bake", path=str(world.scenery / "part0.scm"))["failures"]
        assert "No space left on device" in failures[0]["cause"]
        assert "No space left on device" in eventually(lambda: daemon.log("cannot store twin"))[0]["cause"]
        as_the_daemon_sees_it = Path(f"/proc/{daemon.process.pid}/root{world.cache}")
        assert list(as_the_daemon_sees_it.rglob(".loaderd-*")) == []


def test_an_unreadable_file_costs_itself_until_it_is_readable_again(world):
    (yard := world.scenery / "yard.scm").chmod(0)
    with serving(world.root, "--workers", 1, launcher=[*AS_PLAIN_USER, *LOADERD]) as daemon:
        scene = daemon.load(world.entry)
        assert scene.names() == ["first", "second"]
        (diagnostic,) = scene.diagnostics
        assert (diagnostic["code"], diagnostic["line"]) == ("unreadable", 2)
        assert diagnostic["message"] == f"cannot read {yard}: Permission denied"
        with pytest.raises(Refused, match="unreadable"):
            daemon.load(yard)
        yard.chmod(0o644)
        world.assert_unharmed(daemon)


def test_two_bakes_and_a_daemon_share_one_folder(world):
    world.add_parts(300, 50)
    bakes = [subprocess.Popen([*LOADERD, "bake", "--json", world.root], stdout=subprocess.PIPE) for _ in "ab"]
    for each in bakes:
        each.send_signal(signal.SIGSTOP)
    with serving(world.root, "--workers", 2) as daemon:
        for each in bakes:
            each.send_signal(signal.SIGCONT)
        while any(each.poll() is None for each in bakes):
            for twin in world.twins()[::3]:  # so that all three have work for as long as they run
                (world.scenery / twin).unlink(missing_ok=True)
            assert len(daemon.load(world.entry).names()) == 303
        for each in bakes:
            counts = json.loads(each.communicate()[0])
            assert (counts["compiled"] + counts["fresh"], counts["failed"]) == (303, 0)
        assert bake(world.root)[2] == 0  # The daemon does not put deleted twins back.
        assert len(world.twins()) == 303
        daemon.wait_until_idle()
        assert (daemon.status()["failed"], world.cached(), bake(world.root)) == (0, [], (0, 303, 0))
        world.assert_unharmed(daemon)


def test_a_source_rewritten_while_it_is_compiled_is_compiled_again(world):
    bake(world.root)
    world.write({"yard.scm": cell("old")})
    launcher = [*injecting("fchmod:delay_enter=300ms"), *LOADERD]
    with (
        serving(world.root, "--no-watch", "--workers", 2, launcher=launcher) as daemon,
        daemon.connect() as early,
    ):
        early.send("load", path=str(world.entry))
        eventually(world.drafts, "the old text's twin to be half written")
        world.write({"yard.scm": cell("new")})
        assert daemon.load(world.entry).names() == ["first", "new", "second"]
        assert early.advance(Scene()).names() in (["first", "old", "second"], ["first", "new", "second"])
        assert bake(world.root) == (0, 3, 0)
        world.assert_unharmed(daemon)
