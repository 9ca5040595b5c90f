"""The diagnostics of the open files' scenes, each at its words."""

from collections.abc import Callable, Collection
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from loaderd.formats.language import Location, Text
from loaderd.lsp.project import EditedProject
from loaderd.scene.diagnostics import Diagnostic, unloadable
from loaderd.scene.errors import LoadError
from loaderd.scene.spans import Span

MAX_IN_A_FILE = 500


class Finding(NamedTuple):
    diagnostic: Diagnostic
    location: Location
    is_argument: bool = False  # The diagnostic is in a template, and this is the argument at fault.


Findings = dict[Path, list[Finding]]


def diagnostics_of(
    project: EditedProject, entries: Collection[Path], check: Callable[[], None]
) -> list[Diagnostic]:
    """What several scenes say alike is given once."""
    found: dict[object, Diagnostic] = {}
    project.keep_only(entries)
    for entry in entries:
        check()
        scene = project.scene(entry, check)
        check()
        try:
            visual = project.is_thorough or project.language(entry).HAS_QUICK_VISUALS
            diagnostics = scene.diagnostics(visual=visual)
        except LoadError as error:
            diagnostics = [*scene.diagnostics(visual=False), unloadable(entry, error)]
        for each in diagnostics:
            found.setdefault(each.key, each)
    return list(found.values())


class Locator:
    """Remembers the columns in a file for as long as its text and its diagnostics stay the same."""

    def __init__(self, project: EditedProject) -> None:
        self._project = project
        self._known: dict[tuple[Text, Diagnostic], list[Finding]] = {}

    def located(self, diagnostics: list[Diagnostic]) -> Findings:
        by_file: dict[str, list[Diagnostic]] = {}
        for each in sorted(diagnostics, key=lambda each: each.severity != "error"):
            by_file.setdefault(each.file, []).append(each)
        known, self._known = self._known, {}
        findings: Findings = {}
        for file, own in by_file.items():
            text = self._project.text(file)
            for each in islice(own, MAX_IN_A_FILE):
                found = known.get((text, each))
                if found is None or not all(map(self._is_current, found)):
                    locations = self._project.language(text.path).locate(text, each)
                    found = [Finding(each, location, at > 0) for at, location in enumerate(locations)]
                self._known[text, each] = found
                for finding in found:
                    findings.setdefault(finding.location.text.path, []).append(finding)
        return findings

    def _is_current(self, finding: Finding) -> bool:
        return self._project.text(finding.location.text.path) is finding.location.text


def moved(finding: Finding, text: Text) -> Finding | None:
    """Return a finding in a newer text, if its line is still there: in place, or as far from the end."""
    old, span = finding.location
    for shift in (0, len(text.lines) - len(old.lines)):
        if text.line(span.line + shift) == old.line(span.line):
            return finding._replace(location=Location(text, Span(span.line + shift, span.start, span.end)))
    return None
