"""The words that define or use a name, with what includes put in the place of their placeholders."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from loaderd.formats.language import Location, Project, Text, kept_with_text
from loaderd.formats.maszyna.grammar.events import trigger_of
from loaderd.formats.maszyna.language.fields import NO_NAME, Field, fields_of
from loaderd.formats.maszyna.language.glossary import FILE
from loaderd.formats.maszyna.language.statements import Word, Written, fold, statements_on
from loaderd.formats.maszyna.resolve.references import VISIBLE_KINDS
from loaderd.scene.diagnostics import Place, Site
from loaderd.scene.spans import Span

PLACEHOLDER = re.compile(r"\(p([0-9]{1,4})\)", re.IGNORECASE)
TARGET = re.compile(r"[^|,]+")
TRAINSET = re.compile(r"(?<![^\s;])(end)?trainset(?![^\s;])", re.IGNORECASE)
MAX_CALLS = 64  # that one chain of lines can stand for


class Argument(NamedTuple):
    location: Location
    written: str
    call: "Call"  # of the file that it stands in


Call = tuple[Argument, ...]  # the parameters that a file is read with


class Mention(NamedTuple):
    kind: str
    name: str
    location: Location
    written: str  # with its placeholders
    call: Call
    defines: bool

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name}"

    @property
    def is_file(self) -> bool:
        return self.kind.startswith(FILE)


def filled(written: str, call: Call) -> str:
    def value(match: re.Match[str]) -> str:
        argument = argument_for(match, call)
        return filled(argument.written, argument.call) if argument else "none"

    return PLACEHOLDER.sub(value, written) if call else written


def argument_for(placeholder: re.Match[str], call: Call) -> Argument | None:
    number = int(placeholder[1])
    return call[number - 1] if 0 < number <= len(call) else None


def arguments_in(written: str, call: Call) -> Iterator[Argument]:
    """Yield the arguments that a word is made of, and those that they are made of in turn."""
    for placeholder in PLACEHOLDER.finditer(written):
        if argument := argument_for(placeholder, call):
            yield argument
            yield from arguments_in(argument.written, argument.call)


def call_of(text: Text, include: Written, outer: Call) -> Call:
    """An include without parameters hands on its own."""
    return tuple(Argument(Location(text, word.span), word.text, outer) for word in include.body[1:]) or outer


def calls_at(project: Project, file: str, chain: Sequence[Site]) -> list[Call]:
    """Return what a file is read with. There are several if one line includes it more than once."""
    if not chain:
        return [()]
    site, text = chain[0], project.text(chain[0].file)
    includes = [each for each in starting_on(text, site.line) if each.keyword == "include" and each.body]
    name = Path(file).name.lower()
    likely = [each for each in includes if each.body[0].text.lower().endswith(name)] or includes
    outers = calls_at(project, site.file, chain[1:])
    return [call_of(text, each, outer) for outer in outers for each in likely][:MAX_CALLS] or [()]


def starting_on(text: Text, line: int) -> list[Written]:
    return [each for each in statements_on(text, line) if each.words[0].span.line == line]


def mentions_at(project: Project, place: Place) -> Iterator[Mention]:
    text = project.text(place.file)
    for call in calls_at(project, place.file, place.included_from):
        for each in _fields_on(text, place.line):
            yield from mentions_of(text, each, call)


@kept_with_text
def _fields_on(text: Text, line: int) -> list[Field]:
    return [
        each for statement in starting_on(text, line) for each in fields_in(text, statement) if each.kinds
    ]


def fields_in(text: Text, statement: Written) -> list[Field]:
    form = statement.form
    fields = fields_of(
        statement, bool(form and form.keyword == "dynamic" and _is_in_trainset(text, statement))
    )
    for each in fields if form and form.keyword == "visible" else ():
        each.kinds = list(VISIBLE_KINDS) if each.name == "targets" else each.kinds
    return fields


def _is_in_trainset(text: Text, statement: Written) -> bool:
    start = statement.words[0].span
    for number in range(start.line, 0, -1):
        line = text.line(number)[: start.start if number == start.line else None].partition("//")[0]
        if ends := TRAINSET.findall(line):
            return not ends[-1]
    return False


def mentions_of(text: Text, field: Field, call: Call) -> Iterator[Mention]:
    """An event such as `west:event1` mentions its track too."""
    is_list = field.name == "targets"
    for piece in _pieces(field.word) if is_list else [field.word]:
        value, location = filled(piece.text, call), Location(text, piece.span)
        for kind in field.kinds:
            keeps_case = kind.startswith(FILE) or (piece.is_quoted and kind != "event" and not is_list)
            for name in TARGET.findall(value) if is_list else [value]:
                name = name if keeps_case else fold(name)
                if name in NO_NAME:
                    continue
                mention = Mention(kind, name, location, piece.text, call, field.defines)
                yield from _with_section(mention) if kind == "track" and field.defines else [mention]
                if kind == "event" and (trigger := trigger_of(name)):
                    owner_kind, _, owner = trigger.record.partition(":")
                    yield _start_of(mention, len(name) - len(owner))._replace(kind=owner_kind, defines=False)


def _with_section(track: Mention) -> Iterator[Mention]:
    """In `name@section`, the game cuts one character too many off the name."""
    name, at, section = track.name.partition("@")
    if at:
        yield track._replace(kind="isolated", name=section, defines=False)
    yield track._replace(name=name[:-1]) if at else track


def _start_of(mention: Mention, rest: int) -> Mention:
    """Leave out the last characters of a name. If they come from a parameter, the word stays whole."""
    (text, span), name = mention.location, mention.name[:-rest]
    if fold(text.at(span)[-rest:]) != mention.name[-rest:]:
        return mention._replace(name=name)
    location = Location(text, Span(span.line, span.start, span.end - rest))
    return mention._replace(name=name, location=location, written=mention.written[:-rest])


def _pieces(word: Word) -> list[Word]:
    if word.is_quoted:
        return [word]
    line, start = word.span.line, word.span.start
    return [
        Word(match[0], Span(line, start + match.start(), start + match.end()))
        for match in TARGET.finditer(word.text)
    ]
