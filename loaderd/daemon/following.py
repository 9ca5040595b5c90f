"""Waits for a followed scene to change, and works out the difference.

A follower asks for its next change only once it has sent the last, so one that falls behind gets
everything since in one update.
"""

import asyncio
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from loaderd.daemon.hints import LONGEST_WRITE, PIECE_GAP, Subscription
from loaderd.daemon.linking import Linking
from loaderd.delivery.area import whole_of
from loaderd.delivery.view import View
from loaderd.formats.interface import Request
from loaderd.loading.engine import Revision, without_visuals
from loaderd.loading.scenes import Difference, Scene, difference
from loaderd.loading.snapshot import Changes
from loaderd.scene.errors import LoadError, path_text

GRACE_SECONDS = 0.5  # for a file that has vanished or become empty, as it does in the middle of a save
GRACE_STEP = 0.05
LONGEST_WAIT = 3.0  # after which a scene is sent although its files are still changing
FIRST_RETRY, LAST_RETRY = 0.25, 30.0  # seconds before a load that failed for a passing cause is tried again
CHECK_DELAY = 0.15  # seconds that a load with checks waits after a hint, so that the others go first
MAX_FILES_NAMED = 20

# Hints or not, all files are checked after so many seconds, or so many times what a check costs.
INTERVAL_WITH_EVENTS = 1.0, 1000
INTERVAL_WITHOUT_EVENTS = 0.25, 20


@dataclass(frozen=True)
class Change:
    """Its difference is empty if an edit only moved lines, or changed what the client did not ask for."""

    scene: Scene
    difference: Difference
    removal_bodies: list[bytes]
    files: list[str]
    seconds: float


class Follower:
    def __init__(self, linking: Linking, request: Request, scene: Scene, view: View) -> None:
        self._linking = linking
        self._request = request
        self._sent = self._latest = scene
        self._view = view
        self._cost = 0.0  # of a check of all files
        self._checked_at = time.monotonic()
        self._retry = FIRST_RETRY

    def concerns(self, path: str) -> bool:
        name = path.rpartition("/")[2].lower()
        return self._latest.snapshot.finder.concerns(path) or name in self._view.area.names

    async def next_change(self, subscription: Subscription) -> Change:
        subscription.concerns = self.concerns
        while True:
            has_failed = not self._sent.snapshot.is_consistent
            self._retry = min(2 * self._retry, LAST_RETRY) if has_failed else FIRST_RETRY
            until_full_check = max(self._checked_at + self._interval() - time.monotonic(), 0)
            await subscription.wait(self._retry if has_failed else until_full_check)
            if self._view.has_checks:
                await asyncio.sleep(CHECK_DELAY)
            since = time.perf_counter()
            files = await self._link_until_settled(subscription)
            if self._latest is not self._sent or self._view.area.has_moved:
                return await self._linking.run(self, partial(self._compare, files, since))

    def _interval(self) -> float:
        seconds, factor = INTERVAL_WITH_EVENTS if self._linking.changes.reliable else INTERVAL_WITHOUT_EVENTS
        return max(seconds, factor * self._cost)

    async def _link_until_settled(self, subscription: Subscription) -> list[Path]:
        """Link until the files stop changing, so none is sent half-written. Return the files that changed."""
        since, patience = time.monotonic(), LONGEST_WAIT
        files: Changes = {}
        missed_since: dict[Path, float] = {}
        suspects = subscription.take_hinted()
        while True:
            earlier, is_reliable = self._latest.snapshot.finder, self._linking.changes.reliable
            revision, changes = await asyncio.to_thread(self._check, suspects if is_reliable else None)
            now = time.monotonic()
            is_overdue, has_linked = now - since > patience, self._latest is not self._sent
            wants_retry = not (has_linked or self._latest.snapshot.is_consistent)
            if not (changes or wants_retry) or (is_overdue and has_linked):
                if changes:
                    subscription.wake(set())
                return list(files)
            missed_since = {path: missed_since.get(path, now) for path, gone in changes.items() if gone}
            if not is_overdue and any(now - moment < GRACE_SECONDS for moment in missed_since.values()):
                await subscription.wait(GRACE_STEP)
                suspects = None
                continue
            files.update(changes)
            await self._linking.run(self._request.queue, partial(self._link, revision))
            if await subscription.wait(0):  # It may have linked half a file.
                patience = LONGEST_WRITE
            elif not is_reliable:  # Only another check can tell.
                patience = LONGEST_WRITE
                await asyncio.sleep(PIECE_GAP)
            # Events for a file that this link added were filtered out, so then everything is checked.
            hinted, linked = subscription.take_hinted(), self._latest.snapshot.finder
            is_known = (
                suspects and hinted is not None and linked is not earlier and linked.names == earlier.names
            )
            suspects = set().union(suspects or (), hinted or ()) if is_known else None

    def _check(self, suspects: set[str] | None) -> tuple[Revision, Changes]:
        since, engine = time.thread_time(), self._linking.engine
        revision = engine.new_revision(self._request, whole_of(self._latest), suspects=suspects)
        changes = revision.changes | self._view.area.changes(engine.snapshot())
        if not suspects:
            self._cost = self._cost if changes else time.thread_time() - since
            self._checked_at = time.monotonic()
        return revision, changes

    def _link(self, revision: Revision) -> None:
        scene = self._linking.engine.follow(self._request, revision)
        try:
            scene = self._view.area.narrow(scene)
            if self._view.has_second_pass:
                scene.visuals()
        except LoadError as error:
            if not scene.snapshot.is_consistent:
                return  # A file has changed between the passes, and the next check sees that.
            scene = without_visuals(scene, error)
        self._latest = scene

    def _compare(self, files: list[Path], since: float) -> Change:
        view = self._view
        scene = view.area.narrow(self._latest) if view.area.has_moved else self._latest
        found = difference(self._sent, scene, infrastructure=view.has_records, visual=view.has_second_pass)
        if not view.has_chunks:
            found = replace(found, removed_chunks=(), chunks=())
        self._sent = self._latest = scene
        names = [path_text(file) for file in files[:MAX_FILES_NAMED]]
        return Change(scene, found, found.removal_bodies(), names, round(time.perf_counter() - since, 4))
