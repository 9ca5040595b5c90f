"""What the game makes of a field that is left out, out of range, given twice or spelt loosely."""

import math

import pytest

from tests.maszyna.helpers import near, track, wire
from tests.support import cell, model

WORLD = cell("c") + track("t") + model(name="m") + "event a message 0 none endevent\n"
RISE = 0.75 * math.sin(math.radians(6))


def source(name, flag=""):
    return f"node -1 0 {name} tractionpowersource 0 0 0 3300 0 0.2 4000 1 3 60 {flag} end\n"


@pytest.mark.parametrize(
    ("tails", "indexes"),
    [
        (["0 0 0", "0 0 0"], [0, 0]),
        (["", "0", "0 0", "0 0 0 -1"], [0, 1, 2, 3]),
        (["0 0 0 5", "", "0 0 0", ""], [5, 6, 0, 1]),
        (["0 0 0 5", "0 0 0 12", ""], [5, 12, 6]),
    ],
)
def test_a_cameras_index(read, tails, indexes):
    scene = read("".join(f"camera {x} 0 0 {tail} endcamera\n" for x, tail in enumerate(tails)))
    assert [each["index"] for each in scene.all("camera")] == indexes
    assert scene.codes == ["unknown-value"] * (12 in indexes)


def test_a_cameras_missing_numbers_are_zero(read):
    assert read("camera 1 2 3 4 endcamera").only("camera")["angles"] == [4, 0, 0]
    scene = read("camera 1 2 endcamera")
    assert (scene.only("camera")["position"], scene.codes) == ([1, 2, 0], ["unknown-value"])


@pytest.mark.parametrize(("indexes", "x"), [((3, 0), 1), ((0, 0, 1), 1), ((0, 1), 0), ((12, 2, 1), 1)])
def test_a_scene_starts_at_the_last_camera_0_or_else_at_the_first(read, indexes, x):
    text = "".join(f"camera {x} 0 0 0 0 0 {index} endcamera\n" for x, index in enumerate(indexes))
    assert read(text).start == (x, 0, 0)


@pytest.mark.parametrize("word", ["7", "7.15"])
def test_a_time_without_a_colon_sets_the_hour_alone(read, word):
    scene = read(f"time {word} endtime")
    assert (scene.only("time"), scene.codes) == (near({"hour": 7, "minute": 30}), ["unknown-value"])


def test_loadtraction_drops_the_wires_and_sources_after_it(read):
    scene = read(
        wire("a")
        + "include off.inc end\n"
        + f"include tr/line.inc end {source('p')}"
        + "config loadtraction yes endconfig\n"
        + wire("c"),
        {"off.inc": "config loadtraction no endconfig", "tr/line.inc": wire("b") + cell("mast")},
    )
    assert (sorted(each["name"] for each in scene.records.values() if each["name"]), scene.codes) == (
        ["a", "c", "mast"],
        [],
    )


@pytest.mark.parametrize(
    ("kind", "paths", "height"),
    [
        ("normal", ["0 0 0 -6 0 0 0 0 0 0 0 0 90 0 0"], 0.2 + RISE),
        ("normal", ["0 0 0 0 0 0 0 0 0 0 0 0 90 6 0"], 0.2),
        ("river", ["0 0 0 6 0 0 0 0 0 0 0 0 90 0 0"], -0.2 + RISE),
        ("switch", ["0 0 0 6 0 0 0 0 0 0 0 0 90 0 0", "0 0 0 6 0 0 0 0 0 0 9 0 90 0 0"], 0.2 + 2 * RISE),
    ],
)
def test_the_rise_at_a_rolled_start_is_added_to_the_height(read, kind, paths, height):
    text = f"node -1 0 t track {kind} 1 1.435 0.2 20 20 0 flat vis a 4 b 0.2 1 1 {' '.join(paths)} endtrack"
    assert read(text)["track:t"]["look"]["height"] == near(height)
    assert abs(read("config rollfix no endconfig " + text)["track:t"]["look"]["height"]) == 0.2


@pytest.mark.parametrize(
    ("option", "fields"),
    [
        ("uneven 18", {"uneven": [18, None, None, None, None, None]}),
        ("Uneven 18.5;;;25;6", {"uneven": [18.5, None, None, 25, 6, None]}),
        ("uneven 500;-3;", {"uneven": [100, 0, None, None, None, None]}),
        ("uneven ;;30", {"uneven": [None, None, 30, None, None, None]}),
        ('uneven "1;;3"', {"uneven": [1, None, 3, None, None, None]}),
        ("buckle 400;18;60", {"buckle": {"amplitude": 400, "length": 18, "centre": 60, "side": 0}}),
        ("buckle 250;;;-1", {"buckle": {"amplitude": 250, "length": None, "centre": None, "side": -1}}),
        ("buckle 5000;100;-5;3", {"buckle": {"amplitude": 1000, "length": 60, "centre": None, "side": 1}}),
        ("cwr 20;2;1", {"cwr": {"neutral_temperature": 20, "grade": 2, "worked": True}}),
        ("cwr 99", {"cwr": {"neutral_temperature": 60, "grade": 1, "worked": False}}),
        ("cwr ;0.4", {"cwr": {"neutral_temperature": 26, "grade": 0, "worked": False}}),
    ],
)
def test_options_whose_numbers_are_split_by_semicolons(read, option, fields):
    scene = read(track("t", options=f"{option} velocity 40"))
    assert (scene["track:t"], scene.codes) == (near(fields | {"velocity": 40}), [])


def test_such_an_option_takes_parameters(read):
    scene = read("include t.inc 1 3 end", {"t.inc": track("t", options="uneven (p1);;(p2)")})
    assert (scene["track:t"]["uneven"][:3], scene.codes) == ([1, None, 3], [])


def test_elsewhere_semicolons_only_separate(read):
    scene = read("node -1 0 c memcell 0 0 0 cwr 1;;2 none endmemcell")
    assert (scene["memcell:c"]["values"], scene.codes) == ([1, 2], [])


def test_a_track_without_those_options_has_no_such_keys_and_keeps_its_id(read):
    plain = read(track("none")).only("track")
    assert plain["id"] == "track#402fe0ef8bcef235"
    assert not {"uneven", "buckle", "cwr"} & plain.keys()


def test_sleepers_need_a_spacing(read):
    scene = read(track("t", options="sleepermodel 0.01 a b 0 0 0 0"))
    assert (scene["track:t"]["sleepers"], scene.codes) == (None, ["unknown-value"])


def test_a_name_that_starts_with_a_section_stays_whole(read):
    assert read(track("@s"))["track:@s"]["isolated"] == ["isolated:s"]


@pytest.mark.parametrize("condition", ["none a 1 2", "gone * * *"])
def test_a_launchers_condition_that_tests_nothing_needs_no_cell(read, condition):
    scene = read(f"node -1 0 l eventlauncher 0 0 0 9 none 0 a condition {condition} end {WORLD}")
    assert (scene["eventlauncher:l"]["unresolved"], scene.codes) == ([], [])


def test_the_hour_24_never_comes(read):
    assert read("node -1 0 l eventlauncher 0 0 0 9 none 2400 none end").codes == ["unknown-value"]


@pytest.mark.parametrize(
    ("block", "fields"),
    [
        ("soundset: a|a|a", {"begin": None, "file": "a", "end": None}),
        ("soundset: a||c", {"begin": "a", "file": "c", "end": None}),
        ("sound-5: a sound_10 b pitch10 -2", {"samples": [{"threshold": -5}, {"file": "b", "pitch": 1}]}),
        ("sound5: a sound5: b pitch5: 2", {"samples": [{"file": "a", "pitch": 2}, {"file": "b"}]}),
        (
            "pitchvariation: 3 startoffset: -1 crossfade: 150",
            {"pitch_variation": 1, "start_offset": 0, "crossfade": 100},
        ),
        ("offset: [7,8,9]", {"offset": [7, 8, 9], "position": [7, 8, 9]}),
    ],
)
def test_a_sounds_block(read, block, fields):
    scene = read(f"node 50 0 s sound 1 2 3 {{ {block} }} endsound")
    assert (scene["sound:s"], scene.codes) == (near(fields), [])


@pytest.mark.parametrize(
    ("block", "fields"),
    [
        ("pitch5: 2 sound5: a", {"samples": [{"file": "a", "pitch": None}]}),
        ("placement: outside", {"placement": None}),
    ],
)
def test_what_the_game_ignores_in_a_sounds_block(read, block, fields):
    scene = read(f"node 50 0 s sound 1 2 3 {{ {block} }} endsound")
    assert (scene["sound:s"], scene.codes) == (near(fields), ["unknown-value"])


@pytest.mark.parametrize(
    ("text", "fields", "codes"),
    [
        ("texture 0 m -2 sign none", {"slot": 2}, []),
        ("texture 0 m 0 sign none", {"slot": 1}, ["unknown-value"]),
        ("texture 0 m -9 sign none", {"slot": 4}, ["unknown-value"]),
        ("whois 0 c none", {"mask": 0}, ["unknown-value"]),
        ("getvalues 0 none", {"enabled": False}, ["unknown-value"]),
        ("copyvalues 0 c", {"enabled": False, "source": None}, ["unknown-value"]),
        (
            "putvalues 0 none 0 0 0 PassengerStopPoint:Żółć#a#b 0 0",
            {"command": "PassengerStopPoint:Zolc"},
            [],
        ),
        ("putvalues 0 none 0 0 0 passengerstoppoint:Ż#a 0 0", {"command": "passengerstoppoint:Ż#a"}, []),
        ("multiple 0 c a else a else a", {"events": ["event:a"] * 2, "else_events": []}, ["unknown-value"]),
        ("multiple 0 c else a else else a", {"events": [], "else_events": ["event:a"] * 2}, []),
        ("multiple 0 gone a condition memcompare * * *", {"unresolved": []}, []),
        (
            "multiple 0 c a condition memcompareex some * = 1 *",
            {"condition": {"compare": {"mode": "all", "value1": {"operator": "==", "value": 1}}}},
            ["bad-comparison"],
        ),
        (
            "trackbuckle 0 t 600",
            {"target_ids": ["track:t"], "amplitude": 600, "length": None, "centre": None, "side": 0},
            [],
        ),
        (
            "trackbuckle 0 t 2000 1 30 -4 randomdelay 2",
            {"amplitude": 1000, "length": 4, "centre": 30, "side": -1, "random_delay": 2},
            [],
        ),
    ],
)
def test_events(read, text, fields, codes):
    scene = read(f"event e {text} endevent {WORLD}")
    assert (scene["event:e"], scene.codes) == (near(fields), codes)


def test_a_multiple_called_none_runs_without_its_cell_test_and_not_at_the_start(read):
    scene = read(f"event none_onstart multiple 0 c a condition memcompare * 1 * endevent {WORLD}")
    assert scene["event:none_onstart"] == near(
        {"enabled": True, "queued": False, "condition": {"compare": None, "cells": []}}
    )


@pytest.mark.parametrize(("name", "key"), [("onstart", "queued"), ("t:event1", "trigger")])
def test_a_name_fires_only_the_first_of_its_events_which_runs_the_others(read, name, key):
    twice = "".join(f"event {name} message {delay} none endevent\n" for delay in (1, 2))
    scene = read(f"config joinduplicatedevents yes endconfig {twice}{WORLD}")
    fired = {each["delay"]: bool(each[key]) for each in scene.all("event") if each["name"] == name}
    assert fired == {1: True, 2: False}


def test_a_voltage_event_binds_to_a_source_that_the_game_makes_up(read):
    scene = read(wire("w", source="grid") + "event e voltage 0 grid 0 endevent")
    assert scene["event:e"] == near({"enabled": True, "unresolved": ["tractionpowersource:grid"]})
    assert scene.codes == ["undefined-power-source"]


@pytest.mark.parametrize(("word", "crashes"), [("cloudy", True), ("none", True), ("0,5", False)])
def test_an_overcast_crashes_the_game_unless_it_starts_as_a_number(read, word, crashes):
    scene = read(f"atmo 0 0 0 1 2 0 0 0 {word} endatmo")
    (report,) = scene.diagnostics
    assert (report.code, "crash" in report.message) == ("bad-number", crashes)
    assert scene.only("atmo")["overcast"] == 0
