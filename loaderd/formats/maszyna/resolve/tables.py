"""A scene's definitions by kind, with their final ids."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import chain, compress
from typing import Any

from msgspec import structs

from loaderd.formats.maszyna.batches import Batch, Group, Step, Test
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
    """One kind: its groups, which are shared and never changed, and this scene's changes to them.

    The columns of all groups together are made only when they are asked for. So an edit hardly
    touches the groups that it left alone.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.groups: list[tuple[int, Group]] = []  # each with the index that it starts at
        self.count = 0
        self.early = 0  # how many come before FirstInit
        self.made: set[str] = set()  # the ids of those that FirstInit makes
        self.unsent: set[int] = set()
        self.namesakes: dict[str, list[int]] = {}  # all definitions of each name that has several
        self._changes: dict[int, Record] = {}
        self._ordinals = Ordinals()

    def extend(self, group: Group) -> None:
        self.groups.append((self.count, group))
        self.count += len(group.ids)
        self._forget_columns()

    def take(self, groups: list[tuple[int, Group]]) -> None:
        """Go on with other groups, which have the changes so far in them."""
        self.groups, self._changes = list(groups), {}
        self._forget_columns()

    def _forget_columns(self) -> None:
        for name in ("definitions", "records", "index_of"):
            vars(self).pop(name, None)

    @cached_property
    def definitions(self) -> list[Definition]:
        return list(chain.from_iterable(group.definitions for _, group in self.groups))

    @cached_property
    def records(self) -> list[Record]:
        records = list(chain.from_iterable(group.records for _, group in self.groups))
        for index, record in self._changes.items():
            records[index] = record
        return records

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {record.id: index for index, record in enumerate(self.records)}

    def amend(self, index: int, /, **changes: object) -> None:
        self.replace(index, structs.replace(self.records[index], **changes))

    def replace(self, index: int, record: Record) -> None:
        self.records[index] = self._changes[index] = record

    def add(self, made: list[tuple[Record, Place]]) -> None:
        """Add records that no statement gives."""
        if made:
            self.extend(Group([Definition(self.kind, record, place, (), None) for record, place in made]))

    def passing(self, test: Test) -> list[tuple[int, Any]]:
        """Return the records that pass a test, in order and with their indexes."""
        found = {start + at: group.records[at] for start, group in self.groups for at in group.passing(test)}
        return sorted(item for item in (found | self._changes).items() if test(item[1]))

    def early_ids(self) -> list[Set[str]]:
        """Return the ids that are claimed by FirstInit, as a few sets."""
        return [*_few([group.id_set for start, group in self.groups if start < self.early]), self.made]

    def clashes(self) -> list[list[int]]:
        """Return the groups of definitions that have claimed one id."""
        largest, rest = _few([group.id_set for _, group in self.groups])
        if len(largest) + len(rest) == self.count and largest.isdisjoint(rest):
            return []
        groups = defaultdict(list)
        for index, record in enumerate(self.records):
            groups[record.id].append(index)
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

    def sent(self) -> Iterator[Run]:
        touched = sorted(self._changes.keys() | self.unsent)
        for start, group in self.groups:
            end = start + len(group.ids)
            if not (own := touched[bisect_left(touched, start) : bisect_left(touched, end)]):
                yield group.run
                continue
            ids, packed = group.run.ids.copy(), group.run.packed.copy()
            for index in own:
                if record := self._changes.get(index):
                    ids[index - start], packed[index - start] = record.id, pack(record)
            kept = [index not in self.unsent for index in range(start, end)]
            yield Run(list(compress(ids, kept)), list(compress(packed, kept)))


class Tables(dict[str, Table]):
    def __init__(self, batches: Sequence[Batch]) -> None:
        self.steps: list[Step] = []
        early = True
        for batch in batches:
            tracks, events = self["track"].count, self["event"].count
            for definition, position, own_tracks, own_events in batch.steps:
                position += self[definition.kind].count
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
        return tracks.records[indexes[earlier - 1]].id if earlier else None

    def has_track(self, name: str) -> bool:
        return f"track:{name}" in self["track"].index_of


def _few(sets: list[frozenset[str]]) -> tuple[frozenset[str], frozenset[str]]:
    """Return the largest, which is then not copied, and all the others as one."""
    *others, largest = sorted(sets, key=len) or [frozenset()]
    return largest, others[0] if len(others) == 1 else frozenset[str]().union(*others)


def noun_of(kind: str) -> str:
    return NOUNS.get(kind, kind)


def where(place: Place) -> str:
    return f"{place.file.rpartition('/')[2]}:{place.line}"
