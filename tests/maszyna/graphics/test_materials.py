import pytest

from loaderd.scene.errors import LoadError
from tests.maszyna.graphics.games import submodel

SLOTS = "".join(submodel(Map=slot) for slot in ("ReplacableSkin", -2, -3))
VEHICLE = "node -1 0 Loco dynamic PKP\\ep07 Green 4e none 0 nobody 0 0 enddynamic"


def images(materials):
    return [material.image for material in materials]


def test_the_order_in_which_images_are_found(game):
    names = ["textures/x/w.dds", "w.dds", "Textures/W.DDS", "textures/x/w.tga", "textures/x/w.jpg", "w.png"]
    for first in range(len(names)):
        world = game({"models/x/a.t3d": submodel(Map="W.bmp"), **dict.fromkeys(names[first:], "")})
        (material,) = world.dressed("x/a.t3d")
        assert (material.image, material.colour) == (names[first], (1, 1, 1, 1))
        assert str(world.catalogue.image(world.files, material.image).path).endswith(names[first])


def test_a_mat_comes_first_and_its_own_folder_is_not_searched(game):
    mat = "Texture_Diffuse: Wall:s\ntexture2: bumps\nselfillum: 0.25"
    files = {
        "textures/x/w.mat": mat,
        "textures/x/w.dds": "",
        "textures/x/wall.dds": "",
        "textures/wall.tga": "",
    }
    material = game({**files, "bumps.png": ""}).material("x\\w.tga|other")
    assert (material.image, material.normal_image) == ("textures/wall.tga", "bumps.png")
    assert (material.wrap, material.glows_below) == (("clamp", "repeat"), 0.25)


@pytest.mark.parametrize(
    ("text", "image"),
    [
        ("texture1: a texture1: b", "a"),
        ("texture1: [ a, b ]", "a"),
        ("winter: { texture1: a } texture1: b", "b"),
        ("texture1: a summer: { texture1: b rain: { texture1: c } }", "b"),
        ("cloudy: { texture1: a } summer: { texture1: b }", "a"),
        ("cloudy: { texture1: a } summer: { cloudy: { texture1: b } }", "b"),
        ("param_color: 1 0.5 0 1\nodd: { x: { texture1: a } } size: 1 2 other: 3 texture1: b", "b"),
        ("shader: colored", None),
    ],
)
def test_which_key_of_a_mat_counts(game, text, image):
    assert game({"textures/m.mat": text}).material("m").image == image


@pytest.mark.parametrize(
    ("opacity", "key", "alpha", "cutoff"),
    [
        (100, "", "mask", 0.5),
        (1, "opacity: 0.9", "mask", 0.9),
        (100, "opacity: 0", "opaque", 0.5),
        (0, "opacity: 0.5", "blend", 0.5),
        (None, "", "blend", 0.5),
        (None, "opacity: 0.3", "mask", 0.3),
    ],
)
def test_alpha_follows_the_submodel_or_else_the_material(game, opacity, key, alpha, cutoff):
    world = game({"textures/m.mat": f"texture1: a {key}", "models/a.t3d": submodel(Map="m", Opacity=opacity)})
    material = world.material("m") if opacity is None else world.dressed("a")[0]
    assert (material.alpha, material.cutoff) == (alpha, cutoff)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: it holds no key"),
        ("texture1: a\nopacity: 0,5", "line 2: '0,5' is read as 0"),
        ("texture1: a\n\nopacity:", "line 3: it ends where"),
        ("texture1:a", "line 1: 'texture1:a' needs a colon at its end"),
        ("texture1: [ a b]", "line 1: a random set has no"),
        ("a { " * 20, "line 1: blocks are nested"),
        (" " * (5 << 20), "line 1: with its includes it is over 4,194,304 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_mat(game, text, message):
    with pytest.raises(LoadError) as caught:
        game({"textures/m.mat": text}).material("m")
    assert f"line {caught.value.line}: {caught.value}".startswith(message)


def test_what_has_no_file(game, tmp_path):
    (tmp_path / "secret.dds").touch()
    world = game()
    assert images(map(world.material, ("none", "make:sign?a=1", "internal_src:x"))) == [None] * 3
    for name in ("gone", "../secret.dds", "../../secret", "scenery"):
        with pytest.raises(LoadError, match="there is no material or image"):
            world.catalogue.image(world.files, world.material(name).image)


@pytest.mark.parametrize(
    ("skin", "expected"),
    [
        (None, [None] * 3),
        ("*Text", [None] * 3),
        ("plain", ["textures/plain.dds", None, None]),
        ("plain|set.1,2.dds", ["textures/plain.dds", "textures/set.1,2.tga", None]),
        ("set.1", ["textures/plain.dds", "textures/set.1,2.tga", None]),
    ],
)
def test_skins_fill_the_slots(game, skin, expected):
    names = "textures/plain.dds", "textures/set.1,2.tga", "textures/set.1,4.tga", "textures/x/plain.dds"
    files = {"models/x/a.t3d": SLOTS, "textures/set.1,1.mat": "texture1: plain", **dict.fromkeys(names, "")}
    assert images(game(files).dressed("x/a", skin)) == expected


def test_a_vehicle_has_its_models_and_materials_in_its_folder(game):
    common = """// models: old.t3d
        Models: \\Body\\(p1).t3d#  lowpolyinterior: (p2) include gone.inc end
        attachments: { [ horn1 horn2 ] none } endmodels
        lowpolyinterior: late include ../../../../unread end"""
    files = {
        "4e.mmd": "include common.inc (p2) (p1)_inside end",
        "common.inc": common,
        "body/4e.t3d": SLOTS + submodel(Map="wheels"),
        **dict.fromkeys(("green,1.dds", "green,2.dds", "wheels.tga", "body/wheels.tga"), ""),
    }
    world = game({f"dynamic/pkp/ep07/{name}": text for name, text in files.items()}, VEHICLE)
    names = "body/4e.t3d", "loco_inside", "horn1"
    assert world.looks("loco") == [(f"dynamic/pkp/ep07/./{name}", "green") for name in names]
    expected = [
        name and f"dynamic/pkp/ep07/{name}" for name in ("green,1.dds", "green,2.dds", None, "wheels.tga")
    ]
    assert images(world.dressed(*world.looks("loco")[0])) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "there is no 'dynamic/pkp/ep07/4e.mmd'"),
        ("sounds:\nendsounds", "it names no model"),
        ("include gone.inc end", "it names no model: cannot include 'gone.inc'"),
        ("models: a attachments: {" + " b" * 300, "more than 256 models"),
    ],
    ids=["missing", "no model", "no include", "too many"],
)
def test_a_faulty_mmd(game, text, message):
    with pytest.raises(LoadError, match=message):
        game(text and {"dynamic/pkp/ep07/4e.mmd": text}, VEHICLE).looks("loco")
