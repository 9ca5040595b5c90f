"""Maps each word of a truckfile to its columns, its field and the node that it refers to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from loaderd.formats.language import Text
from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.directives import DIRECTIVES
from loaderd.formats.truck.layout import INLINE_KINDS, SECTION_KINDS, Layout, Line
from loaderd.formats.truck.numbering import Numbering, points_of, targets_of
from loaderd.formats.truck.reader import read
from loaderd.formats.truck.rows import Point, Row
from loaderd.formats.truck.source import Encoding, scan
from loaderd.formats.truck.syntax.line import syntax_of
from loaderd.formats.truck.syntax.schema import Field
from loaderd.formats.truck.syntax.words import integer_in
from loaderd.scene.diagnostics import Diagnostics
from loaderd.scene.errors import LoadError
from loaderd.scene.spans import Span

PIECE = re.compile(r"[^\s,:|()]+")  # of an item such as `w1(3 4)`
NUMBER = re.compile(r"[0-9]+")
NODE_SPACES = ("node", "spawned", "forset")


class Cell(NamedTuple):
    """A word of a row, or a piece of one."""

    span: Span
    word: str
    field: Field | None
    item: int | None = None  # its place among a field's words, if that has several
    node: Point | None = None

    @property
    def takes_node(self) -> bool:
        return bool(self.field and self.field.refers and self.field.refers.space in NODE_SPACES)


class Sheet:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.layout = Layout([], [rows.Module(None)], Encoding())
        with suppress(LoadError):
            self.layout = read(scan(text.encoded()), "", Diagnostics())
        self.rows = self.layout.rows()
        self.numbering = Numbering(self.rows, self.layout.modules[0])
        self.makers = {point: row for row in self.rows for point in points_of(row)}

    def line(self, number: int) -> Line | Row | None:
        return self.layout.lines[number - 1] if 0 < number <= len(self.layout.lines) else None

    def kind_at(self, number: int) -> type[Row] | None:
        """Return what a line is read as, even if it is too short yet."""
        if isinstance(line := self.line(number), Row):
            return type(line)
        keyword = keywords.keyword_of(self.text.line(number))
        if keyword != keywords.DATA and self.text.line(number).strip():
            return INLINE_KINDS.get(keyword) or DIRECTIVES.get(keyword)
        for earlier in reversed(self.layout.lines[: number - 1]):
            keyword = earlier.keyword if isinstance(earlier, Line) else earlier.KEYWORD
            if keyword in keywords.BOUNDARIES:
                return SECTION_KINDS.get(keyword)
        return None

    def cells(self, number: int, written: str | None = None) -> list[Cell]:
        """`written` may be another text for the line."""
        if (kind := self.kind_at(number)) is None:
            return []
        syntax, row = syntax_of(kind), self.line(number)
        written = self.text.line(number) if written is None else written
        if comment := syntax.comment(written):
            written = written[: written.rindex(comment)]
        places = _places(syntax.schema.placed)
        at = len(written) - len(written.lstrip()) + (len(kind.KEYWORD) if kind.INLINE else 0)
        cells = []
        for word in filter(None, map(str.strip, syntax.split(written))):
            if (start := written.find(word, at)) < 0:
                break
            span = Span(number, start, at := start + len(word))
            if place := next(places, None):
                cells.append(self._placed(Cell(span, word, *place), row))
            else:
                cells += self._in_tail(kind, written, span, row)
        return cells

    def cell_at(self, cursor: Span) -> Cell | None:
        return next((cell for cell in self.cells(cursor.line) if cell.span.holds(cursor)), None)

    def uses(self, nodes: set[Point]) -> Iterator[Cell]:
        """A node within a range of a `forset` has no word of its own, so its whole row is given."""
        for row in self.rows:
            if any(isinstance(target, Point) and target in nodes for target in targets_of(row)):
                cells = [cell for cell in self.cells(row.line) if cell.node in nodes]
                is_in_range = isinstance(row, rows.Forset) and not cells
                yield from [Cell(self.text.whole_line(row.line), "", None)] if is_in_range else cells

    def _placed(self, cell: Cell, row: Line | Row | None) -> Cell:
        """Fill in a word's node. A missing node is read as node 0, but does not count as a use of it."""
        if not (cell.field and cell.takes_node and isinstance(row, Row)):
            return cell
        value = getattr(row, cell.field.name)
        node = value if cell.item is None else next(iter(value[cell.item :]), None)
        exists = not row.dangling or self._node(cell.word) is not None
        return cell._replace(node=node) if isinstance(node, Point) and exists else cell

    def _in_tail(self, kind: type[Row], written: str, word: Span, row: Line | Row | None) -> Iterator[Cell]:
        """A word with no fixed place belongs to the field that changes when the word does."""
        syntax = syntax_of(kind)
        before = syntax.parse(written, []) or {}
        for piece in (NUMBER if kind is rows.Forset else PIECE).finditer(written, word.start, word.end):
            after = syntax.parse(f"{written[: piece.end()]}7{written[piece.end() :]}", []) or before
            changed = (each for each in syntax.schema.fields if before.get(each.name) != after.get(each.name))
            cell = Cell(Span(word.line, *piece.span()), piece[0], next(changed, None))
            node = self._node(piece[0]) if cell.takes_node and isinstance(row, Row) else None
            yield cell._replace(node=node)

    def _node(self, word: str) -> Point | None:
        number, points = integer_in(word), self.numbering.points
        numbered = points[abs(number)] if number is not None and abs(number) < len(points) else None
        return self.numbering.names.get(word, numbered)


@lru_cache(2)
def sheet_of(text: Text) -> Sheet:
    return Sheet(text)


def _places(fields: tuple[Field, ...]) -> Iterator[tuple[Field, int | None]]:
    for field in fields:
        if field.count:
            yield from ((field, item) for item in range(field.count.most or 1 << 30))
        else:
            yield field, None
