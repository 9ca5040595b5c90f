"""The rows that spawn together: those of the root and of at most one module, less what cannot spawn."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, TypeVar

from loaderd.formats.truck import rows
from loaderd.formats.truck.layout import Layout
from loaderd.formats.truck.numbering import FIRST_POSITION, counted, describe, in_spawn_order, points_of
from loaderd.formats.truck.rows import Beyond, Module, Point, Row
from loaderd.formats.truck.rows.base import Space
from loaderd.formats.truck.syntax.schema import schema_of
from loaderd.formats.truck.syntax.words import Values
from loaderd.scene.diagnostics import Diagnostics, Place, did_you_mean, quoted
from loaderd.scene.errors import LoadError

R = TypeVar("R", bound=Row)

_NODE_SPACES = ("node", "spawned", "forset")
_NOUNS = {"camera": "cinecam", "engine": "aero engine"}


def module_named(layout: Layout, name: str | None) -> Module:
    modules = {module.name: module for module in layout.modules}
    if (name or None) in modules:
        return modules[name or None]
    names = sorted(each for each in modules if each)
    known = f"its modules are {', '.join(map(quoted, names))}" if names else "it has none"
    hint = did_you_mean(name or "", names)
    raise LoadError("bad_request", f"the truck has no module {quoted(name or '')}; {known}{hint}")


def global_minimass(candidates: Sequence[Row], module: Module) -> rows.Minimass:
    """Return the row that holds with a module, or the game's own value."""
    given = [row for row in candidates if isinstance(row, rows.Minimass)]
    own = [row for row in given if module in row.modules]
    return [rows.Minimass(50.0), *(row for row in given if row.modules[0].name is None), *own][-1]


class Selection:
    """`rows` are in spawn order. What is left out is reported.

    The root of a file with modules is not `whole`: what it lacks is no mistake, as a module may have it.
    """

    def __init__(self, layout: Layout, module: Module, file: str, diagnostics: Diagnostics) -> None:
        self.module = module
        self.file = file
        self.diagnostics = diagnostics
        self._root = layout.modules[0]
        self.whole = module is not self._root or len(layout.modules) == 1
        self._chosen = in_spawn_order(layout.rows(), self._root, module)
        self._positions: dict[Space, dict[Any, int]] = {}
        self._in_root: dict[Space, int] = {}
        self.rows = self._spawnable()
        self._runs = [list(run) for _, run in groupby(self.rows, type)]
        if skipped := set(self._skipped()):
            self.rows = [row for row in self.rows if row not in skipped]
            self._runs = [list(run) for _, run in groupby(self.rows, type)]
        self.indexes = {point: index for index, point in enumerate(counted("spawned", self.rows))}

    def warn(self, code: str, row: Row, message: str) -> None:
        self.diagnostics.warning(code, Place(self.file, row.line), message)

    def error(self, code: str, row: Row, message: str) -> None:
        self.diagnostics.error(code, Place(self.file, row.line), message)

    def of(self, kind: type[R]) -> list[R]:
        """Return the rows of a class. This is quick, because rows are grouped by class."""
        return [row for run in self._runs if isinstance(run[0], kind) for row in run if isinstance(row, kind)]

    def _reject(self, row: Row, cause: str) -> None:
        self.warn("truck-rejected-row", row, f"the game removes this {row.KEYWORD} row: {cause}")

    def _spawnable(self) -> list[Row]:
        others = [row for row in self._chosen if type(row) is not rows.Beam]  # Most rows are beams.
        available: set[object] = {point for row in others for point in points_of(row)}
        generators = [row for row in others if isinstance(row, rows.Cinecam | rows.AnyWheel)]
        # A generated node can only be placed, or tied, by nodes that exist.
        generated = {point for row in generators for point in points_of(row)}
        broken = {row for row in generators if not self._can_spawn(row, available)}
        if broken:
            available -= generated
            broken |= {row for row in generators if row not in broken and not self._can_spawn(row, available)}
            available |= {point for row in generators if row not in broken for point in points_of(row)}
        kept: dict[Row, None] = {}
        for row in self._chosen:
            if row in broken or (row.owner is not None and row.owner not in kept):
                continue
            if type(row) is rows.Beam and row.a in available and row.b in available:
                kept[row] = None
            elif cause := row.rejection():
                self._reject(row, cause)
            elif self._can_spawn(row, available):
                kept[row] = None
        return list(kept)

    def _skipped(self) -> Iterator[Row]:
        """Yield the rows that the game skips because of other rows."""
        for hook in self.of(rows.Hook):
            if not (isinstance(hook.node, rows.Node) and hook.node.is_hook):
                self.warn("truck-no-hook", hook, "its node lacks the option h, so the game skips this row")
                yield hook
        for row, cause in self._conflicting():
            self._reject(row, cause)
            yield row
        for row, cause in self._lacking_prerequisites():
            if self.whole:
                self._reject(row, cause)
            yield row

    def _conflicting(self) -> Iterator[tuple[Row, str]]:
        materials: dict[str, Row] = {}
        for material in self.of(rows.ManagedMaterial):
            if (first := materials.setdefault(material.name, material)) is not material:
                yield material, f"line {first.line} has a material of this name already"
        for case in self.of(rows.TransferCase)[-1:]:
            for link in self.of(rows.InterAxle):
                if {link.axle_a, link.axle_b} == {case.axle_a, case.axle_b}:
                    yield link, "the transfer case joins the same two axles"

    def _lacking_prerequisites(self) -> Iterator[tuple[Row, str]]:
        if not self.of(rows.Engine):
            for row in (*self.of(rows.EngineOptions), *self.of(rows.EngineTurbo), *self.of(rows.TorqueCurve)):
                yield row, "the vehicle has no engine"
        groups = {group.number for group in self.of(rows.RailGroup)}
        for slide in self.of(rows.SlideNode):
            if slide.rail_group is not None and slide.rail_group not in groups:
                yield slide, f"there is no rail group {slide.rail_group}"

    def _can_spawn(self, row: Row, available: set[object]) -> bool:
        for name, refers, several in schema_of(type(row)).references:
            if refers.space not in ("node", "spawned"):
                continue
            for point in getattr(row, name) if several else [getattr(row, name)]:
                if point is not None and point not in available:
                    what = "a node that does not exist" if isinstance(point, Beyond) else describe(point)
                    message = f"this row is left out: it refers to {what}, which is not spawned with it"
                    self.error("truck-node-not-spawned", row, message)
                    return False
        return True

    def positions(self, space: Space) -> dict[Any, int]:
        """Return the place, from 0, of each spawned flare, axle or the like."""
        if space not in self._positions:
            self._positions[space] = {item: at for at, item in enumerate(counted(space, self.rows))}
        return self._positions[space]

    def values(self, row: Row) -> Values:
        """Return a row's fields, with an index in place of each reference."""
        schema = schema_of(type(row))
        values = {field.name: getattr(row, field.name) for field in schema.fields}
        for name, fallback in schema.fallbacks:
            values[name] = fallback(values[name])
        for name, refers, several in schema.references:
            value = values[name]
            if several:
                values[name] = [self.indexes[point] for point in value if point in self.indexes]
            elif refers.space in _NODE_SPACES:
                values[name] = self.indexes.get(value)
            elif value is not None and not isinstance(value, int):
                values[name] = self._position(row, refers.space, value)
        return values

    def _position(self, row: Row, space: Space, target: Row | Point) -> int | None:
        positions = self.positions(space)
        noun = _NOUNS.get(space, space)
        if not isinstance(target, Beyond):
            if target not in positions:
                self.warn("truck-bad-position", row, f"its {noun}, {target}, is not spawned with it")
            return positions.get(target)
        position = target.offset
        if position >= 0:
            # A row of the root may count on into the module.
            position += self._count_in_root(space) if self._root in row.modules else len(positions)
        if 0 <= position < len(positions):
            return position
        first = FIRST_POSITION.get(space, 0)
        known = f"they run from {first} to {len(positions) + first - 1}" if positions else "there are none"
        effect = "no view matches it" if space == "camera" else "this has no effect"
        message = f"there is no {noun} {position + first}: {known}, so {effect} in the game"
        self.warn("truck-bad-position", row, message)
        return None

    def _count_in_root(self, space: Space) -> int:
        if space not in self._in_root:
            self._in_root[space] = len(counted(space, [r for r in self._chosen if self._root in r.modules]))
        return self._in_root[space]
