"""The framing, which is the same in both directions."""

import struct
from collections.abc import Mapping
from typing import Any

import msgspec

PROTOCOL = 1
SIZES = struct.Struct("<II")
MAX_REQUEST_HEAD = 64 << 10
MAX_BODY = 4 << 20


def frame(head: Mapping[str, Any], body: bytes = b"") -> bytes:
    packed = msgspec.msgpack.encode(head)
    return SIZES.pack(len(packed), len(body)) + packed + body


def frame_start(head: bytes, packed_id: bytes, body_size: int) -> bytes:
    """Return a frame's sizes and head, adding the `id` key to a head that is already packed."""
    if head[0] == 0xDE:  # a msgpack map with a 16-bit count; a smaller map has its count in this byte
        count, entries = int.from_bytes(head[1:3], "big"), head[3:]
    else:
        count, entries = head[0] & 0x0F, head[1:]
    start = b"\xde" + (count + 1).to_bytes(2, "big") + b"\xa2id" + packed_id
    return SIZES.pack(len(start) + len(entries), body_size) + start + entries
