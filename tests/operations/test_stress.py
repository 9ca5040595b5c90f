"""A log that nobody reads, a daemon that cannot answer, and a machine that changes under it."""

import fcntl
import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from loaderd.cli import probe
from tests.operations.world import NAMES, command
from tests.support import EXAMPLE, LOADERD, PATIENCE, Daemon, Refused, eventually, run, serving, write


@contextmanager
def started(*arguments, launcher=LOADERD, **popen):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*launcher, *map(str, arguments)],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
        **pipes | popen,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def suspended(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.process.pid, os.WUNTRACED)
    try:
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


@pytest.fixture
def address(tmp_path_factory):
    return tmp_path_factory.mktemp("s") / "socket"


@pytest.mark.parametrize("is_read_later", [False, True])
def test_a_log_that_nobody_reads_stops_nothing_and_its_losses_are_counted(world, address, is_read_later):
    entry = world.write({"/".join(["x" * 250] * 12) + ".scn": "\n"})  # Long lines fill the log sooner.
    with started("serve", world.root, "--socket", address, "--workers", 1) as process:
        eventually(lambda: run("status", "--socket", address).exit_code == 0)
        assert "dropped" not in run("status", "--socket", address).stdout
        daemon = Daemon(process, address, None)
        with daemon.connect() as wire:
            for _ in range(400):
                wire.load(entry)
        assert daemon.load(world.write({"new.scn": "include line.scn end"})).names() == NAMES
        assert "lines dropped" in run("status", "--socket", address).stdout
        dropped = daemon.status()["dropped_logs"]
        process.terminate()
        if is_read_later:
            events = [json.loads(line)["event"] for line in process.stderr]
            assert 401 - dropped <= events.count("loaded") < 401
        assert process.wait(5) == 0


def test_a_suspended_daemon_is_named_by_every_command(world):
    with serving(world.root, "--workers", 1) as daemon, suspended(daemon):
        env = {"LOADERD_SOCKET": str(daemon.address)}
        for words in ["load", world.entry], ["view", world.entry], ["status"], ["serve", world.root]:
            done = command(*words, env=env)
            assert (done.returncode, f"`kill -CONT {daemon.process.pid}`" in done.stderr) == (1, True), words


def test_a_follower_says_that_its_daemon_was_suspended_and_goes_on_afterwards(world):
    with (
        serving(world.root, "--workers", 1) as daemon,
        started("load", "--follow", "--socket", daemon.address, world.entry) as process,
    ):
        assert "seed" in process.stdout.readline()
        with suspended(daemon):
            assert f"process {daemon.process.pid}" in process.stderr.readline()
        world.write({"yard.scm": "\n"})
        assert any(line.startswith("update 1") for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0


@pytest.mark.parametrize("words", [["load"], ["load", "--follow"], ["view", "--no-browser"]])
def test_an_interrupted_wait_for_a_daemon_is_a_failure(world, address, words):
    with socket.create_server(str(address), family=socket.AF_UNIX) as silent:
        silent.settimeout(PATIENCE)
        with started(*words, "--socket", address, world.entry) as process, silent.accept()[0]:
            process.send_signal(signal.SIGINT)
            assert (process.wait(PATIENCE), process.stderr.read().strip()) == (1, "Aborted!")


@pytest.mark.parametrize("words", [["status"], ["load", EXAMPLE]])
def test_a_daemon_that_stays_silent_is_given_up(address, monkeypatch, words):
    monkeypatch.setattr(probe, "ANSWER_SECONDS", 0.1)
    with socket.create_server(str(address), family=socket.AF_UNIX), open(f"{address}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = run(*words, "--socket", address)
    assert (done.exit_code, f"(process {os.getpid()}) gave no answer" in done.stderr) == (1, True)


def test_a_daemon_whose_socket_file_is_deleted_is_named(world):
    with serving(world.root, "--workers", 1) as daemon:
        daemon.address.unlink()
        for words, status in (["status"], 1), (["serve", world.root], 1), (["load", world.entry], 0):
            done = command(*words, env={"LOADERD_SOCKET": str(daemon.address)})
            assert (done.returncode, f"`kill {daemon.process.pid}`" in done.stderr) == (status, True), words
            assert "deleted" in done.stderr


def test_a_daemon_leaves_its_successors_socket_alone(world):
    with serving(world.root, "--workers", 1) as old:
        for path in old.address.parent.glob("socket*"):
            path.unlink()
        with started("serve", world.root, "--socket", old.address, "--workers", 1) as new:
            eventually(lambda: run("status", "--socket", old.address).exit_code == 0)
            old.process.terminate()
            assert old.process.wait(PATIENCE) == 0
            assert old.status()["pid"] == new.pid
            assert f"process {new.pid}" in command("serve", world.root, "--socket", old.address).stderr


def test_running_out_of_descriptors_is_logged_and_costs_only_new_clients(world):
    with serving(world.root, "--workers", 1) as daemon, ExitStack() as clients:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (80, 80))
        first = clients.enter_context(daemon.connect())
        with pytest.raises(Refused, match="file descriptors"):
            for _ in range(80):
                clients.enter_context(daemon.connect(hello=False))
            clients.enter_context(daemon.connect(hello=False)).receive()
        assert "ulimit -n" in eventually(lambda: daemon.log("refused a client"))[0]["cause"]
        assert first.load(world.entry).names() == NAMES


def test_sighup_finds_a_working_folder_that_was_made_again(tmp_path):
    folder = write(tmp_path, {"game/scenery/a.scn": "\n"}).parents[1]
    with serving(".", "--workers", 1, cwd=folder) as daemon:
        daemon.wait_until_idle()
        shutil.rmtree(folder)
        daemon.process.send_signal(signal.SIGHUP)
        (refusal,) = eventually(lambda: daemon.log("the old config stays in force"))
        assert "the working folder no longer exists" in refusal["cause"]
        write(folder, {"scenery/b.scn": "\n"})
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: daemon.log("reloaded the config"))
        assert daemon.status()["roots"] == [str(folder)]


@pytest.mark.parametrize("name", ["load", "check", "dump"])
def test_a_command_in_a_deleted_folder_says_so(tmp_path, name):
    script = 'mkdir "$0" && cd "$0" && rmdir "$0" && exec "$@"'
    done = command(name, "a.scn", before=["sh", "-c", script, tmp_path / "gone"])
    assert (done.returncode, "the working folder no longer exists" in done.stderr) == (1, True), done.stderr


@pytest.mark.parametrize("module", ["click", "loaderd.cli.serve", "uvloop", "loaderd.daemon.server"])
def test_ctrl_c_during_start_up_prints_no_traceback(world, address, module):
    program = f"""
import signal, sys
sys.addaudithook(lambda event, words: event == "open" and {module.replace(".", "/")!r} in
    str(words[0]).replace("__pycache__/", "") and signal.raise_signal(signal.SIGINT))
from loaderd.__main__ import run
run()
"""
    with started(
        "serve", world.root, "--socket", address, launcher=[sys.executable, "-c", program]
    ) as process:
        assert (process.wait(PATIENCE), process.stderr.read().strip()) == (1, "Aborted!")


def test_sigterm_ends_a_view_with_its_private_daemon(world):
    with started("view", "--no-browser", world.entry) as process:
        assert process.stdout.readline().startswith("http://")
        process.terminate()
        assert (process.wait(PATIENCE), process.stderr.read()) == (0, "")
