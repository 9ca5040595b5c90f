"""Batches: all the instances of one mesh and skin in one chunk or vehicle."""

from collections.abc import Iterator, Mapping
from math import inf
from typing import Any

import numpy as np
import panda3d.core as p3d
from numpy.typing import NDArray

from loaderd.assets.types import Material, Part, Primitive
from loaderd.client import AssetName, Chunk
from loaderd.play.asset_cache import AssetCache
from loaderd.play.drawing import GpuMesh, PartGroup, Steps, make_mesh
from loaderd.play.logic import Logic

Array = NDArray[Any]

LARGEST_BATCH = 2048  # instances, so that no step takes long
ON, BLINKING = 1, 2
BOX_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (0, 1) for z in (-0.5, 0.5)], np.float32)
BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


class InstanceBatch:
    """Instances that are drawn together. The mesh and the states are given, or named in the cache."""

    def __init__(
        self, gpu_mesh: GpuMesh | AssetName, states: list[p3d.RenderState] | AssetName, matrices: Array
    ) -> None:
        self.sources = gpu_mesh, states
        self.keys = {each for each in self.sources if isinstance(each, AssetName)}
        self.matrices = matrices  # n x 3 x 4
        self.centres = matrices[:, :, 3]
        self.radius = 0.0  # subtracted from the distance to the camera
        self.ranges: Array = np.array([[0, inf]])
        # By row: the model's name and its initial lights.
        self.named: dict[int, tuple[str | None, list[float]]] = {}
        self.is_drawn = False
        self._made: tuple[Any, Any] = None, None
        self._nodes: dict[int, tuple[p3d.NodePath, p3d.Texture, bytes]] = {}  # by `PartGroup` index

    def remove(self) -> None:
        for node, _, _ in self._nodes.values():
            node.remove_node()
        self._nodes.clear()

    def show(self, parent: p3d.NodePath, eye: Array, cache: AssetCache, logic: Logic) -> Steps[None]:
        """Choose each instance's level of detail and lights, as seen from a point in the parent's space."""
        gpu_mesh, states = (
            cache.ready.get(each) if isinstance(each, AssetName) else each for each in self.sources
        )
        if not isinstance(gpu_mesh, GpuMesh) or not states:
            return
        if gpu_mesh is not self._made[0] or states is not self._made[1]:
            self.remove()
            self._made = gpu_mesh, states
        distances = np.maximum(np.linalg.norm(self.centres - eye, axis=1) - self.radius, 0)
        visible = (self.ranges[:, 0] <= distances) & (distances < self.ranges[:, 1])
        visible[[row for row, (name, _) in self.named.items() if name in logic.hidden]] = False
        for index, group in enumerate(gpu_mesh.groups):
            is_on, phases = self._switched(group, logic)
            chosen = np.flatnonzero(visible & is_on & (group.near <= distances) & (distances < group.far))
            if len(chosen) or index in self._nodes:
                self._draw(parent, index, chosen, phases[chosen])
                yield
        self.is_drawn = True

    def _switched(self, group: PartGroup, logic: Logic) -> tuple[Array, Array]:
        """Return for each instance whether a group of parts is on, and the phase in which it blinks."""
        is_on, phases = np.full(len(self.matrices), group.shown), np.zeros(len(self.matrices), np.float32)
        switch = group.switch or ""
        if switch.startswith(("light_on", "light_off")) and switch[-2:].isdigit():
            number, is_lit_part = int(switch[-2:]), switch.startswith("light_on")
            for row, (name, states) in self.named.items():
                stated = states[number] if number < len(states) else 0
                state = int(logic.lights.get(name or "", {}).get(number, stated))
                is_on[row] = state == BLINKING or (state == ON) == is_lit_part
                phases[row] = (state == BLINKING) * (1 if is_lit_part else -1)
        return is_on, phases

    def _draw(self, parent: p3d.NodePath, index: int, chosen: Array, phases: Array) -> None:
        gpu_mesh, states = self._made
        if index not in self._nodes:
            node = p3d.GeomNode("")
            for geom, material in gpu_mesh.groups[index].geoms:
                node.add_geom(geom, states[min(material, len(states) - 1)])
            node.set_final(True)
            self._nodes[index] = parent.attach_new_node(node), p3d.Texture("rows"), b""
            self._nodes[index][0].set_shader_input("rows", self._nodes[index][1])
        path, texture, drawn = self._nodes[index]
        if not len(chosen):
            self._nodes.pop(index)[0].remove_node()
        elif (choice := chosen.tobytes() + phases.tobytes()) != drawn:
            rows = np.zeros((len(chosen), 4, 4), np.float32)
            rows[:, :3], rows[:, 3, 0] = self.matrices[chosen], phases
            texture.setup_buffer_texture(4 * len(rows), texture.T_float, texture.F_rgba32, p3d.Geom.UH_static)
            texture.set_ram_image(rows.tobytes())
            path.set_instance_count(len(rows))
            reach, places = gpu_mesh.radius * np.abs(rows[:, :3, :3]).sum(axis=2).max(), rows[:, :3, 3]
            bounds = p3d.BoundingBox(tuple(places.min(axis=0) - reach), tuple(places.max(axis=0) + reach))
            path.node().set_bounds(bounds)
            self._nodes[index] = path, texture, choice


def batches_of(chunk: Chunk, cache: AssetCache) -> Steps[list[InstanceBatch]]:
    if chunk.kind == "models":
        return (yield from _model_batches(chunk))
    batches = []
    for run in chunk.head["batches"] if chunk.kind in ("triangles", "lines") else ():
        rows = slice(run["first"], run["first"] + run["count"])
        positions = np.asarray(chunk.column("position"))[rows]
        states: list[p3d.RenderState] | AssetName
        if chunk.kind == "lines":
            primitive = Primitive(positions, mode="lines")
            red, green, blue = ((each / 255) ** 2.2 for each in np.clip(run["colour"], 0, 255))
            states = [cache.state_of(Material(colour=(red, green, blue, 1.0)))]
        else:
            normals, uvs = (np.asarray(chunk.column(name))[rows] for name in ("normal", "uv"))
            # In a chunk, v = 0 is the bottom of an image.
            primitive = Primitive(positions, None, normals, uvs * (1, -1) + (0, 1))
            states = (
                AssetName("material", run["material"]) if run["material"] else [cache.state_of(Material())]
            )
        batch = InstanceBatch(
            (yield from make_mesh([Part(primitives=[primitive])])), states, np.eye(4)[None, :3]
        )
        low, high = positions.min(axis=0), positions.max(axis=0)
        batch.centres, batch.radius = (low + high)[None] / 2, float(np.linalg.norm(high - low)) / 2
        batch.ranges = _ranges([run["range"]])
        batches.append(batch)
    return batches


def _model_batches(chunk: Chunk) -> Steps[list[InstanceBatch]]:
    def column(name: str, default: Any) -> Array:
        if name in chunk.head["columns"]:
            return np.asarray(chunk.column(name))
        return np.broadcast_to(default, (chunk.count, *np.shape(default)))

    head = chunk.head
    positions, angles, scales = column("position", 0), column("angles", (0, 0, 0)), column("scale", (1, 1, 1))
    meshes, skins, names, lights, ranges = (
        column(each, 0) for each in ("mesh", "skin", "name", "lights", "range")
    )
    range_table = _ranges(head.get("ranges", [(0, -1)]))
    name_table, light_table = head.get("names", [None]), head.get("light_sets", [None])
    is_named = np.array(name_table, bool)[names] | np.array([bool(each) for each in light_table])[lights]
    batches = []
    for rows in _equal_rows(meshes, skins):
        yield
        mesh, skin = head["meshes"][meshes[rows[0]]], head.get("skins", [None])[skins[rows[0]]]
        matrices = _matrices(positions[rows], angles[rows], scales[rows])
        batch = InstanceBatch(AssetName("mesh", mesh), AssetName("skin", mesh, skin), matrices)
        batch.ranges = range_table[ranges[rows]]
        for row in np.flatnonzero(is_named[rows]).tolist():
            light_set = light_table[lights[rows[row]]]
            batch.named[row] = name_table[names[rows[row]]], light_set["states"] if light_set else []
        batches.append(batch)
    return batches


def vehicle_batches(
    vehicle: Mapping[str, Any], looks: list[Any], cache: AssetCache
) -> Steps[list[InstanceBatch]]:
    """A vehicle without a model is a box."""
    batches = []
    for look in looks:
        matrix = np.reshape(look["matrix"], (4, 4)).T[None, :3]
        batches.append(
            InstanceBatch(
                AssetName("mesh", look["mesh"]), AssetName("skin", look["mesh"], look["skin"]), matrix
            )
        )
    if not batches:
        corners = BOX_CORNERS[np.array(BOX_FACES)[:, (0, 1, 2, 0, 2, 3)].ravel()]
        normals = np.cross(corners[1::3] - corners[::3], corners[2::3] - corners[::3]).repeat(3, axis=0)
        size = vehicle.get("width") or 3.0, vehicle.get("height") or 4.0, vehicle["length"] * 0.96
        gpu_mesh = yield from make_mesh([Part(primitives=[Primitive(corners * size, None, normals)])])
        batches.append(
            InstanceBatch(
                gpu_mesh, [cache.state_of(Material(colour=(0.5, 0.1, 0.05, 1)))], np.eye(4)[None, :3]
            )
        )
    return batches


def _equal_rows(meshes: Array, skins: Array) -> Iterator[Array]:
    order = np.lexsort((skins, meshes))
    starts = np.flatnonzero((np.diff(meshes[order]) != 0) | (np.diff(skins[order]) != 0)) + 1
    for rows in np.split(order, starts):
        for first in range(0, len(rows), LARGEST_BATCH):
            yield rows[first : first + LARGEST_BATCH]


def _ranges(table: Any) -> Array:
    """Return view ranges as an array. A negative far limit means no limit."""
    return np.array([(near, far if far >= 0 else inf) for near, far in table])


def _matrices(positions: Array, angles: Array, scales: Array) -> Array:
    """Scale, turn about z, then x, then y, and move."""
    (sx, sy, sz), (cx, cy, cz) = np.sin(np.radians(angles.T)), np.cos(np.radians(angles.T))
    turns = [
        [cy * cz + sy * sx * sz, sy * sx * cz - cy * sz, sy * cx],
        [cx * sz, cx * cz, -sx],
        [cy * sx * sz - sy * cz, sy * sz + cy * sx * cz, cy * cx],
    ]
    matrices = np.empty((len(positions), 3, 4), np.float32)
    matrices[:, :, :3], matrices[:, :, 3] = np.transpose(turns, (2, 0, 1)) * scales[:, None], positions
    return matrices
