"""Checks what records refer to, as the game does at FirstInit.

A reference is the id that its name would have. One that binds to nothing stays in its field, and is
listed in the record's `unresolved`. An event that the game would then disable is not `enabled`.
"""

from itertools import compress, count
from operator import not_

from msgspec import structs

from loaderd.formats.maszyna.core.bindings import Names, unbound_rows
from loaderd.formats.maszyna.grammar.events import (
    TRACK_TRIGGERS,
    CellComparison,
    CopyValues,
    Event,
    Trigger,
    starts_by_name,
    trigger_of,
    without_cell_test,
)
from loaderd.formats.maszyna.grammar.tracks import SceneryTrack
from loaderd.formats.maszyna.resolve.blame import MissingIncludes
from loaderd.formats.maszyna.resolve.tables import Table, Tables, a_few, noun_of
from loaderd.scene.diagnostics import Diagnostics, Place, closest, hint, quoted

REFERRING = ("track", "traction", "memcell", "eventlauncher", "event")
NAMED = (*REFERRING, "tractionpowersource", "sound", "anchor", "isolated")
VISIBLE_KINDS = ("anchor", "track", "traction")


class References:
    def __init__(
        self, tables: Tables, diagnostics: Diagnostics, includes: MissingIncludes, suggestions: int
    ) -> None:
        """Finding the nearest name is slow, so only so many mistakes get a suggestion."""
        self._tables = tables
        self._diagnostics = diagnostics
        self._includes = includes
        self._suggestions = suggestions
        self._power_reports: dict[str, tuple[Place, str]] = {}

    def check(self) -> None:
        names = {kind: _names_of(self._tables[kind]) for kind in NAMED}
        listed = list(names.values())
        for table in map(self._tables.__getitem__, REFERRING):
            for start, group in zip(table.starts, table.groups[: table.early_groups], strict=False):
                if not (group.external and unbound_rows(listed, group.external)):
                    continue
                for row in unbound_rows(listed, group.references, group.notes):
                    missing = [id for id in group.references_of(row) if not self._is_bound(id)]
                    if missing and start + row not in table.unsent:
                        self._mend(table, start + row, missing)
            for index in range(table.early, table.count):
                self._leave_unbound(table, index)
        anchors = self._tables["anchor"]
        anchors.unsent = self._unused_anchors(anchors, names["anchor"])
        self._hide_track_triggers()

    def _is_bound(self, id: str) -> bool:
        table = self._tables[id.partition(":")[0]]
        index = table.names.first(id)
        return id in table.made or (index is not None and index < table.early)

    def _is_undefined(self, id: str) -> bool:
        return self._tables[id.partition(":")[0]].index_of(id) is None

    def _unused_anchors(self, anchors: Table, names: Names) -> set[int]:
        """A reference may have found any model of its name, but the name belongs to the last."""
        unused = {*compress(count(), map(not_, names.used)), *range(anchors.early, anchors.count)}
        for indexes in anchors.namesakes.values():
            if not unused.issuperset(indexes):
                unused.difference_update(indexes)
        return unused | anchors.renamed

    def _mend(self, table: Table, index: int, missing: list[str]) -> None:
        place = table.place(index)
        effect = "the game goes without"
        if isinstance(record := table.record(index), Event):
            record, missing, effect = self._mend_event(record, missing)
            table.replace(index, record)
        elif isinstance(record, SceneryTrack) and record.anchor and self._is_undefined(record.anchor):
            missing.remove(record.anchor)  # A turntable without a model is a derailer.
            table.amend(index, anchor=None)
        if not (missing := list(dict.fromkeys(missing))):
            return
        table.amend(index, unresolved=tuple(missing))
        if table.kind == "traction" and missing[0].startswith("tractionpowersource:"):
            self._report_power_source(place, missing[0])
        self._report(place, [id for id in missing if id not in self._power_reports], effect)

    def _report_power_source(self, place: Place, id: str) -> None:
        """Every wire of a line has this mistake, so all are counted at the first."""
        if id not in self._power_reports:
            message = f"nothing before FirstInit defines {_listed([id])}, so the game makes one up"
            self._power_reports[id] = place, message + hint(self._suggestion(id))
        self._diagnostics.warning(
            "undefined-power-source", *self._power_reports[id], subject=id.partition(":")[2]
        )

    def _mend_event(self, event: Event, missing: list[str]) -> tuple[Event, list[str], str]:
        event = structs.replace(event)
        trigger = trigger_of(event.name or "")
        if trigger and trigger.record in missing:  # That is no mistake: the name is just a name.
            missing.remove(trigger.record)
            event.trigger = None
        if event.event_type == "visible":
            event.target_ids = tuple(map(self._visible_target, event.targets))
            missing = [id for id in event.target_ids if not self._is_bound(id)]
        if event.condition and _compares_nothing(event.condition.compare) and not event.target_ids:
            missing = [id for id in missing if id not in event.condition.cells]
        # Wires are bound before events, so the power sources that the game makes up for them count.
        effect, lacking = "the game leaves that out", {id for id in missing if id not in self._power_reports}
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
        return next((id for id in ids if self._is_bound(id)), ids[0])

    def _leave_unbound(self, table: Table, index: int) -> None:
        references = table.references(index)
        if index in table.unsent or (table.kind == "memcell" and not references):
            return
        if isinstance(record := table.record(index), Event):
            references = references[:-1] if trigger_of(record.name or "") else references
            enabled = record.enabled and not _needs(record)
            queued = starts_by_name(record.name or "") and not record.chained_to
            table.amend(index, trigger=None, enabled=enabled, queued=queued)
        if references:
            table.amend(index, unresolved=tuple(dict.fromkeys(references)))
        message = f"this {noun_of(table.kind)} comes after FirstInit, so the game neither joins nor binds it"
        self._diagnostics.warning("after-firstinit", table.place(index), message)

    def _report(self, place: Place, missing: list[str], effect: str) -> None:
        late = [id for id in missing if not self._is_undefined(id)]
        if late:
            self._diagnostics.error(
                "defined-late",
                place,
                f"{_listed(late)} is defined only after FirstInit; {effect}",
                subject=late[0].partition(":")[2],
            )
        if absent := [id for id in missing if id not in late]:
            absent.sort(key=lambda id: self._includes.template_for(id) is not None)
            name, template = absent[0].partition(":")[2], self._includes.template_for(absent[0])
            meant = None if template else self._suggestion(absent[0])
            cause = template or (None if meant else self._includes.part)
            message = f"nothing defines {_listed(absent)}; {effect}{hint(meant)}"
            self._diagnostics.error(
                "undefined-name", place, message, subject=name, suggestion=meant, cause=cause
            )

    def _suggestion(self, id: str) -> str | None:
        self._suggestions -= 1
        if self._suggestions < 0:
            return None
        kind, _, name = id.partition(":")
        return closest(name, self._tables[kind].known_names)

    def _hide_track_triggers(self) -> None:
        """The lowest bit of the option `hiddenevents` binds events such as `track:event0`."""
        configs = self._tables["config"]
        settings = [each.hidden_events for each in configs.records()[: configs.early]]
        if [1, *(setting for setting in settings if setting is not None)][-1] & 1:
            return
        events = self._tables["event"]
        for index, _ in track_triggers(events):
            events.amend(index, trigger=None)


def _names_of(table: Table) -> Names:
    used = b"".join([group.used for group in table.groups[: table.early_groups]])
    return Names(f"{table.kind}:", table.names, used)


def track_triggers(events: Table) -> list[tuple[int, Trigger]]:
    """Return the events that a track fires, as far as they are resolved."""
    triggers = [
        (index, events.record(index).trigger)
        for index, event in events.marked()
        if event.trigger and event.trigger.on in TRACK_TRIGGERS
    ]
    return [(index, trigger) for index, trigger in triggers if trigger]


def _compares_nothing(compare: CellComparison | None) -> bool:
    return compare is not None and not (compare.text or compare.value1 or compare.value2)


def _needs(event: Event) -> tuple[str, ...]:
    """Return what an event cannot run without."""
    return (
        (*event.target_ids, event.source)
        if isinstance(event, CopyValues) and event.source
        else event.target_ids
    )


def _listed(ids: list[str]) -> str:
    return a_few(f"the {noun_of(kind)} {quoted(name)}" for kind, _, name in (id.partition(":") for id in ids))
