"""Links a MaSzyna scenery: its parts, then what needs all of them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from msgspec import structs

from loaderd.formats.interface import Files, Infrastructure, Request, Visuals
from loaderd.formats.maszyna.assets import PLACEHOLDER, Installation
from loaderd.formats.maszyna.branches import Chooser, choosers
from loaderd.formats.maszyna.membership import add_groups
from loaderd.formats.maszyna.resolve.positions import with_positions, with_positions_of_words
from loaderd.formats.maszyna.resolve.scene import resolve, start_of
from loaderd.formats.maszyna.resolve.sizes import sendable
from loaderd.formats.maszyna.resolve.tables import NEVER_SENT, Tables
from loaderd.formats.maszyna.scenario import add_scenario
from loaderd.formats.maszyna.visuals import place_of_row, read_visuals, visual_nodes
from loaderd.formats.maszyna.walk import Walk
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Place, Site, quoted
from loaderd.scene.errors import LoadError
from loaderd.scene.packed import PackedRecords
from loaderd.system.paths import slashed
from loaderd.system.threads import overlapped

LARGE_PART = 1 << 18  # bytes of twins. Such a part is mostly native code, so it gets a core to itself.
OPTIONS = ("groups", "scenario")

# What is no mistake in a file that is meant to be included, and in one that wants parameters.
FINE_IN_FRAGMENTS = (
    "undefined-name",
    "undefined-power-source",
    "unmatched-end",
    "unclosed-trainset",
    "missing-track",
)
FINE_IN_TEMPLATES = ("flat-triangle", "zero-length", "bad-scale", "near-miss", "no-repeat", "trains-overlap")


def scenery_of(entry: Path) -> Path:
    return next((folder for folder in entry.parents if folder.name.lower() == "scenery"), entry.parent)


def root_of(entry: Path) -> Path:
    return scenery_of(entry).parent


def link(files: Files, request: Request) -> "Scenery":
    for option, value in sorted(request.options.items()):
        if option not in OPTIONS:
            message = f"a MaSzyna scenery has no option {quoted(option)}, only 'groups' and 'scenario'"
            raise LoadError("bad_request", message)
        if value.lower() not in ("true", "false"):
            raise LoadError(
                "bad_request", f"the option {quoted(option)} is true or false, not {quoted(value)}"
            )
    scenery = Scenery(files, request)
    if request.thorough and scenery.drew:
        undrawn = frozenset(part.path for part in scenery.parts if not part.drew)
        found = Diagnostics(scenery.infrastructure.diagnostics)
        for chooser in choosers():
            branch = Scenery(files, request, chooser, undrawn)
            diagnostics = *branch.infrastructure.diagnostics, *branch.visuals().diagnostics
            found.extend([diagnostic for diagnostic in diagnostics if diagnostic not in found])
        scenery.infrastructure = replace(scenery.infrastructure, diagnostics=list(found))
    return scenery


class Scenery:
    """Implements `Linked`."""

    def __init__(
        self,
        files: Files,
        request: Request,
        chooser: Chooser | None = None,
        undrawn: frozenset[str] = frozenset(),
    ) -> None:
        self._files = files
        self._is_fragment = request.entry.suffix.lower() != ".scn"
        self._installation = Installation(
            slashed(scenery_of(request.entry)), request.thorough, request.assets
        )
        walk = Walk(files, self._installation, chooser, undrawn)
        batches = walk.run(slashed(request.entry))
        self.parts, self.drew, self._chains = list(filter(None, walk.parts.values())), walk.drew, walk.chains

        diagnostics = Diagnostics(
            _one_for_each_file(each for part in self.parts for each in part.diagnostics)
        )
        lost = {word: file for part in self.parts for word, file in part.lost_parameters.items()}
        self._tables = resolve(files, request, root_of(request.entry), batches, diagnostics, lost)
        self._add_optional_records(request)
        kinds = sorted(self._tables.keys() - NEVER_SENT)
        records = PackedRecords(
            block for kind in kinds for block in sendable(self._tables[kind], diagnostics)
        )
        diagnostics = with_positions(diagnostics, self._tables)
        if request.placed:
            diagnostics = with_positions_of_words(diagnostics, self._tables)
        self.infrastructure = Infrastructure(records, start_of(self._tables), self._finished(diagnostics))
        self._was_consistent = files.is_consistent

    def visuals(self) -> Visuals:
        parts = [part for part in self.parts if part.has_visuals]
        expanded = [self._files.ask_if_ready((read_visuals, part.replay)) for part in parts]
        if missing := [part for part, own in zip(parts, expanded, strict=True) if own is None]:
            large = sorted((part for part in missing if part.size >= LARGE_PART), key=lambda part: -part.size)
            list(overlapped(self._files.ask, [(read_visuals, part.replay) for part in large], len(large)))
            list(self._files.ask_ahead((read_visuals, part.replay) for part in missing))
            expanded = [
                own or read_visuals(self._files, part.replay)
                for part, own in zip(parts, expanded, strict=True)
            ]
        self._check_files()
        chunks = list(chain.from_iterable([own.chunks for own in expanded]))
        diagnostics = Diagnostics(diagnostic for own in expanded for diagnostic in own.diagnostics)
        return Visuals(chunks, self._finished(diagnostics), sum([own.size for own in expanded]))

    @property
    def tables(self) -> Tables:
        return self._tables

    def visual_nodes(self) -> Iterator[dict[str, object]]:
        for part in self.parts:
            yield from visual_nodes(self._files, part.replay)

    def locate_record(self, id: str) -> Place | None:
        for kind in self._tables.keys() - NEVER_SENT:
            table = self._tables[kind]
            index = table.index_of(id)
            if index is not None and index not in table.unsent and table.id_at(index) == id:
                return self._in_scene(table.source(index))
        return None

    def locate_row(self, key: str, index: int) -> Place | None:
        label, label_of = key.rsplit("|", 2)[0], self._installation.label_of
        part = next((part for part in self.parts if label_of(part.path) == label), None)
        place = place_of_row(self._files, part.replay, key, index) if part else None
        self._check_files()
        return self._in_scene(place) if place else None

    def _add_optional_records(self, request: Request) -> None:
        """They take another reading of the files, so they are made only for those who ask."""
        wanted = {option for option, value in request.options.items() if value.lower() == "true"}
        if "scenario" in wanted:
            add_scenario(self._files, request.entry, self._tables)
        if "groups" in wanted:
            replays = {part.path: part.replay for part in self.parts}
            add_groups(self._files, self._installation, replays, self._tables)

    def _check_files(self) -> None:
        """A stored part holds no twin, so its file is read only when that is needed."""
        if self._was_consistent and not self._files.is_consistent:
            raise LoadError("not_found", "the scene's files have changed since it was loaded; load it again")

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
    firsts: dict[str | None, Diagnostic] = {}
    for diagnostic in diagnostics:
        if diagnostic.code == "missing-include":
            yield structs.replace(firsts.setdefault(diagnostic.subject, diagnostic), count=diagnostic.count)
        else:
            yield diagnostic


def _for_fragment(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """A word with a placeholder that nobody fills in is no mistake, and shows that this is a template."""
    kept = [
        each
        for each in diagnostics
        if each.code == "missing-parameter" or not PLACEHOLDER.search(each.subject or "")
    ]
    fine = FINE_IN_FRAGMENTS + (FINE_IN_TEMPLATES if len(kept) < len(diagnostics) else ())
    return [each for each in kept if each.code not in fine]
