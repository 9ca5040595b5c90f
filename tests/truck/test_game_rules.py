"""The game's fallbacks, its ways of matching words and the rows that it drops, as its source has them."""

import pytest

from loaderd.truck import EditError, rows
from tests.truck.helpers import FRAME, frame, linked, records, reports, saved

AXLES = "axles\nw1(0 1), w2(2 3)\nw1(0 2), w2(1 3)\n"
ENGINE = "engine\n1, 2, 3, 4, 5, 6, 7\n"
JETS = "turbojets\n" + "0, 1, 2, 0, 1, 1, 1, 1, 1\n" * 2
PROP = "props\n0, 1, 2, 0, 0, 0, 0, 0, 0, a.mesh\n"
WING = "wings\n0, 1, 2, 3, 0, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0"
ROTATOR = "rotators\n0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 0.1, 1, 2"


def dumped(text, kind, module=None):
    """Return the records or items of a kind, with a beam's parameters among its fields."""
    scene = linked(FRAME + text, module)
    found = [*records(scene, kind), *(item for item in scene.visual_nodes() if item["kind"] == kind)]
    return [each | (each.get("parameters") or {}) if kind == "beam" else each for each in found]


@pytest.mark.parametrize(
    ("text", "kind", "wanted"),
    [
        (
            "AntiLockBrakes 5, 9.9, 2, MODE: offline & NoDash!",
            "antilockbrakes",
            {"on": False, "no_dash": True},
        ),
        ("AntiLockBrakes 5, 9.9", "antilockbrakes", {"min_speed": 9}),
        ("AntiLockBrakes 5, 9, 2, mode: off & nodash, ", "antilockbrakes", {"on": True, "no_dash": False}),
        ("AntiLockBrakes 5, 9, 2, mode: off,", "antilockbrakes", {"on": False}),
        ("TractionControl 5, 1, 1, 1, off", "tractioncontrol", {"on": True}),
        ("TractionControl 5, 1, 1, 1, mode: off ;note: x", "tractioncontrol", {"on": True}),
        ("TractionControl: 5, 1", "tractioncontrol", {"force": 0}),
        ("axles\nd(l), ,w2(2 3),d(vs), w1(0 1), ;rear", "axles", {"differentials": "lvs", "wheel1": [0, 1]}),
        ("axles\nw1(0 1), w2(2 3) d(s)", "axles", {"differentials": "ol"}),
        (AXLES + "interaxles\n1, 2, ;locked", "interaxles", {"differentials": "l"}),
        (AXLES + "transfercase\n2, 0", "transfercase", {"axle_a": 1, "axle_b": None}),
        (AXLES + "transfercase\n1, 2\n2, 2", "transfercase", {"axle_a": 0, "axle_b": 1}),
        ("axles\nd(o)\nw1(0 1), w2(2 3)", "axles", {"index": 0, "wheel2": [2, 3]}),
        ("cinecam\n0 0 0 0 1 2 3 0 1 2 3 8000 800 -5", "cinecam", {"mass": 20}),
        ("triggers\n0, 1, 1, 1, 1, 2, i, 0", "beam", {"timer": 1}),
        ("commands\n0, 1, 1, 1, 1, -1, 2, ipco", "beam", {"contract_key": -1, "options": "ip"}),
        ("commands\n0, 1, 1, 1, 1, 1, 2, cop", "beam", {"options": "cp"}),
        (
            "commands\n0 1 1 1 1 1 2 n a 1 1 / - 1 On off",
            "beam",
            {"needs_engine": True, "plays_sound": False},
        ),
        ("hydros\n0, 1, 1, n, 1, 1, /, -", "beam", {"start_function": "", "stop_function": ""}),
        (f"set_inertia_defaults 3, 4\n{ROTATOR}, 1, 0", "rotators", {"start_delay": 3, "stop_delay": 4}),
        ("set_inertia_defaults 3\nanimators\n0, 1, 1, flap", "beam", {"start_delay": 0}),
        (
            "animators\n0, 1, 1, flap | longlimits: 2 | shortlimit:",
            "beam",
            {"long_limit": 2, "short_limit": None},
        ),
        (JETS + "animators\n0, 1, 1, throttle1 | rpm2", "beam", {"throttle": 1, "rpm": 1}),
        ("ropes\n0, 1 ;winch", "beam", {"options": ""}),
        ("minimass\n5 ;low", "minimass", {"options": ""}),
        ("ropables\n0, 1, 2", "ropables", {"multilock": 0}),
        ("4, 1, 1, 1, h\nhooks\n4, autolock", "hooks", {"hook_group": -2}),
        ("4, 1, 1, 1, h\nhooks\n4, autolock, hgroup, 3", "hooks", {"hook_group": 3}),
        ("slidenodes\n3, 0, 1,\tS5", "slidenodes", {"rail": [0, 1, 0], "spring": None}),
        ("set_collision_range -1", "set_collision_range", {"distance": 0.02}),
        ("set_skeleton_settings -1, -1", "set_skeleton_settings", {"range": 150, "thickness": 0.01}),
        ("soundsources2\n0, -7, hum", "soundsources2", {"camera": -2}),
        ("turboprops\n0, 1, 2, 3, -1.0, -1.5, 9, foil", "turboprops", {"tip3": None, "tip4": 1}),
        ("submesh_groundmodel ice\nsubmesh_groundmodel mud", "submesh_groundmodel", {"model": "ice"}),
        ("globals\n1, 1, paint\n2, 2", "globals", {"dry_mass": 2, "material": "paint"}),
        ("extcamera node 2\nextcamera node", "extcamera", {"node": 2}),
        ("fusedrag\n0, 1, 5\n0, 1, 6", "fusedrag", {"width": 6}),
        (ENGINE + "torquecurve\ndiesel\n0, 1\ngas\n9, 1", "torquecurve", {"model": "gas"}),
        ("managedmaterials\na mesh_standard x\na mesh_standard y", "managedmaterials", {"diffuse": "x"}),
        ("camerarail\ncamerarail\n1", "camerarail", {"nodes": [1], "index": 0}),
        ("beams\nauthor \n0, 1", "beam", {"nodes": [0, 1]}),
        ("flares\n0, 1, 2, 0, 0, u, one", "flare", {"control": 0}),
        ("flares\n0, 1, 2, 0, 0, b ;brake", "flare", {"control": -1}),
        ("flares3\n0, 1, 2, 0, 0, 0, u, 999, 99999", "flare", {"blink_ms": 99999}),
        ("props\n0 1 2 0 0 0 0 0 0 leftmirror-dashboard.mesh x", "prop", {"wheel_mesh": "dirwheel.mesh"}),
    ],
)
def test_the_one_record_has_the_games_values(text, kind, wanted):
    (record,) = dumped(text, kind)
    assert {name: record[name] for name in wanted} == wanted


@pytest.mark.parametrize(
    ("text", "kind", "cause"),
    [
        ("commands\n0, 1, 1, 1, 1, 0, 2", "beam", "key 0"),
        ("triggers\n0, 1, 1, 1, -1, 2", "beam", "key -1"),
        ("triggers\n0, 1, 1, 1, 1, -1, B", "beam", "negative"),
        ("triggers\n0, 1, 1, 1, 0, 0, Es", "beam", "option E"),
        ("flares\n0, 1, 2, 0, 0, u, 501", "flare", "control 501"),
        ("axles\nw1(0 1), d(l)", "axles", "w1 and w2"),
        ("axles\nw1( 0 1), w2(2 3)", "axles", "not like"),
        ("axles\nw1(0 1), w2(2 3) ;rear, locked", "axles", "because of"),
        (AXLES + "interaxles\n1, 1, d(l)", "interaxles", "itself"),
        (AXLES + "transfercase\n2, 1\ninteraxles\n1, 2, d(l)", "interaxles", "transfer case"),
        (AXLES + "transfercase\n1, -1, 0", "transfercase", "neither"),
        (WING, "wings", "airfoil"),
        ("customdashboardinputs\nwinch, Bool", "customdashboardinputs", "type"),
        ("engoption\n1", "engoption", "no engine"),
        ("engturbo\n1, 1, 1, 1", "engturbo", "no engine"),
        ("torquecurve\ngas", "torquecurve", "no engine"),
        ("hooks\n1", "hooks", "option h"),
        ("slidenodes\n1, G7", "slidenodes", "rail group 7"),
        ("slidenodes\n3\t0\t1", "slidenodes", "needs a rail"),
    ],
)
def test_a_row_that_the_game_drops_is_left_out_and_reported(text, kind, cause):
    assert dumped(text, kind) == []
    last_line = len((FRAME + text).splitlines())
    assert any(line == last_line and cause in message for _, line, message in reports(FRAME + text))


@pytest.mark.parametrize("options", ["-5, -5, h", "0, 0, B", "0, 0, E", "84, -1"])
def test_triggers_that_the_game_keeps(options):
    assert len(dumped(f"triggers\n0, 1, 1, 1, {options}", "beam")) == 1


def test_a_modules_torque_curve_replaces_the_roots():
    text = ENGINE + "torquecurve\ngas\nsection 0 a\ntorquecurve\n0, 1\n9, 1\nsection 0 b"
    assert [point["rpm"] for point in dumped(text, "torquecurve", "a")] == [0, 9]
    assert [point["model"] for point in dumped(text, "torquecurve", "b")] == ["gas"]


@pytest.mark.parametrize(
    ("items", "wanted"),
    [
        ("source: throttle2 | tacho", {"throttle": 1, "sources": ("tacho",)}),
        ("source: tacho | throttle2 | gear3", {"throttle": None, "sources": ("tacho",)}),
        ("source: rpm1, source: gear3 | tacko", {"rpm": 0, "sources": ("gear3",)}),
        ("source: throttleboat", {"throttle": None, "sources": ("throttleboat",)}),
        ("source: event, event: truck_horn", {"event": "TRUCK_HORN"}),
        ("mode: x-offset | noflip, source: a: b", {"modes": ("x-offset",), "sources": (), "flags": ()}),
    ],
)
def test_an_animation(items, wanted):
    (prop,) = dumped(f"{JETS}{PROP}add_animation 1, 0, 0, {items}", "prop")
    assert {name: prop["animations"][0][name] for name in wanted} == wanted


def test_a_numbered_source_is_written_where_the_game_reads_it():
    truck = frame(JETS + PROP)
    (prop,), (first, second) = truck.rows(rows.Prop), truck.rows(rows.Turbojet)
    animation = truck.add(rows.Animation(1, 0, 0, sources=("tacho", "gear2"), rpm=second, owner=prop))
    assert saved(truck).endswith("add_animation 1, 0, 0, source: rpm2 | tacho, source: gear2\n")
    animation.throttle = first
    with pytest.raises(EditError, match="throttle"):
        saved(truck)


def test_forvert_takes_every_number_after_verts():
    truck = frame("flexbodies\n0 1 2 0 0 0 0 0 0 a\nforvert 0 1 2 verts:3 - 5 and 9\nforvert 0 1 2 verts 3")
    assert [row.vertices for row in truck.rows(rows.Forvert)] == [((3, 5), (9, 9))]


def test_a_value_that_the_game_replaces_can_be_set_and_saved():
    truck = frame("cinecam\n0, 0, 0, 0, 1, 2, 3, 0, 1, 2, 3, 1, 1, 5\n")
    truck.rows(rows.Cinecam)[0].mass = 0
    assert truck.spawn().nodes[4].mass == 20
    assert saved(truck).endswith("1, 1, 20\n")


def test_generated_nodes_that_ignore_their_presets():
    vehicle = frame(
        "set_node_defaults -1, 0.3\nset_beam_defaults 1, 1, 1, 1, 1, m, 0.5\n"
        "cinecam\n0 0 0 0 1 2 3 0 1 2 3\nwheels2\n0.3 0.5 0 1 0 1 9999 0 0 2 80 900 9 500 5 a b"
    ).spawn()
    assert [node.friction for node in vehicle.nodes[4:]] == [1, 0.3, 0.3, 2, 2]
    assert {beam.section: beam.plastic for beam in vehicle.beams} == {"cinecam": 0.5, "wheels2": 0}


def test_a_node_with_its_presets_weight_still_thins_the_load():
    text = "4, 1, 1, 1, l\nset_node_defaults 7\n5, 2, 2, 2, l\nglobals\n0, 100\nminimass\n0"
    assert frame(text).spawn().masses[4:] == [50, 7]
