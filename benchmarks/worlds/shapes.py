"""The line in the other shapes that real sceneries have. Counts are those at scale 1."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.worlds.line import SPECIES, Line
from benchmarks.worlds.network import Network
from benchmarks.worlds.templates import TREE


class OneFile(Line):
    """The whole line in its entry file, with every use of a template written out."""

    def __init__(self, folder: Path, scale: float, seed: int) -> None:
        super().__init__(folder, scale, seed)
        self.held: dict[str, list[str]] = {}

    def write(self, name: str, lines: list[str], include: bool = True) -> None:
        if name.endswith((".scn", ".fiz")):
            super().write(name, list(self.expanded(lines)), include)
        else:
            self.held[name] = lines
            self.includes += [name] if include else []

    def expanded(self, lines: list[str]) -> Iterator[str]:
        for line in lines:
            if line.startswith("include"):
                _, name, *parameters, _ = re.split("[; ]", line)
                for text in self.expanded(self.held[name]):
                    for number, parameter in enumerate(parameters, start=1):
                        text = text.replace(f"(p{number})", parameter)
                    yield text
            else:
                yield line


class SmallFiles(Line):
    """A short line, and 5,000 files that each hold a grove, a memory cell and an event."""

    PIECES = 200
    FILES = 5000
    TREES_IN_A_FILE = 50

    def contents(self) -> None:
        self.tracks()
        for number in range(self.scaled(self.FILES)):
            lines = [
                f"node -1 0 cell{number} memcell 0 0 0 idle 0 0 none endmemcell",
                f"event set{number} updatevalues 0 cell{number} busy 1 1 endevent",
            ]
            self.key.counts.update(["memcell", "event"])
            for x, y, z in self.scatter(self.TREES_IN_A_FILE):
                angle, species = self.random.randrange(360), self.random.choice(SPECIES)
                lines.append(f"node 800 0 none model {x} {y} {z} {angle} flora/{species}.t3d none endmodel")
                self.key.count_model((x, y, z), angle, species)
            self.write(f"groves/{number // 100}/grove{number}.scm", lines)


class LargeRoot(SmallFiles):
    """The same with 20,000 files, each smaller."""

    FILES = 20_000
    TREES_IN_A_FILE = 10


class Railway(Line):
    """30,000 tracks with their wires, and 100,000 events."""

    PIECES = 10_000
    SIGNALS = 4762  # with 21 events each

    def contents(self) -> None:
        self.tracks()
        self.signals()


class RandomTrees(Line):
    """As many trees as the line has, each an include whose path is a random set."""

    TREES = 900_000

    def contents(self) -> None:
        self.tracks()
        self.key.drawn_from = SPECIES[::6]
        for species in self.key.drawn_from:
            self.write(f"{species}.inc", [TREE.replace("flora/(p1)", f"flora/{species}")], False)
        choices = " ".join(f"{species}.inc" for species in self.key.drawn_from)
        for number in range(1, 10):
            lines = []
            for x, y, z in self.scatter(self.scaled(self.TREES // 9, least=20)):
                angle = self.random.randrange(360)
                lines.append(f"include [ {choices} ] none {x} {y} {z} {angle} end")
                self.key.count_model((x, y, z), angle, "drawn")
            self.write(f"line/forest{number}.scm", lines)


SHAPES = {
    "line": Line,
    "network": Network,
    "one-file": OneFile,
    "small-files": SmallFiles,
    "large-root": LargeRoot,
    "railway": Railway,
    "random-trees": RandomTrees,
}
