"""Nodes, beams, masses and chunks, against values worked out from the game's rules."""

from array import array

import msgspec
import pytest
from pytest import approx

from loaderd.scene.chunks import MAX_BODY
from loaderd.truck import Truck
from tests.truck.helpers import EVERYTHING, FRAME, frame, linked, records


def ends(beams):
    return [beam.nodes for beam in beams]


def test_nodes_and_beams_come_in_the_games_order():
    vehicle = Truck.load(EVERYTHING).spawn("heavy")
    generators = ["cinecam", "wheels", "wheels2", "meshwheels", "meshwheels2", "flexbodywheels"]
    members = [
        "beams",
        "shocks",
        "shocks2",
        "shocks3",
        "commands2",
        "commands",
        "hydros",
        "triggers",
        "ropes",
    ]
    assert list(dict.fromkeys(node.section for node in vehicle.nodes)) == ["nodes", "nodes2", *generators]
    sections = list(dict.fromkeys(beam.section for beam in vehicle.beams))
    assert sections == ["nodes", *generators, *members, "ties", "animators"]
    assert [node.name for node in vehicle.nodes[10:13]] == ["mast", "boom", "weight"]
    assert [beam.nodes for beam in vehicle.beams if beam.section == "beams"][-2:] == [(8, 6), (12, 4)]


def test_wheels2():
    vehicle = frame("wheels2\n0.3, 0.5, 0, 4, 1, 0, 3, 0, 0, 2, 80, 900, 9, 500, 5, a b").spawn()
    rim, tyre = vehicle.nodes[4:12], vehicle.nodes[12:]
    assert [*rim[0].position, *rim[3].position] == approx([0, 0.3, 0, 0.3, 0, 1])
    assert [*tyre[0].position, *tyre[1].position] == approx(
        [0.35355, 0.35355, 0, 0.35355, 0.35355, 1], abs=1e-5
    )
    assert [rim[0].mass, tyre[0].mass, tyre[1].mass] == approx([5, 6.7, 3.3])
    assert len(vehicle.beams) == 100
    last = vehicle.beams[75:]
    assert ends(last[:11]) == [
        *((0, 10), (1, 11), (1, 10), (0, 11), (0, 10)),
        *((10, 11), (10, 4), (11, 5), (10, 5), (11, 4), (3, 10)),
    ]
    assert ends(last[11:]) == [
        *((18, 12), (18, 13), (19, 12), (19, 13), (18, 10), (18, 4), (19, 11)),
        *((19, 5), (18, 11), (18, 5), (19, 10), (19, 4), (0, 18), (1, 19)),
    ]
    assert [beam.spring for beam in last] == [900] * 11 + [500] * 14


def test_flexbodywheels():
    text = "set_beam_defaults 70, 7\nset_beam_defaults_scale 2, 2, 2, 2\nflexbodywheels\n"
    vehicle = frame(text + "0.5, 0.25, 0, 4, 0, 1, 3, 0, 0, 2, 80, 500, 5, 900, 9, l").spawn()
    assert [*vehicle.nodes[4].position, *vehicle.nodes[13].position] == approx([0, 0.25, 0, 0.5, 0, 1])
    assert {node.mass for node in vehicle.nodes[4:]} == {5}
    assert len(vehicle.beams) == 84
    first_ray = vehicle.beams[32:43]
    assert ends(first_ray) == [
        *((4, 12), (4, 19), (4, 18), (5, 12), (5, 13), (5, 19)),
        *((12, 13), (12, 14), (13, 15), (13, 14), (3, 12)),
    ]
    assert [(beam.spring, beam.damping) for beam in first_ray] == [(250, 5)] * 6 + [(70, 7)] * 4 + [(500, 5)]
    assert vehicle.beams[53].nodes == (3, 15)
    assert (vehicle.beams[76].nodes, vehicle.beams[76].parameters["short_bound"]) == ((0, 12), approx(0.525))


def test_hooks_ties_shocks_and_inertia():
    text = (
        "set_beam_defaults 100, 10, -1, 50\nset_beam_defaults_scale 2, 3, 1, 4\ndetacher_group 6\n"
        "4, 3, 4, 0, h\n"
        "set_inertia_defaults 7, 8\nties\n0, 2.5, 1, 0.3, 1\nshocks\n0, 2, 5, 6, 0.1, 0.2, 1.5\n"
        "hydros\n0, 1, 0.1, n, 1, 0\n0, 1, 0.1, n, 1, 2\nbeams\n0, 1, rs, 0"
    )
    hook, support, shock, half_given, given, tie = frame(text).spawn().beams
    assert (hook.nodes, hook.spring, hook.strength, hook.length) == ((4, 0), 200, 20_000, 0.4)
    assert (hook.damping, hook.detacher_group) == (approx(3), 6)
    assert (support.options, support.parameters) == ("s", {"break_limit": 4})
    assert (shock.length, shock.strength, tie.nodes, tie.length) == (1.5, 200, (0, 1), 2.5)
    assert [beam.parameters["start_delay"] for beam in (half_given, given)] == [7, 1]


@pytest.mark.parametrize(
    ("more", "masses"),
    [
        ("minimass\n1", [200, 100, 100, 1, 30, 30, 8]),
        ("", [200, 100, 100, 50, 50, 50, 50]),
        ("minimass\n40, l", [200, 100, 100, 40, 30, 30, 8]),
        ("minimass\n1\nset_default_minimass 6\nnodes\n7, 9, 9, 9", [200, 100, 100, 1, 30, 30, 8, 6]),
    ],
)
def test_mass_is_shared_by_beam_length_and_raised_to_the_minimum(more, masses):
    text = "4, 0, 0, 2, l\n5, 0, 0, 3, l\n6, 0, 0, 4, l, 8\nglobals\n400, 60\nbeams\n0, 1\n0, 2\n"
    assert frame(text + more).spawn().masses == approx(masses)


def test_records_carry_groups_and_presets_and_can_be_located():
    scene = linked(EVERYTHING.read_bytes())
    lines = EVERYTHING.read_text().splitlines()
    beam = next(each for each in records(scene, "beam") if each["material"] == "rope")
    assert beam["groups"] == ["crane"]
    assert f"preset:{beam['preset']}" in scene.infrastructure.records
    assert lines[scene.locate_record(beam["id"]).line - 1] == "boom, 28"
    assert lines[scene.locate_record("node:mast").line - 1] == "mast, 1, 3, 0"
    assert all(scene.locate_record(record["id"]) for record in records(scene))
    assert scene.locate_record("node:nothing") is None
    assert [each["nodes"] for each in records(scene, "camerarail")] == [[0, 2], [4, 6]]
    assert [each["dry_mass"] for each in records(linked(EVERYTHING.read_bytes(), "heavy"), "globals")] == [
        2000
    ]


def column(chunk, name):
    head = msgspec.msgpack.decode(chunk.head)
    layout = head["columns"][name]
    assert layout["offset"] % 16 == 0
    data = chunk.body[layout["offset"] :][: 4 * layout["width"] * head["count"]]
    return list(array("f" if layout["type"] == "f4" else "I", data))


def test_the_visual_pass():
    scene = linked(
        FRAME + "props\n0, 2, 3, 0.5, 0.25, -2, 0, 0, 0, seat.mesh\nprop_camera_mode -1\n"
        "flexbodies\n0, 2, 3, 0, 0, 0, 0, 0, 0, a.mesh\nforset 2-3\nforset 0, 3\n"
        "submesh\ntexcoords\n2, 0.5, 1\ncab\n0, 2, 3\nbackmesh\n"
    )
    assert {record["kind"] for record in records(scene)} == {"truck", "preset", "node"}
    flexbodies, props, triangles = scene.visuals().chunks
    assert (props.origin, column(props, "position")) == ((500, 0, 500), [-499.5, 0.25, -498])
    assert msgspec.msgpack.decode(props.head)["items"][0]["camera"] == -1
    assert msgspec.msgpack.decode(flexbodies.head)["items"][0]["forset"] == [2, 3, 0]
    assert column(triangles, "node") == [0, 2, 3, 3, 2, 0]
    assert column(triangles, "normal")[2::9] == [1, -1]
    assert column(triangles, "uv")[:4] == [0, 0, 0.5, 1]
    assert [scene.locate_row(props.key, 0).line, scene.locate_row(triangles.key, 5).line] == [8, 18]
    assert scene.locate_row(triangles.key, 6) is None


def test_a_huge_submesh_is_split_into_chunks_that_fit_a_frame():
    chunks = linked(FRAME + "submesh\nbackmesh\ncab\n" + "0, 2, 3\n" * 20_000).visuals().chunks
    assert sum(msgspec.msgpack.decode(chunk.head)["count"] for chunk in chunks) == 120_000
    assert sum(len(chunk.body) for chunk in chunks) > MAX_BODY > max(len(chunk.body) for chunk in chunks)
