"""The bytes of a twin: a fixed header, then its format's payload. No I/O."""

import struct
from typing import Any

from xxhash import xxh3_64_intdigest

from loaderd.twins.codec import Codec

MAGIC = b"LOADERD\x01"  # the last byte is the container's version
HEADER = struct.Struct("<8s4sIQ16sQ")  # magic, format tag and version, source size and hash, checksum


class Stale(Exception):
    """A twin cannot be used. The text says why, and goes to the log."""


def header_for(codec: Codec[Any], source_size: int, digest: bytes, payload: bytes) -> bytes:
    return HEADER.pack(MAGIC, codec.tag, codec.version, source_size, digest, xxh3_64_intdigest(payload))


def is_own(header: bytes) -> bool:
    """Tell whether loaderd wrote this, in whatever version."""
    return header.startswith(MAGIC[:-1])


def checksum_in(header: bytes, codec: Codec[Any], source_size: int, digest: bytes | None) -> int:
    """Return the checksum that the payload must have, if this is the header of that source's twin."""
    if not MAGIC.startswith(header[: len(MAGIC) - 1]):
        raise Stale("the twin is from another program")
    if len(header) < HEADER.size:
        raise Stale("the twin is cut off")
    magic, tag, version, size, hash, checksum = HEADER.unpack(header)
    if (magic, tag, version) != (MAGIC, codec.tag, codec.version):
        raise Stale("the twin has another format version")
    if size != source_size or digest not in (hash, None):
        raise Stale("the source changed")
    return int(checksum)
