"""A loaded scene, ready to be sent, and the difference between two."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from loaderd.formats.interface import Infrastructure, Linked, Request, Visuals
from loaderd.loading.snapshot import Snapshot
from loaderd.scene.chunks import MAX_BODY, Chunk
from loaderd.scene.diagnostics import Diagnostic, Diagnostics
from loaderd.scene.records import pack
from loaderd.scene.runs import Runs

T = TypeVar("T")

BODY_SIZE = 1 << 19
MEMORY_PER_RECORD = 2500  # bytes on average, packed, in a frame's body and as Python objects
ARRAY_32 = b"\xdd"


class Scene:
    """Never changes, so any number of clients may share it. Its methods block."""

    def __init__(self, request: Request, snapshot: Snapshot, linked: Linked) -> None:
        self.request = request
        self.snapshot = snapshot
        self.linked = linked
        self.infrastructure: Infrastructure = linked.infrastructure
        self.records = Runs.of(self.infrastructure.records)
        self.record_bodies: list[bytes] = []
        self.is_reused = False  # whether it has served a later load than the one that it was linked for
        self._visuals: Visuals | None = None
        self._first_diagnostics = self._all_diagnostics = list(Diagnostics(self.infrastructure.diagnostics))
        self._lock = threading.Lock()
        self.size = 0  # roughly the bytes of memory that it holds
        self._weigh()

    def visuals(self) -> Visuals:
        with self._lock:
            if self._visuals is None:
                if self.is_reused:
                    self.snapshot.forget_unused()
                visuals = self.linked.visuals()
                first = Diagnostics(self._first_diagnostics)
                second = [each for each in Diagnostics(visuals.diagnostics) if each not in first]
                self._all_diagnostics, self._visuals = self._first_diagnostics + second, visuals
                self._weigh()
            return self._visuals

    @property
    def is_complete(self) -> bool:
        return self._visuals is not None

    def prepare(self) -> None:
        """Fill `record_bodies`, which only a first generation needs."""
        self.record_bodies = self.record_bodies or list(as_arrays(self.records.in_order()))

    def diagnostics(self, *, visual: bool) -> list[Diagnostic]:
        """Return those of the first pass, followed by what the second adds to them."""
        return self._all_diagnostics if visual and self.visuals() else self._first_diagnostics

    def _weigh(self) -> None:
        chunks = self._visuals.chunks if self._visuals else ()
        self.size = (
            self.snapshot.trace.twin_bytes
            + len(self.records) * MEMORY_PER_RECORD
            + sum(len(chunk.head) + len(chunk.body) for chunk in chunks)
        )


@dataclass(frozen=True)
class Difference:
    removed_records: Sequence[str]
    removed_chunks: Sequence[str]
    records: Sequence[bytes]
    chunks: Sequence[Chunk]
    diagnostics_changed: bool

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def removal_bodies(self) -> list[bytes]:
        """Return the bodies of the `update` frames. It takes a very large change to need more than one."""
        bodies, size = [], 0
        removed: dict[str, list[str]] = {"records": [], "chunks": []}
        for kind, names in (("records", self.removed_records), ("chunks", self.removed_chunks)):
            for name in names:
                if (size := size + (cost := len(name.encode()) + 5)) > MAX_BODY - 64:
                    bodies.append(pack(removed))
                    removed, size = {"records": [], "chunks": []}, cost
                removed[kind].append(name)
        return [*bodies, pack(removed)]


def difference(old: Scene, new: Scene, *, infrastructure: bool, visual: bool) -> Difference:
    """Unchanged parts give both scenes the very same objects, so most comparisons are of pointers."""
    old_records = old.records.apart_from(new.records) if infrastructure else {}
    new_records = new.records.apart_from(old.records) if infrastructure else {}
    old_chunks, new_chunks = (
        {chunk.key: chunk for chunk in scene.visuals().chunks} if visual else {} for scene in (old, new)
    )
    return Difference(
        [id for id in old_records if id not in new_records],
        [key for key in old_chunks if key not in new_chunks],
        [record for id, record in new_records.items() if old_records.get(id) != record],
        [chunk for key, chunk in new_chunks.items() if old_chunks.get(key) != chunk],
        old.diagnostics(visual=visual) != new.diagnostics(visual=visual),
    )


def as_arrays(items: Iterable[bytes]) -> Iterator[bytes]:
    """Join packed items into msgpack arrays that each fit a frame."""
    for batch in in_batches(items, len):
        yield b"".join([ARRAY_32, len(batch).to_bytes(4, "big"), *batch])


def in_batches(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    total = 0
    for item in items:
        size = size_of(item)
        if batch and total + size > BODY_SIZE:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch
