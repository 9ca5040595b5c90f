"""Finds the fixes for one file's diagnostics. Each format's `fixes` module knows those of its own codes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from loaderd.formats.maszyna import fixes as maszyna
from loaderd.formats.msts import fixes as msts
from loaderd.formats.truck import fixes as truck
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.edits import Edit, Fix
from loaderd.scene.spans import Span


def fixes_for(file: str, lines: Sequence[str], diagnostics: Iterable[Diagnostic]) -> list[Fix]:
    """`lines` are all of `file`, without their ends.

    A diagnostic of another file counts only where an include in this one passes it the word at fault.
    """
    diagnostics = list(diagnostics)
    own = [each for each in diagnostics if each.file == file and 0 < each.line <= len(lines)]
    return [
        *(fix for format in (maszyna, msts, truck) for fix in format.find_fixes(lines, own)),
        *maszyna.find_parameter_fixes(file, lines, diagnostics),
    ]


def certain_edits(fixes: Iterable[Fix]) -> list[Edit]:
    """Return edits that can be applied together. A fix that touches an earlier one's is left out."""
    taken: defaultdict[int, list[Edit]] = defaultdict(list)
    for fix in fixes:
        clashes = (_touch(edit.span, other.span) for edit in fix.edits for other in taken[edit.span.line])
        if fix.is_certain and not any(clashes):
            for edit in fix.edits:
                taken[edit.span.line].append(edit)
    return [edit for edits in taken.values() for edit in edits]


def _touch(one: Span, other: Span) -> bool:
    return one.start <= other.end and other.start <= one.end
