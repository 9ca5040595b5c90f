import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.operations.world import NAMES, require
from tests.support import LOADERD, PATIENCE, REPOSITORY, Wire, eventually, serving

UNITS = {"--system": REPOSITORY / "systemd", "--user": REPOSITORY / "systemd/user"}


def analyze(*arguments):
    require("systemd-analyze", "--version")
    return subprocess.run(["systemd-analyze", *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture
def manager():
    """The socket that systemd would listen on for notifications."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"{folder}/notify")
        manager.settimeout(PATIENCE)
        yield manager


@pytest.mark.parametrize("scope", UNITS)
def test_the_units_are_valid(scope, tmp_path):
    """The program must exist, so the copy that is verified names this environment's."""
    units = [Path(shutil.copy(unit, tmp_path)) for unit in sorted(UNITS[scope].glob("loaderd.*"))]
    service, program = units[0], Path(sys.executable).with_name("loaderd")
    service.write_text(re.sub(r"(?m)^ExecStart=\S+/loaderd ", f"ExecStart={program} ", service.read_text()))
    done = analyze(scope, "verify", "--recursive-errors=no", *units)
    assert (len(units), done.returncode) == (2, 0), done.stderr
    assert {"Type=notify", "WatchdogSec=30", "Requires=loaderd.socket"} <= set(service.read_text().split())

    service.write_text(service.read_text() + "Misspelt=yes\n")
    assert analyze(scope, "verify", "--recursive-errors=no", *units).returncode


@pytest.mark.parametrize("scope", UNITS)
def test_the_exposure_is_at_most_2(scope):
    done = analyze(scope, "security", "--offline=true", "--threshold=20", UNITS[scope] / "loaderd.service")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_daemon_makes_only_the_system_calls_that_the_units_allow(world, tmp_path):
    def calls_in(group):
        words = re.findall(r"(?m)^ +([@\w-]+)$", analyze("syscall-filter", group).stdout)
        return set().union(*(calls_in(word) if word[0] == "@" else {word} for word in words))

    require("strace", "-o", os.devnull, "true")
    trace = tmp_path / "trace"
    with serving(world.root, "--workers", 1, launcher=["strace", "-f", "-o", trace, *LOADERD]) as daemon:
        try:
            assert daemon.load(world.entry).names() == NAMES
        finally:
            os.kill(daemon.status()["pid"], signal.SIGTERM)
        daemon.process.wait(PATIENCE)
    made = set(re.findall(r"(?m)^\d+ +(\w+)\(", trace.read_text()))
    assert "fchmod" in made
    assert made - calls_in("@system-service") == set()
    assert set(re.findall(r" socket(?:pair)?\((\w+)", trace.read_text())) == {"AF_UNIX"}
    assert "PROT_WRITE|PROT_EXEC" not in trace.read_text()


def test_readiness_reloading_and_stopping_are_notified(world, manager):
    with serving(world.root, "--workers", 1, env={"NOTIFY_SOCKET": manager.getsockname()}) as daemon:
        assert manager.recv(100) == b"READY=1"
        daemon.process.send_signal(signal.SIGHUP)
        assert (manager.recv(100), manager.recv(100)) == (b"RELOADING=1", b"READY=1")
    assert manager.recv(100) == b"STOPPING=1"


def test_the_watchdog_is_fed(world, manager):
    env = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "60000"}
    with serving(world.root, "--workers", 1, env=env):
        assert sorted(manager.recv(100) for _ in range(5)) == [b"READY=1"] + [b"WATCHDOG=1"] * 4


def test_the_first_client_starts_the_daemon_and_the_socket_outlives_it(world, manager):
    require("systemd-socket-activate", "--version")
    address = Path(manager.getsockname()).with_name("socket")
    env = {"NOTIFY_SOCKET": manager.getsockname(), **os.environ}
    passed = [
        f"--setenv={name}={value}" for name, value in env.items() if name.startswith(("LOAD", "XDG", "NOT"))
    ]
    activate = ["systemd-socket-activate", f"--listen={address}", *passed]
    with subprocess.Popen([*activate, *LOADERD, "serve", world.root], stderr=subprocess.PIPE) as process:
        try:
            assert b"Listening" in process.stderr.readline()
            with Wire(address) as client:
                assert client.load(world.entry).names() == NAMES
            assert manager.recv(100) == b"READY=1"
            assert not Path(env["XDG_RUNTIME_DIR"], "loaderd.sock").exists()
        finally:
            process.terminate()
        eventually(lambda: process.poll() is not None)
    assert (process.returncode, address.is_socket()) == (0, True)


@pytest.mark.parametrize("kind", ["datagram", "abstract", "accepted"])
def test_a_passed_socket_of_the_wrong_kind_is_refused(world, kind):
    pair = socket.socketpair(type=socket.SOCK_DGRAM if kind == "datagram" else socket.SOCK_STREAM)
    with pair[0], pair[1], socket.create_server("", family=socket.AF_UNIX) as abstract:
        script = 'LISTEN_FDS=1 LISTEN_PID=$$ exec "$@" 3<&0'
        words = ["sh", "-c", script, "sh", *LOADERD, "serve", world.root]
        passed = abstract if kind == "abstract" else pair[0]
        done = subprocess.run(words, stdin=passed, capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, "needs ListenStream= with a path" in done.stderr) == (1, True), done.stderr
