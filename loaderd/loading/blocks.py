"""A file of msgpack values, each in a block with a checksum, to be read a few at a time.

Each checksum starts from the one before, so blocks of two files cannot pass for one.
"""

import os
import struct
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from loaderd.scene.records import pack
from loaderd.twins.disk import open_regular

T = TypeVar("T")

HEADER = struct.Struct("<QQ")  # size and checksum


class Unreadable(Exception):
    """The file is missing, damaged or of another layout."""


def as_blocks(values: Iterable[object]) -> Iterator[bytes]:
    checksum = 0
    for block in map(pack, values):
        checksum = xxh3_64_intdigest(block, checksum)
        yield HEADER.pack(len(block), checksum)
        yield block


class BlockReader:
    """It keeps its file open, so it reads on in the same one even if that is replaced."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._checksum = 0
        try:
            self._file = open_regular(path)
        except OSError as error:
            raise Unreadable from error
        self.close = weakref.finalize(self, self._file.close)

    def read(self, kind: type[T], count: int = 1) -> list[T]:
        try:
            return [msgspec.msgpack.decode(self._next(), type=kind) for _ in range(count)]
        except (OSError, ValueError, RecursionError, struct.error, msgspec.DecodeError) as error:
            self.close()
            raise Unreadable from error

    def _next(self) -> bytes:
        size, checksum = HEADER.unpack(self._file.read(HEADER.size))
        block = self._file.read(min(size, os.fstat(self._file.fileno()).st_size))
        if len(block) != size or xxh3_64_intdigest(block, self._checksum) != checksum:
            raise ValueError("a block is damaged")
        self._checksum = checksum
        return block
