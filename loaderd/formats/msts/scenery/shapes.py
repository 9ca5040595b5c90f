"""Reads a shape: a part for each level of detail, with the matrices applied to its vertices."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from loaderd.assets import limits
from loaderd.assets.geometry import merged, transformed
from loaderd.assets.types import Converter, Flaw, Material, Mesh, Part, Primitive
from loaderd.formats.msts.scenery.blocks import (
    FLIP_Z,
    ROOT,
    BlockSchema,
    BlockTable,
    Numbers,
    Rows,
    world_rotations,
)
from loaderd.formats.msts.scenery.shading import NORMAL, VEGETATION, material_of

NIGHT_SUB_OBJECT = 1
INDEXED = ("named_shader", "matrix", "image", "texture", "light_model_cfg", "vtx_state", "prim_state")
IDENTITY = np.eye(4)
UV_OPERATIONS = {"uv_op_copy": 84, "uv_op_uniformscale": 85, "uv_op_nonuniformscale": 87}
UV_OPERATIONS |= {"uv_op_reflectmap": 92, "uv_op_reflectmapfull": 93}
SCHEMA = BlockSchema(
    {
        # Text names are looked up in this order, so the most frequent come first.
        "shape": (71, "b*"),
        "vertex": (48, "xiixxb"),
        "vertex_uvs": (49, "ni"),
        "point": (2, "fff"),
        "uv_point": (8, "ff"),
        "vector": (3, "fff"),
        "points": (7, "nb*"),
        "uv_points": (9, "nb*"),
        "normals": (5, "nb*"),
        "volumes": (68, "nb*"),
        "vol_sphere": (69, "bf"),
        "shader_names": (72, "nb*"),
        "named_shader": (129, "s"),
        "matrices": (66, "nb*"),
        "matrix": (65, "f" * 12),
        "images": (14, "nb*"),
        "image": (13, "s"),
        "textures": (16, "nb*"),
        "texture": (15, "i"),
        "light_model_cfgs": (79, "nb*"),
        "light_model_cfg": (80, "xb"),
        "uv_ops": (81, "nb*"),
        **{name: (token, "i") for name, token in UV_OPERATIONS.items()},
        "vtx_states": (47, "nb*"),
        "vtx_state": (46, "xiii"),
        "prim_states": (55, "nb*"),
        "prim_state": (54, "xibfii"),
        "tex_idxs": (61, "ni"),
        "lod_controls": (31, "nb*"),
        "lod_control": (32, "b*"),
        "distance_levels": (36, "nb*"),
        "distance_level": (37, "b*"),
        "distance_level_header": (34, "b*"),
        "dlevel_selection": (35, "f"),
        "hierarchy": (67, "ni*"),
        "sub_objects": (38, "nb*"),
        "sub_object": (39, "b*"),
        "vertices": (50, "nb*"),
        "primitives": (53, "nb*"),
        "prim_state_idx": (56, "i"),
        "indexed_trilist": (60, "b*"),
        "vertex_idxs": (63, "ni*"),
    }
)
# A shape's `.sd` file, which is always text.
DESCRIPTOR = BlockSchema({"shape": (0, "sb*"), "ESD_SubObj": (0, "")})


class DrawState(NamedTuple):
    """How some triangles are drawn."""

    material: int
    matrix: int
    is_vegetation: bool


class _ShapeReader:
    def __init__(self, data: bytes, has_night_part: bool) -> None:
        self._blocks = blocks = BlockTable(data, SCHEMA)
        self._has_night_part = has_night_part
        self._controls = blocks.one(ROOT, "lod_controls")
        self._vertices = blocks.all(self._controls, "vertex")
        limits.check_limit(len(self._vertices), limits.MAX_VERTICES, "vertices")
        drawn = blocks.all(self._controls, "lod_control", "distance_level", "sub_object", "vertex_idxs")
        limits.check_limit(len(drawn), limits.MAX_PARTS, "levels, sub-objects and primitives")
        self._lists = {kind: blocks.all(ROOT, kind) for kind in INDEXED}
        limits.check_limit(len(self._lists["matrix"]), limits.MAX_PARTS, "matrices")
        self._points = blocks.table(blocks.all(ROOT, "point"), 3) * FLIP_Z
        self._normals = blocks.table(blocks.all(blocks.one(ROOT, "normals"), "vector"), 3) * FLIP_Z
        self._uvs = np.vstack([blocks.table(blocks.all(ROOT, "uv_point"), 2), (0, 0)])
        self._corners = self._read_corners()
        self._matrices = self._read_matrices()
        self._materials: dict[Material, int] = {}
        self._states: dict[float, DrawState] = {}
        self._indices = 0

    def mesh(self) -> Mesh:
        blocks, parts = self._blocks, []
        radii = blocks.table(blocks.all(ROOT, "vol_sphere")[:1], 1).ravel().tolist()
        radius = radii[0] if radii and radii[0] > 0 else 0.0
        for number, control in enumerate(blocks.all(self._controls, "lod_control").tolist()):
            near = 0.0
            for index, level in enumerate(blocks.all(control, "distance_level").tolist()):
                far = max(blocks.number(blocks.one(level, "dlevel_selection")) + radius, near, 1.0)
                name = f"control {number} level {index}"
                by_day, by_night = self._level(level)
                parts.append(Part(name, by_day, near, far))
                if by_night:
                    parts.append(Part(f"{name} night", by_night, near, far, switch="night", shown=False))
                near = far
        # A fault after the levels of detail affects only the animations, which are not read.
        flaws = [Flaw(blocks.fault.message, blocks.fault.line)] if blocks.fault else []
        return Mesh(parts, list(self._materials), flaws)

    def _pick(self, kind: str, index: float, block: int) -> int:
        """Return the block of a kind that another refers to by its index."""
        if not 0 <= index < len(self._lists[kind]):
            raise self._blocks.error(block, f"{self._blocks.name(block)} refers to no {kind} of the shape")
        return int(self._lists[kind][int(index)])

    def _read_corners(self) -> Rows:
        """Return the numbers of each vertex's point, normal and uv point, as three rows."""
        blocks, vertices = self._blocks, self._vertices
        count, uv = blocks.table(blocks.fields(vertices, "vertex_uvs"), 2).T
        _, point, normal = blocks.table(vertices, 3).T
        corners = np.array([point, normal, np.where(count > 0, uv, len(self._uvs) - 1)])
        sizes = [[len(self._points)], [len(self._normals)], [len(self._uvs)]]
        if not (is_sound := (corners >= 0) & (corners < sizes)).all():
            faulty = vertices[is_sound.all(axis=0).argmin()]
            raise blocks.error(faulty, "a vertex refers to a point, normal or uv point that is not there")
        return corners.astype(np.intp)

    def _read_matrices(self) -> Numbers:
        """Return them in the world's axes, for row vectors."""
        stored = self._blocks.table(self._lists["matrix"], 12)
        matrices = np.tile(IDENTITY, (len(stored), 1, 1))
        matrices[:, :3, :3] = world_rotations(stored[:, :9]).transpose(0, 2, 1)
        matrices[:, 3, :3] = stored[:, 9:] * FLIP_Z
        return matrices

    def _state(self, index: float, block: int) -> DrawState:
        """Read a prim state on its first use, so that the image of an unused one is never asked for."""
        if index not in self._states:
            self._states[index] = self._read_state(self._pick("prim_state", index, block))
        return self._states[index]

    def _read_state(self, state: int) -> DrawState:
        blocks, image, address_mode = self._blocks, "", 1.0
        _, shader, _, vertex_state, alpha_test = blocks.row(state, 5)
        _, matrix, lighting, configuration = blocks.row(self._pick("vtx_state", vertex_state, state), 4)
        count, texture = blocks.row(blocks.one(state, "tex_idxs"), 2)
        if count > 0:
            [picture] = blocks.row(self._pick("texture", texture, state), 1)
            image = blocks.text(self._pick("image", picture, state))
        if 0 <= configuration < len(self._lists["light_model_cfg"]):
            operations = blocks.all(self._pick("light_model_cfg", configuration, state), *UV_OPERATIONS)
            address_mode = blocks.number(operations[0]) if len(operations) else address_mode
        lighting = int(lighting) if -100 < lighting < 0 else NORMAL
        shader_name = blocks.text(self._pick("named_shader", shader, state))
        material = material_of(image, shader_name, lighting, alpha_test == 1, int(address_mode))
        self._pick("matrix", matrix, state)
        slot = self._materials.setdefault(material, len(self._materials))
        return DrawState(slot, int(matrix), lighting in VEGETATION)

    def _level(self, level: int) -> tuple[list[Primitive], list[Primitive]]:
        """Return what is always drawn, and what is drawn only at night."""
        groups: defaultdict[tuple[bool, DrawState], list[Rows]] = defaultdict(list)
        for number, sub_object in enumerate(self._blocks.all(level, "sub_object").tolist()):
            is_night = self._has_night_part and number == NIGHT_SUB_OBJECT
            for state, indices in self._triangles(sub_object):
                groups[is_night, state].append(indices)
        hierarchy = _Hierarchy(self._blocks, self._blocks.one(level, "hierarchy"), self._matrices)
        drawn: tuple[list[Primitive], list[Primitive]] = [], []
        for (is_night, state), lists in groups.items():
            drawn[is_night].append(self._primitive(state, np.concatenate(lists), hierarchy[state.matrix]))
        return merged(drawn[False]), merged(drawn[True])

    def _triangles(self, sub_object: int) -> Iterator[tuple[DrawState, Rows]]:
        """Yield lists of indices into all of the shape's vertices."""
        blocks, state = self._blocks, 0.0
        first, last = np.searchsorted(self._vertices, (sub_object, blocks.end(sub_object))).tolist()
        for block in blocks.all(sub_object, "prim_state_idx", "vertex_idxs").tolist():
            if blocks.name(block) == "prim_state_idx":
                state = blocks.number(block)
                continue
            indices = blocks.values(block)[1:]
            self._indices = limits.check_limit(self._indices + len(indices), limits.MAX_INDICES, "indices")
            if len(indices) < 3:
                continue
            if not (indices.min() >= 0 and indices.max() < last - first):
                raise blocks.error(block, "a triangle refers to a vertex that its sub_object does not have")
            whole = indices[: len(indices) // 3 * 3].astype(np.intp)
            yield self._state(state, block), whole + first

    def _primitive(self, state: DrawState, indices: Rows, matrix: Numbers) -> Primitive:
        used, renumbered = np.unique(indices, return_inverse=True)
        points, normals, uvs = self._corners.take(used, axis=1)
        primitive = Primitive(
            self._points.take(points, axis=0),
            renumbered.reshape(-1, 3)[:, ::-1],  # Negating z has turned the triangles inside out.
            self._normals.take(normals, axis=0),
            self._uvs.take(uvs, axis=0),
            material=state.material,
        )
        if (matrix != IDENTITY).any():
            primitive = transformed(primitive, matrix)
        if state.is_vegetation and primitive.normals is not None:
            primitive.normals[:] = 0, 1, 0
        return primitive


class _Hierarchy:
    """Gives each matrix multiplied by those of all its ancestors."""

    def __init__(self, blocks: BlockTable, block: int, matrices: Numbers) -> None:
        self._parents = blocks.values(block)[1:]
        self._matrices = matrices
        self._cycle = blocks.error(block, "a matrix is its own ancestor, or has a parent that is not there")
        self._known = {-1: IDENTITY}
        if len(matrices) and self._parents[:1].tolist() == [-1]:
            self._known[0] = matrices[0].copy()
            self._known[0][3, :3] = 0  # As in the game.

    def __getitem__(self, wanted: int) -> Numbers:
        chain, index = [], wanted
        while index not in self._known:
            chain.append(index)
            parent = self._parents[index] if index < len(self._parents) else -1
            if len(chain) > len(self._matrices) or not -1 <= parent < len(self._matrices):
                raise self._cycle
            index = int(parent)
        for child in reversed(chain):
            self._known[child], index = self._matrices[child] @ self._known[index], child
        return self._known[wanted]


def read_shape(data: bytes, has_night_part: bool = False) -> Mesh:
    with np.errstate(all="ignore"):  # What is not finite is refused when the mesh is written.
        return _ShapeReader(data, has_night_part).mesh()


def read_night_shape(data: bytes) -> Mesh:
    return read_shape(data, has_night_part=True)


def has_night_part(descriptor: bytes) -> bool:
    return BlockTable(descriptor, DESCRIPTOR).find(ROOT, "ESD_SubObj") is not None


SHAPE = Converter(b"SHAP", 2, read_shape)
NIGHT_SHAPE = Converter(b"SHPN", 2, read_night_shape)
