"""The editor's features for a scenery."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from loaderd.formats.interface import Files
from loaderd.formats.language import Completion, Hover, Language, Location, Symbol, Text, start_of
from loaderd.formats.maszyna.language import paths
from loaderd.formats.maszyna.language.cursor import Cursor, indexes_of
from loaderd.formats.maszyna.language.glossary import FILE, INCLUDE
from loaderd.formats.maszyna.language.mentions import (
    PLACEHOLDER,
    TARGET,
    Mention,
    arguments_in,
    calls_at,
    fields_in,
    filled,
    mentions_of,
    starting_on,
)
from loaderd.formats.maszyna.language.renaming import Renaming
from loaderd.formats.maszyna.language.statements import (
    DIRECTIVES,
    HEADERS,
    STARTS,
    Word,
    Written,
    statements,
    statements_on,
)
from loaderd.formats.maszyna.link import root_of
from loaderd.formats.maszyna.resolve.references import NAMED
from loaderd.formats.maszyna.resolve.tables import noun_of
from loaderd.formats.maszyna.text import decode
from loaderd.formats.maszyna.twin import codec_for
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.spans import Span

MOST_CALLS_FOR_A_GLANCE = 10  # The includes of a template nearly always lead to the same lines.
MOST_CALLS_FOR_USES = 1000
MOST_SHOWN = 5
MOST_OUTLINED = 20_000  # statements


class SceneryLanguage(Language):
    SUFFIXES = paths.SUFFIXES

    def reads(self, path: Path) -> bool:
        return super().reads(path) and codec_for(path.as_posix()) is not None

    def decode(self, data: bytes) -> str:
        return decode(data, within=data)

    def root_of(self, path: Path) -> Path:
        return root_of(path)

    def entries(self, files: Files, path: Path) -> list[Path]:
        return [path] if path.suffix.lower() == ".scn" else paths.sceneries_with(files, path) or [path]

    def locate(self, text: Text, diagnostic: Diagnostic) -> list[Location]:
        """A diagnostic has the line of its word or of its statement. An argument at fault is marked too."""
        line, subject = diagnostic.line, _plain(diagnostic.subject or "")
        around = (starting_on(text, line) or statements_on(text, line)) if subject else []
        for call in calls_at(self.project, diagnostic.file, diagnostic.included_from) if around else ():
            words = [word for each in around for word in each.words if word.span.line >= line]
            found = [
                (word.text, word.span)
                for word in words
                if subject in (_plain(word.text), _plain(filled(word.text, call)))
            ]
            # Where there is doubt, a use is the likelier. It may be one of the targets in a word.
            if len(found) != 1 or any(not TARGET.fullmatch(word.text) for word in words):
                fields = (field for each in around for field in fields_in(text, each) if not field.defines)
                uses = (each for field in fields for each in mentions_of(text, field, call))
                found[:0] = [
                    (each.written, each.location.span) for each in uses if _plain(each.name) == subject
                ]
            for written, span in found[:1]:
                given = list(arguments_in(written, call)) if PLACEHOLDER.fullmatch(written) else []
                return [Location(text, span), *(each.location for each in given[-1:])]
        return super().locate(text, diagnostic)

    def hover(self, cursor: Location) -> Hover | None:
        at = Cursor(self.project, cursor)
        if not (at.statement and at.word):
            return None
        subject, form = _subject_of(at.statement), at.statement.form
        if at.word == at.statement.words[0] and form:
            names = dict.fromkeys(
                each.name for each in fields_in(at.text, at.statement) if each.name.strip("_")
            )
            return Hover(at.word.span, [f"{subject}: {', '.join(names).replace('_', ' ')}".rstrip(": ")])
        if not at.field or not (label := at.field.label(form)):
            return None
        lines = [f"{subject}: {label}"]
        if at.is_argument:
            made = (f"{_subject_of(each)}: {field.label(each.form)}" for _, each, field, _ in at.made(1))
            lines += _first_few(made)
        elif PLACEHOLDER.search(at.word.text):
            values = (filled(at.word.text, call) for call in at.calls(MOST_SHOWN + 1) if call)
            lines += _first_few(f"= {value}" for value in values)
        return Hover(at.word.span, lines)

    def definitions(self, cursor: Location) -> list[Location]:
        """A name that a template makes is defined there, and by the include's argument."""
        at = Cursor(self.project, cursor)
        mentions, found = at.mentions(MOST_CALLS_FOR_A_GLANCE), []
        wants_arguments = not (at.is_argument or any(each.call for each in mentions))
        for mention in {each.id: each for each in mentions}.values():
            if mention.is_file:
                found += [start_of(self.project.text(path)) for path in self._file(mention)]
                continue
            for index in at.indexes:
                for each in index.definitions(mention.id):
                    found.append(each.location)
                    if wants_arguments:
                        found += [argument.location for argument in arguments_in(each.written, each.call)]
        return found

    def references(self, cursor: Location) -> list[Location]:
        at = Cursor(self.project, cursor)
        mentions = at.mentions(MOST_CALLS_FOR_USES)
        if mentions and all(each.is_file for each in mentions):
            return list(self._users_of(mentions[0]))
        ids, found = {each.id for each in mentions if not each.is_file}, []
        for index in at.indexes if ids else ():
            for each in (*index.uses(ids), *(firer for id in ids for firer in index.firers(id))):
                found.append(each.location)
                if PLACEHOLDER.fullmatch(each.written):  # The include is what names it.
                    found += [argument.location for argument in arguments_in(each.written, each.call)]
        return found

    def completions(self, cursor: Location) -> Iterator[Completion]:
        at = Cursor(self.project, cursor, is_typing=True)
        if not (at.statement and at.word):
            return
        span, form = at.word.span, at.statement.form
        if at.word == at.statement.words[0]:
            yield from (Completion(each, "keyword", span) for each in (*STARTS, *DIRECTIVES))
            return
        keywords = at.field.keywords if at.field else []
        ending = "end" if at.statement.keyword == "include" else form.terminator if form else ""
        yield from (Completion(each, "keyword", span) for each in (*keywords, ending) if each)
        for kind in at.field.kinds if at.field and not at.field.defines else ():
            if kind.startswith(FILE):
                typed = at.text.line(span.line)[span.start : at.span.start]
                files = self.project.files(at.text.path)
                yield from paths.path_completions(files, at.text.path, kind, typed, span)
            else:
                yield from self._names(at, kind, _target_at(at.word, at.span))

    def outline(self, text: Text) -> list[Symbol]:
        symbols = []
        for statement in islice(statements(text), MOST_OUTLINED):
            last, subject = statement.words[-1].span.line, _subject_of(statement)
            location = Location(text, statement.words[0].span)
            if subject == "include":
                name = " ".join(word.text for word in statement.body[:2]).strip()
                symbols.append(Symbol(name or subject, "file", subject, location, last))
            elif subject in ("trainset", "firstinit"):
                name = " ".join(word.text for word in statement.words[:3])
                symbols.append(Symbol(name, "section", "", location, last))
            else:
                symbols += [
                    _symbol(each, each.written, subject, last) for each in _defined_by(text, statement)
                ]
        return symbols

    def symbols(self, text: Text, query: str) -> Iterator[Symbol]:
        for index in indexes_of(self.project, text.path):
            names = [(kind, name) for kind in (*NAMED, "dynamic") for name in index.names(kind)]
            matches = [each for each in names if query in each[1].lower()]
            for kind, name in sorted(matches, key=lambda match: len(match[1])):
                for each in index.definitions(f"{kind}:{name}"):
                    yield _symbol(each, name, noun_of(kind))

    def renamed(self, cursor: Location, name: str) -> dict[Location, str]:
        return Renaming(self.project, Cursor(self.project, cursor), name).edits()

    def _names(self, at: Cursor, kind: str, span: Span) -> Iterator[Completion]:
        for statement in islice(statements(at.text), MOST_OUTLINED) if "(p" in at.text.source else ():
            for each in _defined_by(at.text, statement):
                if each.kind == kind and PLACEHOLDER.search(each.written):
                    yield Completion(each.written, "name", span, noun_of(kind))
        typed = at.text.line(span.line)[span.start : at.span.start].lower()
        for index in at.indexes:
            names = (name for name in index.names(kind) if name.lower().startswith(typed))
            yield from (Completion(name, "name", span, noun_of(kind)) for name in names)

    def _file(self, mention: Mention) -> list[Path]:
        user = mention.location.text.path
        path = paths.file_named(self.project.files(user), user, mention.kind, mention.name)
        return [path] if path else []

    def _users_of(self, file: Mention) -> Iterator[Location]:
        """No record says where a file is named, so this searches the text."""
        user = file.location.text.path
        entries, wanted = self.entries(self.project.files(user), user), self._file(file)
        for each in paths.written_out(self.project, entries, [_stem(file)]):
            if each.kind == file.kind and _stem(each) == _stem(file) and self._file(each) == wanted:
                yield each.location


def _defined_by(text: Text, statement: Written) -> list[Mention]:
    header = Written(statement.words[: max(HEADERS.values())])
    if statement.keyword == "node" and [word.folded for word in header.words[3:4]] == ["none"]:
        return []  # as most are
    mentions = (each for field in fields_in(text, header) for each in mentions_of(text, field, ()))
    return [each for each in mentions if each.defines and each.written.strip()]


def _stem(file: Mention) -> str:
    name = _plain(file.name).rpartition("/")[2]
    return name if file.kind == INCLUDE else name.partition(".")[0]


def _plain(word: str) -> str:
    return word.lower().replace("\\", "/")


def _subject_of(statement: Written) -> str:
    form = statement.form
    return (
        f"{form.keyword} event"
        if form and form.header == "event"
        else form.keyword
        if form
        else statement.keyword
    )


def _symbol(mention: Mention, name: str, detail: str, last_line: int = 0) -> Symbol:
    if mention.kind == "event":
        return Symbol(name, "event", detail, mention.location, last_line)
    return Symbol(
        name, "value" if mention.kind == "memcell" else "object", detail, mention.location, last_line
    )


def _target_at(word: Word, cursor: Span) -> Span:
    """Return the one of an event's targets that is being typed."""
    start = word.span.start
    spans = (
        Span(cursor.line, start + each.start(), start + each.end()) for each in TARGET.finditer(word.text)
    )
    return word.span if word.is_quoted else next((each for each in spans if each.holds(cursor)), cursor)


def _first_few(lines: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(lines))
    return distinct[:MOST_SHOWN] + ["..."] * (len(distinct) > MOST_SHOWN)
