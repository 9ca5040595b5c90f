"""The daemon: its parts, its clients and its status."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from loaderd import __version__
from loaderd.daemon.channel import Channel
from loaderd.daemon.config import Config
from loaderd.daemon.connection import Connection
from loaderd.daemon.linking import Linking
from loaderd.daemon.logs import log, log_outcome
from loaderd.daemon.logs import writer as log_writer
from loaderd.daemon.watcher import Watcher
from loaderd.loading.engine import Engine
from loaderd.loading.fetching import Workspace
from loaderd.loading.paths import Roots
from loaderd.loading.results import program_stamp
from loaderd.loading.scheduler import Scheduler, default_workers
from loaderd.loading.workers import Worker
from loaderd.scene.errors import path_text
from loaderd.system.hints import Hint
from loaderd.system.serving import Listener, admit
from loaderd.twins.store import Store


class Daemon:
    """Make it on its event loop. Without `bakes`, it watches only for the sake of followers."""

    def __init__(self, config: Config, worker_kind: type[Worker], *, bakes: bool = True) -> None:
        self._loop = asyncio.get_running_loop()
        self._started = time.monotonic()
        self._bakes = bakes
        program_stamp()
        self._scheduler = Scheduler(worker_kind, 0, log_outcome)
        self._linking = Linking(Engine(Workspace(Roots([]), Store(), self._scheduler)))
        self._connections: set[Connection] = set()
        self._watcher: Watcher | None = None
        self._background: list[asyncio.Task[None]] = []
        self._apply(config, *_resolve_folders(config))

    async def configure(self, config: Config) -> None:
        """Put settings in force. Clients stay connected, and followers see the new roots."""
        self._apply(config, *await asyncio.to_thread(_resolve_folders, config))

    def _apply(self, config: Config, roots: Roots, store: Store) -> None:
        self.config = config
        engine = self._linking.engine
        engine.workspace.roots, engine.workspace.store = roots, store
        engine.workspace.results.use_folder(store.folder, config.stored_scenes_mib << 20)
        engine.memory_cap = config.memory_cap_mib << 20
        engine.trim()
        self._scheduler.resize(config.workers or default_workers())
        self._stop_background_work()
        if config.watch != "off":
            self._watcher = Watcher(engine.workspace, config, self._on_change, bakes=self._bakes)
        self._background = [asyncio.create_task(self._linking.preload(config.preload))]
        if config.ready:
            self._background.append(asyncio.create_task(self._linking.keep_ready()))
        self._hint(())

    @asynccontextmanager
    async def serving(self, listener: Listener) -> AsyncIterator[None]:
        keeping = asyncio.create_task(self._linking.keep_linked())
        try:
            async with listener.accepting(self._serve_client):
                yield
        finally:
            keeping.cancel()
            self._stop_background_work()
            for connection in self._connections:
                connection.channel.abort()
            self._scheduler.close()

    def status(self) -> dict[str, Any]:
        scheduler, engine, watcher = self._scheduler, self._linking.engine, self._watcher
        trouble, scenes = watcher.trouble if watcher else None, engine.kept()
        return {
            "version": __version__,
            "pid": os.getpid(),
            "uptime": round(time.monotonic() - self._started, 1),
            "roots": [path_text(root) for root in engine.workspace.roots.folders],
            "workers": len(scheduler.workers),
            "queued": scheduler.queued,
            "compiling": scheduler.compiling,
            "compiled": scheduler.counts["compiled"],
            "failed": scheduler.counts["failed"],
            "clients": len(self._connections),
            "followers": sum(connection.followers for connection in self._connections),
            "dropped_logs": log_writer.dropped,
            "watching": {
                "mode": self.config.watch,
                "scanning": bool(watcher and watcher.scanning),
                "degraded": trouble is not None,
                "cause": trouble and trouble[0],
                "remedy": trouble and trouble[1],
            },
            "cache": {
                "scenes": [path_text(scene.request.entry) for scene in scenes],
                "bytes": sum(scene.size for scene in scenes),
                "cap": engine.memory_cap,
            },
            "failures": [{"path": path, "cause": cause} for path, cause in list(scheduler.failures)],
            "loads": list(self._linking.recent_loads),
        }

    async def _serve_client(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        channel = Channel(writer, self.config.client_timeout)
        if message := self._refusal(writer):
            log.warning("refused a client", cause=message)
            with suppress(ConnectionError):
                await channel.send("error", None, code="limit", message=message)
            return await channel.close()
        connection = Connection(self._linking, reader, channel, self.status)
        self._connections.add(connection)
        try:
            await connection.serve(self.config.client_timeout)
            return await channel.close()
        except asyncio.CancelledError:  # The loop is ending, and Python 3.11 would log this as a fault.
            return channel.abort()
        finally:
            self._connections.remove(connection)

    def _refusal(self, writer: asyncio.StreamWriter) -> str | None:
        if len(self._connections) >= self.config.max_clients:
            return f"the daemon serves at most {self.config.max_clients} clients at once"
        return admit(writer)

    def _on_change(self, hints: Sequence[Hint]) -> None:
        """Called in the watcher's threads."""
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._hint, hints)

    def _hint(self, hints: Sequence[Hint]) -> None:
        self._linking.changes.reliable = bool(self._watcher and self._watcher.reliable)
        self._linking.changes.publish(hints)

    def _stop_background_work(self) -> None:
        if self._watcher:
            self._watcher.stop()
            self._watcher = None
        for task in self._background:
            task.cancel()


def _resolve_folders(config: Config) -> tuple[Roots, Store]:
    """This looks at the disk, so a network folder that hangs would stall the event loop."""
    return Roots(map(Path, config.roots)), Store(Path(config.cache_dir) if config.cache_dir else None)
