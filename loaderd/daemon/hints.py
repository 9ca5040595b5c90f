"""Tells subscribers that their files may have changed. Whether they have is for them to find out."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic

from loaderd.system.hints import Event, Hint

BURST_FILES = 8  # No way of saving one file touches so many names.
BURST_QUIET = 0.25
LONGEST_BURST = 3.0
PIECE_GAP = 0.5  # how long a next piece is waited for, where no event says that a file is open
LONGEST_WRITE = 30.0


class HintBus:
    def __init__(self) -> None:
        self.reliable = False  # whether events are coming, so that looking without one can be rare
        self._subscriptions: set[Subscription] = set()
        self._open: dict[str, float] = {}  # each file that is being written, and when to give up on it
        self._partial: dict[str, float] = {}  # the same for those that are opened anew for each piece

    @contextmanager
    def subscribe(self, concerns: Callable[[str], bool]) -> Iterator["Subscription"]:
        """`concerns` runs on the event loop for the real path of each event, so it must be quick."""
        self._subscriptions.add(subscription := Subscription(self, concerns))
        try:
            yield subscription
        finally:
            self._subscriptions.remove(subscription)

    def publish(self, hints: Sequence[Hint]) -> None:
        """With no hints, anything may have changed."""
        now = monotonic()
        self._partial = {path: end for path, end in self._partial.items() if end > now}
        for path, event in hints:
            if event is Event.WRITING:
                self._open.setdefault(path, now + LONGEST_WRITE)
            elif event is Event.REPLACED:
                self._open = {
                    name: end for name, end in self._open.items() if not f"{name}/".startswith(f"{path}/")
                }
                self._partial.pop(path, None)
            elif event is not Event.TOUCHED:
                self._open.pop(path, None)
                if event is Event.PARTIAL or path in self._partial:
                    self._partial[path] = now + PIECE_GAP
        paths = {path for path, _ in hints}
        for subscription in self._subscriptions:
            if (own := set(filter(subscription.concerns, paths))) or not paths:
                subscription.wake(own)

    def writes_end(self, concerns: Callable[[str], bool]) -> float:
        writes = *self._open.items(), *self._partial.items()
        return max((end for path, end in writes if concerns(path)), default=0.0)


class Subscription:
    def __init__(self, changes: HintBus, concerns: Callable[[str], bool]) -> None:
        self.concerns = concerns
        self._changes = changes
        self._woken = asyncio.Event()
        self._latest = 0.0
        self._burst: set[str] = set()  # the paths since the last quiet spell
        self._hinted: set[str] | None = None

    def take_hinted(self) -> set[str] | None:
        """Return the paths that were hinted at since the last call, or None if any may have changed."""
        hinted, self._hinted = self._hinted, set()
        return hinted

    def wake(self, paths: set[str]) -> None:
        if monotonic() - self._latest > BURST_QUIET:
            self._burst.clear()
        if len(self._burst) < BURST_FILES:
            self._burst |= paths
        is_known = paths and self._hinted is not None and len(self._hinted) < BURST_FILES
        self._hinted = paths.union(self._hinted or ()) if is_known else None
        self._latest = monotonic()
        self._woken.set()

    def interrupt(self) -> None:
        """End a wait for another cause than a file."""
        self._woken.set()

    async def wait(self, timeout: float | None, quiet: float = 0.0) -> bool:
        """Wait for a hint or the timeout, and then until bursts and writes are over and it has been
        `quiet` for so many seconds. Return whether a file was being written."""
        await self._next_hint(timeout)
        since, was_written = monotonic(), False
        while True:
            pause = max(quiet, BURST_QUIET if len(self._burst) >= BURST_FILES else 0.0)
            burst_end = min(self._latest + pause, since + LONGEST_BURST)
            writes_end = min(self._changes.writes_end(self.concerns), since + LONGEST_WRITE)
            was_written |= writes_end > monotonic()
            if (remaining := max(burst_end, writes_end) - monotonic()) <= 0:
                return was_written
            await self._next_hint(remaining)

    async def _next_hint(self, timeout: float | None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._woken.wait()
        self._woken.clear()
