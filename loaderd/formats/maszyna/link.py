"""Links a MaSzyna scenery: its parts, then what needs all of them."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from loaderd.formats.interface import Files, Infrastructure, Request, Visuals
from loaderd.formats.maszyna.assets import Installation
from loaderd.formats.maszyna.branches import choosers
from loaderd.formats.maszyna.parts import Draws, Part, Walk
from loaderd.formats.maszyna.resolve.positions import with_positions
from loaderd.formats.maszyna.resolve.scene import resolve, start_of
from loaderd.formats.maszyna.visuals import PartVisuals, expand_visuals, place_of_row, visual_nodes
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Place, Site, quoted
from loaderd.scene.errors import LoadError, shown
from loaderd.scene.runs import Runs

VISUAL_THREADS = min(len(os.sched_getaffinity(0)), 4)
LARGE_PART = 1 << 18  # bytes of twins. A smaller part is mostly Python, which threads only slow down.

# What is no mistake in a file that is meant to be included, and in one that wants parameters.
FINE_IN_FRAGMENTS = (
    "undefined-name",
    "undefined-power-source",
    "unmatched-end",
    "unclosed-trainset",
    "missing-track",
)
FINE_IN_TEMPLATES = ("flat-triangle", "zero-length", "bad-scale", "near-miss")


def scenery_of(entry: Path) -> Path:
    return next((folder for folder in entry.parents if folder.name.lower() == "scenery"), entry.parent)


def root_of(entry: Path) -> Path:
    return scenery_of(entry).parent


def link(files: Files, request: Request) -> "Scenery":
    if request.options:
        raise LoadError("bad_request", f"a MaSzyna scenery has no option {quoted(min(request.options))}")
    scenery = Scenery(files, request, Draws(request.seed))
    if request.thorough and scenery.infrastructure.seeded:
        found = Diagnostics(scenery.infrastructure.diagnostics)
        for chooser in choosers():
            branch = Scenery(files, request, Draws(request.seed, chooser))
            diagnostics = *branch.infrastructure.diagnostics, *branch.visuals().diagnostics
            found.extend([diagnostic for diagnostic in diagnostics if diagnostic not in found])
        scenery.infrastructure = replace(scenery.infrastructure, diagnostics=list(found))
    return scenery


class Scenery:
    """Implements `Linked`."""

    def __init__(self, files: Files, request: Request, draws: Draws) -> None:
        self._files = files
        self._is_fragment = request.entry.suffix.lower() != ".scn"
        self._installation = Installation(scenery_of(request.entry), request.thorough, request.assets)
        walk = Walk(files, self._installation, draws)
        batches = walk.batches(walk.run(request.entry))
        self._chains = walk.chains
        self._parts = [part for part in walk.parts.values() if part]

        diagnostics = Diagnostics(
            _one_for_each_file(each for part in self._parts for each in part.diagnostics)
        )
        self._tables = resolve(files, request, root_of(request.entry), batches, diagnostics)
        records = Runs(run for kind in sorted(self._tables) for run in self._tables[kind].sent())
        diagnostics = with_positions(diagnostics, self._tables)
        self.infrastructure = Infrastructure(
            records, start_of(self._tables), self._finished(diagnostics), walk.drew
        )

    def visuals(self) -> Visuals:
        parts = [part for part in self._parts if part.has_visuals]
        large = sorted((part for part in parts if part.size >= LARGE_PART), key=lambda part: -part.size)
        with ThreadPoolExecutor(VISUAL_THREADS, "visuals") as threads:
            futures = {part: threads.submit(self._visuals_of, part) for part in large}
            small = {part: self._visuals_of(part) for part in parts if part not in futures}
        expanded = [small.get(part) or futures[part].result() for part in parts]
        diagnostics = Diagnostics(diagnostic for each in expanded for diagnostic in each.diagnostics)
        return Visuals([chunk for each in expanded for chunk in each.chunks], self._finished(diagnostics))

    def visual_nodes(self) -> Iterator[dict[str, object]]:
        for part in self._parts:
            yield from visual_nodes(self._files, self._installation, part)

    def locate_record(self, id: str) -> Place | None:
        for table in self._tables.values():
            for index, record in enumerate(table.records):
                if record.id == id and index not in table.unsent:
                    return self._in_scene(table.definitions[index].place)
        return None

    def locate_row(self, key: str, index: int) -> Place | None:
        label = key.rsplit("|", 2)[0]
        part = next((part for part in self._parts if self._label(part) == label), None)
        place = place_of_row(part, label, key, index) if part else None
        return self._in_scene(place) if place else None

    def _visuals_of(self, part: Part) -> PartVisuals:
        return self._files.cached(
            (PartVisuals, part),
            lambda: expand_visuals(self._files, self._installation, part, self._label(part)),
        )

    def _label(self, part: Part) -> str:
        return os.path.relpath(part.file, shown(self._installation.scenery))

    def _in_scene(self, place: Place) -> Place:
        return Place(place.file, place.line, self._whole_chain(place.file, place.included_from))

    def _whole_chain(self, file: str, within_part: tuple[Site, ...]) -> tuple[Site, ...]:
        return within_part + self._chains.get(within_part[-1].file if within_part else file, ())

    def _finished(self, diagnostics: Diagnostics) -> list[Diagnostic]:
        return [
            structs.replace(each, included_from=self._whole_chain(each.file, each.included_from))
            for each in (_for_fragment(list(diagnostics)) if self._is_fragment else diagnostics)
        ]


def _one_for_each_file(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Move each report of a missing file to where it is first included, so that they become one."""
    firsts: dict[str, Diagnostic] = {}
    for diagnostic in diagnostics:
        if diagnostic.code == "missing-include":
            yield structs.replace(firsts.setdefault(diagnostic.message, diagnostic), count=diagnostic.count)
        else:
            yield diagnostic


def _for_fragment(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """A placeholder that nobody fills in shows in the message about it."""
    kept = [
        each for each in diagnostics if each.code == "missing-parameter" or "(p" not in each.message.lower()
    ]
    fine = FINE_IN_FRAGMENTS + (FINE_IN_TEMPLATES if len(kept) < len(diagnostics) else ())
    return [each for each in kept if each.code not in fine]
