"""Converts a mesh or an image to the bytes that a client gets, which are cached as a twin.

The payload is the size of the `Metadata`, that as msgpack, and then those bytes.
"""

import struct
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import msgspec
from xxhash import xxh3_128_hexdigest

from loaderd.assets.types import BlockImage, Converter, Encoded, Flaw, Image, Mesh
from loaderd.twins.codec import Codec

ImageForm = Literal["blocks", "quick", "small"]  # DDS where a file has blocks; a quick PNG; a small PNG

VERSION = 1  # raised whenever the metadata, or the way that meshes and images are written, changes
METADATA_SIZE = struct.Struct("<I")
GLB = "model/gltf-binary"
MAX_FLAWS = 20

# A "quick" PNG that would be far larger than its source is compressed anyway, to bound the memory used.
MAX_PLAIN_GROWTH, PLAIN_ALLOWANCE = 16, 1 << 20


class Metadata(msgspec.Struct, frozen=True):
    media_type: str
    hash: str
    has_alpha: bool = False
    flaws: tuple[Flaw, ...] = ()


class Converted(NamedTuple):
    metadata: Metadata
    data: bytes | memoryview


def with_metadata(data: bytes, media_type: str, **more: Any) -> Converted:
    return Converted(Metadata(media_type, xxh3_128_hexdigest(data), **more), data)


def convert_mesh(mesh: Mesh) -> Converted:
    from loaderd.assets.gltf import write_mesh

    flaws = tuple(Flaw(message, int(line)) for message, line in mesh.flaws[:MAX_FLAWS])
    return with_metadata(write_mesh(mesh), GLB, flaws=flaws)


def convert_image(image: Image, form: ImageForm, file_size: int) -> Converted:
    from loaderd.assets import images

    if isinstance(image, Encoded):
        return with_metadata(image.data, image.media_type, has_alpha=image.has_alpha)
    if isinstance(image, BlockImage) and form == "blocks":
        return with_metadata(images.write_dds(image), images.DDS, has_alpha=images.has_alpha(image))
    pixels = images.decoded(image)
    compress = form == "small" or pixels.rows.size > MAX_PLAIN_GROWTH * file_size + PLAIN_ALLOWANCE
    png = images.write_png(pixels, compress=compress)
    return with_metadata(png, images.PNG, has_alpha=images.has_alpha(pixels))


def codec_for(converter: Converter[Any], form: ImageForm) -> Codec[Converted]:
    """Return the codec of a converter's twins. `form` matters only for images."""
    version = (VERSION * 100 + converter.version) * 10 + get_args(ImageForm).index(form)
    return Codec(converter.tag, version, _Compile(converter, form), _open)


@dataclass(frozen=True)
class _Compile:
    """A codec's compile function. Unlike a closure, it can be pickled for a worker and compared."""

    converter: Converter[Mesh | Image]
    form: ImageForm

    def __call__(self, data: bytes) -> bytes:
        read = self.converter.read(data)
        converted = (
            convert_mesh(read) if isinstance(read, Mesh) else convert_image(read, self.form, len(data))
        )
        metadata = msgspec.msgpack.encode(converted.metadata)
        return b"".join([METADATA_SIZE.pack(len(metadata)), metadata, converted.data])


def _open(payload: memoryview) -> Converted:
    try:
        end = METADATA_SIZE.size + METADATA_SIZE.unpack_from(payload)[0]
        return Converted(
            msgspec.msgpack.decode(payload[METADATA_SIZE.size : end], type=Metadata), payload[end:]
        )
    except (struct.error, msgspec.DecodeError) as error:
        raise ValueError(str(error)) from None
