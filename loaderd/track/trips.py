"""What a move passed."""

from typing import Literal

from msgspec import Struct

from loaderd.track.records import Direction

LONGEST_TRIP = 1e7  # metres. A trip lists every lap of a loop, so it needs a bound.


class Passage(Struct, frozen=True):
    """A track that was entered or left, or a switch that was forced to `path`, `after` so many metres.

    `direction` is that of the movement along the path.
    """

    kind: Literal["entered", "left", "forced"]
    track: str
    path: int
    direction: Direction
    after: float


class Trip(Struct, frozen=True):
    """`moved` and `left` have the sign of the distance that was asked for, and add up to it."""

    moved: float
    left: float
    passages: list[Passage]


def check_trip(distance: float) -> None:
    if not abs(distance) <= LONGEST_TRIP:
        raise ValueError(f"a trip is at most {LONGEST_TRIP:,.0f} m long, not {distance}")
