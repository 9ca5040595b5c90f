"""The fuzz target for the image files that every game has."""

from io import BytesIO

import numpy as np
from PIL import Image

from loaderd.assets import images
from loaderd.assets.conversion import convert_image
from loaderd.assets.types import BlockImage
from loaderd.scene.errors import LoadError

MOST_TEXELS = 1 << 20  # Writing a larger one only slows the search.


def image(data):
    """A file is refused, or both of its forms open, with the same size."""
    try:
        read = images.read_bottom_up(data)
    except LoadError:
        return
    height, width, _ = images.decoded(read).rows.shape
    for form in ("blocks", "quick") if width * height <= MOST_TEXELS else ():
        with Image.open(BytesIO(convert_image(read, form, len(data)).data)) as sent:
            sent.load()
            assert sent.size == (width, height)


def seeds():
    random = np.random.default_rng(1)
    picture = Image.fromarray(random.integers(0, 256, (6, 8, 4), np.uint8))
    for format, modes, options in (
        ("PNG", "RGBA P L 1", {}),
        ("JPEG", "RGB CMYK", {}),
        ("BMP", "RGB P", {}),
        ("TGA", "RGBA L", {}),
        ("TGA", "RGB P", {"rle": True}),
        ("DDS", "RGBA L", {}),
    ):
        for mode in modes.split():
            picture.convert(mode).save(file := BytesIO(), format, **options)
            yield file.getvalue()
    for format in images.BLOCK_SIZES:
        for height in (6, 8):
            levels = [random.bytes(int(np.prod(each))) for each in images.level_shapes(format, 8, height)]
            yield images.write_dds(BlockImage(format, 8, height, levels))
