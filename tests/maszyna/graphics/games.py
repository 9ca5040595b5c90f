"""Writes small games, and asks their catalogues for assets as the daemon does."""

import io
import struct

import numpy as np
from PIL import Image

from loaderd.assets.geometry import indices_of
from loaderd.assets.gltf import read_mesh, write_mesh
from loaderd.assets.types import AssetFile
from loaderd.cli.local import LocalEngines
from loaderd.formats.interface import Request
from loaderd.formats.maszyna.catalogue import open_catalogue
from loaderd.twins.store import Store

LOADERS = LocalEngines(Store(None, enabled=False))
IDENTITY = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1"
TRIANGLE = "NumVerts: 3\n0\n0 0 0 0 0\n1 0 0 1 0\n0 2 0 0 1"  # on the ground, facing up


class Game:
    def __init__(self, entry):
        scene = LOADERS.under(entry.parents[1]).load(Request(entry))
        self.files, self.records = scene.snapshot, scene.infrastructure.records
        self.catalogue = open_catalogue(self.files, entry, self.records)

    def made(self, name):
        mesh = self.catalogue.mesh(self.files, name)
        return mesh.converter.read(mesh.path.read_bytes()) if isinstance(mesh, AssetFile) else mesh

    def mesh(self, name):
        """Return a mesh as it is sent."""
        return read_mesh(write_mesh(self.made(name)))

    def dressed(self, name, skin=None):
        return [self.catalogue.dress(self.files, name, slot, skin) for slot in self.made(name).materials]

    def material(self, name):
        return self.catalogue.material(self.files, name)

    def looks(self, name):
        return [(look.mesh, look.skin) for look in self.catalogue.vehicle(self.files, f"dynamic:{name}")]

    def pieces(self):
        tiles = self.catalogue.tiles(self.files)
        return [piece for tile in tiles for piece in self.catalogue.generated(self.files, tile).pieces]

    def drawn(self, material):
        """Return the generated triangles of a material, or the lines of "", as corners of x y z u v."""
        found = []
        for piece in self.pieces():
            mesh = self.made(piece.mesh)
            for primitive in mesh.parts[0].primitives:
                if mesh.materials[primitive.material].name == material:
                    positions = primitive.positions + piece.origin
                    assert (positions >= piece.bounds[0]).all() and (positions <= piece.bounds[1]).all()
                    uvs = positions[:, :0] if primitive.uvs is None else primitive.uvs
                    found.append(np.hstack([positions, uvs])[indices_of(primitive)])
        return np.concatenate(found) if found else np.empty((0, 3, 5))


def corners(parts):
    return np.concatenate([each.positions[indices_of(each)] for part in parts for each in part.primitives])


def facing(triangles):
    return np.cross(triangles[:, 1, :3] - triangles[:, 0, :3], triangles[:, 2, :3] - triangles[:, 0, :3])


def submodel(name="a", parent="none", geometry=TRIANGLE, **fields):
    fields = {
        "Anim": "false",
        "Ambient": "255 255 255",
        "Diffuse": "255 0 0",
        "Specular": "0 0 0",
        "SelfIllum": "false",
        "Wire": "false",
        "WireSize": 1,
        "Opacity": 100,
        "Map": "none",
        "MaxDistance": 1000,
        "MinDistance": 0,
        "Transform": IDENTITY,
        **fields,
    }
    lines = "".join(f"{label}: {value}\n" for label, value in fields.items())
    return f"Parent: {parent}\nType: Mesh\nName: {name}\n{lines}{geometry}\n"


def chunk(tag, body):
    return tag + struct.pack("<I", len(body) + 8) + body


def record(size=256, sibling=-1, child=-1, flags=0x10, matrix=-1, vertices=3, material=0, indices=0):
    packed = bytearray(size)
    struct.pack_into("<10i", packed, 0, sibling, child, 4, -1, 0, flags, matrix, vertices, 0, material)
    struct.pack_into("<2f", packed, 116, 500**2, 0)
    struct.pack_into("<i", packed, 156, indices)
    return bytes(packed)


def e3d(**bodies):
    plain = b"".join(struct.pack("<8f", x, 0, z, 0, 1, 0, x, z) for x, z in ((0, 0), (0, 1), (1, 0)))
    for tag, default in (("SUB", record()), ("VNT", plain)):
        if not any(name.startswith(tag) for name in bodies):
            bodies[f"{tag}0"] = default
    return chunk(b"E3D0", b"".join(chunk(tag.encode(), body) for tag, body in bodies.items()))


def picture(format="PNG", size=(4, 4)):
    Image.new("RGB", size, "red").save(file := io.BytesIO(), format)
    return file.getvalue()
