"""Where in a file a row goes."""

from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.keywords import COMMENT, GROUP
from loaderd.formats.truck.layout import SPAWN_RANK, WRITTEN_RANK, Layout, Line
from loaderd.formats.truck.rows import Row

_OWNERS = tuple({kind.OWNER for kind in SPAWN_RANK if kind.OWNER})
_SUBMESH_SECTIONS = ("texcoords", "cab")


def insert(layout: Layout, block: list[Row], *, before: Row | None, after: Row | None) -> None:
    """Put a row and its parts among the lines. Their modules and their owners are set."""
    row, lines = block[0], layout.lines
    new: list[Line | Row] = [*block]
    if before is not None:
        at = _above_comments(lines, lines.index(before))
    elif after is not None:
        at = _past(lines, after)
    elif row.owner is not None:
        at = _place_of_part(lines, row, row.owner)
    elif (found := _place_in_its_section(lines, row)) is not None:
        at = found
    else:
        at = place_of_section(layout, row)
        new = _as_a_section(lines, at, block)
    lines[at:at] = new


def _above_comments(lines: list[Line | Row], at: int) -> int:
    """Step back over the comments that stand directly above a line."""
    while isinstance(line := lines[at - 1], Line) and line.keyword == COMMENT and line.source.strip():
        at -= 1
    return at


def _past(lines: list[Line | Row], row: Row) -> int:
    """Return the place after a row and its parts."""
    if not isinstance(row, _OWNERS):
        return lines.index(row) + 1
    backwards = range(len(lines) - 1, -1, -1)
    return next(at for at in backwards if row in (lines[at], getattr(lines[at], "owner", None))) + 1


def _place_of_part(lines: list[Line | Row], row: Row, owner: Row) -> int:
    start, end = lines.index(owner), _past(lines, owner)
    siblings = [at for at in range(start, end) if type(lines[at]) is type(row)]
    if siblings:
        return siblings[-1] + 1
    return start + 1 if isinstance(row, rows.Texcoord) else end


def _place_in_its_section(lines: list[Line | Row], row: Row) -> int | None:
    rank = SPAWN_RANK[type(row)]
    header = None
    for at in range(len(lines) - 1, -1, -1):
        line = lines[at]
        if line.modules != row.modules:
            continue
        if isinstance(line, Line):
            header = at if line.keyword == row.KEYWORD else header
        elif SPAWN_RANK[type(line)] == rank:
            return at + 1
    if header is None:
        return None
    at = header + 1
    while at < len(lines) and isinstance(line := lines[at], Line) and _is_heading(line):
        at += 1
    return at


def _is_heading(line: Line) -> bool:
    return line.keyword in (COMMENT, GROUP) and bool(line.source.strip())


def place_of_section(layout: Layout, row: Row) -> int:
    """Return a place between sections, after all of the row's module that is written before its kind."""
    lines, rank = layout.lines, WRITTEN_RANK[type(row)]
    start = None
    for at, line in enumerate(lines):
        if line.modules != row.modules:
            continue
        if type(row) is rows.Node and isinstance(line, rows.NamedNode):
            break  # the game mixes up numbered nodes that follow named ones
        if isinstance(line, Row):
            start = at if WRITTEN_RANK[type(line)] < rank else start
        elif start is None and line.keyword in (keywords.TITLE, "section"):
            start = at
    if start is None:
        return end_of_file(layout)
    at = next((at for at in range(start + 1, len(lines)) if _starts_a_section(lines[at])), len(lines))
    while at - 1 > start and isinstance(line := lines[at - 1], Line) and line.keyword == COMMENT:
        at -= 1
        if not line.source.strip():
            break
    return at


def _starts_a_section(line: Line | Row) -> bool:
    if isinstance(line, Row):
        return isinstance(line, rows.Submesh | rows.CameraRail)
    return line.keyword in (*keywords.SWITCHES, "end") or (
        line.keyword in keywords.OPENERS and line.keyword not in _SUBMESH_SECTIONS
    )


def end_of_file(layout: Layout) -> int:
    """Return the place before a final `end`, or else after the last line."""
    for at in range(len(layout.lines) - 1, -1, -1):
        line = layout.lines[at]
        if isinstance(line, Row) or line.keyword in keywords.SWITCHES:
            break
        if line.keyword == "end":
            return at
    return len(layout.lines)


def _as_a_section(lines: list[Line | Row], at: int, block: list[Row]) -> list[Line | Row]:
    row = block[0]
    follows_blank = isinstance(lines[at - 1], Line) and not lines[at - 1].source.strip()
    new: list[Line | Row] = [] if follows_blank else [Line("", COMMENT, row.modules)]
    if not row.INLINE:
        new.append(Line(row.KEYWORD, row.KEYWORD, row.modules))
    new += block
    if isinstance(row, rows.Description):
        new.append(Line("end_description", "end_description", row.modules))
    return new
