"""A run of definitions, sorted by kind once, so that resolving need not look at each again."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from loaderd.formats.maszyna.grammar.context import Definition
from loaderd.scene.records import Record, pack
from loaderd.scene.runs import Run

# Kinds whose meaning depends on what was defined before them.
ORDERED = frozenset({"trainset", "dynamic", "assignment", "endtrainset", "isolated", "config", "firstinit"})

Test = Callable[[Any], object]


class Step(NamedTuple):
    """A definition of an ordered kind, with how many of its own kind and of two others came before it."""

    definition: Definition
    position: int
    tracks: int
    events: int


class Group:
    """The definitions of one kind. Scenes share it, and with it all that is worked out from it."""

    def __init__(self, definitions: list[Definition], records: list[Record] | None = None) -> None:
        """`records` replace those that the definitions have."""
        self.definitions = definitions
        self.records = records or [definition.record for definition in definitions]
        self.ids = [record.id for record in self.records]
        self.id_set = frozenset(self.ids)
        self.anchors: set[str] = set()  # the models that it refers to
        self.needs: set[str] = set()  # all that it refers to and that its batch does not define
        self._passing: dict[Test, list[int]] = {}

    def with_records(self, records: list[Record]) -> "Group":
        group = Group(self.definitions, records)
        group.anchors, group.needs = self.anchors, self.needs
        return group

    @cached_property
    def run(self) -> Run:
        pairs = zip(self.definitions, self.records, strict=True)
        return Run(self.ids, [(own.record is record and own.packed) or pack(record) for own, record in pairs])

    def passing(self, test: Test) -> list[int]:
        """Return the indexes of the records that pass a test, which must be a module's own function."""
        if test not in self._passing:
            self._passing[test] = [index for index, record in enumerate(self.records) if test(record)]
        return self._passing[test]


class Batch:
    """It is wholly before FirstInit or wholly after, as that ends one. Its steps count from its start."""

    def __init__(self, definitions: list[Definition]) -> None:
        by_kind: defaultdict[str, list[Definition]] = defaultdict(list)
        self.steps: list[Step] = []
        for definition in definitions:
            kind = definition.kind
            if kind in ORDERED:
                self.steps.append(
                    Step(definition, len(by_kind[kind]), len(by_kind["track"]), len(by_kind["event"]))
                )
            by_kind[kind].append(definition)
        self.groups = {kind: Group(own) for kind, own in by_kind.items() if own}
        for group in self.groups.values():
            references = {id for definition in group.definitions for id in definition.references}
            group.anchors = {id for id in references if id.startswith("anchor:")}
            group.needs = references.difference(*(each.id_set for each in self.groups.values()))
