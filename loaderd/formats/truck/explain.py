"""A row's effective values, and the lines that they come from."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.directives import BeamDefaults, Defaults, InertiaDefaults
from loaderd.formats.truck.layout import Layout, Line
from loaderd.formats.truck.numbering import describe
from loaderd.formats.truck.presets import InertiaPreset
from loaderd.formats.truck.records import BeamRecord
from loaderd.formats.truck.rows import Row
from loaderd.formats.truck.selection import Selection, global_minimass
from loaderd.formats.truck.spawn import Vehicle, effective_inertia, has_own_inertia
from loaderd.formats.truck.syntax.line import syntax_of
from loaderd.formats.truck.syntax.words import format_word
from loaderd.formats.truck.writer import directive_in
from loaderd.scene.diagnostics import Diagnostics

_OWN_SPRING = (rows.Shock, rows.Shock2, rows.Shock3, rows.Trigger, rows.Cinecam, rows.AnyWheel)
_SET_EVEN_IF_OMITTED = ("friction", "volume", "surface", "stop_delay")
_NOT_ROWS = {
    keywords.COMMENT: "a comment or a blank line",
    keywords.DATA: "a line that the game ignores",
    keywords.GROUP: "a group's name",
    keywords.TITLE: "the title",
}


class Fact(NamedTuple):
    part: str
    name: str
    value: str
    lines: tuple[int, ...]  # none for a built-in value


def what_is(line: Line | Row) -> str:
    if isinstance(line, Row):
        return f"a row of {line.KEYWORD}"
    return _NOT_ROWS.get(line.keyword, f"the keyword {line.keyword}")


def explain(layout: Layout, number: int) -> list[Fact]:
    """Return the facts of a row, or the preset that holds after a directive. Other lines have none."""
    line = layout.lines[number - 1]
    origins = _Origins(layout, number)
    if isinstance(line, Line):
        directive = directive_in(line)
        return list(origins.preset(directive.KIND)) if directive and directive.KIND else []
    facts = [*_own(layout, line, origins), *_effective(layout, line, origins)]
    return facts + [fact for kind in line.uses for fact in origins.preset(kind)]


class _Origins:
    """For each field of the presets in force at a line, the lines that gave it its value."""

    def __init__(self, layout: Layout, number: int) -> None:
        self.defaults = Defaults()
        self.group = self.module = self._advanced = self._plastic = 0
        self._lines: dict[tuple[str, str], tuple[int, ...]] = {}
        self._deform: tuple[int, ...] = ()
        for at, line in enumerate(layout.lines[:number], 1):
            if isinstance(line, Line):
                self._follow(at, line)

    def _follow(self, at: int, line: Line) -> None:
        if line.keyword == keywords.GROUP:
            self.group = at
        elif line.keyword == "section":
            self.module = at
        elif line.keyword == keywords.ADVANCED:
            self._advanced = self._advanced or at
        if not (directive := directive_in(line)):
            return
        self.defaults = directive.applied(self.defaults)
        resets = isinstance(directive, InertiaDefaults) and self.defaults.presets.inertia == InertiaPreset()
        for name, value in zip(directive.SETS, structs.astuple(directive), strict=False):
            if value is not None or resets or name in _SET_EVEN_IF_OMITTED:
                self._lines[directive.KIND, name] = (at,)
        if isinstance(directive, BeamDefaults):
            self._plastic = self._plastic or (at if self.defaults.plastic_given else 0)
            self._deform = (at,) if directive.deform is not None else self._deform
            lifted = self._advanced and self.defaults.deform < Defaults().deform
            self._lines["beam", "deform"] = (
                *self._deform,
                *((self._advanced, self._plastic) if lifted else ()),
            )

    def of(self, kind: str, *names: str) -> tuple[int, ...]:
        return tuple(sorted({line for name in names for line in self._lines.get((kind, name), ()) if line}))

    def preset(self, kind: str) -> Iterator[Fact]:
        preset = getattr(self.defaults.presets, kind)
        for name, value in structs.asdict(preset).items():
            text = _format_value(value)
            if name == "deform" and value != self.defaults.deform:
                text += f" (the game's floor; {format_word(self.defaults.deform)} is written)"
            yield Fact(f"preset {preset.name}", name, text, self.of(kind, name))


def _format_value(value: object) -> str:
    if isinstance(value, rows.Point | Row):
        return describe(value)
    if isinstance(value, tuple):
        more = f" and {len(value) - 12:,} more" if len(value) > 12 else ""
        return ", ".join(map(_format_value, value[:12])) + more or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        "none" if value in (None, "") else format_word(round(value, 9) if isinstance(value, float) else value)
    )


def _own(layout: Layout, row: Row, origins: _Origins) -> Iterator[Fact]:
    syntax = syntax_of(type(row))
    given = syntax.parse(row.source, []) or {}
    for name, value in syntax.schema.values(row).items():
        if name != "number" or not isinstance(row, rows.NamedNode):
            yield Fact("row", name, _format_value(value), (row.line,) if name in given else ())
    if row.owner:
        yield Fact("row", "owner", str(row.owner), (row.owner.line,))
    if row.groups:
        yield Fact("row", "groups", _format_value(row.groups), (origins.group,))
    if layout.modules[0] not in row.modules:
        yield Fact(
            "row", "modules", _format_value(tuple(module.name for module in row.modules)), (origins.module,)
        )


def _effective(layout: Layout, row: Row, origins: _Origins) -> Iterator[Fact]:
    selection = Selection(layout, row.modules[0], "", Diagnostics())
    vehicle = Vehicle(selection)
    nodes = [node for node, source in zip(vehicle.nodes, vehicle.node_rows, strict=True) if source is row]
    beams = [beam for beam, source in zip(vehicle.beams, vehicle.beam_rows, strict=True) if source is row]
    if nodes:
        last = f" to {nodes[-1].index}" if len(nodes) > 1 else ""
        yield Fact("effective", "node index", f"{nodes[0].index}{last}", (row.line,))
        minimass = global_minimass(selection.rows, selection.module).line
        totals = [each.line for each in selection.rows if isinstance(each, rows.Globals)][-1:]
        own_minimass = origins.of("minimass", "mass") if isinstance(row, rows.Node) else ()
        lines = {row.line}
        if not all(node.tyre for node in nodes):
            lines.update(totals, origins.of("node", "load_weight"), own_minimass or [minimass])
            lines.discard(0)
        mass = sum(vehicle.masses[node.index] for node in nodes)
        yield Fact("effective", "mass", _format_value(round(mass, 3)), tuple(sorted(lines)))
    if beams:
        yield from _beam_facts(row, beams, origins)
    for name, value in effective_inertia(row).items():
        yield Fact(
            "effective",
            name,
            _format_value(value),
            (row.line,) if has_own_inertia(row) else origins.of("inertia", name),
        )


def _beam_facts(row: Row, beams: list[BeamRecord], origins: _Origins) -> Iterator[Fact]:
    by_part = {(beam.parameters or {}).get("part", ""): beam for beam in beams}
    for part, beam in by_part.items():
        from_preset = (row.KEYWORD, part) in (("meshwheels2", "ring"), ("flexbodywheels", "tread"))
        for name in ("spring", "damping"):
            if from_preset:
                lines = origins.of("beam", name)
            else:
                lines = (
                    (row.line,) if isinstance(row, _OWN_SPRING) else origins.of("beam", name, f"{name}_scale")
                )
            yield Fact("effective", f"{part} {name}".strip(), _format_value(getattr(beam, name)), lines)
    yield Fact(
        "effective", "deform", _format_value(beams[0].deform), origins.of("beam", "deform", "deform_scale")
    )
    scale = () if isinstance(row, _OWN_SPRING) else ("strength_scale",)
    yield Fact(
        "effective", "strength", _format_value(beams[0].strength), origins.of("beam", "strength", *scale)
    )
    if len(beams) == 1:
        yield Fact("effective", "length", _format_value(round(beams[0].length, 4)), (row.line,))
