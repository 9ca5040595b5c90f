"""Runs the daemon: as a process of its own, or privately inside a command."""

import asyncio
import gc
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from importlib import import_module
from pathlib import Path

from loaderd import __version__
from loaderd.daemon.config import Config, ConfigError, read_config
from loaderd.daemon.logs import configure_logs, log
from loaderd.daemon.server import Daemon
from loaderd.formats import FORMATS
from loaderd.loading.workers import ProcessWorker, Worker
from loaderd.locations import runtime_socket
from loaderd.scene.errors import path_text
from loaderd.system import systemd
from loaderd.system.errors import SocketError
from loaderd.system.loops import on_reload, on_stop
from loaderd.system.processes import raise_file_limit
from loaderd.system.serving import Listener, listening

SLOW_LIBRARIES = "bs4.dammit", "rapidfuzz"  # Commands import them late, but most real scenes need them.


async def serve(file: Path | None, flags: Mapping[str, object]) -> None:
    """Serve until SIGTERM or SIGINT. Raises `ConfigError` or `SocketError` if it cannot start."""
    reloads: asyncio.Queue[bool] = asyncio.Queue()
    on_stop(lambda: reloads.put_nowait(False))
    on_reload(lambda: reloads.put_nowait(True))
    config = await read_config(file, flags)
    configure_logs(config)
    working_folder = "."
    with suppress(FileNotFoundError):
        working_folder = os.getcwd()
    with listen(config) as listener:
        address = listener.address
        daemon = Daemon(config, ProcessWorker)
        for format in FORMATS:
            format.linker  # noqa: B018  # Imported now, so that the first load does not pay for it.
        for name in SLOW_LIBRARIES:
            import_module(name)
        _tune_process()
        async with daemon.serving(listener):
            watchdog = asyncio.create_task(systemd.feed_watchdog())
            log.info("serving", version=__version__, socket=address, roots=list(map(path_text, config.roots)))
            systemd.notify("READY=1")
            while await reloads.get():
                systemd.notify("RELOADING=1")
                with suppress(OSError):  # It may have been deleted and made again.
                    os.chdir(working_folder)
                await _reload(daemon, listener, file, flags)
                systemd.notify("READY=1")
            systemd.notify("STOPPING=1")
            watchdog.cancel()
    log.info("stopped")


@asynccontextmanager
async def private_daemon(root: Path, cache_dir: Path | None, *, watch: bool) -> AsyncIterator[Path]:
    """Serve one root on the running loop, and yield the socket. It compiles only what is loaded."""
    _tune_process()
    with tempfile.TemporaryDirectory(prefix="loaderd-") as folder:
        config = Config(
            roots=(str(root),),
            socket=os.path.join(folder, "socket"),
            cache_dir=str(cache_dir) if cache_dir else None,
            watch="events" if watch else "off",
            log_level="warning",
            log_format="console",
        )
        configure_logs(config)
        with listen(config) as listener:
            async with Daemon(config, Worker, bakes=False).serving(listener):
                yield Path(folder, "socket")


def listen(config: Config) -> AbstractContextManager[Listener]:
    path = Path(config.socket or runtime_socket())
    return listening(path, config.socket_mode, config.socket_group, is_default=not config.socket)


async def _reload(daemon: Daemon, listener: Listener, file: Path | None, flags: Mapping[str, object]) -> None:
    old = daemon.config
    try:
        config = await read_config(file, flags)
        if (config.socket_mode, config.socket_group) != (old.socket_mode, old.socket_group):
            listener.set_permissions(config.socket_mode, config.socket_group)
    except (ConfigError, SocketError) as error:
        log.error("the old config stays in force", cause=path_text(str(error)))
        return
    if config.socket != old.socket:
        log.warning("the socket moves only at a restart", socket=listener.address)
    configure_logs(config)
    await daemon.configure(config)
    log.info("reloaded the config")


def _tune_process() -> None:
    sys.setswitchinterval(0.0002)  # After each system call, a thread waits so long for one that links.
    gc.freeze()  # A collection stalls every thread, so it should not go through the modules.
    raise_file_limit()
