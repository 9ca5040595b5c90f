"""Turns a document's lines into bytes.

Edits only put rows in their places. The writer follows the game's state down the lines, and adds
or amends a keyword, directive or `;grp:` line wherever a row would otherwise be misread. It then
reads its own output, and refuses it unless every row comes back as it should.
"""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.directives import DIRECTIVES, SETTERS, Defaults, Directive, directives_for
from loaderd.formats.truck.errors import EditError
from loaderd.formats.truck.keywords import COMMENT, DATA, GROUP
from loaderd.formats.truck.layout import Layout, Line
from loaderd.formats.truck.numbering import Numbering
from loaderd.formats.truck.presets import MinimassPreset, Preset, Presets
from loaderd.formats.truck.reader import module_names, read, section_comment
from loaderd.formats.truck.rewrite import text_of
from loaderd.formats.truck.rows import Module, Row
from loaderd.formats.truck.selection import global_minimass
from loaderd.formats.truck.source import ending_of, scan
from loaderd.formats.truck.syntax.line import WORD, syntax_of
from loaderd.scene.diagnostics import Diagnostic, Diagnostics
from loaderd.scene.errors import LoadError

_CAREFUL_PASSES = 4


class Written(Struct):
    """`items` has, for each line of `data`, the row or the line that it was written for."""

    data: bytes
    items: list[Line | Row]
    reread: Layout
    diagnostics: list[Diagnostic]


def write(layout: Layout, file: str, *, tidy: bool = False) -> Written:
    """`tidy` gives every row the usual separators and the same line end. Raises `EditError`."""
    try:
        return _write(layout, file, tidy)
    except (LoadError, UnicodeError) as error:
        raise EditError(f"cannot write the truck: {error}") from None


def _write(layout: Layout, file: str, tidy: bool) -> Written:
    writer = _Writer(layout, tidy)
    for line in layout.lines:
        writer.feed(line)
    outputs = [output for slot in writer.slots for output in slot]
    for passes in range(_CAREFUL_PASSES + 2):
        written = _read_back(layout, outputs, writer.ending, file)
        # An edit may make the game read a line that it ignored before, so such a line is commented out.
        ignored = [
            pair for pair in zip(outputs, written.reread.lines, strict=True) if _is_ignored(pair[0].item)
        ]
        revived = [pair for pair in ignored if not _is_ignored(pair[1])]
        if not revived:
            break
        for output, _ in revived if passes < _CAREFUL_PASSES else ignored:
            output.text = f"; {output.text}"
            output.item = Line(output.text, COMMENT, output.item.modules)
    _verify(written, writer.substitutes)
    return written


def line_ending(lines: Iterable[Line | Row]) -> str:
    return next((end[-2:] for line in lines if (end := ending_of(line.source))), "\n")


def directive_in(line: Line) -> Directive | None:
    if (kind := DIRECTIVES.get(line.keyword)) is None:
        return None
    return kind(**syntax_of(kind).parse(line.source, []) or {}, source=line.source)


def _is_ignored(line: Line | Row) -> bool:
    return isinstance(line, Line) and line.keyword == DATA


class _Output(Struct):
    item: Line | Row
    text: str  # a new line has no end yet


class _Step(Struct):
    """Directives that were written together, the slot that holds their lines, and the state before."""

    directives: list[Directive]
    slot: list[_Output]
    before: Defaults


class _Writer:
    def __init__(self, layout: Layout, tidy: bool) -> None:
        self.layout = layout
        self.tidy = tidy
        self.rows = layout.rows()
        self.numbering = Numbering(self.rows, layout.modules[0])
        self.ending = line_ending(layout.lines)
        self.slots: list[list[_Output]] = []  # the output; a slot can be refilled later
        self.modules: tuple[Module, ...] = (layout.modules[0],)
        self.section: str | None = None
        self.defaults = Defaults()
        self.steps: list[_Step] = []
        self.unused_steps: dict[type[Directive], int] = {}  # no row has relied on these yet
        self.groups: tuple[str, ...] = ()
        self.unused_group: tuple[list[_Output], tuple[str, ...]] | None = None  # its slot, the groups before
        self.substitutes: dict[Row, Presets] = {}
        self._minimass: dict[tuple[Module, ...], set[float]] = {}

    def feed(self, line: Line | Row) -> None:
        if isinstance(line, Row):
            self._row(line)
            return
        if line.keyword in keywords.OPENERS:
            self._enter(line.modules)
        self._line(line)

    def _new(self, keyword: str, text: str = "") -> Line:
        return Line(text or keyword, keyword, self.modules)

    def _line(self, line: Line) -> None:
        if line.keyword in keywords.WITH_ARGUMENTS:
            self._leave_text()
        slot = [_Output(line, line.source)]
        self.slots.append(slot)
        if line.keyword in keywords.SWITCHES:
            names = [str(module.name) for module in line.modules]
            if line.keyword == "section" and module_names(line.source) != names:
                slot[0].text = _section_line(line.source, names) + ending_of(line.source)
            if line.modules == self.modules:
                return
            self.modules = line.modules
        self._follow(line.keyword)
        if line.keyword == GROUP:
            self.unused_group = slot, self.groups
            self.groups = keywords.groups_of(line.source)
        elif directive := directive_in(line):
            self.unused_steps[type(directive)] = len(self.steps)
            self.steps.append(_Step([directive], slot, self.defaults))
            self.defaults = directive.applied(self.defaults)

    def _follow(self, keyword: str) -> None:
        if keyword in keywords.BOUNDARIES:
            self.section = keywords.section_after(keyword)
            self.groups, self.unused_group = (), None

    def _leave_text(self) -> None:
        if self.section in keywords.TEXT_BLOCKS:
            self._line(self._new(f"end_{self.section}"))

    def _enter(self, modules: tuple[Module, ...]) -> None:
        if modules == self.modules:
            return
        self._leave_text()
        root = (self.layout.modules[0],)
        if self.modules != root:
            self._line(Line("end_section", "end_section", root))
        if modules != root:
            self._line(Line("section 0", "section", modules))

    def _row(self, row: Row) -> None:
        if isinstance(row.groups, str):
            raise EditError(f"cannot write {row}: its groups must be a tuple, like ({row.groups!r},)")
        self._enter(row.modules)
        if row.KEYWORD in keywords.WITH_ARGUMENTS:
            self._leave_text()
        elif not row.INLINE and self.section != row.KEYWORD:
            self._leave_text()
            self._line(self._new(row.KEYWORD))
        self.numbering.set_referrer(row)
        text = text_of(row, row.source, self.numbering)
        self.slots.append(self._saved_comment(row, row.source, text))
        if self.tidy and (tidied := syntax_of(type(row)).tidied(text)) != text:
            with suppress(EditError):  # Without its odd separators, the row would be a keyword.
                text = text_of(row, tidied, self.numbering)
        self._put_in_force(row)
        if not row.INLINE and not isinstance(row, rows.Description):
            self._group(tuple(row.groups))
        self.slots.append([_Output(row, text if self.tidy else text + ending_of(row.source))])
        if row.INLINE:
            self._follow(row.KEYWORD)
        elif isinstance(row, rows.Minimass):
            self.section = None

    def _saved_comment(self, row: Row, source: str, text: str) -> list[_Output]:
        """A trailing comment that would be misread in the new text moves to a line of its own."""
        comment = syntax_of(type(row)).comment(source)
        line = self._new(COMMENT, keywords.on_its_own(comment))
        return [] if comment in text else [_Output(line, line.source)]

    def _group(self, groups: tuple[str, ...]) -> None:
        if groups != self.groups:
            line = self._new(GROUP, GROUP + ", ".join(groups))
            if self.unused_group:
                slot, before = self.unused_group
                slot[:] = [_Output(line, line.source + ending_of(slot[0].text))] if before != groups else []
            else:
                self.slots.append([_Output(line, line.source)])
        self.groups, self.unused_group = groups, None

    def _put_in_force(self, row: Row) -> None:
        uses = row.uses
        if not uses or (row.presets == self.defaults.presets and not self.unused_steps):
            return
        for kind in SETTERS:
            if kind.KIND not in uses:
                continue
            wanted = self._wanted(row, kind.KIND)
            step = self.unused_steps.pop(kind, None)
            if kind.holds(self.defaults.presets, wanted):
                continue
            if step is None:
                step = len(self.steps)
                self.slots.append([])
                self.steps.append(_Step([], self.slots[-1], self.defaults))
            self._rewrite(step, kind, wanted, row)

    def _wanted(self, row: Row, kind: str) -> Preset:
        preset: Preset = getattr(row.presets, kind)
        if preset != MinimassPreset() or self.defaults.presets.minimass == preset:
            return preset
        step = self.unused_steps.get(DIRECTIVES["set_default_minimass"])
        if step is not None and self.steps[step].before.presets.minimass == preset:
            return preset
        # Nothing undoes set_default_minimass, so the value of the minimass section is written out.
        if row.modules not in self._minimass:
            everywhere = row.modules[0].name is None
            modules = self.layout.modules if everywhere else row.modules
            self._minimass[row.modules] = {global_minimass(self.rows, m).mass for m in modules}
        if len(masses := self._minimass[row.modules]) > 1:
            raise EditError(f"{row} follows set_default_minimass, and so cannot take each module's minimass")
        self.substitutes[row] = row.presets.having(MinimassPreset(*masses))
        return self.substitutes[row].minimass

    def _rewrite(self, index: int, kind: type[Directive], wanted: Preset, row: Row) -> None:
        step = self.steps[index]
        old = step.directives[-1] if step.directives else None
        source = old.source if old else ""
        if kind.holds(step.before.presets, wanted):
            step.directives = []
        elif directives := directives_for(kind, wanted, step.before, old):
            step.directives = directives
            directives[-1].source = source
        else:
            raise EditError(f"cannot write {row}: no {kind.KEYWORD} line gives {wanted!r}")
        texts = [text_of(directive, directive.source, self.numbering) for directive in step.directives]
        step.slot[:] = self._saved_comment(old, source, "".join(texts)) if old else []
        for directive, text in zip(step.directives, texts, strict=True):
            step.slot.append(_Output(self._new(directive.KEYWORD, text), text + ending_of(directive.source)))
        self.defaults = step.before
        for later in self.steps[index:]:
            later.before = self.defaults
            for directive in later.directives:
                self.defaults = directive.applied(self.defaults)


def _section_line(source: str, names: list[str]) -> str:
    keyword, version = WORD.findall(source)[:2]
    return f"{keyword} {version} {' '.join(names)} {section_comment(source)}".rstrip()


def _read_back(layout: Layout, outputs: list[_Output], ending: str, file: str) -> Written:
    texts = [
        output.text if output.text.endswith(("\n", "\r")) else output.text + ending for output in outputs
    ]
    if outputs and outputs[-1].item is layout.last_unended:
        texts[-1] = outputs[-1].text
    diagnostics = Diagnostics()
    data = layout.encoding.encode("".join(texts))
    reread = read(scan(data), file, diagnostics)
    if len(reread.lines) != len(outputs):
        raise EditError("cannot write the truck: a name holds a line break")
    return Written(data, [output.item for output in outputs], reread, list(diagnostics))


def _verify(written: Written, substitutes: dict[Row, Presets]) -> None:
    """Check all that `text_of` cannot, as it depends on the lines around a row."""
    originals = dict(zip(written.reread.lines, written.items, strict=True))
    for number, (got, row) in enumerate(originals.items(), 1):
        if not isinstance(row, Row):
            if isinstance(got, Row):
                raise EditError(f"cannot write the truck: {row.source!r} would become a row")
            continue
        if not isinstance(got, Row) or type(got) is not type(row):
            causes = (each.message for each in written.diagnostics if each.line == number)
            raise EditError(f"cannot write {row}: {next(causes, 'the game would not read it there')}")
        presets = substitutes.get(row, row.presets)
        pairs = [
            ("modules", [module.name for module in row.modules], [module.name for module in got.modules]),
            ("groups", tuple(row.groups), got.groups),
            ("owner", row.owner, got.owner and originals[got.owner]),
            *((f"{kind} preset", getattr(presets, kind), getattr(got.presets, kind)) for kind in row.uses),
        ]
        for what, wanted, found in pairs:
            if wanted != found:
                raise EditError(f"cannot write {row}: its {what} would be {found!r}, not {wanted!r}")
