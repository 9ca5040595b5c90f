"""Finds the columns of a word on its line. Twins and places hold only lines, so this is done on demand."""

import re
from collections.abc import Iterator

from msgspec import Struct

# Separators are those of all three games. A quoted text is one word, and a comment is none.
WORD_OR_COMMENT = re.compile(r'(//.*|/\*.*?(?:\*/|$))|(?:"[^"]*"?|(?!//|/\*)[^\s;"])+')


class Span(Struct, frozen=True, gc=False):
    """Characters of one line, counted from 0. `end` is the first that is not among them."""

    line: int
    start: int
    end: int

    def holds(self, cursor: "Span") -> bool:
        """A cursor straight after a word is still on it."""
        return self.line == cursor.line and self.start <= cursor.start <= self.end


def words_on(text: str, line: int) -> Iterator[tuple[str, Span]]:
    """Yield the words in the text of one line, without their quotes."""
    for match in WORD_OR_COMMENT.finditer(text):
        if not match[1]:
            yield match[0].replace('"', ""), Span(line, *match.span())


def span_of(text: str, line: int, word: str | None = None) -> Span:
    """Return where a word first stands on a line, in any letter case, or else all the line's words."""
    words = list(words_on(text, line))
    for written, span in words:
        if word is not None and written.lower() == word.lower():
            return span
    return Span(line, words[0][1].start, words[-1][1].end) if words else Span(line, 0, 0)
