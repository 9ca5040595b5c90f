"""The `.fiz` files that a scene uses. Each is read, and its faults are reported, once."""

from pathlib import Path

from loaderd.formats.interface import Files
from loaderd.formats.maszyna.assets import check_case
from loaderd.formats.maszyna.fiz import Fiz, read_fiz
from loaderd.formats.maszyna.grammar.vehicles import Vehicle
from loaderd.scene.diagnostics import Diagnostics, Place, quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import relative


class Stock:
    def __init__(self, files: Files, game: Path, diagnostics: Diagnostics, thorough: bool) -> None:
        """`game` is the folder that holds `dynamic/`."""
        self._files = files
        self._game = game
        self._diagnostics = diagnostics
        self._thorough = thorough
        self._known: dict[Path, Fiz] = {}

    def fiz_of(self, vehicle: Vehicle, place: Place) -> Fiz | None:
        written = f"dynamic/{vehicle.folder}/{vehicle.vehicle_type}.fiz"
        try:
            if not (path := self._files.find(self._game, written)):
                raise LoadError("not_found", f"there is no {quoted(written)} in {path_text(self._game)}")
        except LoadError as error:
            self._diagnostics.error(
                "missing-fiz", place, f"{called(vehicle)} is not placed: {error}", subject=written
            )
            return None
        if path not in self._known:
            fiz = self._known[path] = read_fiz(self._files, path)
            self._diagnostics.extend(
                each for each in fiz.diagnostics if self._thorough or each.code != "path-case"
            )
            if self._thorough:
                check_case(path_text(relative(path, self._game)), place, self._diagnostics)
        return self._known[path]


def called(vehicle: Vehicle) -> str:
    return f"the vehicle {quoted(vehicle.name)}" if vehicle.name else "this vehicle"
