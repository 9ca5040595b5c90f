"""Gets opened twins for one snapshot: from memory, else from disk, else from a worker."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loaderd.formats import codec_of
from loaderd.loading.memo import Cell, Memo
from loaderd.loading.paths import Finder, Roots
from loaderd.loading.scheduler import Priority, Scheduler
from loaderd.scene.errors import LoadError, shown
from loaderd.twins.codec import Codec
from loaderd.twins.container import Stale
from loaderd.twins.sources import Identity, identify, learn, read_source, recall
from loaderd.twins.store import DAMAGED, Outcome, Slot, Store, TwinStamp, read_twin, twin_stamp
from loaderd.twins.worker import Task

READ_AHEAD_SIZE = 1 << 18  # For a smaller file, handing over to a thread costs more than it saves.


@dataclass
class Workspace:
    """What all snapshots share."""

    roots: Roots
    store: Store
    scheduler: Scheduler
    memo: Memo = field(default_factory=Memo)
    readers: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "reader"))


@dataclass(frozen=True)
class Fetched:
    value: object  # the opened twin, or a `LoadError`
    cell: Cell | None = None
    changed: bool = False  # whether the file changed between being identified and being compiled


class Fetcher:
    def __init__(self, workspace: Workspace, finder: Finder) -> None:
        self._workspace = workspace
        self._finder = finder
        self._slots: dict[tuple[Path, Codec[Any]], Slot] = {}
        self._identities: dict[Path, Identity] = {}
        self._fetched: dict[Slot, Fetched] = {}
        self._compiles: dict[Slot, Future[Outcome]] = {}
        self._submitted = 0

    def identity(self, path: Path) -> Identity:
        if path not in self._identities:
            source = self._finder.real(path)
            identity = recall(source) or self._identify(path, source)
            # A file has one identity, by however many links it is reached.
            self._identities[path] = self._identities.setdefault(source, identity)
        return self._identities[path]

    def is_empty(self, path: Path) -> bool:
        return path in self._identities and self._identities[path].status.st_size == 0

    def twin_stamp(self, path: Path) -> TwinStamp:
        with suppress(LoadError):
            if codec := codec_of(self._finder.real(path)):
                return twin_stamp(self._slot(path, codec).places)
        return ()

    def prefetch(self, path: Path, codec: Codec[Any]) -> None:
        slot = self._slot(path, codec)
        if slot in self._fetched or slot in self._compiles:
            return
        size = slot.source.stat().st_size
        if slot.places and not any(map(os.path.lexists, slot.places)):
            self._submit(Task(slot, keep=True), size)
        if size >= READ_AHEAD_SIZE:
            self._workspace.readers.submit(self.fetch, path, codec)

    def fetch(self, path: Path, codec: Codec[Any]) -> Fetched:
        slot, identity = self._slot(path, codec), self.identity(path)
        cell = self._workspace.memo.cell((slot, identity.digest))
        with cell.lock:
            if slot not in self._fetched:
                self._fetched[slot] = (
                    Fetched(cell.value, cell) if cell.size else self._open(slot, identity, cell)
                )
                self._compiles.pop(slot, None)
        return self._fetched[slot]

    def progress(self) -> tuple[int, int]:
        """Return how many of the files that had to be compiled are done, and how many there are."""
        waiting = sum(not future.done() for future in list(self._compiles.values()))
        return self._submitted - waiting, self._submitted

    def _identify(self, path: Path, source: Path) -> Identity:
        """A worker that compiles the file for this snapshot hashes it anyway."""
        if (codec := codec_of(source)) is None:
            return identify(source)
        slot = self._slot(path, codec)
        if (compile := self._compiles.get(slot)) and (identity := compile.result().identity):
            return learn(slot.source, identity)
        return identify(slot.source, slot.places)

    def _slot(self, path: Path, codec: Codec[Any]) -> Slot:
        if (path, codec) not in self._slots:
            source = self._finder.real(path)
            usual_name = codec_of(source) == codec
            self._slots[path, codec] = self._workspace.store.slot(source, codec, usual_name=usual_name)
        return self._slots[path, codec]

    def _open(self, slot: Slot, identity: Identity, cell: Cell, *, damaged: bool = False) -> Fetched:
        outcome = self._outcome(slot, identity, damaged)
        changed = _has_changed(identity, outcome)
        if outcome.payload is None:
            return Fetched(outcome.error, changed=changed)
        try:
            opened = slot.codec.open(memoryview(outcome.payload))
        except ValueError as error:
            if not damaged:
                return self._open(slot, identity, cell, damaged=True)
            return Fetched(LoadError("internal", f"{shown(slot.source)}: its new twin is unusable: {error}"))
        if changed:
            return Fetched(opened, changed=True)
        cell.value, cell.size = opened, len(outcome.payload) + 1
        return Fetched(opened, cell)

    def _outcome(self, slot: Slot, identity: Identity, damaged: bool) -> Outcome:
        if damaged:
            self._submit(Task(slot, keep=True, reason=DAMAGED), identity.status.st_size)
        elif slot not in self._compiles:
            self._workspace.scheduler.wait_for(slot)
            with suppress(Stale):
                return Outcome(slot.source, identity=identity, payload=read_twin(slot, identity))
            self._submit(Task(slot, keep=True), identity.status.st_size)
        return self._compiles[slot].result()

    def _submit(self, task: Task, size: int) -> None:
        self._submitted += 1
        self._compiles[task.slot] = self._workspace.scheduler.submit(task, size, Priority.CLIENT)


def _has_changed(identity: Identity, outcome: Outcome) -> bool:
    """Tell whether a worker met another file than the one that was identified, or met none."""
    if outcome.identity:
        return outcome.identity.digest != identity.digest
    if outcome.error and outcome.error.code == "internal":
        return False
    try:
        read_source(outcome.source)
    except LoadError:  # On a failing disk the file is still the same, and followers must come to rest.
        known = recall(outcome.source)
        return known is None or known.stamp != identity.stamp
    return True
