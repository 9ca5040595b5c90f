import pytest

from tests.maszyna.helpers import near, track


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("time 10:30 6:00 20:00 endtime", {"kind": "time", "hour": 10, "minute": 30, "superseded": False}),
        ("sky Clouds.t3d spare endsky", {"kind": "sky", "mesh": "clouds.t3d"}),
        (
            "atmo 0.1 0.2 0.3 500 2000 0.4 0.5 0.6 -1.5 endatmo",
            {"sky_colour": [0.1, 0.2, 0.3], "fog_start": 500, "fog_end": 2000, "overcast": -1.5},
        ),
        ("atmo 0 0 0 1 2 0.4 0.5 0.6 endatmo", {"fog_colour": [0.4, 0.5, 0.6], "overcast": None}),
        (
            "origin 9 9 9 rotate 0 90 0 camera 1 2 3 4 5 6 endcamera endorigin",
            {"kind": "camera", "position": [1, 2, 3], "angles": [4, 5, 6], "index": 0},
        ),
        (
            "config Movelight 120 joinduplicatedevents yes hiddenevents 2 endconfig",
            {"join_duplicated_events": True, "hidden_events": 2},
        ),
        ("config Movelight 120 endconfig", {"words": ["movelight", "120"], "hidden_events": None}),
        ("lua Logic\\Main.lua", {"kind": "lua", "path": "Logic/Main.lua"}),
        (
            "editorterrain hills 64 2.5 800 endeditorterrain",
            {"kind": "editorterrain", "folder": "hills", "cells": 64, "cell_size": 2.5, "radius": 800},
        ),
    ],
)
def test_a_directive_becomes_a_record(read, text, fields):
    scene = read(text)
    assert (list(scene.records.values()), scene.codes) == ([near(fields)], [])


@pytest.mark.parametrize(
    "text",
    [
        "light 1 2 3 0.5 0.5 0.5 endlight",
        "description node 1 2 x model and words enddescription",
        "test event x multiple endtest",
        "terrain hills.e3d endterrain",
        "group group endgroup endgroup FirstInit firstinit",
        "//$n A name\n//$d A description",
        "",
    ],
)
def test_some_directives_leave_nothing(read, text):
    scene = read(text)
    assert (scene.records, scene.nodes, scene.codes) == ({}, [], [])


def test_binary_terrain_is_a_record_and_a_warning(read):
    scene = read("terrain hill.sbt endterrain", {"Hill.sbt": "x"})
    assert (scene.only("terrain")["file"], scene.codes) == ("Hill.sbt", ["binary-terrain"])


def test_only_the_last_time_counts(read):
    times = read("time 1:00 endtime time 2:00 endtime").all("time")
    assert {each["hour"]: each["superseded"] for each in times} == {1: True, 2: False}


def test_sections_come_from_options_names_directives_and_areas(read):
    scene = read(
        track("a", options="isolated s1 isolated s2")
        + track("bc@s1", "9 0 0", "9 0 9")
        + "isolated s3 a late endisolated\narea yard s1 s4 endarea\n"
        + track("late", "20 0 0", "20 0 9")
        + "node -1 0 s2 memcell 0 0 0 Own 0 0 none endmemcell"
    )
    assert {each["name"]: (each["tracks"], each["parent"]) for each in scene.all("isolated")} == {
        "s1": (["track:a", "track:b"], "isolated:yard"),
        "s2": (["track:a"], None),
        "s3": (["track:a"], None),
        "s4": ([], "isolated:yard"),
        "yard": ([], None),
    }
    assert scene["track:a"]["isolated"] == ["isolated:s1", "isolated:s2", "isolated:s3"]
    assert scene["area:yard"]["sections"] == ["isolated:s1", "isolated:s4"]
    implicit = {each["name"]: each["implicit"] for each in scene.all("memcell")}
    assert implicit == {"s1": True, "s2": False, "s3": True, "s4": True, "yard": True}
    assert scene.reports == [(3, "undefined-name")]
