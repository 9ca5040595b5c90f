"""The editor's features for a truckfile."""

import re
from collections.abc import Iterator
from itertools import takewhile

from loaderd.formats.language import (
    Completion,
    Hover,
    Language,
    Location,
    Refusal,
    Symbol,
    Text,
    found_in,
    in_words,
    names_in,
    start_of,
)
from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.canonical import canonical
from loaderd.formats.truck.directives import DIRECTIVES
from loaderd.formats.truck.explain import explain
from loaderd.formats.truck.language.sheet import Cell, Sheet, sheet_of
from loaderd.formats.truck.language.units import unit_of
from loaderd.formats.truck.layout import INLINE_KINDS, SECTION_KINDS, Line
from loaderd.formats.truck.numbering import describe, points_of, targets_of
from loaderd.formats.truck.rows import Point, Row
from loaderd.formats.truck.source import scan
from loaderd.formats.truck.syntax.line import WORD
from loaderd.formats.truck.syntax.schema import schema_of
from loaderd.formats.truck.syntax.words import Notes, format_word
from loaderd.scene.diagnostics import Diagnostic, quoted
from loaderd.scene.spans import Span

NODE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
VECTORS = ("position", "offset", "rotation", "wheel_offset")


class TruckLanguage(Language):
    def decode(self, data: bytes) -> str:
        return "".join(scan(data).lines)

    def locate(self, text: Text, diagnostic: Diagnostic) -> list[Location]:
        """The word at fault is the diagnostic's subject, or else the one whose reading gives its code."""
        line = diagnostic.line
        words = WORD.finditer(text.line(line))
        spans = [Span(line, *word.span()) for word in words if word[0] == diagnostic.subject]
        spans = spans or [
            cell.span for cell in sheet_of(text).cells(line) if diagnostic.code in _faults(cell)
        ]
        return [Location(text, spans[0] if spans else text.whole_line(line))]

    def hover(self, cursor: Location) -> Hover | None:
        sheet, number = sheet_of(cursor.text), cursor.span.line
        line, kind, cell = sheet.line(number), sheet.kind_at(number), sheet.cell_at(cursor.span)
        if kind and cell and cell.field:
            lines = [f"{kind.KEYWORD}: {_label(kind, cell)}"]
            if letters := cell.field.letters:
                lines.append(f"any of the letters {letters.known}")
            if cell.node:
                lines.append(_described(cell.node))
            presets = (f"{_keyword_at(sheet, at)} on line {at} applies" for at in _presets_of(sheet, number))
            return Hover(cell.span, [*lines, *presets])
        keyword = _keyword_at(sheet, number) if line and not cell else ""
        if kind := SECTION_KINDS.get(keyword) or INLINE_KINDS.get(keyword) or DIRECTIVES.get(keyword):
            fields = (in_words(each.name, unit_of(keyword, each.name)) for each in schema_of(kind).fields)
            return Hover(cursor.text.whole_line(number), [f"{keyword}: {', '.join(fields)}".rstrip(": ")])
        return None

    def definitions(self, cursor: Location) -> list[Location]:
        """Return the row of a node, the file of a file name, or else the directives that act on the row."""
        text, sheet = cursor.text, sheet_of(cursor.text)
        cell = sheet.cell_at(cursor.span)
        if cell and cell.takes_node:
            return [_head_of(sheet, sheet.makers[cell.node])] if cell.node in sheet.makers else []
        if cell and (path := found_in(self.project.files(text.path), text.path.parent, cell.word)):
            return [start_of(self.project.text(path))]
        if isinstance(row := sheet.line(cursor.span.line), rows.Node) and cell == sheet.cells(row.line)[0]:
            return [_head_of(sheet, row)]
        return [Location(text, text.whole_line(at)) for at in _presets_of(sheet, cursor.span.line)]

    def references(self, cursor: Location) -> list[Location]:
        text, sheet, number = cursor.text, sheet_of(cursor.text), cursor.span.line
        if directive := DIRECTIVES.get(keyword := _keyword_at(sheet, number)):
            later = sheet.layout.lines[number:]
            governed = takewhile(lambda line: not isinstance(line, Line) or line.keyword != keyword, later)
            users = (row for row in governed if isinstance(row, Row) and directive.KIND in row.uses)
            return [Location(text, text.whole_line(row.line)) for row in users]
        return [Location(text, cell.span) for cell in sheet.uses(_nodes_at(sheet, cursor.span))]

    def completions(self, cursor: Location) -> Iterator[Completion]:
        (text, at), sheet = cursor, sheet_of(cursor.text)
        line = text.line(at.line)
        words = (Span(at.line, *word.span()) for word in WORD.finditer(line))
        span = next((each for each in words if each.holds(at)), at)
        if line.lstrip().startswith((";", "/")):
            return
        if not line[: span.start].strip():
            yield from (Completion(keyword, "keyword", span) for keyword in keywords.SPELLINGS.values())
        cells = sheet.cells(at.line, f"{line[: span.start]}0")
        if cells and cells[-1].takes_node:
            names = sheet.numbering.names.items()
            yield from (Completion(name, "name", span, _described(node)) for name, node in names)
        elif cells and (cells[-1].field is None or re.search("mesh|texture|file", cells[-1].field.name)):
            names_beside = names_in(self.project.files(text.path), text.path.parent)
            yield from (Completion(name, "file", span) for name in names_beside if "." in name)

    def outline(self, text: Text) -> list[Symbol]:
        sheet, symbols = sheet_of(text), []
        lines = list(enumerate(sheet.layout.lines, 1))
        starts = [at for at, line in lines if isinstance(line, Line) and line.keyword in keywords.BOUNDARIES]
        for start, end in zip(starts, [*starts[1:], len(lines) + 1], strict=False):
            if _keyword_at(sheet, start) not in keywords.ENDS:
                children = [each for at, line in lines[start : end - 1] if (each := _inner(sheet, at, line))]
                location = Location(text, text.whole_line(start))
                symbols.append(Symbol(text.at(location.span), "section", "", location, end - 1, children))
        return symbols

    def renamed(self, cursor: Location, name: str) -> dict[Location, str]:
        text, sheet = cursor.text, sheet_of(cursor.text)
        if not (nodes := _nodes_at(sheet, cursor.span)):
            return super().renamed(cursor, name)
        if not isinstance(node := nodes.pop(), rows.NamedNode):
            raise Refusal("this node's number is its place in the file; only a node of nodes2 has a name")
        if not NODE_NAME.fullmatch(name) or keywords.keyword_of(f"{name} 0") != keywords.DATA:
            raise Refusal(
                f"{quoted(name)} cannot be a node's name, as the game would read it as something else"
            )
        if name != node.name and name in sheet.numbering.names:
            raise Refusal(f"{describe(sheet.numbering.names[name])} has that name already")
        uses = (Location(text, cell.span) for cell in sheet.uses({node}) if cell.word == node.name)
        edits = dict.fromkeys((_head_of(sheet, node), *uses), name)
        after = Sheet(text.edited((location.span, name) for location in edits))
        if changed := _meaning(sheet).items() ^ _meaning(after).items():
            raise Refusal(f"with that name, the game would read line {min(changed)[0]} differently")
        return edits

    def formatted(self, text: Text) -> str | None:
        layout = sheet_of(text).layout
        return canonical(layout, str(text.path)).data.decode() if layout.lines else None


def _faults(cell: Cell) -> list[str]:
    if cell.takes_node:
        return [] if cell.node else ["truck-unknown-node", "truck-forset-range"]
    notes: Notes = []
    if cell.field:
        cell.field.read(cell.word, notes)
    is_head = cell.field and cell.field.name in ("number", "name")
    return [note[0] for note in notes] + (
        ["truck-misnumbered-node", "truck-duplicate-node"] if is_head else []
    )


def _label(kind: type[Row], cell: Cell) -> str:
    assert cell.field
    name = cell.field.name
    item = "" if cell.item is None else f" {'xyz'[cell.item] if name in VECTORS else cell.item + 1}"
    return in_words(name + item, "a node" if cell.takes_node else unit_of(kind.KEYWORD, name))


def _described(node: Point) -> str:
    position = f", at {', '.join(map(format_word, node.position))}" if isinstance(node, rows.Node) else ""
    return describe(node) + position


def _keyword_at(sheet: Sheet, number: int) -> str:
    line = sheet.line(number)
    return line.keyword if isinstance(line, Line) else line.KEYWORD if line and line.INLINE else ""


def _presets_of(sheet: Sheet, number: int) -> list[int]:
    """Return the lines of the directives that act on a row."""
    facts = explain(sheet.layout, number) if isinstance(sheet.line(number), Row) else []
    lines = {line for fact in facts for line in fact.lines}
    return sorted(line for line in lines if _keyword_at(sheet, line) in DIRECTIVES)


def _head_of(sheet: Sheet, row: Row) -> Location:
    span = sheet.cells(row.line)[0].span if isinstance(row, rows.Node) else sheet.text.whole_line(row.line)
    return Location(sheet.text, span)


def _nodes_at(sheet: Sheet, cursor: Span) -> set[Point]:
    """Return the node that a word names, or else those that its row makes."""
    if (cell := sheet.cell_at(cursor)) and cell.takes_node:
        return {cell.node} if cell.node else set()
    return set(points_of(row)) if isinstance(row := sheet.line(cursor.line), Row) else set()


def _inner(sheet: Sheet, number: int, line: Line | Row) -> Symbol | None:
    if isinstance(line, rows.NamedNode):
        return Symbol(line.name, "value", "node", _head_of(sheet, line))
    if isinstance(line, Line) and (line.keyword == keywords.GROUP or line.keyword in DIRECTIVES):
        location = Location(sheet.text, sheet.text.whole_line(number))
        return Symbol(line.source.strip(), "object", "", location)
    return None


def _meaning(sheet: Sheet) -> dict[int, tuple[int, ...]]:
    """Return, for each row's line, the numbers of the nodes that it refers to."""
    numbers = sheet.numbering.numbers
    return {
        row.line: tuple(numbers.get(each, -1) for each in targets_of(row) if isinstance(each, Point))
        for row in sheet.rows
    }
