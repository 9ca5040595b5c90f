"""Real sceneries through a real daemon. The counts come from the game's own tokenizer."""

import shutil
from collections import Counter

import pytest

from tests.support import CORPUS, needs_corpus, serving

pytestmark = needs_corpus


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Serves a copy, and keeps its twins elsewhere, since the copy is as read-only as the original."""
    game = shutil.copytree(CORPUS / "maszyna", tmp_path_factory.mktemp("corpus") / "game")
    with serving(game, "--no-watch", "--workers", 1, "--cache-dir", game.parent / "cache") as daemon:
        yield lambda name: daemon.load(f"scenery/{name}", seed=1)


def reports(scene, code):
    return [each for each in scene.diagnostics if each["code"] == code]


def other_errors(scene):
    """Nearly all that these files include is missing, with the names that it would define."""
    follow_from_that = ("missing-include", "missing-fiz", "undefined-name")
    return [
        (each["file"].rpartition("/")[2], each["line"], each["code"], each["count"])
        for each in scene.diagnostics
        if each["severity"] == "error" and each["code"] not in follow_from_that
    ]


@pytest.mark.parametrize(
    ("name", "tracks", "kilometres", "traction", "models", "events", "vehicles"),
    [
        ("ep07.scn", 10, 1.000, 17, 0, 0, 1),
        ("TD.scn", 87, 7.870, 115, 0, 4, 2),
        ("andrzejki.scn", 1171, 79.411, 864, 0, 1, 1),
        ("linia053-misja5.scm", 1288, 93.799, 1026, 77, 0, 0),
    ],
)
def test_counts_and_lengths(load, name, tracks, kilometres, traction, models, events, vehicles):
    scene = load(name)
    kinds = Counter(record["kind"] for record in scene.records.values())
    counts = kinds["track"], kinds["traction"], scene.rows(), kinds["event"], kinds["dynamic"]
    assert counts == (tracks, traction, models, events, vehicles)
    paths = [path for each in scene.records.values() if each["kind"] == "track" for path in each["paths"]]
    assert sum(path["length"] for path in paths) == pytest.approx(1000 * kilometres, rel=0.001)
    missing = [each["message"] for each in reports(scene, "missing-include")]
    assert len(missing) == len(set(missing))
    assert bool(missing) == (name != "ep07.scn")


def test_the_complete_scenery_has_no_error_and_its_vehicle_is_placed(load):
    scene = load("ep07.scn")
    assert [each for each in scene.diagnostics if each["severity"] == "error"] == []
    (vehicle,) = (record for record in scene.records.values() if record["kind"] == "dynamic")
    assert vehicle["position"] is not None


def test_the_stock_test_track_lacks_only_other_files(load):
    scene = load("TD.scn")
    assert (other_errors(scene), reports(scene, "bad-encoding")) == ([], [])


def test_an_end_glued_to_a_parameter_costs_one_include(load):
    scene = load("andrzejki.scn")
    assert other_errors(scene) == [("andrzejki.scn", 22718, "unfinished-include", 1)]
    assert "'sbl_261end'" in reports(scene, "unfinished-include")[0]["message"]


def test_a_file_that_is_cut_off_and_a_template_with_commas(load):
    scene = load("linia053-misja5.scm")
    assert sorted(other_errors(scene)) == [
        ("linia053-misja5.scm", 39121, "unfinished", 1),
        ("tree.inc", 6, "commas-in-shape", 1794),
        ("tree.inc", 15, "commas-in-shape", 1794),
    ]
    assert "no 'endtri'" in reports(scene, "unfinished")[0]["message"]
