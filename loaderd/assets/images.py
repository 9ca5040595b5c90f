"""Reads the usual image files, and writes any image as PNG or DDS."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import UnidentifiedImageError
from PIL.ImageFile import ImageFile

from loaderd.assets.limits import MAX_TEXELS, check_image_size
from loaderd.assets.types import BlockFormat, BlockImage, Converter, Encoded, Image, Pixels
from loaderd.scene.errors import LoadError

PNG, JPEG, DDS = "image/png", "image/jpeg", "image/vnd-ms.dds"
FORMATS = "PNG", "JPEG", "BMP", "DDS", "TGA"  # TGA has no signature, so it comes last.
TGA_RIGHT_TO_LEFT = 0x10
BLOCK_SIZES = {"DXT1": 8, "DXT3": 16, "DXT5": 16}

# Signature, header size, flags, height, width, size of the first level, levels; the pixel format's
# size, flags and tag; capabilities.
DDS_HEADER = struct.Struct("<4s5I4xI44xII4s20xI16x")
DDS_FLAGS, DDS_HAS_TAG = 0xA1007, 0x4
DDS_TEXTURE, DDS_HAS_LEVELS = 0x1000, 0x400008


def read_picture(data: bytes) -> Image:
    """Read a DDS, TGA, PNG, JPEG or BMP file, whatever its name says."""
    if blocks := _dds_blocks(data):
        return blocks
    # Some grey TGA files have the type of a colour image.
    if data[1:3] in (b"\x00\x02", b"\x00\x0a") and data[16:17] == b"\x08":
        data = data[:2] + bytes([data[2] + 1]) + data[3:]
    with _refusing_damage(), Pillow.open(BytesIO(data), formats=FORMATS) as picture:
        check_image_size(*picture.size)
        if picture.tile and picture.tile[0].codec_name == "tga_rle" and picture.mode in ("L", "RGB", "RGBA"):
            return _run_length_pixels(picture, data)
        pixels = _pixels_of(picture)
        if picture.format == "PNG" or (picture.format == "JPEG" and picture.mode != "CMYK"):
            return Encoded(data, PNG if picture.format == "PNG" else JPEG, has_alpha(pixels))
        return pixels


def read_bottom_up(data: bytes) -> Image:
    """Like `read_picture`, but a DDS file has its bottom row first."""
    image = read_picture(data)
    if not data.startswith(b"DDS "):
        return image
    if isinstance(image, BlockImage) and (levels := list(_flipped_levels(image))):
        return BlockImage(image.format, image.width, image.height, levels, image.has_alpha)
    return Pixels(decoded(image).rows[::-1])


PICTURE = Converter(b"PICT", 1, read_picture)
BOTTOM_UP_DDS = Converter(b"PICU", 1, read_bottom_up)


def decoded(image: Image) -> Pixels:
    if isinstance(image, Pixels):
        return image
    with _refusing_damage():
        if isinstance(image, Encoded):
            return _pixels_of(Pillow.open(BytesIO(image.data), formats=FORMATS))
        check_image_size(image.width, image.height)
        arguments = list(BLOCK_SIZES).index(image.format) + 1, image.format
        picture = Pillow.frombytes("RGBA", (image.width, image.height), image.levels[0], "bcn", arguments)
        return Pixels(np.asarray(picture if image.has_alpha else picture.convert("RGB")))


def has_alpha(image: Image) -> bool:
    """Tell whether any texel is less than opaque."""
    if isinstance(image, Pixels):
        return image.rows.shape[2] == 4 and bool(image.rows[..., 3].min() < 255)
    if isinstance(image, Encoded) or not image.has_alpha:
        return image.has_alpha
    if image.format != "DXT1":
        return has_alpha(decoded(image))
    # In a block whose colours are in rising order, index 3 is transparent.
    blocks = np.frombuffer(image.levels[0], "<u2, <u2, <u4")
    indexes = blocks["f2"][blocks["f0"] <= blocks["f1"]]
    return bool((indexes & (indexes >> 1) & 0x55555555).any())


def write_png(pixels: Pixels, *, compress: bool) -> bytes:
    """A PNG that is not compressed is written, and read, at about the speed of a copy."""
    if compress:
        Pillow.fromarray(pixels.rows).save(file := BytesIO(), "PNG", compress_level=3)
        return file.getvalue()
    height, width, channels = pixels.rows.shape
    lines = np.zeros((height, 1 + width * channels), np.uint8)  # Each starts with its filter, 0.
    lines[:, 1:] = pixels.rows.reshape(height, -1)
    header = struct.pack(">IIBB3x", width, height, 8, 6 if channels == 4 else 2)
    pieces = [b"\x89PNG\r\n\x1a\n"]
    for tag, body in ((b"IHDR", header), (b"IDAT", zlib.compress(lines.data, 0)), (b"IEND", b"")):
        pieces += (
            struct.pack(">I", len(body)),
            tag,
            body,
            struct.pack(">I", zlib.crc32(body, zlib.crc32(tag))),
        )
    return b"".join(pieces)


def write_dds(blocks: BlockImage) -> bytes:
    levels = blocks.levels
    header = DDS_HEADER.pack(
        *(b"DDS ", DDS_HEADER.size - 4, DDS_FLAGS, blocks.height, blocks.width, len(levels[0]), len(levels)),
        *(32, DDS_HAS_TAG, blocks.format.encode(), DDS_TEXTURE | (DDS_HAS_LEVELS if len(levels) > 1 else 0)),
    )
    return b"".join([header, *levels])


def level_shapes(format: BlockFormat, width: int, height: int) -> Iterator[tuple[int, int, int]]:
    """Yield the rows of blocks, the blocks in a row and the bytes of a block, for each mip level."""
    for level in range(max(width, height).bit_length()):
        yield (max(height >> level, 1) + 3) // 4, (max(width >> level, 1) + 3) // 4, BLOCK_SIZES[format]


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise LoadError("unsupported", "it is no DDS, TGA, PNG, JPEG or BMP image") from None
    except Pillow.DecompressionBombError:
        raise LoadError("limit", f"it has more texels than the limit of {MAX_TEXELS:,}") from None
    except (OSError, ValueError, SyntaxError, EOFError, NotImplementedError, struct.error) as error:
        raise LoadError("unsupported", f"it is cut short or damaged: {error}") from None


warnings.filterwarnings("ignore", category=Pillow.DecompressionBombWarning)  # Our own limit is lower.


def _pixels_of(picture: Pillow.Image) -> Pixels:
    return Pixels(np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB")))


def _run_length_pixels(picture: ImageFile, data: bytes) -> Pixels:
    """A TGA's runs may cross rows, which Pillow refuses, so it is decoded as one long row."""
    _, _, offset, arguments = picture.tile[0]
    (width, height), (layout, row_step, bits) = picture.size, cast(tuple[str, int, int], arguments)
    row = Pillow.frombytes(picture.mode, (width * height, 1), data[offset:], "tga_rle", layout, 1, bits)
    column_step = -1 if data[17] & TGA_RIGHT_TO_LEFT else 1
    return Pixels(_pixels_of(row).rows.reshape(height, width, -1)[::row_step, ::column_step])


def _dds_blocks(data: bytes) -> BlockImage | None:
    """Return None for any file but a DDS with blocks that every graphics card can use."""
    if len(data) < DDS_HEADER.size or not data.startswith(b"DDS "):
        return None
    _, _, _, height, width, _, count, _, flags, tag, _ = DDS_HEADER.unpack_from(data)
    check_image_size(width, height)
    if not flags & DDS_HAS_TAG or (name := tag.decode("latin-1")) not in BLOCK_SIZES:
        return None
    format, rest = cast(BlockFormat, name), memoryview(data)[DDS_HEADER.size :]
    levels: list[memoryview] = []
    for rows, columns, block_size in level_shapes(format, width, height):
        if len(levels) == max(count, 1) or len(rest) < (size := rows * columns * block_size):
            break
        levels.append(rest[:size])
        rest = rest[size:]
    if not levels:
        raise LoadError("unsupported", f"it is cut short: it ends within its {width} x {height} texels")
    return BlockImage(format, width, height, levels)


def _flipped_levels(image: BlockImage) -> Iterator[bytes]:
    """Yield each level upside down, up to the first whose rows would have to move between blocks."""
    shapes = level_shapes(image.format, image.width, image.height)
    for level, (data, shape) in enumerate(zip(image.levels, shapes, strict=False)):
        height = max(image.height >> level, 1)
        if height > 4 and height % 4:
            return
        used = min(height, 4)
        order = np.array([*reversed(range(used)), *range(used, 4)])
        blocks = np.frombuffer(data, np.uint8).reshape(shape)[::-1].copy()
        blocks[..., -4:] = blocks[..., -4:][..., order]
        if image.format == "DXT3":
            blocks.view("<u2")[..., :4] = blocks.view("<u2")[..., order]
        elif image.format == "DXT5":
            _reorder_alpha_rows(blocks.view("<u8")[..., 0], order.tolist())
        yield blocks.tobytes()


def _reorder_alpha_rows(words: NDArray[Any], order: list[int]) -> None:
    """Each word has two alpha values of 8 bits, and then four rows of 12."""
    rows = [(words >> (16 + 12 * row)) & 0xFFF for row in order]
    words &= 0xFFFF
    for place, row in enumerate(rows):
        words |= row << (16 + 12 * place)
