"""What a client holds of a scene, and how each reply changes it. Both clients use it, and it does no I/O."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import dist
from typing import Any

from loaderd.protocol import replies
from loaderd.protocol.replies import Map
from loaderd.scene.replacements import replacements

Progress = Callable[[str, int, int], None]

SAME_PLACE = 0.005  # metres, which covers the rounding of a chunk's floats
ITEM_FORMATS = {"f4": "f", "u4": "I", "u2": "H", "u1": "B"}


@dataclass(frozen=True)
class Chunk:
    """`head` has the chunk's tables, such as `meshes` or `batches`."""

    head: Map
    body: bytes = field(repr=False)

    @property
    def key(self) -> str:
        return str(self.head["key"])

    @property
    def kind(self) -> str:
        return str(self.head["kind"])

    @property
    def count(self) -> int:
        return int(self.head["count"])

    @property
    def origin(self) -> tuple[float, float, float]:
        x, y, z = self.head["origin"]
        return x, y, z

    def column(self, name: str) -> memoryview:
        """Return a view of the body, with the shape (count, width), or (count,) for a width of 1."""
        layout = self.head["columns"][name]
        type, width, start = layout["type"], layout["width"], layout["offset"]
        view: Any = memoryview(self.body)[start : start + self.count * width * int(type[1])]
        shaped: memoryview = view.cast(ITEM_FORMATS[type], [self.count, width] if width > 1 else [self.count])
        return shaped


@dataclass
class Update:
    """One change of a followed scene. `records` and `chunks` are added or replaced."""

    generation: int
    files: list[str]
    seconds: float
    removed_records: list[str]
    removed_chunks: list[str]
    records: list[Map] = field(default_factory=list)
    chunks: list[Chunk] = field(default_factory=list)
    diagnostics: list[Map] = field(default_factory=list)
    replaced: dict[str, str] = field(default_factory=dict)  # ids of new records, by those of removed ones


class ReceivedScene:
    """A scene as far as it has arrived."""

    def __init__(self, on_progress: Progress | None) -> None:
        self.seed = 0
        self.start: tuple[float, float, float] | None = None
        self.generation: int | None = None  # None until the first `complete`
        self.records: dict[str, Map] = {}
        self.chunks: dict[str, Chunk] = {}
        self.diagnostics: list[Map] = []
        self._on_progress = on_progress
        self._update: Update | None = None  # It is held back until its `complete`.
        # While resuming: the ids and keys that have not been sent again yet.
        self._unseen: tuple[set[str], set[str]] | None = None

    def row_of(self, model: Mapping[str, Any]) -> tuple[Chunk, int] | None:
        """Return the chunk and the row of a model that an anchor or a group describes, or None."""
        position = model["position"]
        for chunk in self.chunks.values():
            head = chunk.head
            if chunk.kind != "models" or "generated" in head or not _is_within(position, *head["bounds"]):
                continue
            offset = [value - origin for value, origin in zip(position, chunk.origin, strict=True)]
            points: Any = chunk.column("position").tolist()
            for row, point in enumerate(points):
                if dist(point, offset) < SAME_PLACE:
                    name = head["names"][chunk.column("name")[row]] if "names" in head else None
                    mesh = head["meshes"][chunk.column("mesh")[row]]
                    if (name, mesh) == (model["name"], model.get("mesh", mesh)):
                        return chunk, row
        return None

    def _resume(self) -> None:
        """Prepare to treat the replies to a new load as an update of the scene that is held."""
        if self.start is None:
            self.records.clear()
            self.diagnostics.clear()
        else:
            self._update = Update(0, [], 0.0, [], [])
            self._unseen = set(self.records), set(self.chunks)

    def _take(self, reply: replies.Reply) -> Chunk | Update | None:
        """Take in one reply. Return the chunk of the first generation, or the update, that it brings."""
        update = self._update
        if update and self._unseen and self._compare(reply, update, *self._unseen):
            return None
        match reply:
            case replies.Chunk() if update:
                update.chunks.append(Chunk(reply.head, reply.body))
            case replies.Chunk():
                chunk = self.chunks[reply.key] = Chunk(reply.head, reply.body)
                return chunk
            case replies.Infrastructure() if update:
                update.records += reply.records()
            case replies.Infrastructure():
                self.records.update((record["id"], record) for record in reply.records())
            case replies.Diagnostics():
                (update or self).diagnostics.extend(reply.diagnostics())
            case replies.Started():
                self.seed = reply.seed
            case replies.Playable():
                self.start = reply.start
            case replies.Progress() if self._on_progress:
                self._on_progress(reply.stage, reply.done, reply.total)
            case replies.Update():
                removals = reply.removals()
                self._update = update or Update(reply.generation, reply.files, reply.seconds, [], [])
                self._update.removed_records += removals.records
                self._update.removed_chunks += removals.chunks
                self._update.replaced |= removals.replaced
            case replies.Complete():
                self.generation, self._update, self._unseen = reply.generation, None, None
                return self._apply(update) if update else None
        return None

    def _compare(self, reply: replies.Reply, update: Update, ids: set[str], keys: set[str]) -> bool:
        """Add to `update` what a resumed load's reply changes. Return whether the reply is dealt with."""
        match reply:
            case replies.Infrastructure():
                records = reply.records()
                ids.difference_update(record["id"] for record in records)
                update.records += [each for each in records if each != self.records.get(each["id"])]
                return True
            case replies.Chunk():
                keys.discard(reply.key)
                return Chunk(reply.head, reply.body) == self.chunks.get(reply.key)
            case replies.Complete():
                update.removed_records, update.removed_chunks = sorted(ids), sorted(keys)
                added = [each for each in update.records if each["id"] not in self.records]
                update.replaced = replacements([self.records[id] for id in ids], added)
        return False

    def _apply(self, update: Update) -> Update:
        for id in update.removed_records:
            del self.records[id]
        for key in update.removed_chunks:
            del self.chunks[key]
        self.records.update((record["id"], record) for record in update.records)
        self.chunks.update((chunk.key, chunk) for chunk in update.chunks)
        self.diagnostics = update.diagnostics
        return update


def _is_within(point: Sequence[float], low: Sequence[float], high: Sequence[float]) -> bool:
    return all(a - SAME_PLACE <= x <= b + SAME_PLACE for x, a, b in zip(point, low, high, strict=True))
