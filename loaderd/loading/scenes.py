"""A loaded scene, ready to be sent, and the difference between two."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from loaderd.checking.causes import with_causes
from loaderd.formats.interface import Infrastructure, Linked, Request, Visuals
from loaderd.loading.snapshot import Snapshot
from loaderd.scene.chunks import MAX_BODY, Chunk
from loaderd.scene.diagnostics import Diagnostic, Diagnostics
from loaderd.scene.packed import PackedRecords
from loaderd.scene.records import pack
from loaderd.scene.replacements import packed_replacements


class Scene:
    """Any number of clients may share it. Its second pass runs when it is first asked for, and blocks."""

    def __init__(self, request: Request, snapshot: Snapshot, linked: Linked) -> None:
        self.request = request
        self.snapshot = snapshot
        self.linked = linked
        self.first_pass_roots = len(snapshot.outermost)
        self.infrastructure: Infrastructure = linked.infrastructure
        self.records = PackedRecords.of(self.infrastructure.records)
        # Roughly the bytes of memory that it holds. What resolving keeps of records is about what is sent.
        self.size = sum([block.size + block.sent_size for block in self.records.blocks]) + snapshot.bytes_held
        self._visuals: Visuals | None = None
        self._first_diagnostics = self._all_diagnostics = with_causes(
            list(Diagnostics(self.infrastructure.diagnostics))
        )
        self._lock = threading.Lock()

    def visuals(self) -> Visuals:
        with self._lock:
            if self._visuals is None:
                visuals = self.linked.visuals()
                first = Diagnostics(self._first_diagnostics)
                added = [each for each in Diagnostics(visuals.diagnostics) if each not in first]
                second = with_causes(added, self._first_diagnostics)
                self._all_diagnostics, self._visuals = self._first_diagnostics + second, visuals
                self.size += visuals.size
            return self._visuals

    @property
    def is_complete(self) -> bool:
        return self._visuals is not None

    def diagnostics(self, *, visual: bool) -> list[Diagnostic]:
        """Return those of the first pass, followed by what the second adds to them."""
        return self._all_diagnostics if visual and self.visuals() else self._first_diagnostics


@dataclass(frozen=True)
class Difference:
    removed_records: dict[str, bytes]
    removed_chunks: Sequence[str]
    records: PackedRecords
    chunks: Sequence[Chunk]
    diagnostics_changed: bool
    replaced: dict[str, str]  # the ids of new records, by those of removed ones

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def removal_bodies(self) -> list[bytes]:
        """Return the bodies of the `update` frames. It takes a very large change to need more than one."""
        bodies: list[dict[str, Any]] = [{"records": [], "chunks": []}]
        size = 0
        for kind, names in (("records", self.removed_records), ("chunks", self.removed_chunks)):
            for name in names:
                successor = self.replaced.get(name) if kind == "records" else None
                cost = len((2 * name + successor if successor else name).encode()) + 15
                if (size := size + cost) > MAX_BODY - 64:
                    bodies.append({"records": [], "chunks": []})
                    size = cost
                bodies[-1][kind].append(name)
                if successor:
                    bodies[-1].setdefault("replaced", {})[name] = successor
        return list(map(pack, bodies))


def difference(old: Scene, new: Scene, *, infrastructure: bool, visual: bool) -> Difference:
    """Unchanged parts give both scenes the very same objects, so most comparisons are of pointers."""
    removed, records, added = (
        new.records.since(old.records) if infrastructure else ({}, PackedRecords([]), {})
    )
    before, after = (scene.visuals().chunks if visual else () for scene in (old, new))
    old_chunks, new_chunks = (
        {chunk.key: chunk for chunk in chunks} if before != after else {} for chunks in (before, after)
    )
    return Difference(
        removed,
        [key for key in old_chunks if key not in new_chunks],
        records,
        [chunk for key, chunk in new_chunks.items() if old_chunks.get(key) != chunk],
        old.diagnostics(visual=visual) != new.diagnostics(visual=visual),
        packed_replacements(removed, added),
    )
