"""Removes rows, and finds the rows that depend on them."""

from collections import defaultdict
from collections.abc import Iterable

from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.layout import Layout, Line
from loaderd.formats.truck.numbering import targets_of
from loaderd.formats.truck.rows import Row
from loaderd.formats.truck.syntax.schema import schema_of


def row_of(target: object) -> object:
    return target.wheel if isinstance(target, rows.WheelNode) else target


def with_parts(layout: Layout, to_remove: Iterable[Row]) -> set[Row]:
    whole = set(to_remove)
    return whole | {row for row in layout.rows() if row.owner in whole}


def users_of(layout: Layout, to_remove: set[Row]) -> list[Row]:
    """Return the other rows that refer to any of these, in file order."""
    others = (row for row in layout.rows() if row not in to_remove)
    return [row for row in others if not to_remove.isdisjoint(map(row_of, targets_of(row)))]


def remove(layout: Layout, to_remove: set[Row]) -> list[Row]:
    """Remove rows and all that cannot do without them, and return those. A list only gets shorter."""
    dependants: defaultdict[object, dict[Row, None]] = defaultdict(dict)
    for row in layout.rows():
        for target in [*targets_of(row), row.owner]:
            dependants[row_of(target)][row] = None
    to_remove, waiting = set(to_remove), set(to_remove)
    while waiting:
        users = {user for row in waiting for user in dependants[row]} - to_remove
        waiting = {user for user in users if user.owner in to_remove or not _drop_references(user, to_remove)}
        to_remove |= waiting

    removed = [row for row in layout.rows() if row in to_remove]
    kept: list[Line | Row] = []
    in_removed_submesh = False
    for line in layout.lines:
        if isinstance(line, rows.Submesh):
            in_removed_submesh = line in to_remove
        elif isinstance(line, Line) and line.keyword in keywords.ENDS:
            in_removed_submesh = False
        is_its_keyword = (
            in_removed_submesh and isinstance(line, Line) and line.keyword in ("texcoords", "cab")
        )
        if line not in to_remove and not is_its_keyword:
            kept.append(line)
    layout.lines = kept
    for row in removed:
        row.modules, row.line = (), 0
    return removed


def _drop_references(row: Row, to_remove: set[Row]) -> bool:
    """Drop removed targets from a row's open-ended lists. Return False if the row must go too."""
    shortened = {}
    for field in schema_of(type(row)).fields:
        if not field.refers:
            continue
        value = getattr(row, field.name)
        if field.count and field.count.most is None:
            shortened[field.name] = left = tuple(item for item in value if row_of(item) not in to_remove)
            needed = 2 if isinstance(row, rows.SlideNode) else max(field.count.least, 1)
            if len(left) < min(needed, len(value)):
                return False
        elif not to_remove.isdisjoint(map(row_of, value if field.count else [value])):
            return False
    for name, left in shortened.items():
        setattr(row, name, left)
    return True
