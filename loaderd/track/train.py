"""Lays a train's cars on the track, and moves them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import copysign, dist
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, structs

from loaderd.scene.records import Vector
from loaderd.track.geometry import axes
from loaderd.track.graph import TrackGraph, Way
from loaderd.track.records import Direction, Dynamic, TrackPosition
from loaderd.track.relocation import Relocation
from loaderd.track.traveller import LONGEST_TRIP, Passage, Traveller, Trip, check_trip, opposite

D = TypeVar("D", bound=Dynamic)

SLACK = 1e-6  # metres past a dead end that are only rounding


class Car(Struct, frozen=True):
    """What placement needs to know of a vehicle. Lengths are in metres."""

    length: float
    bogie_spacing: float
    flipped: bool = False  # whether its nose points to the train's rear
    gap: float = 0.0  # to the car behind it
    lift: float = 0.0  # of its model's origin above the track
    nose: Direction = 1  # whether its model faces +z or -z
    shift: float = 0.0  # of its body to its own right, as on a road

    @classmethod
    def from_record(cls, vehicle: Mapping[str, Any]) -> "Car":
        return car_of(msgspec.convert(vehicle, Dynamic))


class CarPose(Struct, frozen=True):
    """Where a car stands. The fields are those of a `dynamic` record, but `matrix` leans with the track."""

    matrix: tuple[float, ...]
    position: Vector
    forward: Vector
    front_bogie: TrackPosition
    rear_bogie: TrackPosition


class Train:
    """Cars, front first, laid ahead from the train's rear end: `offset` metres ahead of `rear`.

    `poses` has None for a car with a bogie past a dead end. Such an end holds `front` or `rear`
    back, and `front_overhang` or `rear_overhang` then says how far the train reaches beyond it.
    A switch that the train enters from a branch is set to that branch.
    """

    front: Traveller
    front_overhang: float
    poses: list[CarPose | None]
    _ways: list[Passage] | None

    def __init__(self, rear: Traveller, cars: Iterable[Car], offset: float = 0.0) -> None:
        self.cars = tuple(cars)
        self.stranded = False  # whether an update has taken all its track away
        self._graph = rear.graph
        self._rear = _Cursor(rear)
        self._rear.move(offset)
        self._lay()
        self._graph.trains.add(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"stranded": False, "_ways": None, "_graph": state["front"].graph} | state)
        self._graph.trains.add(self)

    @classmethod
    def from_records(cls, graph: TrackGraph, vehicles: Iterable[Mapping[str, Any]]) -> "Train":
        """Return the train that `dynamic` records make, front first, but for the unplaced ones."""
        records = [msgspec.convert(vehicle, Dynamic) for vehicle in vehicles if vehicle["position"]]
        bogie = records and (records[-1].front_bogie if records[-1].flipped else records[-1].rear_bogie)
        if not bogie:
            raise ValueError("none of the vehicles is placed")
        cars = [car_of(record) for record in records]
        traveller = Traveller(graph, bogie.track, bogie.path, bogie.distance, bogie.direction)
        if cars[-1].flipped:
            traveller.reverse()
        return cls(traveller, cars, (cars[-1].bogie_spacing - cars[-1].length) / 2)

    @property
    def length(self) -> float:
        return train_length(self.cars)

    @property
    def rear(self) -> Traveller:
        return self._rear.traveller

    @property
    def rear_overhang(self) -> float:
        return abs(self._rear.overhang)

    @property
    def occupied(self) -> list[str]:
        """The ids of the tracks under it, front first."""
        return [] if self.stranded else [each.track for each in reversed(self._route())]

    def move(self, distance: float) -> float:
        """Move ahead, or back if `distance` is negative. Return the distance that a dead end prevented."""
        if self.stranded:
            return distance
        left = (self.front if distance > 0 else self.rear).copy().move(distance)
        self._rear.move(distance - left)
        self._lay()
        return left

    def travel(self, distance: float) -> Trip:
        """Move, and return the tracks that the leading end entered or forced, and that the other end left."""
        check_trip(distance)
        ahead = distance > 0
        ways = [_way_of(each) for each in self._route()]
        leading, trailing = _on_graph(self.rear.graph.copy(), self.front if ahead else self.rear), self.rear
        after = -self.rear_overhang
        if not ahead:
            ways = [(track, path, opposite(direction)) for track, path, direction in reversed(ways)]
            trailing, after = self.front.copy(), -self.front_overhang
            leading.reverse()
            trailing.reverse()
        after += _behind(trailing)

        left = self.move(distance)
        moved = abs(distance - left)
        passages = _passages_to(leading, moved, self.front if ahead else self.rear)
        ways += [_way_of(each) for each in passages if each.kind == "entered"]
        for track, path, direction in ways[: max(len(ways) - len(self._route()), 0)]:
            after -= leading.graph.tracks[track].paths[path].length
            passages.append(Passage("left", track, path, direction, min(-after, moved)))
        return Trip(copysign(moved, distance), left, sorted(passages, key=lambda each: each.after))

    def refit(self, cars: Iterable[Car]) -> None:
        """Lay other cars ahead from where the rear end is."""
        self.cars = tuple(cars)
        self._lay()

    def is_disturbed_by(self, changed: set[str]) -> bool:
        """Tell whether changed tracks may affect the train. One that overhangs may have gained track."""
        lacks_track = self.stranded or self.front_overhang or self.rear_overhang
        return bool(lacks_track) or not changed.isdisjoint(self.occupied)

    def relocate(self, old: TrackGraph, relocation: Relocation) -> None:
        """Find the train's place on tracks that `TrackGraph.apply` has changed."""
        if self.stranded:
            old = self.rear.graph
        self._rear.traveller, self.front = _on_graph(old, self.rear), _on_graph(old, self.front)
        for search in (False, True):
            found = [
                (*spot, along)
                for point, along in self._reference_points()
                if (spot := relocation.find(old, point, search=search))
            ]
            if found:
                break
        self.stranded = not found
        if found:
            for each in self._route():
                self._graph.restore_switch(relocation.path(each.track, old.tracks[each.track], each.path))
            _, place, along = min(found, key=lambda each: each[0])
            overhang, self._rear = self._rear.overhang, _Cursor(Traveller(self._graph, **place))
            self._graph.restore_switch((place.track, place.path))
            self._rear.move(overhang - along)
            self._lay()

    def _reference_points(self) -> Iterator[tuple[TrackPosition, float]]:
        """Yield the rear end and a place on each further track, with how far ahead of `rear` each is."""
        yield self.rear.record(), 0.0
        for each in self._route()[1:]:
            if length := self.rear.graph.tracks[each.track].paths[each.path].length:
                inside = min(length, max(self._extent() - each.after, 0.0)) / 2
                distance = inside if each.direction > 0 else length - inside
                yield TrackPosition(each.track, each.path, distance, each.direction), each.after + inside

    def _extent(self) -> float:
        return max(self.length - self.rear_overhang - self.front_overhang, 0.0)

    def _route(self) -> list[Passage]:
        """Return the ways under the train, from the rear. They are worked out when first needed."""
        if self._ways is None:
            rear = self.rear
            further = _passages_to(_on_graph(rear.graph.copy(), rear), self._extent(), self.front)
            self._ways = [Passage("entered", rear.track, rear.path, rear.direction, 0.0)]
            self._ways += [each for each in further if each.kind == "entered"]
        return self._ways

    def _lay(self) -> None:
        self._ways = None
        cursor = _Cursor(self.rear, self._rear.overhang)
        self.poses = []
        for car in reversed(self.cars):
            if self.poses:
                cursor.move(car.gap)
            end = (car.length - car.bogie_spacing) / 2
            cursor.move(end)
            behind = cursor.bogie()
            cursor.move(car.bogie_spacing)
            ahead = cursor.bogie()
            cursor.move(end)
            self.poses.append(_pose(car, ahead, behind) if ahead and behind else None)
        self.poses.reverse()
        self.front, self.front_overhang = cursor.traveller, abs(cursor.overhang)


def train_length(cars: Sequence[Car]) -> float:
    return sum(car.length for car in cars) + sum(car.gap for car in cars[:-1])


def car_of(record: Dynamic) -> Car:
    if record.length is None or record.bogie_spacing is None:
        raise ValueError(f"{record.id} has no length")
    return Car(*(getattr(record, field) for field in Car.__struct_fields__))


def placed(record: D, pose: CarPose | None) -> D:
    """Return a record with a pose filled in. Unlike the pose's, its matrix has no roll."""
    if pose is None:
        return record
    matrix = _matrix(record.nose, pose.forward, pose.position, 0.0)
    return structs.replace(record, **structs.asdict(pose) | {"matrix": matrix})


def _on_graph(graph: TrackGraph, traveller: Traveller) -> Traveller:
    return Traveller(graph, traveller.track, traveller.path, traveller.distance, traveller.direction)


def _way_of(passage: Passage) -> Way:
    return passage.track, passage.path, passage.direction


def _behind(traveller: Traveller) -> float:
    """Return how much of its path lies behind a traveller."""
    length = traveller.graph.tracks[traveller.track].paths[traveller.path].length
    return traveller.distance if traveller.direction > 0 else length - traveller.distance


def _passages_to(scout: Traveller, distance: float, goal: Traveller) -> list[Passage]:
    """Return what is entered and forced on the way to a goal that lies `distance` ahead.

    At a joint, rounding may have put the goal on either side. So go a little further, and come back to it.
    """
    passages = scout.travel(min(distance + SLACK, LONGEST_TRIP), force_switches=True).passages
    passages = [each for each in passages if each.kind != "left"]
    while passages and passages[-1].after > distance - SLACK:
        last = passages[-1]
        arrived = last.kind == "entered" and (last.track, last.path) == (goal.track, goal.path)
        if arrived and abs(goal.distance - scout.distance) <= 3 * SLACK:
            break
        passages.pop()
    return passages


class _Cursor:
    """A traveller that counts how far it has moved past a dead end, so that moving back is exact."""

    def __init__(self, traveller: Traveller, overhang: float = 0.0) -> None:
        self.traveller = traveller.copy()
        self.overhang = overhang

    def move(self, distance: float) -> None:
        left = self.traveller.move(self.overhang + distance, force_switches=True)
        self.overhang = left if abs(left) > SLACK else 0.0

    def bogie(self) -> Traveller | None:
        return None if self.overhang else self.traveller.copy()


def _pose(car: Car, front: Traveller, rear: Traveller) -> CarPose:
    """The body lies on the chord between its bogies, and leans by the mean of their rolls."""
    if car.flipped:
        front, rear = rear, front
        front.reverse()
        rear.reverse()
    (px, py, pz), (qx, qy, qz) = ends = front.position, rear.position
    chord = dist(*ends)
    forward = ((px - qx) / chord, (py - qy) / chord, (pz - qz) / chord) if chord > SLACK else front.forward
    xx, _, xz = axes(_along_z(car.nose, forward), 0.0)[0]
    aside = -car.nose * car.shift
    position = (px + qx) / 2 + aside * xx, (py + qy) / 2 + car.lift, (pz + qz) / 2 + aside * xz
    matrix = _matrix(car.nose, forward, position, (front.roll + rear.roll) / 2)
    return CarPose(matrix, position, forward, front.record(), rear.record())


def _matrix(nose: Direction, forward: Vector, position: Vector, roll: float) -> tuple[float, ...]:
    z = _along_z(nose, forward)
    x, y = axes(z, nose * roll)
    return (*x, 0.0, *y, 0.0, *z, 0.0, *position, 1.0)


def _along_z(nose: Direction, forward: Vector) -> Vector:
    """Return where the model's z axis points."""
    return nose * forward[0], nose * forward[1], nose * forward[2]
