"""Watches the roots.

A lost event changes no result, since loads and followers check their own inputs. It only delays
baking until the next scan, which also sets the watches that are missing.
"""

import errno
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from loaderd.daemon.baker import Baker
from loaderd.daemon.config import Config
from loaderd.daemon.hints import BURST_QUIET, LONGEST_BURST
from loaderd.daemon.logs import log
from loaderd.formats import COMPILED
from loaderd.loading.baking import TWIN_ENDINGS
from loaderd.loading.fetching import Workspace
from loaderd.scene.errors import path_text
from loaderd.system.events import FileEvents
from loaderd.system.hints import Event, Hint
from loaderd.system.paths import slashed
from loaderd.twins.disk import TEMPORARY_PREFIX

DISTRUST_SECONDS = 600.0  # how long events are not relied on after one was missed
PAUSE_PER_RESCAN = 500  # times as long as a scan took, which keeps an idle daemon idle
PAUSE_PER_POLL = 10

POLL_REMEDY = "set watch = 'poll'"
LIMIT_REMEDY = f"raise fs.inotify.max_user_watches and max_user_instances with sysctl, or {POLL_REMEDY}"
MISSED_REMEDY = f"if this is a network folder, {POLL_REMEDY}"


class Watcher:
    """Two threads: one waits for events and passes them on at once, the other scans and bakes."""

    def __init__(
        self, workspace: Workspace, config: Config, publish: Callable[[Sequence[Hint]], None], *, bakes: bool
    ) -> None:
        self.scanning = bakes
        self.trouble: tuple[str, str] | None = None  # a cause and its remedy
        self._roots = list(map(slashed, workspace.roots.folders))
        self._cache = f"{workspace.store.folder}/"
        self._config = config
        self._publish = publish
        self._baker = Baker(workspace, bakes=bakes)
        self._events: FileEvents | None = None
        self._distrusted_until = 0.0
        self._scan_cost = 0.0
        self._missed: tuple[str, str] | None = None
        self._work: SimpleQueue[list[str]] = SimpleQueue()  # paths, of which a root asks for a scan
        threading.Thread(target=self._bake, name="baker", daemon=True).start()

    @property
    def reliable(self) -> bool:
        return self._config.watch == "events" and self.trouble is None

    def stop(self) -> None:
        self._baker.stopped = True
        self._work.put([])

    def _listen(self, events: FileEvents) -> None:
        for batch in events:
            hints, work = [], []
            for path, event in batch:
                if os.path.basename(path).startswith(TEMPORARY_PREFIX) or path.startswith(self._cache):
                    continue
                if not (is_twin := path.lower().endswith(TWIN_ENDINGS)):
                    is_cut = event is Event.CLOSED and self._baker.has_shrunk(path)
                    hints.append((path, Event.PARTIAL if is_cut else event))
                if is_twin or path.lower().endswith(COMPILED) or event in (Event.REPLACED, Event.PARTIAL):
                    work.append(path)
            if hints:
                self._publish(hints)
            if work:
                self._work.put(work)

    def _bake(self) -> None:
        paths, scan_at = set(self._roots), 0.0
        while not self._baker.stopped:
            try:
                self._baker.notice(paths.difference(self._roots))
                if (asked := not paths.isdisjoint(self._roots)) or time.monotonic() >= scan_at:
                    scan_at = time.monotonic() + self._config.poll_interval  # in case it fails
                    scan_at = self._scan(expects_changes=asked)
            except Exception:
                log.exception("baking in the background failed")
            paths = self._next_paths(max(scan_at - time.monotonic(), 0))
        if self._events:
            self._events.stop()

    def _next_paths(self, timeout: float) -> set[str]:
        """Gather until it is quiet, so that followers go first and a command such as `rm -r` can finish."""
        paths: set[str] = set()
        with suppress(Empty):
            paths.update(self._work.get(timeout=timeout))
            deadline = time.monotonic() + LONGEST_BURST
            while time.monotonic() < deadline:
                paths.update(self._work.get(timeout=BURST_QUIET))
        return paths

    def _scan(self, expects_changes: bool) -> float:
        """Return when the next one is due."""
        since, self.scanning = time.thread_time(), self._baker.bakes
        expects_changes |= self._config.watch != "events" or self.trouble not in (None, self._missed)
        trouble = self._watch() if self._config.watch == "events" else None
        if trouble and trouble != self.trouble:
            log.warning("watching is degraded", cause=trouble[0], remedy=trouble[1])
        self.trouble = trouble or (self._missed if time.monotonic() < self._distrusted_until else None)
        self._publish(())
        overdue = self._baker.scan()
        if overdue and not expects_changes and self._work.empty():
            log.warning("a change had no event", file=path_text(overdue[0]), remedy=MISSED_REMEDY)
            self.trouble = self._missed = (
                f"no event told of the change to {path_text(overdue[0])}",
                MISSED_REMEDY,
            )
            self._distrusted_until = time.monotonic() + DISTRUST_SECONDS
        self.scanning, latest = False, time.thread_time() - since
        cost, self._scan_cost = min(latest, self._scan_cost), latest  # One slow scan may be a one-off.
        if self.reliable:
            return time.monotonic() + max(self._config.rescan_interval, PAUSE_PER_RESCAN * cost)
        return time.monotonic() + max(self._config.poll_interval, PAUSE_PER_POLL * cost)

    def _watch(self) -> tuple[str, str] | None:
        """Watch every folder, and return any trouble."""
        try:
            if self._events is None:
                self._events = FileEvents(self._roots)
                threading.Thread(
                    target=self._listen, args=[self._events], name="watcher", daemon=True
                ).start()
            missing = [path_text(root) for root in self._roots if not os.path.isdir(root)]
            for root in self._roots:
                self._events.watch(root)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EMFILE):
                return "cannot watch: inotify is at its limit", LIMIT_REMEDY
            return f"cannot watch: {error.strerror}", POLL_REMEDY
        return (f"{', '.join(missing)} does not exist", "make the folder again") if missing else None
