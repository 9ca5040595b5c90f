"""From a vehicle's record to the models of its outside."""

from msgspec import Struct
from msgspec.msgpack import decode

from loaderd.formats.catalogue import Look
from loaderd.formats.maszyna.graphics.finding import END_OF_FOLDER, Finder
from loaderd.formats.maszyna.graphics.mmd import read_mmd
from loaderd.formats.maszyna.graphics.words import read_file
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError, shown


class Vehicle(Struct, frozen=True, gc=False):
    name: str | None
    folder: str
    skin: str
    vehicle_type: str


def looks_of(finder: Finder, record: bytes) -> list[Look]:
    vehicle = decode(record, type=Vehicle)
    folder = f"dynamic/{vehicle.folder.strip('/')}"
    written = f"{folder}/{vehicle.vehicle_type}.mmd"
    if not (path := finder.files.find(finder.game, written)):
        raise LoadError("not_found", f"there is no {quoted(written)} in {shown(finder.game)}")

    parameters = tuple(f'"{each}"' for each in (vehicle.name or "none", vehicle.vehicle_type, vehicle.skin))
    includer = finder.files, finder.files.find(finder.game, folder) or path.parent
    models, _ = read_file(read_mmd, path, includer, parameters)
    skin = None if vehicle.skin == "none" else vehicle.skin
    return [
        Look(folder + END_OF_FOLDER + model.lower().replace("\\", "/").lstrip("/"), skin) for model in models
    ]
