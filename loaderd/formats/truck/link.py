"""Links a truckfile's twin into a scene."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path

from msgspec import structs

from loaderd.formats.interface import Files, Infrastructure, Request, Visuals
from loaderd.formats.truck import checks, lints
from loaderd.formats.truck.causes import blame_keywords
from loaderd.formats.truck.directives import DIRECTIVES
from loaderd.formats.truck.infrastructure import packed_records
from loaderd.formats.truck.layout import Line
from loaderd.formats.truck.numbering import points_of, targets_of
from loaderd.formats.truck.reader import read
from loaderd.formats.truck.rows import Point
from loaderd.formats.truck.selection import Selection, module_named
from loaderd.formats.truck.spawn import Vehicle
from loaderd.formats.truck.twin import CODEC, TruckTwin
from loaderd.formats.truck.visuals import VisualItem, chunks_of, dump_lines, items_of
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Place, did_you_mean, quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.records import ORIGIN
from loaderd.scene.sizes import drop_oversized

_MAX_SUGGESTIONS = 50


def root_of(entry: Path) -> Path:
    return entry.parent


def link(files: Files, request: Request) -> "LinkedTruck":
    neighbours: Sequence[str] = ()
    with suppress(LoadError):
        neighbours = files.names(request.entry.parent, "") if request.assets else ()
    return LinkedTruck(files.twin(request.entry, CODEC), path_text(request.entry), request, neighbours)


class LinkedTruck:
    def __init__(self, twin: TruckTwin, file: str, request: Request, neighbours: Sequence[str]) -> None:
        """`neighbours` are the names of the files beside it, if the request is for `assets`."""
        self._file = file
        diagnostics = Diagnostics()
        layout = read(twin.source, file, diagnostics)
        checks.check_encoding(twin, layout, file, diagnostics)
        if layout.title_index() is None:
            diagnostics.error("truck-empty", Place(file, 1), "the file is empty, but for any comments")
        if unknown := sorted(request.options.keys() - {"module"}):
            message = f"a truckfile has no option {quoted(unknown[0])}, only 'module'"
            diagnostics.warning("truck-bad-option", Place(file, 1), message)
        module = module_named(layout, request.options.get("module"))
        selection = Selection(layout, module, file, diagnostics)
        vehicle = Vehicle(selection)

        records, self._lines = {}, {}
        for id, record, line in packed_records(layout, selection, vehicle):
            records[id], self._lines[id] = record, line
        drop_oversized(records, lambda id: Place(file, self._lines[id]), diagnostics)
        self._layout, self._selection, self._vehicle = layout, selection, vehicle

        checks.check_has_nodes(layout, selection)
        checks.check_vehicle(selection)
        checks.check_node_order(layout, selection)
        if request.thorough:
            lints.lint(layout, selection)
        if request.assets:
            _check_assets({name.lower() for name in neighbours}, selection)
        cameras = (node.position for node in vehicle.nodes if node.section == "cinecam")
        in_order = blame_keywords(sorted(diagnostics, key=lambda each: each.line), twin.source)
        self.infrastructure = Infrastructure(records, next(cameras, ORIGIN), self._placed(in_order))

    @cached_property
    def _items(self) -> tuple[list[VisualItem], Diagnostics]:
        selection = copy(self._selection)
        selection.diagnostics = Diagnostics()
        return items_of(selection, self._vehicle), selection.diagnostics

    @cached_property
    def _chunks(self) -> tuple[Visuals, dict[str, list[int]]]:
        items, diagnostics = self._items
        made = list(chunks_of(items))
        visuals = Visuals([chunk for chunk, _ in made], self._placed(diagnostics))
        return visuals, {chunk.key: lines for chunk, lines in made}

    def _placed(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """Give each diagnostic the position of the first node that its row makes or refers to."""
        diagnostics, indexes = list(diagnostics), self._selection.indexes
        lines = {each.line for each in diagnostics}
        positions = {
            row.line: self._vehicle.nodes[indexes[point]].position
            for row in self._selection.rows
            if row.line in lines
            for point in reversed([*points_of(row), *targets_of(row)])
            if isinstance(point, Point) and point in indexes
        }
        return [structs.replace(each, position=positions.get(each.line)) for each in diagnostics]

    def visuals(self) -> Visuals:
        return self._chunks[0]

    def visual_nodes(self) -> Iterator[Mapping[str, object]]:
        return dump_lines(self._items[0])

    def locate_record(self, id: str) -> Place | None:
        if id not in self._lines:
            return None
        kind, _, name = id.partition(":")
        line = self._lines[id]
        return Place(self._file, self._directive_of(name, line) if kind == "preset" else line)

    def _directive_of(self, preset: str, first_use: int) -> int:
        """Return the line that completes a preset. The game's own has none, so it is at its first use."""
        keywords = {keyword for keyword, kind in DIRECTIVES.items() if preset.partition("-")[0] == kind.KIND}
        before = enumerate(self._layout.lines[:first_use], 1)
        found = (at for at, line in before if isinstance(line, Line) and line.keyword in keywords)
        return max(found, default=first_use)

    def locate_row(self, key: str, index: int) -> Place | None:
        lines = self._chunks[1].get(key, [])
        return Place(self._file, lines[index]) if 0 <= index < len(lines) else None


def _check_assets(present: set[str], selection: Selection) -> None:
    missing = ((row, name) for row, name in checks.assets_of(selection) if name.lower() not in present)
    for count, (row, name) in enumerate(missing):
        hint = did_you_mean(name.lower(), sorted(present)) if count < _MAX_SUGGESTIONS else ""
        message = (
            f"{quoted(name)} is not beside the truckfile, so the game or an asset pack must have it{hint}"
        )
        selection.warn("truck-missing-asset", row, message)
