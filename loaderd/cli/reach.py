"""Finds a daemon for a command that is a client, or starts a private one."""

import asyncio
import os
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import click

from loaderd.cli import probe
from loaderd.cli.output import Failure, warn
from loaderd.client import DaemonError, connect
from loaderd.locations import default_socket
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.loops import new_event_loop, on_stop
from loaderd.system.paths import slashed


@asynccontextmanager
async def daemon_for(
    file: Path, socket: Path | None, cache_dir: Path | None, *, watch: bool
) -> AsyncIterator[tuple[Path, str]]:
    """Yield the socket of a daemon, and the path to ask it for.

    The usual daemon is passed over if the file is none of its business. One that was named is not.
    """
    address, path = socket or default_socket(), file.absolute()
    if path_text(path) != slashed(path):
        raise Failure(f"{path_text(path)} cannot be sent to a daemon, as the name is not UTF-8")
    roots = await _roots_of(address)
    if roots is not None and (socket or not path.exists() or any(map(path.resolve().is_relative_to, roots))):
        reporting = asyncio.create_task(_report_obstacles(address))
        try:
            yield address, str(path if path.exists() else file)
        finally:
            reporting.cancel()
        return

    from loaderd.cli.local import entry_and_root
    from loaderd.daemon.main import private_daemon

    entry, root = entry_and_root(file)
    if obstacle := probe.obstacle(address):
        warn(f"a private daemon is used, since {obstacle}")
    elif socket:
        warn(f"no daemon answers at {path_text(socket)}, so a private one is used")
    async with private_daemon(root, cache_dir, watch=watch) as address:
        yield address, str(entry)


def run_client(main: Coroutine[Any, Any, None]) -> None:
    """Run until done, or until SIGINT or SIGTERM cancels it. That is a failure, unless `main` catches it."""

    async def until_signalled() -> None:
        task = asyncio.create_task(main)
        on_stop(task.cancel)
        await task

    try:
        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            runner.run(until_signalled())
    except asyncio.CancelledError:
        raise click.Abort from None
    except (DaemonError, LoadError) as error:
        raise Failure(error) from None


async def _roots_of(address: Path) -> list[str] | None:
    if (obstacle := probe.obstacle(address)) and os.path.exists(address):
        raise Failure(obstacle)
    try:
        async with asyncio.timeout(probe.ANSWER_SECONDS), connect(address) as client:
            return client.roots
    except TimeoutError:
        raise Failure(probe.silence(address)) from None
    except (FileNotFoundError, ConnectionRefusedError):
        return None
    except OSError as error:
        raise Failure(f"cannot reach the daemon at {address}: {error.strerror or error}") from None


async def _report_obstacles(address: Path) -> None:
    """A daemon that is suspended later is waited for, but not in silence."""
    known = None
    while True:
        await asyncio.sleep(1.0)
        if (obstacle := probe.obstacle(address)) and obstacle != known:
            warn(obstacle)
        known = obstacle
