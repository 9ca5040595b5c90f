"""How one kind of source file becomes a twin's payload, and what the payload is opened as."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Codec(Generic[T]):
    """`compile` sees one file's bytes and nothing else, and the same bytes give the same payload.

    It raises `LoadError` for a file that it refuses whole, and keeps lesser mistakes in the
    payload. It runs in a worker process, so both functions must be plain module-level ones.

    `open` raises `ValueError` for a malformed payload, and the twin is then compiled again. Its
    result is shared between loads and threads, and must never be changed.
    """

    tag: bytes  # four bytes that name the format
    version: int  # raised whenever the payload's layout or meaning changes
    compile: Callable[[bytes], bytes]
    open: Callable[[memoryview], T]
    scratch_prefixes: tuple[str, ...] = ()  # how the names of files that get no twin start
