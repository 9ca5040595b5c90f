"""asyncio's own loop, and named pipes on it."""

import asyncio
import signal
import sys
from asyncio.windows_utils import PipeHandle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from loaderd.system.windows.sockets import open_pipe

assert sys.platform == "win32"

BUSY_PAUSE = 0.005


def new_event_loop() -> asyncio.AbstractEventLoop:
    return asyncio.ProactorEventLoop()


def on_stop(callback: Callable[[], object]) -> None:
    loop = asyncio.get_running_loop()

    def stop(*_: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(callback)

    for number in signal.SIGTERM, signal.SIGINT, signal.SIGBREAK:
        signal.signal(number, stop)


def on_reload(callback: Callable[[], object]) -> None:
    """Windows has no signal for it."""


async def open_connection(
    address: Path | str, limit: int
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    while True:
        with suppress(BlockingIOError):
            pipe = PipeHandle(open_pipe(address, 0))
            break
        await asyncio.sleep(BUSY_PAUSE)
    protocol = asyncio.StreamReaderProtocol(reader := asyncio.StreamReader(limit))
    return reader, asyncio.StreamWriter(attach(pipe, protocol), protocol, reader, asyncio.get_running_loop())


def attach(pipe: PipeHandle, protocol: asyncio.Protocol) -> asyncio.Transport:
    """asyncio's public calls for pipes can neither set nor check who owns one."""
    loop = asyncio.get_running_loop()
    return loop._make_duplex_pipe_transport(pipe, protocol)  # type: ignore[attr-defined,no-any-return]
