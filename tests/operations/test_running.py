"""The socket, signals, logs and `status`."""

import json
import os
import pty
import select
import signal
import socket
import subprocess
import threading
from datetime import datetime

import pytest

from tests.operations.world import AS_PLAIN_USER, NAMES, command, is_running, mode_of
from tests.support import LOADERD, PATIENCE, Daemon, eventually, run, serving, write

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can use any group")


def answers(address):
    return run("status", "--socket", address).exit_code == 0


@pytest.fixture
def start(world):
    """Start daemons with only the given flags, and end them afterwards."""
    processes = []

    def start(*arguments, **popen):
        words = [*LOADERD, "serve", world.root, "--workers", "1", *arguments]
        processes.append(subprocess.Popen(words, **popen))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def address(tmp_path_factory):
    return tmp_path_factory.mktemp("s") / "run/socket"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_a_busy_daemon_cleanly(world, number):
    """Its worker is frozen and a client reads nothing, so it would never stop if it waited for either."""
    world.add_parts(2, 30_000)
    with serving(world.root, "--no-watch", "--workers", 1) as daemon:
        with daemon.connect() as stalled, daemon.connect() as waiting:
            stalled.load(world.entry, follow=True)
            for _ in range(10):
                stalled.send("load", path=str(world.entry))
            (worker,) = daemon.workers()
            os.kill(worker, signal.SIGSTOP)
            waiting.send("load", path=str(world.write({"new.scn": "\n"})))
            eventually(lambda: daemon.status()["compiling"])
            daemon.process.send_signal(number)
            assert daemon.process.wait(timeout=5) == 0
        assert not is_running(worker)
        assert os.listdir(daemon.address.parent) == ["log"]
        assert daemon.log("stopped")
    assert world.drafts() == []


def test_a_second_daemon_is_refused_and_a_dead_ones_socket_is_taken_over(world, start):
    with serving(world.root, "--workers", 1) as daemon:
        second = command("serve", world.root, "--socket", daemon.address)
        assert second.returncode == 1
        assert "another daemon is already serving" in second.stderr
        assert daemon.status()["pid"] == daemon.process.pid

        daemon.process.kill()
        daemon.process.wait()
        assert daemon.address.is_socket()
        rivals = [start("--socket", daemon.address) for _ in range(3)]
        eventually(lambda: sum(rival.poll() == 1 for rival in rivals) == 2, "two rivals to give up")
        eventually(lambda: answers(daemon.address))
        assert [daemon.status()["pid"]] == [rival.pid for rival in rivals if rival.poll() is None]


def test_what_is_not_a_dead_socket_is_left_alone(world, address):
    notes = write(address.parent, {"notes": "mine"})
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(address))
        other.listen()
        for path, status, words in (
            (address, 1, "another program is already serving"),
            (notes, 1, "is no socket"),
            (address.parent / ("x" * 108), 2, "more than 107 bytes"),
        ):
            done = command("serve", world.root, "--socket", path)
            assert (done.returncode, words in done.stderr) == (status, True), done.stderr
    assert (sorted(os.listdir(address.parent)), notes.read_text()) == (["notes", "socket"], "mine")


def test_the_socket_is_private_whatever_the_umask(start, address):
    start(env={**os.environ, "XDG_RUNTIME_DIR": str(address.parent)}, umask=0)
    eventually(lambda: answers(address.with_name("loaderd.sock")))
    assert mode_of(address.with_name("loaderd.sock")) == 0o600


@needs_root
def test_mode_and_group_let_others_in_until_they_are_unset(start, address, tmp_path):
    file = write(tmp_path, {"c.toml": "socket_mode = '0660'\nsocket_group = 4321\n"})
    process = start("--socket", address, "--config", file, umask=0o022)
    eventually(lambda: answers(address))
    assert (mode_of(address), address.stat().st_gid) == (0o660, 4321)
    assert mode_of(address.parent) & 0o001, "the group cannot reach the socket"
    file.write_text("socket_mode = '0660'\n")
    process.send_signal(signal.SIGHUP)
    eventually(lambda: address.stat().st_gid == os.getegid(), "the group to lose its access")


def test_a_group_that_the_user_is_not_in_is_named(world, address):
    env = {"LOADERD_SOCKET_GROUP": "4321"}
    done = command("serve", world.root, "--socket", address, before=AS_PLAIN_USER, env=env)
    assert done.returncode == 1
    assert "socket_group" in done.stderr
    assert os.listdir(address.parent) == []


def test_logs_are_json_in_a_file(world):
    odd = world.write({os.fsdecode(b'a\n"\xff.scm'): "\n"})
    with serving(world.root, "--workers", 1) as daemon:
        daemon.wait_until_idle()
        daemon.load(world.entry)
        eventually(lambda: daemon.log("loaded"))
        entries = [json.loads(line) for line in daemon.log_file.read_text().splitlines()]
    assert all(datetime.fromisoformat(entry["timestamp"]).tzinfo and entry["level"] for entry in entries)
    compiled = {entry["file"]: entry["reason"] for entry in entries if entry["event"] == "compiled"}
    assert compiled[f'{odd.parent}/a\n"\\xff.scm'] == compiled[str(world.entry)] == "it has no twin"


def test_logs_are_readable_on_a_terminal_and_cannot_steer_it(world, start, address):
    world.write({"\x1b[2Jwipe.scm": "\n"})
    screen, terminal = pty.openpty()
    start("--socket", address, stderr=terminal, env={**os.environ, "NO_COLOR": "1"})
    shown = b""
    while b"wipe.scm" not in shown:
        assert select.select([screen], [], [], PATIENCE)[0]
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"] compiled " in shown
    assert b"\x1b" not in shown


def test_a_log_that_cannot_be_written_stops_nothing(world, start, address):
    with open("/dev/full", "wb") as full:
        process = start("--socket", address, stderr=full)
    eventually(lambda: answers(address))
    assert Daemon(process, address, None).load(world.entry).names() == NAMES
    process.terminate()
    assert process.wait(PATIENCE) == 0


def test_status_shows_what_the_daemon_does(world):
    world.write({"\x1b[2Jwide.scm": "text".encode("utf-16")})
    with serving(world.root, "--workers", 2) as daemon, daemon.connect() as follower:
        daemon.wait_until_idle()
        follower.load(world.entry, follow=True)
        eventually(lambda: daemon.status()["loads"])
        eventually(lambda: follower.ask("status")["clients"] == 1)
        text = command("status", "--socket", daemon.address).stdout
        status = json.loads(run("status", "--json", "--socket", daemon.address).stdout)
    rows = dict(line.split(maxsplit=1) for line in text.splitlines())
    assert rows["workers"] == "2, 0 compiling, 0 files queued"
    assert rows["twins"] == "3 compiled, 1 failed"
    assert rows["clients"] == "2, 1 following"
    assert rows["cache"] == "1 scene, 0 of 2,048 MiB"
    assert "\\x1b[2Jwide.scm: it is UTF-16" in rows["failed"]
    assert rows["loaded"].startswith(f"{world.entry}: playable ")
    assert status["cache"]["scenes"] == [str(world.entry)]


def test_status_says_when_nothing_or_something_else_answers(address):
    done = run("status", "--socket", address)
    assert (done.exit_code, "no daemon answers" in done.stderr) == (1, True)

    def greet():
        with other.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(b"220 another program is ready\r\n")

    address.parent.mkdir()
    with socket.create_server(str(address), family=socket.AF_UNIX) as other:
        threading.Thread(target=greet).start()
        done = run("status", "--socket", address)
    assert (done.exit_code, "is not loaderd" in done.stderr) == (1, True)
