"""What stands on one tile, as a world file's twin holds it.

All is in the world's axes, and measured from the tile's centre. Opening a twin needs no numpy.
"""

import msgspec
from msgspec import Struct

from loaderd.formats.msts.payload import open_payload
from loaderd.scene.records import Vector, pack
from loaderd.track.records import Section
from loaderd.twins.codec import Codec


class ShapeObject(Struct, array_like=True, gc=False):
    uid: int
    line: int
    file: str
    is_global: bool
    position: Vector
    angles: Vector
    scale: Vector


class DynamicTrack(Struct, array_like=True, gc=False):
    uid: int
    sections: list[Section]


class Footprint(Struct, array_like=True, gc=False):
    """A rectangle on the ground."""

    centre: Vector
    angle: float  # degrees about y
    size: tuple[float, float]  # along its own x and z


class Forest(Struct, array_like=True, gc=False):
    uid: int
    line: int
    image: str
    footprint: Footprint
    population: int
    tree_size: tuple[float, float]
    scales: tuple[float, float]


class Transfer(Struct, array_like=True, gc=False):
    line: int
    image: str
    footprint: Footprint


class TileObjects(Struct, array_like=True, gc=False):
    shapes: list[ShapeObject] = []
    tracks: list[DynamicTrack] = []
    forests: list[Forest] = []
    transfers: list[Transfer] = []
    left_out: list[tuple[str, int]] = []  # messages and lines
    fault: tuple[str, str, int] | None = None  # the code, message and line of what ended reading


DECODER = msgspec.msgpack.Decoder(TileObjects)


def compile_world(data: bytes) -> bytes:
    from loaderd.formats.msts.scenery.world import Objects, world_of

    return pack(world_of(Objects(data)))


def open_world(payload: memoryview) -> TileObjects:
    return open_payload(DECODER, payload)


CODEC = Codec(b"WRLD", 1, compile_world, open_world)
