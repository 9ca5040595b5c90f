"""What a move passed, and how track leans."""

import math
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderd.track import Car, Train, Traveller
from loaderd.track.records import Bezier, Dynamic, Track, TrackPath
from loaderd.track.train import placed
from tests.track.layouts import fork, graph_of, lines, ring

VAN = Car(10, 6)


def story(trip):
    return [(each.kind, each.track, each.direction, round(each.after, 6)) for each in trip.passages]


def test_a_traveller_lists_each_joint():
    trip = Traveller(fork(), "side", 0, 30).travel(-200, force_switches=True)
    assert (trip.moved, trip.left) == (-130, -70)
    assert [each[:2] for each in story(trip)] == [
        *(("left", "side"), ("forced", "points"), ("entered", "points")),
        *(("left", "points"), ("entered", "trunk")),
    ]


def test_a_train_enters_with_one_end_and_leaves_with_the_other():
    graph = fork(1)
    train = Train(Traveller(graph, "trunk", 0, 70), [VAN, VAN])
    assert story(train.travel(15)) == [("entered", "points", 1, 10), ("entered", "side", 1, 10)]
    assert train.occupied == ["side", "points", "trunk"]
    assert (graph.throw_switch("points", 0), graph.throw_switch("points", 1)) == (False, True)
    assert story(train.travel(50)) == [("left", "trunk", 1, 15), ("left", "points", 1, 15)]
    assert graph.throw_switch("points", 0)
    assert story(train.travel(-500)) == [
        *(("forced", "points", -1, 35), ("entered", "points", -1, 35), ("entered", "trunk", -1, 35)),
        *(("left", "side", -1, 55), ("left", "points", -1, 55)),
    ]
    assert (graph.switch_state("points"), train.occupied) == (1, ["trunk"])


def test_a_train_can_be_saved_with_its_graph():
    train = pickle.loads(pickle.dumps(Train(Traveller(fork(), "trunk", 0, 95), [VAN])))
    assert not train.rear.graph.throw_switch("points", 1)


def test_every_lap_is_listed():
    train = Train(Traveller(ring(100 / (2 * math.pi)), "ring", 0, 5), [VAN])
    assert [each.kind for each in train.travel(5000).passages] == ["entered", "left"] * 50
    with pytest.raises(ValueError, match="at most"):
        train.travel(1e12)


@given(st.one_of(lines(), st.builds(fork)), st.data())
def test_the_passages_always_add_up_to_what_is_occupied(graph, data):
    """Whole tens of metres stop the train exactly on the fork's joints."""
    train = Train(Traveller(graph, next(iter(graph.tracks))), [Car(10, 6.1), Car(10, 3.3)], -1e-7)
    steps = st.one_of(st.integers(-12, 12).map(lambda tens: 10.0 * tens), st.floats(-500, 500))
    occupied = train.occupied
    for step in data.draw(st.lists(steps, max_size=12)):
        for each in train.travel(step).passages:
            if each.kind == "entered":
                occupied.insert(0 if step > 0 else len(occupied), each.track)
            else:
                assert occupied.pop(-1 if step > 0 else 0) == each.track
        assert occupied == train.occupied
        assert (occupied[0], occupied[-1]) == (train.front.track, train.rear.track)


@pytest.mark.parametrize(("direction", "flipped", "nose"), [(1, False, 1), (-1, False, 1), (1, True, -1)])
def test_a_positive_roll_leans_right_whichever_way_a_car_faces(direction, flipped, nose):
    """The track runs along +z, so its right is -x."""
    points = (0, 0, 0), (0, 0, 30), (0, 0, 60), (0, 0, 90)
    graph = graph_of(Track(id="t", paths=(TrackPath(points[0], points[3], 90, Bezier(points, (0, 12), 0)),)))
    up = -math.sin(math.radians(6)), math.cos(math.radians(6)), 0
    middle = Traveller(graph, "t", 0, 45, direction)
    assert [*map(pytest.approx, graph.sample("t", 0, 45))] == [(0, 0, 45), (0, 0, 1), up]
    assert (middle.up, middle.roll) == (pytest.approx(up), pytest.approx(math.radians(6) * direction))
    (pose,) = Train(middle, [Car(10, 6, flipped, nose=nose)], -5).poses
    assert pose.matrix[4:7] == pytest.approx(up)
    assert placed(Dynamic(nose=nose), pose).matrix[4:7] == (0, 1, 0)


def test_a_travellers_record_makes_a_traveller():
    traveller = Traveller(fork(), "side", 0, 30, -1)
    assert Traveller(traveller.graph, **traveller.record()).record() == traveller.record()
