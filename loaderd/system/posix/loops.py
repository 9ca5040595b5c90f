"""uvloop, and Unix sockets on it."""

import asyncio
import signal
import sys
from collections.abc import Callable
from pathlib import Path

assert sys.platform != "win32"


def new_event_loop() -> asyncio.AbstractEventLoop:
    import uvloop  # A client that brings its own loop does without it.

    return uvloop.new_event_loop()


def on_stop(callback: Callable[[], object]) -> None:
    for number in signal.SIGTERM, signal.SIGINT:
        asyncio.get_running_loop().add_signal_handler(number, callback)


def on_reload(callback: Callable[[], object]) -> None:
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, callback)


async def open_connection(
    address: Path | str, limit: int
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    return await asyncio.open_unix_connection(address, limit=limit)
