"""Reads an activity, and checks all that it names besides the player's train.

None of that becomes a record, so only `check` looks at it.
"""

from collections.abc import Iterator
from pathlib import Path

from loaderd.formats.msts.consists import read_cars
from loaderd.formats.msts.fields import TIME, in_tile
from loaderd.formats.msts.item_checks import why_no_item
from loaderd.formats.msts.network import Network
from loaderd.formats.msts.paths import MAX_BESIDE, tracks_at
from loaderd.formats.msts.reader import StfReader
from loaderd.formats.msts.records import Activity
from loaderd.formats.msts.services import LinkedService, find_service, link_service
from loaderd.formats.msts.stf import Block
from loaderd.scene.diagnostics import did_you_mean, quoted
from loaderd.scene.errors import path_text

DAY = 86_400
DEFAULT_START = 10 * 3600.0
EVENTS = ("eventcategoryaction", "eventcategorylocation", "eventcategorytime")
EVENT_REFERENCES = ("activateevent", "restoreactlevel", "decactlevel", "incactlevel")
PLAYER_TRAIN = 0  # among the ids of loose consists


def read_activity(reader: StfReader, file: Path, block: Block) -> Activity:
    header, name = block.find("tr_activity_header"), path_text(file.stem)
    return Activity(
        id=f"activity:{name}",
        name=name,
        title=header.text("name") if header else None,
        description=header.text("description") if header else None,
        briefing=header.text("briefing") if header else None,
        start_time=_start_time(reader, block, header),
        service=None,
    )


def _start_time(reader: StfReader, activity: Block, header: Block | None) -> float | None:
    if not header:
        timetable = activity.find(
            "tr_activity_file", "player_service_definition", "player_traffic_definition"
        )
        return reader.optional(timetable, TIME)
    if not (start := header.find("starttime")):
        return DEFAULT_START
    hours, minutes, seconds = (reader.or_zero(reader.integer, start, index) for index in range(3))
    return 3600.0 * hours + 60 * minutes + seconds


class ActivityCheck:
    """`player` is the player's service, if it could be linked."""

    def __init__(
        self, reader: StfReader, network: Network, route: Path, player: LinkedService | None, assets: bool
    ) -> None:
        self._reader = reader
        self._network = network
        self._route = route
        self._assets = assets
        self._services = {player.service.id: player} if player else {}
        self._cars = {(PLAYER_TRAIN, each.vehicle.uid or 0) for each in player.members} if player else set()
        self._knows_player = bool(player and player.members)

    def run(self, file: Path, body: Block) -> None:
        """`body` is the activity's `Tr_Activity_File`."""
        if timetable := body.find("player_service_definition", "player_traffic_definition"):
            self._check_stops(timetable)
        if traffic := body.find("traffic_definition"):
            self._check_traffic(traffic)
        for loose in _listed(body, "activityobjects", "activityobject"):
            self._check_loose_consist(loose)
        for waiting in _listed(body, "platformnumpassengerswaiting", "platformdata"):
            self._check_item(waiting, "platform")
        for failed in _listed(body, "activityfailedsignals", "activityfailedsignal"):
            self._check_item(failed, "signal")
        for zone in _listed(body, "activityrestrictedspeedzones", "activityrestrictedspeedzone"):
            for end in ("StartPosition", "EndPosition"):
                self._check_point("a speed zone", zone, end)
        self._check_events(body, self._reader.open_rails_version(file))

    def _check_traffic(self, traffic: Block) -> None:
        reader = self._reader
        scheduled = self._read_traffic_file(traffic)
        for given in traffic.all("service_definition"):
            with reader.recovering("this train is not checked"):
                self._check_service(given)
                self._check_stops(given)
                name, start = self._departure(given)
                if scheduled is not None and (name, start) not in scheduled:
                    message = (
                        f"the traffic file has no {quoted(name)} that starts at {_clock(start)}, "
                        "so this train has no timetable; letter case counts here"
                    )
                    reader.diagnostics.warning("unscheduled-train", given.place, message)

    def _read_traffic_file(self, traffic: Block) -> set[tuple[str, int]] | None:
        """Return the departures that the file has a timetable for, or None if it cannot be read."""
        reader = self._reader

        def missing(message: str) -> None:
            reader.diagnostics.error("missing-traffic", traffic.place, message)

        with reader.recovering("its timetables are not checked"):
            name = reader.word(traffic)
            what, written = f"traffic {quoted(name)}", f"TRAFFIC/{name}.trf"
            file = reader.find(what, traffic.place, self._route, written, missing=missing)
            if definition := reader.read(file, "Traffic_Definition"):
                departures = set()
                for timetable in definition.all("service_definition"):
                    with reader.recovering("this timetable is not checked"):
                        departures.add(self._departure(timetable))
                        self._check_stops(timetable)
                return departures
        return None

    def _departure(self, service: Block) -> tuple[str, int]:
        return self._reader.word(service), int(self._reader.number(service, 1, TIME))

    def _check_service(self, given: Block) -> None:
        """Link a service for its diagnostics, once however many trains run it."""
        if found := find_service(self._reader, self._route, given):
            file, block = found
            if (id := f"trainset:{path_text(file.stem)}") not in self._services:
                self._services[id] = link_service(self._reader, self._network.graph, self._route, file, block)

    def _check_stops(self, timetable: Block) -> None:
        """Times are times of day, so one that is over 12 hours before the last is on the next day."""
        last: tuple[float, Block] | None = None
        for block in timetable.children:
            if block.key == "platformstartid":
                self._check_item(block, "platform")
            elif block.key in ("arrivaltime", "departtime"):
                if (time := self._reader.optional(block, TIME)) is None:
                    continue
                if last and 0 < last[0] - time < DAY / 2:
                    message = (
                        f"{block.name} is {_clock(time)}, before the {last[1].name} "
                        f"of {_clock(last[0])} on line {last[1].line}"
                    )
                    self._reader.diagnostics.warning("time-runs-back", block.place, message)
                last = time, block

    def _check_loose_consist(self, loose: Block) -> None:
        reader = self._reader
        self._check_point("a loose consist", loose, "Tile")
        with reader.recovering("the loose consist has no vehicles"):
            train = reader.child(reader.child(loose, "Train_Config"), "TrainCfg")
            number = reader.optional_integer(loose.find("id")) or 0
            members = read_cars(reader, self._route.parent.parent, train)
            self._cars |= {(number, member.vehicle.uid or 0) for member in members}

    def _check_events(self, body: Block, addition_file: Path | None) -> None:
        """An activity's file in the `OpenRails` folder changes its events, or gives them if it has none."""
        reader = self._reader
        addition = reader.read(addition_file, "Tr_Activity", "Tr_Activity_File")
        events = _listed(body, "events", *EVENTS)
        changes = _listed(addition, "events", *EVENTS) if addition else []
        if not body.find("events"):
            events, changes = changes, []
        kinds = {(event.key, reader.optional_integer(event.find("id"))) for event in events}
        for change in changes:
            if (change.key, number := reader.optional_integer(change.find("id"))) not in kinds:
                self._unknown(change, f"the activity has no {change.name} {number} to change")
        numbers = {number for _, number in kinds}
        for block in _descendants(*events, *changes):
            with reader.recovering("it is not checked"):
                if block.key in EVENT_REFERENCES and (number := reader.integer(block)) not in numbers:
                    self._unknown(
                        block, f"{block.name} names event {number}, which the activity does not have"
                    )
                elif block.key == "wagon_list":
                    self._check_work_order(block)
                elif block.key == "ortstriggeringtrain":
                    self._check_train_name(block)
                elif block.key == "ortsactsoundfile" and self._assets:
                    reader.referenced("sound", block, self._route, "SOUND/{}")
        for event in (*events, *changes):
            for siding in event.all("sidingitem"):
                self._check_item(siding, "siding")

    def _check_work_order(self, wagons: Block) -> None:
        for uid in wagons.all("uid"):
            train, car = divmod(self._reader.integer(uid), 1 << 16)
            if (train, car) not in self._cars and (train != PLAYER_TRAIN or self._knows_player):
                owner = "the player's train" if train == PLAYER_TRAIN else f"loose consist {train}"
                self._unknown(uid, f"{wagons.name} names car {car} of {owner}, which does not exist")

    def _check_train_name(self, block: Block) -> None:
        name = self._reader.word(block)
        titles = [(linked.service.title or "").lower() for linked in self._services.values()]
        if name.lower() not in (*titles, "player"):
            hint = did_you_mean(name.lower(), titles)
            self._unknown(block, f"no service of the activity has the Name {quoted(name)}{hint}")

    def _check_item(self, block: Block, kind: str) -> None:
        number = self._reader.optional_integer(block)
        if number is None or not self._network.graph.tracks:
            return
        if reason := why_no_item(self._network.items, kind, number):
            self._unknown(block, f"{block.name} names no {kind}: {reason}")

    def _check_point(self, what: str, parent: Block, name: str) -> None:
        reader, graph = self._reader, self._network.graph
        with reader.recovering(f"the place of {what} is not known"):
            block = reader.child(parent, name)
            tile_x, tile_z, x, z = reader.numbers(block, 0, 4)
            point = reader.location(block, tile_x, tile_z, x, 0.0, z)
            if graph.tracks and not tracks_at(graph, point):
                message = (
                    f"{what} lies off the track: no track is within {MAX_BESIDE:g} m of {in_tile(point)}"
                )
                reader.diagnostics.error("point-off-track", block.place, message, point)

    def _unknown(self, block: Block, message: str) -> None:
        self._reader.diagnostics.warning("unknown-reference", block.place, message)


def _listed(parent: Block, key: str, *entries: str) -> list[Block]:
    block = parent.find(key)
    return block.all(*entries) if block else []


def _descendants(*blocks: Block) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from _descendants(*block.children)


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"
