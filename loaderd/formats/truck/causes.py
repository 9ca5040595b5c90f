"""Links diagnostics to the misspelt keyword that caused them by failing to open its section."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from loaderd.formats.truck import keywords
from loaderd.formats.truck.source import ScannedLines
from loaderd.scene.diagnostics import Diagnostic

# The diagnostics that appear elsewhere in a file when a section's rows are lost.
FOLLOW_UP_CODES = {
    **dict.fromkeys(
        ("nodes", "nodes2"),
        ("truck-unknown-node", "truck-node-not-spawned", "truck-no-nodes", "truck-zero-length"),
    ),
    "beams": ("truck-loose-node",),
    **dict.fromkeys(("submesh", "props", "flexbodies"), ("truck-no-owner",)),
}


def blame_keywords(by_line: Sequence[Diagnostic], source: ScannedLines) -> Iterator[Diagnostic]:
    misspelt = [
        each
        for each in by_line
        if each.code == "truck-misspelt-keyword"
        and source.lines[each.line - 1].strip() == each.subject  # `node, x, y, z` is a heading.
    ]
    elsewhere = {code: each for each in misspelt for code in FOLLOW_UP_CODES.get(each.suggestion or "", ())}
    above: dict[int, Diagnostic] = {}
    for keyword in reversed([each for each in misspelt if each.suggestion in keywords.OPENERS]):
        for index in range(keyword.line, len(source.keywords)):
            if source.keywords[index] in keywords.BOUNDARIES or index + 1 in above:
                break
            above[index + 1] = keyword
    for each in by_line:
        cause = (
            None
            if each.code == "truck-misspelt-keyword"
            else above.get(each.line) or elsewhere.get(each.code)
        )
        yield structs.replace(each, cause=cause.key) if cause else each
