"""The daemon's scenes: runs the loader off the event loop, and keeps recent scenes linked."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar
from weakref import WeakValueDictionary, ref

from loaderd.daemon.hints import Changes
from loaderd.daemon.logs import log
from loaderd.formats.interface import Request, Visuals
from loaderd.loading.loader import Loader
from loaderd.loading.scenes import Scene
from loaderd.loading.shelf import Restored, Shelf
from loaderd.loading.snapshot import Snapshot
from loaderd.scene.errors import LoadError

T = TypeVar("T")

LINKING_THREADS = 8
RECENT_LOADS = 10
RELINK_DELAY = 0.3  # seconds after the last hint, so that followers go first and a save can finish


class Library:
    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.changes = Changes()
        self.recent_loads: deque[dict[str, object]] = deque(maxlen=RECENT_LOADS)
        self._threads = ThreadPoolExecutor(LINKING_THREADS, "linker")
        self._storing = ThreadPoolExecutor(1, "storer")
        self._turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def in_turn(self, key: Hashable, work: Callable[[], T]) -> T:
        """Do work in a thread. Those with one key queue here, where a crowd takes up no threads."""
        async with self._turns.setdefault(key, asyncio.Lock()):
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def load(
        self, request: Request, snapshot: Snapshot, *, follow: bool = False, restore: bool = False
    ) -> Scene:
        def work() -> Scene:
            load = self.loader.reload if follow else self.loader.load
            scene = load(request, snapshot, restore=restore)
            scene.prepare()
            return scene

        return await self.in_turn(request.entry, work)

    async def visuals(self, scene: Scene) -> Visuals:
        def work() -> Visuals:
            visuals = scene.visuals()
            self.loader.trim()
            return visuals

        return scene.visuals() if scene.is_complete else await self.in_turn(scene, work)

    async def with_parts(self, scene: Scene) -> Scene:
        """Return an equal scene that edits can build on, unless its files have changed already."""
        if isinstance(scene.linked, Restored):
            with suppress(LoadError):
                return await self.in_turn(scene, scene.linked.relink)
        return scene

    def store(self, scene: Scene) -> None:
        """Put a complete scene on the shelf, in the background. Waiting for that keeps no scene alive."""
        if shelf := self.loader.shelf:
            self._storing.submit(_store, shelf, ref(scene))

    async def preload(self, paths: Sequence[str]) -> None:
        self.loader.pinned.clear()
        for path in paths:
            try:
                entry = await asyncio.to_thread(self.loader.entry_for, path)
                self.loader.pinned.add(entry)
                await self.visuals(await self.load(Request(entry), self.loader.snapshot()))
                log.info("preloaded", file=entry)
            except LoadError as error:
                log.warning("cannot preload", file=path, cause=error.message)

    async def keep_linked(self) -> None:
        """Link kept scenes again after an edit, so that their next load is hot."""
        with self.changes.subscribe(lambda path: not path.endswith((".txt", ".log", ".swp"))) as subscription:
            while True:
                await subscription.wait(None, quiet=RELINK_DELAY)
                for request in [scene.request for scene in self.loader.kept()]:
                    await self._relink(request)

    async def _relink(self, request: Request) -> None:
        since = time.perf_counter()
        try:
            if scene := await self.in_turn(request.entry, lambda: self.loader.refresh(request)):
                await self.visuals(scene)
                await self.in_turn(scene, scene.prepare)
                log.info("linked again", file=request.entry, seconds=round(time.perf_counter() - since, 3))
        except LoadError as error:
            log.info("cannot link again", file=request.entry, cause=error.message)
        except Exception:
            log.exception("linking again failed", file=request.entry)


def _store(shelf: Shelf, wanted: ref[Scene]) -> None:
    if (scene := wanted()) is None:
        return
    try:
        if shelf.store(scene):
            log.info("stored", file=scene.request.entry)
    except OSError as error:
        log.info("cannot store scene", file=scene.request.entry, cause=error.strerror)
    except Exception:
        log.exception("storing failed", file=scene.request.entry)
