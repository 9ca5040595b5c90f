"""Says which diagnostics repeat another or follow from it, and puts causes before their effects.

The rules here need only codes, places and subjects. A linker that knows more sets `cause` itself.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from msgspec import structs

from loaderd.scene.diagnostics import Cause, Diagnostic

# A file that has many of these was written with one wrong habit, or for another route.
ONE_FOR_A_FILE = ("commas-in-shape", "comma-in-number", "point-off-track", "truck-misnumbered-node")
ONE_FOR_A_SUBJECT = ("missing-file", "undefined-name", "unknown-node", "unknown-event", "unknown-option")
# One of these leads to the others in its file, wherever they stand.
LEADS_TO = {
    "truck-misnumbered-node": ("truck-unknown-node", "truck-loose-node", "truck-zero-length"),
    "point-off-track": ("broken-path",),
}
MAX_GAP = 3  # lines between two unknown words of one broken statement

# A file that is not read explains more than a word that is misread, and that more than what is then missing.
FILES = (
    *("not-found", "unreadable", "outside-root", "unsupported"),
    *("limit", "bad-request", "internal", "missing-include"),
    *("missing-file", "unreadable-file", "unsupported-file", "damaged-file"),
    *("include-cycle", "include-depth"),
)
CONSEQUENCES = (
    *("undefined-name", "defined-late", "undefined-power-source", "missing-track"),
    *("unmatched-end", "empty-trainset", "missing-section", "point-off-track"),
    *("broken-path", "vehicle-off-track", "train-overhangs", "unknown-reference"),
    *("truck-unknown-node", "truck-no-nodes", "truck-loose-node", "truck-no-owner"),
    "too-many-diagnostics",
)


class Group(NamedTuple):
    first: Diagnostic
    others: list[Diagnostic]  # those that repeat it, or follow from it


def with_causes(diagnostics: Sequence[Diagnostic], earlier: Sequence[Diagnostic] = ()) -> list[Diagnostic]:
    """Fill in `cause`, so that it names one that has none. `earlier` may be causes, and stay as they are."""
    by_place = sorted(diagnostics, key=_place)
    causes = {each.key: each.cause for each in (*earlier, *diagnostics)}
    firsts: dict[Hashable, Cause] = {}
    for each in (*earlier, *by_place):
        if not each.cause and (likeness := _likeness(each)):
            causes[each.key] = firsts.setdefault(likeness, each.key)
    for each in by_place:
        leads = (firsts.get((code, each.file)) for code, effects in LEADS_TO.items() if each.code in effects)
        causes[each.key] = each.cause or next(leads, None) or causes[each.key]
    causes.update(_broken_statements(by_place))

    def root(key: Cause) -> Cause | None:
        chain = [key]
        while (cause := causes[chain[-1]]) and cause in causes and cause not in chain:
            chain.append(cause)
        return chain[-1] if len(chain) > 1 else None

    return [structs.replace(each, cause=root(each.key)) for each in diagnostics]


def _likeness(diagnostic: Diagnostic) -> Hashable:
    """Return what is equal for the repeats of one mistake."""
    code, subject = diagnostic.code, diagnostic.subject
    if code in ONE_FOR_A_FILE:
        return code, diagnostic.file
    if code == "bad-number" and subject and "," in subject:
        return code, diagnostic.file
    return (code, None, subject.lower()) if subject and code in ONE_FOR_A_SUBJECT else None


def _broken_statements(by_place: Iterable[Diagnostic]) -> dict[Cause, Cause]:
    """After a misspelt keyword, each field of its statement is an unknown word, and its end is alone."""
    causes, misspelt = {}, {}
    first: Diagnostic | None = None
    last: Diagnostic | None = None
    for each in by_place:
        if each.code == "unknown-word":
            goes_on = last and last.file == each.file and each.line - last.line <= MAX_GAP
            if first and goes_on and (first.suggestion or not each.suggestion):
                causes[each.key] = first.key
            else:
                first = misspelt[each.file, f"end{each.suggestion}"] = each
            last = each
        elif each.code == "unmatched-end" and (
            opener := misspelt.get((each.file, (each.subject or "").lower()))
        ):
            causes[each.key] = opener.key
    return causes


def grouped(diagnostics: Iterable[Diagnostic]) -> list[Group]:
    """Return one group for each cause: errors first, and within those, causes before what they may explain.

    Where a cause is not among the diagnostics, as after `--ignore`, its effects of one code are a group.
    """
    by_place = sorted(diagnostics, key=_place)
    firsts = {each.key for each in by_place if not each.cause}
    members: defaultdict[Hashable, list[Diagnostic]] = defaultdict(list)
    for each in sorted(by_place, key=lambda each: each.cause is not None):
        cause = each.cause or each.key
        members[cause if cause in firsts else (cause, each.code)].append(each)
    return sorted((Group(first, others) for first, *others in members.values()), key=_rank)


def _place(diagnostic: Diagnostic) -> tuple[str, int]:
    return diagnostic.file, diagnostic.line


def _rank(group: Group) -> tuple[bool, int, str, int]:
    code = group.first.code
    is_harmless = all(each.severity == "warning" for each in (group.first, *group.others))
    return is_harmless, (code in CONSEQUENCES) - (code in FILES), code, -len(group.others)
