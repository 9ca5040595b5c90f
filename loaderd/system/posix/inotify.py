"""The source of file events on Linux."""

import os
import select
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

from inotify_simple import INotify, flags

from loaderd.system.hints import Event, Hint

assert sys.platform == "linux"

ARRIVED = flags.CREATE | flags.MOVED_TO
LEFT = flags.DELETE | flags.MOVED_FROM
FOLDER_GONE = flags.DELETE_SELF | flags.MOVE_SELF
WANTED = ARRIVED | LEFT | FOLDER_GONE | flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
OPTIONS = flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK
EVENTS = {flags.MODIFY: Event.WRITING, flags.CLOSE_WRITE: Event.CLOSED, flags.ATTRIB: Event.TOUCHED}


class FileEvents:
    """One thread iterates over it, and another may call `watch` and `stop`."""

    def __init__(self, roots: list[str]) -> None:
        self._roots = roots
        self._inotify = INotify()
        self._stopped = os.eventfd(0)
        self._folders: dict[int, str] = {}  # by watch descriptor
        self._lock = threading.RLock()

    def watch(self, top: str) -> None:
        """Watch all the folders in a tree, without following links. Raises `OSError` at the watch limit."""
        folders = [top]
        while folders:
            folder = folders.pop()
            with self._lock, suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                self._folders[self._inotify.add_watch(folder, WANTED | OPTIONS)] = folder
                folders += [entry.path for entry in os.scandir(folder) if entry.is_dir(follow_symlinks=False)]

    def stop(self) -> None:
        os.eventfd_write(self._stopped, 1)

    def __iter__(self) -> Iterator[list[Hint]]:
        """Yield events as soon as they come. If some are lost, each root counts as replaced."""
        poll = select.poll()
        poll.register(self._inotify, select.POLLIN)
        poll.register(self._stopped, select.POLLIN)
        while self._stopped not in dict(poll.poll()):
            with self._lock:
                hints = [hint for event in self._inotify.read(0) for hint in self._hints(*event)]
            yield hints
        self._inotify.close()
        os.close(self._stopped)

    def _hints(self, watch: int, mask: int, cookie: int, name: str) -> list[Hint]:
        folder = self._folders.pop(watch, None) if mask & flags.IGNORED else self._folders.get(watch)
        if folder and name:
            path = os.path.join(folder, name)
            classify = self._folder_event if mask & flags.ISDIR else _file_event
            with suppress(OSError):  # A new folder that gets no watch loses events too.
                return [(path, classify(path, mask))]
        elif folder in self._roots and mask & FOLDER_GONE:
            self._unwatch(folder)
        elif not mask & (flags.Q_OVERFLOW | flags.UNMOUNT):
            return []
        return [(root, Event.REPLACED) for root in self._roots]

    def _folder_event(self, path: str, mask: int) -> Event:
        if mask & flags.MOVED_FROM:
            self._unwatch(path)
        elif mask & (ARRIVED | flags.ATTRIB):  # A new mode may have opened it to us.
            self.watch(path)
        # In a new folder, a write may have begun before the watch.
        return Event.PARTIAL if mask & flags.CREATE else EVENTS.get(mask & ~flags.ISDIR, Event.REPLACED)

    def _unwatch(self, top: str) -> None:
        for watch, folder in self._folders.items():
            if f"{folder}/".startswith(f"{top}/"):
                with suppress(OSError):
                    self._inotify.rm_watch(watch)


def _file_event(path: str, mask: int) -> Event:
    with suppress(OSError):  # A link is made whole and is never closed. Any other new file starts empty.
        if mask & flags.CREATE and os.lstat(path).st_size == 0:
            return Event.WRITING
    return EVENTS.get(mask, Event.REPLACED)
