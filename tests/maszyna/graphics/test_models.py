import struct
from math import radians

import numpy as np
import pytest
from numpy.testing import assert_allclose

from loaderd.scene.errors import LoadError
from tests.maszyna.graphics.games import IDENTITY, TRIANGLE, corners, e3d, facing, record, submodel
from tests.support import CORPUS, needs_corpus

GROUND = [[[0, 0, 0], [-1, 0, 0], [0, 0, 2]]]  # TRIANGLE, with y up


@pytest.fixture
def t3d(game):
    return lambda text, others=None: game({"models/a.t3d": text, **(others or {})}).mesh("a.t3d")


def refusal(game, name, content):
    with pytest.raises(LoadError) as caught:
        game({f"models/{name}": content}).mesh(name)
    return caught.value


@needs_corpus
@pytest.mark.parametrize(
    ("name", "every", "unlit", "box"),
    [
        ("dzik", 1028, 1028, [(-0.231, 0.004, -0.741), (0.231, 0.713, 0.595)]),
        ("jezewo_budynekstacyjny", 262, 246, [(-4.291, 0, -11.467), (4.291, 8.255, 11.467)]),
    ],
)
def test_real_models(game, name, every, unlit, box):
    parts = game({"models/a.e3d": (CORPUS / f"assets/{name}.e3d").read_bytes()}).mesh("a").parts
    finest = corners(part for part in parts if part.is_in_finest_level)
    assert (len(corners(parts)), len(finest)) == (every, unlit)
    assert_allclose([finest.min(axis=(0, 1)), finest.max(axis=(0, 1))], box, atol=1e-3)
    (first,) = parts[0].primitives
    agrees = (facing(corners(parts[:1])) * first.normals[first.indices[::3]]).sum(axis=1) > 0
    assert agrees.mean() > 0.95


def test_z_up_becomes_y_up_and_v_starts_at_the_top(t3d):
    mesh = t3d(submodel())
    (primitive,) = mesh.parts[0].primitives
    assert_allclose(corners(mesh.parts), GROUND)
    assert_allclose(primitive.normals, [(0, 1, 0)] * 3)
    assert_allclose(primitive.uvs, [(0, 1), (1, 1), (0, 0)])
    assert facing(corners(mesh.parts))[0, 1] > 0
    assert mesh.materials[0].colour == (1, 0, 0, 1)


def test_a_child_moves_with_its_parent_and_hides_with_it(t3d):
    turned = "0 1 0 0  -1 0 0 0  0 0 1 0  10 0 3 1"
    text = submodel("Top", geometry="NumVerts: 0", Transform=turned, MaxDistance=200, MinDistance=50)
    text += submodel("child", "TOP", Transform=IDENTITY[:-7] + "5 0 0 1", MaxDistance=0)
    text += submodel("orphan", "nobody", MaxDistance=-1) + submodel("never", "top", MaxDistance=50)
    child, orphan = t3d(text).parts
    assert_allclose(corners([child]), [[(-10, 3, 5), (-10, 3, 6), (-8, 3, 5)]])
    assert (child.near, child.far, child.is_in_finest_level) == (50, 200, False)
    assert_allclose(corners([orphan]), GROUND)
    assert orphan.far == 15_000


def test_lights_and_seasons_are_switches(game):
    names = "Light_On00", "light_off00", "winter_variant", "summer_variant", "lamp_on", "lamp_off"
    text = "".join(map(submodel, names)) + submodel("glow", "light_on00", SelfIllum="true")
    world = game({"models/a.t3d": text, "dynamic/x/a.t3d": text})
    mesh = world.mesh("a")
    assert [(part.switch, part.shown) for part in mesh.parts] == [
        *(("light_on00", False), ("light_off00", True), ("winter", False), ("summer", True)),
        *((None, True), (None, True), ("light_on00", False)),
    ]
    assert [material.unlit for material in mesh.materials] == [False, True]
    assert [part.shown for part in world.mesh("dynamic/x/./a").parts[4:6]] == [False, True]


@pytest.mark.parametrize(("power", "intensity"), [("", 1), ("HotspotPower: 250", 2.5)])
def test_a_spotlight(t3d, power, intensity):
    text = f"""Parent: none Type: FreeSpotLight Name: lamp Anim: false Diffuse: 0 255 0 SelfIllum: true
        NearAttenStart: 0 NearAttenEnd: 40 UseNearAtten: false FarAttenDecayType: 1 FarDecayRadius: 80
        FalloffAngle: 90 HotspotAngle: 0.9 {power} MaxDistance: 900 MinDistance: 0
        Transform: {IDENTITY[:-7]} 1 2 3 1
        Parent: none Type: Stars Name: sky Anim: false Diffuse: 0 0 0 SelfIllum: true
        MaxDistance: 9 MinDistance: 0 Transform: {IDENTITY} NumVerts: 1 0 1 2 3 255 0
    """
    lamp, _ = t3d(text + submodel()).parts
    assert_allclose([*lamp.light[:3]], [(-1, 3, 2), (0, -1, 0), (0, 1, 0)], atol=1e-6)
    assert_allclose(lamp.light[3:6], [intensity, np.arccos(0.9), radians(45)])


@pytest.mark.parametrize(
    ("first", "second", "smooth"), [(1, 3, True), (1, 2, False), (0, 0, False), (-2, 2, True)]
)
def test_triangles_that_share_a_bit_of_their_masks_are_smoothed(t3d, first, second, smooth):
    floor, wall = "0 0 0 0 0  1 0 0 0 0  0 1 0 0 0", "0 0 0 0 0  0 5 0 0 0  0 0 5 0 0"
    stated = "-1  0 0 0 0 1 0 0 0  1 0 0 0 1 0 0 0  0 0 1 0 1 0 0 0"
    mesh = t3d(submodel(geometry=f"NumVerts: 9 {first} {floor} {stated} {second} {wall}"))
    normals = mesh.parts[0].primitives[0].normals
    assert_allclose(normals[0], (-(0.5**0.5), 0.5**0.5, 0) if smooth else (0, 1, 0), atol=1e-6)
    assert_allclose(normals[[1, 3, 7]], [(0, 1, 0), (0, 0, 1), (-1, 0, 0)], atol=1e-6)


def test_flat_and_huge_triangles_are_dropped(t3d):
    more = " 0 0 0 0 0 0  1 0 0 0 0  2 0 0 0 0   0 0 0 0 0 0  1001 0 0 0 0  0 1 0 0 0"
    assert_allclose(corners(t3d(submodel(geometry=TRIANGLE.replace(": 3", ": 9") + more)).parts), GROUND)


def test_indices_and_user_data(t3d):
    rows = "".join(f"{position} 0 0 1 0 0 1 0 0 1\n" for position in ("0 2 0", "1 0 0", "0 0 0"))
    text = submodel(geometry=f"UserData: true NumIndices: 3 2 1 0 NumVerts 3 {rows}" + "7 " * 12)
    text += submodel(geometry=f"UserData: yes {TRIANGLE}" + " 7" * 12)
    assert_allclose(corners(t3d(text).parts), GROUND * 2)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.upper().encode(),
        lambda text: text.replace("\n", " // łuk\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", " // łuk\r").encode("cp1250"),
        lambda text: text.replace(" ", ";\t/* 1 2 */").encode(),
        lambda text: text.replace("255 0 0", "255, 0, 0").replace("MaxDistance:", "Max").encode() + b"\x1a",
    ],
)
def test_ways_of_saving(game, saved):
    mesh = game({"models/a.t3d": saved(submodel())}).made("a")
    assert_allclose(corners(mesh.parts), GROUND)
    assert (mesh.materials[0].colour, mesh.flaws) == ((1, 0, 0, 1), [])


def test_includes_start_at_the_game_and_take_parameters(game):
    files = {
        "models/a.t3d": "include Models\\Part.inc wall 2 end\ninclude gone.inc end",
        "models/part.inc": submodel(
            Map="(p1)", geometry="NumVerts: 3 0 0 0 0 0 0 include models/rest.inc end"
        ),
        "models/rest.inc": "1 0 0 1 0  0 (p2) 0 0 1",
    }
    mesh = game(files).made("a")
    assert_allclose(corners(mesh.parts), GROUND)
    assert mesh.materials[0].name == "wall"
    assert [flaw.message[:33] for flaw in mesh.flaws] == ["line 2: cannot include 'gone.inc'"]


def test_a_decimal_comma_is_one_flaw(game):
    (flaw,) = (
        game({"models/a.t3d": submodel().replace("1 0 0 1 0\n0 2", "1,5 0 0 1 0\n0 2,5")}).made("a").flaws
    )
    assert (flaw.line, flaw.message.split(";")[0]) == (19, "'1,5' is read as 1")


@pytest.mark.parametrize(
    ("text", "code", "line", "message"),
    [
        ("", "unsupported", 1, "no submodel"),
        (submodel().encode("utf-16"), "unsupported", 1, "UTF-16"),
        (submodel().replace("Mesh", "Mseh"), "unsupported", 2, "did you mean 'mesh'"),
        (
            submodel().replace("Wire: false\n", ""),
            "unsupported",
            11,
            "'none' stands where a number of Opacity:",
        ),
        (submodel()[:-4], "unsupported", 20, "it ends in the middle of 3 vertices"),
        (submodel().replace("0 2 0", "0 x 0"), "unsupported", 20, "'x' stands in the middle"),
        (submodel().replace("0 2 0", "0 1e99 0"), "unsupported", 20, "'1e99' stands where a number"),
        (submodel() + "5 6", "unsupported", 21, "more numbers follow"),
        (submodel() + "Parent:", "unsupported", 21, "it ends where"),
        (submodel(geometry="NumVerts: 4"), "unsupported", 16, "no multiple of 3"),
        (submodel(geometry="NumIndices: 3 0 1 2 NumVerts: 1" + " 0" * 12), "unsupported", 16, "an index"),
        (submodel(geometry="NumVerts: 3000000000"), "limit", 16, "3,000,000,000 vertices"),
        (submodel(geometry="NumIndices: 99000000"), "limit", 16, "99,000,000 indices"),
        ("\ninclude models/a.t3d end", "limit", 2, "in 'models/a.t3d', line 2: includes are nested"),
        ("include x end " * 1001, "limit", 1, "1,000 includes"),
        ("include x " + "y " * 5000, "limit", 1, "4,096 words"),
        ("include models/a.t3d " + "(p1)" * 9000 + " end", "limit", 1, "67,108,864 characters"),
        ("include ../../x end", "outside_root", 1, "outside the roots"),
        (
            submodel(
                geometry="NumVerts: 900" + "".join(f" {n} 0 0 0 0 0 1 0 0 0 0 0 1 0 0 0" for n in range(300))
            ),
            *("limit", 16, "256 smoothing masks"),
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_faulty_t3d_is_refused_at_its_line(game, text, code, line, message):
    error = refusal(game, "a.t3d", text)
    assert (error.code, error.line) == (code, line)
    assert message in error.message


@pytest.mark.parametrize(("tag", "size"), [("0", 32), ("2", 48), ("4", 48), ("6", 64), ("1", 20), ("5", 28)])
def test_each_layout_of_an_e3d_vertex(game, tag, size):
    def vertex(x, z):
        packed = struct.pack("<4eI2e", x, 0, z, 1, 513 << 10, x, z)
        return (packed if tag in "15" else struct.pack("<8f", x, 0, z, 0, -1, 0, x, z)).ljust(size, b"\1")

    data = e3d(**{f"VNT{tag}": vertex(0, 0) + vertex(2, 0) + vertex(0, 0.5)})
    (primitive,) = game({"models/a.e3d": data}).mesh("a").parts[0].primitives
    assert_allclose(primitive.positions, [(0, 0, 0), (2, 0, 0), (0, 0, 0.5)])
    assert_allclose(primitive.normals, [(0, -1, 0)] * 3)
    assert_allclose(primitive.uvs, [(0, 1), (2, 1), (0, 0.5)])


def test_an_e3d_matrix_counts_only_with_its_flag(game):
    records = record(320, sibling=1, child=2, flags=0x8010, matrix=0, indices=3)
    records += record(320, matrix=0, material=-2, flags=2) + record(320, material=1, flags=0x20)
    matrix = struct.pack("<16d", *np.eye(4).flat[:12], 0, 7, 0, 1)
    data = e3d(SUB1=records, ZZZ9=b"skipped", TRA1=matrix, IDX1=b"\2\1\0", TEX0=b"\0Walls\\Brick\0")
    mesh = game({"models/a.e3d": data}).made("a")
    assert corners(mesh.parts)[:, 0].tolist() == [[1, 7, 0], [0, 7, 0], [0, 0, 0]]
    assert [(each.name, each.skin, each.alpha) for each in mesh.materials[1:]] == [
        ("walls/brick", 0, "blend"),
        ("", 2, "blend"),
    ]


@pytest.mark.parametrize(
    ("data", "code", "message"),
    [
        (b"", "unsupported", "'E3D0'"),
        (e3d()[:-1], "unsupported", "cut off after 375 of its 376 bytes"),
        (e3d(SUB0=b""), "unsupported", "no submodel"),
        (e3d(SUB0=record(child=1) + record(sibling=1)), "unsupported", "no tree"),
        (e3d(SUB0=record(vertices=6)), "unsupported", "VNT chunk"),
        (e3d(SUB0=record(vertices=2)), "unsupported", "incomplete"),
        (e3d(SUB0=record(material=3)), "unsupported", "material 3"),
        (e3d(SUB0=record(indices=3), IDX1=b"\0\1\3"), "unsupported", "an index"),
        (e3d(VNT0=b"\xff" * 96), "unsupported", "no usable number"),
        (e3d(VNT9=b""), "unsupported", "unknown kind"),
        (e3d(SUB0=record(vertices=3_000_000) * 2), "limit", "6,000,000 vertices"),
        (e3d(NAM0=b"a" * 2000), "limit", "1,024 characters"),
        (e3d(TEX0=bytes(2 << 20)), "limit", "1,048,576 bytes"),
        (e3d(**{f"{number:04}": b"" for number in range(1000)}), "limit", "1,000 chunks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_e3d_is_refused(game, data, code, message):
    error = refusal(game, "a.e3d", data)
    assert error.code == code
    assert message in error.message


def test_the_order_in_which_models_are_found(game):
    names = ["x/a.e3d", "Models/X/A.E3D", "x/a.t3d", "models/x/a.t3d"]
    for first in range(len(names)):
        world = game(dict.fromkeys(names[first:], ""))
        assert str(world.catalogue.mesh(world.files, "x\\a.t3d").path).endswith(names[first])


def test_a_model_that_is_missing_or_outside_the_roots(game, tmp_path):
    (tmp_path / "secret.e3d").write_bytes(e3d())
    world = game()
    for name, code in (
        ("gone.t3d", "not_found"),
        ("../../secret.e3d", "outside_root"),
        ("../secret", "not_found"),
    ):
        with pytest.raises(LoadError) as caught:
            world.mesh(name)
        assert caught.value.code == code
    assert world.mesh("notload").parts == []
