"""What all rows share, and the annotations from which their syntax is derived.

A row class lists its fields in the order of the file, or names that order in `ORDER`. Fields
that `ORDER` leaves out have no fixed place, and `syntax/tails.py` reads and writes them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import Struct, structs

from loaderd.formats.truck.presets import Preset, Presets

Space = Literal["node", "spawned", "forset", "flare", "axle", "wheel", "camera", "engine"]


@dataclass(frozen=True)
class Refers:
    """The field holds objects. `space` says how the file numbers them, and `absent` spells None."""

    space: Space
    absent: str | None = None


@dataclass(frozen=True)
class Count:
    """The field is a list of `least` words, or of all the rest of the line, up to `most`."""

    least: int
    most: int | None = None


@dataclass(frozen=True)
class Letters:
    """The field is a word of option letters. The `neutral` ones are allowed, and mean nothing."""

    known: str
    neutral: str = "n"
    first_only: bool = False  # the game looks at the word's first letter alone


@dataclass(frozen=True)
class OneOf:
    """The game reads any other value as the first."""

    values: tuple[object, ...]


@dataclass(frozen=True)
class Fallback:
    """The game takes `value` in place of a number for which `unless` is false."""

    value: float
    unless: Callable[[float], bool]

    def __call__(self, number: float) -> float:
        return number if self.unless(number) else self.value


def positive(number: float) -> bool:
    return number > 0


def not_negative(number: float) -> bool:
    return number >= 0


class Module(Struct, eq=False):
    """The root, whose name is None, or one `section` name."""

    name: str | None


class Point:
    """Whatever a node reference can mean: a `Node`, a `Cinecam` or a `WheelNode`."""

    __slots__ = ()


class Beyond(Struct, Point, frozen=True):
    """A reference to nothing: `offset` places past the last flare, axle or the like.

    It stays that far past the end when rows come and go. A negative offset lies before the first.
    """

    offset: int = 0


class Row(Struct, eq=False, kw_only=True):
    """One line of a truckfile that holds data. Rows are compared by identity."""

    KEYWORD: ClassVar[str]
    INLINE: ClassVar[bool] = False  # the keyword starts the row's own line, and opens no section
    USES: ClassVar[tuple[str, ...]] = ()
    OWNER: ClassVar["type[Row] | None"] = None
    ORDER: ClassVar[tuple[str, ...] | None] = None
    COMMAS: ClassVar[bool] = False  # only commas separate its words
    SPACED: ClassVar[int | None] = None  # by custom, no comma stands before this word or later ones

    presets: Presets = Presets()
    groups: tuple[str, ...] = ()
    owner: "Row | None" = None
    modules: tuple[Module, ...] = ()
    line: int = 0
    source: str = ""
    dangling: bool = False  # as it was read, its text referred to a node that does not exist

    @property
    def uses(self) -> tuple[str, ...]:
        """The kinds of preset that act on this row. Only these are kept for it by a save."""
        return self.USES

    def use(self, preset: Preset) -> None:
        """Give this row another preset."""
        self.presets = self.presets.having(preset)

    def copy(self, **changes: Any) -> Self:
        """Return a row like this one that is in no truck yet, with some fields changed."""
        return structs.replace(self, **changes, modules=(), line=0, source="")

    def rejection(self) -> str | None:
        """Return why the game removes this row after reading it, if it does."""
        return None

    def __repr__(self) -> str:
        return f"<{self}>"

    def __str__(self) -> str:
        return f"the {self.KEYWORD} row on line {self.line}" if self.line else f"a new {self.KEYWORD} row"


class Inline(Row):
    INLINE = True


Ref = Annotated[Point, Refers("node")]
OptionalRef = Annotated[Point | None, Refers("node", absent="-1")]
SpawnedRef = Annotated[Point, Refers("spawned")]
Pair = Annotated[tuple[Point, ...], Refers("node"), Count(2, 2)]
Triple = Annotated[tuple[Point, ...], Refers("node"), Count(3, 3)]
Four = Annotated[tuple[Point, ...], Refers("node"), Count(4, 4)]
Eight = Annotated[tuple[Point, ...], Refers("node"), Count(8, 8)]
Xy = Annotated[tuple[float, float], Count(2, 2)]
Xyz = Annotated[tuple[float, float, float], Count(3, 3)]
AeroEngineRef = Annotated[Row | Beyond | None, Refers("engine")]


def order(names: str) -> tuple[str, ...]:
    return tuple(names.split())
