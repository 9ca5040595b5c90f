"""Every type of event, conditions, dangling references, duplicates and implicit names."""

import pytest

from tests.maszyna.helpers import near, track, wire
from tests.support import cell, model

WORLD = (
    cell("c")
    + cell("t")
    + track("t", options="isolated zone")
    + wire("w")
    + model(1, 3, name="m")
    + "node -1 0 p tractionpowersource 0 0 0 3300 0 0.2 4000 1 3 60 end node 9 0 s sound 0 0 0 a endsound\n"
    + "event a message 0 none endevent event b message 0 none endevent\n"
)
CELL, TRACK, MODEL = ({"target_ids": [id]} for id in ("memcell:c", "track:t", "anchor:m"))


def equals(value):
    return {"operator": "==", "value": value}


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("updatevalues 1.5 C Go * 2", CELL | {"delay": 1.5, "text": "Go", "values": [None, 2]}),
        ("addvalues 0 c|none,zone * 1 *", {"targets": ["c", "zone"], "text": None, "values": [1, None]}),
        ("copyvalues 0 c t", CELL | {"source": "memcell:t", "mask": 7}),
        ("copyvalues 0 c t 6", {"mask": 6}),
        ("getvalues 0 c", CELL),
        ("putvalues 0 x 1 2 3 Stop none 5", {"position": [1, 2, 3], "command": "Stop", "values": [0, 5]}),
        ("whois 0 c 23", CELL | {"mask": 23}),
        ("whois 0 c", {"mask": 7}),
        ("logvalues 0 none", {"targets": [], "target_ids": []}),
        (
            "multiple 0 x A none_a b else b",
            {"events": ["event:a", "event:b"], "else_events": ["event:b"], "target_ids": []},
        ),
        ("switch 0 t 1", TRACK | {"state": 1, "rate": None, "blade_delay": None}),
        ("switch 0 t 0 0.5 2", {"state": 0, "rate": 0.5, "blade_delay": 2}),
        ("trackvel 0 t 40", TRACK | {"value": 40}),
        ("voltage 0 p 3000", {"target_ids": ["tractionpowersource:p"], "value": 3000}),
        ("sound 0 s -1", {"target_ids": ["sound:s"], "mode": -1, "radio_channel": None}),
        ("sound 0 s 1 4", {"mode": 1, "radio_channel": 4}),
        ("lights 0 m 1 -1 2.5", MODEL | {"lights": [1, -1, 2.5]}),
        (
            "animation 0 m rotate Arm 0 45 0 10",
            MODEL | {"animation": "rotate", "submodel": "arm", "vector": [0, 45, 0], "speed": 10},
        ),
        ("animation 0 m dance.vmd arm 0 0 0 1", {"animation": "dance.vmd"}),
        ("texture 0 m 2 Sign\\(p1) c", MODEL | {"slot": 2, "material": "sign/(p1)", "cell": "memcell:c"}),
        ("texture 0 m 1 sign none", {"cell": None}),
        ("visible 0 m|t|w yes", {"target_ids": ["anchor:m", "track:t", "traction:w"], "visible": True}),
        ("visible 0 m 0", {"visible": False}),
        ("friction 0 x 0.8", {"value": 0.8, "target_ids": []}),
        ("message 0 none Hello there", {"text": "hello there"}),
    ],
)
@pytest.mark.parametrize("delays", ["", "randomdelay 3 departuredelay -20"])
def test_types(read, text, fields, delays):
    scene = read(f"event e {text} {delays} endevent {WORLD}")
    common = {"event_type": text.split()[0], "enabled": True, "queued": False, "unresolved": []}
    common |= {"random_delay": 3 if delays else 0, "departure_delay": -20 if delays else None}
    assert (scene["event:e"], scene.codes) == (near(common | fields), [])


@pytest.mark.parametrize(
    ("tests", "fields"),
    [
        ("trackoccupied", {"track_occupied": True, "track_free": False, "tracks": ["track:t"], "cells": []}),
        ("trackfree propability 0.3", {"track_free": True, "probability": 0.3}),
        ("probability 0.3", {"probability": 0.3, "tracks": [], "compare": None}),
        (
            "memcompare Go* * 2",
            {"compare": {"mode": "all", "text": equals("Go*"), "value1": None, "value2": equals(2)}},
        ),
        (
            "memcompareex any != Stop * <= 2",
            {
                "compare": {"mode": "any", "text": {"operator": "!=", "value": "Stop"}, "value1": None}
                | {"value2": {"operator": "<=", "value": 2}},
                "cells": ["memcell:t"],
            },
        ),
    ],
)
@pytest.mark.parametrize("body", ["multiple 0 t a", "updatevalues 0 t * 1 *"])
def test_conditions(read, body, tests, fields):
    scene = read(f"event e {body} condition {tests} randomdelay 2 endevent {WORLD}")
    assert (scene["event:e"], scene.codes) == (near({"condition": fields, "random_delay": 2}), [])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("switch 0 t 2", "unknown-value"),
        ("texture 0 m 5 sign none", "unknown-value"),
        ("visible 0 m on", "unknown-value"),
        ("animation 0 m rotat arm 0 0 0 1", "unknown-value"),
        ("multiple 0 none a condition probability 50", "unknown-value"),
        ("multiple 0 t a condition trakfree", "unknown-option"),
        ("trackvel 0 t 40 60", "unknown-option"),
        ("lights 0 m 1 1 1 1 1 1 1 1 1", "too-many-lights"),
    ],
)
def test_doubtful_values_are_warned_of(read, text, code):
    scene = read(f"event e {text} endevent {WORLD}")
    assert (scene["event:e"]["enabled"], scene.codes) == (True, [code])


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("event e message -2 none", {"queued": True, "delay": -2}),
        ("event x_OnStart message 2 none", {"queued": True}),
        ("FirstInit event e message -2 none", {"queued": False}),
        ("FirstInit event onstart message 2 none", {"queued": True}),
        ("event none_e message 0 none", {"enabled": False}),
        ("event none_e multiple 0 none", {"enabled": True}),
    ],
)
def test_names_and_delays_that_queue_or_disable(read, text, fields):
    assert read(text + " endevent").only("event") == near(fields)


@pytest.mark.parametrize(
    ("text", "missing", "fields"),
    [
        ("updatevalues 0 c|x * 1 *", "memcell:x", {"enabled": False}),
        ("switch 0 c 1", "track:c", {"enabled": False}),
        ("voltage 0 x 1", "tractionpowersource:x", {"enabled": False}),
        ("sound 0 x 1", "sound:x", {"enabled": False}),
        ("lights 0 x 1", "anchor:x", {"enabled": False}),
        ("visible 0 x 1", "anchor:x", {"enabled": False}),
        ("copyvalues 0 c x", "memcell:x", {"enabled": False}),
        ("texture 0 m 1 sign x", "memcell:x", {"enabled": True}),
        ("multiple 0 none a x", "event:x", {"enabled": True, "events": ["event:a", "event:x"]}),
        (
            "multiple 0 w a condition memcompare * 1 * probability 0.5",
            "memcell:w",
            {"enabled": True, "condition": {"compare": None, "probability": 0.5}},
        ),
        (
            "updatevalues 0 c * 1 * condition trackfree",
            "track:c",
            {"enabled": True, "condition": {"track_free": False, "tracks": []}},
        ),
    ],
)
def test_dangling_references_of_events(read, text, missing, fields):
    scene = read(f"event e {text} endevent {WORLD}")
    assert scene["event:e"] == near(fields | {"unresolved": [missing]})
    assert scene.reports == [(1, "undefined-name")]


@pytest.mark.parametrize(
    ("text", "id", "missing"),
    [
        (track("n", options="event1 x"), "track:n", "event:x"),
        (track("n", options="friction x"), "track:n", "memcell:x"),
        ("node -1 0 n eventlauncher 0 0 0 1 none 0 none x end", "eventlauncher:n", "event:x"),
        (
            "node -1 0 n eventlauncher 0 0 0 1 none 0 none condition x * 1 * end",
            "eventlauncher:n",
            "memcell:x",
        ),
        ("node -1 0 n memcell 0 0 0 idle 0 0 x endmemcell", "memcell:n", "track:x"),
        (wire("n", tail="parallel x"), "traction:n", "traction:x"),
    ],
)
def test_dangling_references_of_nodes(read, text, id, missing):
    scene = read(text)
    assert (scene[id]["unresolved"], scene.codes) == ([missing], ["undefined-name"])


def test_only_models_that_are_named_by_something_get_an_anchor(read):
    scene = read(
        model(1, name="m") + model(2, name="m") + model(name="other") + "event e lights 0 m 1 endevent"
    )
    assert scene.all("anchor") == near([{"id": "anchor:m", "position": [2, 0, 0]}])


def test_an_event_cannot_bind_to_what_follows_firstinit(read):
    scene = read("event e lights 0 m 1 endevent FirstInit " + model(name="m"))
    assert (scene["event:e"]["enabled"], scene.codes, len(scene.nodes)) == (False, ["defined-late"], 1)


def test_a_section_gets_its_cell_although_one_of_its_name_comes_later(read):
    scene = read(
        track("t", options="isolated s") + "event e updatevalues 0 s * 1 * endevent FirstInit " + cell("s")
    )
    assert (scene["event:e"]["enabled"], scene["memcell:s"]["implicit"]) == (True, True)


def twice(name, first="updatevalues 1 c * 1 *"):
    return f"{cell('c')}event {name} {first} endevent\nevent {name} updatevalues 2 c * 2 * endevent\n"


@pytest.mark.parametrize("name", ["#a", "a_lineinfo:", "a_warning", "a_shp"])
def test_shared_events_keep_their_first_definition(read, name):
    scene = read(twice(name))
    assert (scene.only("event"), scene.codes) == (near({"delay": 1, "enabled": True}), [])


@pytest.mark.parametrize(
    ("before", "after", "joined"),
    [("", "", False), ("yes", "", True), ("no", "", False), ("", "yes", False)],
)
def test_duplicate_events_are_chained(read, before, after, joined):
    before, after = (each and f"config joinduplicatedevents {each} endconfig " for each in (before, after))
    scene = read(before + twice("e") + after)
    first, second = sorted(scene.all("event"), key=lambda event: event["delay"])
    assert (first["id"], first["enabled"], second["chained_to"]) == ("event:e", joined, "event:e")
    assert scene.reports == ([] if joined else [(3, "duplicate-event")])


def test_a_duplicated_multiple_stays_enabled_without_its_cell_test(read):
    scene = read(twice("e", "multiple 1 c condition memcompare * 1 *"))
    assert scene["event:e"] == near({"enabled": True, "condition": {"compare": None}})


@pytest.mark.parametrize(
    ("name", "trigger"),
    [
        *((f"t:{on}", {"record": "track:t", "on": on}) for on in ("event0", "event1", "event2", "eventall0")),
        *(
            (f"t:{on}", {"record": "track:t", "on": on})
            for on in ("eventall1", "eventall2", "done", "joined")
        ),
        *((f"t:{on}", {"record": "track:t", "on": on}) for on in ("forced+", "forced-")),
        *((f"zone:{on}", {"record": "isolated:zone", "on": on}) for on in ("busy", "free", "inc", "dec")),
        ("m.arm:done", {"record": "anchor:m", "on": "done", "submodel": "arm"}),
        ("c:sent", {"record": "memcell:c", "on": "sent"}),
        ("x:event1", None),
        ("t:other", None),
    ],
)
def test_implicit_names(read, name, trigger):
    scene = read(f"event {name} message 0 none endevent {WORLD}")
    assert (scene[f"event:{name}"]["trigger"], scene.codes) == (near(trigger), [])
    assert trigger is None or trigger["record"] in scene.records


def test_hiddenevents_turns_off_only_a_tracks_own_events(read):
    events = "event t:event1 message 0 none endevent event c:sent message 0 none endevent "
    scene = read(f"config hiddenevents 2 endconfig {events}{WORLD}")
    assert [bool(scene[id]["trigger"]) for id in ("event:t:event1", "event:c:sent")] == [False, True]
