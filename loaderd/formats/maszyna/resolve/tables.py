"""A scene's definitions by kind, with their final ids."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import cast

from msgspec import structs

from loaderd.formats.maszyna.batches import Batch, Group, Step
from loaderd.formats.maszyna.grammar.context import Definition
from loaderd.scene.diagnostics import Diagnostics, Place, quoted
from loaderd.scene.records import Ordinals, Record, content_id, pack
from loaderd.scene.runs import Run

NOUNS = {
    "anchor": "model",
    "dynamic": "vehicle",
    "eventlauncher": "launcher",
    "tractionpowersource": "power source",
    "isolated": "isolated section",
}
NEVER_SENT = ("firstinit", "endtrainset", "assignment")
LAST_WINS = "the game keeps both, and finds only the last"


class Table:
    """One kind. `records` start as the definitions' own, which are shared, so none is ever changed."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.groups: list[tuple[int, Group]] = []  # each with the index that it starts at
        self.definitions: list[Definition] = []
        self.records: list[Record] = []
        self.packed: list[bytes | None] = []
        self.ids: list[str] = []
        self.early = 0  # how many come before FirstInit
        self.made: list[str] = []  # the ids of those that FirstInit makes
        self.unsent: set[int] = set()
        self.namesakes: dict[str, list[int]] = {}  # all definitions of each name that has several
        self._ordinals = Ordinals()

    def extend(self, group: Group) -> None:
        self.groups.append((len(self.ids), group))
        self.definitions += group.definitions
        self.records += group.records
        self.packed += group.packed
        self.ids += group.ids

    @cached_property
    def index_of(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    def amend(self, index: int, /, **changes: object) -> None:
        self.replace(index, structs.replace(self.records[index], **changes))

    def replace(self, index: int, record: Record) -> None:
        self.records[index], self.packed[index], self.ids[index] = record, None, record.id

    def add(self, record: Record, place: Place) -> None:
        """Add a record that no statement gives."""
        self.definitions.append(Definition(self.kind, record, place, (), None))
        self.records.append(record)
        self.packed.append(None)
        self.ids.append(record.id)

    def clashes(self) -> list[list[int]]:
        """Return the groups of definitions that have claimed one id."""
        if len(set(self.ids)) == len(self.ids):
            return []
        groups = defaultdict(list)
        for index, id in enumerate(self.ids):
            groups[id].append(index)
        return [indexes for indexes in groups.values() if len(indexes) > 1]

    def tell_apart(self, indexes: Iterable[int]) -> None:
        """Identify definitions that no name binds by their content, and by an ordinal among equals."""
        for index in indexes:
            record = self.records[index]
            id = self._ordinals.unique(record.id if record.name is None else content_id(record))
            if id != record.id:
                self.amend(index, id=id)

    def bind_to_last(self, diagnostics: Diagnostics) -> None:
        """A name belongs to its last definition before FirstInit, where the game looks names up."""
        for indexes in self.clashes():
            name = self.records[indexes[0]].name
            if name is not None:
                first, self.namesakes[name] = self.definitions[indexes[0]].place, list(indexes)
                for index in indexes[1:] if self.kind != "area" else ():
                    message = (
                        f"the {noun_of(self.kind)} name {quoted(name)} is also defined at {where(first)}"
                    )
                    diagnostics.warning(
                        "duplicate-name", self.definitions[index].place, f"{message}; {LAST_WINS}"
                    )
                indexes.remove(max((index for index in indexes if index < self.early), default=indexes[-1]))
            self.tell_apart(indexes)

    def pack_all(self) -> list[bytes]:
        """Return every record as it now stands, in a list of the caller's own."""
        if not all(self.packed):
            self.packed = [
                packed or pack(each) for packed, each in zip(self.packed, self.records, strict=True)
            ]
        return cast(list[bytes], self.packed.copy())

    def sent(self) -> Iterator[Run]:
        for start, end in pairwise([0, *(start for start, _ in self.groups), len(self.ids)]):
            if not self.unsent and all(packed := self.packed[start:end]):
                yield Run(self.ids[start:end], cast(list[bytes], packed))
            else:
                indexes = [index for index in range(start, end) if index not in self.unsent]
                yield Run(
                    [self.ids[index] for index in indexes],
                    [self.packed[index] or pack(self.records[index]) for index in indexes],
                )


class Tables(dict[str, Table]):
    def __init__(self, batches: Sequence[Batch]) -> None:
        self.steps: list[Step] = []
        early = True
        for batch in batches:
            tracks, events = len(self["track"].ids), len(self["event"].ids)
            for definition, position, own_tracks, own_events in batch.steps:
                position += len(self[definition.kind].ids)
                self.steps.append(Step(definition, position, tracks + own_tracks, events + own_events))
            for kind, group in batch.groups.items():
                self[kind].extend(group)
                self[kind].early += len(group.ids) * early
            early = early and "firstinit" not in batch.groups
        for kind in NEVER_SENT:
            self.pop(kind, None)

    def __missing__(self, kind: str) -> Table:
        return self.setdefault(kind, Table(kind))

    def track_before(self, name: str, step: Step) -> str | None:
        """Return the id of the last track of some name that is defined before a step."""
        tracks = self["track"]
        indexes = tracks.namesakes.get(name) or [tracks.index_of.get(f"track:{name}", step.tracks)]
        earlier = bisect_left(indexes, step.tracks)
        return tracks.ids[indexes[earlier - 1]] if earlier else None

    def has_track(self, name: str) -> bool:
        return f"track:{name}" in self["track"].index_of


def noun_of(kind: str) -> str:
    return NOUNS.get(kind, kind)


def where(place: Place) -> str:
    return f"{place.file.rpartition('/')[2]}:{place.line}"
