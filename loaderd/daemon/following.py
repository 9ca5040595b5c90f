"""Waits until a followed scene is another, and works out the difference.

A follower asks for its next change only once it has sent the last, so one that falls behind gets
everything since in one update.
"""

import asyncio
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from loaderd.daemon.hints import LONGEST_WRITE, PIECE_GAP, Subscription
from loaderd.daemon.library import Library
from loaderd.delivery.readings import Reading
from loaderd.delivery.view import View
from loaderd.formats.interface import Request
from loaderd.loading.scenes import Difference, Scene, as_arrays, difference
from loaderd.loading.snapshot import Snapshot
from loaderd.scene.errors import shown

GRACE_SECONDS = 0.5  # for a file that has vanished or become empty, as it does in the middle of a save
GRACE_STEP = 0.05
RESTLESS_SECONDS = 3.0  # after which a scene is sent although its files are still changing
MAX_FILES_NAMED = 20

# Without a hint, the files are looked at after so many seconds, or so many times what a look costs.
REST_WITH_EVENTS = 1.0, 1000
REST_WITHOUT_EVENTS = 0.25, 20


@dataclass(frozen=True)
class Change:
    scene: Scene
    difference: Difference
    removal_bodies: list[bytes]
    record_bodies: list[bytes]
    files: list[str]
    seconds: float


class Follower:
    def __init__(self, library: Library, request: Request, scene: Scene, view: View) -> None:
        self._library = library
        self._request = request
        self._sent = scene  # or one that is the same to the client
        self._infrastructure, self._visual, self._area = view.has_records, view.has_chunks, view.area
        self._cost = 0.0

    async def next_change(self, subscription: Subscription) -> Change:
        while True:
            seconds, factor = REST_WITH_EVENTS if self._library.changes.reliable else REST_WITHOUT_EVENTS
            subscription.concerns = _by_name(self._sent, self._area.names)
            await subscription.wait(max(seconds, factor * self._cost))
            since = time.perf_counter()
            scene, files = await self._settled_scene(subscription)
            if (files or self._area.has_moved) and (
                change := await self._library.in_turn(self, partial(self._compare, scene, files, since))
            ):
                return change

    async def _settled_scene(self, subscription: Subscription) -> tuple[Scene, list[Path]]:
        """Link until the files stand still, so that no half-written file is sent."""
        scene, since, patience = self._sent, time.monotonic(), RESTLESS_SECONDS
        files: dict[Path, bool] = {}
        missed_since: dict[Path, float] = {}
        while True:
            snapshot = self._library.loader.snapshot()
            changes, now = await asyncio.to_thread(self._changes, scene, snapshot), time.monotonic()
            restless = now - since > patience
            if not changes or (restless and files):
                if changes:
                    subscription.wake(set())
                return scene, list(files)
            missed_since = {path: missed_since.get(path, now) for path, gone in changes.items() if gone}
            if not restless and any(now - moment < GRACE_SECONDS for moment in missed_since.values()):
                await subscription.wait(GRACE_STEP)
                continue
            files.update(changes)
            scene = await self._library.in_turn(self._request.entry, partial(self._link, snapshot))
            subscription.concerns = _by_name(scene, self._area.names)
            if await subscription.wait(0):  # It may have linked half a file.
                patience = LONGEST_WRITE
            elif not self._library.changes.reliable:  # Only another look can tell.
                patience = LONGEST_WRITE
                await asyncio.sleep(PIECE_GAP)

    def _changes(self, scene: Scene, snapshot: Snapshot) -> dict[Path, bool]:
        since = time.thread_time()
        if not (changes := snapshot.changes_since(scene.snapshot.trace) | self._area.changes(snapshot)):
            self._cost = time.thread_time() - since
        return changes

    def _link(self, snapshot: Snapshot) -> Scene:
        scene = self._area.narrow(self._library.loader.reload(self._request, snapshot))
        if self._visual:
            scene.visuals()
        return scene

    def _compare(self, scene: Scene, files: list[Path], since: float) -> Change | None:
        scene = self._area.narrow(scene) if self._area.has_moved else scene
        found = difference(self._sent, scene, infrastructure=self._infrastructure, visual=self._visual)
        self._sent = scene
        if not found:
            return None
        names = [shown(file) for file in files[:MAX_FILES_NAMED]]
        bodies = found.removal_bodies(), list(as_arrays(found.records))
        return Change(scene, found, *bodies, names, round(time.perf_counter() - since, 4))


def _by_name(scene: Scene, more: set[str]) -> Callable[[str], bool]:
    """Return a test for the files and folders that have a name which the scene asked about."""
    names = Reading(scene.snapshot).names() | more
    return lambda path: os.path.basename(path).lower() in names
