"""Builds the nodes and beams of a selection, in the game's order and with its effective values."""

import math
from functools import cached_property, lru_cache
from typing import Any

from loaderd.formats.truck import rows
from loaderd.formats.truck.presets import InertiaPreset, Preset
from loaderd.formats.truck.records import BeamRecord, NodeRecord
from loaderd.formats.truck.rows import Row
from loaderd.formats.truck.selection import Selection, global_minimass
from loaderd.formats.truck.vectors import is_in_range
from loaderd.formats.truck.wheels import ring_nodes, wheel_beams
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.records import MAX_COORDINATE, ORIGIN, Vector

HOOK_LENGTH = 0.4
ROPE_END_MASS = 100.0
DEFAULT_SUPPORT_LIMIT = 4
CINECAM_FRICTION = 1.0
WHEELS2_TYRE_FRICTION = 2.0
_PRESS_MODES = "cpo"  # of a command, which can have only one
_NO_FUNCTION = ("/", "-")
_IN_THE_RECORD = ("a", "b", "root", "options", "spring", "damping")
_INERTIA = ("start_delay", "stop_delay", "start_function", "stop_function")


@lru_cache(maxsize=1024)
def name_of(preset: Preset) -> str:
    return preset.name


class Vehicle:
    """A spawned truck. `node_rows` and `beam_rows` give the row that each node and beam comes from."""

    def __init__(self, selection: Selection) -> None:
        self.nodes: list[NodeRecord] = []
        self.beams: list[BeamRecord] = []
        self.node_rows: list[Row] = []
        self.beam_rows: list[Row] = []
        self._selection = selection
        self._index = selection.indexes
        self._minimass = global_minimass(selection.rows, selection.module)
        self._axles: dict[Row, tuple[int, int]] = {}
        self._triggers = 0
        for row in selection.rows:
            if not isinstance(row, rows.Member):
                self._add_nodes(row)
        for row in selection.rows:
            self._add_beams(row)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """What went wrong in spawning, such as rows that were left out."""
        return list(self._selection.diagnostics)

    @property
    def mass(self) -> float:
        """The total in kilograms."""
        return math.fsum(self.masses)

    @cached_property
    def masses(self) -> list[float]:
        """Each node's mass, once the game has shared out the dry mass and the load."""
        given = [row for row in self._selection.rows if isinstance(row, rows.Globals)]
        totals = given[-1] if given else rows.Globals(0.0, 0.0)
        lengths = [0.0] * len(self.nodes)
        for beam in self.beams:
            if not (beam.parameters and beam.parameters.get("virtual")):
                for end in beam.nodes:
                    lengths[end] += 0.0 if self.nodes[end].tyre else beam.length
        whole = math.fsum(lengths) or 1.0
        # A node with a weight from its preset takes no share of the load, yet the game counts it.
        sharing = sum(
            "l" in row.options + row.presets.node.options and _own_weight(row) is None
            for row in self._selection.of(rows.Node)
        )
        rope_ends = {beam.nodes[1] for beam in self.beams if beam.section == "ropes"}

        def mass(node: NodeRecord) -> float:
            if node.tyre or node.section == "cinecam":
                return node.mass or 0.0
            if node.index in rope_ends:
                return ROPE_END_MASS
            shares = "l" in node.options and node.load_weight is None
            load = totals.load_mass / sharing if shares else node.load_weight or 0.0
            return load + totals.dry_mass * lengths[node.index] / whole

        return [max(mass(node), node.minimass or 0.0) for node in self.nodes]

    def _add_nodes(self, row: Row) -> None:
        if isinstance(row, rows.Node):
            preset = row.presets.node
            options = "".join(dict.fromkeys(row.options + preset.options))
            if (load := _own_weight(row)) is None:
                load = preset.load_weight
            minimass = row.presets.minimass.mass
            if "l" in self._minimass.options and ("l" in options or load is not None):
                minimass = None
            elif minimass is None:
                minimass = self._minimass.mass
            name = row.name if isinstance(row, rows.NamedNode) else None
            self._node(row, row.position, name=name, options=options, load_weight=load, minimass=minimass)
        elif isinstance(row, rows.Cinecam):
            mass = self._selection.values(row)["mass"]
            self._node(row, row.position, mass=mass, minimass=self._minimass.mass).friction = CINECAM_FRICTION
        elif isinstance(row, rows.AnyWheel):
            ends = sorted((self._index[row.axle1], self._index[row.axle2]), key=lambda end: self._at(end)[2])
            number = len(self._axles)
            self._axles[row] = ends[0], ends[1]
            if self._at(ends[0]) == self._at(ends[1]) or max(ends) >= len(self.nodes):
                message = "its axle nodes must be two existing nodes that lie apart, or it has no shape"
                self._selection.error("truck-bad-wheel", row, message)
            for node in ring_nodes(row, self._at(ends[0]), self._at(ends[1])):
                minimass = None if node.tyre else self._minimass.mass
                record = self._node(
                    row, node.position, mass=node.mass, tyre=node.tyre, wheel=number, minimass=minimass
                )
                if node.tyre and isinstance(row, rows.Wheel2):
                    record.friction = WHEELS2_TYRE_FRICTION

    def _at(self, index: int) -> Vector:
        return self.nodes[index].position if index < len(self.nodes) else ORIGIN

    def _node(self, row: Row, position: Vector, **more: Any) -> NodeRecord:
        if not is_in_range(position):
            message = f"a node lies more than {MAX_COORDINATE:g} m away, and is put at the origin"
            self._selection.error("truck-far-node", row, message)
            position = ORIGIN
        preset = row.presets.node
        record = NodeRecord(
            index=len(self.nodes),
            position=(float(position[0]), float(position[1]), float(position[2])),
            section=row.KEYWORD,
            groups=row.groups,
            preset=name_of(preset),
            friction=preset.friction,
            volume=preset.volume,
            surface=preset.surface,
            **more,
        )
        self.nodes.append(record)
        self.node_rows.append(row)
        return record

    def _add_beams(self, row: Row) -> None:
        if type(row) is rows.Beam:
            beam = self._scaled_beam(row, self._index[row.a], self._index[row.b])
            beam.options = row.options
            if "s" in row.options:
                beam.options = row.options.replace("r", "")
                beam.parameters = {
                    "break_limit": row.break_limit if row.break_limit > 0 else DEFAULT_SUPPORT_LIMIT
                }
        elif isinstance(row, rows.Member):
            self._add_member(row)
        elif isinstance(row, rows.Node) and row.is_hook:
            beam = self._scaled_beam(row, *self._loose_ends(self._index[row]))
            beam.damping *= 0.1
            beam.strength *= 100
            beam.length = HOOK_LENGTH
            beam.parameters = {"part": "hook", "disabled": True}
        elif isinstance(row, rows.Cinecam):
            for node in row.nodes:
                self._beam(row, self._index[row], self._index[node], row.spring, row.damping)
        elif isinstance(row, rows.AnyWheel):
            axle = self._axles[row]
            rigidity = None if row.rigidity is None else self._index[row.rigidity]
            near_a, near_b = (math.dist(self._at(end), self._at(rigidity or 0)) for end in axle)
            first = self._index[rows.WheelNode(row, 0, 0, 0)]
            for each in wheel_beams(row, first, axle, rigidity, near_a < near_b):
                beam = self._beam(row, each.a, each.b, each.spring, each.damping)
                beam.parameters = each.parameters
                if type(row) is rows.Wheel2:
                    beam.plastic = 0.0

    def _loose_ends(self, node: int) -> tuple[int, int]:
        """A hook or a tie that holds nothing is parked on node 0, or on node 1 if it starts there."""
        return node, 1 if node == 0 and len(self.nodes) > 1 else 0

    def _add_member(self, row: rows.Member) -> None:
        values = self._selection.values(row) | effective_inertia(row)
        ends = self._loose_ends(values["root"]) if isinstance(row, rows.Tie) else (values["a"], values["b"])
        beam = self._scaled_beam(row, *ends)
        strength = row.presets.beam.strength
        if isinstance(row, rows.Shock):
            beam.spring, beam.damping = row.spring, row.damping
        elif isinstance(row, rows.Shock2 | rows.Shock3):
            beam.spring, beam.damping = row.spring_in, row.damping_in
        elif isinstance(row, rows.Trigger):
            beam.spring, beam.damping, beam.strength = 0.0, 0.0, strength
            values["index"] = self._triggers  # a blocker acts on the triggers after it
            self._triggers += 1
        elif isinstance(row, rows.Tie):
            beam.length = row.reach
            values["disabled"] = True
        if "precompression" in values:
            beam.strength = 4 * strength
            beam.length *= values["precompression"]
        beam.options = values.get("options", "")
        if isinstance(row, rows.Command | rows.Command2):
            beam.options = _with_one_press_mode(beam.options)
        beam.parameters = {
            name: value for name, value in values.items() if name not in _IN_THE_RECORD
        } or None

    def _scaled_beam(self, row: Row, a: int, b: int) -> BeamRecord:
        preset = row.presets.beam
        beam = self._beam(
            row, a, b, preset.spring * preset.spring_scale, preset.damping * preset.damping_scale
        )
        beam.strength *= preset.strength_scale
        beam.detacher_group = row.presets.detacher.group
        return beam

    def _beam(self, row: Row, a: int, b: int, spring: float, damping: float) -> BeamRecord:
        preset = row.presets.beam
        beam = BeamRecord(
            nodes=(a, b),
            spring=spring,
            damping=damping,
            deform=preset.deform * preset.deform_scale,
            strength=preset.strength,
            length=math.dist(self.nodes[a].position, self.nodes[b].position),
            section=row.KEYWORD,
            groups=row.groups,
            preset=name_of(preset),
            diameter=preset.diameter,
            material=preset.material,
            plastic=preset.plastic,
        )
        self.beams.append(beam)
        self.beam_rows.append(row)
        return beam


def _own_weight(node: rows.Node) -> float | None:
    return node.load_weight if "l" in node.options else None


def _with_one_press_mode(options: str) -> str:
    """Keep only the first press mode. As in the game, `p` stays too if `c` is first and `o` is given."""
    first, *losers = [letter for letter in options if letter in _PRESS_MODES] or [""]
    if first == "c" and len(losers) == 2:
        losers.remove("p")
    return "".join(letter for letter in options if letter not in losers)


def has_own_inertia(row: Row) -> bool:
    return all(getattr(row, name, 0.0) for name in _INERTIA[:2])


def effective_inertia(row: Row) -> dict[str, Any]:
    """Return the four fields of inertia, for a row that has any."""
    if "inertia" not in row.uses:
        return {}
    preset = row.presets.inertia
    if isinstance(row, rows.Animator) and not (preset.start_delay and preset.stop_delay):
        preset = InertiaPreset()
    source = row if has_own_inertia(row) else preset
    values = {name: getattr(source, name) for name in _INERTIA}
    return {name: "" if value in _NO_FUNCTION else value for name, value in values.items()}
