"""The nodes of the first pass, but for tracks."""

import pytest

from tests.maszyna.helpers import near, track, wire
from tests.support import cell

EVENTS = "event a message 0 none endevent event b message 0 none endevent " + cell("c")
FIZ = {"../dynamic/pkp/car.fiz": "Dimensions: L=10\nWheels: Bd=6\n"}


def power(name="p", resistance=0.5, flags=""):
    return f"node -1 0 {name} tractionpowersource 1 2 3 3300 50 {resistance} 4000 1 3 60 {flags} end\n"


def test_traction(read):
    text = wire("w", source="p", tail="parallel v") + wire("v", "9 6 0", "9 6 50")
    scene = read(f"{power()} origin 100 0 0 rotate 0 90 0 scale 2 2 2 {text} endscale endorigin")
    assert scene.codes == []
    assert scene["traction:w"] == near(
        {"source": "tractionpowersource:p", "voltage": 3300, "max_current": 4500, "resistivity": 0.075}
        | {"material": "copper", "thickness": 3, "damage": 0, "start": [100, 6, 0], "end": [100, 6, 50]}
        | {"carrier_start": [100, 7.5, 0], "carrier_end": [100, 7.7, 50], "min_height": 0.4, "sag": 1.2}
        | {"hanger_spacing": 6, "spans": 8, "wires": 2, "wire_offset": 0.04, "visible": True}
        | {"parallel": "traction:v", "has_parallel": True}
    )


@pytest.mark.parametrize(
    ("old", "new", "fields", "codes"),
    [
        ("0.01 cu", "0.02 al", {"resistivity": 0.02, "material": "aluminium"}, []),
        ("cu", "none", {"material": None}, []),
        ("none", "*", {"source": None}, []),
        ("0.4 6", "0.4 0", {"spans": 0}, []),
        ("vis", "novis", {"visible": False}, []),
        ("vis", "vis parallel *", {"parallel": None, "has_parallel": True}, []),
        ("vis", "vis paralel w", {"parallel": None, "has_parallel": False}, ["unknown-option"]),
        ("none", "p", {"unresolved": ["tractionpowersource:p"]}, ["undefined-power-source"]),
    ],
)
def test_traction_variants(read, old, new, fields, codes):
    scene = read(wire("w").replace(old, new))
    assert (scene["traction:w"], scene.codes) == (near(fields), codes)


@pytest.mark.parametrize(("x", "joined"), [(0.024, True), (0.026, False)])
def test_wires_join_within_25_mm_on_each_axis(read, x, joined):
    scene = read(wire("a") + wire("b", "0 6 100", f"{x} 6.024 50.024"))
    assert scene["traction:a"]["end_joins"] == ({"traction": "traction:b", "end": "end"} if joined else None)


@pytest.mark.parametrize(
    ("resistance", "flags", "fields", "codes"),
    [
        (0.1, "", {"resistance": 0.1, "recuperation": False, "section": False}, []),
        (0.09, "recuperation section", {"resistance": 0.2, "recuperation": True, "section": False}, []),
        (1, "section", {"recuperation": False, "section": True}, []),
        (1, "norecuperation", {"recuperation": False, "section": False}, []),
        (1, "recuperaton", {"recuperation": False}, ["unknown-option"]),
    ],
)
def test_power_source(read, resistance, flags, fields, codes):
    scene = read(power("p", resistance, flags))
    fixed = {"position": [1, 2, 3], "voltage": 3300, "frequency": 50, "max_current": 4000}
    fixed |= {"fast_fuse_time": 1, "fast_fuse_repeats": 3, "slow_fuse_time": 60}
    assert (scene["tractionpowersource:p"], scene.codes) == (near(fixed | fields), codes)


def test_memcell(read):
    scene = read("node 300 10 C memcell 1 2 3 SetVelocity 40 -1 T endmemcell " + track("t"))
    assert scene["memcell:c"] == near(
        {"range_max": 300, "range_min": 10, "position": [1, 2, 3], "text": "SetVelocity"}
        | {"values": [40, -1], "track": "track:t", "implicit": False, "unresolved": []}
    )


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ("20 T 0 A", {"radius": 20, "key": "t", "event1": "event:a", "event2": None, "clock": None}),
        ("20 radio_call3 0 none b", {"key": "radio_call3", "event1": None, "event2": "event:b"}),
        ("20 112 -5 a", {"key": 112, "period": 5, "once": False}),
        ("20 7 -10000 a", {"key": "7", "period": None, "once": True}),
        ("-1 none 0905 a", {"key": None, "clock": [9, 5], "is_global": True}),
        ("20 none 1030 a", {"clock": [10, 30], "is_global": False}),
        (
            "20 none 0 a condition c Go * 2",
            {"event2": None, "condition": {"cell": "memcell:c", "text": "go", "values": [None, 2]}},
        ),
        ("20 none 0 a b condition c * 1 * traintriggered", {"event2": "event:b", "train_triggered": True}),
        ("20 none 0 a traintriggered", {"event2": None, "train_triggered": True}),
    ],
)
def test_launcher(read, body, fields):
    scene = read(f"node -1 0 l eventlauncher 1 2 3 {body} end {EVENTS}")
    assert (scene["eventlauncher:l"], scene.codes) == (near(fields), [])


@pytest.mark.parametrize("body", ["20 space 0", "20 none 1075"])
def test_a_launcher_that_cannot_fire_is_reported(read, body):
    assert read(f"node -1 0 l eventlauncher 1 2 3 {body} none end").codes == ["unknown-value"]


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ("Bell.wav", {"file": "Bell.ogg", "range": 50}),
        ("bell,spare", {"file": "Bell.ogg"}),
        ("own\\horn.wav", {"file": "own/horn.flac"}),
        ("Absent\\x.wav", {"file": "absent/x.wav"}),
        ("[ ]", {"file": None}),
        ("{ soundset: a|b|c range: 80 }", {"begin": "a", "file": "b", "end": "c", "range": 80}),
        ("{ soundbegin: a soundmain: [ b ] soundend: c }", {"begin": "a", "file": "b", "end": "c"}),
        (
            "{ sound20: b pitch20: 1.5 sound5: a }",
            {"samples": [{"threshold": 5, "file": "a", "pitch": None}, {"file": "b", "pitch": 1.5}]},
        ),
        (
            "{ pitchvariation: 1 startoffset: 0.5 crossfade: 3 placement: external }",
            {"pitch_variation": 1, "start_offset": 0.5, "crossfade": 3, "placement": "external"},
        ),
        (
            "{ amplitudefactor: 1 amplitudeoffset: 2 frequencyfactor: 3 frequencyoffset: 4 }",
            {"amplitude_factor": 1, "amplitude_offset": 2, "frequency_factor": 3, "frequency_offset": 4},
        ),
        (
            "{ offset: [ 1, 2, 3 ] soundproofing: 1 2 3 4 5 6 }",
            {"offset": [1, 2, 3], "soundproofing": [1, 2, 3, 4, 5, 6]},
        ),
    ],
)
def test_sound(read, body, fields):
    files = dict.fromkeys(["../sounds/Bell.ogg", "../sounds/bell.wav", "../own/horn.flac"], "")
    scene = read(f"node 50 0 s sound 1 2 3 {body} endsound", files)
    assert (scene["sound:s"], scene.codes) == (near(fields), [])


@pytest.mark.parametrize(
    ("body", "fields", "codes"),
    [
        ("0 headdriver 3 0", {"driver": "head", "coupling": 3, "settings": [], "load_type": None}, []),
        (
            "-1 2 3.BP.WH25 0",
            {"driver": "rear", "flipped": True, "offset": 0, "settings": ["bp", "wh25"]},
            [],
        ),
        ("0 passenger -7 20 Coal", {"coupling": 135, "load_amount": 20, "load_type": "coal"}, []),
        ("0.6 nobody 3 0 destination Kraków x", {"driver": None, "coupling": 0, "destination": "kraków"}, []),
        ("0.5 1 3.10 0", {"driver": "head", "coupling": 3, "settings": ["10"]}, []),
        ("0 nobody 3,BP 0", {"coupling": 3}, ["bad-number"]),
        ("0 p 3 0", {"driver": "passenger"}, []),
        ("0 headriver 3 0", {"driver": None}, ["unknown-value"]),
    ],
)
def test_vehicle_in_a_trainset(read, body, fields, codes):
    vehicle = f"node -1 0 v dynamic PKP Red Car {body} enddynamic"
    assignment = 'assignment en "Drive North" pl Jedź en Again endassignment'
    scene = read(f"{track('t')} FirstInit trainset Plan t 50 0.1 {assignment} {vehicle} endtrainset", FIZ)
    fixed = {"folder": "pkp", "skin": "red", "vehicle_type": "car", "track_name": None, "length": 10}
    assert (scene["dynamic:v"], scene.codes) == (near(fixed | fields), codes)
    assert scene.only("trainset") == near(
        {"timetable": "plan", "track_name": "t", "offset": 50, "speed": 0.1, "vehicles": ["dynamic:v"]}
        | {"assignments": {"en": "Drive North", "pl": "jedź"}}
    )


def test_a_lone_vehicle(read):
    scene = read(track("t") + "node -1 0 v dynamic pkp red car t -30 headdriver 40 0 enddynamic", FIZ)
    assert scene["dynamic:v"] == near({"track_name": "t", "speed": 40, "position": [0, 0.18, 25]})
    assert (scene.all("trainset"), scene.codes) == ([], [])


@pytest.mark.parametrize(
    ("kind", "node"),
    [
        ("track", lambda x: track("n", f"{x} 0 0", f"{x} 0 9")),
        ("traction", lambda x: wire("n", f"{x} 0 0", f"{x} 0 9")),
        ("tractionpowersource", lambda x: power("n", x)),
        ("memcell", lambda x: cell("n").replace("idle", f"t{x}")),
        ("eventlauncher", lambda x: f"node -1 0 n eventlauncher {x} 0 0 1 none 0 none end\n"),
        ("sound", lambda x: f"node -1 0 n sound {x} 0 0 a endsound\n"),
    ],
)
def test_both_nodes_of_one_name_exist_and_the_last_has_it(read, kind, node):
    scene = read(node(1) + node(5))
    assert len(scene.all(kind)) == 2
    assert scene[f"{kind}:n"] == read(node(5))[f"{kind}:n"]
    assert scene.reports == [(2, "duplicate-name")]


def test_each_kind_has_its_own_names_and_equal_unnamed_nodes_get_ordinals(read):
    scene = read(track("n") + cell("n") + wire("n") + cell("none") * 2)
    first, second = (each["id"] for each in scene.all("memcell") if each["name"] is None)
    assert (second, len(scene.records), scene.codes) == (first + ".1", 5, [])
