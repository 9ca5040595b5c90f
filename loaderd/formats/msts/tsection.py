"""Compiles a `tsection.dat`: the shapes of track sections, and the default exits of junctions."""

from math import copysign, radians
from typing import Annotated

import msgspec

from loaderd.formats.msts.fields import DISTANCE, MAX_LENGTH, BadBlock, Fields
from loaderd.formats.msts.payload import (
    Bounded,
    IncludeEntry,
    Payload,
    TwinEntry,
    compile_entries,
    open_payload,
)
from loaderd.formats.msts.stf import Block
from loaderd.twins.codec import Codec

LOCAL_HEADER = "SIMISA@@@@@@@@@@JINX0T0t______"
SHORTEST_CURVE = 1e-9  # metres; editors leave radii like 5e-43 in sections that have no length


class SectionType(TwinEntry, gc=False):
    index: int
    length: Annotated[float, msgspec.Meta(ge=0, le=MAX_LENGTH)]
    curvature: Bounded
    gauge: float | None


class ShapeType(TwinEntry, gc=False):
    index: int
    main_route: int


Definitions = Payload[SectionType | ShapeType | IncludeEntry]
DECODER = msgspec.msgpack.Decoder(Definitions)


def read_section(fields: Fields, block: Block) -> SectionType:
    """A route's own file has the values after `SectionCurve ( flag )`, and radians for degrees."""
    size, curve = block.find("sectionsize"), block.find("sectioncurve")
    index, gauge, length, radius, angle = fields.integer(block), None, 0.0, 0.0, 0.0
    if curve and not size and len(curve.values) == 1:
        first, radius = fields.number(block, 1, DISTANCE), fields.number(block, 2)
        length, angle = (0.0, first) if radius else (first, 0.0)
    else:
        if size:
            gauge, length = fields.number(size, 0, DISTANCE), fields.number(size, 1, DISTANCE)
        if curve:
            length, radius, angle = 0.0, fields.number(curve, 0, DISTANCE), radians(fields.number(curve, 1))
    if radius < 0:
        raise BadBlock(block, f"section {index} has a negative radius")
    length = fields.length(block, length or radius * abs(angle))
    is_curve = min(radius, length) > SHORTEST_CURVE
    return SectionType(block.line, index, length, copysign(1 / radius, angle) if is_curve else 0.0, gauge)


def read_shape(fields: Fields, block: Block) -> ShapeType:
    main_route = block.find("mainroute")
    return ShapeType(block.line, fields.integer(block), fields.integer(main_route) if main_route else 0)


def compile_sections(data: bytes) -> bytes:
    readers = {"tracksection": read_section, "trackshape": read_shape}
    return compile_entries(data, ("tracksections", "trackshapes"), readers)


def open_sections(payload: memoryview) -> Definitions:
    return open_payload(DECODER, payload)


CODEC = Codec(b"TSEC", 2, compile_sections, open_sections)
