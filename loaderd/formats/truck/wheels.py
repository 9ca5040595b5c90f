"""The nodes and beams that each kind of wheel generates.

In the beam patterns, A and B are the axle nodes, a and b a ray's nodes in the first ring, and t
and u those in the second. `+` takes the next ray, and `-` the previous one.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from loaderd.formats.truck import rows
from loaderd.formats.truck.vectors import between, cross, moved, turned, unit
from loaderd.scene.records import Vector

_UP: Vector = (0.0, 1.0, 0.0)
_RING = "a:b a:a+ b:b+ b:a+"
_PLACES = {"a": (0, 0), "b": (0, 1), "t": (1, 0), "u": (1, 1)}  # ring and side


class RingNode(NamedTuple):
    position: Vector
    mass: float
    tyre: bool


class WheelBeam(NamedTuple):
    a: int
    b: int
    spring: float
    damping: float
    parameters: dict[str, Any]


class _Ring(NamedTuple):
    radius: float
    half_steps: tuple[int, int]  # by which the nodes of side A and of side B lead their ray
    masses: tuple[float, float]  # shares of the wheel's mass, for each side
    tyre: bool


class _BeamPattern(NamedTuple):
    pattern: str  # R is the rigidity node, and r the node that it holds
    spring: float
    damping: float
    parameters: dict[str, Any]


def ring_nodes(wheel: rows.AnyWheel, a: Vector, b: Vector) -> Iterator[RingNode]:
    """Yield a wheel's nodes in the order of their numbers. `a` is the axle node with the lower z."""
    axis = unit(between(a, b))
    start = _UP if isinstance(wheel, rows.Wheel2) else _perpendicular(axis)
    for ring in _rings(wheel):
        for ray in range(wheel.rays):
            for hub, lead, share in zip((a, b), ring.half_steps, ring.masses, strict=True):
                spoke = turned(start, axis, -math.pi * (2 * ray + lead) / wheel.rays)
                yield RingNode(moved(hub, spoke, ring.radius), wheel.mass * share / wheel.rays, ring.tyre)


def _perpendicular(axis: Vector) -> Vector:
    across = cross(axis, (1.0, 0.0, 0.0))
    return unit(across if math.hypot(*across) > 1e-6 else cross(axis, _UP))


def _rings(wheel: rows.AnyWheel) -> list[_Ring]:
    match wheel:
        case rows.Wheel2():
            rim = _Ring(wheel.rim_radius, (0, 0), (0.25, 0.25), tyre=False)
            return [rim, _Ring(wheel.tyre_radius, (1, 1), (0.67 / 2, 0.33 / 2), tyre=True)]
        case rows.FlexbodyWheel():
            rim = _Ring(wheel.rim_radius, (0, 1), (0.25, 0.25), tyre=False)
            return [rim, _Ring(wheel.tyre_radius, (1, 2), (0.25, 0.25), tyre=True)]
    assert isinstance(wheel, rows.Wheel | rows.MeshWheel)
    radius = wheel.radius if isinstance(wheel, rows.Wheel) else wheel.tyre_radius
    return [_Ring(radius, (0, 1), (0.5, 0.5), tyre=True)]


def _part(name: str, **more: object) -> dict[str, Any]:
    return {"part": name, **more}


def _passes(wheel: rows.AnyWheel) -> list[list[_BeamPattern]]:
    """Return a wheel's beams: each pass goes once over all rays."""
    preset = wheel.presets.beam.spring, wheel.presets.beam.damping
    rigidity = _part("rigidity", virtual=True)
    if isinstance(wheel, rows.Wheel | rows.MeshWheel):
        own = wheel.spring, wheel.damping
        special = isinstance(wheel, rows.MeshWheel2)
        bounded = _part("spoke", short_bound=0.66, long_bound=0.15 if special else 0.0)
        spokes = [_BeamPattern("A:a B:b", *own, bounded), _BeamPattern("B:a A:b", *own, _part("spoke"))]
        return [
            [
                *spokes,
                _BeamPattern(_RING, *(preset if special else own), _part("ring")),
                _BeamPattern("R:r", *own, rigidity),
            ]
        ]
    assert isinstance(wheel, rows.TwoRingWheel)
    rim = wheel.rim_spring, wheel.rim_damping
    tyre = wheel.tyre_spring, wheel.tyre_damping
    if isinstance(wheel, rows.Wheel2):
        tread = "t:t+ t:u+ u:t+ u:u+ t:a t:a+ u:b u:b+ t:b t:b+ u:a u:a+ A:t B:u"
        return [
            [
                _BeamPattern("A:a B:b B:a A:b A:a", *rim, _part("spoke")),
                _BeamPattern("a:b a:a+ b:b+ a:b+ b:a+", *rim, _part("ring")),
                _BeamPattern("R:r", *rim, rigidity),
                _BeamPattern(tread, *tyre, _part("tyre")),
            ]
        ]
    half = wheel.tyre_spring / 2, wheel.tyre_damping
    bound = 1 - 0.95 * wheel.rim_radius / wheel.tyre_radius if abs(wheel.tyre_radius) > 1e-9 else 0.0
    return [
        [_BeamPattern("A:a B:b B:a A:b", *rim, _part("spoke")), _BeamPattern(_RING, *rim, _part("ring"))],
        [
            _BeamPattern("a:t a:u- a:t- b:t b:u b:u-", *half, _part("tyre")),
            _BeamPattern("t:u t:t+ u:u+ u:t+", *preset, _part("tread")),
            _BeamPattern("R:r", *tyre, rigidity),
        ],
        [_BeamPattern("A:t B:u", *half, _part("support", short_bound=bound, long_bound=0.0))],
    ]


def wheel_beams(
    wheel: rows.AnyWheel, first: int, axle: tuple[int, int], rigidity: int | None, holds_a: bool
) -> Iterator[WheelBeam]:
    """`first` is the index of its first node. `holds_a` says that the rigidity node is nearer to A."""
    fixed = {"A": axle[0], "B": axle[1], "R": rigidity or 0}

    def node(symbol: str, ray: int) -> int:
        if symbol in fixed:
            return fixed[symbol]
        if symbol == "r" and isinstance(wheel, rows.FlexbodyWheel):
            symbol = "t" if holds_a and ray == 0 else "u"
        elif symbol == "r":
            symbol = "a" if holds_a else "b"
        ring, side = _PLACES[symbol[0]]
        ray += symbol.count("+") - symbol.count("-")
        return first + 2 * (ring * wheel.rays + ray % wheel.rays) + side

    for patterns in _passes(wheel):
        pairs = [(pair.split(":"), each) for each in patterns for pair in each.pattern.split()]
        symbols = {symbol for pair, _ in pairs for symbol in pair}
        for ray in range(wheel.rays):
            nodes = {symbol: node(symbol, ray) for symbol in symbols}
            for (a, b), each in pairs:
                if a != "R" or rigidity is not None:
                    yield WheelBeam(nodes[a], nodes[b], each.spring, each.damping, each.parameters)
