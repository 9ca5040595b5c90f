"""Puts vehicles on their tracks.

A cursor starts at the trainset's offset along its track, and goes back by each vehicle's length.
A vehicle's own offset shifts that vehicle alone. The train faces the track's end.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise
from os.path import relpath
from pathlib import Path
from typing import cast

from msgspec import structs

from loaderd.formats.interface import Files
from loaderd.formats.maszyna.assets import check_case
from loaderd.formats.maszyna.batches import Step
from loaderd.formats.maszyna.fiz import Fiz, read_fiz
from loaderd.formats.maszyna.grammar.events import Event
from loaderd.formats.maszyna.grammar.tracks import SceneryTrack
from loaderd.formats.maszyna.grammar.vehicles import SceneryTrainset, Vehicle
from loaderd.formats.maszyna.resolve.consists import Consist
from loaderd.formats.maszyna.resolve.tables import Tables
from loaderd.scene.diagnostics import Diagnostics, did_you_mean, quoted
from loaderd.scene.errors import LoadError, shown
from loaderd.scene.records import MAX_COORDINATE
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


def place_trains(
    files: Files,
    game: Path,
    tables: Tables,
    consists: list[Consist],
    diagnostics: Diagnostics,
    thorough: bool = False,
) -> None:
    """`game` is the folder that holds `dynamic/`. Tracks are joined and events are bound by now."""
    if not consists:
        return
    stock, placer = _Stock(files, game, diagnostics, thorough), _Placer(tables, diagnostics)
    for consist in consists:
        members = []
        for step in consist.vehicles:
            vehicle = cast(Vehicle, tables["dynamic"].records[step.position])
            if (fiz := stock.fiz_of(vehicle, step)) and fiz.length:
                vehicle = structs.replace(vehicle, length=fiz.length, bogie_spacing=fiz.bogie_spacing)
                members.append(Member(step, vehicle, fiz, fiz.length))
        placer.place(consist, members)
        for member in members:
            tables["dynamic"].replace(member.step.position, member.vehicle)
    for id, state in placer.graph.changed_switches().items():
        tables["track"].amend(tables["track"].index_of[id], state=state)


class _Stock:
    """The `.fiz` files that a scene uses. Each is read, and its faults are reported, once."""

    def __init__(self, files: Files, game: Path, diagnostics: Diagnostics, thorough: bool) -> None:
        self._files = files
        self._game = game
        self._diagnostics = diagnostics
        self._thorough = thorough
        self._known: dict[Path, Fiz] = {}

    def fiz_of(self, vehicle: Vehicle, step: Step) -> Fiz | None:
        written = f"dynamic/{vehicle.folder}/{vehicle.vehicle_type}.fiz"
        try:
            if not (path := self._files.find(self._game, written)):
                raise LoadError("not_found", f"there is no {quoted(written)} in {shown(self._game)}")
        except LoadError as error:
            self._diagnostics.error(
                "missing-fiz", step.definition.place, f"{_called(vehicle)} is not placed: {error}"
            )
            return None
        if path not in self._known:
            fiz = self._known[path] = self._files.cached((Fiz, path), lambda: read_fiz(self._files, path))
            self._diagnostics.extend(
                each for each in fiz.diagnostics if self._thorough or each.code != "path-case"
            )
            if self._thorough:
                check_case(shown(relpath(path, self._game)), step.definition.place, self._diagnostics)
        return self._known[path]


class _Placer:
    def __init__(self, tables: Tables, diagnostics: Diagnostics) -> None:
        self._tables = tables
        self._diagnostics = diagnostics
        self._suggestions = MAX_SUGGESTIONS
        self._tracks = dict(
            zip(tables["track"].ids, cast(list[SceneryTrack], tables["track"].records), strict=True)
        )
        self.graph = TrackGraph(self._tracks)

    def place(self, consist: Consist, members: list[Member]) -> None:
        first = consist.trainset or consist.vehicles[0]
        owner = cast(SceneryTrainset | Vehicle, first.definition.record)
        if owner.track_name is None or not (track := self._track(owner.track_name, first)):
            return
        start = Traveller(self.graph, track.id, self.graph.switch_state(track.id) or 0)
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
            self._tables["trainset"].amend(
                first.position, front=train.front.record(), rear=train.rear.record()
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
                    message = f"{_called(member.vehicle)} reaches {overhang:.2f} m past the end of the track"
                    self._diagnostics.warning(
                        "train-overhangs", member.step.definition.place, message, end.position
                    )
        return train

    def _report_off_track(self, start: Traveller, member: Member) -> None:
        end, centre = start.copy(), member.head - member.length / 2
        message = (
            f"{_called(member.vehicle)} is not placed: it would stand {centre:g} m along "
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
        return any(each.on == "event0" for each in track.events) or track.id in self._named_by_event0

    @cached_property
    def _named_by_event0(self) -> set[str]:
        events = cast(list[Event], self._tables["event"].records)
        return {event.trigger.record for event in events if event.trigger and event.trigger.on == "event0"}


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


def _called(vehicle: Vehicle) -> str:
    return f"the vehicle {quoted(vehicle.name)}" if vehicle.name else "this vehicle"
