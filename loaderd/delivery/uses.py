"""Finds the assets that records and chunks name, and where they are used."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from loaderd.delivery.area import Rectangle
from loaderd.protocol.requests import AssetName
from loaderd.scene.chunks import Chunk
from loaderd.scene.records import Vector

Head = dict[str, Any]

NOWHERE = (np.inf, 0.0, np.inf)


class Use(NamedTuple):
    ground: Rectangle
    names: tuple[AssetName, ...]


class PlacedVehicle(msgspec.Struct):
    """The fields of a `dynamic` record that are needed to draw it."""

    id: str
    name: str | None
    position: Vector | None = None
    matrix: tuple[float, ...] | None = None


def vehicles_in(records: Mapping[str, bytes]) -> list[PlacedVehicle]:
    ids = (id for id in records if id.startswith(("dynamic:", "dynamic#")))
    return [msgspec.msgpack.decode(records[id], type=PlacedVehicle) for id in ids]


def use_of_vehicle(vehicle: PlacedVehicle) -> Use:
    position = vehicle.position or NOWHERE
    return Use(Rectangle.under(position, position), (AssetName("vehicle", vehicle.id),))


def uses_in(chunk: Chunk, focus: Vector) -> Iterator[Use]:
    """Yield a chunk's uses of assets. Of the rows with one mesh and skin, only the nearest is listed."""
    head = msgspec.msgpack.decode(chunk.head)
    ground = Rectangle.under(*head["bounds"])
    if head["kind"] == "triangles":
        names = dict.fromkeys(batch["material"] for batch in head["batches"])
        yield Use(ground, tuple(AssetName("material", name) for name in names if name))
    elif "generated" in head:
        yield Use(ground, drawn_with(head["meshes"][0], None))
    elif head["kind"] == "models":
        positions = column(head, chunk.body, "position") + np.array(head["origin"])
        order = np.argsort(np.hypot(positions[:, 0] - focus[0], positions[:, 2] - focus[2]))
        meshes, skins = (column(head, chunk.body, name)[order, 0] for name in ("mesh", "skin"))
        _, firsts = np.unique(meshes.astype(np.int64) << 32 | skins, return_index=True)
        for first in firsts.tolist():
            position = positions[order[first]].tolist()
            mesh, skin = head["meshes"][meshes[first]], head.get("skins", [None])[skins[first]]
            yield Use(Rectangle.under(position, position), drawn_with(mesh, skin))


def drawn_with(mesh: str, skin: str | None) -> tuple[AssetName, AssetName]:
    return AssetName("mesh", mesh), AssetName("skin", mesh, skin)


def column(head: Head, body: bytes, name: str, default: int = 0) -> NDArray[Any]:
    """Return `count` rows. A column that is left out has one number in each, its default."""
    if (layout := head["columns"].get(name)) is None:
        return np.full((head["count"], 1), default)
    size = head["count"] * layout["width"]
    return np.frombuffer(body, "<" + layout["type"], size, layout["offset"]).reshape(-1, layout["width"])
