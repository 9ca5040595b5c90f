"""The container, the block reader, shapes and images."""

import struct
import tracemalloc
import zlib

import numpy as np
import pytest

from benchmarks.worlds.msts.files import FORMS, ace_file, as_text, text_file, wrapped
from benchmarks.worlds.msts.objects import IDENTITY, Part, box, shape, shape_file
from loaderd.assets.gltf import write_mesh
from loaderd.assets.images import decoded
from loaderd.formats.msts.scenery.ace import read_ace
from loaderd.formats.msts.scenery.shapes import read_night_shape, read_shape
from loaderd.scene.errors import LoadError
from tests.msts.scenery import GABLE, HUT, box_of, finest, fronts, triangles_of

LEVELS = {100: [Part(box((0, 0, 0), (1, 2, 3)), "a b.ace"), Part(GABLE, None)], 400: [Part(GABLE, "a b.ace")]}
TEXT = as_text(shape(LEVELS))
PAYLOAD = shape_file(LEVELS, "binary")[16:]
PIXELS = np.random.default_rng(1).integers(0, 256, (16, 16, 4), np.uint8)


def refusal(read, data):
    with pytest.raises(LoadError) as caught:
        read(data)
    return caught.value


def edited(old, new):
    assert old in TEXT
    return text_file("s1", TEXT.replace(old, new, 1))


@pytest.mark.parametrize(
    "data",
    [
        *(shape_file(LEVELS, form) for form in FORMS),
        *(text_file("s1", TEXT, encoding) for encoding in ("ascii", "utf-8-sig", "utf-16-le", "utf-32")),
        b"\xfe\xff" + text_file("s1", TEXT, "utf-16-be"),
        b"\r\n" + text_file("s1", TEXT, "ascii").replace(b"\r\n", b"\r"),
        text_file("s1", TEXT.upper().replace("A B.ACE", "a b.ace").replace(" (", "(").replace("( ", "(")),
        text_file("s1", f"comment ( a ) {TEXT} ) ) stray ("),
        edited("points (", 'comment ( points ( ")" ) ) _skip ( x ) # note unknown label ( 1 ) points ('),
        edited("point ( 0 2 0 )", "point ( 0, +.2E+1, 0e-005 )"),
        wrapped(PAYLOAD, True)[:-4] + b"sum!",
        wrapped(PAYLOAD, True)[:-4],
        b"SIMISA@F\1\0\0\0@@@@" + zlib.compress(PAYLOAD),
        "SIMISA@F0000@@@@".encode("utf-16") + zlib.compress(f"JINX0s1t______\r\n{TEXT}".encode("utf-16-le")),
    ],
    ids=lambda data: str(len(data)),
)
def test_every_form_gives_the_same_mesh(data):
    assert write_mesh(read_shape(data)) == write_mesh(read_shape(shape_file(LEVELS)))


def test_a_shape_is_not_mirrored():
    mesh = read_shape(HUT)
    [primitive] = mesh.parts[0].primitives
    assert primitive.positions.tolist() == [[0, 0, -1], [1, 3, -1], [2, 0, -1]]
    assert primitive.uvs.tolist() == [[0, 1], [0, 0], [1, 0]]
    assert primitive.normals.tolist() == [[0, 0, 1]] * 3
    assert fronts(finest(mesh)).tolist() == [[0, 0, 6]]


def test_levels_follow_each_other_and_allow_for_the_radius():
    parts, radius = read_shape(shape_file(LEVELS)).parts, 14**0.5
    assert [len(triangles_of(part)) for part in parts] == [11, 1]
    assert np.allclose(
        [(part.near, part.far) for part in parts], [(0, 100 + radius), (100 + radius, 400 + radius)]
    )


def test_matrices_apply_from_child_to_root_without_the_roots_translation():
    facing_east = (0, 0, -1, 0, 1, 0, 1, 0, 0)
    matrices = (
        ("MAIN", -1, (*facing_east, 50, 50, 50)),
        ("HAND", 2, (*IDENTITY[:9], 0, 1, 0)),
        ("ARM", 0, (*IDENTITY[:9], 0, 0, 10)),
    )
    triangles = finest(read_shape(shape_file({9: [Part(GABLE, None, matrix=1)]}, "text", matrices=matrices)))
    assert box_of(triangles).tolist() == [[11, 1, 0], [11, 4, 2]]
    assert fronts(triangles).tolist() == [[-6, 0, 0]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"alpha": "opaque", "unlit": False, "image": "a.ace", "wrap": ("repeat", "repeat")}),
        ({"shader": "Diffuse"}, {"alpha": "opaque", "unlit": False}),
        ({"shader": "Tex", "alpha_test": 1}, {"alpha": "mask", "cutoff": 200 / 255, "unlit": True}),
        ({"shader": "BlendATexDiff", "alpha_test": 1}, {"alpha": "blend", "unlit": False}),
        ({"shader": "AddATex"}, {"alpha": "add", "unlit": True}),
        ({"lighting": -8}, {"unlit": True}),
        ({"lighting": -7}, {"roughness": 0.25}),
    ],
)
def test_materials(options, expected):
    [material] = read_shape(shape_file({9: [Part(GABLE, "a.ace", **options)]})).materials
    assert {name: getattr(material, name) for name in expected} == expected


def test_the_address_mode_and_vegetation():
    assert read_shape(edited("uv_op_copy ( 1", "uv_op_copy ( 3")).materials[0].wrap == ("clamp", "clamp")
    bush = read_shape(shape_file({9: [Part(GABLE, "a.ace", lighting=-9)]}))
    assert bush.parts[0].primitives[0].normals.tolist() == [[0, 1, 0]] * 3


def test_the_second_sub_object_may_be_for_the_night():
    parts = read_night_shape(shape_file(LEVELS)).parts
    found = [(len(triangles_of(part)), part.switch, part.shown) for part in parts]
    assert found == [(10, None, True), (1, "night", False), (1, None, True)]


@pytest.mark.parametrize("form", FORMS)
def test_no_cut_goes_unnoticed(form):
    data = shape_file(LEVELS, form)
    for size in range(0, len(data) - 16, 7):
        assert refusal(read_shape, data[:size]).code == "unsupported"


def test_a_shape_without_its_last_bracket_is_drawn_with_a_flaw():
    mesh = read_shape(text_file("s1", TEXT[:-1]))
    assert len(finest(mesh)) == 11 and ["lacks a ')'" in flaw.message for flaw in mesh.flaws] == [True]


def test_a_prim_state_that_is_not_drawn_with_may_be_damaged():
    spare = "prim_state ( 0 99 tex_idxs ( 1 99 ) 0 99 0 0 1 ) )\nlod_controls"
    assert len(read_shape(edited(")\n\tlod_controls", spare)).materials) == 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("prim_state ( 00000000 1", "prim_state ( 00000000 7", "refers to no named_shader"),
        ("vertex_idxs ( 3 0", "vertex_idxs ( 3 3", "a vertex that its sub_object does not have"),
        ("vertex_idxs ( 3 0", "vertex_idxs ( 3 x", "a vertex that its sub_object does not have"),
        ("vertex ( 00000000 5 ", "vertex ( 00000000 -5 ", "a point, normal or uv point"),
        ("hierarchy ( 1 -1", "hierarchy ( 1 0", "its own ancestor"),
        ("dlevel_selection ( 400", "dlevel_selection ( far", "has no number"),
    ],
)
def test_damage_is_refused_at_its_line(old, new, cause):
    error = refusal(read_shape, edited(old, new))
    assert cause in error.message
    assert error.line == 3 + TEXT[: TEXT.index(old)].count("\n")


def bomb(stated):
    packer = zlib.compressobj(1)
    piece = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    return b"SIMISA@F" + struct.pack("<I", stated) + b"@@@@" + piece + piece[2:] * 300


def ace_with(offset, value, **options):
    data = bytearray(ace_file(PIXELS, compressed=False, **options))
    struct.pack_into("<I", data, 16 + offset, value)
    return bytes(data)


@pytest.mark.parametrize(
    ("read", "make", "cause"),
    [
        (read_shape, lambda: bomb(300 << 20), "256 MiB"),
        (read_ace, lambda: bomb(100), "256 MiB"),
        (read_shape, lambda: edited("points ( 26", "points ( 4000000000"), "32,000,000"),
        (read_shape, lambda: text_file("s1", "shape ( " * 40), "32 deep"),
        (read_shape, lambda: edited("matrices ( 1", "matrices ( 1" + " matrix ( )" * 70_000), "65,536"),
        (read_ace, lambda: ace_with(8, 1 << 20), "16,384"),
        (read_ace, lambda: ace_with(20, 1 << 30), "channels"),
    ],
)
def test_a_shape_or_an_image_past_a_limit_takes_no_memory(read, make, cause):
    data = make()
    tracemalloc.start()
    try:
        error = refusal(read, data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert error.code == "limit" and cause in error.message
    assert peak < 32 << 20


def test_a_file_has_at_most_eight_million_blocks():
    blocks = struct.pack("<II", 32, 0) * 8_000_000
    data = wrapped(PAYLOAD[:16] + struct.pack("<IIB", 71, 1 + len(blocks), 0) + blocks, False)
    assert "8,000,000 blocks" in refusal(read_shape, data).message


@pytest.mark.parametrize("options", [{}, {"compressed": False}])
def test_channels(options):
    assert (read_ace(ace_file(PIXELS, **options)).rows == PIXELS).all()
    assert (read_ace(ace_file(PIXELS[..., :3], mips=True, **options)).rows == PIXELS[..., :3]).all()
    masked = read_ace(ace_file(PIXELS[:5, :11], mask=True, **options)).rows
    assert (masked[..., 3] == 255 * (PIXELS[:5, :11, 3] > 127)).all()


def test_blocks_stay_packed_down_to_four_texels():
    pixels = np.zeros((16, 16, 3))
    pixels[:4, :8] = 255, 0, 0
    image = read_ace(ace_file(pixels, mips=True, dxt=True))
    assert (image.format, image.has_alpha, list(map(len, image.levels))) == ("DXT1", False, [128, 32, 8])
    assert (decoded(image).rows == pixels).all()


@pytest.mark.parametrize(
    ("format", "level", "texel"),
    [
        (0x0E, b"\x1f\xf8" * 16, [255, 0, 255]),
        (0x10, b"\xe0\x03" * 16, [0, 255, 0, 0]),
        (0x11, b"\x21\x84" * 16, [68, 34, 17, 136]),
        (0x14, b"\x88" * 8 + b"\x1f\0" * 2 + bytes(4), [0, 0, 255, 136]),
        (0x16, b"\x40\x40" + bytes(6) + b"\0\xf8" * 2 + bytes(4), [255, 0, 0, 64]),
    ],
)
def test_the_other_formats(format, level, texel):
    head = struct.pack("<6I128xQQII", 1, 0x10, 4, 4, format, 1, 8, 6, 0, len(level))
    assert decoded(read_ace(wrapped(head + level, False))).rows[3, 3].tolist() == texel


@pytest.mark.parametrize("options", [{}, {"compressed": False}, {"compressed": False, "dxt": True}])
def test_a_cut_image_is_refused(options):
    data = ace_file(PIXELS, **options)
    assert {refusal(read_ace, data[:size]).code for size in range(0, len(data) - 8, 5)} == {"unsupported"}
