"""Gets the twins of one snapshot: from disk, or else from a worker."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from loaderd.formats import codec_of
from loaderd.loading.disk import Disk
from loaderd.loading.paths import Finder, Roots
from loaderd.loading.results import ResultStore
from loaderd.loading.scheduler import Priority, Scheduler
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.vocabulary import Vocabulary
from loaderd.system.threads import batched, overlapped
from loaderd.twins.codec import Codec
from loaderd.twins.container import DAMAGED, Stale
from loaderd.twins.sources import SMALL_SOURCE, Identity
from loaderd.twins.store import (
    FreshTwin,
    Outcome,
    Slot,
    SmallFiles,
    Store,
    compile_twin,
    open_twin,
    small_twin,
    twin_stamp,
)
from loaderd.twins.worker import Task

FILES_AT_ONCE = 64

Ahead = tuple[Slot, FreshTwin | Future[Outcome]]
Sizes = list[tuple[Slot, int]]  # each with the size of its source


@dataclass(eq=False, slots=True)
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


class Fetcher:
    """In the `background`, it takes its turn after clients, and does not put back a twin that was deleted.

    What it fetches ahead was read after its finder took the file's stat data, so it goes with that finder.
    """

    def __init__(self, workspace: Workspace, finder: Finder, background: bool) -> None:
        self.finder = finder
        self.background = background
        self.prefetched: dict[str, set[str]] = {}  # paths as they are written, by folder
        self.vocabulary = Vocabulary()
        self._workspace = workspace
        self._ahead: dict[str, Ahead | None] = {}  # by source, and None once that has been asked for
        self._compiled = defaultdict[str, deque[Future[Outcome]]](deque)  # whose includes are still to come
        self._submitted = 0
        self._pending: set[Future[Outcome]] = set()

    def identify(self, source: str) -> Identity:
        if ahead := self._ahead.setdefault(source, None):
            found = ahead[1] if isinstance(ahead[1], FreshTwin) else ahead[1].result()
            if found.identity:
                return found.identity
        codec = codec_of(source)
        places = self._workspace.store.slot(source, codec).places if codec else ()
        return self._workspace.disk.identify(source, places)

    def prefetch(self, folder: str, written: Iterable[str], codec: Codec[Any]) -> None:
        """Read the twins of small files, start compiling those with none, and go on to their includes."""
        known, written = self.prefetched.setdefault(folder, set()), list(written)
        with suppress(IndexError):
            while codec.summarise:
                written += self.vocabulary.lines(self._compiled[folder].popleft().result().includes)
        while not known.issuperset(written):
            names = [name for name in dict.fromkeys(written) if name not in known]
            known.update(names)
            written = self.vocabulary.lines("\n".join(self._fetch_ahead(folder, names, codec)))

    def compile_ahead(self, source: str, size: int, codec: Codec[Any]) -> None:
        """Start on a file that is known to have changed."""
        if not self._workspace.disk.is_unsaved(source):
            slot = self._slot(source, codec)
            self._ahead[source] = slot, self._submit(slot, size)

    def fetch(self, source: str, codec: Codec[Any], identity: Identity, reason: str | None = None) -> Fetched:
        """The result has another identity if the file has changed meanwhile. A `reason` forces a compile."""
        if (ahead := self._ahead.get(source)) and ahead[0].codec == codec and reason is None:
            (slot, twin), self._ahead[source] = ahead, None
            return Fetched(twin.identity, twin) if isinstance(twin, FreshTwin) else self._finish(slot, twin)
        slot = self._slot(source, codec)
        if self._workspace.disk.is_unsaved(source):
            return self._compile_unsaved(slot)
        if reason is None:
            self._workspace.scheduler.wait_for(slot)
            with suppress(Stale):
                return Fetched(identity, open_twin(slot, identity))
        return self._finish(slot, self._submit(slot, identity.size, reason))

    def progress(self) -> tuple[int, int]:
        """Return how many of the files that had to be compiled are done, and how many there are."""
        return max(self._submitted - len(self._pending), 0), self._submitted

    def _fetch_ahead(self, folder: str, names: list[str], codec: Codec[Any]) -> Iterator[str]:
        """Yield the includes of the twins that it reads. A large file's twin is left until it is needed."""
        batches = (self._new_files(folder, batch, codec) for batch in batched(names, FILES_AT_ONCE))
        for sizes, files in overlapped(self._read_small, batches):
            for slot, size in sizes:
                if twin := small_twin(slot, files):
                    self._ahead.setdefault(slot.source, (slot, twin))
                    yield twin.summary.includes
                elif size < SMALL_SOURCE or not twin_stamp(slot.places):
                    self._ahead.setdefault(slot.source, (slot, job := self._submit(slot, size)))
                    if codec.summarise:
                        job.add_done_callback(self._compiled[folder].append)

    def _new_files(self, folder: str, names: list[str], codec: Codec[Any]) -> Sizes:
        sizes, is_unsaved = self.finder.sizes_of(folder, names), self._workspace.disk.is_unsaved
        new = (path for path in sizes if path not in self._ahead and not is_unsaved(path))
        return [(self._slot(path, codec), sizes[path]) for path in new]

    def _read_small(self, sizes: Sizes) -> tuple[Sizes, SmallFiles]:
        read, small = self._workspace.disk.read_small, [slot for slot, size in sizes if size < SMALL_SOURCE]
        twins = read([place for slot in small for place in slot.places])
        return sizes, twins | read([slot.source for slot in small]) if twins else {}

    def _finish(self, slot: Slot, job: Future[Outcome]) -> Fetched:
        outcome = job.result()
        if outcome.error or not outcome.identity:
            lost = LoadError("internal", f"{path_text(slot.source)} was lost")
            return Fetched(outcome.identity, outcome.error or lost)
        if outcome.twin:
            return Fetched(outcome.identity, FreshTwin(slot.codec, outcome.identity, outcome.twin))
        try:
            return Fetched(outcome.identity, open_twin(slot, outcome.identity))
        except Stale:  # Another process got in between, so this time the worker hands it over.
            return self.fetch(slot.source, slot.codec, outcome.identity, DAMAGED)

    def _compile_unsaved(self, slot: Slot) -> Fetched:
        text, identity = self._workspace.disk.read(slot.source)
        try:
            _, start, payload = compile_twin(slot, text, identity)
        except LoadError as error:
            return Fetched(identity, LoadError(*error.args))  # without the traceback, which holds the text
        return Fetched(identity, FreshTwin(slot.codec, identity, start + payload))

    def _slot(self, source: str, codec: Codec[Any]) -> Slot:
        slot = self._workspace.store.slot(source, codec, usual_name=codec_of(source) == codec)
        return Slot(source, codec, ()) if self.background and not twin_stamp(slot.places) else slot

    def _submit(self, slot: Slot, size: int, reason: str | None = None) -> Future[Outcome]:
        priority = Priority.BACKGROUND if self.background else Priority.CLIENT
        job = self._workspace.scheduler.submit(Task(slot, keep=True, reason=reason), size, priority)
        self._pending.add(job)
        self._submitted += 1
        job.add_done_callback(self._pending.discard)
        return job
