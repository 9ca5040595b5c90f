"""Reads lines into rows, in the game's one pass, and then resolves their references."""

import re
from itertools import islice

from loaderd.formats.truck import keywords, limits, rows
from loaderd.formats.truck.directives import DIRECTIVES, Defaults
from loaderd.formats.truck.keywords import COMMENT, DATA, GROUP, TITLE
from loaderd.formats.truck.layout import INLINE_KINDS, SECTION_KINDS, Layout, Line
from loaderd.formats.truck.limits import enforce
from loaderd.formats.truck.numbering import Numbering
from loaderd.formats.truck.rows import Module, Row
from loaderd.formats.truck.source import ScannedLines, ending_of
from loaderd.formats.truck.syntax.line import WORD, syntax_of
from loaderd.formats.truck.syntax.words import Notes
from loaderd.scene.diagnostics import Diagnostics, Place, closest, hint, quoted
from loaderd.scene.edits import is_typo

ERRORS = frozenset({"truck-misnumbered-node", "truck-bad-rays", "truck-no-owner"})
_LEADING_WORD = re.compile(r"[ \t]*([A-Za-z][A-Za-z0-9_]{2,})")
_CLOSE_IF_READ = ("author", "fileformatversion", "fileinfo")  # a short one leaves the section open
_MAX_SUGGESTIONS = 200


def read(source: ScannedLines, file: str, diagnostics: Diagnostics) -> Layout:
    """Raises `LoadError` only for a file that passes a limit."""
    reader = _RowReader(file, diagnostics)
    for number, (text, keyword) in enumerate(zip(source.lines, source.keywords, strict=True), 1):
        reader.feed(number, text, keyword)
    reader.resolve()
    unended = reader.lines[-1] if source.lines and not ending_of(source.lines[-1]) else None
    return Layout(reader.lines, [reader.root, *reader.named_modules.values()], source.encoding, unended)


def module_names(section_line: str) -> list[str]:
    return list(dict.fromkeys(WORD.findall(section_line[: _comment_at(section_line)])[2:]))


def section_comment(section_line: str) -> str:
    return section_line[_comment_at(section_line) :].rstrip()


def _comment_at(section_line: str) -> int:
    """The keyword, the version and the first name count whatever they start with."""
    later_words = islice(WORD.finditer(section_line), 3, None)
    return next((word.start() for word in later_words if word[0][0] in ";/"), len(section_line))


class _RowReader:
    def __init__(self, file: str, diagnostics: Diagnostics) -> None:
        self.file = file
        self.diagnostics = diagnostics
        self.lines: list[Line | Row] = []
        self.rows: list[Row] = []
        self.root = Module(None)
        self.named_modules: dict[str, Module] = {}
        self.modules: tuple[Module, ...] = (self.root,)
        self.titled = False
        self.section: str | None = None
        self.groups: tuple[str, ...] = ()
        self.defaults = Defaults()
        self.owners: dict[tuple[type[Row], Module], Row] = {}
        self.names: set[str] = set()
        self.numbered = self.nodes = self.beams = self.suggestions = 0
        self.number = 0
        self.notes: Notes = []

    def feed(self, number: int, text: str, keyword: str) -> None:
        self.number = number
        line: Row | str
        if keyword == COMMENT:
            line = COMMENT
        elif keyword == GROUP:
            self.groups = keywords.groups_of(text)
            self._check_names(", ".join(self.groups))
            line = GROUP
        elif not self.titled:
            self.titled = True
            line = TITLE
        elif keyword == DATA:
            line = self._data(text)
        else:
            line = self._keyword(text, keyword)
        self.lines.append(Line(text, line, self.modules) if isinstance(line, str) else line)
        if len(text) > limits.GAME_LINE_BYTES:
            self._note("truck-long-line", f"the game cuts a line after {limits.GAME_LINE_BYTES:,} bytes")
        if self.notes:
            self._report(number)

    def resolve(self) -> None:
        work = (len(self.rows) + self.nodes) * len(self.named_modules)
        enforce(work, limits.MAX_MODULE_WORK, "rows and nodes, counted once for each module")
        numbering = Numbering(self.rows, self.root)
        for row in self.rows:
            numbering.set_referrer(row)
            numbering.resolve(row, self.notes)
            if self.notes:
                row.dangling = True
                self._report(row.line)

    def _note(self, code: str, message: str) -> None:
        self.notes.append((code, message))

    def _report(self, number: int) -> None:
        for code, message, *subject in self.notes:
            report = self.diagnostics.error if code in ERRORS else self.diagnostics.warning
            report(code, Place(self.file, number), message, subject=subject[0] if subject else None)
        self.notes.clear()

    def _data(self, text: str) -> Row | str:
        kind = SECTION_KINDS.get(self.section or "")
        if kind is None:
            if self.section is None and not self._misspelt(text, "ignores it"):
                self._note("truck-ignored-line", "no section is open here, so the game ignores this line")
            return DATA
        row = self._row(kind, text)
        if not text[0].isdigit() and self._looks_wrong(kind, row, text):
            self._misspelt(text, f"reads it as a row of {self.section}")
        if kind is rows.Minimass and row is not DATA:
            self.section = None
        return row

    def _looks_wrong(self, kind: type[Row], row: Row | str, text: str) -> bool:
        """Return whether a line that starts with a word might be a keyword gone wrong."""
        if kind is rows.Help and text.strip().replace("_", "").isalnum():
            # Any word may be its material, and would swallow the next section in silence.
            meant = closest(text.strip().lower(), keywords.SPELLINGS)
            return bool(meant and is_typo(text.strip(), meant))
        if kind in (rows.Description, rows.Help) or not (word := _LEADING_WORD.match(text)):
            return False
        placed = syntax_of(kind).schema.placed
        wants_node = bool(placed and placed[0].refers)
        return row is DATA or bool(self.notes) or (wants_node and word[1] not in self.names)

    def _misspelt(self, text: str, effect: str) -> bool:
        if not (word := _LEADING_WORD.match(text)) or self.suggestions >= _MAX_SUGGESTIONS:
            return False
        self.suggestions += 1
        if keyword := keywords.SPELLINGS.get(word[1].lower()):
            cause = "needs its arguments" if keyword in keywords.WITH_ARGUMENTS else "must stand alone"
            message = f"{keyword} {cause} on its line, so the game {effect}"
        elif keyword := closest(word[1].lower(), keywords.SPELLINGS):
            message = f"{quoted(word[1])} is no keyword, so the game {effect}{hint(keyword)}"
        else:
            return False
        self.notes.clear()
        place = Place(self.file, self.number)
        self.diagnostics.error("truck-misspelt-keyword", place, message, subject=word[1], suggestion=keyword)
        return True

    def _keyword(self, text: str, keyword: str) -> Row | str:
        if self.section in keywords.TEXT_BLOCKS and keyword not in keywords.ENDS:
            if keyword in keywords.WITH_ARGUMENTS:
                message = f"this is taken as text, but the game may act on {keyword} even in a {self.section}"
                self._note("truck-keyword-in-text", message)
                return self._data(text)
            self._note("truck-keyword-in-text", f"the game acts on {keyword} even in a {self.section} block")
        if keyword in keywords.SWITCHES and not self._switch(text, keyword):
            return keyword if keyword == "end_section" or module_names(text) else DATA
        if keyword in _CLOSE_IF_READ and syntax_of(INLINE_KINDS[keyword]).read(text, []) is None:
            return self._row(INLINE_KINDS[keyword], text)
        if keyword in keywords.BOUNDARIES:
            self.section = keywords.section_after(keyword)
            self.groups = ()
        if keyword in keywords.ENDS or keyword in ("section", "camerarail"):
            self.owners.pop((rows.Submesh, self.root), None)
        if keyword in keywords.OBSOLETE:
            message = f"{keyword} is obsolete and opens no section; its rows go to the section before it"
            self._note("truck-obsolete-keyword", message)
        if keyword in INLINE_KINDS:
            return self._row(INLINE_KINDS[keyword], text)
        if kind := DIRECTIVES.get(keyword):
            if (values := syntax_of(kind).read(text, self.notes)) is None:
                return DATA
            self._check_names(*values.values())
            self.defaults = kind(**values).applied(self.defaults)
        return keyword

    def _switch(self, text: str, keyword: str) -> bool:
        """Enter other modules. Return False if the game ignores the line."""
        names = module_names(text) if keyword == "section" else []
        if keyword == "section" and not names:
            self._note("truck-short-row", "section needs a version and a name; the game skips it")
            return False
        modules = tuple(map(self._module, names)) or (self.root,)
        if modules == self.modules:
            cause = "this module is open already" if names else "no module is open"
            self._note("truck-ignored-line", f"{cause}, so the game ignores this {keyword}")
            return False
        if len(names) > 1:
            message = f"the block belongs to each of its {len(names)} names here"
            self._note("truck-shared-section", f"{message}, but the game knows only {quoted(names[0])}")
        self.modules = modules
        return True

    def _module(self, name: str) -> Module:
        if name not in self.named_modules:
            self.named_modules[name] = Module(name)
            enforce(len(self.named_modules), limits.MAX_MODULES, "modules", self.number)
        return self.named_modules[name]

    def _row(self, kind: type[Row], text: str) -> Row | str:
        values = syntax_of(kind).read(text, self.notes)
        if values is None:
            return DATA
        row = kind(
            **values, presets=self.defaults.presets, modules=self.modules, line=self.number, source=text
        )
        if not kind.INLINE and kind is not rows.Description:
            row.groups = self.groups
        if kind is rows.Beam:
            self._grow(beams=1)
        elif not self._admit(row):
            return DATA
        self.rows.append(row)
        return row

    def _admit(self, row: Row) -> bool:
        """Apply the rules of a row's kind, such as its owner and the limits.

        Return False if it is dropped.
        """
        if row.OWNER:
            row.owner = self.owners.get(self._owner_key(row.OWNER, self.modules[0]))
            if row.owner is None:
                message = f"the game drops this {row.KEYWORD} row, as it follows no {row.OWNER.KEYWORD}"
                self._note("truck-no-owner", message)
            return row.owner is not None
        match row:
            case rows.Node():
                return self._admit_node(row)
            case rows.AnyWheel():
                if row.rays < 1:
                    self._note("truck-bad-rays", f"a wheel cannot have {row.rays} rays, so it is left out")
                    return False
                enforce(row.rays, limits.MAX_RAYS, "rays in a wheel", self.number)
                self._grow(numbered=2 * row.RINGS * row.rays, beams=(row.BEAMS_PER_RAY + 1) * row.rays)
            case rows.Cinecam():
                self._grow(numbered=1, beams=8)
            case rows.Member():
                self._grow(beams=1)
            case rows.Prop() | rows.Flexbody() | rows.Submesh() | rows.CameraRail():
                self.owners.update({self._owner_key(type(row), module): row for module in self.modules})
            case rows.Globals():
                self._check_names(row.material)
            case rows.SectionConfig():
                self._module(row.name)
        return True

    def _owner_key(self, kind: type[Row], module: Module) -> tuple[type[Row], Module]:
        return kind, self.root if kind is rows.Submesh else module  # a submesh ends with its block

    def _admit_node(self, node: rows.Node) -> bool:
        if isinstance(node, rows.NamedNode):
            if node.name in self.names:
                self._note("truck-duplicate-node", f"the game drops this second node {quoted(node.name)}")
                return False
            self.names.add(node.name)
        elif node.number != self.numbered:
            node.misnumbered = True
            message = f"this node must have the number {self.numbered}, not {node.number}"
            self._note(
                "truck-misnumbered-node", f"{message}; the game spawns it, but nothing can refer to it"
            )
        elif self.names:
            message = "the game mixes up references to numbered nodes that come after named ones"
            self._note("truck-node-order", message)
        if node.load_weight and "l" not in node.options:
            self._note("truck-unknown-option", "the game ignores a load weight without the option l")
        self._grow(numbered=not node.misnumbered, unnumbered=node.misnumbered, beams=node.is_hook)
        return True

    def _check_names(self, *values: object) -> None:
        longest = max((len(value) for value in values if isinstance(value, str)), default=0)
        enforce(longest, limits.MAX_NAME_LENGTH, "characters in a group's or a material's name", self.number)

    def _grow(self, *, beams: int, numbered: int = 0, unnumbered: int = 0) -> None:
        self.numbered += numbered
        self.nodes += numbered + unnumbered
        self.beams += beams
        if self.nodes > limits.MAX_NODES or self.beams > limits.MAX_BEAMS:
            enforce(self.nodes, limits.MAX_NODES, "nodes, generated ones included", self.number)
            enforce(self.beams, limits.MAX_BEAMS, "beams, generated ones included", self.number)
