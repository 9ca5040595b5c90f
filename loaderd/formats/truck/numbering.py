"""References: from the words of a file to objects, and back.

Nodes are numbered in file order, across all modules. Everything else is counted in spawn order,
within the root and the referring row's own module.
"""

from collections.abc import Sequence
from typing import Any

from loaderd.formats.truck import rows
from loaderd.formats.truck.layout import SPAWN_RANK
from loaderd.formats.truck.limits import MAX_FORSET_NODES, enforce
from loaderd.formats.truck.rows import Beyond, Module, Point, Row
from loaderd.formats.truck.rows.base import Refers, Space
from loaderd.formats.truck.syntax.schema import schema_of
from loaderd.formats.truck.syntax.words import Notes, Values, integer_in, read_float, read_int
from loaderd.scene.diagnostics import did_you_mean, quoted

_COUNTED: dict[Space, tuple[type[Row], ...]] = {
    "spawned": (rows.Node, rows.Cinecam, rows.AnyWheel),
    "flare": (rows.AnyFlare,),
    "axle": (rows.Axle,),
    "wheel": (rows.AnyWheel,),
    "camera": (rows.Cinecam,),
    "engine": (rows.Turbojet, rows.Pistonprop, rows.Turboprop),
}
COUNTED_KINDS = frozenset(kind for kind in SPAWN_RANK if issubclass(kind, sum(_COUNTED.values(), ())))
FIRST_POSITION: dict[Space, int] = {"axle": 1, "engine": 1}
_MAX_SUGGESTIONS = 20
_MAX_CANDIDATES = 300
_LONGEST_SUGGESTION = 32


class Unwritable(Exception):
    """A reference or a row cannot be written so that the game reads it back."""


def in_spawn_order(candidates: Sequence[Row], root: Module, module: Module) -> list[Row]:
    """Return the rows of the root and of one module: kind by kind, and the root's first in each."""
    chosen = [row for row in candidates if root in row.modules]
    if module is not root:
        chosen += [row for row in candidates if module in row.modules]
    return sorted(chosen, key=lambda row: SPAWN_RANK[type(row)])


def counted(space: Space, spawned: Sequence[Row]) -> list[Any]:
    """Return the objects that the numbers of one `Space` refer to, given rows in spawn order."""
    found = [row for row in spawned if isinstance(row, _COUNTED[space]) and not row.rejection()]
    return [point for row in found for point in points_of(row)] if space == "spawned" else found


def points_of(row: Row) -> Sequence[Point]:
    if isinstance(row, rows.AnyWheel):
        return row.nodes
    return [row] if isinstance(row, Point) else []


def targets_of(row: Row) -> list[object]:
    """Return everything that a row refers to."""
    found: list[object] = []
    for name, _, several in schema_of(type(row)).references:
        value = getattr(row, name)
        found += value if several else [value]
    return found


class Numbering:
    """The numbers of a file's rows, which are given in file order.

    `module` and `knows_names` describe the referring line, and are set by `set_referrer`.
    """

    def __init__(self, all_rows: Sequence[Row], root: Module) -> None:
        self._rows = [row for row in all_rows if type(row) in COUNTED_KINDS]
        self._root = self.module = root
        self.knows_names = False
        self.points: list[Point] = []
        self.names: dict[str, Point] = {}
        for row in self._rows:
            if isinstance(row, rows.NamedNode):
                self.names.setdefault(row.name, row)
            elif isinstance(row, rows.Node) and row.misnumbered and row.number != len(self.points):
                continue
            self.points += points_of(row)
        self.numbers = {point: number for number, point in enumerate(self.points)}
        self._plain = {str(n): point for n, point in enumerate(self.points) if str(n) not in self.names}
        self._counted: dict[tuple[Space, Module], tuple[list[Any], dict[Any, int]]] = {}
        self._forset_nodes = self._suggestions = 0

    def set_referrer(self, row: Row) -> None:
        """Resolve later references as seen from this row. Call it for every row, in file order."""
        self.module = row.modules[0]
        if type(row) is rows.NamedNode:
            self.knows_names = True

    def _list(self, space: Space) -> tuple[list[Any], dict[Any, int]]:
        key = space, self.module
        if key not in self._counted:
            items = counted(space, in_spawn_order(self._rows, self._root, self.module))
            self._counted[key] = items, {item: position for position, item in enumerate(items)}
        return self._counted[key]

    def _node_zero(self) -> Point:
        points = self.points or self._list("spawned")[0]
        return points[0] if points else Beyond()

    def resolve(self, row: Row, notes: Notes) -> None:
        """Replace the words in the references of a row that was just read."""
        for name, refers, several in schema_of(type(row)).references:
            word = getattr(row, name)
            if refers.space == "forset":
                setattr(row, name, self._forset(word, row.line, notes))
            elif several:
                setattr(row, name, tuple([self._object(item, refers, notes) for item in word]))
            elif word is not None:
                setattr(row, name, self._object(word, refers, notes))

    def _object(self, word: str, refers: Refers, notes: Notes) -> object:
        if word == refers.absent or (refers.absent == "-1" and _means_none(word, refers.space)):
            return None
        if refers.space == "node":
            return self._plain.get(word) or self._node(word, notes)
        items, _ = self._list(refers.space)
        if refers.space == "spawned":
            number = integer_in(word)
            if number is not None and abs(number) < len(items):
                return items[abs(number)]
            cause = "does not exist" if number is not None else "is no number, and names do not work here"
            notes.append(
                ("truck-unknown-node", f"node {quoted(word.strip())} {cause}; node 0 is used", word.strip())
            )
            return items[0] if items else Beyond()
        position = read_int(word, notes) - FIRST_POSITION.get(refers.space, 0)
        if position < 0:
            return position if refers.space == "camera" else Beyond(position)
        return items[position] if position < len(items) else Beyond(position - len(items))

    def _node(self, word: str, notes: Notes) -> Point:
        if self.knows_names and word in self.names:
            return self.names[word]
        number = integer_in(word)
        if number is not None and abs(number) < len(self.points):
            read_int(word.partition(";")[0].partition("//")[0], notes)
            return self.points[abs(number)]
        hint = ""
        if number is not None:
            cause = f"does not exist (the file numbers {len(self.points):,} nodes, from 0)"
        elif word in self.names:
            cause = "is named before the first nodes2 row"
        else:
            cause = "is neither a number nor a name"
            hint = self._suggestion(word)
        notes.append(
            ("truck-unknown-node", f"node {quoted(word)} {cause}, so the game uses node 0{hint}", word)
        )
        return self._node_zero()

    def _suggestion(self, word: str) -> str:
        self._suggestions += 1
        if self._suggestions > _MAX_SUGGESTIONS or len(word) > _LONGEST_SUGGESTION:
            return ""
        alike = [name for name in self.names if name[0].lower() == word[0].lower()]
        if same := next((name for name in alike if name.lower() == word.lower()), None):
            return f"; did you mean {quoted(same)}?"
        return did_you_mean(word, alike[:_MAX_CANDIDATES])

    def _forset(self, ranges: Sequence[tuple[int, int]], line: int, notes: Notes) -> tuple[Point, ...]:
        nodes: list[Point] = []
        for first, last in ranges:
            if last >= len(self.points):
                message = f"node {last} does not exist, and the game leaves it out of the set"
                notes.append(("truck-forset-range", message))
            elif last < first and len(ranges) > 1:
                notes.append(("truck-forset-range", f"the range {first}-{last} runs backwards, and is empty"))
            members = self.points[max(first, 0) : max(last + 1, 0)]
            self._forset_nodes += len(members)
            enforce(self._forset_nodes, MAX_FORSET_NODES, "nodes in all its forset lines", line)
            nodes += members
        return tuple(nodes)

    def restart_count(self) -> None:
        """Forget how many nodes `forset` lines have taken, before a line is read once more."""
        self._forset_nodes = 0

    def with_words(self, kind: type[Row], values: Values, *, by_name: bool) -> Values:
        """Return the values with words in place of references. Raises `Unwritable`."""
        values = dict(values)
        for name, refers, several in schema_of(kind).references:
            if refers.space == "forset":
                values[name] = self._ranges(values[name])
            elif several:
                values[name] = tuple(self._word(item, refers, by_name) for item in values[name])
            elif values[name] is not None:
                values[name] = self._word(values[name], refers, by_name)
        return values

    def _word(self, target: object, refers: Refers, by_name: bool) -> str:
        if refers.space == "node":
            if isinstance(target, rows.NamedNode) and by_name and self.knows_names:
                return target.name
            # The game ignores a sign, which sets a number apart from a name. A leading 0 could mean octal.
            number = self._number(target)
            for word in (f"{number}", f"-{number}", f"+{number}"):
                if word != refers.absent and word not in self.names:
                    return word
            raise Unwritable(f"every way to write the number {number} is a node's name")
        if refers.space == "camera" and isinstance(target, int):
            return str(target)
        items, positions = self._list(refers.space)
        if isinstance(target, Beyond):
            position = target.offset + (len(items) if target.offset >= 0 else 0)
        elif target in positions:
            position = positions[target]
        else:
            raise Unwritable(f"{describe(target)} is not spawned with it")
        return str(position + FIRST_POSITION.get(refers.space, 0))

    def _number(self, target: object) -> int:
        if isinstance(target, Point) and target in self.numbers:
            return self.numbers[target]
        if not self.points and target == self._node_zero():
            return 0
        if isinstance(target, rows.Node) and target.misnumbered:
            raise Unwritable(f"{target} has no valid number; set its `misnumbered` to False")
        raise Unwritable(f"{describe(target)} is not a node of this truck")

    def _ranges(self, points: Sequence[Point]) -> list[tuple[int, int]]:
        ranges: list[tuple[int, int]] = []
        for number in map(self._number, points):
            if ranges and ranges[-1][1] == number - 1:
                ranges[-1] = ranges[-1][0], number
            else:
                ranges.append((number, number))
        return ranges


def _means_none(word: str, space: Space) -> bool:
    """Tell whether a word means "none", in a field where -1 stands for that."""
    return read_int(word, []) < 1 if space == "axle" else read_float(word, []) == -1


def describe(target: object) -> str:
    if isinstance(target, rows.WheelNode):
        return f"ring {target.ring}, ray {target.ray}, side {'AB'[target.side % 2]} of {target.wheel}"
    return "nothing" if isinstance(target, Beyond) else str(target)
