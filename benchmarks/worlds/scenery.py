"""What all generated MaSzyna sceneries share."""

import random
from abc import ABC, abstractmethod
from pathlib import Path

from benchmarks.worlds.answers import AnswerKey

ENCODING = "cp1250"
START = (-41000.0, 23000.0)  # far from the origin, where 32-bit floats lose millimetres
TRACK_LENGTH = 50.0


class Scenery(ABC):
    """The files being written, and the totals that loading them must give."""

    def __init__(self, folder: Path, scale: float, seed: int) -> None:
        self.folder = folder
        self.scale = scale
        self.random = random.Random(seed)
        self.key = AnswerKey(START)
        self.includes: list[str] = []

    @abstractmethod
    def generate(self) -> None:
        """Write every file. Only the entry file ends in `.scn`."""

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.scale))

    def write(self, name: str, lines: list[str], include: bool = True) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n", encoding=ENCODING, newline="\r\n")
        if include:
            self.includes.append(name)
