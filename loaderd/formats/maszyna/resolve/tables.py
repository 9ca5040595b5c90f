"""A scene's definitions by kind, with their final ids."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from loaderd.formats.maszyna.grammar.context import Definition
from loaderd.scene.diagnostics import Diagnostics, Place, quoted
from loaderd.scene.records import Ordinals, Record, content_id, pack

# Kinds whose meaning depends on what was defined before them.
ORDERED = frozenset({"trainset", "dynamic", "assignment", "endtrainset", "isolated", "config", "firstinit"})
NOUNS = {
    "anchor": "model",
    "dynamic": "vehicle",
    "eventlauncher": "launcher",
    "tractionpowersource": "power source",
    "isolated": "isolated section",
}
QUIET_DUPLICATES = ("anchor:notload", "area:")


class Step(NamedTuple):
    """A definition of an ordered kind, with how many of its own kind and of two others came before it."""

    definition: Definition
    position: int
    tracks: int
    events: int


class Table:
    """One kind. `records` start as the definitions' own, which are shared, so none is ever changed."""

    def __init__(self, kind: str, definitions: list[Definition], early: int) -> None:
        self.kind = kind
        self.definitions = definitions
        self.early = early  # how many come before FirstInit
        self.records = [definition.record for definition in definitions]
        self.packed = [definition.packed for definition in definitions]
        self.ids = [record.id for record in self.records]
        self.unsent: set[int] = set()

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {id: index for index, id in enumerate(self.ids)}

    def amend(self, index: int, /, **changes: object) -> None:
        self.replace(index, structs.replace(self.records[index], **changes))

    def replace(self, index: int, record: Record) -> None:
        self.records[index], self.packed[index], self.ids[index] = record, None, record.id

    def add(self, record: Record, place: Place) -> None:
        """Add a record that the game makes by itself at FirstInit."""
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
        ordinals = Ordinals()
        for index in indexes:
            record = self.records[index]
            id = ordinals.unique(record.id if record.name is None else content_id(record))
            if id != record.id:
                self.amend(index, id=id)

    def bind_to_last(self, diagnostics: Diagnostics) -> None:
        """A name belongs to its last definition before FirstInit, where the game looks names up."""
        for indexes in self.clashes():
            id, name = self.ids[indexes[0]], self.records[indexes[0]].name
            if name is not None:
                first = self.definitions[indexes[0]].place
                for index in indexes[1:] if not id.startswith(QUIET_DUPLICATES) else ():
                    message = (
                        f"the {noun_of(self.kind)} name {quoted(name)} is also defined at {where(first)}"
                    )
                    diagnostics.warning(
                        "duplicate-name", self.definitions[index].place, f"{message}; {LAST_WINS}"
                    )
                indexes.remove(max((index for index in indexes if index < self.early), default=indexes[-1]))
            self.tell_apart(indexes)

    def sent(self) -> Iterator[tuple[str, bytes]]:
        for index, id in enumerate(self.ids):
            if index not in self.unsent:
                yield id, self.packed[index] or pack(self.records[index])


LAST_WINS = "the game keeps both, and finds only the last"


class Tables(dict[str, Table]):
    def __init__(self, definitions: Sequence[Definition]) -> None:
        by_kind: defaultdict[str, list[Definition]] = defaultdict(list)
        self.steps: list[Step] = []
        early = None
        for definition in definitions:
            kind = definition.kind
            if kind in ORDERED:
                self.steps.append(
                    Step(definition, *(len(by_kind[each]) for each in (kind, "track", "event")))
                )
                if kind == "firstinit" and early is None:
                    early = {kind: len(earlier) for kind, earlier in by_kind.items()}
            by_kind[kind].append(definition)
        for kind in sorted(by_kind.keys() - {"firstinit", "endtrainset", "assignment"}):
            own = by_kind[kind]
            self[kind] = Table(kind, own, len(own) if early is None else early.get(kind, 0))

    def __missing__(self, kind: str) -> Table:
        return self.setdefault(kind, Table(kind, [], 0))

    def track_before(self, name: str, step: Step) -> str | None:
        """Return the id of the last track of some name that is defined before a step."""
        earlier = [index for index in self._tracks_by_name.get(name, ()) if index < step.tracks]
        return self["track"].ids[earlier[-1]] if earlier else None

    def has_track(self, name: str) -> bool:
        return name in self._tracks_by_name

    @cached_property
    def _tracks_by_name(self) -> dict[str | None, list[int]]:
        indexes: dict[str | None, list[int]] = {}
        for index, track in enumerate(self["track"].records):
            indexes.setdefault(track.name, []).append(index)
        return indexes


def noun_of(kind: str) -> str:
    return NOUNS.get(kind, kind)


def where(place: Place) -> str:
    return f"{place.file.rpartition('/')[2]}:{place.line}"
