"""Links a model's file into a scene of that one model, at the origin. Its mesh is read as an asset."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from loaderd.formats.interface import Infrastructure, RecordsOnly, Request, Visuals
from loaderd.scene.chunks import Columns, pack_chunk
from loaderd.scene.diagnostics import Diagnostic, Place
from loaderd.scene.errors import path_text
from loaderd.scene.records import ORIGIN

KEY = "model"


def link_model(request: Request, check: Callable[[], Iterable[Diagnostic]]) -> RecordsOnly:
    diagnostics = list(check()) if request.thorough else []
    return _OneModel(Infrastructure({}, ORIGIN, diagnostics), file=request.entry)


@dataclass(frozen=True, kw_only=True)
class _OneModel(RecordsOnly):
    file: Path

    def visuals(self) -> Visuals:
        columns: Columns = {
            "position": ("f4", 3, bytes(12)),
            "angles": ("f4", 3, bytes(12)),
            "mesh": ("u2", 1, bytes(2)),
        }
        bounds, tables = (ORIGIN, ORIGIN), {"meshes": [path_text(self.file)]}
        return Visuals(
            [pack_chunk(KEY, "models", origin=ORIGIN, bounds=bounds, count=1, columns=columns, tables=tables)]
        )

    def visual_nodes(self) -> Iterator[Mapping[str, object]]:
        yield {
            "kind": "model",
            "name": None,
            "position": ORIGIN,
            "angles": ORIGIN,
            "mesh": path_text(self.file),
        }

    def locate_row(self, key: str, index: int) -> Place | None:
        return Place(path_text(self.file), 1) if (key, index) == (KEY, 0) else None
