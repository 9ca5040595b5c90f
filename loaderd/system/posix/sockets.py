"""A client's end of a Unix socket."""

import os
import re
import select
import socket
import sys
from contextlib import suppress
from pathlib import Path

assert sys.platform != "win32"

NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)


class Connection:
    """Never blocks, but in `wait`: `send` and `receive` raise `BlockingIOError`."""

    def __init__(self, address: str, *, patience: float = 0.0) -> None:
        """`patience` is how long to wait for a daemon whose backlog is full."""
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(patience)
        try:
            self._socket.connect(address)
        except OSError:
            self._socket.close()
            raise
        self._socket.setblocking(False)

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def send(self, data: bytes | bytearray) -> int:
        return self._socket.send(data, NO_SIGNAL)

    def receive(self, size: int) -> bytes:
        return self._socket.recv(size)

    def wait(self, seconds: float, *, sending: bool = False) -> bool:
        """Wait until there is something to receive, or room to send. Return whether there is."""
        waiting = select.poll()
        waiting.register(self._socket, select.POLLIN | (select.POLLOUT if sending else 0))
        return bool(waiting.poll(seconds * 1000))


def usual_address() -> Path:
    """For a session with no runtime folder. The C client knows it too."""
    return Path(f"/tmp/loaderd-{os.getuid()}", "loaderd.sock")


def lock_holder(address: Path) -> int | None:
    """Ask Linux, since trying the lock could turn away a daemon that is just starting."""
    with suppress(OSError):
        inode = os.stat(f"{os.path.realpath(address)}.lock").st_ino
        if lock := re.search(rf"FLOCK .* ([1-9]\d*) \w+:\w+:{inode} ", Path("/proc/locks").read_text()):
            return int(lock[1])
    return None


def is_suspended(pid: int) -> bool:
    with suppress(OSError):
        return b"\nState:\tT" in Path(f"/proc/{pid}/status").read_bytes()
    return False
