"""Mistakes that only `check` looks for, since finding them means unpacking every record of a kind."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from math import dist, hypot, sqrt

from loaderd.formats.interface import Files, query
from loaderd.formats.maszyna.grammar.events import Multiple
from loaderd.formats.maszyna.grammar.vehicles import Vehicle
from loaderd.formats.maszyna.groups import Group
from loaderd.formats.maszyna.resolve.consists import Consist
from loaderd.formats.maszyna.resolve.tables import Tables, where
from loaderd.formats.maszyna.stock import called
from loaderd.scene.diagnostics import Diagnostics, quoted
from loaderd.scene.records import ORIGIN

LEAST_REPEAT_DELAY = 5.0
BUFFER_PLAY = 0.5  # metres that two vehicles may reach into each other
SAME_LANE = 1.0  # metres that they may stand to the side of each other, and still be in each other's way


def check_power_sections(tables: Tables, diagnostics: Diagnostics) -> None:
    sources, wires = tables["tractionpowersource"], tables["traction"]
    sections = {each.id: each.name for each in sources.records()[: sources.early] if each.section}
    earlier: dict[str, tuple[int, str]] = {}  # the wires of sections so far, each with its index and source
    for index in range(wires.early if len(sections) > 1 else 0):
        if (wire := wires.record(index)).source not in sections:
            continue
        for joint, point in (wire.start_joins, wire.start), (wire.end_joins, wire.end):
            other, source = earlier.get(joint and joint.traction, (index, wire.source))
            if source != wire.source:
                message = (
                    f"this wire of the power section {quoted(sections[wire.source])} is joined to one of "
                    f"{quoted(sections[source])} at {where(wires.source(other))}; "
                    "an insulator, which is a wire with the source '*', belongs between them"
                )
                diagnostics.warning("power-sections-joined", wires.source(index), message, point)
        earlier[wire.id] = index, wire.source


def check_repeats(tables: Tables, diagnostics: Diagnostics) -> None:
    events = tables["event"]
    for start, group in zip(events.starts, events.groups, strict=True):
        for index in (start + row for row in _rows_that_name_themselves(tables.files, group)):
            event = events.record(index)
            is_own_child = isinstance(event, Multiple) and event.id in event.events + event.else_events
            if is_own_child and event.delay < LEAST_REPEAT_DELAY:
                message = (
                    f"the event {quoted(event.name)} names itself, but the game repeats it only "
                    f"if its delay is {LEAST_REPEAT_DELAY:g} s or more, not {event.delay:g}"
                )
                diagnostics.warning("no-repeat", events.source(index), message, subject=event.name)


@query
def _rows_that_name_themselves(files: Files, group: Group) -> list[int]:
    return [row for row in range(len(group.block)) if group.block.id(row) in group.references_of(row)]


def check_overlaps(tables: Tables, consists: list[Consist], diagnostics: Diagnostics) -> None:
    """Report the first vehicle of each train that stands in an earlier train."""
    table = tables["dynamic"]
    vehicles: list[Vehicle] = table.records()
    cell_size = max((each.length or 0 for each in vehicles), default=0) + 1
    cells: defaultdict[tuple[float, float], list[int]] = defaultdict(list)

    def cell_of(index: int) -> tuple[float, float]:
        x, _, z = vehicles[index].position or ORIGIN
        return x // cell_size, z // cell_size

    def overlaps(indexes: list[int]) -> Iterator[tuple[int, int]]:
        for index, across, along in product(indexes, (-1, 0, 1), (-1, 0, 1)):
            x, z = cell_of(index)
            near = cells.get((x + across, z + along), ())
            yield from ((index, other) for other in near if _overlap(vehicles[index], vehicles[other]))

    for consist in consists:
        placed = [step.position for step in consist.vehicles if vehicles[step.position].position]
        if pair := next(overlaps(placed), None):
            own, other = pair
            message = (
                f"{called(vehicles[own])} overlaps the one at {where(table.source(other))}, of another train"
            )
            diagnostics.warning("trains-overlap", table.source(own), message, vehicles[own].position)
        for index in placed:
            cells[cell_of(index)].append(index)


def _overlap(one: Vehicle, other: Vehicle) -> bool:
    if not (
        one.position and one.forward and one.length and other.position and other.forward and other.length
    ):
        return False
    apart = dist(one.position, other.position)
    if apart >= (one.length + other.length) / 2 - BUFFER_PLAY:
        return False
    # On a curve, the line between two centres runs in the mean of the two directions.
    sign = 1 if sum(a * b for a, b in zip(one.forward, other.forward, strict=True)) >= 0 else -1
    axis = [a + sign * b for a, b in zip(one.forward, other.forward, strict=True)]
    along = sum((b - a) * c for a, b, c in zip(one.position, other.position, axis, strict=True)) / hypot(
        *axis
    )
    return sqrt(max(apart**2 - along**2, 0)) < SAME_LANE
