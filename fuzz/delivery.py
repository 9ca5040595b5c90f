"""Takes a mesh as far as a client would get it."""

from contextlib import contextmanager

from loaderd.assets.gltf import write_mesh
from loaderd.assets.types import AssetFile
from loaderd.scene.errors import LoadError
from loaderd.scene.records import pack


def deliver(catalogue, files, name, skin=None):
    with refusal():
        mesh = catalogue.mesh(files, name)
        if isinstance(mesh, AssetFile):
            mesh = mesh.converter.read(files.read(mesh.path))
        write_mesh(mesh)
        pack([mesh.flaws, [catalogue.dress(files, name, slot, skin) for slot in mesh.materials]])


@contextmanager
def refusal():
    try:
        yield
    except LoadError as error:
        assert error.code != "internal" and error.line >= 1, error
        pack(error.message)
