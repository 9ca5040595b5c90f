import math

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderd.scene.records import pack
from loaderd.track import TrackGraph, TrackPosition, Traveller
from loaderd.track.records import Joint, Junction, Track
from tests.track.layouts import fork, graph_of, lines, ring, straight, total_length

fractions = st.floats(0.001, 0.999)


def along(graph, distance):
    traveller = Traveller(graph, "t0")
    assert traveller.move(distance) == 0
    return traveller


def assert_together(one, other):
    assert one.position == pytest.approx(other.position, abs=1e-6)
    assert sum(map(math.prod, zip(one.forward, other.forward, strict=True))) > 0.99


@given(lines(), fractions, fractions)
def test_moving_there_and_back_returns_to_the_start(graph, here, there):
    start = along(graph, here * total_length(graph))
    traveller, distance = start.copy(), (there - here) * total_length(graph)
    assert (traveller.move(distance), traveller.move(-distance)) == (0, 0)
    assert_together(traveller, start)


@given(lines(), fractions, fractions)
def test_two_moves_equal_one_move_of_their_sum(graph, first, last):
    traveller = along(graph, first * total_length(graph))
    traveller.move((last - first) * total_length(graph))
    assert_together(traveller, along(graph, last * total_length(graph)))


@given(lines(), st.floats(0, 0.99))
def test_a_short_move_covers_its_distance_the_way_that_the_traveller_faces(graph, fraction):
    traveller = along(graph, fraction * total_length(graph))
    before, forward = traveller.position, traveller.forward
    traveller.move(0.1)
    assert math.dist(before, traveller.position) == pytest.approx(0.1, abs=2e-4)
    assert traveller.position == pytest.approx(
        [p + 0.1 * f for p, f in zip(before, forward, strict=True)], abs=0.02
    )


@given(lines(), fractions)
def test_a_traveller_is_found_from_a_point_above_it(graph, fraction):
    x, y, z = along(graph, fraction * total_length(graph)).position
    assert Traveller.nearest(graph, (x, y, z)).position == pytest.approx((x, y, z), abs=1e-5)
    assert Traveller.nearest(graph, (x, y + 2, z)).position == pytest.approx((x, y, z), abs=0.2)
    assert Traveller.nearest(graph, (x, y + 2, z), within=1) is None


def test_the_index_finds_what_a_search_of_every_track_finds():
    ends = [((70.0 * n, 0, -9.0 * n), (70.0 * n + 1.13**n, 0, 1.12**n)) for n in range(-40, 70)]
    graph = graph_of(*(Track(id=str(n), paths=(straight(*pair),)) for n, pair in enumerate(ends)))
    for id, track in graph.tracks.items():
        for share in (0, 0.5, 1):
            point = Traveller(graph, id, 0, share * track.paths[0].length).position
            assert id in {piece.track for piece in graph.near(point, 0.01)}
    assert len(list(graph.near((-2100, 0, 270), 1))) < 10
    assert Traveller.nearest(graph, (-1e7, 0, 0), within=math.inf).track == "0"


def test_heading_and_pitch_follow_the_direction():
    traveller = Traveller(graph_of(Track(id="t", paths=(straight((0, 0, 0), (40, 30, 0)),))), "t", 0, 25)
    assert traveller.position == pytest.approx((20, 15, 0))
    assert (traveller.heading, traveller.pitch) == pytest.approx((math.pi / 2, math.asin(0.6)))
    traveller.reverse()
    assert (traveller.heading, traveller.pitch) == pytest.approx((-math.pi / 2, -math.asin(0.6)))


def test_a_dead_end_stops_a_move_and_says_what_is_left():
    traveller = Traveller(fork(), "trunk", 0, 90)
    assert traveller.move(125) == 15
    assert traveller.record() == TrackPosition("main", 0, 100, 1)
    assert traveller.move(-230) == -30
    assert traveller.record() == TrackPosition("trunk", 0, 0, 1)


def test_a_switch_leads_where_it_is_set_and_a_copy_of_the_graph_keeps_its_own():
    graph = fork()
    thrown = graph.copy()
    thrown.set_switch("points", 1)
    for each, position in ((graph, (0, 0, 110)), (thrown, (6, 0, 108))):
        traveller = Traveller(each, "trunk", 0, 90)
        traveller.move(20)
        assert traveller.position == pytest.approx(position)
    assert (graph.changed_switches(), thrown.changed_switches()) == ({}, {"points": 1})


@pytest.mark.parametrize(("force", "back_on"), [(False, "main"), (True, "side")])
def test_trailing_a_switch_sets_it_only_when_forced(force, back_on):
    traveller = Traveller(fork(), "side", 0, 10)
    traveller.move(-30, force_switches=force)
    assert traveller.record() == TrackPosition("trunk", 0, 80, 1)
    traveller.move(30)
    assert traveller.record() == TrackPosition(back_on, 0, 10, 1)


def test_a_traveller_stops_before_a_junction_that_leads_nowhere():
    graph = fork()
    graph.tracks["points"].paths[0].start_joins = None
    traveller = Traveller(graph, "side", 0, 10, -1)
    assert traveller.move(25) == 15
    assert traveller.record() == TrackPosition("side", 0, 0, -1)


def test_any_distance_round_a_loop_ends():
    traveller = Traveller(ring(100), "ring")
    assert traveller.move(2 * math.pi * 100 * 1e6 + 50) == 0
    assert traveller.distance == pytest.approx(50, abs=1e-4)
    assert traveller.move(-1e300) == 0


def test_a_loop_without_length_is_a_dead_end():
    at, into = (0, 0, 10), Joint("knot", 0, "start")
    graph = graph_of(
        Track(id="t", paths=(straight((0, 0, 0), at, end_joins=into),)),
        Junction(id="knot", paths=(straight(at, at, end_joins=into),), state=0),
    )
    assert Traveller(graph, "t").move(14) == 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: Traveller(graph, "main").move(math.nan), "cannot move"),
        (lambda graph: Traveller(graph, "main").move(math.inf), "cannot move"),
        (lambda graph: Traveller(graph, "main", 0, 101), "not on path"),
        (lambda graph: Traveller(graph, "main", 0, 1, 0), "direction"),
        (lambda graph: Traveller.nearest(graph, (math.nan, 0, 0)), "finite"),
        (lambda graph: graph.set_switch("main", 0), "not a switch"),
        (lambda graph: graph.set_switch("points", 2), "no path 2"),
    ],
)
def test_wrong_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(fork())


def test_received_records_give_the_same_graph():
    sent = [*fork(state=1).tracks.values(), *ring(50).tracks.values()]
    received = [msgspec.msgpack.decode(pack(track)) | {"extra": 1} for track in sent]
    graph = TrackGraph.from_records([*received, {"kind": "memcell", "id": "memcell:a"}])
    assert list(graph.tracks.values()) == sent
