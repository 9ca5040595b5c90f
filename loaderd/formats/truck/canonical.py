"""The canonical form: the same rows and comments in a fixed order. The writer then adds the directives.

A comment belongs to the row below it. Between two sections, the comments above the last blank line
end the first section, and those below it head the second.

A line that loaderd ignores may still mean something to the game, depending on the lines above it.
So a file with such a line is only tidied, and no line of it moves.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.directives import DEFORM_FLOOR
from loaderd.formats.truck.keywords import COMMENT, DATA, GROUP, TITLE
from loaderd.formats.truck.layout import SECTION_KINDS, WRITTEN_ORDER, WRITTEN_RANK, Layout, Line
from loaderd.formats.truck.reader import section_comment
from loaderd.formats.truck.rows import Module, Row
from loaderd.formats.truck.syntax.line import WORD, syntax_of
from loaderd.formats.truck.writer import Written, directive_in, line_ending, write

_FLAGS = keywords.FLAGS | {keywords.ADVANCED}
_UNREAD = {DATA, *keywords.OBSOLETE, *keywords.DISCARDING}


@dataclass
class _Section:
    """All of one family of rows in one block."""

    above: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    below: list[str] = field(default_factory=list)


@dataclass
class _Block:
    modules: tuple[Module, ...]
    version: str = "0"
    head: _Section = field(default_factory=_Section)  # the comments around its title or `section` line
    sections: defaultdict[int, _Section] = field(default_factory=lambda: defaultdict(_Section))


def canonical(layout: Layout, file: str) -> Written:
    ending = line_ending(layout.lines)
    lines = _in_place(layout, ending) if first_unread_line(layout) else _sorted(layout, ending)
    start = "".join(line.source for line in lines[:4])[:4]
    # At the start, these would suggest another encoding.
    if "\0" in start or start.startswith("\ufeff"):
        lines[:0] = [Line(ending, COMMENT, (layout.modules[0],)) for _ in range(4)]
    return write(Layout(lines, layout.modules, layout.encoding), file, tidy=True)


def first_unread_line(layout: Layout) -> int | None:
    """Return the number of the first line that we ignore, though its author did not make it a comment."""
    in_comment = False
    for number, line in enumerate(layout.lines, 1):
        keyword = line.KEYWORD if isinstance(line, Row) else line.keyword
        if keyword in keywords.BOUNDARIES:
            in_comment = keyword == "comment"
        if keyword in _UNREAD and not (in_comment and keywords.keyword_of(line.source) == DATA):
            return number
    return None


def _in_place(layout: Layout, ending: str) -> list[Line | Row]:
    def tidied(line: Line) -> Line:
        text = line.keyword if line.keyword in keywords.BARE else line.source.rstrip("\r\n")
        return Line(text + ending, line.keyword, line.modules)

    return [tidied(line) if isinstance(line, Line) else line for line in layout.lines]


def _sorted(layout: Layout, ending: str) -> list[Line | Row]:
    sorter = _Sorter(layout)
    for line in layout.lines:
        sorter.feed(line)
    sorter.end_section()
    sorter.section.below += sorter.take()
    return sorter.lines(ending)


class _Sorter:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.root = self.block = _Block((layout.modules[0],))
        self.blocks: list[_Block] = []
        self.section = self.root.head
        self.pending: list[str] = []  # comments without a place yet, and "" for each blank line
        self.comments: dict[Row, list[str]] = {}
        self.flags: defaultdict[str, list[str]] = defaultdict(list)
        self.groups = {name for row in layout.rows() for name in row.groups}

    def take(self) -> list[str]:
        taken, self.pending = [text for text in self.pending if text], []
        return taken

    def end_section(self) -> None:
        if "" in self.pending:
            last_blank = len(self.pending) - self.pending[::-1].index("")
            self.section.below += filter(None, self.pending[:last_blank])
            del self.pending[:last_blank]

    def feed(self, line: Line | Row) -> None:
        if isinstance(line, Row):
            self._row(line)
            return
        text, keyword = line.source.strip(" \t\r\n"), line.keyword
        if keyword == COMMENT:
            self.pending.append(text)
        elif keyword == DATA:  # of a comment block
            self.pending.append(f"; {text}")
        elif keyword == GROUP and not self.groups.issuperset(keywords.groups_of(text)):
            self.pending.append(keywords.on_its_own(text))
        elif comment := _comment_on_directive(line):
            self.pending.append(comment)
        elif keyword == TITLE:
            self.root.head.above += self.take()
        elif keyword in _FLAGS:
            self.end_section()
            self.flags[keyword] += self.take()
        elif keyword == "section":
            self.end_section()
            self._enter(line.modules, WORD.findall(text)[1])
            self.section = self.block.head
            self.pending.append(section_comment(text))
            self.section.above += self.take()
        elif keyword in keywords.ENDS:
            self.section.below += self.take()
            if keyword == "end_section":
                self._enter(line.modules)
                self.section = self.root.head
        elif keyword in SECTION_KINDS and SECTION_KINDS[keyword].OWNER is None:
            self._enter(line.modules)
            if self._open(SECTION_KINDS[keyword]) and not self.section.rows:
                self.section.above += self.take()

    def _enter(self, modules: tuple[Module, ...], version: str = "0") -> None:
        """Go on in an earlier block of these modules, unless that would reorder one module's rows."""
        if modules == self.root.modules:
            self.block = self.root
            return
        sharing = (block for block in reversed(self.blocks) if not set(block.modules).isdisjoint(modules))
        found = next(sharing, None)
        if found is None or found.modules != modules:
            found = _Block(modules, version)
            self.blocks.append(found)
        self.block = found

    def _open(self, kind: type[Row]) -> bool:
        section = self.block.sections[WRITTEN_RANK[kind]]
        if section is self.section:
            return False
        self.end_section()
        self.section = section
        return True

    def _row(self, row: Row) -> None:
        if row.modules != self.block.modules:
            self._enter(row.modules)
        self._open(type(row))
        self.section.rows.append(row)
        self.comments[row] = self.take()

    def lines(self, ending: str) -> list[Line | Row]:
        printer = _Printer(self.comments, ending)
        if self.layout.title_index() is None:
            printer.comment(self.root.head.below)
            return printer.lines
        printer.modules = self.root.modules
        printer.comment(self.root.head.above)
        printer.put(TITLE, self.layout.title)
        printer.comment(self.root.head.below)
        if any(row.presets.beam.deform < DEFORM_FLOOR for row in self.comments if "beam" in row.uses):
            self.flags.setdefault(keywords.ADVANCED, [])
        if self.flags:
            printer.blank()
        for flag in sorted(self.flags, key=str.lower):
            printer.comment(self.flags[flag])
            printer.put(flag)
        printer.sections(self.root)
        if all(len(block.modules) == 1 for block in self.blocks):
            self.blocks.sort(key=lambda block: block.modules[0].name or "")
        for block in self.blocks:
            printer.blank()
            printer.comment(block.head.above)
            printer.modules = block.modules
            printer.put("section", f"section {block.version} {' '.join(str(m.name) for m in block.modules)}")
            printer.comment(block.head.below)
            printer.sections(block)
            printer.modules = self.root.modules
            printer.put("end_section")
        printer.blank()
        printer.put("end")
        return printer.lines


class _Printer:
    def __init__(self, comments: dict[Row, list[str]], ending: str) -> None:
        self.comments = comments
        self.ending = ending
        self.modules: tuple[Module, ...] = ()
        self.lines: list[Line | Row] = []

    def put(self, keyword: str, text: str | None = None) -> None:
        self.lines.append(Line((keyword if text is None else text) + self.ending, keyword, self.modules))

    def blank(self) -> None:
        self.put(COMMENT, "")

    def comment(self, texts: list[str]) -> None:
        for text in texts:
            self.put(COMMENT, keywords.on_its_own(text))

    def sections(self, block: _Block) -> None:
        for rank, section in sorted(block.sections.items()):
            self.blank()
            self.comment(section.above)
            first = type(section.rows[0]) if section.rows else WRITTEN_ORDER[rank][0]
            opened = None if first.INLINE else first.KEYWORD
            if opened:
                self.put(opened)
            for row in _by_preset(section.rows):
                if isinstance(row, rows.Submesh) and row is not section.rows[0]:
                    self.blank()
                if row.INLINE and row.KEYWORD in keywords.BOUNDARIES:
                    opened = keywords.section_after(row.KEYWORD)
                elif not row.INLINE and opened != row.KEYWORD:
                    self.put(opened := row.KEYWORD)
                self.comment(self.comments[row])
                self.lines.append(row)
                opened = None if isinstance(row, rows.Minimass) else opened
            self.comment(section.below)
            if opened == "description":
                self.put("end_description")


def _comment_on_directive(line: Line) -> str:
    """Return a directive's trailing comment, unless the directive's fields hold all of it."""
    if not (directive := directive_in(line)):
        return ""
    syntax = syntax_of(type(directive))
    comment = syntax.comment(line.source)
    held = " ".join(syntax.words(syntax.schema.values(directive)))
    return "" if all(word in held for word in WORD.findall(comment)) else comment


def _by_preset(section: list[Row]) -> list[Row]:
    """Bring rows with the same presets together. Triggers stay, as a blocker acts on those after it."""
    if not section or not isinstance(section[0], rows.Member) or isinstance(section[0], rows.Trigger):
        return section
    ranks: dict[object, int] = {}

    def key(row: Row) -> list[int]:
        presets = (row.KEYWORD, *(getattr(row.presets, kind) for kind in row.uses))
        return [ranks.setdefault(presets[:length], len(ranks)) for length in range(1, len(presets) + 1)]

    return sorted(section, key=key)
