"""Compiles a track database. Sections get their frames here, and their shapes when they are linked."""

from math import cos, sin
from typing import Literal

import msgspec
from msgspec import Struct

from loaderd.formats.msts.fields import BadBlock, Fields
from loaderd.formats.msts.items import ITEM_READERS, ItemEntry
from loaderd.formats.msts.payload import (
    BoundedVector,
    IncludeEntry,
    Payload,
    TwinEntry,
    compile_entries,
    open_payload,
)
from loaderd.formats.msts.stf import Block
from loaderd.scene.records import Vector
from loaderd.twins.codec import Codec

SECTION_VALUES = 16


class Pin(Struct, array_like=True, frozen=True, gc=False):
    link: int
    forwards: bool  # whether the linked node is entered through its first pin


class LaidSection(Struct, array_like=True, gc=False):
    section: int
    shape: int
    world_object: tuple[int, int, int]
    start: BoundedVector
    forward: BoundedVector
    right: BoundedVector


class TrackNode(TwinEntry, tag="Node", gc=False):
    """A vector node's pins are its start and its end. A junction's are its trunk and its exits."""

    index: int
    kind: Literal["vector", "junction", "end"]
    pins: tuple[Pin, ...]
    position: BoundedVector
    shape: int = 0
    sections: tuple[LaidSection, ...] = ()
    items: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        has_its_parts = bool(self.sections) if self.kind == "vector" else not self.items
        if not has_its_parts or (self.kind != "end" and len(self.pins) < 2):
            raise ValueError(f"node {self.index} is no {self.kind} node")


Database = Payload[TrackNode | ItemEntry | IncludeEntry]
DECODER = msgspec.msgpack.Decoder(Database)


def read_node(fields: Fields, block: Block) -> TrackNode:
    index = fields.integer(block)
    listed = fields.child(block, "TrPins")
    given = fields.counted(listed, "trpin", fields.integer(listed) + fields.integer(listed, 1))
    pins = tuple(Pin(fields.integer(pin), fields.integer(pin, 1) != 0) for pin in given)
    vector, junction = block.find("trvectornode"), block.find("trjunctionnode")
    if (vector or junction) and len(pins) < 2:
        raise BadBlock(listed, f"node {index} has {len(pins)} pins and needs at least 2")
    if vector:
        sections = read_sections(fields, fields.child(vector, "TrVectorSections"))
        references = vector.find("tritemrefs")
        items = tuple(map(fields.integer, fields.counted(references, "tritemref"))) if references else ()
        return TrackNode(block.line, index, "vector", pins[:2], sections[0].start, 0, sections, items)
    uid = fields.child(block, "UiD")
    position = fields.location(uid, *fields.numbers(uid, 4, 5))
    if junction:
        return TrackNode(block.line, index, "junction", pins, position, fields.integer(junction, 1))
    fields.child(block, "TrEndNode")
    return TrackNode(block.line, index, "end", pins[:1], position)


def read_sections(fields: Fields, block: Block) -> tuple[LaidSection, ...]:
    count = fields.integer(block)
    end = 1 + count * SECTION_VALUES
    if count < 1 or len(block.values) != end:
        message = f"{block.name} announces {count} sections of {SECTION_VALUES} values"
        message += f", but {len(block.values) - 1} values follow"
        if count < 1 or len(block.values) < end:
            raise BadBlock(block, message)
        fields.diagnostics.warning("wrong-count", block.place, f"{message}; the rest are skipped")
    sections = []
    for first in range(1, end, SECTION_VALUES):
        section, shape, tile_x, tile_z, uid = (
            fields.whole(block, value) for value in fields.numbers(block, first, 5)
        )
        *location, pitch, heading, roll = fields.numbers(block, first + 8, 8)
        start = fields.location(block, *location)
        sections.append(
            LaidSection(section, shape, (tile_x, tile_z, uid), start, *frame(pitch, heading, roll))
        )
    return tuple(sections)


def frame(pitch: float, heading: float, roll: float) -> tuple[Vector, Vector]:
    """Return the world's forward and right vectors of a section. A positive pitch descends."""
    sin_heading, cos_heading, sin_pitch, cos_pitch = sin(heading), cos(heading), sin(pitch), cos(pitch)
    across, up = cos(roll), sin(roll)
    ahead = up * sin_pitch
    forward = cos_pitch * sin_heading, -sin_pitch, -cos_pitch * cos_heading
    right = (
        across * cos_heading + ahead * sin_heading,
        up * cos_pitch,
        across * sin_heading - ahead * cos_heading,
    )
    return forward, right


def compile_database(data: bytes) -> bytes:
    tables = ("tracknodes", "tritemtable")
    return compile_entries(data, ("trackdb", *tables), {"tracknode": read_node, **ITEM_READERS}, tables)


def open_database(payload: memoryview) -> Database:
    return open_payload(DECODER, payload)


CODEC = Codec(b"TRDB", 2, compile_database, open_database)
