"""Models, triangles and lines, and the chunks that hold them."""

import pytest

from tests.maszyna.helpers import assert_chunks_hold, column, near, positions
from tests.support import model

SQUARE = ["0 0 0", "0 0 4", "4 0 0", "4 0 4"]


def shape(kind, corners, material="grass", ranges="-1 0"):
    vertices = " end ".join(f"{corner} 0 1 0 {index} 0.5" for index, corner in enumerate(corners))
    return f"node {ranges} none {kind} {material} {vertices} endtri\n"


@pytest.mark.parametrize(
    ("tail", "fields", "codes"),
    [
        ("none", {"skin": None, "lights": None, "angles": [10, 35, 30], "scale": [2, 2, 2]}, []),
        ("A\\b|C", {"skin": "A/b|C"}, []),
        ('"*Platform 1"', {"skin": "*Platform 1"}, []),
        ("none angles 1 2 3 scale 1 2 3", {"angles": [1, 2, 3], "scale": [2, 4, 6]}, []),
        ("none scale 1 -2 3", {"scale": [2, 2, 2]}, ["bad-scale"]),
        ("none notransition", {"lights": {"states": [], "colours": [], "transition": False}}, []),
        (
            "none lights 0 2 3.25 lightcolors 102030 -1 FFe000",
            {"lights": {"states": [0, 2, 3.25], "colours": [0x102030, None, 0xFFE000], "transition": True}},
            [],
        ),
        ("none lightcolors 1e3 lights 1", {"lights": {"states": [], "colours": [0x1E3]}}, ["lost-lights"]),
        (
            "none lights 1 2 3 4 0 1 2 3 4",
            {"lights": {"states": [1, 2, 3, 4, 0, 1, 2, 3]}},
            ["too-many-lights"],
        ),
        ("none wibble angles 1 2 3", {"angles": [1, 2, 3]}, ["unknown-option"]),
    ],
)
def test_model(read, tail, fields, codes):
    scene = read(f"rotate 10 20 30 scale 2 2 2 node 500 20 M model 0 1 0 15 Hut.t3d {tail} endmodel endscale")
    fixed = {"name": "m", "mesh": "hut.t3d", "range": [20, 500], "position": [0, 2, 0]}
    assert (scene.only("model"), scene.codes) == (near(fixed | fields), codes)
    assert_chunks_hold(scene.chunks, scene.nodes)


@pytest.mark.parametrize(
    ("on_disk", "mesh"),
    [
        (["models/a/hut.t3d", "models/A/Hut.e3d"], "A/Hut.e3d"),
        (["a/hut.t3d", "models/a/hut.e3d"], "a/hut.e3d"),
        (["a/HUT.t3d", "models/a/hut.t3d"], "a/HUT.t3d"),
        ([], "a/hut.xyz"),
    ],
)
def test_a_mesh_is_named_as_on_disk(read, on_disk, mesh):
    scene = read(model(mesh="a\\hut.xyz"), {f"../{name}": "" for name in on_disk})
    assert scene.only("model")["mesh"] == mesh
    assert_chunks_hold(scene.chunks, scene.nodes)


def test_a_terrain_model_ignores_its_place_and_has_no_name(read):
    scene = read("origin 5 5 5 node -1 -1 hills model 1 2 3 90 hills.t3d none endmodel endorigin")
    assert scene.only("model") == near(
        {"position": [0, 0, 0], "angles": [0, 0, 0], "name": None, "range": [-1, -1]}
    )


@pytest.mark.parametrize(
    ("kind", "corners", "order", "codes"),
    [
        ("triangles", SQUARE, [0, 1, 2], ["spare-vertices"]),
        ("triangles", ["0 0 0", "1 0 0", "2 0 0", *SQUARE[:3]], [3, 4, 5], ["flat-triangle"]),
        ("triangle_strip", [*SQUARE, "8 0 0"], [0, 1, 2, 2, 1, 3, 2, 3, 4], []),
        ("triangle_fan", SQUARE, [0, 1, 2, 0, 2, 3], []),
        ("triangle_fan", [*SQUARE[:2], "0 0 9", *SQUARE[2:]], [0, 1, 3, 0, 3, 4], ["flat-triangle"]),
        ("triangle_strip", [*SQUARE[:2], "0 0 9", *SQUARE[2:]], [1, 0, 3, 1, 3, 4], ["flat-triangle"]),
    ],
)
def test_triangles_are_unrolled(read, kind, corners, order, codes):
    scene = read(shape(kind, corners))
    assert scene.only("triangles")["uv"] == [[index, 0.5] for index in order]
    assert scene.codes == codes


def test_a_material_block_and_any_separator(read):
    block = "material ambient: 1 2 3 shiny specular: 7 8 9 endmaterial Grass\\Dry"
    scene = read(shape("triangles", SQUARE[:3], block).replace(" end ", " , "))
    fields = {"material": "grass/dry", "ambient": [1, 2, 3], "diffuse": None, "specular": [7, 8, 9]}
    assert scene.only("triangles") == near(fields)
    assert_chunks_hold(scene.chunks, scene.nodes)


@pytest.mark.parametrize(
    ("kind", "count", "order", "codes"),
    [
        ("lines", 4, [0, 1, 2, 3], []),
        ("lines", 3, [0, 1], ["spare-vertices"]),
        ("line_strip", 3, [0, 1, 1, 2], []),
        ("line_loop", 3, [0, 1, 1, 2, 2, 0], []),
        ("line_loop", 2, [0, 1], []),
    ],
)
def test_lines_are_unrolled(read, kind, count, order, codes):
    scene = read(f"node 90 5 none {kind} 10 20 30 99 {' '.join(f'{x} 0 0' for x in range(count))} endline")
    fields = {"colour": [10, 20, 30], "width": 30, "range": [5, 90], "vertices": [[x, 0, 0] for x in order]}
    assert (scene.only("lines"), scene.codes) == (near(fields), codes)


def test_a_plain_chunk_leaves_out_the_columns_that_hold_only_defaults(read):
    ((head, body),) = read(model(-1200.5, 2999) + model(-1001, 2000)).chunks.values()
    assert head == near({"kind": "models", "origin": [-1500, 0, 2500], "count": 2, "meshes": ["hut.t3d"]})
    assert head["bounds"] == [[-1200.5, 0, 2000], [-1001, 0, 2999]]
    assert {name: (each["type"], each["width"]) for name, each in head["columns"].items()} == {
        "position": ("f4", 3),
        "angles": ("f4", 3),
        "mesh": ("u2", 1),
        "range": ("u2", 1),
    }
    assert column(head, body, "position") == [[299.5, 0, 499], [499, 0, -500]]


def test_a_triangle_lies_in_the_tile_of_its_centre_and_batches_are_runs(read):
    wide = shape("triangles", ["900 0 0", "1300 0 9", "1300 0 0"])
    small = [shape("triangles", SQUARE[:3], *style) for style in (["a"], ["b"], ["a"], ["a", "300 0"])]
    chunks = {head["origin"][0]: head for head, _ in read(wide + "".join(small)).chunks.values()}
    assert chunks[1500]["bounds"] == [[900, 0, 0], [1300, 0, 9]]
    assert [
        (each["material"], each["range"], each["first"], each["count"]) for each in chunks[500]["batches"]
    ] == [
        ("a", [0, -1], 0, 6),
        ("b", [0, -1], 6, 3),
        ("a", [0, 300], 9, 3),
    ]


@pytest.mark.parametrize("spread", [7, 0])
def test_a_full_tile_is_split_and_loses_nothing(read, spread):
    places = [[index % 70 * spread * 2, 0, index // 70 * spread * 2] for index in range(4900)]
    chunks = read("".join(model(x, z) for x, _, z in places)).chunks.values()
    assert max(head["count"] for head, _ in chunks) <= 2048
    assert sorted(each for chunk in chunks for each in positions(*chunk)) == sorted(places)
