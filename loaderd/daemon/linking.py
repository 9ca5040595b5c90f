"""Runs the engine off the event loop: for clients, and in the background to keep scenes ready."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary, ref

from loaderd.daemon.hints import HintBus
from loaderd.daemon.logs import log
from loaderd.formats.interface import Request, Visuals
from loaderd.loading.baking import sceneries_under
from loaderd.loading.engine import Engine
from loaderd.loading.scenes import Scene
from loaderd.loading.snapshot import Inputs
from loaderd.scene.errors import LoadError

T = TypeVar("T")

LINKING_THREADS = 8
RECENT_LOADS = 10
RELINK_DELAY = 0.3  # seconds after the last hint, so that followers go first and a save can finish


class Linking:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.changes = HintBus()
        self.recent_loads: deque[dict[str, object]] = deque(maxlen=RECENT_LOADS)
        self._threads = ThreadPoolExecutor(LINKING_THREADS, "linker")
        self._storing = ThreadPoolExecutor(1, "storer")
        self._queues: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def run(self, key: Hashable, work: Callable[[], T]) -> T:
        """Do work in a thread, one at a time for each key. Those who wait their turn use no thread."""
        async with self._queues.setdefault(key, asyncio.Lock()):
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def visuals(self, scene: Scene) -> Visuals:
        def complete() -> None:
            scene.visuals()
            self.engine.trim()

        if not scene.is_complete:
            await self.run(scene, complete)
        return scene.visuals()

    def store(self, scene: Scene, *, with_draws: bool = False) -> None:
        """Store a complete scene's results in the background. A scene that is forgotten first is skipped."""
        self._storing.submit(self._store, ref(scene), with_draws)

    async def preload(self, paths: Sequence[str]) -> None:
        self.engine.pinned.clear()
        for path in paths:
            try:
                entry = await asyncio.to_thread(self.engine.entry_for, path)
                self.engine.pinned.add(entry)
                await self.visuals(await self.run(entry, partial(self.engine.load, Request(entry))))
                log.info("preloaded", file=entry)
            except LoadError as error:
                log.warning("cannot preload", file=path, cause=error.message)

    async def keep_linked(self) -> None:
        """Link kept scenes again after an edit, so that their next load is hot, and store what is new."""

        def concerns(path: str) -> bool:
            return any(scene.snapshot.finder.concerns(path) for scene in self.engine.kept())

        with self.changes.subscribe(concerns) as subscription:
            while True:
                await subscription.wait(None, quiet=RELINK_DELAY)
                for index in range(len(self.engine.kept())):
                    for scene in self.engine.kept()[index : index + 1]:
                        await self._in_background(scene.request, partial(self._relink, scene))
                    del scene

    async def keep_ready(self) -> None:
        """Keep the results of every scenery under the roots stored, without keeping the scenes."""
        ready: dict[Path, Inputs | None] = {}

        def concerns(path: str) -> bool:
            name = path.rpartition("/")[2].lower()
            return name.endswith(".scn") or any(inputs and name in inputs.names for inputs in ready.values())

        with self.changes.subscribe(concerns) as subscription:
            while True:
                entries = await asyncio.to_thread(sceneries_under, self.engine.workspace.roots.folders)
                ready = {entry: ready.get(entry) for entry in entries}
                for entry, inputs in ready.items():
                    prepare = partial(self._prepare, entry, inputs)
                    ready[entry] = await self._in_background(Request(entry), prepare)
                await subscription.wait(None, quiet=RELINK_DELAY)

    async def _in_background(self, request: Request, work: Callable[[], T]) -> T | None:
        try:
            return await self.run(request.queue, work)
        except LoadError as error:
            log.info("cannot link again", file=request.entry, cause=error.message)
        except Exception:
            log.exception("linking again failed", file=request.entry)
        return None

    def _relink(self, old: Scene) -> None:
        since = time.perf_counter()
        if scene := self.engine.refresh(old):
            scene.visuals()
            self.engine.trim()
            log.info("linked again", file=scene.request.entry, seconds=round(time.perf_counter() - since, 3))
        if (scene := scene or old).is_complete:
            self.store(scene)

    def _prepare(self, entry: Path, inputs: Inputs | None) -> Inputs:
        if inputs and not self.engine.snapshot().changes_since(inputs):
            return inputs
        scene = self.engine.link(Request(entry), self.engine.new_revision(Request(entry), background=True))
        scene.visuals()
        self._store(ref(scene), with_draws=False)
        log.info("ready", file=entry)
        return scene.snapshot.inputs()

    def _store(self, wanted: ref[Scene], with_draws: bool) -> None:
        if (scene := wanted()) is None:
            return
        try:
            if count := self.engine.store(scene, with_draws=with_draws):
                log.info("stored", file=scene.request.entry, results=count)
        except OSError as error:
            log.info("cannot store scene", file=scene.request.entry, cause=error.strerror)
        except Exception:
            log.exception("storing failed", file=scene.request.entry)
