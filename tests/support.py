"""What the tests share: files, commands, a real daemon and a plain blocking client."""

import itertools
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgpack
import pytest
from click.testing import CliRunner

from loaderd.cli import main

REPOSITORY = Path(__file__).parents[1]
EXAMPLE = REPOSITORY / "examples/scenery/brzezina.scn"
CORPUS = (REPOSITORY.parent / "shared/corpus").resolve()  # Wine does not show its links as such.
LOADERD = [sys.executable, "-m", "loaderd"]
PATIENCE = 120.0 if sys.platform == "win32" else 30.0  # Wine is slow to start a program.
SIZES = struct.Struct("<II")

needs_corpus = pytest.mark.skipif(  # In CI they run all the same, and fail.
    not CORPUS.is_dir() and os.environ.get("CI") != "true",
    reason="the real files are not beside the checkout",
)


def write(folder, files):
    """Write texts or bytes by path, and return the first file."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / next(iter(files))


def save(path, text):
    """Save as careful editors do."""
    draft = path.with_name(path.name + ".new")
    draft.write_text(text)
    draft.replace(path)


def cell(name, text="idle", x=0):
    return f"node -1 0 {name} memcell {x} 0 0 {text} 0 0 none endmemcell\n"


def model(x=0, z=0, mesh="hut.t3d", name="none"):
    return f"node -1 0 {name} model {x} 0 {z} 0 {mesh} none endmodel\n"


def run(*arguments):
    """Run a command that needs no daemon, in this process."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def dump(entry, *flags):
    done = run("dump", entry, *flags)
    assert done.exit_code == 0, done.stderr
    return [json.loads(line) for line in done.stdout_bytes.splitlines()]


def check(path, *flags):
    done = run("check", "--json", path, *flags)
    diagnostics = [json.loads(line) for line in done.stdout_bytes.splitlines()]
    assert done.exit_code == any(each["severity"] == "error" for each in diagnostics), done.stderr
    return diagnostics


def eventually(condition, what="a condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


class Refused(Exception):
    def __init__(self, head):
        super().__init__(f"{head['code']}: {head['message']}")
        self.code, self.message = head["code"], head["message"]


@dataclass
class Scene:
    """What a client holds."""

    records: dict = field(default_factory=dict)
    chunks: dict = field(default_factory=dict)
    diagnostics: list = field(default_factory=list)
    generation: int = field(default=-1, compare=False)
    frames: list = field(default_factory=list, compare=False, repr=False)  # those of the last generation

    def names(self, kind="memcell"):
        return sorted(record["name"] for record in self.records.values() if record["kind"] == kind)

    def rows(self, kind="models"):
        return sum(head["count"] for head, _ in self.chunks.values() if head["kind"] == kind)

    def take(self, head, body):
        self.frames.append((head, body))
        if head["type"] == "update":
            removed = msgpack.unpackb(body)
            for id in removed["records"]:
                del self.records[id]
            for key in removed["chunks"]:
                del self.chunks[key]
        elif head["type"] == "infrastructure":
            self.records.update((record["id"], record) for record in msgpack.unpackb(body))
        elif head["type"] == "chunk":
            self.chunks[head["key"]] = {**head, "id": None}, body
        elif head["type"] == "diagnostics":
            self.diagnostics += msgpack.unpackb(body)


class Pipe:
    """Windows' named pipe, with as much of a socket's manner as `Wire` needs."""

    file = None

    def settimeout(self, seconds):
        self.timeout = seconds

    def connect(self, address):
        try:
            self.file = open(rf"\\.\pipe\loaderd\{address}", "r+b", buffering=0)  # noqa: SIM115
        except OSError as error:
            raise ConnectionRefusedError(*error.args) from None

    def sendall(self, data):
        self.file.write(data)

    def recv(self, size):
        import _winapi
        import msvcrt

        deadline = time.monotonic() + self.timeout
        with suppress(BrokenPipeError):
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(self.file.fileno()))[0]:
                if time.monotonic() > deadline:
                    raise TimeoutError
                time.sleep(0.005)
        return self.file.read(size)

    def close(self):
        if self.file:
            self.file.close()


class Wire:
    """A client that shares no code with the product."""

    def __init__(self, address, hello=True):
        self.socket = Pipe() if sys.platform == "win32" else socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self.ids = itertools.count(1)
        try:
            self.socket.connect(str(address))
            self.hello = self.ask("hello", protocol=1) if hello else None
        except BaseException:
            self.socket.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, type, **fields):
        fields = {"type": type, "id": next(self.ids), **fields}
        head = msgpack.packb(fields)
        self.socket.sendall(SIZES.pack(len(head), 0) + head)
        return fields["id"]

    def read(self, size):
        data = bytearray()
        while len(data) < size:
            if not (piece := self.socket.recv(size - len(data))):
                raise ConnectionResetError("the daemon closed the connection")
            data += piece
        return bytes(data)

    def receive(self):
        head_size, body_size = SIZES.unpack(self.read(SIZES.size))
        assert body_size <= 4 << 20
        head, body = msgpack.unpackb(self.read(head_size)), self.read(body_size)
        if head["type"] == "error":
            raise Refused(head)
        return head, body

    def ask(self, type, **fields):
        self.send(type, **fields)
        while (head := self.receive()[0])["type"] == "progress":
            pass
        return head

    def load(self, path, **fields):
        self.send("load", path=str(path), **fields)
        return self.advance(Scene())

    def advance(self, scene):
        """Read the next generation into a scene."""
        scene.frames, scene.diagnostics = [], []
        while not scene.frames or scene.frames[-1][0]["type"] != "complete":
            scene.take(*self.receive())
        scene.generation += 1
        assert scene.frames[-1][0]["generation"] == scene.generation
        return scene


@dataclass
class Daemon:
    process: subprocess.Popen
    address: Path
    log_file: Path

    def connect(self, hello=True):
        return Wire(self.address, hello)

    def load(self, path, **fields):
        with self.connect() as wire:
            return wire.load(path, **fields)

    def status(self):
        with self.connect() as wire:
            return wire.ask("status")

    def wait_until_idle(self):
        def idle():
            status = self.status()
            return not (status["watching"]["scanning"] or status["queued"] or status["compiling"])

        eventually(idle, "the daemon to be idle")

    def log(self, event=None):
        entries = [json.loads(line) for line in self.log_file.read_text().splitlines() if line[:1] == "{"]
        return [entry for entry in entries if event in (None, entry["event"])]

    def workers(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for path in lists for pid in path.read_text().split()]


@contextmanager
def serving(*arguments, env=None, launcher=LOADERD, **popen):
    """Run `loaderd serve` on a private socket. A traceback in its log fails the test."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        address, log_file = Path(folder, "socket"), Path(folder, "log")
        command = [*launcher, "serve", *map(str, arguments), "--socket", str(address)]
        with log_file.open("wb") as log:
            process = subprocess.Popen(command, stderr=log, env={**os.environ, **(env or {})}, **popen)
        daemon = Daemon(process, address, log_file)

        def answers():
            assert process.poll() is None, log_file.read_text()
            with suppress(FileNotFoundError, ConnectionError), daemon.connect():
                return True

        try:
            eventually(answers, "the daemon to start")
            yield daemon
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()
        assert "Traceback" not in log_file.read_text(), log_file.read_text()
