"""Tells those who wait that files may have changed. Whether they have is for them to find out."""

import asyncio
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

BURST_FILES = 8  # No way of saving one file touches so many names.
BURST_QUIET = 0.25
LONGEST_BURST = 3.0


class Hints:
    def __init__(self) -> None:
        self.reliable = False  # whether events are coming, so that looking without one can be rare
        self._bells: set[asyncio.Event] = set()
        self._latest = 0.0
        self._run: set[str] = set()  # the paths of the hints since the last quiet spell

    def give(self, paths: Collection[str]) -> None:
        now = time.monotonic()
        if now - self._latest > BURST_QUIET:
            self._run.clear()
        if len(self._run) < BURST_FILES:
            self._run.update(paths)
        self._latest = now
        for bell in self._bells:
            bell.set()

    @contextmanager
    def bell(self) -> Iterator[asyncio.Event]:
        self._bells.add(bell := asyncio.Event())
        try:
            yield bell
        finally:
            self._bells.remove(bell)

    async def quiet(self, seconds: float) -> None:
        """Wait until there has been no hint for so long, but no longer than a burst may take."""
        deadline = time.monotonic() + LONGEST_BURST
        while (remaining := min(self._latest + seconds, deadline) - time.monotonic()) > 0:
            await asyncio.sleep(remaining)

    async def wait(self, bell: asyncio.Event, timeout: float | None) -> None:
        """Wait for a hint or the timeout. If the hint is one of a burst, wait for that to end too."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await bell.wait()
        if len(self._run) >= BURST_FILES:
            await self.quiet(BURST_QUIET)
        bell.clear()
