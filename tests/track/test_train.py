import math

import msgspec
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from loaderd.scene.records import pack
from loaderd.track import Car, TrackPosition, Train, Traveller
from loaderd.track.records import Dynamic, Track
from loaderd.track.train import placed, train_length
from tests.track.layouts import fork, graph_of, lines, ring, straight, total_length

VAN = Car(10, 6)


@st.composite
def trains(draw):
    graph = draw(lines())
    car = st.builds(
        Car,
        st.floats(8, 25),
        st.floats(2, 8),
        st.booleans(),
        st.floats(0, 0.5),
        st.just(0.3),
        st.sampled_from([1, -1]),
    )
    cars = draw(st.lists(car, min_size=1, max_size=5))
    room = total_length(graph) - train_length(cars)
    assume(room > 1)
    return Train(Traveller(graph, "t0"), cars, draw(st.floats(0, 0.99)) * room)


def dot(one, other):
    return sum(map(math.prod, zip(one, other, strict=True)))


@given(trains())
def test_a_trains_ends_are_its_length_apart_along_the_track(train):
    traveller = train.rear.copy()
    assert traveller.move(train.length) == 0
    assert traveller.position == pytest.approx(train.front.position, abs=1e-6)


@given(trains())
def test_matrices_are_orthonormal_right_handed_and_face_the_nose(train):
    for car, pose in zip(train.cars, train.poses, strict=True):
        x, y, z, position = (pose.matrix[first : first + 3] for first in (0, 4, 8, 12))
        assert [dot(a, b) for a in (x, y, z) for b in (x, y, z)] == pytest.approx([1, 0, 0, 0, 1, 0, 0, 0, 1])
        assert (
            x[1] * y[2] - x[2] * y[1],
            x[2] * y[0] - x[0] * y[2],
            x[0] * y[1] - x[1] * y[0],
        ) == pytest.approx(z)
        assert (position, pose.matrix[3::4]) == (pose.position, (0, 0, 0, 1))
        assert dot(z, pose.forward) == pytest.approx(car.nose)
        assert y[1] > 0.99


@given(trains())
def test_records_give_the_same_train(train):
    sent = (
        placed(Dynamic(**msgspec.structs.asdict(car)), pose)
        for car, pose in zip(train.cars, train.poses, strict=True)
    )
    received = [msgspec.msgpack.decode(pack(record)) for record in (*sent, Dynamic())]
    again = Train.from_records(train.rear.graph, received)
    for pose, expected in zip(again.poses, train.poses, strict=True):
        assert pose.matrix == pytest.approx(expected.matrix, abs=1e-6)


def test_gaps_and_flips_count():
    cars = [Car(20, 13, gap=0.5), Car(10, 6, flipped=True, gap=9)]
    train = Train(Traveller(fork(), "trunk", 0, 10), cars)
    assert [pose.position for pose in train.poses] == [pytest.approx((0, 0, 30.5)), pytest.approx((0, 0, 15))]
    assert train.poses[1].forward == pytest.approx((0, 0, -1))
    assert train.poses[1].front_bogie == TrackPosition("trunk", 0, 12, -1)
    assert (train.length, train.front.distance) == (30.5, 40.5)


@pytest.mark.parametrize("nose", [1, -1])
def test_a_shift_is_to_the_cars_own_right(nose):
    cars = [Car(10, 6, nose=nose, shift=2), Car(10, 6, flipped=True, nose=nose, shift=2)]
    poses = Train(Traveller(fork(), "trunk"), cars).poses
    assert [pose.position for pose in poses] == [pytest.approx((-2, 0, 15)), pytest.approx((2, 0, 5))]


def test_a_body_lies_on_the_chord_inside_a_curve():
    (pose,) = Train(Traveller(ring(100), "ring"), [Car(30, 20)]).poses
    assert math.dist(pose.position, (-100, 0, 0)) == pytest.approx(100 * math.cos(0.1))


def test_a_train_stops_at_either_dead_end():
    train = Train(Traveller(fork(), "trunk", 0, 10), [VAN, VAN])
    assert train.move(500) == pytest.approx(330)
    assert train.poses[0].position == pytest.approx((0, 0, 195))
    assert train.move(-200) == pytest.approx(-20)
    assert train.poses[1].position == pytest.approx((0, 0, 5))


def test_a_train_that_backs_through_a_switch_stays_on_its_branch():
    train = Train(Traveller(fork(), "side", 0, 5), [VAN, VAN, VAN])
    train.move(-15)
    assert (train.rear.track, train.front.track) == ("trunk", "side")


@pytest.mark.parametrize(
    ("offset", "centres", "overhangs"),
    [(-1, [14, 4], (0, 1)), (-3, [12, None], (0, 3)), (181, [196, 186], (1, 0)), (185, [None, 190], (5, 0))],
)
def test_a_car_with_a_bogie_past_a_dead_end_has_no_pose(offset, centres, overhangs):
    train = Train(Traveller(fork(), "trunk"), [VAN, VAN], offset)
    assert [pose and round(pose.position[2], 6) for pose in train.poses] == centres
    assert (train.front_overhang, train.rear_overhang) == pytest.approx(overhangs)


@pytest.mark.parametrize(("end", "car"), [((0, 50, 0), VAN), ((30, 0, 40), Car(10, 0))])
def test_upright_track_and_bogies_in_one_place_still_give_a_rotation(end, car):
    graph = graph_of(Track(id="t", paths=(straight((0, 0, 0), end),)))
    (pose,) = Train(Traveller(graph, "t"), [car]).poses
    assert pose.forward == pytest.approx([part / 50 for part in end])
    assert [math.hypot(*pose.matrix[first : first + 3]) for first in (0, 4, 8)] == pytest.approx([1, 1, 1])
