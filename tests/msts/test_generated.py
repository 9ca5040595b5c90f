"""Terrain, water, forests, transfers and track."""

from math import cos, pi, radians, sin

import numpy as np
import pytest

from benchmarks.worlds.msts.files import terrain_files, terrain_name, text_file
from benchmarks.worlds.msts.objects import dynamic_track, forest, static, transfer
from fuzz.msts_assets import STF_PROFILE, XML_PROFILE
from loaderd.formats.msts.scenery.grid import Square, square_named
from loaderd.scene.errors import LoadError
from tests.msts.installation import TRK
from tests.msts.scenery import HUT, Scenery, box_of, fronts, heights_under, triangles_of, world
from tests.support import check

ROUGH = np.random.default_rng(1).uniform(100, 160, (16, 16))  # 128 m between samples
HILLS = terrain_files(0, 0, ROUGH, patches=4)
DESCRIPTION, HEIGHTS = HILLS
STF, XML = "TrackProfiles/TrProfile.stf", "TrackProfiles/TrProfile.xml"
FAR = 5, 0  # a tile without Vale's own track


def height_of_vertex(triangles, x, z):
    points = triangles.reshape(-1, 3)
    [height] = np.unique(points[(points[:, 0] == x) & (points[:, 2] == z), 1])
    return pytest.approx(height, abs=0.01)


@pytest.mark.parametrize("square", [Square(-10936, 14559, 1), Square(16383, -16384, 1), Square(-6, 4, 2)])
def test_the_names_of_terrain_files(square):
    assert f"TILES/{square.name}" == terrain_name(*square)
    assert square_named(square.name.upper()) == square
    assert square_named(f"{square.name}0") is None


def test_terrain_faces_up_with_its_first_row_in_the_north(vale):
    triangles = Scenery(vale, HILLS).triangles("@terrain")
    assert len(triangles) == 2 * 16 * 16 and (fronts(triangles)[:, 1] == 128 * 128).all()
    assert height_of_vertex(triangles, -1024 + 3 * 128, -1024 + 128) == ROUGH[1, 3]
    assert height_of_vertex(triangles, 1024, -1024) == ROUGH[0, 15], "without a neighbour, the edge repeats"
    middles = heights_under(triangles, [(-960, -960), (-832, -960)])
    assert middles == pytest.approx(
        [(ROUGH[0, 0] + ROUGH[1, 1]) / 2, (ROUGH[0, 2] + ROUGH[1, 1]) / 2], abs=0.01
    )


def test_terrain_meets_its_neighbours(vale):
    east, south = terrain_files(1, 0, ROUGH + 100, patches=2), terrain_files(0, -1, ROUGH + 200, patches=2)
    triangles = Scenery(vale, HILLS | east | south).triangles("@terrain")
    assert height_of_vertex(triangles, 1024, -1024 + 5 * 128) == ROUGH[5, 0] + 100
    assert height_of_vertex(triangles, -1024 + 5 * 128, 1024) == ROUGH[0, 5] + 200


def test_a_large_square_covers_the_tiles_that_have_no_file(vale):
    scenery = Scenery(vale, terrain_files(0, 0, ROUGH + 300, patches=4, span=2) | HILLS)
    assert box_of(scenery.triangles("@terrain"))[:, ::2].tolist() == [[-1024, -3072], [3072, 1024]]
    assert height_of_vertex(scenery.triangles("@terrain/1/1"), 1024 + 256, -3072) == ROUGH[0, 9] + 300
    assert height_of_vertex(scenery.triangles("@terrain/0/0"), -1024, -1024) == ROUGH[0, 0]


def test_each_patch_has_its_own_texture_coordinates(vale):
    scenery = Scenery(vale, HILLS)
    mesh = scenery.mesh(name := "@terrain/0/0/1")
    [primitive] = mesh.parts[0].primitives
    assert primitive.uvs[:25].tolist() == ((primitive.positions[:25, ::2] + 512) / 512).tolist()
    assert primitive.uvs[25:50].tolist() == primitive.uvs[:25].tolist()
    slope = (ROUGH[1, 8] - ROUGH[1, 10]) / 256, 1, (ROUGH[0, 9] - ROUGH[2, 9]) / 256
    assert primitive.normals[6] == pytest.approx(slope / np.linalg.norm(slope), abs=1e-4)
    material = scenery.catalogue.dress(scenery.files, name, mesh.materials[0], None)
    assert (material.image, material.detail_scale) == ("ROUTES/Vale/TERRTEX/grass.ace", 32)
    assert material.detail_image == "ROUTES/Vale/TERRTEX/microtex.ace"


def test_hidden_patches_holes_and_water(vale):
    flags, holes = np.zeros((4, 4), int), np.zeros((16, 16), np.uint8)
    flags[0, 1], flags[3, 0], holes[10, 10], holes[2, 2] = 0x01, 0x01000040, 0x04, 0x03
    files = terrain_files(0, 0, ROUGH, patches=4, flags=flags.tolist(), water=[10, 50, 90, 130])
    scenery = Scenery(vale, files | {HEIGHTS.replace("_y", "_f"): holes.tobytes()})
    assert len(scenery.triangles("@terrain")) == 512 - 32 - 8
    water = scenery.triangles("@water")
    assert box_of(water)[:, ::2].tolist() == [[-1024, 512], [-512, 1024]] and (fronts(water)[:, 1] > 0).all()
    assert [height_of_vertex(water, *at) for at in ((-1024, 1024), (-512, 1024), (-1024, 512))] == [
        10,
        20,
        40,
    ]


@pytest.mark.parametrize(
    ("name", "data", "code"),
    [
        (DESCRIPTION, HILLS[DESCRIPTION][:-9], "damaged-file"),
        (DESCRIPTION, HILLS[DESCRIPTION].replace(b"\5\0\0\0\0\x10\0", b"\5\0\0\0\0\0\x10", 1), "limit"),
        (HEIGHTS, HILLS[HEIGHTS][:-1], "damaged-file"),
        (HEIGHTS, None, "missing-file"),
    ],
    ids=["cut", "too many samples", "cut heights", "no heights"],
)
def test_bad_terrain_costs_its_tile(vale, tmp_path, name, data, code):
    files = {name: data for name, data in (HILLS | {name: data}).items() if data}
    scenery = Scenery(vale, files | terrain_files(-1, 0, ROUGH))
    [diagnostic] = scenery.diagnostics
    assert diagnostic.code == code and name.removeprefix("TILES/") in diagnostic.message
    assert box_of(scenery.triangles("@terrain"))[:, 0].tolist() == [-3072, -1024]
    assert [each["code"] for each in check(vale.folder / TRK, "--cache-dir", tmp_path / "cache")] == [code]


def test_trees_stand_on_the_terrain_within_their_turned_rectangle(vale):
    wood = forest("oak.ace", (1000, 0, 300), radians(30), area=(100, 900), population=200, size=(4, 10))
    scenery = Scenery(vale, HILLS | terrain_files(1, 0, ROUGH.T, patches=2) | world(wood))
    assert len(scenery.triangles("@forest")) == 4 * 200
    corners = scenery.mesh("@forest/0/0").parts[0].primitives[0].positions.reshape(200, 8, 3)
    feet, heights = corners[:, :2].mean(axis=1), np.ptp(corners[..., 1], axis=1)
    assert feet[:, 1] == pytest.approx(heights_under(scenery.triangles("@terrain"), feet[:, ::2]), abs=0.01)
    east, north = feet[:, 0] - 1000, -feet[:, 2] - 300
    across, along = east * cos(pi / 6) - north * sin(pi / 6), east * sin(pi / 6) + north * cos(pi / 6)
    assert 45 < np.abs(across).max() <= 50 and 400 < np.abs(along).max() <= 450
    assert 8 <= heights.min() < 8.5 and 11.5 < heights.max() <= 12
    assert np.linalg.norm(corners[:, 1] - corners[:, 0], axis=1) == pytest.approx(0.4 * heights, abs=0.01)


def test_trees_keep_their_places_and_need_no_terrain(vale):
    woods = [forest(f"{n}.ace", (0, 7, 0), area=(50, 50), population=9) for n in range(2)]
    alone = Scenery(vale, world(woods[0])).triangles("@forest")
    assert alone[..., 1].min() == 7
    assert (Scenery(vale, world(*woods)).triangles("@forest")[: len(alone)] == alone).all()


def test_a_transfer_is_draped_over_the_terrain(vale):
    scenery = Scenery(vale, HILLS | world(transfer("a.ace", (130, 0, 70), pi / 2, size=(300, 500))))
    triangles = scenery.triangles("@transfer")
    assert np.allclose(box_of(triangles)[:, ::2], [[-120, -220], [380, 80]], atol=0.01)
    assert fronts(triangles)[:, 1].min() > -0.01
    assert fronts(triangles)[:, 1].sum() / 2 == pytest.approx(300 * 500, rel=1e-4)
    middles = triangles.mean(axis=1)
    below = heights_under(scenery.triangles("@terrain"), middles[:, ::2])
    assert middles[:, 1] - below == pytest.approx(0.01, abs=0.002)
    [primitive] = scenery.mesh("@transfer/0/0").parts[0].primitives
    top_left = primitive.positions[primitive.uvs.sum(axis=1).argmin()]
    assert top_left[::2] == pytest.approx([380, -220], abs=0.01), "the picture's top is ahead, to the east"


@pytest.mark.parametrize(("count", "side", "limit"), [(1, 9999, "4,000,000"), (4097, 1, "4,096")])
def test_transfers_past_a_limit_are_refused(vale, count, side, limit):
    transfers = [transfer("a.ace", (0, 0, 0), size=(side, side))] * count
    files = terrain_files(0, 0, np.zeros((256, 256))) | world(*transfers, form="binary")
    with pytest.raises(LoadError, match=limit):
        Scenery(vale, files).mesh("@transfer/0/0")


def swept(vale, profile, *sections, heading=0.0):
    """Return the mesh of one `Dyntrack`, which starts at its tile's centre."""
    scenery = Scenery(vale, profile | world(dynamic_track((0, 0, 0), heading, sections=sections), tile=FAR))
    scenery.triangles("@track")
    return scenery.mesh("@track/5/0"), scenery


@pytest.mark.parametrize("profile", [{STF: text_file("p0", STF_PROFILE)}, {XML: XML_PROFILE, STF: b""}])
def test_dynamic_track_follows_its_sections(vale, profile):
    mesh, scenery = swept(vale, profile, (50, 0), (pi / 2, 100), (30, 0), heading=pi / 2)
    [primitive] = mesh.parts[0].primitives
    assert np.allclose(
        primitive.positions[[0, 1, -2, -1]], [(0, 0, -1), (0, 0, 1), (151, 0, 130), (149, 0, 130)], atol=1e-3
    )
    assert np.allclose(primitive.uvs[:4], [(0, 0), (1, 0), (0, 10), (1, 10)])
    assert (fronts(triangles_of(*mesh.parts))[:, 1] > 0).all()
    assert mesh.materials[0].image == "a.ace" and not scenery.diagnostics


@pytest.mark.parametrize(
    ("control", "pieces"),
    [
        ("None ) PitchControlScalar ( 1", 10),
        ("ChordLength ) PitchControlScalar ( 10", 35),
        ("ChordDisplacement ) PitchControlScalar ( 0.05", 18),
    ],
)
def test_the_pieces_of_a_curve(vale, control, pieces):
    profile = STF_PROFILE.replace("ChordDisplacement ) PitchControlScalar ( 0.03", control)
    mesh, _ = swept(vale, {STF: text_file("p0", profile)}, (radians(-20), 1000))
    assert len(triangles_of(*mesh.parts)) == 2 * pieces


@pytest.mark.parametrize(("method", "near"), [("CompleteReplacement", 400), ("ComponentAdditive", 0)])
def test_the_levels_of_a_profile(vale, method, near):
    head, level = STF_PROFILE.replace("CompleteReplacement", method)[:-1].split("LOD (")
    profile = f"{head} LOD ({level} LOD ({level.replace('700', '300')} )"
    mesh, _ = swept(vale, {STF: text_file("p0", profile)}, (100, 0))
    assert [(part.near, part.far) for part in mesh.parts] == [(0, 400), (near, 800)]


@pytest.mark.parametrize(
    ("profile", "code"),
    [
        ({STF: text_file("p0", STF_PROFILE.replace("( -1 0 )", "( left 0 )"))}, "damaged-file"),
        ({XML: XML_PROFILE[:-9]}, "damaged-file"),
        ({XML: XML_PROFILE + b" " * 2**20}, "limit"),
        ({XML: b'<!DOCTYPE a [<!ENTITY b "c">]>' + XML_PROFILE.partition(b"\n")[2]}, "damaged-file"),
        (
            {XML: XML_PROFILE.replace(b"</Polyline>", XML_PROFILE.split(b"\n")[3] * 1024 + b"</Polyline>")},
            "limit",
        ),
    ],
)
def test_the_built_in_profile_stands_in_for_a_bad_one(vale, profile, code):
    mesh, scenery = swept(vale, profile, (100, 0))
    assert {each.code for each in scenery.diagnostics} == {code}
    assert [material.name for material in mesh.materials] == ["rail", "ballast"]
    rails = triangles_of(mesh.parts[0])
    assert np.abs(rails[..., 0]).min() == pytest.approx(1.435 / 2) and rails[..., 1].max() == pytest.approx(
        0.325
    )


def test_track_without_a_shape_is_drawn_from_the_database(vale):
    """Vale's straights are the objects 2 and 4, and its curve is 6."""
    flat = {XML: XML_PROFILE}
    everything = Scenery(vale, flat).triangles("@track")
    assert np.allclose(box_of(everything), [(-1, 0, -400), (26.795 + cos(pi / 6), 0, 0)], atol=1e-3)
    assert fronts(everything)[:, 1].sum() / 2 == pytest.approx(2 * (400 + 200 * pi / 6), rel=1e-3)
    hut, track = static("hut.s", (0, 0, 0)), dynamic_track((0, 0, 0), sections=[])
    objects = hut, hut, hut, static("gone.s", (0, 0, 0), kind="TrackObj"), hut, track
    rest = Scenery(vale, world(*objects) | {"SHAPES/hut.s": HUT}).triangles("@track")
    assert np.allclose(box_of(rest), [(-1, 0, -400), (1, 0, -200)])
