"""The records of nodes and beams. Those of other rows are maps of their fields."""

from typing import Any

from loaderd.scene.records import Record, Vector


class NodeRecord(Record, tag="node", kw_only=True):
    index: int
    position: Vector
    section: str
    groups: tuple[str, ...]
    preset: str
    friction: float
    volume: float
    surface: float
    options: str = ""
    load_weight: float | None = None
    minimass: float | None = None  # None where no minimum applies
    mass: float | None = None  # of a generated node, before the dry mass is shared out
    wheel: int | None = None
    tyre: bool = False


class BeamRecord(Record, tag="beam", kw_only=True):
    nodes: tuple[int, int]
    spring: float
    damping: float
    deform: float
    strength: float
    length: float
    section: str
    groups: tuple[str, ...]
    preset: str
    diameter: float
    material: str
    plastic: float
    options: str = ""
    detacher_group: int = 0
    parameters: dict[str, Any] | None = None  # what else its section or its place in a wheel gives
