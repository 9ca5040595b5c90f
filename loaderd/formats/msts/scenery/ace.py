"""Reads an `.ace` image."""

import struct

import numpy as np

from loaderd.assets.limits import check_image_size, check_limit
from loaderd.assets.types import BlockFormat, BlockImage, Converter, Image, Pixels
from loaderd.formats.msts.scenery.container import damaged, unpack

HEADER = struct.Struct("<6I128x")
CHANNEL = struct.Struct("<QQ")
MAX_CHANNELS = 16
HAS_LEVELS, HAS_BLOCKS = 0x01, 0x10
MASK, RED, GREEN, BLUE, ALPHA = 2, 3, 4, 5, 6

BLOCK_FORMATS: dict[int, BlockFormat] = {0x12: "DXT1", 0x14: "DXT3", 0x16: "DXT5"}
# The shift and the width of red, green, blue and alpha in 16 bits.
PACKED_FORMATS = {
    0x0E: ((11, 5), (5, 6), (0, 5)),
    0x10: ((10, 5), (5, 5), (0, 5), (15, 1)),
    0x11: ((8, 4), (4, 4), (0, 4), (12, 4)),
}


class _ByteReader:
    def __init__(self, payload: bytes) -> None:
        self._rest = memoryview(payload)

    def take(self, size: int) -> memoryview:
        if size > len(self._rest):
            raise damaged("it is cut short")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def level(self, size: int) -> memoryview:
        """Return the first bytes of a level that starts with its size."""
        stated = int.from_bytes(self.take(4), "little")
        if stated < size:
            raise damaged(f"one of its levels has {stated:,} bytes, and needs {size:,}")
        return self.take(stated)[:size]


def read_ace(data: bytes) -> Image:
    """As in Open Rails, the table of offsets is skipped: rows and levels follow each other."""
    cursor = _ByteReader(unpack(data))
    signature, flags, width, height, format, count = HEADER.unpack(cursor.take(HEADER.size))
    if signature != 1:
        raise damaged("it is no image")
    check_image_size(width, height)
    listed = cursor.take(CHANNEL.size * check_limit(count, MAX_CHANNELS, "channels"))
    channels = list(CHANNEL.iter_unpack(listed))
    levels = width.bit_length() if flags & HAS_LEVELS else 1
    if flags & HAS_LEVELS and (width != height or width.bit_count() != 1):
        raise damaged(f"it has mip levels, but {width} x {height} is no square power of two")
    if not flags & HAS_BLOCKS:
        cursor.take(4 * sum(height >> level for level in range(levels)))
        return _from_planes(cursor, width, height, channels)
    cursor.take(4 * levels)
    has_alpha = any(kind in (MASK, ALPHA) for _, kind in channels)
    if format in PACKED_FORMATS:
        texels = np.frombuffer(cursor.level(2 * width * height), "<u2").reshape(height, width)
        fields = PACKED_FORMATS[format][: 3 + has_alpha]
        planes = [(texels >> shift & (1 << bits) - 1) * 255 // ((1 << bits) - 1) for shift, bits in fields]
        return Pixels(np.stack(planes, axis=2).astype(np.uint8))
    if format not in BLOCK_FORMATS:
        raise damaged(f"its format {format:#x} is not known")
    block_size = 8 if BLOCK_FORMATS[format] == "DXT1" else 16
    sides = [(width >> level, height >> level) for level in range(max(levels - 2, 1))]
    blocks = [cursor.level(block_size * -(-across // 4) * -(-down // 4)) for across, down in sides]
    return BlockImage(BLOCK_FORMATS[format], width, height, blocks, has_alpha)


def _from_planes(cursor: _ByteReader, width: int, height: int, channels: list[tuple[int, int]]) -> Pixels:
    """A row holds each channel in turn."""
    if any(bits not in (1, 8) for bits, _ in channels):
        raise damaged("one of its channels has neither 1 bit nor 8")
    starts = np.cumsum([0, *(-(-width * bits // 8) for bits, _ in channels)]).tolist()
    places = {kind: (bits, slice(*starts[at : at + 2])) for at, (bits, kind) in enumerate(channels)}
    if not places.keys() >= {RED, GREEN, BLUE}:
        raise damaged("it lacks a red, a green or a blue channel")
    rows = np.frombuffer(cursor.take(height * starts[-1]), np.uint8).reshape(height, -1)
    kinds = [RED, GREEN, BLUE, *[kind for kind in (ALPHA, MASK) if kind in places][:1]]
    pixels = np.empty((height, width, len(kinds)), np.uint8)
    for index, kind in enumerate(kinds):
        bits, columns = places[kind]
        plane = rows[:, columns]
        pixels[..., index] = plane if bits == 8 else np.unpackbits(plane, axis=1, count=width) * 255
    return Pixels(pixels)


ACE = Converter(b"ACE ", 1, read_ace)
