"""A scene's records by kind, with their final ids."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

from msgspec import structs

from loaderd.formats.interface import Files, query
from loaderd.formats.maszyna.grammar.context import References, Step, position_of
from loaderd.formats.maszyna.groups import Batch, Group
from loaderd.scene.blocks import BlockIndex, RecordBlock
from loaderd.scene.diagnostics import Diagnostics, Place, Spot, quoted
from loaderd.scene.records import Ordinals, Record, content_id, pack

NOUNS = {
    "anchor": "model",
    "dynamic": "vehicle",
    "eventlauncher": "launcher",
    "tractionpowersource": "power source",
    "isolated": "isolated section",
}
NEVER_SENT = ("firstinit", "endtrainset", "assignment")
MAX_NAMES_SHOWN = 5
LAST_WINS = "the game keeps both, and finds only the last"


@query
def index_blocks(files: Files, blocks: tuple[RecordBlock, ...]) -> BlockIndex:
    return BlockIndex(blocks)


@query
def marked_records(files: Files, group: Group) -> list[tuple[int, Any]]:
    return [(row, group.record(row)) for row in group.marked]


@query
def names_in(files: Files, group: Group) -> list[str]:
    return _names_among(map(group.block.id, range(len(group.block))), group.kind)


def _names_among(ids: Iterable[str], kind: str) -> list[str]:
    prefix = f"{kind}:"
    return [id.removeprefix(prefix) for id in ids if id.startswith(prefix)]


class Table:
    """One kind: its groups, which scenes share, and this scene's changes to them.

    A record's index counts across the groups. It is unpacked only when it is asked for, so resolving
    costs Python time for the exceptions alone.
    """

    def __init__(self, files: Files, kind: str, groups: Sequence[Group] = (), early_groups: int = 0) -> None:
        self.kind = kind
        self.groups = groups
        self.blocks = [group.block for group in groups]  # or copies with some changes in them
        *self.starts, self.count = accumulate(map(len, self.blocks), initial=0)
        self.early_groups = early_groups  # how many come before FirstInit
        self.early = self.before(early_groups)
        self.names = index_blocks(files, tuple(self.blocks))  # by the ids that the statements gave
        self.made: set[str] = set()  # the ids of those that FirstInit makes
        self.unsent: set[int] = set()
        self.namesakes: dict[str, list[int]] = {}  # all definitions of each name that has several
        self.renamed: set[int] = set()
        self._files = files
        self._changes: dict[int, Record] = {}
        self._added: list[Place] = []  # of the records that no statement gives, which come last
        self._indexes: dict[str, int] = {}  # of the ids that `names` does not lead to
        self._ordinals = Ordinals()

    def before(self, groups: int) -> int:
        """Return how many records the first so many groups hold."""
        return self.starts[groups] if groups < len(self.starts) else self.count

    def record(self, index: int) -> Any:
        if (changed := self._changes.get(index)) is not None:
            return changed
        number = bisect_right(self.starts, index) - 1
        return self.groups[number].record(index - self.starts[number], self.blocks[number])

    def records(self) -> list[Any]:
        """Unpack all. That suits the kinds that a scene has few of."""
        return [self.record(index) for index in range(self.count)]

    def id_at(self, index: int) -> str:
        if (changed := self._changes.get(index)) is not None:
            return changed.id
        number = bisect_right(self.starts, index) - 1
        return self.blocks[number].id(index - self.starts[number])

    def index_of(self, id: str) -> int | None:
        return self._indexes[id] if id in self._indexes else self.names.first(id)

    def source(self, index: int) -> Place:
        if index >= self.count:
            return self._added[index - self.count]
        group, row = self._find(index)
        return group.place(row)

    def place(self, index: int) -> Place:
        """Return where to report a record: its source, with its position if it has one of its own."""
        source = self.source(index)
        position = position_of(self.record(index)) if self.kind != "dynamic" else None
        return Spot(source.file, source.line, source.included_from, position) if position else source

    def references(self, index: int) -> References:
        group, row = self._find(index)
        return group.references_of(row)

    def marked(self) -> Iterator[tuple[int, Any]]:
        """Yield, as they were defined, the records with one of the `MARKED_FIELDS` and their indexes."""
        for start, group in zip(self.starts, self.groups, strict=True):
            if group.marked:
                for row, record in marked_records(self._files, group):
                    yield start + row, record

    @cached_property
    def known_names(self) -> list[str]:
        """All names, to find the one nearest to a mistake."""
        given = chain.from_iterable(names_in(self._files, group) for group in self.groups)
        return [*given, *_names_among(self._indexes, self.kind)]

    def amend(self, index: int, /, **changes: object) -> None:
        self.replace(index, structs.replace(self.record(index), **changes))

    def replace(self, index: int, record: Record) -> None:
        self._changes[index] = record

    def rename(self, index: int, id: str) -> None:
        self.amend(index, id=id)
        self.renamed.add(index)
        self._indexes[id] = index

    def add(self, record: Record, place: Place) -> None:
        """Add a record that no statement gives."""
        index = self._indexes[record.id] = self.count + len(self._added)
        self._changes[index] = record
        self._added.append(place)

    def tell_apart(self, indexes: Iterable[int]) -> None:
        """Identify definitions that no name binds by their content, and by an ordinal among equals."""
        for index in indexes:
            record = self.record(index)
            id = self._ordinals.unique(record.id if record.name is None else content_id(record))
            if id != record.id:
                self.rename(index, id)

    def bind_to_last(self, diagnostics: Diagnostics) -> None:
        """A name belongs to its last definition before FirstInit, where the game looks names up."""
        for indexes in self.names.clashes():
            first = self.record(indexes[0])
            if first.name is not None:
                self.namesakes[first.name] = list(indexes)
                earlier = where(self.source(indexes[0]))
                message = f"the {noun_of(self.kind)} name {quoted(first.name)} is also defined at {earlier}"
                for index in indexes[1:] if self.kind != "area" else ():
                    diagnostics.warning(
                        "duplicate-name", self.place(index), f"{message}; {LAST_WINS}", subject=first.name
                    )
                owner = max((index for index in indexes if index < self.early), default=indexes[-1])
                indexes.remove(owner)
                self._indexes[first.id] = owner
            self.tell_apart(indexes)

    def settle(self) -> None:
        """Pack the changes so far into `blocks`."""
        self.blocks, self._changes = self._changed_blocks(set()), {}

    def sent(self) -> list[RecordBlock]:
        added = [self._changes[self.count + at] for at in range(len(self._added))]
        return [*self._changed_blocks(self.unsent), RecordBlock.of((each.id, pack(each)) for each in added)]

    def _changed_blocks(self, unsent: set[int]) -> list[RecordBlock]:
        blocks, touched = self.blocks.copy(), sorted(self._changes.keys() | unsent)
        at = 0
        while at < len(touched) and touched[at] < self.count:
            number = bisect_right(self.starts, touched[at]) - 1
            start, block = self.starts[number], blocks[number]
            end = bisect_left(touched, start + len(block), at)
            blocks[number] = block.changed(
                {index - start: None if index in unsent else self._packed(index) for index in touched[at:end]}
            )
            at = end
        return blocks

    def _packed(self, index: int) -> tuple[str, bytes]:
        return self._changes[index].id, pack(self._changes[index])

    def _find(self, index: int) -> tuple[Group, int]:
        number = bisect_right(self.starts, index) - 1
        return self.groups[number], index - self.starts[number]


class Tables(dict[str, Table]):
    def __init__(self, files: Files, batches: Sequence[Batch]) -> None:
        self.files = files
        groups = defaultdict[str, list[Group]](list)
        early: dict[str, int] | None = None
        stepped: list[tuple[Step, int, int, int]] = []  # with how many groups come before each of its counts
        for batch in batches:
            for step in batch.steps:
                stepped.append((step, len(groups[step.kind]), len(groups["track"]), len(groups["event"])))
            for group in batch.groups:
                groups[group.kind].append(group)
            if early is None and batch.steps and batch.steps[-1].kind == "firstinit":
                early = {kind: len(own) for kind, own in groups.items()}
        for kind, own in groups.items():
            self[kind] = Table(files, kind, own, len(own) if early is None else early.get(kind, 0))
        self.steps = [
            Step(
                step.kind,
                self[step.kind].before(own) + step.position,
                self["track"].before(tracks) + step.tracks,
                self["event"].before(events) + step.events,
            )
            for step, own, tracks, events in stepped
        ]

    def __missing__(self, kind: str) -> Table:
        return self.setdefault(kind, Table(self.files, kind))

    def record(self, step: Step) -> Any:
        return self[step.kind].record(step.position)

    def place(self, step: Step) -> Place:
        """No record of an ordered kind has a position of its own."""
        return self[step.kind].source(step.position)

    def track_before(self, name: str, step: Step) -> int | None:
        """Return the index of the last track of some name that is defined before a step."""
        tracks = self["track"]
        only = tracks.index_of(f"track:{name}")
        indexes = tracks.namesakes.get(name) or ([] if only is None else [only])
        earlier = bisect_left(indexes, step.tracks)
        return indexes[earlier - 1] if earlier else None

    def has_track(self, name: str) -> bool:
        return self["track"].index_of(f"track:{name}") is not None


def noun_of(kind: str) -> str:
    return NOUNS.get(kind, kind)


def a_few(names: Iterable[str]) -> str:
    listed = list(names)
    more = f" and {len(listed) - MAX_NAMES_SHOWN} more" if len(listed) > MAX_NAMES_SHOWN else ""
    return ", ".join(listed[:MAX_NAMES_SHOWN]) + more


def where(place: Place) -> str:
    return f"{place.file.rpartition('/')[2]}:{place.line}"
