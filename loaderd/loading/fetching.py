"""Gets the twins of one snapshot: from memory, else from disk, else from a worker."""

import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from loaderd.formats import codec_of
from loaderd.loading.disk import SIZE, Disk
from loaderd.loading.paths import Finder, Roots
from loaderd.loading.results import ResultStore
from loaderd.loading.scheduler import Priority, Scheduler
from loaderd.scene.errors import LoadError, path_text
from loaderd.twins.codec import Codec
from loaderd.twins.container import DAMAGED, Stale, start_of_twin
from loaderd.twins.sources import Identity
from loaderd.twins.store import FreshTwin, Outcome, Slot, Store, compile_source, open_twin, twin_stamp
from loaderd.twins.worker import Task


@dataclass(eq=False)
class Fetched:
    """One version of one source. Snapshots share it."""

    identity: Identity | None  # None if the source could not even be read
    twin: FreshTwin | LoadError
    opened: Any = None

    @property
    def size(self) -> int:
        return self.twin.size if isinstance(self.twin, FreshTwin) else 0


@dataclass
class Workspace:
    """What all snapshots share."""

    roots: Roots
    store: Store
    scheduler: Scheduler
    disk: Disk = field(default_factory=Disk)
    results: ResultStore = field(default_factory=ResultStore)
    twins: WeakValueDictionary[tuple[Slot, bytes], Fetched] = field(default_factory=WeakValueDictionary)


class Fetcher:
    """In the `background`, it takes its turn after clients, and does not put back a twin that was deleted."""

    def __init__(self, workspace: Workspace, *, background: bool) -> None:
        self.bytes_held = 0  # of the twins that its snapshot has
        self._workspace = workspace
        self._background = background
        self._compiling: dict[str, tuple[Slot, Future[Outcome]]] = {}  # by source
        self._seen: set[str] = set()  # the sources that it has been asked about
        self._prefetched: dict[str, set[str]] = {}  # paths as they are written, by folder
        self._expected: deque[tuple[Finder, str, str, Codec[Any]]] = deque()
        self._lock = threading.RLock()
        self._submitted = 0
        self._pending: set[Future[Outcome]] = set()

    def identify(self, source: str) -> Identity:
        """Return a source's identity, from its compile job if it has one."""
        self._seen.add(source)
        if (compiling := self._compiling.get(source)) and (identity := compiling[1].result().identity):
            return identity
        codec = codec_of(source)
        return self._workspace.disk.identify(
            source, self._workspace.store.slot(source, codec).places if codec else ()
        )

    def expect(self, finder: Finder, folder: str, includes: str, codec: Codec[Any]) -> None:
        """Prefetch a file's includes, but only once some file has needed compiling. Till then they wait."""
        if self._submitted:
            self.prefetch(finder, folder, includes.splitlines(), codec)
        elif includes:
            self._expected.append((finder, folder, includes, codec))

    def prefetch(self, finder: Finder, folder: str, written: Iterable[str], codec: Codec[Any]) -> None:
        """Start compiling the files that have no twin, and then those that they include."""
        tasks = []
        with self._lock:
            known = self._prefetched.setdefault(folder, set())
            names = [name for name in written if name not in known]
            known.update(names)
            for name in names:
                with suppress(LoadError):
                    source = (path := finder.find(folder, name)) and finder.real(path)
                    if source and source not in self._seen and not self._workspace.disk.is_unsaved(source):
                        self._seen.add(source)
                        if not twin_stamp((slot := self._slot(source, codec)).places):
                            tasks.append(
                                (slot, self._submit(Task(slot, keep=True), finder.status(source)[SIZE]))
                            )
                            self._compiling[source] = tasks[-1]
        for slot, job in tasks if codec.summarise else ():
            job.add_done_callback(partial(self._prefetch_includes, finder, folder, slot))

    def fetch(self, source: str, codec: Codec[Any], identity: Identity, reason: str | None = None) -> Fetched:
        """The result has another identity if the file has changed meanwhile. A `reason` forces a compile."""
        slot, shared = self._slot(source, codec), self._workspace.twins
        if reason is None and (known := shared.get((slot, identity.digest))):
            return known
        fetched = (
            self._compile_unsaved(slot)
            if self._workspace.disk.is_unsaved(source)
            else self._get(slot, identity, reason)
        )
        if fetched.identity and isinstance(fetched.twin, FreshTwin):
            shared[slot, fetched.identity.digest] = fetched
        return fetched

    def progress(self) -> tuple[int, int]:
        """Return how many of the files that had to be compiled are done, and how many there are."""
        return max(self._submitted - len(self._pending), 0), self._submitted

    def _get(self, slot: Slot, identity: Identity, reason: str | None) -> Fetched:
        compiling, job = self._compiling.get(slot.source, (None, None))
        if job and compiling == slot and reason is None:
            del self._compiling[slot.source]
            return self._from_outcome(slot, job.result())
        if reason is None:
            self._workspace.scheduler.wait_for(slot)
            with suppress(Stale):
                return Fetched(identity, open_twin(slot, identity))
        job = self._submit(Task(slot, keep=True, reason=reason), identity.size)
        with suppress(IndexError):
            while True:
                self.expect(*self._expected.popleft())
        return self._from_outcome(slot, job.result())

    def _from_outcome(self, slot: Slot, outcome: Outcome) -> Fetched:
        if outcome.error or not outcome.identity:
            return Fetched(
                outcome.identity, outcome.error or LoadError("internal", f"{path_text(slot.source)} was lost")
            )
        if outcome.twin:
            return Fetched(outcome.identity, FreshTwin(slot.codec, outcome.identity, outcome.twin))
        try:
            return Fetched(outcome.identity, open_twin(slot, outcome.identity))
        except Stale:  # Another process got in between, so this time the worker hands it over.
            return self._get(slot, outcome.identity, DAMAGED)

    def _compile_unsaved(self, slot: Slot) -> Fetched:
        text, identity = self._workspace.disk.read(slot.source)
        try:
            payload = compile_source(slot, text)
        except LoadError as error:
            return Fetched(identity, LoadError(*error.args))  # without the traceback, which holds the text
        twin = (
            start_of_twin(slot.codec, identity.size, identity.digest, slot.codec.summary_of(payload), payload)
            + payload
        )
        return Fetched(identity, FreshTwin(slot.codec, identity, twin))

    def _prefetch_includes(self, finder: Finder, folder: str, slot: Slot, job: Future[Outcome]) -> None:
        self.prefetch(finder, folder, job.result().includes.splitlines(), slot.codec)

    def _slot(self, source: str, codec: Codec[Any]) -> Slot:
        slot = self._workspace.store.slot(source, codec, usual_name=codec_of(source) == codec)
        return slot._replace(places=()) if self._background and not twin_stamp(slot.places) else slot

    def _submit(self, task: Task, size: int) -> Future[Outcome]:
        priority = Priority.BACKGROUND if self._background else Priority.CLIENT
        self._pending.add(job := self._workspace.scheduler.submit(task, size, priority))
        self._submitted += 1
        job.add_done_callback(self._pending.discard)
        return job
