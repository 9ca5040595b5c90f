"""Changes to a text that mend a diagnostic."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from loaderd.scene.diagnostics import Diagnostic, quoted
from loaderd.scene.spans import Span

LONG_WORD = 12  # From this many letters on, two wrong letters still count as a typo.


class Edit(Struct, frozen=True, gc=False):
    span: Span
    text: str  # what replaces the span. It has no line end.


class Fix(Struct, frozen=True):
    title: str
    diagnostic: Diagnostic
    edits: tuple[Edit, ...]  # None of them overlap.
    is_certain: bool  # whether it is safe to apply without asking


def respelling(diagnostic: Diagnostic, span: Span, meant: str, *, is_certain: bool) -> Fix:
    return Fix(f"Change to {quoted(meant)}", diagnostic, (Edit(span, meant),), is_certain)


def commenting(
    diagnostic: Diagnostic, lines: Sequence[str], numbers: Iterable[int], mark: str, *, is_certain: bool
) -> Fix:
    indents = {number: len(lines[number - 1]) - len(lines[number - 1].lstrip(" \t")) for number in numbers}
    edits = tuple(Edit(Span(number, indent, indent), mark) for number, indent in indents.items())
    return Fix("Make this heading a comment", diagnostic, edits, is_certain)


def is_typo(word: str, meant: str, known: Iterable[str] = ()) -> bool:
    """Tell whether a word is a typo of the keyword `meant`, and not as close to another `known` one.

    A digit is never taken for a typo, since digits tell keywords apart: `flares2`, `event1`.
    """
    from rapidfuzz.distance.OSA import distance

    word, meant = word.lower(), meant.lower()
    typos = distance(word, meant)
    if typos > (2 if len(meant) >= LONG_WORD else 1) or re.findall(r"\d", word) != re.findall(r"\d", meant):
        return False
    return all(distance(word, other) > typos for other in map(str.lower, known) if other != meant)
