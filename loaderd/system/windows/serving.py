"""Serves a named pipe that only this user, and only on this machine, can open."""

import _winapi
import asyncio
import ctypes
import sys
from asyncio.windows_utils import PipeHandle
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from loaderd.system.errors import BadSocket, SocketTaken, refusing_on_error
from loaderd.system.windows import api
from loaderd.system.windows.loops import attach
from loaderd.system.windows.sockets import BUSY_SECONDS, open_pipe, pipe_name

assert sys.platform == "win32"

MAX_NAME = 256
REJECT_REMOTE_CLIENTS = 8
SEND_BUFFER, RECEIVE_BUFFER = 1 << 20, 1 << 16

Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


class Listener:
    """It always holds an end of the pipe, so nobody else can take the name."""

    def __init__(self, address: Path) -> None:
        self.address = address
        self.free_end = self._new_end(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)

    def set_permissions(self, mode: str, group: str | int | None) -> None:
        if int(mode, 8) & 0o077 or group is not None:
            raise BadSocket("socket_mode and socket_group cannot open a named pipe to other users")

    @asynccontextmanager
    async def accepting(self, handler: Handler) -> AsyncIterator[None]:
        task = asyncio.create_task(self._accept(handler))
        try:
            yield
        finally:
            task.cancel()

    async def _accept(self, handler: Handler) -> None:
        proactor = asyncio.get_running_loop()._proactor  # type: ignore[attr-defined]
        while True:
            with suppress(OSError):  # The client has gone already, as the first read will find.
                await proactor.accept_pipe(self.free_end)
            taken, self.free_end = self.free_end, self._new_end(0)
            attach(taken, asyncio.StreamReaderProtocol(asyncio.StreamReader(), handler))

    def _new_end(self, flags: int) -> PipeHandle:
        return PipeHandle(
            _winapi.CreateNamedPipe(
                pipe_name(self.address),
                _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags,
                REJECT_REMOTE_CLIENTS,
                _winapi.PIPE_UNLIMITED_INSTANCES,
                SEND_BUFFER,
                RECEIVE_BUFFER,
                0,
                ctypes.addressof(api.private_security()),
            )
        )


@contextmanager
def listening(path: Path, mode: str, group: str | int | None, *, is_default: bool) -> Iterator[Listener]:
    if len(pipe_name(path)) > MAX_NAME:
        raise BadSocket(f"the pipe's name has more than {MAX_NAME} characters: {pipe_name(path)}")
    with refusing_on_error(path):
        with suppress(FileNotFoundError):  # Asking first tells a daemon from another user's pipe.
            _winapi.CloseHandle(open_pipe(path, BUSY_SECONDS))
            raise SocketTaken(path)
        try:
            listener = Listener(path)
        except PermissionError:
            raise SocketTaken(path) from None
    try:
        listener.set_permissions(mode, group)
        yield listener
    finally:
        listener.free_end.close()


def group_id(group: str | int) -> int | None:
    return None


def admit(writer: asyncio.StreamWriter) -> str | None:
    """Handles do not run out as descriptors do."""
    return None
