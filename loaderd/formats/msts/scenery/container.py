"""The SIMISA container, which wraps world files, shapes, terrain and images."""

import json
import zlib

from loaderd.assets.limits import MAX_UNPACKED
from loaderd.scene.errors import LoadError

HEADER_SIZE = 16
PLAIN, COMPRESSED = b"SIMISA@@", b"SIMISA@F"
WIDE_COMPRESSED = b"\xff\xfe" + COMPRESSED.decode().encode("utf-16-le")
ZLIB_HEADER_SIZE = 2
PIECE_SIZE = 1 << 14  # It inflates to at most 16 MiB.


def damaged(message: str, line: int = 1) -> LoadError:
    return LoadError("unsupported", message, line)


def unpack(data: bytes) -> bytes:
    """Return a file's payload. Raises `LoadError`."""
    if len(data) > MAX_UNPACKED:
        raise _too_long()
    if data.startswith(WIDE_COMPRESSED):
        return _inflate(memoryview(data)[2 + 2 * HEADER_SIZE :], 0)
    data = as_utf8(data).lstrip()
    if data.startswith(COMPRESSED):
        return _inflate(memoryview(data)[HEADER_SIZE:], int.from_bytes(data[8:12], "little"))
    if not data.startswith(PLAIN):
        raise damaged("it does not start with SIMISA@" if data else "it is empty")
    return data[HEADER_SIZE:]


def as_utf8(data: bytes) -> bytes:
    """Recode wide text. Binary data that starts with an ASCII header stays as it is."""
    encoding = json.detect_encoding(data)
    return data if encoding == "utf-8" else data.decode(encoding, "replace").encode()


def _inflate(stream: memoryview, stated: int) -> bytes:
    """As in Open Rails, the checksum is not read, and the stated length may be wrong."""
    if stated > MAX_UNPACKED:
        raise _too_long()
    stream = stream[ZLIB_HEADER_SIZE:]
    try:
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        payload = inflater.decompress(stream, stated + 1)
        if len(payload) > stated:
            _check_inflated_size(stream)
            payload += inflater.decompress(inflater.unconsumed_tail)
    except zlib.error:
        raise damaged("its compressed data is damaged") from None
    if not inflater.eof and not 0 < stated == len(payload):
        raise damaged("its compressed data is cut short")
    return payload


def _check_inflated_size(stream: memoryview) -> None:
    """Measure a stream without keeping what it gives."""
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    for start in range(0, len(stream), PIECE_SIZE):
        size += len(inflater.decompress(stream[start : start + PIECE_SIZE]))
        if size > MAX_UNPACKED:
            raise _too_long()
        if inflater.eof:
            break


def _too_long() -> LoadError:
    return LoadError("limit", f"it unpacks to more than the limit of {MAX_UNPACKED >> 20} MiB")
