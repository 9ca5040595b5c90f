"""How a link gives way: to a newer edit, and in the background to the thread that answers the editor."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from threading import Event
from typing import Any

from loaderd.formats.interface import Key
from loaderd.loading.disk import EditedDisk, Status
from loaderd.loading.fetching import Workspace
from loaderd.loading.snapshot import Snapshot

LONGEST_WAIT = 0.25  # seconds


class Superseded(Exception):
    """A newer edit has come, so nobody wants the result."""


class RightOfWay:
    """One thread takes it, and others wait. They may hold a lock that it needs, so they never wait long."""

    def __init__(self) -> None:
        self._is_free = Event()
        self._is_free.set()

    @contextmanager
    def taken(self) -> Iterator[None]:
        self._is_free.clear()
        try:
            yield
        finally:
            self._is_free.set()

    def give(self) -> None:
        if not self._is_free.is_set() and not self._is_free.wait(LONGEST_WAIT):
            self._is_free.set()


class YieldingDisk(EditedDisk):
    """Looking for changes asks no query, so this is where that gives way."""

    def __init__(self, way: RightOfWay) -> None:
        super().__init__()
        self._way = way

    def statuses(self, paths: Collection[str]) -> list[Status]:
        self._way.give()
        return super().statuses(paths)


class YieldingSnapshot(Snapshot):
    """Before each query it calls `check`, which may raise `Superseded`, and gives way."""

    def __init__(
        self, workspace: Workspace, way: RightOfWay, check: Callable[[], None] | None = None
    ) -> None:
        super().__init__(workspace)
        self.check = check
        self._way = way

    def ask(self, key: Key) -> Any:
        self._yield()
        return super().ask(key)

    def ask_with(self, key: Key, callback: Callable[[Any], Any]) -> Any:
        self._yield()
        return super().ask_with(key, callback)

    def _yield(self) -> None:
        if self.check:
            self.check()
        self._way.give()
