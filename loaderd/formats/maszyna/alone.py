"""Checks a `.fiz` or a model that is named with no scenery."""

from pathlib import Path

from loaderd.assets.materials import images_of
from loaderd.assets.types import AssetFile, Mesh
from loaderd.formats.catalogue import FileError
from loaderd.formats.interface import Files, RecordsOnly, Request, only_checked
from loaderd.formats.maszyna.catalogue import LoneModel, root_of_model
from loaderd.formats.maszyna.fiz import read_fiz
from loaderd.formats.model import link_model
from loaderd.scene.diagnostics import Diagnostics, Place
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import slashed


def root_of(entry: Path) -> Path:
    return root_of_model(entry)


def link(files: Files, request: Request) -> RecordsOnly:
    if request.entry.suffix.lower() == ".fiz":
        return only_checked(request, lambda: read_fiz(files, request.entry).diagnostics)
    return link_model(request, lambda: _check_model(files, request))


def _check_model(files: Files, request: Request) -> Diagnostics:
    from loaderd.assets.gltf import write_mesh

    catalogue, diagnostics = LoneModel(request.entry), Diagnostics()
    place = Place(path_text(request.entry), 1)
    try:
        mesh = catalogue.mesh(files, slashed(request.entry))
        mesh = mesh.converter.read(files.read(mesh.path)) if isinstance(mesh, AssetFile) else mesh
        write_mesh(mesh)
    except LoadError as error:
        diagnostics.error("bad-mesh", _place_of(error, place), error.message)
        return diagnostics
    for message, line in mesh.flaws:
        diagnostics.warning("flawed-mesh", place.at_line(line), message)
    if request.assets:
        _check_textures(files, catalogue, mesh, place, diagnostics)
    return diagnostics


def _check_textures(
    files: Files, catalogue: LoneModel, mesh: Mesh, place: Place, diagnostics: Diagnostics
) -> None:
    """A model has no lines for its materials, so one diagnostic names all that are missing."""
    missing: dict[str, None] = {}
    for slot in (slot for slot in mesh.materials if not slot.skin):
        try:
            for image in images_of(catalogue.dress(files, place.file, slot, None)):
                catalogue.image(files, image)
        except FileError as error:
            diagnostics.error("bad-material", _place_of(error, place), error.message)
        except LoadError as error:
            missing[error.message] = None
    if missing:
        diagnostics.error("missing-texture", place, "; ".join(missing))


def _place_of(error: LoadError, model: Place) -> Place:
    return Place(path_text(error.file) if isinstance(error, FileError) else model.file, error.line)
