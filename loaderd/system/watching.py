"""File events on Windows and macOS, from watchfiles. A short silence stands for the closing of a file."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue

from watchfiles import Change
from watchfiles._rust_notify import RustNotify

from loaderd.system.hints import Event, Hint
from loaderd.system.paths import slashed

QUIET_MILLISECONDS = 30
LONGEST_MILLISECONDS = 1600


class FileEvents:
    """One thread iterates over it, and another may call `watch` and `stop`."""

    def __init__(self, roots: list[str]) -> None:
        self._batches: SimpleQueue[list[Hint] | None] = SimpleQueue()
        self._watches: dict[str, tuple[int, threading.Event]] = {}  # each root's inode, and its watch's end

    def watch(self, top: str) -> None:
        """Watch a tree, unless that very folder is being watched. Raises `OSError`."""
        with suppress(FileNotFoundError):
            inode = os.stat(f"{top}/").st_ino
            if known := self._watches.get(top):
                if known[0] == inode and not known[1].is_set():
                    return
                known[1].set()
            notify = RustNotify([os.path.normpath(top)], False, False, 0, True, True)
            self._watches[top] = inode, (ended := threading.Event())
            threading.Thread(
                target=self._listen, args=[top, notify, ended], name="events", daemon=True
            ).start()

    def stop(self) -> None:
        for _, ended in self._watches.values():
            ended.set()
        self._batches.put(None)

    def __iter__(self) -> Iterator[list[Hint]]:
        return iter(self._batches.get, None)

    def _listen(self, top: str, notify: RustNotify, ended: threading.Event) -> None:
        try:
            with notify:
                while isinstance(
                    batch := notify.watch(LONGEST_MILLISECONDS, QUIET_MILLISECONDS, 0, ended), set
                ):
                    self._batches.put([hint for change, path in batch for hint in _hints(change, path)])
        except (OSError, RuntimeError):  # Events are lost. The scan that follows sets a new watch.
            ended.set()
            self._batches.put([(top, Event.REPLACED)])


def _hints(change: int, path: str) -> list[Hint]:
    if change != Change.modified:
        return [(slashed(path), Event.REPLACED)]
    return [] if os.path.isdir(path) else [(slashed(path), Event.CLOSED)]
