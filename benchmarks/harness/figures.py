"""A measured value with its target, and its row in a table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median

Samples = Iterator[tuple[str, float]]

COLUMNS = "{:44}{:>10} {:7}{:>12} {:7}{:>8} {:8}{}"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None
    goal: float | None = None  # a stricter `at_most`, which fails nothing
    note: str = ""

    @property
    def missed(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        too_low = self.at_least is not None and self.value < self.at_least
        return too_high or too_low

    def row(self) -> str:
        target = verdict = goal = progress = ""
        if self.at_most is not None or self.at_least is not None:
            target = f"<= {self.at_most:,g}" if self.at_least is None else f">= {self.at_least:,g}"
            verdict = "MISSED" if self.missed else "met"
        if self.goal is not None:
            goal, progress = f"<= {self.goal:g}", "met" if self.value <= self.goal else "not yet"
        is_whole = isinstance(self.value, int) or self.value >= 1000
        value = f"{self.value:,.0f}" if is_whole else f"{self.value:.2f}"
        cells = f"  {self.name}", value, self.unit, target, verdict, goal, progress, self.note
        return COLUMNS.format(*cells).rstrip()


def heading(title: str) -> str:
    return COLUMNS.format(title, "value", "", "target", "", "goal", "", "").rstrip()


def medians(samples: Iterable[tuple[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for name, value in samples:
        values.setdefault(name, []).append(value)
    return {name: median(each) for name, each in values.items()}
