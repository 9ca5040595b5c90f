"""Puts vehicles on their tracks.

A cursor starts at the trainset's offset along its track, and goes back by each vehicle's length.
A vehicle's own offset shifts that vehicle alone. The train faces the track's end.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress, pairwise
from typing import NamedTuple

from msgspec import structs
from msgspec.msgpack import decode

from loaderd.formats.interface import Files, query
from loaderd.formats.maszyna.fiz import Fiz
from loaderd.formats.maszyna.grammar.context import Step
from loaderd.formats.maszyna.grammar.tracks import SceneryTrack
from loaderd.formats.maszyna.grammar.vehicles import PERMANENT_COUPLING, SizedVehicle, Vehicle
from loaderd.formats.maszyna.resolve.consists import Consist
from loaderd.formats.maszyna.resolve.references import track_triggers
from loaderd.formats.maszyna.resolve.tables import Tables, index_blocks
from loaderd.formats.maszyna.stock import Stock, called
from loaderd.scene.blocks import RecordBlock
from loaderd.scene.diagnostics import Diagnostics, Place, did_you_mean, quoted
from loaderd.scene.records import MAX_COORDINATE, pack
from loaderd.track.graph import TrackGraph
from loaderd.track.records import TrackPosition
from loaderd.track.train import Train, car_of, placed
from loaderd.track.traveller import Traveller

EVENT0_OFFSET = 8.0  # A standing train starts at least this far in, so that the track's event0 fires.
STANDING_SPEED = 1.0
NARROW_ROAD = 3.5
MAX_SUGGESTIONS = 10


class Plan(NamedTuple):
    """All that decides where one train stands, besides the tracks."""

    trainset: int | None  # its index, or None for a lone vehicle
    track: str | None  # None if it is missing
    cursor: float
    is_moving: bool
    vehicles: tuple[tuple[int, bytes, Fiz, Place], ...]  # each with its index, its record and its source


@dataclass
class Member:
    """A vehicle that has a length. `head` is how far along the track its leading end is."""

    place: Place
    vehicle: Vehicle
    fiz: Fiz
    length: float
    head: float = 0.0


@dataclass
class Placement:
    """What placing changes."""

    vehicles: dict[int, Vehicle] = field(default_factory=dict)
    ends: dict[int, tuple[TrackPosition, TrackPosition]] = field(default_factory=dict)  # by trainset
    switches: dict[str, int] = field(default_factory=dict)
    diagnostics: Diagnostics = field(default_factory=Diagnostics)


def place_trains(stock: Stock, tables: Tables, consists: list[Consist], diagnostics: Diagnostics) -> None:
    """Tracks are joined and events are bound by now."""
    if not consists:
        return
    tracks, vehicles = tables["track"], tables["dynamic"]
    known, sizes = [], []
    for index, vehicle in enumerate(vehicles.records()):
        place = vehicles.source(index)
        fiz = stock.fiz_of(vehicle, place)
        sizes.append((vehicle, fiz.width, fiz.height) if fiz else (vehicle, None, None))
        known.append((index, pack(vehicle), fiz, place) if fiz and fiz.length else None)
    planner = _Planner(tables, diagnostics)
    plans = [
        planner.plan(consist, tuple(filter(None, (known[step.position] for step in consist.vehicles))))
        for consist in consists
    ]
    placement = _placement(tables.files, tuple(tracks.blocks), tuple(plans))
    for index, (vehicle, width, height) in enumerate(sizes):
        fields = structs.asdict(placement.vehicles.get(index, vehicle))
        vehicles.replace(index, SizedVehicle(**fields, width=width, height=height))
    for index, (front, rear) in placement.ends.items():
        tables["trainset"].amend(index, front=front, rear=rear)
    for id, state in placement.switches.items():
        if (switch := tracks.index_of(id)) is not None:
            tracks.amend(switch, state=state)
    diagnostics.extend(placement.diagnostics)


class _Planner:
    def __init__(self, tables: Tables, diagnostics: Diagnostics) -> None:
        self._tables = tables
        self._diagnostics = diagnostics
        self._suggestions = MAX_SUGGESTIONS
        triggers = track_triggers(tables["event"])  # from events named like `track:event0`
        self._with_event0 = {trigger.record for _, trigger in triggers if trigger.on == "event0"}

    def plan(self, consist: Consist, vehicles: tuple[tuple[int, bytes, Fiz, Place], ...]) -> Plan:
        first = consist.trainset or consist.vehicles[0]
        owner = self._tables.record(first)
        track = None if owner.track_name is None else self._track(owner.track_name, first)
        cursor = owner.offset if consist.trainset else 0.0
        is_standing = abs(owner.speed or 0) <= STANDING_SPEED
        if track and is_standing and 0 <= cursor < EVENT0_OFFSET and self._has_event0(track):
            cursor = EVENT0_OFFSET
        return Plan(
            first.position if consist.trainset else None,
            track.id if track else None,
            cursor,
            bool(owner.speed),
            vehicles,
        )

    def _track(self, name: str, step: Step) -> SceneryTrack | None:
        tracks = self._tables["track"]
        if (index := self._tables.track_before(name, step)) is not None:
            track: SceneryTrack = tracks.record(index)
            return track
        if self._tables.has_track(name):
            fault = f"the track {quoted(name)} is defined only after it"
        else:
            self._suggestions -= 1
            fault = f"nothing defines the track {quoted(name)}"
            fault += did_you_mean(name, tracks.known_names) if self._suggestions >= 0 else ""
        self._diagnostics.error(
            "missing-track", self._tables.place(step), f"this train is not placed: {fault}", subject=name
        )
        return None

    def _has_event0(self, track: SceneryTrack) -> bool:
        return any(each.on == "event0" for each in track.events) or track.id in self._with_event0


@query
def _placement(files: Files, tracks: tuple[RecordBlock, ...], plans: tuple[Plan, ...]) -> Placement:
    placer = _Placer(_PackedTracks(files, tracks))
    for plan in plans:
        placer.place(plan)
    return placer.finish()


class _PackedTracks(Mapping[str, SceneryTrack]):
    """Unpacks the few tracks that trains stand on."""

    def __init__(self, files: Files, blocks: tuple[RecordBlock, ...]) -> None:
        self._blocks = blocks
        self._index = index_blocks(files, blocks)
        self._unpacked: dict[str, SceneryTrack] = {}

    def __getitem__(self, id: str) -> SceneryTrack:
        if id not in self._unpacked:
            if (packed := self._index.packed(id)) is None:
                raise KeyError(id)
            self._unpacked[id] = decode(packed, type=SceneryTrack)
        return self._unpacked[id]

    def __iter__(self) -> Iterator[str]:
        return (block.id(row) for block in self._blocks for row in range(len(block)))

    def __len__(self) -> int:
        return sum(map(len, self._blocks))


class _Placer:
    def __init__(self, tracks: Mapping[str, SceneryTrack]) -> None:
        self._tracks = tracks
        self._graph = TrackGraph(tracks)
        self._placement = Placement()
        self._diagnostics = self._placement.diagnostics

    def place(self, plan: Plan) -> None:
        members = {}
        for index, packed, fiz, place in plan.vehicles:
            vehicle = structs.replace(
                decode(packed, type=Vehicle), length=fiz.length, bogie_spacing=fiz.bogie_spacing
            )
            if vehicle.coupling and fiz.permanent[0 if vehicle.flipped else 1]:
                vehicle.coupling |= PERMANENT_COUPLING
            members[index] = Member(place, vehicle, fiz, fiz.length or 0.0)
        train = plan.track and self._line_up(self._tracks[plan.track], plan, list(members.values()))
        if train and plan.trainset is not None:
            self._placement.ends[plan.trainset] = train.front.record(), train.rear.record()
        self._placement.vehicles.update((index, member.vehicle) for index, member in members.items())

    def finish(self) -> Placement:
        self._placement.switches = self._graph.changed_switches()
        return self._placement

    def _line_up(self, track: SceneryTrack, plan: Plan, members: list[Member]) -> Train | None:
        cursor = plan.cursor
        start = Traveller(self._graph, track.id, self._graph.switch_state(track.id) or 0)
        for member in members:
            member.head = cursor - member.vehicle.offset
            cursor -= member.length
            if member.fiz.road:
                member.vehicle.shift = _road_shift(track, member, plan.is_moving)
                if member.head < 0 and track.paths[start.path].start_joins is None:
                    member.head = -member.head
        return self._lay(start, members)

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
                    self._diagnostics.warning("train-overhangs", member.place, message, end.position)
        return train

    def _report_off_track(self, start: Traveller, member: Member) -> None:
        end, centre = start.copy(), member.head - member.length / 2
        message = (
            f"{called(member.vehicle)} is not placed: it would stand {centre:g} m along "
            f"{quoted(self._tracks[start.track].name or '')}, with a bogie past the end of the track"
        )
        end.move(min(max(centre, -MAX_COORDINATE), MAX_COORDINATE))
        self._diagnostics.error("vehicle-off-track", member.place, message, end.position)


def _road_shift(road: SceneryTrack, member: Member, is_moving: bool) -> float:
    """A moving vehicle keeps to the right lane, and any other is parked with its wheels on the verge."""
    width = member.fiz.width or 0.0
    if road.width < NARROW_ROAD:
        return 0.0
    if not is_moving:
        verge = abs(road.look.side_width) if road.look and road.look.height >= 0 else 0.0
        return road.width / 2 + (verge if road.category == "road" else 0.0) - width / 2 - 0.05
    spare = road.width / 2 - width
    return width / 2 + 0.75 if spare > 1.5 else road.width / 4 if spare > 0.1 else width / 2 + 0.075
