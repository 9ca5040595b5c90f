"""Puts vehicles on their tracks.

A cursor starts at the trainset's offset along its track, and goes back by each vehicle's length.
A vehicle's own offset shifts that vehicle alone. The train faces the track's end.
"""

from dataclasses import dataclass, field
from itertools import compress, pairwise
from typing import cast

from msgspec import structs

from loaderd.formats.interface import Files, Request
from loaderd.formats.maszyna.batches import Step
from loaderd.formats.maszyna.fiz import Fiz
from loaderd.formats.maszyna.grammar.tracks import SceneryTrack
from loaderd.formats.maszyna.grammar.vehicles import SceneryTrainset, Vehicle
from loaderd.formats.maszyna.resolve.consists import Consist
from loaderd.formats.maszyna.resolve.references import has_track_trigger
from loaderd.formats.maszyna.resolve.tables import Tables
from loaderd.formats.maszyna.stock import Stock, called
from loaderd.scene.diagnostics import Diagnostics, did_you_mean, quoted
from loaderd.scene.records import MAX_COORDINATE, Record
from loaderd.track.graph import TrackGraph
from loaderd.track.train import Train, car_of, placed
from loaderd.track.traveller import Traveller

EVENT0_OFFSET = 8.0  # A standing train starts at least this far in, so that the track's event0 fires.
STANDING_SPEED = 1.0
NARROW_ROAD = 3.5
MAX_SUGGESTIONS = 10


@dataclass
class Member:
    """A vehicle that has a length. `head` is how far along the track its leading end is."""

    step: Step
    vehicle: Vehicle
    fiz: Fiz
    length: float
    head: float = 0.0


@dataclass
class Placement:
    """The records that placing changes, each by its kind and its index."""

    inputs: object
    records: dict[tuple[str, int], Record] = field(default_factory=dict)
    diagnostics: Diagnostics = field(default_factory=Diagnostics)


def place_trains(
    files: Files, request: Request, stock: Stock, tables: Tables, consists: list[Consist]
) -> Diagnostics:
    """Tracks are joined and events are bound by now. Trains are placed again only if an input is another."""
    if not consists:
        return Diagnostics()
    vehicles = cast(list[Vehicle], tables["dynamic"].records)
    fizzes = [
        stock.fiz_of(vehicle, definition.place)
        for vehicle, definition in zip(vehicles, tables["dynamic"].definitions, strict=True)
    ]
    triggers = [event.trigger for _, event in tables["event"].passing(has_track_trigger)]
    with_event0 = {trigger.record for trigger in triggers if trigger.on == "event0"}
    steps = [(step.definition.kind, step.definition.source, step.tracks) for step in tables.steps]
    records = [list(tables[kind].sent()) for kind in ("track", "trainset", "dynamic")]
    inputs = fizzes, with_event0, steps, records

    def compute() -> Placement:
        placement = Placement(inputs)
        _Placer(tables, with_event0, placement).place_all(consists, fizzes)
        return placement

    placement = files.cached((Placement, request.entry), compute, lambda known: known.inputs == inputs)
    for (kind, index), record in placement.records.items():
        tables[kind].replace(index, record)
    return placement.diagnostics


class _Placer:
    def __init__(self, tables: Tables, with_event0: set[str], placement: Placement) -> None:
        self._tables = tables
        self._with_event0 = with_event0  # the tracks that have an event named like `track:event0`
        self._records = placement.records
        self._diagnostics = placement.diagnostics
        self._suggestions = MAX_SUGGESTIONS
        self._tracks = {track.id: track for track in cast(list[SceneryTrack], tables["track"].records)}
        self._graph = TrackGraph(self._tracks)

    def place_all(self, consists: list[Consist], fizzes: list[Fiz | None]) -> None:
        for consist in consists:
            members = []
            for step in consist.vehicles:
                if (fiz := fizzes[step.position]) and fiz.length:
                    vehicle = cast(Vehicle, self._tables["dynamic"].records[step.position])
                    vehicle = structs.replace(vehicle, length=fiz.length, bogie_spacing=fiz.bogie_spacing)
                    members.append(Member(step, vehicle, fiz, fiz.length))
            self._place(consist, members)
            for member in members:
                self._records["dynamic", member.step.position] = member.vehicle
        for id, state in self._graph.changed_switches().items():
            index = self._tables["track"].index_of[id]
            self._records["track", index] = structs.replace(self._tracks[id], state=state)

    def _place(self, consist: Consist, members: list[Member]) -> None:
        first = consist.trainset or consist.vehicles[0]
        owner = cast(SceneryTrainset | Vehicle, first.definition.record)
        if owner.track_name is None or not (track := self._track(owner.track_name, first)):
            return
        start = Traveller(self._graph, track.id, self._graph.switch_state(track.id) or 0)
        cursor = owner.offset if consist.trainset else 0.0
        if (
            0 <= cursor < EVENT0_OFFSET
            and abs(owner.speed or 0) <= STANDING_SPEED
            and self._has_event0(track)
        ):
            cursor = EVENT0_OFFSET
        for member in members:
            member.head = cursor - member.vehicle.offset
            cursor -= member.length
            if member.fiz.road:
                member.vehicle.shift = _road_shift(track, member)
                if member.head < 0 and track.paths[start.path].start_joins is None:
                    member.head = -member.head
        train = self._lay(start, members)
        if train and consist.trainset:
            self._records["trainset", first.position] = structs.replace(
                self._tables["trainset"].records[first.position],
                front=train.front.record(),
                rear=train.rear.record(),
            )

    def _lay(self, start: Traveller, members: list[Member]) -> Train | None:
        """Lay the vehicles, and again without those that turn out to be off the track."""
        fitting = [member for member in members if abs(member.head) < MAX_COORDINATE]
        train = None
        while fitting and not train:
            for ahead, behind in pairwise(fitting):
                ahead.vehicle.gap = round(ahead.head - ahead.length - behind.head, 9) + 0.0
            fitting[-1].vehicle.gap = 0.0
            train = Train(
                start, [car_of(each.vehicle) for each in fitting], fitting[-1].head - fitting[-1].length
            )
            if not all(train.poses):
                fitting, train = list(compress(fitting, train.poses)), None
        for member, pose in zip(fitting, train.poses if train else (), strict=True):
            member.vehicle = placed(member.vehicle, pose)
        for member in members:
            if member.vehicle.position is None:
                self._report_off_track(start, member)
        if train:
            ends = (
                (train.front, train.front_overhang, fitting[0]),
                (train.rear, train.rear_overhang, fitting[-1]),
            )
            for end, overhang, member in ends:
                if overhang:
                    message = f"{called(member.vehicle)} reaches {overhang:.2f} m past the end of the track"
                    self._diagnostics.warning(
                        "train-overhangs", member.step.definition.place, message, end.position
                    )
        return train

    def _report_off_track(self, start: Traveller, member: Member) -> None:
        end, centre = start.copy(), member.head - member.length / 2
        message = (
            f"{called(member.vehicle)} is not placed: it would stand {centre:g} m along "
            f"{quoted(self._tracks[start.track].name or '')}, with a bogie past the end of the track"
        )
        end.move(min(max(centre, -MAX_COORDINATE), MAX_COORDINATE))
        self._diagnostics.error("vehicle-off-track", member.step.definition.place, message, end.position)

    def _track(self, name: str, step: Step) -> SceneryTrack | None:
        if id := self._tables.track_before(name, step):
            return self._tracks[id]
        if self._tables.has_track(name):
            fault = f"the track {quoted(name)} is defined only after it"
        else:
            self._suggestions -= 1
            names = (track.name for track in self._tracks.values() if track.name)
            fault = f"nothing defines the track {quoted(name)}"
            fault += did_you_mean(name, names) if self._suggestions >= 0 else ""
        self._diagnostics.error("missing-track", step.definition.place, f"this train is not placed: {fault}")
        return None

    def _has_event0(self, track: SceneryTrack) -> bool:
        return any(each.on == "event0" for each in track.events) or track.id in self._with_event0


def _road_shift(road: SceneryTrack, member: Member) -> float:
    """A driven vehicle keeps to the right lane, and any other is parked with its wheels on the verge."""
    width = member.fiz.width or 0.0
    if road.width < NARROW_ROAD:
        return 0.0
    if member.vehicle.driver not in ("head", "rear"):
        verge = abs(road.look.side_width) if road.look and road.look.height >= 0 else 0.0
        return road.width / 2 + (verge if road.category == "road" else 0.0) - width / 2 - 0.05
    spare = road.width / 2 - width
    return width / 2 + 0.75 if spare > 1.5 else road.width / 4 if spare > 0.1 else width / 2 + 0.075
