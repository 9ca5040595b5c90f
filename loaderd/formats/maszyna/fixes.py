"""The fixes for sceneries and `.fiz` files."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from loaderd.formats.maszyna.problems import KNOWN_WORDS, TERMINATORS
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.edits import Edit, Fix, commenting, is_typo, respelling
from loaderd.scene.spans import Span, words_on

_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|-?\([pP]\d++\)"
NUMBER = re.compile(_NUMBER)
NUMBERS = re.compile(rf"(?:(?:{_NUMBER}),)++(?:{_NUMBER})?")  # each followed by a comma, but maybe the last
DECIMAL_COMMA = re.compile(r"[-+]?\d++,\d++(?:[eE][-+]?\d++)?")
FIZ_SIZE = re.compile(r"(?<= )(?:[LWH]|[AB]d)=\d++(,)\d++(?!\S)")

STATEMENTS = KNOWN_WORDS["unknown-word"]
OPENERS = ("node", "event", "include")
WITHOUT_FIELDS = ("firstinit", "group", *(word for word in STATEMENTS if word.startswith("end")))
VERTEX_NUMBERS = 8
MAX_STATEMENT_LINES = 20_000
MAX_HEADING_LINES = 5


class Word(NamedTuple):
    text: str  # in lower case
    span: Span


def find_fixes(lines: Sequence[str], diagnostics: Sequence[Diagnostic]) -> Iterator[Fix]:
    for diagnostic in diagnostics:
        if (fixer := FIXERS.get(diagnostic.code)) and (fix := fixer(lines, diagnostic)):
            yield fix


def find_parameter_fixes(file: str, lines: Sequence[str], diagnostics: Sequence[Diagnostic]) -> Iterator[Fix]:
    """A template's line is reported once, so the same parameter is mended in all its includes here."""
    done = set()
    for diagnostic in diagnostics:
        if diagnostic.code != "bad-number" or not DECIMAL_COMMA.fullmatch(
            subject := diagnostic.subject or ""
        ):
            continue
        for site in (site for site in diagnostic.included_from if site.file == file):
            given = [word.text for word in _words(lines, site.line)]
            if given[:1] != ["include"] or subject.lower() not in given[2:]:
                continue
            if (template := given[1], place := given.index(subject.lower(), 2)) not in done:
                done.add((template, place))
                edits = tuple(map(_without_commas, _decimal_commas_at(lines, template, place)))
                title = f"Write decimal points in parameter {place - 1} of this template's includes"
                yield Fix(title, diagnostic, edits, given.count(subject.lower()) == 1)


def _decimal_commas_at(lines: Sequence[str], template: str, place: int) -> Iterator[Word]:
    for number, line in enumerate(lines, 1):
        words = _words(lines, number) if "," in line else []
        is_use = len(words) > place and [word.text for word in words[:2]] == ["include", template]
        if is_use and DECIMAL_COMMA.fullmatch(words[place].text):
            yield words[place]


def _words(lines: Sequence[str], number: int) -> list[Word]:
    """A word in quotes is left out of every fix by keeping its quotes."""
    line = lines[number - 1] if 0 < number <= len(lines) else ""
    return [Word(line[span.start : span.end].lower(), span) for _, span in words_on(line, number)]


def _statement(lines: Sequence[str], first: int) -> Iterator[Word]:
    """Yield the words from a line on, up to the next line that starts a node, an event or an include."""
    for number in range(first, min(first + MAX_STATEMENT_LINES, len(lines)) + 1):
        words = _words(lines, number)
        if number > first and words and words[0].text in OPENERS:
            return
        yield from words


def _subjects(words: Iterator[Word] | list[Word], diagnostic: Diagnostic) -> list[Word]:
    return [word for word in words if word.text == (diagnostic.subject or "").lower()]


def _without_commas(word: Word) -> Edit:
    is_decimal = DECIMAL_COMMA.fullmatch(word.text)
    return Edit(word.span, word.text.replace(",", "." if is_decimal else " ").rstrip())


def _number(lines: Sequence[str], diagnostic: Diagnostic) -> Fix | None:
    """A name or a text may look like a number. But where the count fits, each such word was reported."""
    alike = [word for word in _words(lines, diagnostic.line) if NUMBERS.fullmatch(word.text)]
    if not (subjects := _subjects(alike, diagnostic)):
        return None
    are_all_bad = diagnostic.count % len(alike) == 0
    edits = tuple(map(_without_commas, alike if are_all_bad else subjects))
    title = "Write a decimal point" if DECIMAL_COMMA.fullmatch(subjects[0].text) else "Separate with spaces"
    return Fix(title, diagnostic, edits, are_all_bad or len(subjects) == 1)


def _shape(lines: Sequence[str], diagnostic: Diagnostic) -> Fix | None:
    """The commas are separators for certain if every vertex then has all its numbers, and no more."""
    words = _statement(lines, diagnostic.line)
    header = [word.text for word in islice(words, 5)]
    if header[:1] != ["node"] or header[-1] not in TERMINATORS:
        return None
    body = list(takewhile(lambda word: word.text != TERMINATORS[header[-1]], words))
    joined = [word for word in body if NUMBERS.fullmatch(word.text)]
    if header[-1].startswith("line"):
        is_certain = not any(DECIMAL_COMMA.fullmatch(word.text) for word in joined)
    else:
        texts = [word.text for word in body]
        material = texts.index("endmaterial") + 2 if "endmaterial" in texts else 1
        vertices = " ".join(texts[material:]).replace(",", " ").split(" end ")
        is_certain = all(len(vertex.split()) == VERTEX_NUMBERS for vertex in vertices)
    edits = tuple(Edit(word.span, word.text.replace(",", " ").rstrip()) for word in joined)
    return Fix("Separate this shape's numbers with spaces", diagnostic, edits, is_certain) if edits else None


def _keyword(lines: Sequence[str], diagnostic: Diagnostic) -> Fix | None:
    found, meant = _subjects(_statement(lines, diagnostic.line), diagnostic), diagnostic.suggestion
    if not found or not meant:
        return None
    is_certain = len(found) == 1 and is_typo(found[0].text, meant, KNOWN_WORDS.get(diagnostic.code, ()))
    return respelling(diagnostic, found[-1].span, meant, is_certain=is_certain)


def _name(lines: Sequence[str], diagnostic: Diagnostic) -> Fix | None:
    """One word may list several names, as in `north|south`."""
    names = (
        Word(name[0], Span(span.line, span.start + name.start(), span.start + name.end()))
        for text, span in _statement(lines, diagnostic.line)
        for name in re.finditer(r"[^|]+", text)
    )
    found, meant = _subjects(names, diagnostic), diagnostic.suggestion
    return respelling(diagnostic, found[-1].span, meant, is_certain=False) if found and meant else None


def _unknown_word(lines: Sequence[str], diagnostic: Diagnostic) -> Fix | None:
    words, meant = _words(lines, diagnostic.line), diagnostic.suggestion
    is_field = diagnostic.cause and not _follows_an_end(lines, diagnostic.line)  # of a misspelt keyword
    if is_field or not (found := _subjects(words, diagnostic)):
        return None
    if meant and _fields_fit(meant, [word.text for word in words[words.index(found[0]) + 1 :]]):
        is_certain = is_typo(found[0].text, meant, STATEMENTS)
        return respelling(diagnostic, found[0].span, meant, is_certain=is_certain)
    if found[0] == words[0] and (heading := _heading(lines, diagnostic.line)):
        return commenting(
            diagnostic, lines, heading, "// ", is_certain=not meant or _is_plural(found[0].text, meant)
        )
    return respelling(diagnostic, found[0].span, meant, is_certain=False) if meant else None


def _is_plural(word: str, keyword: str) -> bool:
    return word.rstrip(":") == f"{keyword}s"


def _fields_fit(keyword: str, fields: list[str]) -> bool:
    """Tell a misspelt `event` from a heading such as `Events`, by what follows on its line."""
    if keyword in WITHOUT_FIELDS:
        return not fields or fields[0] in STATEMENTS
    if keyword == "event":
        return len(fields) > 1 and fields[1] in KNOWN_WORDS["unknown-event"]
    terminator = "end" if keyword == "include" else TERMINATORS.get(keyword)
    return terminator in fields or sum(NUMBER.fullmatch(field) is not None for field in fields) > 1


def _follows_an_end(lines: Sequence[str], line: int) -> bool:
    above = (_words(lines, number) for number in range(line - 1, 0, -1))
    return any(word.text.startswith("end") for word in next(filter(None, above), [])[-1:])


def _heading(lines: Sequence[str], first: int) -> list[int]:
    """Return the lines from here to the next statement, if they are prose that the game skips whole."""
    heading: list[int] = []
    for number in range(first, len(lines) + 1):
        words = [word.text for word in _words(lines, number)]
        if words and words[0] in STATEMENTS:
            break
        numbers = sum(NUMBER.fullmatch(word) is not None for word in words)
        has_fields = numbers > 1 or 0 < numbers == len(words)
        has_keyword = any(word in STATEMENTS or word.startswith("end") for word in words)
        has_syntax = any(mark in lines[number - 1] for mark in ("/*", "*/", '"', "(p"))
        if has_fields or has_keyword or has_syntax or len(heading) > MAX_HEADING_LINES:
            return []
        heading += [number] if words else []
    return heading


def _terminator(lines: Sequence[str], diagnostic: Diagnostic) -> Fix | None:
    """It must be the last word before the next statement, as a name may be close to a terminator too."""
    meant = TERMINATORS.get((diagnostic.subject or "").lower())
    words = list(takewhile(lambda word: word.text != meant, _statement(lines, diagnostic.line)))
    own = words[:1] + list(takewhile(lambda word: word.text not in STATEMENTS, words[1:]))
    if meant and len(own) > 1 and is_typo(own[-1].text, meant):
        return respelling(diagnostic, own[-1].span, meant, is_certain=True)
    return None


def _include_end(lines: Sequence[str], diagnostic: Diagnostic) -> Fix | None:
    found = _subjects(_statement(lines, diagnostic.line), diagnostic)
    return respelling(diagnostic, found[0].span, "end", is_certain=len(found) == 1) if found else None


def _fiz_size(lines: Sequence[str], diagnostic: Diagnostic) -> Fix | None:
    sizes = FIZ_SIZE.finditer(lines[diagnostic.line - 1])
    edits = tuple(Edit(Span(diagnostic.line, *size.span(1)), ".") for size in sizes)
    return Fix("Write a decimal point", diagnostic, edits, True) if edits else None


FIXERS: dict[str, Callable[[Sequence[str], Diagnostic], Fix | None]] = {
    "bad-number": _number,
    "commas-in-shape": _shape,
    "unknown-word": _unknown_word,
    **dict.fromkeys(("unknown-node", "unknown-event", "unknown-option", "unknown-track-kind"), _keyword),
    "unfinished": _terminator,
    "include-end-case": _include_end,
    "undefined-name": _name,
    "fiz-bad-value": _fiz_size,
}
