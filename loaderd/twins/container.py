"""The bytes of a twin: a fixed header, a summary, and its format's payload. No I/O."""

import struct
from typing import Any

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from loaderd.twins.codec import Codec, Summary

MAGIC = b"LOADERD\x02"  # the last byte is the container's version
HEADER = struct.Struct("<8s4sI8sQ16sQIQ")
DAMAGED = "the twin is damaged"

_decode_summary = msgspec.msgpack.Decoder(Summary).decode


class Header(Struct, frozen=True, gc=False):
    magic: bytes
    tag: bytes
    version: int
    grammar: bytes
    source_size: int
    source_digest: bytes
    payload_checksum: int
    summary_size: int
    summary_checksum: int  # It starts from the payload's, so a summary cannot pass for another's.


class Stale(Exception):
    """A twin cannot be used. The text says why, and goes to the log."""


def start_of_twin(
    codec: Codec[Any], source_size: int, digest: bytes, summary: Summary, payload: bytes
) -> bytes:
    """Return all that comes before the payload."""
    packed, checksum = msgspec.msgpack.encode(summary), xxh3_64_intdigest(payload)
    checks = checksum, len(packed), xxh3_64_intdigest(packed, checksum)
    return HEADER.pack(MAGIC, codec.tag, codec.version, codec.grammar, source_size, digest, *checks) + packed


def is_own(header: bytes) -> bool:
    """Tell whether loaderd wrote this, in whatever version."""
    return header.startswith(MAGIC[:-1])


def header_in(data: bytes, codec: Codec[Any], source_size: int, digest: bytes | None) -> Header:
    """Return the header at the start of some bytes, if it is that of a source's twin."""
    if not MAGIC.startswith(data[: len(MAGIC) - 1]):
        raise Stale("the twin is from another program")
    if len(data) < HEADER.size and MAGIC.startswith(data[: len(MAGIC)]):
        raise Stale("the twin is cut off")
    header = Header(*HEADER.unpack_from(data.ljust(HEADER.size)))
    expected = MAGIC, codec.tag, codec.version, codec.grammar
    if (header.magic, header.tag, header.version, header.grammar) != expected:
        raise Stale("the twin has another format version")
    if header.source_size != source_size or digest not in (header.source_digest, None):
        raise Stale("the source changed")
    return header


def checked_summary(header: Header, data: bytes | memoryview) -> Summary:
    if (
        len(data) != header.summary_size
        or xxh3_64_intdigest(data, header.payload_checksum) != header.summary_checksum
    ):
        raise Stale(DAMAGED)
    try:
        return _decode_summary(data)
    except (msgspec.DecodeError, ValueError):
        raise Stale(DAMAGED) from None


def checked_payload(header: Header, data: bytes | memoryview) -> memoryview:
    if xxh3_64_intdigest(data) != header.payload_checksum:
        raise Stale(DAMAGED)
    return memoryview(data)
