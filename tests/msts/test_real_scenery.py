"""Real files, against the figures that an independent reader found in them."""

import hashlib
from collections import Counter
from functools import cache

import numpy as np
import pytest
from trimesh.transformations import euler_matrix

from benchmarks.worlds.msts.files import world_name
from loaderd.assets.images import decoded
from loaderd.formats.msts.scenery.ace import read_ace
from loaderd.formats.msts.scenery.grid import cell_at
from loaderd.formats.msts.scenery.ground import Ground
from loaderd.formats.msts.scenery.placed import read_world
from loaderd.formats.msts.scenery.shapes import read_shape
from loaderd.scene.errors import LoadError
from tests.msts.installation import real_installation
from tests.msts.scenery import Scenery, box_of, finest, fronts, triangles_of
from tests.support import CORPUS, check, needs_corpus

pytestmark = needs_corpus

ASSETS = CORPUS / "assets"
STJLC = "ROUTES/stjlc/stjlc.trk"
SIX_TILES = [(x, z) for x in (-10936, -10935) for z in (14557, 14558, 14559)]
POINTS = [5158, 1656, 75, 67], (-5.077, -0.025, -0.250), (2.600, 7.200, 80.250)


@pytest.mark.parametrize(
    ("name", "triangles", "low", "high"),
    [
        ("Barn.s", [78], (-9.876, 0, -9.936), (4.124, 15.240, 7.946)),
        ("jpmilepost.s", [9], (-0.173, 0, -0.150), (0.173, 1.500, 0.150)),
        ("PLK_SEM4C_W.s", [226], (-0.300, 5.106, -0.348), (0.300, 9.233, 0.085)),
        ("1T10mDPGp.S", [52], (-4.991, 10.420, -1.482), (5.009, 12.198, 1.568)),
        ("SRV_SectionHouseTwoStory.s", [1092], (-4.576, -3.962, -4.444), (4.576, 3.742, 8.506)),
        ("DK10f_A1tPnt5dLft.s", *POINTS),
        ("DK10f_A1tPnt5dLft_compressed.s", *POINTS),
    ],
)
def test_a_shape(name, triangles, low, high):
    mesh = read_shape((ASSETS / name).read_bytes())
    assert [len(triangles_of(part)) for part in mesh.parts] == triangles
    assert np.allclose(box_of(finest(mesh) * (1, 1, -1)), [low, high], atol=0.001)
    normals = np.vstack(
        [each.normals[each.indices.reshape(-1, 3)[:, 0]] for each in mesh.parts[0].primitives]
    )
    assert ((fronts(finest(mesh)) * normals).sum(axis=1) > 0).mean() > 0.9


def test_a_shape_that_is_damaged_at_its_source():
    with pytest.raises(LoadError, match="SIMISA"):
        read_shape((ASSETS / "jp1signal2.s").read_bytes())


@pytest.mark.parametrize(
    ("name", "side", "means", "digest"),
    [
        ("CorrigatedRustV.ace", 256, (140.98, 123.05, 104.27, 255), "8221a0ab932a1edc"),
        ("swantoncovb.ace", 512, (38.40, 37.07, 34.72, 120.19), "8a8447d3fc401d94"),
        ("MSAmericanPine31E.ace", 512, (15.90, 18.71, 12.76, 76.11), None),
        ("jp1gantry1.ace", 256, (53.98, 53.93, 53.68, 152.36), None),
    ],
)
def test_an_image(name, side, means, digest):
    rgba = np.full((side, side, 4), 255, np.uint8)
    rows = decoded(read_ace((ASSETS / name).read_bytes())).rows
    rgba[..., : rows.shape[2]] = rows
    assert rgba.mean(axis=(0, 1)) == pytest.approx(means, abs=0.01 if digest else 0.5)
    assert digest in (None, hashlib.sha256(rgba).hexdigest()[:16])


def test_a_world_file_in_both_forms(vale):
    text, binary = (
        Scenery(vale, {world_name(-5655, 15119): (ASSETS / f"w-005655+015119{form}.w").read_bytes()})
        for form in ("", "_compressed")
    )
    assert len(text.models) == 98 + 16 + 14 and text.models == binary.models
    assert sum(model["mesh"].startswith("GLOBAL/") for model in text.models) >= 98
    assert "@transfer/-5655/15119" in text.pieces.keys() & binary.pieces.keys()
    assert not text.loaded.diagnostics and not binary.loaded.diagnostics


@pytest.fixture(scope="module")
def stjlc(tmp_path_factory):
    return Scenery(real_installation(tmp_path_factory.mktemp("cache")), entry=STJLC)


@cache
def shape_triangles(name):
    return finest(read_shape((CORPUS / "msts" / name).read_bytes()))


def test_the_figures_of_the_six_tiles(stjlc):
    uses = Counter(model["mesh"] for model in stjlc.models)
    assert (uses.total(), len(uses)) == (399, 232)
    assert sum(count * len(shape_triangles(name)) for name, count in uses.items()) == 181_532
    worlds = [read_world(stjlc.files, stjlc.catalogue.folders, tile).world for tile in SIX_TILES]
    assert [sum(len(getattr(each, kind)) for each in worlds) for kind in ("tracks", "forests")] == [487, 82]
    assert len(stjlc.triangles("@forest")) == 4 * 43_103
    terrain = stjlc.triangles("@terrain")
    assert len(terrain) == 6 * 2 * 256 * 256
    assert box_of(terrain)[:, 1] == pytest.approx([160.284, 406.067], abs=0.001)
    assert not stjlc.diagnostics and not stjlc.loaded.diagnostics


def test_only_one_image_of_the_six_tiles_is_missing(tmp_path):
    """`TERRTEX/terrain.ace` is absent too, but no patch uses it."""
    [diagnostic] = check(CORPUS / "msts" / STJLC, "--assets", "--cache-dir", tmp_path)
    assert "textures/srv_snow.ace" in diagnostic["message"].lower()


def test_track_meets_the_track_database_and_lies_on_the_terrain(stjlc):
    """Each section starts at a vertex of swept track, or between the rails of a switch or a bridge."""
    folders = stjlc.catalogue.folders
    sections = [each for track in stjlc.loaded.of_kind("track") for each in track["paths"][0]["sections"]]
    starts = np.array([each["start"] for each in sections if cell_at(*each["start"][::2]) in SIX_TILES])
    rails = [stjlc.triangles(f"@track/{x}/{z}") for x, z in SIX_TILES if f"@track/{x}/{z}" in stjlc.pieces]
    for model in stjlc.models:
        x, y, z = np.radians(model["angles"])
        if any(word in model["mesh"] for word in ("switch", "derail", "track")):
            rails.append(
                shape_triangles(model["mesh"]) @ euler_matrix(z, x, y, "szxy")[:3, :3].T + model["position"]
            )
    corners = np.vstack(rails).reshape(-1, 3)
    corners = corners[corners[:, 0].argsort()]
    nearby = np.searchsorted(corners[:, 0], starts[:, :1] + [-30, 30])
    gaps = [
        np.linalg.norm(corners[a:b] - at, axis=1).min() for at, (a, b) in zip(starts, nearby, strict=True)
    ]
    assert len(gaps) > 600 and np.median(gaps) < 0.13 and max(gaps) < 1
    clearances = starts[:, 1] - Ground(stjlc.files, folders).heights(starts[:, 0], starts[:, 2], np.nan)
    assert 0 < clearances.min() < np.median(clearances) < 2.5, "this route's embankments are shapes"
