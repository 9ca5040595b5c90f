"""Most tracks here run along +z, so that their right is -x."""

import shutil
from math import radians, sin

import numpy as np
import pytest
from numpy.testing import assert_allclose

from loaderd.scene.errors import LoadError
from tests.maszyna.graphics.games import Game, facing, picture
from tests.support import CORPUS, needs_corpus

RAILWAY = "rail 4 bed 0.2 0.5 1.1"


def path(start="0 0 0", end="0 0 100", controls="0 0 0 0 0 0", roll=0, radius=0):
    return f"{start} {roll} {controls} {end} {roll} {radius}"


def track(paths=None, look=RAILWAY, kind="normal", width=1.435, options=""):
    look, rest = f"vis {look}" if look else "unvis", f"{paths or path()} {options}"
    return f"node -1 0 none track {kind} 1 {width} 0.2 20 20 0 flat {look} {rest} endtrack\n"


def switch(side, options="trackbed bed"):
    branch = path(end=f"{2 * side} 0 30", controls=f"0 0 10 {-1.3 * side} 0 -10", radius=300)
    return track(f"{path(end='0 0 30')} {branch}", "main 4 branch 0.2 0.5 1.1", "switch", options=options)


def wire(wires, end="vis", damage=0):
    points = "0 5 0  0 5 40  0 7 0  0 7 40"
    return f"node -1 0 none traction p 3000 1 0.1 cu 3 {damage} {points} 1 10 {wires} 0.1 {end} endtraction\n"


def section(triangles, z, columns=(0, 1)):
    """Return the distinct points at one z, from the right to the left."""
    corners = triangles.reshape(-1, triangles.shape[-1])
    return np.unique(corners[np.abs(corners[:, 2] - z) < 0.01][:, columns].round(4), axis=0)


def tops(triangles, z):
    return [x for x, y in section(triangles, z) if y == 0.18]


def test_rails_and_ballast_have_the_games_sections(game):
    world = game(scenery=track())
    rails, bed = world.drawn("rail"), world.drawn("bed")
    assert_allclose(tops(rails, 100), [-0.7695, -0.7375, 0.7375, 0.7695])
    assert (facing(rails[(rails[..., 1] > 0.179).all(axis=1)])[:, 1] > 0).tolist() == [True] * 4
    expected = [(-2.3175, -0.2, 0), (-1.2175, 0, 0.33), (0, 0.01, 0.5), (1.2175, 0, 0.67), (2.3175, -0.2, 1)]
    assert_allclose(section(bed, 0, (0, 1, 3)), expected)
    assert (facing(bed)[:, 1] > 0).all()
    assert section(bed, 100, (4,)).tolist() == [[25]]


def test_a_mats_size_sets_the_repeat_and_maps_ballast_by_the_metre(game):
    bed = game({"textures/bed.mat": "texture1: a size: 1 10"}, track()).drawn("bed")
    assert_allclose(section(bed, 100, (3, 4))[:2], [(0.2664, 10), (0.3782, 10)], atol=2e-4)


def test_a_curve_is_followed_in_equal_steps(game):
    quarter = path("100 0 0", "0 0 100", "0 0 55.228 55.228 0 0", radius=100)
    corners = game(scenery=track(quarter)).drawn("bed").reshape(-1, 5)
    middle = np.unique(corners[corners[:, 3] == 0.5], axis=0)
    assert len(middle) == 80
    assert_allclose(np.hypot(middle[:, 0], middle[:, 2]), 100, atol=0.03)
    assert_allclose(np.linalg.norm(np.diff(middle[:, :3], axis=0), axis=1), 157.08 / 79, rtol=0.02)


def test_roll_lowers_the_right_rail(game):
    rails = section(game(scenery=track(path(roll=4))).drawn("rail"), 0)
    right, left = rails[rails[:, 0] < 0, 1].max(), rails[rails[:, 0] > 0, 1].max()
    assert left - right == pytest.approx(1.507 * sin(radians(4)), abs=1e-3)


@pytest.mark.parametrize(("following", "width"), [(("0 0 100", "0 0 200"), 10), (("0 0 200", "0 0 100"), 6)])
def test_a_road_widens_to_the_next_that_runs_its_way(game, following, width):
    text = track(look="a 6 none 0 0 0", kind="road", width=6)
    text += track(path(*following), "b 6 none 0 0 0", "road", 10)
    road = game({"textures/a.png": picture(size=(8, 4))}, text).drawn("a")
    assert_allclose(section(road, 0, (0, 1, 3)), [(-3, 0, 0.25), (3, 0, 0.75)])
    assert_allclose(section(road, 100), [(-width / 2, 0), (width / 2, 0)])


@pytest.mark.parametrize(
    ("kind", "sizes", "expected"),
    [
        ("road", "0.3 1 2", [(-6, -0.3), (-4, 0), (-3, 0), (3, 0), (4, 0), (6, -0.3)]),
        ("road", "-0.15 0 2", [(-5, 0.15), (-3.04, 0.15), (-3, 0)]),
        ("river", "0.75 1 2", [(-5, 0.75), (-3.2, 0.75), (-3, 0), (3, 0), (3.2, 0.75), (4, 0.75)]),
    ],
)
def test_verges_pavements_and_banks(game, kind, sizes, expected):
    sides = game(scenery=track(look=f"a 6 b {sizes}", kind=kind, width=6)).drawn("b")
    assert_allclose(section(sides, 0), expected)
    assert (facing(sides)[:, 1] > 0).all()


@pytest.mark.parametrize("side", [1, -1])
def test_a_switch_is_set_for_its_first_path(game, side):
    world = game(scenery=switch(side))
    main, branch = (sorted(side * x for x in tops(world.drawn(name), 0)) for name in ("main", "branch"))
    assert_allclose(main, [-0.7695, -0.7375, 0.7175, 0.7275], atol=1e-3)
    assert_allclose(branch, [-0.5775, -0.5675, 0.7375, 0.7695], atol=1e-3)
    assert_allclose(tops(world.drawn("main"), 30), [-0.7695, -0.7375, 0.7375, 0.7695])
    assert np.ptp(world.drawn("bed")[..., 0]) == pytest.approx(2 * 2.3175 + 2, abs=0.05)


def test_a_switch_and_its_neighbour_take_the_nearest_ballast(game):
    text = switch(1, "") + track(path("0 0 -50", "0 0 0"), "rail 4 bed 1 0.5 1.1")
    text += track(path("0 0 30", "0 0 60"), "rail 4 none 0.2 0.5 1.1")
    bed = game(scenery=text + track(path("0 0 60", "0 0 90"), "rail 4 none 0.2 0.5 1.1")).drawn("bed")
    assert (bed[..., 2].min(), bed[..., 2].max()) == pytest.approx((-50, 60))
    assert [section(bed, z)[:, 1].min() for z in (0, 15, 30)] == pytest.approx([-1, -0.6, -0.2])


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("roads", [3, 4])
def test_a_crossroads_is_paved_between_its_roads(game, side, roads):
    through = path("0 0 -10", "0 0 10", "0 0 6 0 0 -6")
    start, control = (f"{-10 * side} 0 0", f"{6 * side} 0 0") if roads == 4 else ("0 0 -10", "0 0 6")
    across = path(start, f"{10 * side} 0 0", f"{control} {-6 * side} 0 0")
    world = game(scenery=track(f"{through} {across}", "a 20 b 0.1 1 1", "cross", 6))
    surface = world.drawn("a")
    assert (facing(surface)[:, 1] > -1e-6).all() and (facing(world.drawn("b"))[:, 1] > 0).all()
    assert_allclose(section(surface, 10, (0, 3, 4)), [(-3, 0.35, 0), (3, 0.65, 0)], atol=1e-3)
    assert np.ptp(surface[..., 0]) == pytest.approx(20 if roads == 4 else 13, abs=0.01)


def test_a_rail_profile_comes_from_its_file(game):
    files = {
        "models/tory/railprofile_flat.txt": "{ 0.1, -0.3, 0, 1, 0 }, {0,0,0,1,1} // blade\n" * 2,
        "models/tory/railprofile_cut.txt": "0 0 0 0 0\n1 2",
        "models/tory/railprofile_long.txt": "0 0 0 0 0\n" * 257,
    }
    world = game(files, track(options="railprofile flat"))
    assert_allclose(section(world.drawn("rail"), 0)[:2], [(-0.8175, -0.12), (-0.7175, 0.18)])
    assert world.drawn("bed")[..., 1].max() == pytest.approx(-0.11)
    for name, message in (
        ("cut", "cut.txt', line 2: it ends"),
        ("long", "256 points"),
        ("gone", "there is no"),
    ):
        world = game(files, track(options=f"railprofile {name}") * 2)
        assert len(tops(world.drawn("rail"), 0)) == 4
        assert [message in flaw.message for flaw in world.made("@track/0/0").flaws] == [True]


@pytest.mark.parametrize(("wires", "count"), [(1, 1), (2, 8), (3, 9), (4, 13)])
def test_wires(game, wires, count):
    lines = game(scenery=wire(wires)).drawn("")
    assert len(lines) == count
    if wires == 2:
        assert_allclose(section(lines, 20), [(0, 5), (0, 6)])
        assert_allclose(section(lines, 10), [(0, 5), (0, 7 - 0.5**0.5)], atol=1e-4)
    if wires == 3:
        assert_allclose(section(lines, 0), [(-0.1, 5), (0, 7), (0.1, 5)])


def test_a_wire_has_at_most_200_spans(game):
    assert len(game(scenery=wire(2).replace(" 1 10 ", " 1 1e-6 ")).drawn("")) == 1 + 200 + 199


def test_each_tile_has_a_piece_for_each_kind_that_is_seen(game):
    text = track() + track(path("-5 0 1990", "-5 0 2030"), kind="road") + wire(2)
    text += track(path("5000 0 0", "5000 0 9"), look=None)
    names = [(piece.mesh, piece.origin) for piece in game(scenery=text).pieces()]
    near = (500, 0, 500)
    assert sorted(names) == [("@roads/-1/2", (-500, 0, 2500)), ("@track/0/0", near), ("@wires/0/0", near)]
    assert game(scenery=wire(2, "unvis") + wire(2, damage=128) + wire(0)).pieces() == []


def test_a_tile_with_too_much_track_is_refused(game):
    winding = track(path(controls="9000 0 0 9000 0 0", radius=1))
    with pytest.raises(LoadError, match="the limit is 4,000,000"):
        game(scenery=winding * 150).made("@track/0/0")


@needs_corpus
@pytest.mark.parametrize("name", ["TD.scn", "linia053-misja5.scm"])
def test_real_track_stays_within_its_pieces(tmp_path, name):
    world = Game(shutil.copytree(CORPUS / "maszyna/scenery", tmp_path / "scenery") / name)
    assert {"track", "wires"} <= {piece.kind for piece in world.pieces()}
    for piece in world.pieces():
        points = np.vstack([each.positions for each in world.mesh(piece.mesh).parts[0].primitives])
        assert (points + piece.origin >= piece.bounds[0]).all() and (
            points + piece.origin <= piece.bounds[1]
        ).all()
