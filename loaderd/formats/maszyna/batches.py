"""A run of definitions, sorted by kind once, so that resolving need not look at each again."""

from collections import defaultdict
from typing import NamedTuple

from loaderd.formats.maszyna.grammar.context import Definition

# Kinds whose meaning depends on what was defined before them.
ORDERED = frozenset({"trainset", "dynamic", "assignment", "endtrainset", "isolated", "config", "firstinit"})


class Step(NamedTuple):
    """A definition of an ordered kind, with how many of its own kind and of two others came before it."""

    definition: Definition
    position: int
    tracks: int
    events: int


class Group:
    """The definitions of one kind, as columns."""

    def __init__(self, definitions: list[Definition]) -> None:
        self.definitions = definitions
        self.records = [definition.record for definition in definitions]
        self.packed = [definition.packed for definition in definitions]
        self.ids = [record.id for record in self.records]
        self.references = {id for definition in definitions for id in definition.references}
        self.anchors = {id for id in self.references if id.startswith("anchor:")}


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
