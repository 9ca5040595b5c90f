"""Finds a daemon for a command that is a client, or starts a private one."""

import asyncio
import signal
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import uvloop

from loaderd.cli.output import Failure, warn
from loaderd.client import DaemonError, connect
from loaderd.locations import default_socket
from loaderd.scene.errors import LoadError, shown


@asynccontextmanager
async def daemon_for(
    file: Path, socket: Path | None, cache_dir: Path | None, *, watch: bool
) -> AsyncIterator[tuple[Path, str]]:
    """Yield the socket of a daemon, and the path to ask it for.

    The usual daemon is passed over if the file is none of its business. One that was named is not.
    """
    address, path = socket or default_socket(), file.absolute()
    if shown(path) != str(path):
        raise Failure(f"{shown(path)} cannot be sent to a daemon, as the name is not UTF-8")
    roots = await _roots_of(address)
    if roots is not None and (socket or not path.exists() or any(map(path.resolve().is_relative_to, roots))):
        yield address, str(path if path.exists() else file)
        return

    from loaderd.cli.local import entry_and_root
    from loaderd.daemon.main import private_daemon

    entry, root = entry_and_root(file)
    if socket:
        warn(f"no daemon answers at {shown(socket)}, so a private one is used")
    async with private_daemon(root, cache_dir, watch=watch) as address:
        yield address, str(entry)


def run_client(main: Coroutine[Any, Any, None]) -> None:
    """Run until done, or until SIGINT or SIGTERM, which is how a follow is meant to end."""

    async def until_signalled() -> None:
        task = asyncio.create_task(main)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    try:
        uvloop.run(until_signalled())
    except (DaemonError, LoadError) as error:
        raise Failure(error) from None


async def _roots_of(address: Path) -> list[str] | None:
    try:
        async with connect(address) as client:
            return client.roots
    except (FileNotFoundError, ConnectionRefusedError):
        return None
    except OSError as error:
        raise Failure(f"cannot reach the daemon at {address}: {error.strerror or error}") from None
