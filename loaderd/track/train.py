"""Lays a train's cars on the track, and moves them."""

from collections.abc import Iterable, Mapping, Sequence
from math import dist, hypot
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, structs

from loaderd.scene.records import Vector
from loaderd.track.graph import TrackGraph
from loaderd.track.records import Direction, Dynamic, TrackPosition
from loaderd.track.traveller import Traveller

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


class CarPose(Struct, frozen=True):
    """Where a car stands. The fields are those of a `dynamic` record."""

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

    def __init__(self, rear: Traveller, cars: Iterable[Car], offset: float = 0.0) -> None:
        self.cars = tuple(cars)
        self._rear = _Cursor(rear)
        self._rear.move(offset)
        self._lay()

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

    def move(self, distance: float) -> float:
        """Move ahead, or back if `distance` is negative, and return what a dead end left of it."""
        left = (self.front if distance > 0 else self.rear).copy().move(distance)
        self._rear.move(distance - left)
        self._lay()
        return left

    def _lay(self) -> None:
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
    return structs.replace(record, **structs.asdict(pose)) if pose else record


class _Cursor:
    """A traveller that keeps count past a dead end, so that it comes back to the right place."""

    def __init__(self, traveller: Traveller, overhang: float = 0.0) -> None:
        self.traveller = traveller.copy()
        self.overhang = overhang

    def move(self, distance: float) -> None:
        left = self.traveller.move(self.overhang + distance, force_switches=True)
        self.overhang = left if abs(left) > SLACK else 0.0

    def bogie(self) -> Traveller | None:
        return None if self.overhang else self.traveller.copy()


def _pose(car: Car, front: Traveller, rear: Traveller) -> CarPose:
    """The body lies on the chord between its bogies, without roll."""
    if car.flipped:
        front, rear = rear, front
        front.reverse()
        rear.reverse()
    (px, py, pz), (qx, qy, qz) = ends = front.position, rear.position
    chord = dist(*ends)
    forward = ((px - qx) / chord, (py - qy) / chord, (pz - qz) / chord) if chord > SLACK else front.forward
    zx, zy, zz = (car.nose * part for part in forward)
    level = hypot(zx, zz)
    xx, xz = (zz / level, -zx / level) if level else (1.0, 0.0)
    aside = -car.nose * car.shift
    position = (px + qx) / 2 + aside * xx, (py + qy) / 2 + car.lift, (pz + qz) / 2 + aside * xz
    matrix = (xx, 0.0, xz, 0.0, zy * xz, level, -zy * xx, 0.0, zx, zy, zz, 0.0, *position, 1.0)
    return CarPose(matrix, position, forward, front.record(), rear.record())
