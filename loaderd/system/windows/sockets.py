"""A client's end of a named pipe."""

import _winapi
import errno
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from loaderd.system.windows import api

assert sys.platform == "win32"

PIPES = "\\\\.\\pipe\\"
ANONYMOUS = 0x100000  # SECURITY_SQOS_PRESENT alone: whoever listens cannot act as this user.
BUSY_SECONDS = 0.25  # The daemon makes another end of its pipe as soon as one is taken.


class Connection:
    """Never blocks, but in `wait`. One read is always under way, and at most one write."""

    def __init__(self, address: str, *, patience: float = 0.0) -> None:
        self._handle = open_pipe(address, max(patience, BUSY_SECONDS))
        self._reading: _winapi.Overlapped | None = None
        self._writing: _winapi.Overlapped | None = None
        self._size = 1 << 16

    def fileno(self) -> int:
        return self._handle

    def close(self) -> None:
        if self._handle != -1:
            for operation in filter(None, (self._reading, self._writing)):
                with suppress(OSError):
                    operation.cancel()
                    operation.GetOverlappedResult(True)
            _winapi.CloseHandle(self._handle)
            self._handle, self._reading, self._writing = -1, None, None

    def send(self, data: bytes | bytearray) -> int:
        if self._writing and not _is_done(self._writing):
            raise BlockingIOError
        try:
            self._writing, _ = _winapi.WriteFile(self._handle, bytes(data), overlapped=True)
        except OSError as error:
            raise ConnectionResetError(*error.args) from None
        return len(data)

    def receive(self, size: int) -> bytes:
        self._size = size
        try:
            if _is_done(reading := self._read()):
                self._reading = None
                reading.GetOverlappedResult(False)
                return reading.getbuffer() or b""
        except OSError:
            return b""
        raise BlockingIOError

    def wait(self, seconds: float, *, sending: bool = False) -> bool:
        try:
            events = [self._read().event, *([self._writing.event] if sending and self._writing else [])]
        except OSError:  # The next read tells of it.
            return True
        return _winapi.WaitForMultipleObjects(events, False, int(seconds * 1000)) != _winapi.WAIT_TIMEOUT

    def _read(self) -> "_winapi.Overlapped":
        if self._reading is None:
            self._reading, _ = _winapi.ReadFile(self._handle, self._size, overlapped=True)
        return self._reading


def usual_address() -> Path:
    return Path(f"{PIPES}loaderd-{api.user()}")


def pipe_name(address: Path | str) -> str:
    """Any path may name a daemon. One that is no pipe's stands for a pipe that is named after it."""
    full = os.path.abspath(address)
    return full if full.lower().startswith(PIPES) else PIPES + "loaderd\\" + full.lstrip("\\")


def open_pipe(address: Path | str, patience: float) -> int:
    """Raises `BlockingIOError` if the pipe stays busy."""
    name, deadline = pipe_name(address), time.monotonic() + patience
    access, flags = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, _winapi.FILE_FLAG_OVERLAPPED | ANONYMOUS
    while True:
        try:
            handle = _winapi.CreateFile(name, access, 0, 0, _winapi.OPEN_EXISTING, flags, 0)
            break
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
            if time.monotonic() >= deadline:
                raise BlockingIOError(errno.EAGAIN, error.strerror) from None
            time.sleep(0.002)
    if not api.is_own(handle):  # Any user may make a pipe of any name that is free.
        _winapi.CloseHandle(handle)
        raise PermissionError(errno.EACCES, "the pipe belongs to another user")
    return handle


def lock_holder(address: Path) -> int | None:
    """A pipe needs no lock, and it cannot be deleted while its daemon runs."""
    return None


def is_suspended(pid: int) -> bool:
    return False


def _is_done(operation: "_winapi.Overlapped") -> bool:
    return _winapi.WaitForSingleObject(operation.event, 0) == _winapi.WAIT_OBJECT_0
