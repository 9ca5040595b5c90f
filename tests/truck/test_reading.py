"""Rows, presets, references and diagnostics, as a load gives them."""

import pytest

from loaderd.truck import BeamPreset, InertiaPreset, LoadError, NodePreset, Truck, rows
from tests.truck.helpers import EVERYTHING, EXAMPLE, FRAME, frame, linked, records, reports, vehicle

WHEEL = "0.5, 0, {rays}, 0, 1, 9999, 0, 0, 2, 80, 5000, 50, face band\n"


def test_irregular_rows_have_typed_fields():
    truck = Truck.load(EVERYTHING)
    node = truck.rows(rows.Node)
    (hook,), (brakes,) = truck.rows(rows.Hook), truck.rows(rows.AntiLockBrakes)
    assert (hook.range, hook.hook_group, hook.auto_lock, hook.visible, hook.timer) == (0.2, 3, True, True, 5)
    assert (brakes.pulse, brakes.on, brakes.no_dash, brakes.no_toggle) == (20, False, True, False)
    slide = truck.rows(rows.SlideNode)[0]
    assert (slide.rail, slide.spring, slide.tolerance) == ((node[0], node[2], node[4]), 9000, 0.1)
    assert truck.rows(rows.Engine)[0].forward_ratios == (3, 2, 1)
    assert truck.rows(rows.Axle)[1].wheel2 == (node[8], node[9])
    dashboard, beacon, _ = truck.rows(rows.Prop)
    assert (dashboard.wheel_offset, dashboard.wheel_angle) == ((0.1, 0.2, 0.3), 120)
    assert beacon.beacon_colour == (1, 0, 0)
    glass = truck.rows(rows.ManagedMaterial)[1]
    assert (glass.damaged, glass.specular, glass.presets.material.double_sided) == ("", "glass_s.dds", True)
    assert [row.text for row in truck.rows(rows.Description)] == ["Two lines,", "of text; with: separators."]
    assert truck.rows(rows.Forvert)[0].vertices == ((3, 3), (5, 8))


def test_positions_count_in_spawn_order():
    truck = Truck.load(EVERYTHING)

    def one(kind, index=0):
        return truck.rows(kind)[index]

    flares = [binding.flare for binding in truck.rows(rows.MaterialFlareBinding)]
    assert flares == [one(rows.Flare2), one(rows.Flare3), one(rows.Flare, 2)]
    assert [row.wheel for row in truck.rows(rows.WheelDetacher)] == [
        one(rows.Wheel2),
        one(rows.FlexbodyWheel),
    ]
    assert (one(rows.InterAxle).axle_a, one(rows.InterAxle).axle_b) == (one(rows.Axle, 1), one(rows.Axle))
    assert (one(rows.PropCameraMode).camera, one(rows.FlexbodyCameraMode).camera) == (
        one(rows.Cinecam, 1),
        -1,
    )
    assert (one(rows.Animator).rpm, one(rows.Animation).throttle) == (
        one(rows.Pistonprop),
        one(rows.Turbojet),
    )
    # 11 is a spawn index in animators, and 12 a file index in beams.
    assert one(rows.Animator).b is one(rows.NamedNode, 1)
    assert one(rows.Beam, 3).b == rows.WheelNode(one(rows.FlexbodyWheel), ring=0, ray=1, side=0)


@pytest.mark.parametrize(
    ("line", "members"),
    [
        ("forset1-2,3", [1, 2, 3]),
        ("forset 2, 3,", [2, 3, 0]),
        ("forset 2 3", [2]),
        ("forset 2,,3", [2, 3, 0]),
        ("forset", [0]),
        ("forset|2, 3", [0, 3]),
        ("forsets 1-3", [0, 1, 2, 3]),
        ("forset 3-1", []),
        ("forset 2-4000000000, 99", [2, 3]),
    ],
)
def test_forset(line, members):
    truck = frame(f"flexbodies\n0, 1, 2, 0, 0, 0, 0, 0, 0, a.mesh\n{line}\n")
    assert [node.number for node in truck.rows(rows.Forset)[0].nodes] == members


def test_presets_follow_the_directives_across_sections_and_modules():
    truck = frame(
        "set_beam_defaults_scale 2, 1, 1, 1\nsection 0 a\nset_beam_defaults 5, 6\nend_section\n"
        "set_node_defaults 3, 2, 2, 2, m\nset_node_defaults -1, 4\n"
        "set_inertia_defaults 1, 2, f, g\nset_inertia_defaults 3\nhydros\n0, 1, 0.1\n"
    )
    presets = truck.rows(rows.Hydro)[0].presets
    assert presets.beam == BeamPreset(spring=5, damping=6, spring_scale=2)
    assert presets.node == NodePreset(friction=4, options="m")
    assert presets.inertia == InertiaPreset(3, 0, "f", "g")
    assert truck.rows(rows.Node)[0].presets.beam.name == "beam-default"


def test_a_presets_name_depends_on_its_values_alone():
    assert frame("set_beam_defaults 1e3\nbeams\n0, 1").presets(BeamPreset)[0].name == "beam-7f3d3579"
    assert BeamPreset(spring=1000).name == "beam-7f3d3579" != BeamPreset(spring=1001).name


def test_a_group_lasts_until_the_next_group_or_section():
    truck = frame(
        "beams\n;grp: a , b\n0, 1\nset_beam_defaults 5\n0, 2\n;grp:\n0, 3\n;grp:c\n1, 2\nropes\n1, 3"
    )
    assert [row.groups for row in truck.rows(rows.Member)] == [("a", "b"), ("a", "b"), (), ("c",), ()]


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        ("beams\n0, 9", "truck-unknown-node", 8, "uses node 0"),
        ("nodes2\nmast, 0, 2, 0\nbeams\n1, mats", "truck-unknown-node", 10, "did you mean 'mast'"),
        ("nodes2\nmast, 0, 2, 0\nbeams\n1, MAST", "truck-unknown-node", 10, "did you mean 'mast'"),
        ("beams\n0, 1 ;rear", "truck-comment-read", 8, "sets options to 'r'"),
        ("set_beam_defaults 1, 2 ;soft", "truck-comment-read", 7, "sets deform to 0"),
        ("beams\n1 ;2", "truck-comment-read", 8, "short row"),
        ("beams\n0, 1\nshoks", "truck-misspelt-keyword", 9, "row of beams; did you mean 'shocks'"),
        ("fixes\n0\ncontactors", "truck-misspelt-keyword", 9, "did you mean 'contacters'"),
        ("beams ;frame", "truck-misspelt-keyword", 7, "must stand alone"),
        ("end\nbeems", "truck-misspelt-keyword", 8, "ignores it"),
        ("shocks\n0, 1, 5", "truck-short-row", 8, "needs 7 fields and has 3"),
        ("flares\n0, 1, 2, 0, 0\nmaterialflarebindings\n1, a", "truck-bad-position", 10, "from 0 to 0"),
        ("axles\nw1(0 1), w2(2 3)\ninteraxles\n1, 2, d(l)", "truck-bad-position", 10, "no axle 2"),
        ("axles\nw1(0 1), w2(2 3)\ntransfercase\n0, -1", "truck-bad-position", 10, "no axle 0"),
        ("section 0 a\nwheeldetachers\n0, 1", "truck-bad-position", 9, "there are none"),
        ("5, 0, 0, 0", "truck-misnumbered-node", 7, "number 4"),
        ("4, 0, 1e30, 0", "truck-far-node", 7, "origin"),
        ("4, 0, nan, 0", "truck-bad-number", 7, "'nan'"),
        ("4, 0, inf, 0", "truck-bad-number", 7, "may misread"),
        ("flares3\n0, 1, 2, 0, 0", "truck-short-row", 8, "past its end"),
        ("interaxles\n1, 2", "truck-short-row", 8, "past its end"),
        ("TractionControl 1, 1, 1, 1, mode: off, ", "truck-unknown-option", 7, "blank after a comma"),
        ("axles\nw1(0 1), w2(2 3) d(s)", "truck-unknown-option", 8, "no comma"),
        ("videocamera\n0 1 2 -1 -1 0 0 0 0 0 0 9 9 9 1 9 5 0 m", "truck-unknown-option", 8, "role 5"),
        ("soundsources2\n0, 0, hum", "truck-bad-position", 8, "no view"),
        ("set_beam_defaults 1e999", "truck-bad-number", 7, "infinite"),
        ("4, 0, 0, 0, Q", "truck-unknown-option", 7, "'Q'"),
        ("4, 0, 0, 0, n, 50", "truck-unknown-option", 7, "load weight"),
        ("nodes2\na, 0, 0, 0\na, 1, 1, 1", "truck-duplicate-node", 9, "'a'"),
        ("nodes2\na, 0, 0, 0\nnodes\n5, 1, 1, 1", "truck-node-order", 10, "after named"),
        ("section 0 a\nnodes\n4, 1, 1, 1\nend_section\nbeams\n0, 4", "truck-node-not-spawned", 12, "line 9"),
        ("wheels\n" + WHEEL.format(rays=0), "truck-bad-rays", 8, "0 rays"),
        ("wheels\n" + WHEEL.format(rays=3).replace("0, 1,", "1, 1,"), "truck-bad-wheel", 8, "apart"),
        ("commands\n0, 1, 1, 1, 1, 1, 99", "truck-rejected-row", 8, "key 99"),
        ("engine\n1, 2, 3, 4, 5, 6, -1", "truck-bad-row", 8, "no forward gear"),
        ("cab\n0, 1, 2", "truck-no-owner", 8, "follows no submesh"),
        ("flexbodies\n0, 1, 2, 0, 0, 0, 0, 0, 0, a", "truck-no-forset", 8, "not shown"),
        ("flexbodies\n0, 1, 2, 0, 0, 0, 0, 0, 0, a\nforset 0-9", "truck-forset-range", 9, "node 9"),
        ("hooks\n0", "truck-no-hook", 8, "option h"),
        ("axles\nw1(0 1), w2(2 3)", "truck-no-wheel", 8, "no wheel"),
        ("beams\n1, 1", "truck-zero-length", 8, "same node"),
        ("end\n0, 1", "truck-ignored-line", 8, "no section"),
        ("description\nengine\n", "truck-keyword-in-text", 8, "engine"),
        ("rigidifiers", "truck-obsolete-keyword", 7, "obsolete"),
        ("section 0 a b", "truck-shared-section", 7, "only 'a'"),
        ("fixes\n0" + " " * 2000, "truck-long-line", 8, "1,999"),
    ],
)
def test_mistakes_are_reported_with_their_cause(text, code, line, words):
    assert any(each[:2] == (code, line) and words in each[2] for each in reports(FRAME + text)), reports(
        FRAME + text
    )


@pytest.mark.parametrize(
    "text",
    [
        "beams\n0, 1, i ;rear\n0, 2 ;ok\n1, 2;x\n-1, 3,",
        "4, 0, 0, 0, n ;no weight",
        "flares\n0, 1, 2, 0, 0, b ;brake",
        "cinecam\n0, 0, 0, 0, 1, 2, 3, 0, 1, 2, 3, 8000, 800 ;driver",
        "AntiLockBrakes 5, 10, 100, mode: OFF ;starts off",
        "nodes2\nshock, 0, 2, 0\nfixes\nshock\nbeams\nshock, 0",
        "commands\n0, 1, 1, 0.5, 1.5, 1, 2, n, up, 1, 1, /, /, 0",
        "section 0 a\nflares\n0, 1, 2, 0, 0\nmaterialflarebindings\n0, lamp",
    ],
)
def test_harmless_lines_are_not_reported(text):
    assert [each for each in reports(FRAME + text) if each[0] != "truck-loose-node"] == []


def test_the_example_is_clean_and_canonical():
    assert reports(EXAMPLE.read_bytes()) == []
    assert Truck.load(EXAMPLE).formatted() == EXAMPLE.read_bytes()


def test_the_root_may_count_on_into_a_module():
    text = FRAME + "materialflarebindings\n0, lamp\nsection 0 lit\nflares\n0, 1, 2, 0, 0\n"
    assert records(linked(text, "lit"), "materialflarebindings")[0]["flare"] == 0
    assert records(linked(text), "materialflarebindings")[0]["flare"] is None


@pytest.mark.parametrize(
    ("save", "warned"),
    [
        (lambda text: text.replace("\n", "\r\n").encode(), False),
        (lambda text: text.replace("\n", "\r\r\n").encode(), False),
        (lambda text: text.replace("\n", "\r").encode(), True),
        (lambda text: text.replace("\n", " \t\n\n").rstrip().encode(), False),
        (lambda text: text.replace("beams", "BEAMS").replace("set_beam", "Set_Beam").encode(), False),
        (lambda text: text.encode("utf-8-sig"), False),
        (lambda text: f";first\n{text}".encode("utf-8-sig"), True),
        (lambda text: text.encode("utf-16"), True),
        (lambda text: f"\ufeff{text}".encode("utf-16-be"), True),
        (lambda text: f"{text};Citroën".encode("cp1252"), False),
    ],
)
def test_however_it_was_saved_a_file_gives_the_same_vehicle_and_the_same_bytes(save, warned):
    data = save(EXAMPLE.read_text())
    assert vehicle(data) == vehicle(EXAMPLE.read_bytes())
    assert [code for code, *_ in reports(data)] == ["truck-encoding"] * warned
    assert Truck.from_bytes(data).to_bytes() == data


def test_a_title_that_is_not_utf8_reads_as_in_the_game():
    scene = linked("Citroën\nnodes\n0, 0, 0, 0".encode("cp1252"))
    assert records(scene, "truck")[0]["name"] == "Citro?n"
    assert [each.code for each in scene.infrastructure.diagnostics] == ["truck-encoding"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("wheels\n" + WHEEL.format(rays=2_000_000_000), "500 rays"),
        ("wheels\n" + WHEEL.format(rays=500) * 200, "beams"),
        (
            "wheels\n"
            + WHEEL.format(rays=500) * 20
            + "flexbodies\n0 1 2 0 0 0 0 0 0 a\nforset "
            + "0-99999," * 99,
            "forset",
        ),
        ("".join(f"section 0 m{n}\n" for n in range(300)), "256 modules"),
        (
            "".join(f"sectionconfig 0 m{n}\n" for n in range(250)) + "wheels\n" + WHEEL.format(rays=500) * 20,
            "each",
        ),
        (";grp:" + "g" * 1000, "name"),
        ("set_beam_defaults 1 1 1 1 1 " + "m" * 1000, "name"),
        ("x" * 30_000, "characters in a line"),
        ("\n" * 300_000, "lines"),
        (" " * (9 << 20), "bytes"),
    ],
    ids=lambda value: value[:12].strip(),
)
def test_a_file_past_a_limit_is_refused(text, words):
    with pytest.raises(LoadError, match=words) as caught:
        linked(FRAME + text)
    assert caught.value.code == "limit"


def test_an_unknown_module_is_refused_with_the_known_ones():
    with pytest.raises(LoadError, match="did you mean 'heavy'") as caught:
        linked(EVERYTHING.read_bytes(), "haevy")
    assert caught.value.code == "bad_request"
