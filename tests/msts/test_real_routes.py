"""Roztocze and DK24, with stand-in vehicles that are 21 m long and 0.1 m apart."""

import math
import re
from itertools import pairwise
from statistics import median, quantiles

import pytest

from loaderd.track import TrackGraph, Train, Traveller
from loaderd.track.geometry import section_point
from tests.msts.installation import real_installation

DK24, ROZTOCZE = "ROUTES/OR_DK24/DK24.trk", "ROUTES/Roztocze/Roztocze.trk"


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    return real_installation(tmp_path_factory.mktemp("cache"))


def world(tile_x, tile_z, x, y, z):
    return pytest.approx([2048 * tile_x + x, y, -(2048 * tile_z + z)], abs=1e-3, rel=0)


@pytest.mark.parametrize(("pattern", "count"), [("ACTIVITIES/*.act", 13), ("SERVICES/*.srv", 20)])
def test_every_roztocze_train_is_placed_as_a_client_would_lay_it(real, pattern, count):
    entries = list((real.folder / ROZTOCZE).parent.glob(pattern))
    assert len(entries) == count
    for entry in entries:
        loaded = real.load(entry)
        vehicles = loaded.of_kind("dynamic")
        assert (loaded.codes, all(loaded.centres)) == ([], True), entry
        train = Train.from_records(TrackGraph.from_records(loaded.records.values()), vehicles)
        for pose, vehicle in zip(train.poses, vehicles, strict=True):
            assert math.dist(pose.position, vehicle["position"]) < 1e-6


def test_the_worked_train(real):
    loaded = real.load("ROUTES/Roztocze/SERVICES/Tr1 Rejowiec - Zamosc.srv")
    front, rear = loaded.of_kind("dynamic")
    assert front["position"] == world(-5229, 14906, -563.510, 1.275, 345.503)
    assert rear["position"] == world(-5229, 14906, -584.373, 1.275, 348.634)
    assert front["matrix"][:12] == pytest.approx(
        [-0.16923, 0, 0.98558, 0, 0, 1, 0, 0, -0.98558, 0, -0.16923, 0], abs=1e-5
    )
    assert rear["matrix"][:12] == pytest.approx(
        [0.12758, 0, -0.99183, 0, 0, 1, 0, 0, 0.99183, 0, 0.12758, 0], abs=1e-5
    )
    end = Traveller(
        TrackGraph.from_records(loaded.records.values()), **loaded.of_kind("trainset")[0]["front"]
    )
    assert end.position == world(-5229, 14906, -553.173, 1, 343.663)


@pytest.mark.parametrize(
    ("route", "sections", "joints", "middle", "percentile", "worst"),
    [(ROZTOCZE, 5938, 5382, 0.00076, 0.0329, 0.2005), (DK24, 18562, 17181, 0.00011, 0.0043, 100.0)],
)
def test_sections_meet(real, route, sections, joints, middle, percentile, worst):
    graph = TrackGraph.from_records(real.load(route).records.values())
    laid = [track.paths[0].sections or () for track in graph.tracks.values()]
    gaps = [
        math.dist(section_point(one, one.length)[0], other.start)
        for each in laid
        for one, other in pairwise(each)
    ]
    assert (sum(map(len, laid)), len(gaps)) == (sections, joints)
    assert median(gaps) == pytest.approx(middle, abs=1e-5)
    assert quantiles(gaps, n=100)[-1] == pytest.approx(percentile, abs=2e-4)
    assert max(gaps) == pytest.approx(worst, rel=1e-3)


def test_a_check_finds_the_stop_at_an_item_that_is_now_a_signal(real):
    loaded = real.load("ROUTES/Roztocze/ACTIVITIES/P22109 Solina.act", thorough=True)
    assert "item 131 is a signal" in loaded.only("unknown-reference").message


def test_a_check_names_the_known_faults_of_dk24(real):
    loaded = real.load(DK24, thorough=True)
    messages = "\n".join(diagnostic.message for diagnostic in loaded.diagnostics)
    assert sorted(loaded.codes) == ["bad-pin"] * 16 + ["point-off-track"] * 2 + ["section-gap"] * 2
    assert re.findall(r"node (\d+) doubles back", messages) == ["660", "1493"]
    assert "path '58' starts off the track" in messages
