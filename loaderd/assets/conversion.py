"""Converts one file to the bytes that a client gets, as a twin in the cache folder.

The payload is the size of a label, the label as msgpack, and then those bytes.
"""

import struct
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import msgspec
from xxhash import xxh3_128_hexdigest

from loaderd.assets.types import Blocks, Converter, Encoded, Flaw, Image, Mesh
from loaderd.twins.codec import Codec

ImageForm = Literal["blocks", "quick", "small"]  # DDS where a file has blocks; a quick PNG; a small PNG

VERSION = 1  # raised whenever the label, or the way that meshes and images are written, changes
LABEL_SIZE = struct.Struct("<I")
GLB = "model/gltf-binary"
MAX_FLAWS = 20

# A quick PNG is compressed after all if it would dwarf its file, so that memory follows the files' sizes.
MAX_PLAIN_GROWTH, PLAIN_ALLOWANCE = 16, 1 << 20


class Label(msgspec.Struct, frozen=True):
    media_type: str
    hash: str
    has_alpha: bool = False
    flaws: tuple[Flaw, ...] = ()


class Converted(NamedTuple):
    label: Label
    data: bytes | memoryview


def labelled(data: bytes, media_type: str, **more: Any) -> Converted:
    return Converted(Label(media_type, xxh3_128_hexdigest(data), **more), data)


def convert_mesh(mesh: Mesh) -> Converted:
    from loaderd.assets.gltf import write_mesh

    flaws = tuple(Flaw(message, int(line)) for message, line in mesh.flaws[:MAX_FLAWS])
    return labelled(write_mesh(mesh), GLB, flaws=flaws)


def convert_image(image: Image, form: ImageForm, file_size: int) -> Converted:
    from loaderd.assets import images

    if isinstance(image, Encoded):
        return labelled(image.data, image.media_type, has_alpha=image.has_alpha)
    if isinstance(image, Blocks) and form == "blocks":
        return labelled(images.write_dds(image), images.DDS, has_alpha=images.has_alpha(image))
    pixels = images.decoded(image)
    compress = form == "small" or pixels.rows.size > MAX_PLAIN_GROWTH * file_size + PLAIN_ALLOWANCE
    png = images.write_png(pixels, compress=compress)
    return labelled(png, images.PNG, has_alpha=images.has_alpha(pixels))


def codec_for(converter: Converter[Any], form: ImageForm) -> Codec[Converted]:
    """A mesh has only one form."""
    version = (VERSION * 100 + converter.version) * 10 + get_args(ImageForm).index(form)
    return Codec(converter.tag, version, _Compile(converter, form), _open)


@dataclass(frozen=True)
class _Compile:
    """A function that can be sent to a worker, and that equals another for the same conversion."""

    converter: Converter[Mesh | Image]
    form: ImageForm

    def __call__(self, data: bytes) -> bytes:
        read = self.converter.read(data)
        converted = (
            convert_mesh(read) if isinstance(read, Mesh) else convert_image(read, self.form, len(data))
        )
        label = msgspec.msgpack.encode(converted.label)
        return b"".join([LABEL_SIZE.pack(len(label)), label, converted.data])


def _open(payload: memoryview) -> Converted:
    try:
        end = LABEL_SIZE.size + LABEL_SIZE.unpack_from(payload)[0]
        return Converted(msgspec.msgpack.decode(payload[LABEL_SIZE.size : end], type=Label), payload[end:])
    except (struct.error, msgspec.DecodeError) as error:
        raise ValueError(str(error)) from None
