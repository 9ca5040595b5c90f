"""The blocks of shapes and of world files. All is in the files' own axes: x east, y up and z north."""

from math import cos, sin
from typing import NamedTuple

import numpy as np

from benchmarks.worlds.msts.files import Flags, block, block_file, counted, floats

IDENTITY = (1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0)
CORNER_UVS = ((0, 1), (0, 0), (1, 0), (1, 1))
UNUSED = 4294967295


class Part(NamedTuple):
    """Polygons of three or four corners, clockwise from the lower left as seen from outside."""

    polygons: list
    image: str | None
    shader: str = "TexDiff"
    alpha_test: int = 0
    lighting: int = -5
    matrix: int = 0


def box(low, high):
    """Return its four sides and its top."""
    (west, bottom, south), (east, top, north) = low, high
    ring = [(west, south), (east, south), (east, north), (west, north)]
    sides = [
        [(x, bottom, z), (x, top, z), (next_x, top, next_z), (next_x, bottom, next_z)]
        for (x, z), (next_x, next_z) in zip(ring, ring[1:] + ring[:1], strict=True)
    ]
    return [*sides, [(west, top, south), (west, top, north), (east, top, north), (east, top, south)]]


def roof(low, high):
    """Return the slopes and the gables of a roof whose ridge runs along z."""
    (west, eaves, south), (east, ridge, north) = low, high
    middle = (west + east) / 2
    return [
        [(west, eaves, north), (middle, ridge, north), (middle, ridge, south), (west, eaves, south)],
        [(east, eaves, south), (middle, ridge, south), (middle, ridge, north), (east, eaves, north)],
        [(west, eaves, south), (middle, ridge, south), (east, eaves, south)],
        [(east, eaves, north), (middle, ridge, north), (west, eaves, north)],
    ]


def shape(levels, matrices=(("MAIN", -1, IDENTITY),)):
    """`levels` are lists of parts by their distance. A matrix has a name, its parent and 12 numbers."""
    parts = [part for level in levels.values() for part in level]
    polygons = [np.array(polygon, float) for part in parts for polygon in part.polygons]
    normals = [np.cross(polygon[1] - polygon[0], polygon[2] - polygon[0]) for polygon in polygons]
    points = np.vstack(polygons)
    images = list(dict.fromkeys(part.image for part in parts if part.image))
    states, numbers = iter(range(len(parts))), {"point": 0, "normal": 0}
    hierarchy = counted("hierarchy", [parent for _, parent, _ in matrices])
    distance_levels = [
        block(
            "distance_level",
            block("distance_level_header", block("dlevel_selection", float(distance)), hierarchy),
            counted(
                "sub_objects", [_sub_object(part, next(states), numbers, len(matrices)) for part in level]
            ),
        )
        for distance, level in levels.items()
    ]
    radius = float(np.linalg.norm(points, axis=1).max())
    return block(
        "shape",
        block("shape_header", Flags(0), Flags(0)),
        counted("volumes", [block("vol_sphere", floats("vector", (0, 0, 0)), radius)]),
        counted("shader_names", [block("named_shader", part.shader) for part in parts]),
        counted("texture_filter_names", [block("named_filter_mode", "MipLinear")]),
        counted("points", [floats("point", point) for point in points]),
        counted("uv_points", [floats("uv_point", uv) for uv in CORNER_UVS]),
        counted("normals", [floats("vector", normal / np.linalg.norm(normal)) for normal in normals]),
        counted("sort_vectors", [floats("vector", (0, 0, 0))]),
        counted("colours", []),
        counted("matrices", [floats("matrix", values, name) for name, _, values in matrices]),
        counted("images", [block("image", image) for image in images]),
        counted("textures", [block("texture", n, 0, 0.0, Flags(0xFF000000)) for n in range(len(images))]),
        counted("light_materials", []),
        counted(
            "light_model_cfgs",
            [block("light_model_cfg", Flags(0), counted("uv_ops", [block("uv_op_copy", 1, 0)]))],
        ),
        counted(
            "vtx_states",
            [block("vtx_state", Flags(0), part.matrix, part.lighting, 0, Flags(2)) for part in parts],
        ),
        counted("prim_states", [_prim_state(part, number, images) for number, part in enumerate(parts)]),
        counted(
            "lod_controls",
            [
                block(
                    "lod_control",
                    block("distance_levels_header", 0),
                    counted("distance_levels", distance_levels),
                )
            ],
        ),
    )


def _prim_state(part, number, images):
    textures = counted("tex_idxs", [images.index(part.image)] if part.image else [])
    return block("prim_state", Flags(0), number, textures, 0.0, number, part.alpha_test, 0, 1)


def _sub_object(part, state, numbers, matrices):
    """`numbers` are those of the next point and normal."""
    vertices, indices, faces = [], [], []
    for polygon in part.polygons:
        for corner in range(2, len(polygon)):
            indices += len(vertices), len(vertices) + corner - 1, len(vertices) + corner
            faces += numbers["normal"], 3
        for corner in range(len(polygon)):
            colours, uvs = (Flags(0xFFFFFFFF), Flags(0xFF000000)), counted("vertex_uvs", [corner])
            vertices.append(block("vertex", Flags(0), numbers["point"], numbers["normal"], *colours, uvs))
            numbers["point"] += 1
        numbers["normal"] += 1
    count = len(indices) // 3
    node = block("geometry_node", 1, 0, 0, 0, 0, block("cullable_prims", 1, count, 3 * count))
    node_map = counted(
        "geometry_node_map", [0 if matrix == part.matrix else -1 for matrix in range(matrices)]
    )
    info = block(
        "geometry_info", count, 1, 0, 3 * count, 0, 0, 1, 0, 0, 0, counted("geometry_nodes", [node]), node_map
    )
    triangles = block(
        "indexed_trilist",
        counted("vertex_idxs", indices),
        block("normal_idxs", count, *faces),
        counted("flags", [Flags(0)] * count),
    )
    return block(
        "sub_object",
        block("sub_object_header", Flags(0x400), -1, -1, Flags(0x1D2), Flags(0x1C4), info),
        counted("vertices", vertices),
        counted("vertex_sets", [block("vertex_set", state, 0, len(vertices))]),
        counted("primitives", [block("prim_state_idx", state), triangles]),
    )


def shape_file(levels, form="compressed", **options):
    return block_file("s1", shape(levels, **options), form)


def placed(kind, position, heading, *fields):
    """`heading` is in radians, clockwise from north."""
    turn = floats("QDirection", (0, -sin(heading / 2), 0, cos(heading / 2)))
    return block(kind, *fields, floats("Position", position), turn, block("VDbId", UNUSED))


def static(file, position, heading=0.0, kind="Static"):
    return placed(kind, position, heading, block("FileName", file))


def dynamic_track(position, heading=0.0, *, sections, number=1):
    """A section is a length and 0, or an angle and a radius."""
    slots = [(number, *section) for section in sections] + [(UNUSED, 0, 0)] * (5 - len(sections))
    listed = [
        block("TrackSection", block("SectionCurve", int(radius > 0)), index, float(measure), float(radius))
        for index, measure, radius in slots
    ]
    return placed("Dyntrack", position, heading, block("TrackSections", *listed))


def forest(image, position, heading=0.0, *, area, population, size=(8, 14)):
    sizes = floats("ScaleRange", (0.8, 1.2)), floats("Area", area), floats("TreeSize", size)
    return placed(
        "Forest", position, heading, block("TreeTexture", image), *sizes, block("Population", population)
    )


def transfer(image, position, heading=0.0, *, size):
    sizes = floats("Width", size[:1]), floats("Height", size[1:])
    return placed("Transfer", position, heading, block("FileName", image), *sizes)


def world_file(objects, form="text"):
    """Each object's `UiD` is its number, from 1."""
    numbered = (block(each.name, block("UiD", uid), *each.items) for uid, each in enumerate(objects, 1))
    return block_file("w0", block("Tr_Worldfile", *numbered), form)
