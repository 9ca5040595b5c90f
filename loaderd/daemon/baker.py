"""Keeps the twins under the roots fresh, and removes those whose source is gone."""

import os
import time
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from loaderd.daemon.logs import log
from loaderd.loading.baking import (
    TWIN_ENDINGS,
    bakeable,
    files_under,
    is_abandoned_draft,
    is_own_twin,
)
from loaderd.loading.fetching import Workspace
from loaderd.loading.scheduler import Priority
from loaderd.system.files import lstat, remove
from loaderd.system.paths import real_path
from loaderd.twins.sources import stamp_of
from loaderd.twins.store import UNUSUAL_SUFFIX, Outcome, Slot, TwinStamp, twin_stamp
from loaderd.twins.worker import Task

EVENT_DELAY = 2.0  # seconds, within which a change's event may still be on its way
MAX_QUEUED = 4096


class LastBake(NamedTuple):
    """A source and its twin at its last bake. It is not baked again until one changes, even if it failed."""

    source: bytes
    size: int
    twin: TwinStamp | None = None  # None while it is being baked


class Baker:
    """Without `bakes`, it only keeps track of the sources."""

    def __init__(self, workspace: Workspace, *, bakes: bool) -> None:
        self.bakes = bakes
        self.stopped = False
        self._workspace = workspace
        self._store = workspace.store
        self._seen: dict[str, LastBake] = {}
        self._started = time.time()

    def scan(self) -> list[str]:
        """Check every file. Return the sources that changed although no event has reported it."""
        unseen, overdue = set(self._seen), []
        before = time.time() - EVENT_DELAY
        for root in self._workspace.roots.folders:
            for name in (*files_under(root), *files_under(Path(self._store.mirror_of(root)))):
                unseen.discard(name)
                changed_at = self._bake_if_changed(name, Priority.BACKGROUND)
                if changed_at and self._started < changed_at < before:
                    overdue.append(name)
        for name in unseen:
            self._seen.pop(name, None)
        return overdue

    def notice(self, paths: Iterable[str]) -> None:
        """Look at the paths of some events. A folder that is moved in has one event for all that it holds."""
        for path in paths:
            if self._is_own_write(path) or real_path(path) != path:
                continue
            if os.path.isdir(path):
                for name in files_under(Path(path)):
                    self._seen.pop(name, None)
                    self._bake_if_changed(name, Priority.BACKGROUND)
            elif path.lower().endswith(TWIN_ENDINGS):
                self._bake_if_changed(path[:-1], Priority.BACKGROUND)
            elif not _is_gone(path):
                self._bake_if_changed(path, Priority.EDIT)
            else:
                self._seen.pop(path, None)
                mirror = self._store.mirror_of(path)
                for twin in (f"{path}b", *files_under(Path(mirror)), f"{mirror}b"):
                    self._remove_if_orphaned(twin)

    def has_shrunk(self, path: str) -> bool:
        """Tell whether a source has lost so much that this may be only the first piece of a save."""
        with suppress(OSError, KeyError):
            return self._seen[path].size * 0.75 > lstat(path).st_size + 1024
        return False

    def _is_own_write(self, path: str) -> bool:
        """A large bake has as many events as files, so this test is quick."""
        seen = self._seen.get(path[:-1]) if path.endswith("b") else None
        return seen is not None and seen.twin in (None, twin_stamp([path]))

    def _bake_if_changed(self, name: str, priority: Priority) -> float | None:
        """Bake a source if it or its twin changed. If it was the source, return when."""
        if (source := bakeable(name, self._store)) is None:
            self._remove_if_orphaned(name)
            return None
        slot, status = source
        old, new = self._seen.get(name), LastBake(stamp_of(status), status.st_size)
        twin = twin_stamp(slot.places) if old else None
        if not self.bakes or (old and old.twin and not twin):  # A deleted twin waits until it is needed.
            self._seen[name] = new._replace(twin=old and old.twin)
            return None
        changed = not old or old.source != new.source or priority == Priority.EDIT  # Stat data can miss one.
        if old and not changed and old.twin in (None, twin):
            return None
        scheduler = self._workspace.scheduler
        while scheduler.queued > MAX_QUEUED and priority == Priority.BACKGROUND and not self.stopped:
            time.sleep(0.01)
        if not self.stopped:
            self._seen[name] = new
            job = scheduler.submit(Task(slot), status.st_size, priority)
            job.add_done_callback(partial(self._baked, slot, new))
        return status.st_ctime if changed else None

    def _baked(self, slot: Slot, seen: LastBake, job: Future[Outcome]) -> None:
        if self._seen.get(name := slot.source) == seen:
            self._seen[name] = seen._replace(twin=twin_stamp(slot.places))

    def _remove_if_orphaned(self, name: str) -> None:
        if not self.bakes:
            return
        is_cached = name.endswith(UNUSUAL_SUFFIX) and name.startswith(f"{self._store.folder}/")
        is_twin = is_cached or name.lower().endswith(TWIN_ENDINGS)
        if is_twin and _is_gone(self._store.source_of(name)) and is_own_twin(name):
            reason = "its source is gone"
        elif is_abandoned_draft(name):
            reason = "its writer is gone"
        else:
            return
        with suppress(OSError):
            remove(Path(name))
            log.info("removed", file=Path(name), reason=reason)


def _is_gone(source: str) -> bool:
    try:
        lstat(source)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
