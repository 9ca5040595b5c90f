"""Exports a scene, a circle of it or one model as glTF, at the finest level of detail."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import hypot, inf, sqrt
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from loaderd.assets.geometry import indices_of, linear_colour, merged, selected
from loaderd.assets.gltf import read_mesh
from loaderd.assets.materials import read_materials
from loaderd.assets.scene_writer import Geometry, Instance, SceneWriter, quaternions
from loaderd.assets.types import Material, Primitive
from loaderd.delivery.batch import BuiltAsset, is_generated
from loaderd.delivery.queue import AssetQueue
from loaderd.delivery.uses import Head, PlacedVehicle, column, drawn_with
from loaderd.formats.catalogue import Catalogue, Look
from loaderd.loading.snapshot import Snapshot
from loaderd.protocol.requests import AssetName
from loaderd.scene.chunks import Chunk
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.records import ORIGIN, Vector

Progress = Callable[[str, int, int], None]

UNSCALED = [1.0, 1.0, 1.0]
LARGE_MESH = 300.0  # metres from its origin, as for terrain, a river or a long bridge


class Circle(NamedTuple):
    """A circle on the ground, relative to the exported file's origin."""

    x: float = 0.0
    z: float = 0.0
    radius: float = inf

    def holds(self, node: Instance, margin: float = 0.0) -> bool:
        x, _, z = node.position
        return hypot(x - self.x, z - self.z) <= self.radius + margin

    def clip(self, primitive: Primitive, node: Instance) -> Primitive:
        """Keep the triangles, lines or points whose boxes touch the circle, once they are placed."""
        if self.radius == inf:
            return primitive
        indices = indices_of(primitive)
        corners = (node.place(primitive.positions)[:, ::2] - (self.x, self.z))[indices.T]
        gaps = np.maximum(np.maximum(corners.min(axis=0), -corners.max(axis=0)), 0)
        return selected(primitive, indices[np.hypot(*gaps.T) <= self.radius])


@dataclass
class Export:
    """Add what is to be drawn, and then call `finish`."""

    writer: SceneWriter
    catalogue: Catalogue
    new_snapshot: Callable[[], Snapshot]
    entry: Path
    progress: Progress
    circle: Circle
    origin: Vector  # the point of the world that is to lie at the file's origin

    def __post_init__(self) -> None:
        self.diagnostics: dict[Diagnostic, None] = {}
        self._placed: defaultdict[tuple[str, str | None], list[Instance]] = defaultdict(list)
        self._stored: dict[str, Geometry] = {}  # by hash, so that equal files are stored once
        self._shapes: list[tuple[Instance, Geometry, list[str]]] = []  # with the names of their materials

    def report(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics.update(dict.fromkeys(diagnostics))

    def add_model(self, mesh: str) -> None:
        self._placed[mesh, None].append(Instance(Path(mesh).stem, 0))

    def add_vehicles(self, vehicles: Iterable[PlacedVehicle]) -> None:
        near = {
            AssetName("vehicle", each.id): each
            for each in vehicles
            if each.matrix
            and self.circle.holds(Instance("", 0, np.subtract(each.matrix[12:15], self.origin).tolist()))
        }
        for asset in self._fetch("vehicles", near):
            vehicle = near[asset.name]
            for look in msgspec.json.decode(asset.content.data):
                mesh, skin, own = Look(**look)
                matrix = np.reshape(own, (4, 4)) @ np.reshape(vehicle.matrix or (), (4, 4))
                matrix[3, :3] -= self.origin
                self._placed[mesh, skin].append(
                    Instance(vehicle.name or mesh, 0, matrix=matrix.ravel().tolist())
                )

    def add_chunk(self, chunk: Chunk) -> None:
        head = msgspec.msgpack.decode(chunk.head)
        if head["kind"] == "models":
            self._add_models(head, chunk.body)
        elif head["kind"] in ("triangles", "lines"):
            self._add_shapes(head, chunk.body)

    def finish(self) -> None:
        self._finish_models()
        names = [
            AssetName("material", name) for _, _, materials in self._shapes for name in materials if name
        ]
        found = {
            each.name.name: read_materials(each.content.data)[0] for each in self._fetch("materials", names)
        }
        for node, geometry, materials in self._shapes:
            self._place([node], node.name, geometry, [found.get(name, Material()) for name in materials])
        for asset in self._fetch("images", [AssetName("image", name) for name in self.writer.images]):
            self.writer.fill(asset.name.name, asset.content)

    def _add_models(self, head: Head, body: bytes) -> None:
        positions = column(head, body, "position") + np.array(head["origin"])
        is_finest = np.array([near <= 0 for near, _ in head.get("ranges", [(0, -1)])])
        is_drawn = is_finest[column(head, body, "range")[:, 0]]

        def looked_up(name: str, table: str) -> list[Any]:
            values = head.get(table, [None])
            return [values[index] for index in column(head, body, name)[is_drawn, 0].tolist()]

        rows = zip(
            looked_up("mesh", "meshes"),
            looked_up("skin", "skins"),
            looked_up("name", "names"),
            (positions[is_drawn] - self.origin).round(4).tolist(),
            quaternions(column(head, body, "angles")[is_drawn]),
            (column(head, body, "scale", 1)[is_drawn] * np.ones(3)).tolist(),
            strict=True,
        )
        for mesh, skin, name, translation, rotation, scale in rows:
            node = Instance(name or mesh, 0, translation, rotation, None if scale == UNSCALED else scale)
            self._placed[mesh, skin].append(node)

    def _add_shapes(self, head: Head, body: bytes) -> None:
        positions, normals, uvs = (
            column(head, body, name) if name in head["columns"] else None
            for name in ("position", "normal", "uv")
        )
        assert positions is not None
        if uvs is not None:  # In a scenery's triangles, v = 0 is the bottom of an image.
            uvs = uvs * (1, -1) + (0, 1)
        batches = [batch for batch in head["batches"] if batch.get("range", (0, -1))[0] <= 0]
        primitives = []
        for slot, batch in enumerate(batches):
            run = slice(batch["first"], batch["first"] + batch["count"])
            more = (None if values is None else values[run] for values in (normals, uvs))
            primitives.append(
                Primitive(positions[run], None, next(more), next(more), None, slot, head["kind"])
            )
        node = Instance(head["key"], 0, np.subtract(head["origin"], self.origin).tolist())
        geometry = self.writer.store(self.circle.clip(each, node) for each in primitives)
        if head["kind"] == "lines":
            colours = [linear_colour(*(value / 255 for value in batch["colour"])) for batch in batches]
            self._place([node], node.name, geometry, [Material("line", each, unlit=True) for each in colours])
        else:
            used = {slot for _, slot in geometry}
            names = [batch["material"] if slot in used else "" for slot, batch in enumerate(batches)]
            self._shapes.append((node, geometry, names))

    def _finish_models(self) -> None:
        """A mesh that is missing or damaged is left out."""
        names = [name for mesh, skin in sorted(self._placed, key=str) for name in drawn_with(mesh, skin)]
        for asset in self._fetch("meshes", names):
            if asset.name.kind == "mesh":
                mesh = asset  # Its skins come straight after it.
                continue
            nodes = self._placed[asset.name.name, asset.name.skin]
            has_parts = not mesh.stand_in and self._place_mesh(
                mesh, nodes, read_materials(asset.content.data)
            )
            if has_parts or any(map(self.circle.holds, nodes)):
                self.report([*mesh.diagnostics, *asset.diagnostics])

    def _place_mesh(self, mesh: BuiltAsset, nodes: list[Instance], materials: Sequence[Material]) -> bool:
        """Place a mesh, and return whether any of it is drawn.

        A small mesh is kept whole if its position is in the circle. A large one is clipped to the circle.
        """
        parts, name = read_mesh(mesh.content.data).parts, mesh.name.name
        primitives = merged(each for part in parts if part.is_in_finest_level for each in part.primitives)
        reach = max((np.abs(each.positions).max() for each in primitives), default=0) * sqrt(3)
        if self.circle.radius < inf and (reach > LARGE_MESH or is_generated(mesh.name)):
            cut = [
                node for node in nodes if self.circle.holds(node, reach * max(map(abs, node.scale or [1])))
            ]
            pieces = [self.writer.store(self.circle.clip(each, node) for each in primitives) for node in cut]
            for node, geometry in zip(cut, pieces, strict=True):
                self._place([node], name, geometry, materials)
            return any(pieces)
        if nodes := list(filter(self.circle.holds, nodes)):
            if (hash := mesh.content.metadata.hash) not in self._stored:
                self._stored[hash] = self.writer.store(primitives)
            self._place(nodes, name, self._stored[hash], materials)
        return bool(nodes)

    def _place(
        self, nodes: list[Instance], name: str, geometry: Geometry, materials: Sequence[Material]
    ) -> None:
        if geometry:
            index = self.writer.mesh(name, geometry, materials)
            for node in nodes:
                node.mesh = index
            self.writer.place(nodes)

    def _fetch(self, stage: str, names: Iterable[AssetName]) -> Iterator[BuiltAsset]:
        queue = AssetQueue(self.new_snapshot, self.entry, "small", with_dependencies=False)
        queue.want(self.catalogue, names)
        while (assets := queue.next_assets()) is not None:
            for asset in assets:
                if asset.name.kind not in ("mesh", "skin"):  # Those may turn out to lie outside the circle.
                    self.report(asset.diagnostics)
                yield asset
            self.progress(stage, *queue.progress())


def middle_of(chunks: Iterable[Chunk], vehicles: Iterable[PlacedVehicle]) -> Vector:
    corners = [corner for chunk in chunks for corner in msgspec.msgpack.decode(chunk.head)["bounds"]]
    points = np.array([*corners, *(each.position for each in vehicles if each.position)] or [ORIGIN])
    x, y, z = ((points.min(axis=0) + points.max(axis=0)) / 2).tolist()
    return x, y, z
