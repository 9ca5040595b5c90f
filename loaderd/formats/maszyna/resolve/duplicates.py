"""Events that share a name. Unlike any other name, an event's belongs to its first definition."""

from bisect import bisect_right

from loaderd.formats.maszyna.resolve.references import without_cell_test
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
        event = table.record(first)
        name = event.name or ""
        table.tell_apart(later)
        if name.startswith("#") or name.endswith(SHARED_ENDINGS):
            table.unsent.update(later)
            continue
        for previous, index in zip([first, *later], later, strict=False):
            table.amend(index, chained_to=table.id_at(previous))
            if switches[bisect_right(switches, index, key=lambda switch: switch[0]) - 1][1]:
                continue
            if event.event_type == "multiple":
                table.amend(first, condition=without_cell_test(event.condition))
                effect = "runs both, the first without its memcell test"
            else:
                table.amend(first, enabled=False)
                effect = "disables the first, and then usually runs neither"
            earlier = where(table.source(first))
            message = f"the event {quoted(name)} is already defined at {earlier}; the game {effect}"
            diagnostics.error("duplicate-event", table.place(index), message)
