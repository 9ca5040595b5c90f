"""A file of msgpack values, each in a block with a checksum, to be read a few at a time.

Each checksum starts from the one before. So a reader that comes back for more can tell that it
still has the same file, and need not keep it open meanwhile.
"""

import os
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from loaderd.scene.records import pack
from loaderd.twins.disk import open_regular

T = TypeVar("T")

HEADER = struct.Struct("<QQ")  # size and checksum


class Unreadable(Exception):
    """The file is gone, damaged, replaced, or of another layout."""


def as_blocks(values: Iterable[object]) -> Iterator[bytes]:
    checksum = 0
    for block in map(pack, values):
        checksum = xxh3_64_intdigest(block, checksum)
        yield HEADER.pack(len(block), checksum)
        yield block


@dataclass
class BlockReader:
    path: Path
    offset: int = 0
    checksum: int = 0

    def read(self, kind: type[T], count: int = 1) -> list[T]:
        try:
            with open_regular(self.path) as file:
                return [msgspec.msgpack.decode(self._next(file.fileno()), type=kind) for _ in range(count)]
        except (OSError, ValueError, RecursionError, struct.error) as error:
            raise Unreadable from error

    def _next(self, file: int) -> bytes:
        size, checksum = HEADER.unpack(os.pread(file, HEADER.size, self.offset))
        block = os.pread(file, min(size, os.fstat(file).st_size), self.offset + HEADER.size)
        if len(block) != size or xxh3_64_intdigest(block, self.checksum) != checksum:
            raise Unreadable
        self.offset, self.checksum = self.offset + HEADER.size + size, checksum
        return block
