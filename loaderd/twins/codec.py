"""How one kind of source file becomes a twin's payload, and what the payload is opened as."""

from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec import Struct

T = TypeVar("T")


class Summary(Struct, array_like=True, frozen=True, gc=False):
    """What can be known of a file without reading its twin's payload."""

    includes: str = ""  # paths as they are written, one to a line
    notes: bytes = b""  # for its format alone


class Codec(Struct, Generic[T], frozen=True, cache_hash=True):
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
    summarise: Callable[[bytes], Summary] | None = None  # from a payload
    grammar: bytes = bytes(8)  # a hash of any table that payloads depend on
    stays_open: bool = True  # whether a large twin is kept in memory, and not read again for each use

    @property
    def variant(self) -> str:
        """Tells apart the twins that several codecs make of one source."""
        return f"{self.tag.decode().strip()}-{self.version}"

    def summary_of(self, payload: bytes) -> Summary:
        return self.summarise(payload) if self.summarise else Summary()
