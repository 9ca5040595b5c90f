"""Events that share a name. Unlike any other name, an event's belongs to its first definition."""

from bisect import bisect_right

from msgspec import structs

from loaderd.formats.maszyna.grammar.events import disable
from loaderd.formats.maszyna.resolve.tables import Tables, where
from loaderd.scene.diagnostics import Diagnostics, quoted

SHARED_ENDINGS = ("lineinfo:", "_warning", "_shp")


def bind_events(tables: Tables, diagnostics: Diagnostics) -> None:
    table = tables["event"]
    switches = [(0, False)] + [  # from which event on duplicates are joined, or no longer
        (step.events, joins)
        for step in tables.steps
        if step.kind == "config" and (joins := tables.record(step).join_duplicated_events) is not None
    ]
    for first, *later in table.names.clashes():
        event = structs.replace(table.record(first))
        name = event.name or ""
        table.tell_apart(later)
        if name.startswith("#") or name.endswith(SHARED_ENDINGS):
            table.unsent.update(later)
            continue
        for previous, index in zip([first, *later], later, strict=False):
            # The name fires only the first, and each runs the next.
            queued = table.record(index).delay < 0
            table.amend(index, chained_to=table.id_at(previous), trigger=None, queued=queued)
            if switches[bisect_right(switches, index, key=lambda switch: switch[0]) - 1][1]:
                continue
            disable(event)
            table.replace(first, event)
            if event.event_type == "multiple":
                effect = "runs both, the first without its memcell test"
            else:
                effect = "disables the first, and then usually runs neither"
            earlier = where(table.source(first))
            message = f"the event {quoted(name)} is already defined at {earlier}; the game {effect}"
            diagnostics.error("duplicate-event", table.place(index), message, subject=name)
