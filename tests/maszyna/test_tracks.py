"""A track's fields, its curve and its joints."""

import math
from itertools import pairwise

import pytest

from tests.maszyna.helpers import near, track
from tests.support import cell, model


def shaped(name, kind, *paths, look="unvis"):
    return f"node 900 5 {name} track {kind} 7 1.5 0.2 25 20 128 bridge {look} {' '.join(paths)} endtrack\n"


def line(start, end):
    return f"{start} 0 0 0 0 0 0 0 {end} 0 0"


def joints(scene, name):
    ends = [path[key] for path in scene[f"track:{name}"]["paths"] for key in ("start_joins", "end_joins")]
    return [end and f"{end['track'].removeprefix('track:')} {end['path']} {end['end']}" for end in ends]


SWITCH = shaped("s", "switch", line("0 0 100", "0 0 130"), line("0 0 100", "4 0 130"))


@pytest.mark.parametrize(
    ("kind", "track_type", "category", "paths"),
    [
        ("normal", "normal", "rail", 1),
        ("switch", "switch", "rail", 2),
        ("turn", "turntable", "rail", 1),
        ("table", "turntable", "rail", 1),
        ("road", "road", "road", 1),
        ("cross", "cross", "road", 2),
        ("river", "river", "water", 1),
        ("tributary", "tributary", "water", 2),
    ],
)
def test_kinds(read, kind, track_type, category, paths):
    look = "vis Rail\\A 0 none 0.2 0.5 1.1"
    scene = read(shaped("t", kind, *[line("0 0 0", "0 0 30")] * paths, look=look) + model(name="t"))
    assert scene["track:t"] == near(
        {"track_type": track_type, "category": category, "range_max": 900, "range_min": 5, "width": 1.5}
        | {"friction": 0.2, "quality": 20, "damage": 128, "environment": "bridge", "velocity": -1}
        | {"joint_spacing": 10 if kind == "switch" else 25, "state": 0 if kind == "switch" else None}
        | {"paths": [{"start": [0, 0.18 if category == "rail" else 0, 0], "length": 30}] * paths}
    )
    assert scene["track:t"]["look"] == {
        "material1": "rail/a",
        "repeat_length": 4,
        "material2": None,
        "height": -0.2 if category == "water" else 0.2,
        "side_width": 0.5,
        "slope_width": 1.1,
    }
    assert scene.codes == (["tributary"] if kind == "tributary" else [])


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        ("velocity 40 overhead 0 vradius 500", {"velocity": 40, "overhead": 0, "vertical_radius": 500}),
        (
            "friction C railprofile UIC60",
            {"friction": 0.2, "friction_cell": "memcell:c", "rail_profile": "uic60"},
        ),
        ("trackbed gravel", {"trackbed": None}),
        ("angle1 1 angle2 2 fouling1 3 fouling2 4 velocity 5", {"velocity": 5}),
        (
            "sleepermodel 0.6 Wood\\A.t3d Oak 1 2 3 0.1",
            {"sleepers": {"spacing": 0.6, "mesh": "Wood/A.t3d", "skin": "Oak", "offset": [1, 2, 3]}},
        ),
        ("event1 e event1 E event2 none", {"events": [{"on": "event1", "event": "event:e"}] * 2}),
        *(
            (f"{on} e", {"events": [{"on": on, "event": "event:e"}]})
            for on in ("event0", "event2", "eventall0", "eventall1", "eventall2")
        ),
    ],
)
def test_options(read, options, fields):
    scene = read(track("t", options=options) + cell("c") + "event e message 0 none endevent")
    assert (scene["track:t"], scene.codes) == (near(fields), [])


def test_only_a_switch_has_a_trackbed(read):
    assert read(SWITCH.replace("endtrack", "trackbed gravel endtrack"))["track:s"]["trackbed"] == "gravel"


def test_an_unknown_option_costs_one_word(read):
    scene = read(track("t", options="wibble velocity 40").replace("flat", "flatt"))
    assert (scene["track:t"]["velocity"], scene.codes) == (40, ["unknown-option", "unknown-value"])


def test_a_curve_has_the_length_of_the_games_polyline(read):
    (path,) = read(shaped("t", "normal", "0 0 0 5 0 0 30 -20 0 -25 40 1 90 -3 300"))["track:t"]["paths"]
    low, high = (0.18 + 0.75 * math.sin(math.radians(roll)) for roll in (5, 3))
    points = [[0, low, 0], [0, low, 30], [20, 1 + high, 65], [40, 1 + high, 90]]
    assert path["bezier"] == near({"points": points, "roll": [5, -3], "radius": 300})

    def at(t):
        weights = (1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3
        return [sum(w * point[axis] for w, point in zip(weights, points, strict=True)) for axis in range(3)]

    steps = int(20 * math.dist(points[0], points[3]))
    polyline = sum(math.dist(*pair) for pair in pairwise(at(step / steps) for step in range(steps + 1)))
    assert path["length"] == pytest.approx(polyline, abs=1e-3)


def test_rollfix_can_be_turned_off(read):
    scene = read("config rollfix no endconfig " + shaped("t", "normal", "0 0 0 5 0 0 0 0 0 0 0 0 90 5 0"))
    assert scene["track:t"]["paths"][0]["start"] == [0, 0.18, 0]


@pytest.mark.parametrize(
    ("kind", "x", "third"),
    [("road", 0.019, [0, 0, 60]), ("road", 0.021, [9, 0, 60]), ("cross", 0, [9, 0, 60])],
)
def test_a_first_control_vector_along_the_chord_makes_a_straight(read, kind, x, third):
    paths = [f"0 0 0 0 {x} 0 30 9 0 -30 0 0 90 0 0"] * (2 if kind == "cross" else 1)
    assert read(shaped("t", kind, *paths))["track:t"]["paths"][0]["bezier"]["points"][2] == near(third)


def test_a_very_short_track_is_one_centimetre_long(read):
    scene = read(track("t", end="0 0 0.04"))
    assert (scene["track:t"]["paths"][0]["length"], scene.codes) == (0.01, ["zero-length"])


@pytest.mark.parametrize(
    ("start", "joined"),
    [("0.019 0.019 100.019", True), ("0.021 0 100", False), ("0 0.021 100", False), ("0 0 100.021", False)],
)
def test_ends_join_within_two_centimetres_on_each_axis(read, start, joined):
    scene = read(track("a") + track("b", start, "0 0 200"))
    assert joints(scene, "a") + joints(scene, "b") == [
        None,
        *(["b 0 start", "a 0 end"] if joined else [None] * 2),
        None,
    ]


def test_neither_direction_nor_category_matters_but_rail_height_does(read):
    assert joints(read(track("a") + track("b", "0 0.18 0", "0 0.18 100", kind="road")), "a") == [
        "b 0 start",
        "b 0 end",
    ]
    assert joints(read(track("a") + track("b", "0 0 100", "0 0 200", kind="road")), "a") == [None, None]


def test_the_last_track_searches_first_and_takes_the_earliest_end(read):
    scene = read("".join(track(name, "0 0 100", f"{x} 0 200") for x, name in enumerate("abc")))
    assert [joints(scene, name)[0] for name in "abc"] == ["c 0 start", None, "a 0 start"]


def test_a_switch_joins_at_three_ends(read):
    scene = read(track("a") + SWITCH + track("b", "0 0 130", "0 0 200") + track("c", "9 0 200", "4 0 130"))
    assert joints(scene, "s") == ["a 0 end", "b 0 start", "a 0 end", "c 0 end"]
    assert [joints(scene, name) for name in "ac"] == [[None, "s 0 start"], [None, "s 1 end"]]


def test_two_switches_never_join(read):
    other = shaped("r", "switch", line("0 0 100", "0 0 70"), line("0 0 100", "4 0 70"))
    assert joints(read(SWITCH + other), "s") == [None] * 4


@pytest.mark.parametrize(("start", "met"), [("-10 0 110", "b 0 end"), ("0.05 0 100", "a 0 end")])
def test_a_crossroads_has_four_arms_or_three(read, start, met):
    cross = shaped("x", "cross", line("0 0 100", "0 0 120"), line(start, "10 0 110"))
    scene = read(track("a", kind="road") + track("b", "-50 0 110", "-10 0 110", kind="road") + cross)
    assert joints(scene, "x") == ["a 0 end", None, met, None]


def test_a_turntable_joins_only_with_its_model(read):
    text = track("a") + track("t", "0 0 100", "0 0 120", kind="turn")
    scene = read(text + model(0, 110, name="t"))
    assert (joints(scene, "t"), scene["track:t"]["anchor"]) == (["a 0 end", None], "anchor:t")
    assert scene["anchor:t"]["position"] == [0, 0, 110]
    scene = read(text)
    assert (joints(scene, "t"), scene.codes) == ([None, None], [])
    assert scene["track:t"] == near({"anchor": None, "unresolved": []})


def test_ends_across_a_cell_border_join_with_a_warning(read):
    scene = read(track("a", end="0 0 249.995") + track("b", "0 0 250.005", "0 0 300"))
    assert (joints(scene, "a")[1], scene.reports) == ("b 0 start", [(2, "joint-on-cell-border")])


def test_nothing_after_firstinit_joins(read):
    scene = read(track("a") + "FirstInit\n" + track("b", "0 0 100", "0 0 200"))
    assert (joints(scene, "a"), scene.reports) == ([None, None], [(3, "after-firstinit")])
