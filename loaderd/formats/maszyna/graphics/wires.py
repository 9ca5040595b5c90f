"""Draws the overhead line as the game does: contact wires, the carriers that sag above them, and hangers."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import hypot, sqrt

import numpy as np

from loaderd.assets.geometry import linear_colour
from loaderd.assets.limits import MAX_VERTICES, check_limit
from loaderd.assets.types import Material, Mesh, Part, Primitive
from loaderd.formats.maszyna.graphics.layout import DrawnWire, PieceContents
from loaderd.scene.records import Vector

MAX_SPANS = 200  # between one wire's hangers; with more, they are spaced wider
MOST_LINES_IN_A_SPAN = 4
WEATHERED = 1  # a bit of a wire's damage
COLOURS = {
    ("copper", False): (0.351, 0.225, 0.1),
    ("copper", True): (0.0, 0.325, 0.288),
    ("aluminium", False): (0.25, 0.25, 0.25),
}
BLACKENED = (0.1, 0.1, 0.1)

# With four wires there is a second carrier. These shares of the sag lower it at the masts and beside them.
DROP_AT_MAST, DROP_BESIDE_MAST = 0.65, 0.25
CARRIER_GAP = 0.05

Line = tuple[Vector, Vector]


def wire_mesh(contents: PieceContents) -> Mesh:
    check_limit(
        sum(2 * MOST_LINES_IN_A_SPAN * _spans(wire) for wire in contents.wires), MAX_VERTICES, "vertices"
    )
    by_colour: defaultdict[Vector, list[Line]] = defaultdict(list)
    for wire in contents.wires:
        by_colour[COLOURS.get((wire.material or "", bool(wire.damage & WEATHERED)), BLACKENED)] += _lines(
            wire
        )
    primitives = [
        Primitive(np.reshape(lines, (-1, 3)) - contents.piece.origin, material=slot, mode="lines")
        for slot, lines in enumerate(by_colour.values())
    ]
    materials = [Material(colour=linear_colour(*colour), unlit=True) for colour in by_colour]
    return Mesh([Part(contents.piece.kind, primitives)], materials)


def _spans(wire: DrawnWire) -> int:
    return min(max(wire.spans, 1), MAX_SPANS)


def _lines(wire: DrawnWire) -> Iterator[Line]:
    contacts = [_contact_wire(wire, side) for side in (1, -1)]
    yield from contacts[: 1 + (wire.wires > 2)]
    if wire.wires < 2:
        return
    fractions = [index / _spans(wire) for index in range(1, _spans(wire))]
    carrier = [
        _lowered(_between(wire.carrier_start, wire.carrier_end, each), wire.sag * sqrt(1 - abs(2 * each - 1)))
        for each in fractions
    ]
    yield from pairwise(
        [wire.carrier_start, *(carrier if wire.wires < 4 else carrier[1:-1]), wire.carrier_end]
    )

    tops = carrier
    if wire.wires == 4:
        outer = 0, len(carrier) - 1
        drops = (
            DROP_BESIDE_MAST * wire.sag if index in outer else CARRIER_GAP for index in range(len(carrier))
        )
        tops = list(map(_lowered, carrier, drops))
        start, end = (
            _lowered(each, DROP_AT_MAST * wire.sag) for each in (wire.carrier_start, wire.carrier_end)
        )
        yield from pairwise([start, *tops, end])
        yield from ((each, _lowered(each, CARRIER_GAP)) for each in carrier[1:2] + carrier[-2:-1])
    for index, (top, fraction) in enumerate(zip(tops, fractions, strict=True)):
        yield top, _between(*contacts[index % 2], fraction)


def _contact_wire(wire: DrawnWire, side: int) -> Line:
    (x1, y1, z1), (x2, y2, z2) = wire.start, wire.end
    offset = 0.0 if wire.wires == 2 else side * wire.wire_offset / (hypot(x2 - x1, z2 - z1) or 1.0)
    dx, dz = (z1 - z2) * offset, (x2 - x1) * offset
    return (x1 + dx, y1, z1 + dz), (x2 + dx, y2, z2 + dz)


def _between(start: Vector, end: Vector, fraction: float) -> Vector:
    x, y, z = (a + (b - a) * fraction for a, b in zip(start, end, strict=True))
    return x, y, z


def _lowered(point: Vector, drop: float) -> Vector:
    return point[0], point[1] - drop, point[2]
