"""Gives a linked route its second pass. No world file is touched before that is asked for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from loaderd.formats.interface import Files, Infrastructure, RecordsOnly, Request, Visuals
from loaderd.formats.msts.scenery import placed
from loaderd.formats.msts.scenery.folders import Folders
from loaderd.formats.msts.scenery.grid import Cell
from loaderd.scene.diagnostics import Diagnostics, Place


@dataclass(frozen=True)
class LinkedRoute:
    first_pass: RecordsOnly
    files: Files
    folders: Folders
    request: Request

    @property
    def infrastructure(self) -> Infrastructure:
        return self.first_pass.infrastructure

    def visuals(self) -> Visuals:
        chunks, diagnostics = [], Diagnostics()
        for cell in self._cells():
            tile = placed.placed_on(self.files, self.folders, cell)
            chunks += tile.chunks
            diagnostics.extend(tile.diagnostics)
        if self.request.thorough:
            from loaderd.formats.msts.scenery.checks import check_ground

            diagnostics.extend(check_ground(self.files, self.folders))
        if self.request.assets:
            from loaderd.formats.msts.scenery.checks import AssetCheck

            vehicles = {
                id: place for id, place in self.first_pass.places.items() if id.startswith("dynamic#")
            }
            diagnostics.extend(
                AssetCheck(self.files, self.folders, self.infrastructure.records).run(vehicles)
            )
        return Visuals(chunks, list(diagnostics))

    def visual_nodes(self) -> Iterator[Mapping[str, object]]:
        for cell in self._cells():
            world = placed.read_world(self.files, self.folders, cell).world
            for mesh, position, shape in placed.models_on(self.files, self.folders, cell, world):
                pose = {"position": position, "angles": shape.angles, "scale": shape.scale}
                yield {"kind": "model", "name": None, **pose, "mesh": mesh, "uid": shape.uid}

    def locate_record(self, id: str) -> Place | None:
        return self.first_pass.locate_record(id)

    def locate_row(self, key: str, index: int) -> Place | None:
        return placed.locate(self.files, self.folders, key, index)

    def _cells(self) -> list[Cell]:
        cells = placed.world_cells(self.files, self.folders)
        placed.prefetch_worlds(self.files, self.folders, cells)
        return cells
