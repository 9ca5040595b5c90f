"""Finds the models of a vehicle's outside, in the `models:` section of its `.mmd`."""

from msgspec import Struct
from msgspec.msgpack import decode

from loaderd.formats.catalogue import Look
from loaderd.formats.maszyna.graphics.finding import END_OF_FOLDER, AssetFinder
from loaderd.formats.maszyna.graphics.submodels import damaged
from loaderd.formats.maszyna.graphics.words import Words, read_file
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError, path_text

MAX_MODELS = 256


class VehicleFiles(Struct, frozen=True, gc=False):
    name: str | None
    folder: str
    skin: str
    vehicle_type: str


def looks_of(finder: AssetFinder, record: bytes) -> list[Look]:
    vehicle = decode(record, type=VehicleFiles)
    folder = f"dynamic/{vehicle.folder.strip('/')}"
    written = f"{folder}/{vehicle.vehicle_type}.mmd"
    if not (path := finder.files.find(finder.game, written)):
        raise LoadError("not_found", f"there is no {quoted(written)} in {path_text(finder.game)}")

    parameters = tuple(f'"{each}"' for each in (vehicle.name or "none", vehicle.vehicle_type, vehicle.skin))
    includer = finder.files, finder.files.find(finder.game, folder) or path.parent
    models, _ = read_file(read_mmd, path, includer, parameters)
    skin = None if vehicle.skin == "none" else vehicle.skin
    return [
        Look(folder + END_OF_FOLDER + model.lower().replace("\\", "/").lstrip("/"), skin) for model in models
    ]


def read_mmd(words: Words) -> list[str]:
    """Return the body, then what is drawn with it. Sounds and cabs follow the section, and are not read."""
    while (word := words.next().lower()) != "models:":
        if not word:
            cause = words.flaws[0].message if words.flaws else "it needs a line like 'models: body.t3d'"
            raise damaged(f"it names no model: {cause}")
    models = [words.required("the name of a model").removesuffix("#")]
    while (word := words.next().lower()) not in ("", "endmodels"):
        if word == "lowpolyinterior:":
            _add(models, words.required("the name of a model"))
        elif word == "attachments:":
            while (name := words.choice(words.required("the '}' of attachments:"))) != "}":
                _add(models, name)
    return models


def _add(models: list[str], name: str) -> None:
    if name.lower() not in ("", "{", "none"):
        models.append(name)
    if len(models) > MAX_MODELS:
        raise LoadError("limit", f"it names more than {MAX_MODELS} models")
