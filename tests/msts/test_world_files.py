"""World files, as `dump`, `check` and a daemon's clients see them."""

import json
import os
import subprocess
import sys
from math import pi

import numpy as np
import pytest
from trimesh.transformations import euler_matrix, quaternion_matrix

from benchmarks.worlds.msts import large
from benchmarks.worlds.msts.files import FORMS, Flags, ace_file, block, floats, text_file, world_name
from benchmarks.worlds.msts.objects import Part, forest, placed, shape_file, static
from examples.artwork import open_rails
from loaderd.assets.types import Material
from loaderd.formats.msts.scenery.shapes import NIGHT_SHAPE, SHAPE
from tests.assets.world import all_assets, next_round, picture
from tests.msts.installation import SRV, TRK, VAN
from tests.msts.scenery import GABLE, HUT, Scenery, in_route, world
from tests.support import REPOSITORY, Scene, check, dump, serving

EXAMPLE = REPOSITORY / "examples/open-rails"
WORLD = world_name(0, 0)
WALL = ace_file(np.full((4, 4, 3), 90))
STOCKED = {"SHAPES/hut.s": HUT, "TEXTURES/wall.ace": WALL}


def hut(x=0, z=0, file="hut.s", **options):
    return static(file, (x, 5, z), **options)


def turned(*turn):
    return block("Static", block("FileName", "hut.s"), floats("Position", (0, 0, 0)), *turn)


def matrix_of(model):
    x, y, z = np.radians(model["angles"])
    return euler_matrix(z, x, y, "szxy")[:3, :3] * model["scale"]


@pytest.fixture
def wire(vale, tmp_path):
    with serving(vale.folder, "--cache-dir", tmp_path / "cache") as daemon, daemon.connect() as wire:
        yield wire


@pytest.mark.parametrize("form", FORMS)
def test_dump_prints_each_placed_shape(vale, tmp_path, form):
    files = world(hut(10, 20, "HUT.S", heading=pi / 2), tile=(-3, 2), form=form)
    vale.write(in_route({name.upper(): data for name, data in files.items()} | STOCKED))
    [model] = dump(vale.folder / TRK, "--pass", "visual", "--cache-dir", tmp_path / "cache")
    assert (model["kind"], model["mesh"], model["uid"]) == ("model", "ROUTES/Vale/SHAPES/hut.s", 1)
    assert model["position"] == [-3 * 2048 + 10, 5, -2 * 2048 - 20]
    assert matrix_of(model) @ (0, 0, -1) == pytest.approx([1, 0, 0], abs=1e-6), "its nose points east"


def test_any_turn_becomes_angles(vale):
    quaternions = [*np.random.default_rng(1).normal(size=(20, 4)), (1, 0, 0, 1), (-1, 1, 1, 1), (1, 0, 0, 0)]
    models = Scenery(vale, world(*(turned(floats("QDirection", each)) for each in quaternions))).models
    for (a, b, c, d), model in zip(quaternions, models, strict=True):
        assert np.allclose(matrix_of(model), quaternion_matrix((d, a, b, -c))[:3, :3], atol=1e-5)


def test_a_matrix_wins_and_may_scale_and_mirror(vale):
    turn = floats("QDirection", (0, 0, 0, 1)), floats("Matrix3x3", (0, 0, 2, 0, 3, 0, 1, 0, 0))
    [model] = Scenery(vale, world(turned(*turn))).models
    assert np.allclose(matrix_of(model), [[0, 0, -1], [0, 3, 0], [-2, 0, 0]])


def test_where_shapes_are_looked_for(vale):
    vale.write({"Global/Shapes/Rail.s": HUT})
    objects = (
        hut(file="rail.s", kind="TrackObj"),
        placed("Static", (0, 0, 0), 0, block("FileName", "rail.s"), block("StaticFlags", Flags(0x00200100))),
        hut(file="rail.s"),
        hut(file="..\\..\\routes\\VALE\\shapes\\hut.s", kind="TrackObj"),
    )
    assert [model["mesh"] for model in Scenery(vale, world(*objects) | STOCKED).models] == [
        *["Global/Shapes/Rail.s"] * 2,
        "ROUTES/Vale/SHAPES/rail.s",
        "ROUTES/Vale/SHAPES/hut.s",
    ]


def test_a_route_whose_folder_is_not_named_in_utf_8(vale):
    vale.write(in_route(world(hut()) | STOCKED))
    route = (vale.folder / "ROUTES/Vale").rename(vale.folder / os.fsdecode(b"ROUTES/\xa3uk"))
    scenery = Scenery(vale, entry=route / "vale.trk")
    assert scenery.catalogue.mesh(scenery.files, scenery.models[0]["mesh"]).path == route / "SHAPES/hut.s"


def test_an_open_rails_file_overrides_fields_by_uid(vale):
    changes = "Tr_Worldfile ( Static ( UiD ( 2 ) FileName ( b.s ) ) Signal ( UiD ( 1 ) Position ( 9 9 9 ) ) )"
    files = world(hut(1), hut(2), form="binary") | {
        WORLD.replace("/", "/OpenRails/"): text_file("w0", changes)
    }
    found = [
        (model["mesh"].rpartition("/")[2], model["position"][0]) for model in Scenery(vale, files).models
    ]
    assert found == [("hut.s", 1), ("b.s", 2)]


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (turned(), "no usable QDirection"),
        (turned(floats("QDirection", (0, 0, 0, 0))), "no usable QDirection"),
        (hut(1e7), "no Position within 10,000 m"),
        (placed("Static", (0, 0, 0), 0), "no FileName"),
        (forest("", (0, 0, 0), area=(9, 9), population=5), "no TreeTexture"),
        (forest("a.ace", (0, 0, 0), area=(1e30, 9), population=5), "no Area"),
        (forest("a.ace", (0, 0, 0), area=(9, 9), population=2_000_000_000), "limit of 500,000"),
    ],
)
def test_an_unusable_object_costs_itself(vale, faulty, cause):
    scenery = Scenery(vale, world(faulty, hut()))
    diagnostic = scenery.loaded.only("object-left-out")
    assert cause in diagnostic.message and diagnostic.line == 4
    assert [model["uid"] for model in scenery.models] == [2]


@pytest.mark.parametrize(("form", "kept"), [("text", 2), ("binary", 2), ("compressed", 0)])
def test_a_cut_world_file_costs_what_follows_the_cut(vale, form, kept):
    cut = world(hut(), hut(), hut(), form=form)[WORLD][:-30]
    scenery = Scenery(vale, {WORLD: cut} | world(hut(), tile=(1, 0)))
    assert "w+000000+000000.w: it" in scenery.loaded.only("damaged-file").message
    assert len(scenery.models) == kept + 1


def test_a_surplus_bracket_does_not_lose_objects_unnoticed(vale):
    text = world(hut(), hut())[WORLD].decode("utf-16").replace("VDbId", ") VDbId", 1)
    assert "surplus ')'" in Scenery(vale, {WORLD: text.encode()}).loaded.only("damaged-file").message


def test_a_world_file_has_at_most_100000_objects(vale):
    scenery = Scenery(vale, {WORLD: text_file("w0", f"Tr_Worldfile ( {'Static ( ) ' * 100_001} )")})
    assert "100,000" in scenery.loaded.only("limit").message


def test_a_descriptor_and_a_dds_change_what_is_read(vale):
    files = {"SHAPES/a.s": HUT, "SHAPES/A.sD": text_file("t1", "shape ( a.s ESD_SubObj ( ) )")}
    scenery = Scenery(vale, STOCKED | files | {"TEXTURES/b.ace": WALL, "TEXTURES/B.DDS": b""})
    catalogue, files = scenery.catalogue, scenery.files
    converters = [catalogue.mesh(files, f"ROUTES/Vale/SHAPES/{name}.s").converter for name in ("a", "hut")]
    assert converters == [NIGHT_SHAPE, SHAPE]
    images = [
        catalogue.dress(files, "a.s", Material(image=name), None).image for name in ("b.ace", "WALL.dds")
    ]
    assert images == ["ROUTES/Vale/TEXTURES/B.DDS", "ROUTES/Vale/TEXTURES/wall.ace"]


def test_chunks_and_the_places_of_their_rows(vale, wire):
    vale.write(in_route(world(hut(-10, 20), hut(30, 40), *[hut(50, 60)] * 2048) | STOCKED))
    load = wire.send("load", path=TRK)
    chunks = list(wire.advance(Scene()).chunks.values())
    assert sorted((head["origin"], head["count"]) for head, _ in chunks) == [
        ([-500, 0, -500], 1),
        ([500, 0, -500], 1),
        ([500, 0, -500], 2048),
    ]
    head, body = max(chunks, key=lambda chunk: chunk[0]["count"])
    assert np.frombuffer(body, "<f4", 3, head["columns"]["position"]["offset"]).tolist() == [-470, 5, 460]
    place = wire.ask("locate", load=load, generation=0, chunk=head["key"], index=1)
    lines = (vale.folder / "ROUTES/Vale" / WORLD).read_text("utf-16").split("\n")
    assert place["file"].endswith(WORLD)
    assert "".join(lines[place["line"] - 1 :][:2]).split() == ["Static", "(", "UiD", "(", "3", ")"]


def test_each_bad_file_costs_itself_and_none_outside_is_read(vale, wire, tmp_path):
    (tmp_path / "secret.s").write_bytes(HUT)
    (tmp_path / "secret.ace").write_bytes(WALL)
    prying = shape_file({9: [Part(GABLE, "../../../../secret.ace"), Part(GABLE, "cut.ace")]})
    names = (
        "hut.s",
        "gone.s",
        "cut.s",
        "..\\..\\..\\..\\secret.s",
        "link.s",
        "prying.s",
        str(tmp_path / "secret.s"),
    )
    files = {"SHAPES/cut.s": HUT[:-40], "SHAPES/prying.s": prying, "TEXTURES/cut.ace": WALL[:-20]}
    vale.write(in_route(world(*(hut(file=name) for name in names * 2)) | STOCKED | files))
    (vale.folder / "ROUTES/Vale/SHAPES/link.s").symlink_to(tmp_path / "secret.s")
    before = set((vale.folder / "ROUTES/Vale").glob("*/*"))
    got = all_assets(wire, TRK)
    sound = {name.rpartition("/")[2] for (_, name, _), head in got.heads.items() if not head["stand_in"]}
    assert sound == {"hut.s", "prying.s", "wall.ace"}
    codes = sorted(each["code"] for each in got.diagnostics())
    assert codes == [*["bad-image"] * 2, *["bad-mesh"] * 3, *["missing-mesh"] * 2]
    assert set((vale.folder / "ROUTES/Vale").glob("*/*")) == before

    assert check(vale.folder / TRK, "--cache-dir", tmp_path / "cache") == []
    found = check(vale.folder / TRK, "--assets", "--cache-dir", tmp_path / "cache")
    assert sorted((each["code"], each["file"].rpartition("/")[2]) for each in found) == [
        ("damaged-file", "cut.ace"),
        ("damaged-file", "cut.s"),
        *[("missing-model", "w+000000+000000.w")] * 4,
        ("missing-texture", "prying.s"),
    ]


def test_absent_global_shapes_get_no_stand_ins(vale, wire):
    vale.write(in_route(world(hut(file="a1t.s", kind="TrackObj"))))
    assert not wire.load(TRK).diagnostics
    got = all_assets(wire, TRK)
    assert not got.heads["mesh", "GLOBAL/SHAPES/a1t.s", None]["stand_in"]
    assert b"accessors" not in got.data["mesh", "GLOBAL/SHAPES/a1t.s", None]
    assert ["not installed" in each["message"] for each in got.diagnostics()] == [True]


def test_a_vehicle_has_its_shape_and_the_images_of_its_own_folder(vale, wire):
    files = {
        VAN.replace(
            "van.wag", "OpenRails/van.wag"
        ): "Wagon ( van WagonShape ( ../common/BOX.s ) Size ( 3 4 10 ) )",
        "TRAINS/TRAINSET/common/box.s": shape_file({9: [Part(GABLE, "wall.ace"), Part(GABLE, "roof.ace")]}),
        "TRAINS/TRAINSET/common/roof.ace": WALL,
        "TRAINS/TRAINSET/common/wall.ace": WALL,
        "TRAINS/TRAINSET/demo/wall.dds": picture((255, 0, 0), "DDS"),
    }
    vale.write(files)
    got = all_assets(wire, SRV)
    [look] = json.loads(got.data["vehicle", got.names("vehicle")[0], None])
    assert look["mesh"] == "TRAINS/TRAINSET/common/box.s"
    assert got.names("image") == ["TRAINS/TRAINSET/demo/wall.dds", "TRAINS/TRAINSET/common/roof.ace"]
    assert not got.diagnostics()


def test_a_follower_gets_a_saved_world_file_and_a_saved_shape(vale, wire):
    vale.write(in_route(world(hut()) | world(hut(), tile=(1, 0)) | STOCKED))
    load, scene = wire.send("load", path=TRK, follow=True), Scene()
    assets = wire.send("assets", load=load, follow=True)
    next_round(wire, assets, scene)
    vale.write(in_route({"SHAPES/hut.s": shape_file({9: [Part(GABLE * 2, "wall.ace")]})}))
    assert next_round(wire, assets, scene).names("mesh") == ["ROUTES/Vale/SHAPES/hut.s"]
    scene.frames.clear()
    vale.write(in_route(world(hut(), hut())))
    next_round(wire, assets, scene)
    assert [head["count"] for head, _ in scene.frames if head["type"] == "chunk"] == [2]
    assert scene.rows() == 3


def test_a_radius_reads_no_tile_far_outside_it(tmp_path):
    totals = large.write_route(route := tmp_path / "game", rows=4)
    far = route / "ROUTES/Long" / world_name(*large.FIRST_TILE)
    far.write_bytes(b"damaged")
    with serving(route, "--no-watch", "--cache-dir", tmp_path / "cache") as daemon:
        near = daemon.load(large.ENTRY, radius=900, generated=True)
        compiled = daemon.status()["compiled"]
        whole = daemon.load(large.ENTRY)
    assert not near.diagnostics and compiled < 8
    assert {head.get("generated") for head, _ in near.chunks.values()} == {None, "terrain", "track", "forest"}
    assert [each["file"] for each in whole.diagnostics] == [str(far)]
    assert whole.rows() == totals.shapes - large.SHAPES_A_TILE


def test_a_load_with_its_twins_does_not_import_numpy(vale, tmp_path):
    vale.write(in_route(world(hut()) | STOCKED))
    dump(vale.folder / TRK, "--cache-dir", tmp_path / "cache")
    command = [sys.executable, "-X", "importtime", "-m", "loaderd", "dump", vale.folder / TRK]
    done = subprocess.run([*command, "--cache-dir", tmp_path / "cache"], capture_output=True, text=True)
    assert "hut.s" in done.stdout and "scenery.placed" in done.stderr and "numpy" not in done.stderr


def test_the_example_is_whole(tmp_path):
    with serving(EXAMPLE, "--no-watch", "--cache-dir", tmp_path) as daemon, daemon.connect() as wire:
        load, scene = (
            wire.send("load", path="ROUTES/Lakeside/ACTIVITIES/morning.act", generated=True),
            Scene(),
        )
        got = next_round(wire, wire.send("assets", load=load), scene)
    assert not scene.diagnostics and not got.diagnostics()
    kinds = {head.get("generated") for head, _ in scene.chunks.values()}
    assert kinds == {None, "terrain", "water", "track", "forest", "transfer"}
    assert len(got.names("vehicle")) == 4
    assert len(got.names("image")) == len(list(EXAMPLE.rglob("*.ace")))


def test_the_examples_script_makes_its_files():
    """Images and compressed files may differ with the versions of Pillow and zlib."""
    made = open_rails.installation()
    stored = [path for path in EXAMPLE.rglob("*.*") if path.suffix not in (".tdbb", ".datb")]
    assert made.keys() == {path.relative_to(EXAMPLE).as_posix() for path in stored}
    texts = {name: data for name, data in made.items() if data.startswith(b"SIMISA@@") and b"\0" not in data}
    assert texts and texts == {name: (EXAMPLE / name).read_bytes() for name in texts}
