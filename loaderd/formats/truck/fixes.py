"""The fixes for truckfiles. A comma is a separator here, so a decimal comma cannot be told from one."""

import re
from collections.abc import Iterator, Sequence

from loaderd.formats.truck import keywords
from loaderd.formats.truck.syntax.line import WORD
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.edits import Fix, commenting, is_typo, respelling
from loaderd.scene.spans import Span

# The diagnostics of a heading that the game takes for a row.
HEADING_CODES = (
    "truck-bad-number",
    "truck-bad-row",
    "truck-ignored-line",
    "truck-misspelt-keyword",
    "truck-short-row",
    "truck-unknown-node",
)
NUMBER = re.compile(r"[-+]?\.?\d")


def find_fixes(lines: Sequence[str], diagnostics: Sequence[Diagnostic]) -> Iterator[Fix]:
    suspects = [each for each in diagnostics if each.code in HEADING_CODES]
    names = _node_names(lines) if suspects else set()
    done = set()
    for diagnostic in sorted(suspects, key=lambda each: each.suggestion is None):
        if diagnostic.line in done:
            continue
        fix = _keyword(lines, diagnostic)
        if not fix and _is_heading(lines, diagnostic, names):
            fix = commenting(diagnostic, lines, [diagnostic.line], "; ", is_certain=True)
        if fix:
            done.add(diagnostic.line)
            yield fix


def _keyword(lines: Sequence[str], diagnostic: Diagnostic) -> Fix | None:
    line, word, meant = lines[diagnostic.line - 1], diagnostic.subject, diagnostic.suggestion
    if not word or not meant or word.lower() == meant.lower() or not line.lstrip(" \t").startswith(word):
        return None
    meant, start = keywords.SPELLINGS.get(meant, meant), line.index(word)
    if keywords.keyword_of(line.replace(word, meant, 1)) != meant:
        return None
    span = Span(diagnostic.line, start, start + len(word))
    return respelling(diagnostic, span, meant, is_certain=is_typo(word, meant, keywords.SPELLINGS))


def _is_heading(lines: Sequence[str], diagnostic: Diagnostic, names: set[str]) -> bool:
    """Tell whether a line is several words, none a number or a node, above a row that starts with one."""
    words = WORD.findall(lines[diagnostic.line - 1])
    if len(words) < 2 or words[0].lower() in keywords.SPELLINGS:
        return False
    if any(NUMBER.match(word) or word in names for word in words):
        return False
    below = (lines[index] for index in range(diagnostic.line, len(lines)))
    row = next((line for line in below if line.strip()[:1] not in ";/"), "")
    return any(NUMBER.match(word) or word in names for word in WORD.findall(row)[:1])


def _node_names(lines: Sequence[str]) -> set[str]:
    names, section = set(), None
    for line in lines:
        keyword = keywords.keyword_of(line)
        if keyword in keywords.BOUNDARIES:
            section = keyword
        elif keyword == keywords.DATA and section == "nodes2":
            name, *position = WORD.findall(line)[:2] or [""]
            if any(map(NUMBER.match, position)):
                names.add(name)
    return names
