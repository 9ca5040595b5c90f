"""Runs the daemon under test."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness.outcomes import WrongResult
from benchmarks.harness.wire import Connection


@dataclass
class Daemon:
    process: subprocess.Popen[bytes]
    address: Path

    def connect(self) -> Connection:
        return Connection(self.address)


@contextlib.contextmanager
def serving(loaderd: str, root: Path, *flags: str) -> Iterator[Daemon]:
    """Run a daemon on a private socket, from the moment that it answers."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        address = Path(folder, "socket")
        command = [loaderd, "serve", str(root), "--socket", str(address), *flags]
        daemon = Daemon(subprocess.Popen(command, stdout=log, stderr=log), address)
        try:
            deadline = time.monotonic() + 30
            while True:
                with contextlib.suppress(FileNotFoundError, ConnectionError), daemon.connect():
                    break
                if daemon.process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise WrongResult(f"the daemon did not start: {log.read()[-300:]!r}")
                time.sleep(0.005)
            yield daemon
        finally:
            daemon.process.terminate()
            try:
                daemon.process.wait(10)
            except subprocess.TimeoutExpired:
                daemon.process.kill()
                daemon.process.wait()
