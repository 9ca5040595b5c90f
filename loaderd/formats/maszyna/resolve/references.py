"""Checks what records refer to, as the game does at FirstInit.

A reference is the id that its name would have. One that binds to nothing stays in its field, and is
listed in the record's `unresolved`. An event that the game would then disable is not `enabled`.
"""

from typing import cast

from msgspec import structs

from loaderd.formats.maszyna.grammar.conditions import Condition
from loaderd.formats.maszyna.grammar.directives import Config
from loaderd.formats.maszyna.grammar.events import TRACK_TRIGGERS, CopyValues, Event
from loaderd.formats.maszyna.resolve.tables import Table, Tables, noun_of
from loaderd.scene.diagnostics import Diagnostics, Place, did_you_mean, quoted

REFERRING = ("track", "traction", "memcell", "eventlauncher", "event")
NAMED = (*REFERRING, "tractionpowersource", "sound", "anchor", "isolated")
VISIBLE_KINDS = ("anchor", "track", "traction")
MAX_NAMES_SHOWN = 5


class References:
    def __init__(self, tables: Tables, diagnostics: Diagnostics, suggestions: int) -> None:
        """Finding the nearest name is slow, so only so many mistakes get a suggestion."""
        self._tables = tables
        self._diagnostics = diagnostics
        self._suggestions = suggestions
        self._power_reports: dict[str, tuple[Place, str]] = {}
        self._bound = [ids for kind in NAMED for ids in tables[kind].early_ids() if ids]

    def check(self) -> None:
        used: set[str] = set()
        for kind in REFERRING:
            table = self._tables[kind]
            for start, group in table.groups:
                indexes = range(start, start + len(group.ids))
                if start >= table.early:
                    for index in indexes:
                        self._leave_unbound(table, index)
                    continue
                used |= group.anchors
                if lacking := self._lacking(group.needs):
                    for index, definition in zip(indexes, group.definitions, strict=True):
                        if not lacking.isdisjoint(definition.references) and index not in table.unsent:
                            self._mend(table, index, [id for id in definition.references if id in lacking])
        anchors = self._tables["anchor"]
        anchors.unsent = {
            index
            for index, anchor in enumerate(anchors.records)
            if anchor.id not in used or index >= anchors.early
        }
        self._hide_track_triggers()

    def _lacking(self, ids: set[str]) -> set[str]:
        for bound in self._bound:
            ids = ids - bound
        return ids

    def _mend(self, table: Table, index: int, missing: list[str]) -> None:
        place = table.definitions[index].place
        effect = "the game goes without"
        if isinstance(event := table.records[index], Event):
            event, missing, effect = self._mend_event(event, missing)
            table.replace(index, event)
        if not (missing := list(dict.fromkeys(missing))):
            return
        table.amend(index, unresolved=tuple(missing))
        if table.kind == "traction" and missing[0].startswith("tractionpowersource:"):
            self._report_power_source(place, missing.pop(0))
        self._report(place, missing, effect)

    def _report_power_source(self, place: Place, id: str) -> None:
        """Every wire of a line has this mistake, so all are counted at the first."""
        if id not in self._power_reports:
            message = f"nothing before FirstInit defines {_listed([id])}, so the game makes one up"
            self._power_reports[id] = place, message + self._suggestion(id)
        self._diagnostics.warning("undefined-power-source", *self._power_reports[id])

    def _mend_event(self, event: Event, missing: list[str]) -> tuple[Event, list[str], str]:
        event = structs.replace(event)
        if event.trigger and event.trigger.record in missing:  # That is no mistake: the name is just a name.
            missing.remove(event.trigger.record)
            event.trigger = None
        if event.event_type == "visible":
            event.target_ids = tuple(map(self._visible_target, event.targets))
            missing = [id for id in event.target_ids if self._lacking({id})]
        effect, lacking = "the game leaves that out", set(missing)
        if (condition := event.condition) and not lacking.isdisjoint(condition.tracks):
            event.condition = structs.replace(condition, track_occupied=False, track_free=False, tracks=())
            effect = "the game silently drops the track test"
        if condition and not lacking.isdisjoint(condition.cells):
            event.condition, effect = without_cell_test(event.condition), "the game drops the memcell test"
        if not lacking.isdisjoint(_needs(event)):
            event.enabled, effect = False, "the game disables this event"
        return event, missing, effect

    def _visible_target(self, name: str) -> str:
        ids = [f"{kind}:{name}" for kind in VISIBLE_KINDS]
        return next((id for id in ids if not self._lacking({id})), ids[0])

    def _leave_unbound(self, table: Table, index: int) -> None:
        definition, record = table.definitions[index], table.records[index]
        references = definition.references
        if index in table.unsent or (table.kind == "memcell" and not references):
            return
        if isinstance(record, Event):
            references = references[:-1] if record.trigger else references
            enabled, queued = record.enabled and not _needs(record), "onstart" in (record.name or "")
            table.amend(index, trigger=None, enabled=enabled, queued=queued)
        if references:
            table.amend(index, unresolved=tuple(dict.fromkeys(references)))
        message = f"this {noun_of(table.kind)} comes after FirstInit, so the game neither joins nor binds it"
        self._diagnostics.warning("after-firstinit", definition.place, message)

    def _report(self, place: Place, missing: list[str], effect: str) -> None:
        late = [id for id in missing if id in self._tables[id.partition(":")[0]].index_of]
        if late:
            self._diagnostics.error(
                "defined-late", place, f"{_listed(late)} is defined only after FirstInit; {effect}"
            )
        if absent := [id for id in missing if id not in late]:
            message = f"nothing defines {_listed(absent)}; {effect}{self._suggestion(absent[0])}"
            self._diagnostics.error("undefined-name", place, message)

    def _suggestion(self, id: str) -> str:
        self._suggestions -= 1
        if self._suggestions < 0:
            return ""
        kind, _, name = id.partition(":")
        return did_you_mean(name, [record.name for record in self._tables[kind].records if record.name])

    def _hide_track_triggers(self) -> None:
        """The lowest bit of the option `hiddenevents` binds events such as `track:event0`."""
        configs = self._tables["config"]
        settings = [each.hidden_events for each in cast(list[Config], configs.records[: configs.early])]
        if [1, *(setting for setting in settings if setting is not None)][-1] & 1:
            return
        events = self._tables["event"]
        for index, _ in events.passing(has_track_trigger):
            events.amend(index, trigger=None)


def has_track_trigger(event: Event) -> bool:
    return event.trigger is not None and event.trigger.on in TRACK_TRIGGERS


def without_cell_test(condition: Condition | None) -> Condition | None:
    return condition and structs.replace(condition, compare=None, cells=())


def _needs(event: Event) -> tuple[str, ...]:
    """Return what an event cannot run without."""
    return (*event.target_ids, event.source) if isinstance(event, CopyValues) else event.target_ids


def _listed(ids: list[str]) -> str:
    names = [f"the {noun_of(kind)} {quoted(name)}" for kind, _, name in (id.partition(":") for id in ids)]
    more = f" and {len(names) - MAX_NAMES_SHOWN} more" if len(names) > MAX_NAMES_SHOWN else ""
    return ", ".join(names[:MAX_NAMES_SHOWN]) + more
