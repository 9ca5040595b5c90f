"""Cuts a text into statements whose words know their columns, which those of a twin do not."""

import re
import string
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from loaderd.formats.language import Text, kept_with_text
from loaderd.formats.maszyna.grammar.forms import Form
from loaderd.formats.maszyna.grammar.statements import FORMS
from loaderd.formats.maszyna.text import QUOTE_OR_COMMENT
from loaderd.scene.spans import Span, words_on

HEADERS = {"node": 5, "event": 3}  # how many words, of which the last is the type
STARTS = (*HEADERS, "include")
DIRECTIVES = {keyword: form for (header, keyword), form in FORMS.items() if header == "directive"}
STARTING_LINE = re.compile(rf"[\s;]*(?:{'|'.join(STARTS)})[\s;]", re.IGNORECASE)
ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
MAX_LINES_BACK = 5000  # A statement that starts farther from the cursor is not understood.
MAX_WORDS = 50_000


class Word(NamedTuple):
    text: str  # without its quotes
    span: Span

    @property
    def folded(self) -> str:
        return fold(self.text)

    @property
    def is_quoted(self) -> bool:
        return len(self.text) < self.span.end - self.span.start


class Written(NamedTuple):
    """A statement. One that lacks its end stops where the next one starts."""

    words: list[Word]
    is_closed: bool = False  # whether its last word is its terminator

    @property
    def keyword(self) -> str:
        return self.words[0].folded

    @property
    def body(self) -> list[Word]:
        """The words between its keyword and its terminator."""
        return self.words[1 : -1 if self.is_closed else None]

    @property
    def form(self) -> Form | None:
        if size := HEADERS.get(self.keyword):
            type = self.words[size - 1].folded if len(self.words) >= size else ""
            return FORMS.get((self.keyword, type))  # type: ignore[arg-type]
        return DIRECTIVES.get(self.keyword)


def fold(text: str) -> str:
    """The game lower-cases only the letters of ASCII."""
    return text.translate(ASCII_LOWER)


def statements(text: Text, first_line: int = 1, typed: Word | None = None) -> Iterator[Written]:
    """`typed` is an empty word at a cursor, which is read as if it stood there."""
    words: list[Word] = []
    terminator, size = "", 0
    for word in _words(text, first_line, typed):
        folded = word.folded
        if words and _starts_anew(folded, word, words[-1]):
            yield Written(words)
            words = []
        words.append(word)
        if len(words) == 1 or len(words) == HEADERS.get(words[0].folded):
            terminator, size = _end_of(Written(words))
        if len(words) == size or (folded == terminator and terminator):
            yield Written(words, len(words) != size)
            words = []
    if words:
        yield Written(words)


@kept_with_text
def statements_on(text: Text, line: int, typed: Word | None = None) -> list[Written]:
    """Return those that start on a line, or run through it."""
    lines = _visible_lines(text)
    earlier = range(min(line, len(lines)), max(line - MAX_LINES_BACK, 0), -1)
    first = next((number for number in earlier if STARTING_LINE.match(lines[number - 1])), earlier.stop + 1)
    started = takewhile(lambda each: each.words[0].span.line <= line, statements(text, first, typed))
    return [each for each in started if each.words[-1].span.line >= line]


def word_at(text: Text, cursor: Span, *, is_typing: bool = False) -> tuple[Written, Word] | None:
    """Between words, one who is typing has started an empty word."""
    for statement in statements_on(text, cursor.line):
        for word in statement.words:
            if word.span.holds(cursor):
                return statement, word
    if not is_typing or not _is_outside_comments(text, cursor):
        return None
    typed = Word("", cursor)
    return next(
        ((each, typed) for each in statements_on(text, cursor.line, typed) if typed in each.words), None
    )


def _is_outside_comments(text: Text, cursor: Span) -> bool:
    before = "\n".join([*text.lines[: cursor.line - 1], text.line(cursor.line)[: cursor.start]])
    return _blanked(before + "x").endswith("x")


def _end_of(statement: Written) -> tuple[str, int]:
    """Return the word that ends a statement, and else how many words it has."""
    if form := statement.form:
        return form.terminator, MAX_WORDS if form.terminator else 1 + form.fields
    terminator = {"include": "end", "event": "endevent"}.get(statement.keyword, "")
    return terminator, MAX_WORDS if statement.keyword in STARTS else 1


def _starts_anew(folded: str, word: Word, previous: Word) -> bool:
    """`node` and `event` are good names too, but not at the start of a line."""
    return folded in STARTS and word.span.line > previous.span.line


def _words(text: Text, first_line: int, typed: Word | None) -> Iterator[Word]:
    lines = _visible_lines(text)
    for number in range(first_line, len(lines) + 1):
        words = map(Word._make, words_on(lines[number - 1], number))
        if typed and typed.span.line == number:
            yield from sorted([*words, typed], key=lambda word: word.span.start)
        else:
            yield from words


@kept_with_text
def _visible_lines(text: Text) -> list[str]:
    return _blanked(text.source).split("\n") if "/*" in text.source else text.lines


def _blanked(source: str) -> str:
    """Put spaces in the place of comments."""
    return QUOTE_OR_COMMENT.sub(
        lambda match: match[0] if match[0].startswith('"') else re.sub(r"[^\n]", " ", match[0]), source
    )
