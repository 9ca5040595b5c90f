"""The trains, the player's driving, and the events that it triggers. It draws nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import copysign

from loaderd.client import Update
from loaderd.play.logic import Logic, Record
from loaderd.track import Car, CarPose, Passage, TrackGraph, Train, Traveller

ACCELERATION, BRAKING = 1.0, 2.0  # m/s²
TOP_SPEED = 45.0
SWITCH_SIGHT = 2000.0


class NoTrain(Exception):
    pass


@dataclass
class PlacedTrain:
    train: Train
    vehicles: list[Record]  # one for each of the train's cars


class Railway:
    def __init__(self, records: Mapping[str, Record], seed: int, speed: float) -> None:
        self.graph = TrackGraph.from_records(records.values())
        self.logic = Logic(records, self.graph, seed)
        self.speed = speed  # negative toward the train's rear
        self.reverser = -1 if speed < 0 else 1
        self.metres = 0.0
        self.trains: dict[str, PlacedTrain] = {}  # by the id of a trainset, or of a lone vehicle
        self._vehicle_records = {
            id: each for id, each in records.items() if each["kind"] in ("trainset", "dynamic")
        }
        self._driven = ""
        self._triggered: set[tuple[str, int]] = set()  # the leading track, with the ways it was run along
        self._place_trains()
        if not self.trains:
            raise NoTrain
        self._driven = next(iter(self.trains))
        if path := records.get(records[self._driven].get("path", "")):
            self._set_route(path)
        self._recount()

    @property
    def driven(self) -> PlacedTrain:
        return self.trains[self._driven]

    @property
    def train(self) -> Train:
        return self.driven.train

    def poses(self) -> Iterator[tuple[Record, CarPose]]:
        for placed in self.trains.values():
            for vehicle, pose in zip(placed.vehicles, placed.train.poses, strict=True):
                if pose:
                    yield vehicle, pose

    def leading_end(self) -> Traveller:
        """Return a traveller at the end that leads, facing away from the train."""
        end = (self.train.front if self.reverser > 0 else self.train.rear).copy()
        if self.reverser < 0:
            end.reverse()
        return end

    # Driving

    def drive(self, seconds: float, throttle: bool, brake: bool) -> list[Passage]:
        if brake:
            self.speed = copysign(max(abs(self.speed) - BRAKING * seconds, 0.0), self.speed)
        elif throttle and abs(self.speed) < TOP_SPEED:
            self.speed += self.reverser * ACCELERATION * seconds
        self._trigger_track(self.leading_end().track, self.leading_end().direction if self.speed else 0)
        if not self.speed:
            return []
        trip = self.train.travel(self.speed * seconds)
        self.metres += abs(trip.moved)
        if trip.left and not self.train.stranded:
            self.speed = 0.0
        for passage in trip.passages:
            if passage.kind == "forced":
                self.logic.trigger(passage.track, "forced-" if passage.path else "forced+")
            elif passage.kind == "entered":
                self._triggered.clear()
                self._trigger_track(passage.track, passage.direction)
                self.logic.occupy(passage.track, 1)
            else:
                self.logic.occupy(passage.track, -1)
        return trip.passages

    def reverse(self) -> None:
        if not self.speed:
            self.reverser = -self.reverser

    def next_switch(self) -> Passage | None:
        """Return the first switch ahead that offers a choice. `after` is how far away it is."""
        for passage in self.leading_end().travel(SWITCH_SIGHT).passages:
            is_facing = passage.kind == "entered" and passage.direction > 0 and not self.train.stranded
            if is_facing and self.graph.switch_state(passage.track) is not None:
                return passage
        return None

    def throw_next_switch(self) -> None:
        if switch := self.next_switch():
            self.graph.throw_switch(
                switch.track, (switch.path + 1) % len(self.graph.tracks[switch.track].paths)
            )

    def _trigger_track(self, track: str, direction: int) -> None:
        """A standing train fires `event0` again and again, and a moving one `event1` or `event2` once."""
        if not direction or (track, direction) not in self._triggered:
            self._triggered.add((track, direction))
            number = {0: 0, -1: 1, 1: 2}[direction]
            self.logic.trigger(track, f"event{number}")
            self.logic.trigger(track, f"eventall{number}")

    def _set_route(self, path: Record) -> None:
        """Set the junctions along an Open Rails path. Where it passes one twice, the first time counts."""
        states: dict[str, int] = {}
        for node in path["nodes"]:
            if node["junction"] and node["state"] is not None:
                states.setdefault(node["junction"], node["state"])
        for junction, state in states.items():
            self.graph.throw_switch(junction, state)

    # Edits

    def apply(self, update: Update) -> None:
        self.graph.apply(update)
        self.logic.apply(update)
        self._triggered = {(update.replaced.get(track, track), way) for track, way in self._triggered}
        for id in update.removed_records:
            self._vehicle_records.pop(id, None)
        self._vehicle_records |= {
            each["id"]: each for each in update.records if each["kind"] in ("trainset", "dynamic")
        }
        driven = self.trains.pop(self._driven)
        self._driven = update.replaced.get(self._driven, self._driven)
        self.trains[self._driven] = driven
        self._place_trains()
        self._recount()

    def _place_trains(self) -> None:
        """A train that has moved keeps its place and takes only its new cars. Any other is placed anew."""
        listed = self._listed()
        for id in self.trains.keys() - listed.keys() - {self._driven}:
            del self.trains[id]
        for id, vehicles in listed.items():
            placed = self.trains.get(id)
            has_moved = id == self._driven and self.metres
            vehicles = [each for each in vehicles if each["length" if has_moved else "position"]]
            if placed and vehicles == placed.vehicles:
                continue
            if placed and vehicles and has_moved:
                placed.train.refit(map(Car.from_record, vehicles))
                placed.vehicles = vehicles
            elif vehicles:
                self.trains[id] = PlacedTrain(Train.from_records(self.graph, vehicles), vehicles)
            elif placed and id != self._driven:
                del self.trains[id]

    def _listed(self) -> dict[str, list[Record]]:
        """Return the vehicles of each trainset, and then each lone vehicle."""
        lone = {id: each for id, each in self._vehicle_records.items() if each["kind"] == "dynamic"}
        trainsets = {
            id: [lone.pop(vehicle) for vehicle in each["vehicles"] if vehicle in lone]
            for id, each in self._vehicle_records.items()
            if each["kind"] == "trainset"
        }
        return trainsets | {id: [vehicle] for id, vehicle in lone.items()}

    def _recount(self) -> None:
        self.logic.recount(track for each in self.trains.values() for track in each.train.occupied)
