"""Unpacks the styles that the core writes: all that the rows of a visual node share."""

import struct
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from loaderd.scene.records import Vector

RANGES = struct.Struct("=dd")
MODEL_COUNTS = struct.Struct("=BB?")
COLOUR = struct.Struct("=ddd")
LINE = struct.Struct("=dddddd")
COLOUR_NAMES = (None, "ambient", "diffuse", "specular")


class Lights(Struct, frozen=True, gc=False):
    states: tuple[float, ...] = ()
    colours: tuple[int | None, ...] = ()  # 0xRRGGBB, or None for the mesh's own
    transition: bool = True


class ModelStyle(NamedTuple):
    mesh: str
    skin: str | None
    range: tuple[float, float]  # the nearest and the farthest distance at which it is seen
    name: str | None
    lights: Lights | None


class TriangleStyle(NamedTuple):
    material: str
    range: tuple[float, float]
    ambient: Vector | None = None
    diffuse: Vector | None = None
    specular: Vector | None = None


class LineStyle(NamedTuple):
    colour: Vector
    width: float
    range: tuple[float, float]


@lru_cache(1024)
def model_style(packed: bytes) -> ModelStyle:
    farthest, nearest = RANGES.unpack_from(packed)
    light_count, colour_count, transition = MODEL_COUNTS.unpack_from(packed, RANGES.size)
    at, lights = RANGES.size + MODEL_COUNTS.size, None
    if light_count or colour_count or not transition:
        layout = struct.Struct(f"={light_count}d{colour_count}i")
        values = layout.unpack_from(packed, at)
        colours = tuple(None if colour == -1 else colour & 0xFFFFFF for colour in values[light_count:])
        at, lights = at + layout.size, Lights(values[:light_count], colours, transition)
    name, mesh, skin, _ = packed[at:].decode(errors="replace").split("\0")
    skin = skin if skin.startswith("*") else skin.replace("\\", "/")
    return ModelStyle(mesh, skin or None, (nearest, farthest), name or None, lights)


def triangle_style(packed: bytes) -> TriangleStyle:
    farthest, nearest = RANGES.unpack_from(packed)
    at, colours = RANGES.size, {}
    while name := COLOUR_NAMES[packed[at]]:
        colours[name] = COLOUR.unpack_from(packed, at + 1)
        at += 1 + COLOUR.size
    material = packed[at + 1 :].partition(b"\0")[0].decode(errors="replace").replace("\\", "/")
    return TriangleStyle(material, (nearest, farthest), **colours)


def split_name(packed: bytes) -> tuple[bytes, str]:
    """Return a style of triangles without the name of its nodes, and that name, which may be empty."""
    style, _, name = packed[:-1].rpartition(b"\0")
    return style, name.decode(errors="replace")


def line_style(packed: bytes) -> LineStyle:
    farthest, nearest, red, green, blue, width = LINE.unpack(packed)
    return LineStyle((red, green, blue), width, (nearest, farthest))
