"""What else must go when rows are removed."""

from collections import defaultdict
from collections.abc import Iterable

from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.layout import Layout, Line
from loaderd.formats.truck.numbering import targets_of
from loaderd.formats.truck.rows import Row
from loaderd.formats.truck.syntax.schema import schema_of


def row_of(target: object) -> object:
    return target.wheel if isinstance(target, rows.WheelNode) else target


def with_parts(layout: Layout, doomed: Iterable[Row]) -> set[Row]:
    whole = set(doomed)
    return whole | {row for row in layout.rows() if row.owner in whole}


def users_of(layout: Layout, doomed: set[Row]) -> list[Row]:
    """Return the other rows that refer to any of these, in file order."""
    others = (row for row in layout.rows() if row not in doomed)
    return [row for row in others if not doomed.isdisjoint(map(row_of, targets_of(row)))]


def remove(layout: Layout, doomed: set[Row]) -> list[Row]:
    """Remove rows and all that cannot do without them, and return those. A list only gets shorter."""
    dependants: defaultdict[object, dict[Row, None]] = defaultdict(dict)
    for row in layout.rows():
        for target in [*targets_of(row), row.owner]:
            dependants[row_of(target)][row] = None
    doomed, waiting = set(doomed), set(doomed)
    while waiting:
        users = {user for row in waiting for user in dependants[row]} - doomed
        waiting = {user for user in users if user.owner in doomed or not _does_without(user, doomed)}
        doomed |= waiting

    removed = [row for row in layout.rows() if row in doomed]
    kept: list[Line | Row] = []
    in_removed_submesh = False
    for line in layout.lines:
        if isinstance(line, rows.Submesh):
            in_removed_submesh = line in doomed
        elif isinstance(line, Line) and line.keyword in keywords.ENDS:
            in_removed_submesh = False
        is_its_keyword = (
            in_removed_submesh and isinstance(line, Line) and line.keyword in ("texcoords", "cab")
        )
        if line not in doomed and not is_its_keyword:
            kept.append(line)
    layout.lines = kept
    for row in removed:
        row.modules, row.line = (), 0
    return removed


def _does_without(row: Row, doomed: set[Row]) -> bool:
    """Take what is doomed out of a row's open-ended lists. Return False if that is not enough."""
    shortened = {}
    for field in schema_of(type(row)).fields:
        if not field.refers:
            continue
        value = getattr(row, field.name)
        if field.count and field.count.most is None:
            shortened[field.name] = left = tuple(item for item in value if row_of(item) not in doomed)
            needed = 2 if isinstance(row, rows.SlideNode) else max(field.count.least, 1)
            if len(left) < min(needed, len(value)):
                return False
        elif not doomed.isdisjoint(map(row_of, value if field.count else [value])):
            return False
    for name, left in shortened.items():
        setattr(row, name, left)
    return True
