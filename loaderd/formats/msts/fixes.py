"""The fixes for Open Rails text files."""

import re
from collections.abc import Iterator, Sequence

from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.edits import Edit, Fix, is_typo, respelling
from loaderd.scene.spans import Span

WORD = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^\s()"]++')
WITH_COMMA = re.compile(r"[-+]?(?P<whole>\d++),(?P<fraction>\d++)(?![.,])")
THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def find_fixes(lines: Sequence[str], diagnostics: Sequence[Diagnostic]) -> Iterator[Fix]:
    for diagnostic in diagnostics:
        if diagnostic.code == "comma-in-number":
            yield from _decimal_points(lines[diagnostic.line - 1], diagnostic)
        elif diagnostic.code == "unknown-block" and (meant := diagnostic.suggestion):
            for word in _subjects(lines[diagnostic.line - 1], diagnostic)[:1]:
                span, spelled = Span(diagnostic.line, *word.span()), _in_case_of(word[0], meant)
                yield respelling(diagnostic, span, spelled, is_certain=is_typo(word[0], meant))


def _subjects(line: str, diagnostic: Diagnostic) -> list[re.Match[str]]:
    return [word for word in WORD.finditer(line) if word[0] == diagnostic.subject]


def _decimal_points(line: str, diagnostic: Diagnostic) -> Iterator[Fix]:
    """`12,500` may mean what the game reads, so only its author can say."""
    if number := WITH_COMMA.match(diagnostic.subject or ""):
        commas = [word.start() + number.end("whole") for word in _subjects(line, diagnostic)]
        if edits := tuple(Edit(Span(diagnostic.line, at, at + 1), ".") for at in commas):
            is_certain = not THOUSANDS.fullmatch(f"{number['whole']},{number['fraction']}")
            yield Fix("Write a decimal point", diagnostic, edits, is_certain)


def _in_case_of(written: str, keyword: str) -> str:
    """Keywords are known in lower case, so the letters that were right keep the author's capitals."""
    from rapidfuzz.distance import Levenshtein

    return "".join(
        written[step.src_start : step.src_end]
        if step.tag == "equal"
        else keyword[step.dest_start : step.dest_end]
        for step in Levenshtein.opcodes(written.lower(), keyword)
    )
