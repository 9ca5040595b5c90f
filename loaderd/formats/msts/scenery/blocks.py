"""The one reader of world files, shapes and terrain, whether text or binary, plain or compressed.

A file can have a million blocks, so they are rows of arrays, and a block is named by its row.
"""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from loaderd.formats.msts.scenery.container import HEADER_SIZE, as_utf8, damaged, unpack
from loaderd.formats.msts.scenery.scanner import scan
from loaderd.scene.errors import LoadError

Rows = NDArray[np.intp]
Numbers = NDArray[np.float64]

ROOT = 0
MAX_NAME = 1024
FLIP_Z = np.array([1.0, 1.0, -1.0])  # between the files' axes and the world's
SIGNATURE = re.compile(rb"JINX0..(?P<form>[tb])_*", re.IGNORECASE)


class BlockSchema:
    """The blocks that are read from one kind of file, the root first. All others are skipped.

    Each has its token in the binary form, and a layout with one letter for each thing that it holds:
    `i` an integer, `n` a count, `x` a flag word, `f` a float, `s` a string and `b` a block. A `*`
    repeats the last letter. What follows the layout is skipped in the binary form.
    """

    def __init__(self, blocks: Mapping[str, tuple[int, str]]) -> None:
        self.names = tuple(blocks)
        self.kind = {name: index for index, name in enumerate(blocks)}
        self.table = tuple(
            (name.lower().encode(), token, layout.encode(), _slots(layout))
            for name, (token, layout) in blocks.items()
        )


def _slots(layout: str) -> int:
    fixed = re.sub(r".\*|b", "", layout)
    return len(fixed) + fixed.count("s")


class BlockTable:
    """A file's blocks. If reading stopped early, `fault` says why, and what was read is still there."""

    def __init__(self, data: bytes, schema: BlockSchema) -> None:
        """Raises `LoadError` for a file of another kind."""
        payload = as_utf8(unpack(data))
        if not (signature := SIGNATURE.match(payload)):
            raise damaged("its header says neither text nor binary")
        self._binary = signature["form"].lower() == b"b"
        start = HEADER_SIZE if self._binary else signature.end()
        blocks, values, fault = scan(payload, start, self._binary, schema.table)
        columns = np.frombuffer(blocks, np.int32).reshape(-1, 6).T
        self._kinds = columns[0].astype(np.uint8)
        self.parents, self._ends, self._firsts, self._counts, self.lines = columns[1:]
        self._values = np.frombuffer(values)
        self._payload, self._schema = payload, schema
        self.fault = LoadError(*fault) if fault else None
        if not len(self._kinds) or self._kinds[ROOT] != 0:
            raise self.fault or damaged(f"it has no {schema.names[0]} block")
        if self._ends[ROOT]:
            self.fault = None  # Whatever follows the root block is ignored.

    def name(self, block: int) -> str:
        return self._schema.names[int(self._kinds[block])]

    def end(self, block: int) -> int:
        """Return the first row after a whole block's descendants."""
        return int(self._ends[block])

    def error(self, block: int, message: str) -> LoadError:
        return damaged(message, int(self.lines[block]))

    def all(self, within: int, *names: str) -> Rows:
        """Return the whole blocks of some kinds, at any depth in another."""
        kinds = self._kinds[within + 1 : self._ends[within] or None]
        wanted = kinds == self._schema.kind[names[0]]
        for name in names[1:]:
            wanted |= kinds == self._schema.kind[name]
        found: Rows = wanted.nonzero()[0] + (within + 1)
        return found[self._ends[found] > 0] if self.fault else found

    def after_root(self) -> Rows:
        return np.flatnonzero(self.parents == -1)[1:]

    def find(self, within: int, name: str) -> int | None:
        found = self.all(within, name)
        return int(found[0]) if len(found) else None

    def one(self, within: int, name: str) -> int:
        if (found := self.find(within, name)) is None:
            raise self.fault or self.error(within, f"{self.name(within)} has no {name}")
        return found

    def fields(self, owners: Rows, name: str) -> Rows:
        """Return each owner's last child of a kind, or -1. The owners must be in order."""
        fields = np.full(len(owners), -1, np.intp)
        if len(owners):
            first, last = owners[0], owners[-1]
            kinds = self._kinds[first : self._ends[last] or None]
            found = (kinds == self._schema.kind[name]).nonzero()[0] + first
            rows = np.searchsorted(owners, self.parents[found]).clip(max=len(owners) - 1)
            owned = owners[rows] == self.parents[found]
            fields[rows[owned]] = found[owned]
        return fields

    def table(self, blocks: Rows, width: int) -> Numbers:
        """Return the first values of each block, with not-a-number for what is missing, and for row -1."""
        columns = np.arange(width)
        if not len(self._values):
            return np.full((len(blocks), width), np.nan)
        values: Numbers = self._values.take(self._firsts[blocks, None] + columns, mode="clip")
        counts = np.where(blocks < 0, 0, self._counts[blocks])
        if len(blocks) and counts.min() < width:
            values[counts[:, None] <= columns] = np.nan
        return values

    def values(self, block: int) -> Numbers:
        return self._values[self._firsts[block] : self._firsts[block] + self._counts[block]]

    def row(self, block: int, width: int) -> list[float]:
        """Like `table`, for one block."""
        values: list[float] = self.values(block)[:width].tolist()
        return values + [np.nan] * (width - len(values))

    def number(self, block: int) -> float:
        if not self._counts[block] or not np.isfinite(value := self._values[self._firsts[block]]):
            raise self.error(block, f"{self.name(block)} has no number")
        return float(value)

    def text(self, block: int) -> str:
        """Return the string that a block starts with, or "". In a path, any separators become one `/`."""
        if block < 0 or self._counts[block] < 2:
            return ""
        start, size = map(int, self.values(block)[:2])
        raw = self._payload[start : start + min(size, 2 * MAX_NAME)]
        return as_path(raw.decode("utf-16-le" if self._binary else "utf-8", "replace"))


def as_path(written: str) -> str:
    return re.sub(r"[\\/]+", "/", written.strip("\0 \t")[:MAX_NAME])


def world_rotations(stored: Numbers) -> Numbers:
    """Turn rows of nine numbers, the images of x, y and z in a file's axes, into the world's matrices."""
    matrices: Numbers = stored.reshape(-1, 3, 3).transpose(0, 2, 1) * np.outer(FLIP_Z, FLIP_Z)
    return matrices
