"""Watches the roots.

Events get lost in many ways: the kernel's queue overflows, its watches run out, a root is made
anew, a name is not UTF-8. None of that changes a result, since loads and followers check their own
inputs. Here it only delays baking, until the scan that follows every restart and every large batch,
and that also comes from time to time.
"""

import errno
import math
import os
import threading
import time
from collections.abc import Callable, Collection
from queue import Empty, SimpleQueue

from watchfiles import watch

from loaderd.daemon.baker import Baker
from loaderd.daemon.config import Config
from loaderd.daemon.logs import log
from loaderd.loading.baking import TWIN_ENDINGS
from loaderd.loading.fetching import Workspace
from loaderd.scene.errors import shown
from loaderd.twins.disk import TEMPORARY_PREFIX

STEP_MILLISECONDS = 10
LONGEST_BATCH_MILLISECONDS = 100
TICK_MILLISECONDS = 500
LARGE_BATCH = 1000
RETRY_SECONDS = 1.0
RETRY_AT_LIMIT_SECONDS = 30.0
DISTRUST_SECONDS = 600.0  # how long events are not relied on after one was missed
REST_PER_RESCAN = 500  # times as long as a scan took, which keeps an idle daemon idle
REST_PER_POLL = 10

LIMIT_REMEDY = "raise fs.inotify.max_user_watches and max_user_instances with sysctl, or set watch = 'poll'"
MISSED_REMEDY = "if this is a network folder, set watch = 'poll'; otherwise " + LIMIT_REMEDY


class Watcher:
    """Two threads: one waits for events and passes them on at once, the other scans and bakes."""

    def __init__(
        self,
        workspace: Workspace,
        config: Config,
        on_change: Callable[[Collection[str]], None],
        *,
        bakes: bool,
    ) -> None:
        self.scanning = bakes
        self._workspace = workspace
        self._config = config
        self._on_change = on_change
        self._baker = Baker(workspace)
        self._trouble: tuple[str, str] | None = None  # a cause and its remedy
        self._missed: str | None = None
        self._missed_at = 0.0
        self._watched_since = math.inf
        self._skips_closed_folders = False
        self._stop = threading.Event()
        self._restart = False
        self._work: SimpleQueue[Collection[str] | None] = SimpleQueue()  # paths, or None for a scan
        self._bakes = bakes
        threading.Thread(target=self._bake, name="baker", daemon=True).start()
        if config.watch == "events":
            threading.Thread(target=self._listen, name="watcher", daemon=True).start()
        else:
            self._work.put(None)

    @property
    def trouble(self) -> tuple[str, str] | None:
        missed = (
            (f"no event told of the change to {shown(self._missed)}", MISSED_REMEDY) if self._missed else None
        )
        return self._trouble or missed

    @property
    def reliable(self) -> bool:
        return self._config.watch == "events" and self.trouble is None

    def stop(self) -> None:
        self._stop.set()
        self._baker.stopped = True
        self._work.put(())

    def _listen(self) -> None:
        while not self._stop.is_set():
            pause = 0.0
            try:
                self._watch_until_restart()
            except PermissionError:  # Skipping these hides the watch limit too, so it is not the default.
                pause = RETRY_SECONDS if self._skips_closed_folders else 0.0
                self._skips_closed_folders = True
            except OSError as error:
                at_limit = error.errno in (errno.ENOSPC, errno.EMFILE) or "limit" in str(error).lower()
                remedy = LIMIT_REMEDY if at_limit or "open files" in str(error) else "set watch = 'poll'"
                self._set_trouble((f"cannot watch: {shown(str(error))}", remedy))
                pause = RETRY_AT_LIMIT_SECONDS if at_limit else RETRY_SECONDS
                self._work.put(None)
            except RuntimeError as error:  # An event for a name that is not UTF-8 ends a watch for good.
                log.warning("watching again", cause=shown(str(error)))
                pause = 0.05
            self._stop.wait(pause)

    def _watch_until_restart(self) -> None:
        roots = self._present_roots()
        missing = [shown(root) for root in self._workspace.roots.folders if str(root) not in roots]
        trouble = (f"{', '.join(missing)} does not exist", "make the folder again") if missing else None
        if not roots:
            self._set_trouble(trouble)
            self._stop.wait(TICK_MILLISECONDS / 1000)
            return
        self._restart, self._watched_since = False, math.inf
        for changes in watch(
            *roots,
            watch_filter=None,
            step=STEP_MILLISECONDS,
            debounce=LONGEST_BATCH_MILLISECONDS,
            rust_timeout=TICK_MILLISECONDS,
            yield_on_timeout=True,
            stop_event=self._stop,
            force_polling=False,
            ignore_permission_denied=self._skips_closed_folders,
        ):
            paths = {path for _, path in changes}
            self._pass_on(paths)
            if self._watched_since == math.inf:  # Only now does whatever a scan misses have an event.
                self._watched_since = time.time()
                self._set_trouble(trouble)
                self._work.put(None)
            if self._restart or self._present_roots() != roots or not paths.isdisjoint(roots):
                return

    def _present_roots(self) -> dict[str, int]:
        present = {}
        for root in self._workspace.roots.folders:
            try:
                present[str(root)] = root.stat().st_ino
            except OSError:
                continue
        return present

    def _pass_on(self, paths: set[str]) -> None:
        cache = f"{self._workspace.store.folder}/"
        paths = {
            path
            for path in paths
            if not (os.path.basename(path).startswith(TEMPORARY_PREFIX) or path.startswith(cache))
        }
        if sources := [path for path in paths if not path.lower().endswith(TWIN_ENDINGS)]:
            self._on_change(sources)
        if paths:
            self._work.put(paths)
        if len(sources) >= LARGE_BATCH:
            self._work.put(None)

    def _set_trouble(self, trouble: tuple[str, str] | None) -> None:
        if trouble and trouble != self._trouble:
            log.warning("watching is degraded", cause=trouble[0], remedy=trouble[1])
        self._trouble = trouble

    def _bake(self) -> None:
        scanned_at, cost = time.monotonic(), 0.0
        while not self._stop.is_set():
            if self.reliable:
                rest = max(self._config.rescan_interval, REST_PER_RESCAN * cost)
            else:
                rest = max(self._config.poll_interval, REST_PER_POLL * cost)
            paths, asked = self._next_work(scanned_at + rest - time.monotonic())
            try:
                self._probe_limit(paths)
                self._baker.notice(paths if self._bakes else ())
                if asked or time.monotonic() >= scanned_at + rest:
                    cost = self._scan(expects_changes=asked or self._trouble is not None)
                    scanned_at = time.monotonic()
            except Exception:
                log.exception("baking in the background failed")
                self._stop.wait(RETRY_SECONDS)

    def _probe_limit(self, paths: set[str]) -> None:
        """A new folder that gets no watch raises nothing, but a restart at the limit does."""
        if folder := next(filter(os.path.isdir, paths), None):
            try:
                next(
                    watch(
                        folder,
                        recursive=False,
                        step=1,
                        rust_timeout=1,
                        yield_on_timeout=True,
                        force_polling=False,
                    )
                )
            except (FileNotFoundError, PermissionError):
                pass
            except (OSError, RuntimeError, UnicodeError):
                self._restart = True

    def _next_work(self, timeout: float) -> tuple[set[str], bool]:
        """Return all the paths that are waiting, and whether a scan was asked for."""
        try:
            work = [self._work.get(timeout=min(max(timeout, 0), self._config.poll_interval))]
        except Empty:
            return set(), False
        work += [self._work.get() for _ in range(self._work.qsize())]
        return {path for paths in work for path in paths or ()}, None in work

    def _scan(self, expects_changes: bool) -> float:
        """Return the processor time that it took."""
        since = time.thread_time()
        self.scanning = self._bakes
        overdue = self._baker.scan(self._watched_since) if self._bakes else []
        self.scanning = False
        self._on_change(())
        if overdue and not expects_changes and self._work.empty():
            self._restart = self._missed is None  # That shows whether the watch limit is the cause.
            self._missed, self._missed_at = overdue[0], time.monotonic()
            log.warning("a change had no event", file=shown(overdue[0]), remedy=MISSED_REMEDY)
        elif time.monotonic() > self._missed_at + DISTRUST_SECONDS:
            self._missed = None
        return time.thread_time() - since
