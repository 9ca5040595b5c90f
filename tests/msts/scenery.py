"""Puts scenery on the route Vale, and makes its meshes in this process."""

import numpy as np

from benchmarks.worlds.msts.files import world_name
from benchmarks.worlds.msts.objects import Part, roof, shape_file, world_file
from loaderd.assets.gltf import read_mesh, write_mesh
from loaderd.formats.msts.catalogue import open_catalogue
from tests.msts.installation import TRK

# One triangle that faces south: 2 m wide, 3 m high and 1 m north of the origin.
GABLE = roof((0, 0, 1), (2, 3, 5))[2:3]
HUT = shape_file({500: [Part(GABLE, "wall.ace")]})


def in_route(files):
    return {f"ROUTES/Vale/{name}": data for name, data in files.items()}


def world(*objects, tile=(0, 0), form="text"):
    return {world_name(*tile): world_file(objects, form)}


def triangles_of(*parts):
    """Return rows of three corners."""
    return np.vstack(
        [each.positions[each.indices.reshape(-1, 3)] for part in parts for each in part.primitives]
    )


def finest(mesh):
    return triangles_of(*(part for part in mesh.parts if part.is_in_finest_level))


def fronts(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def box_of(triangles):
    return np.array([triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))])


def heights_under(triangles, points):
    """Return the height of a surface at each x and z, by plain search."""
    heights = []
    edges = triangles[:, 1:] - triangles[:, :1]
    inverses = np.linalg.inv(edges[..., ::2])
    for point in points:
        weights = ((point - triangles[:, 0, ::2])[:, None] @ inverses)[:, 0]
        best = np.minimum(weights.min(axis=1), 1 - weights.sum(axis=1)).argmax()
        heights.append(triangles[best, 0, 1] + weights[best] @ edges[best, :, 1])
    return np.array(heights)


class Scenery:
    def __init__(self, installation, files=(), entry=TRK):
        self.loaded = installation.load(entry, in_route(dict(files)))
        scene = self.loaded.scene
        self.files = scene.snapshot
        self.catalogue = open_catalogue(self.files, scene.request.entry, scene.infrastructure.records)
        generated = [self.catalogue.generated(self.files, tile) for tile in self.catalogue.tiles(self.files)]
        self.pieces = {piece.mesh: piece for each in generated for piece in each.pieces}
        self.diagnostics = [diagnostic for each in generated for diagnostic in each.diagnostics]
        self.models = list(scene.linked.visual_nodes())

    def mesh(self, name):
        """Return a generated mesh as a client reads it."""
        return read_mesh(write_mesh(self.catalogue.mesh(self.files, name)))

    def triangles(self, prefix):
        """Return those of the pieces whose names start so, in the world. Each must keep to its bounds."""
        found = []
        for name, piece in self.pieces.items():
            if name.startswith(prefix):
                found.append(finest(self.mesh(name)) + np.array(piece.origin))
                axes = [0, 2] if piece.kind == "terrain" else [0, 1, 2]  # Its edges are its neighbours'.
                outward = (box_of(found[-1]) - piece.bounds) * [[-1], [1]]
                assert (outward[:, axes] < 0.01).all(), name
        return np.vstack(found)
