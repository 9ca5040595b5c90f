"""Checks a consist, a path, a vehicle or a shape on its own, without a service that uses it."""

from collections.abc import Iterable
from pathlib import Path

from loaderd.assets.materials import images_of
from loaderd.assets.types import AssetFile
from loaderd.formats.interface import Files, RecordsOnly, Request, only_checked
from loaderd.formats.model import link_model
from loaderd.formats.msts import link as routes
from loaderd.formats.msts.catalogue import open_catalogue, root_of_model
from loaderd.formats.msts.consists import read_consist, read_vehicle_file
from loaderd.formats.msts.paths import link_path
from loaderd.formats.msts.reader import StfReader
from loaderd.formats.msts.records import RailVehicle
from loaderd.formats.msts.scenery.folders import unusable_file
from loaderd.scene.diagnostics import Diagnostic, Place, quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import slashed


def root_of(entry: Path) -> Path:
    return routes.root_of(entry) if entry.suffix.lower() == ".pat" else root_of_model(entry)


def link(files: Files, request: Request) -> RecordsOnly:
    check = CHECKS[request.entry.name.lower().rpartition(".")[2]]
    linked = link_model if check is _check_shape else only_checked
    return linked(request, lambda: check(StfReader(files), request))


def _check_consist(reader: StfReader, request: Request) -> Iterable[Diagnostic]:
    read_consist(reader, root_of(request.entry), request.entry)
    return reader.diagnostics


def _check_vehicle(reader: StfReader, request: Request) -> Iterable[Diagnostic]:
    entry, vehicle = request.entry, RailVehicle(name="", folder="", engine=False, lift=0.0, nose=-1)
    if read_vehicle_file(reader, entry, vehicle) and request.assets and vehicle.shape:
        folder = entry.parent.parent if entry.parent.name.lower() == "openrails" else entry.parent
        place = Place(path_text(entry), 1)

        def report(message: str) -> None:
            reader.diagnostics.error("missing-model", place, message, subject=vehicle.shape)

        reader.find(f"the shape {quoted(vehicle.shape)}", place, folder, vehicle.shape, missing=report)
    return reader.diagnostics


def _check_path(reader: StfReader, request: Request) -> Iterable[Diagnostic]:
    """Check a path. The route's own errors are reported only if they leave it without track."""
    graph, causes = routes.track_under(reader.files, request)
    link_path(reader, graph, request.entry)
    if graph.tracks:
        return reader.diagnostics
    return [*causes, *(each for each in reader.diagnostics if each.code != "point-off-track")]


def _check_shape(reader: StfReader, request: Request) -> Iterable[Diagnostic]:
    from loaderd.assets.gltf import write_mesh

    files, entry, place = reader.files, request.entry, Place(path_text(request.entry), 1)
    catalogue = open_catalogue(files, entry, {})
    try:
        mesh = catalogue.mesh(files, slashed(entry))
        mesh = mesh.converter.read(files.read(mesh.path)) if isinstance(mesh, AssetFile) else mesh
        write_mesh(mesh)
    except LoadError as error:
        return [unusable_file(entry, error, "clients get a stand-in")]
    for message, line in mesh.flaws:
        reader.diagnostics.warning("flawed-mesh", place.at_line(line), message)
    materials = (catalogue.dress(files, slashed(entry), slot, None) for slot in mesh.materials)
    missing = []
    for image in (
        dict.fromkeys(name for each in materials for name in images_of(each)) if request.assets else ()
    ):
        try:
            catalogue.image(files, image)
        except LoadError as error:
            missing.append(error.message)
    if missing:
        reader.diagnostics.error("missing-texture", place, "; ".join(missing))
    return reader.diagnostics


CHECKS = {
    "con": _check_consist,
    "eng": _check_vehicle,
    "wag": _check_vehicle,
    "pat": _check_path,
    "s": _check_shape,
}
