"""The mistakes that a project already has, so that a check can fail on new ones alone.

A mistake is known by what stays the same when lines are added above it and when its folder moves: its
code, its file's name, its subject and the words of its line. The file has one JSON object a line, sorted.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec import Struct, structs

from loaderd.scene.diagnostics import Diagnostic

MAX_TEXT = 200
# These stand at the first of many lines, and which that is says nothing.
WITHOUT_LINE = ("missing-include", "random-include", "outside-region", "shape-outside-region")

LineOf = Callable[[Diagnostic], str | None]


class Mistake(Struct, frozen=True, order=True):
    file: str
    code: str
    subject: str
    text: str


class _Entry(Mistake, frozen=True):
    count: int


Baseline = Counter[Mistake]


def baseline_of(diagnostics: Iterable[Diagnostic], line_of: LineOf) -> Baseline:
    baseline = Baseline()
    for diagnostic in diagnostics:
        baseline[_mistake(diagnostic, line_of)] += diagnostic.count
    return baseline


def not_in(baseline: Baseline, diagnostics: Iterable[Diagnostic], line_of: LineOf) -> Iterator[Diagnostic]:
    """Yield what is new, or happens more often than it did: a template's line may have a new fault."""
    left = baseline.copy()
    for diagnostic in diagnostics:
        left[mistake := _mistake(diagnostic, line_of)] -= diagnostic.count
        if left[mistake] < 0:
            yield diagnostic


def write_baseline(baseline: Baseline) -> bytes:
    entries = (_Entry(**structs.asdict(each), count=count) for each, count in sorted(baseline.items()))
    return msgspec.json.Encoder().encode_lines(entries)


def read_baseline(data: bytes) -> Baseline:
    """Raises `ValueError`, which names the line."""
    baseline = Baseline()
    for number, line in enumerate(data.decode("utf-8-sig").split("\n"), 1):
        if line.strip():
            try:
                entry = msgspec.json.decode(line, type=_Entry)
            except msgspec.DecodeError as error:
                raise ValueError(f"line {number}: {error}") from None
            baseline[Mistake(entry.file, entry.code, entry.subject, entry.text)] += entry.count
    return baseline


def _mistake(diagnostic: Diagnostic, line_of: LineOf) -> Mistake:
    if diagnostic.code == "too-many-diagnostics":
        return Mistake("", diagnostic.code, "", "")
    name = re.split(r"[/\\]", diagnostic.file)[-1].lower()
    line = "" if diagnostic.code in WITHOUT_LINE else line_of(diagnostic) or ""
    text = " ".join(line.split())[:MAX_TEXT].encode(errors="replace").decode()
    return Mistake(name, diagnostic.code, (diagnostic.subject or "")[:MAX_TEXT], text)
