import struct
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Pillow

from loaderd.assets import images
from loaderd.assets.types import BlockImage, Encoded, Pixels
from loaderd.scene.errors import LoadError
from tests.support import CORPUS, needs_corpus

NOISE = np.random.default_rng(1).integers(0, 256, (6, 10, 4), np.uint8)


def saved(rows, format, **options):
    Pillow.fromarray(rows).save(file := BytesIO(), format, **options)
    return file.getvalue()


def by_pillow(data):
    return np.asarray(Pillow.open(BytesIO(data)).convert("RGBA"))


def random_dds(format, width, height):
    random = np.random.default_rng(2)
    levels = [random.bytes(int(np.prod(shape))) for shape in images.level_shapes(format, width, height)]
    return images.write_dds(BlockImage(format, width, height, levels))


@pytest.mark.parametrize(
    ("format", "options"),
    [("TGA", {}), ("TGA", {"rle": True, "orientation": 1}), ("PNG", {}), ("DDS", {})],
)
def test_an_image_is_upright_with_its_alpha(format, options):
    image = images.read_picture(saved(NOISE, format, **options))
    assert np.array_equal(images.decoded(image).rows, NOISE)
    assert images.has_alpha(image)


@pytest.mark.parametrize(
    ("kind", "bits", "flags", "texels", "reds"),
    [
        (10, 24, 0x00, b"\x82\0\0\7" + b"\0\0\0\5", [[7, 5], [7, 7]]),
        (10, 32, 0x30, b"\x82\0\0\7\1" + b"\0\0\0\5\1", [[7, 7], [5, 7]]),
        (10, 8, 0x20, b"\x82\7" + b"\0\5", [[7, 7], [7, 5]]),
        (2, 8, 0x00, b"\1\2\3\4", [[3, 4], [1, 2]]),
    ],
)
def test_a_tga_may_have_runs_across_rows_and_be_grey_under_the_type_for_colours(
    kind, bits, flags, texels, reds
):
    data = struct.pack("<2xB9xHHBB", kind, 2, 2, bits, flags) + texels
    assert images.read_picture(data).rows[..., 0].tolist() == reds
    with pytest.raises(LoadError, match="cut short"):
        images.read_picture(data[:-1])


def test_bmp_is_decoded_and_jpeg_is_left_as_it_is():
    assert np.array_equal(images.read_bottom_up(saved(NOISE[..., :3], "BMP")).rows, NOISE[..., :3])
    jpeg = saved(NOISE[..., :3], "JPEG")
    assert images.read_picture(jpeg) == Encoded(jpeg, "image/jpeg", has_alpha=False)


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("channels", [3, 4])
def test_png_is_lossless(compress, channels):
    png = images.write_png(Pixels(NOISE[::-1, :, :channels]), compress=compress)
    assert np.array_equal(by_pillow(png)[..., :channels], NOISE[::-1, :, :channels])


@pytest.mark.parametrize("format", ["DXT1", "DXT3", "DXT5"])
def test_blocks_are_flipped_at_every_level_without_unpacking(format):
    stored = images.read_picture(data := random_dds(format, 32, 16))
    flipped = images.read_bottom_up(data)
    assert np.array_equal(by_pillow(images.write_dds(flipped)), by_pillow(data)[::-1])
    assert len(flipped.levels) == 6
    for level, pair in enumerate(zip(stored.levels, flipped.levels, strict=True)):
        before, after = (BlockImage(format, 32 >> level, max(16 >> level, 1), [each]) for each in pair)
        assert np.array_equal(images.decoded(after).rows, images.decoded(before).rows[::-1])


def test_blocks_of_an_odd_height_are_unpacked_to_be_flipped():
    data = random_dds("DXT5", 8, 6)
    assert np.array_equal(images.read_bottom_up(data).rows, by_pillow(data)[::-1])


@pytest.mark.parametrize(
    ("block", "expected"),
    [((1, 2, 0xC0), True), ((2, 2, 3), True), ((2, 1, 0xC0), False), ((1, 2, 0x66), False)],
)
def test_dxt1_has_alpha_only_where_a_texel_is_transparent(block, expected):
    blocks = BlockImage("DXT1", 4, 4, [struct.pack("<HHI", *block)])
    assert images.has_alpha(blocks) == images.has_alpha(images.decoded(blocks)) == expected


@pytest.mark.parametrize("format", ["TGA", "PNG", "JPEG", "BMP", "DDS", "DXT1"])
def test_a_cut_file_is_refused(format):
    data = random_dds(format, 64, 64)[:600] if format == "DXT1" else saved(NOISE[..., :3], format)
    for size in (0, 10, len(data) // 2, len(data) - 40):
        with pytest.raises(LoadError):
            images.read_picture(data[:size])


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [9000, 12_000, 60_000])
def test_a_stated_size_past_the_limit_is_refused(side):
    tga = struct.pack("<2xB9xHHBB", 10, side, side, 32, 0) + bytes(100)
    dds = images.write_dds(BlockImage("DXT1", side, side, [bytes(8)]))
    for data in (tga, dds):
        with pytest.raises(LoadError) as refusal:
            images.read_picture(data)
        assert refusal.value.code == "limit"


@needs_corpus
@pytest.mark.parametrize(
    ("name", "size", "mean"),
    [
        ("#Woltomierz_WN.dds", (256, 128), (192.27, 190.85, 175.49, 255)),
        ("balk.dds", (64, 128), (162.12, 134.15, 135.89, 160.40)),
        ("kolopeln.tga", (64, 128), (37.86, 11.45, 23.55, 255)),
        ("tor-krzyz-elementy.tga", (128, 128), (140.90, 102.56, 75.13, 255)),
    ],
)
def test_real_images(name, size, mean):
    image = images.read_bottom_up(Path(CORPUS, "assets", name).read_bytes())
    rows = by_pillow(images.write_png(images.decoded(image), compress=False))
    assert rows.shape[:2] == size
    assert rows.mean(axis=(0, 1)) == pytest.approx(mean, abs=0.6)
