"""Reads a block's values as numbers, quantities and locations."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from math import isfinite
from typing import TypeVar

from loaderd.formats.msts.stf import Block
from loaderd.scene.diagnostics import Diagnostics, closest, hint, quoted
from loaderd.scene.records import MAX_COORDINATE, Vector

TILE_SIZE = 2048
MAX_LENGTH = 1e6  # metres, of one section or vehicle

N = TypeVar("N", int, float)
Units = Mapping[str, float]
PLAIN: Units = {}
DISTANCE: Units = {"m": 1, "cm": 0.01, "mm": 0.001, "km": 1000, "ft": 0.3048, "in": 0.0254, "in/2": 0.0127}
MASS: Units = {"kg": 1, "lb": 0.45359237, "t": 1000, "t-uk": 1016.05, "t-us": 907.18474}
SPEED: Units = {"m/s": 1, "mph": 0.44704} | dict.fromkeys(("kph", "km/h", "kmph", "kmh"), 1 / 3.6)
TIME: Units = {"s": 1, "m": 60, "h": 3600}

QUANTITY = re.compile(
    r"([-+]?(?:[0-9][0-9,]*+\.?|\.(?=[0-9]))[0-9]*+(?:e[-+]?[0-9]++)?) *+((?:[^0-9.,#][^#]*+)?)(?:#.*)?"
)
HEXADECIMAL = re.compile(r"0*[0-9a-fA-F]{1,8}")


class BadBlock(Exception):
    """A block cannot be used, so the entry that it belongs to is left out."""

    def __init__(self, block: Block, message: str, word: str | None = None) -> None:
        super().__init__(message)
        self.block = block
        self.word = word


class Fields:
    """Every method raises `BadBlock` for a value that is missing or unreadable."""

    def __init__(self, diagnostics: Diagnostics) -> None:
        self.diagnostics = diagnostics

    @contextmanager
    def recovering(self, consequence: str) -> Iterator[None]:
        """Catch `BadBlock`, and report it as an error that ends with its `consequence`."""
        try:
            yield
        except BadBlock as error:
            self.diagnostics.error(
                "bad-block", error.block.place, f"{error}; {consequence}", subject=error.word
            )

    def child(self, block: Block, name: str) -> Block:
        if found := block.find(name.lower()):
            return found
        raise BadBlock(block, f"{block.name} has no {name}")

    def merged(self, block: Block, name: str) -> Block:
        return block.merged(name.lower()) or self.child(block, name)

    def expect(self, parent: Block, keys: Collection[str]) -> None:
        """Warn of other blocks in a list, where a misspelt keyword would lose an entry unnoticed."""
        for block in parent.children:
            if block.key not in keys and block.children and block.name.isprintable():
                meant = closest(block.key, keys)
                message = f"{quoted(block.name)} in {parent.name} is ignored{hint(meant)}"
                self.diagnostics.warning(
                    "unknown-block", block.place, message, subject=block.name, suggestion=meant
                )

    def counted(self, block: Block, key: str, count: int | None = None) -> list[Block]:
        """Return the entries of a list, up to the count that it starts with."""
        count = self.integer(block) if count is None else count
        entries = block.all(key)
        if len(entries) != count:
            consequence = "; the rest are skipped, as in Open Rails" if len(entries) > count else ""
            message = f"{block.name} announces {count} entries and has {len(entries)}{consequence}"
            self.diagnostics.warning("wrong-count", block.place, message)
        return entries[: max(count, 0)]

    def word(self, block: Block, index: int = 0) -> str:
        if index >= len(block.values):
            raise BadBlock(
                block, f"{block.name} has {len(block.values)} values and needs at least {index + 1}"
            )
        return block.values[index]

    def number(self, block: Block, index: int = 0, units: Units = PLAIN) -> float:
        word = self.word(block, index)
        if len(word) < 10 and word.replace(".", "", 1).isdecimal():
            return float(word)
        text = word.lower().strip(" ")
        bare = text.rstrip(",")
        match = QUANTITY.fullmatch(bare)
        if not match or (match[2] and not units):
            raise BadBlock(block, f"{quoted(word)} in {block.name} is not a number", word)
        digits, unit = match.groups()
        if units.get(unit, 1) != 1:
            # The game reads a comma as part of the unit.
            unit += text[len(bare) :] if "#" not in bare else ""
        value = float(digits.replace(",", ""))
        if "," in digits:
            message = f"a comma separates thousands, so {quoted(word)} in {block.name} is read as {value:g}"
            self.diagnostics.warning("comma-in-number", block.place, message, subject=word)
        if unit and unit not in units:
            message = f"{quoted(unit)} in {block.name} is ignored: it is not one of {', '.join(units)}"
            self.diagnostics.warning("unknown-unit", block.place, message, subject=word)
        value *= units.get(unit, 1)
        if not isfinite(value):
            raise BadBlock(block, f"{quoted(word)} in {block.name} is not finite", word)
        return value

    def numbers(self, block: Block, start: int, count: int) -> list[float]:
        self.word(block, start + count - 1)
        words = block.values[start : start + count]
        with suppress(ValueError):
            values = list(map(float, words))
            if isfinite(sum(values)) and "_" not in "".join(words):
                return values
        return [self.number(block, index) for index in range(start, start + count)]

    def integer(self, block: Block, index: int = 0) -> int:
        word = self.word(block, index)
        return (
            int(word) if len(word) < 10 and word.isdecimal() else self.whole(block, self.number(block, index))
        )

    def whole(self, block: Block, value: float) -> int:
        if not value.is_integer() or abs(value) >= 2**32:
            raise BadBlock(block, f"{value:g} in {block.name} is not a whole number of 32 bits")
        return int(value)

    def flags(self, block: Block, index: int = 0) -> int:
        if not HEXADECIMAL.fullmatch(word := self.word(block, index)):
            raise BadBlock(block, f"{quoted(word)} in {block.name} is not a hexadecimal number")
        return int(word, 16)

    def length(self, block: Block, value: float) -> float:
        if not 0 <= value <= MAX_LENGTH:
            raise BadBlock(block, f"{value:g} m in {block.name} is not between 0 and {MAX_LENGTH:,.0f} m")
        return value

    def location(self, block: Block, tile_x: float, tile_z: float, x: float, y: float, z: float) -> Vector:
        """Return world coordinates: the tile is added in, and z is negated."""
        point = TILE_SIZE * tile_x + x, y, 0.0 - (TILE_SIZE * tile_z + z)
        if not max(abs(point[0]), abs(y), abs(point[2])) <= MAX_COORDINATE:
            raise BadBlock(
                block, f"a point in {block.name} is more than {MAX_COORDINATE:,.0f} m from the origin"
            )
        return point

    def or_zero(self, read: Callable[[Block, int], N], block: Block, index: int = 0) -> N | int:
        """Return a minor value. As in the game, an unreadable one counts as 0, with a warning."""
        try:
            return read(block, index)
        except BadBlock as error:
            self.diagnostics.warning("bad-value", error.block.place, f"{error}; it counts as 0")
            return 0

    def optional(self, block: Block | None, units: Units = PLAIN) -> float | None:
        """Return an optional number, or None if it is absent. An unreadable one also gives a warning."""
        try:
            return self.number(block, 0, units) if block else None
        except BadBlock as error:
            self._ignore(error)
            return None

    def optional_integer(self, block: Block | None) -> int | None:
        try:
            return self.integer(block) if block else None
        except BadBlock as error:
            self._ignore(error)
            return None

    def _ignore(self, error: BadBlock) -> None:
        self.diagnostics.warning("bad-value", error.block.place, f"{error}; it is ignored")


def in_tile(point: Vector) -> str:
    """Return a world point the way that the route's files and editors give it."""
    x, y, z = point[0], point[1], -point[2]
    tile_x, tile_z = round(x / TILE_SIZE), round(z / TILE_SIZE)
    return (
        f"tile ({tile_x}, {tile_z}) at ({x - TILE_SIZE * tile_x:.2f}, {y:.2f}, {z - TILE_SIZE * tile_z:.2f})"
    )
