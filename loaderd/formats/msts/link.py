"""Links a route, and the service or activity on it.

The chain is activity, service, then consist and path, then vehicles. References name files.
World files and shapes are not read, so the second pass is empty.
"""

from pathlib import Path

from msgspec import structs

from loaderd.formats.interface import Files, Infrastructure, RecordsOnly, Request
from loaderd.formats.msts.consists import place_train, read_consist, tracks_under
from loaderd.formats.msts.fields import SPEED, TIME, Malformed
from loaderd.formats.msts.network import Network, link_network
from loaderd.formats.msts.paths import link_path
from loaderd.formats.msts.reader import Reader, about
from loaderd.formats.msts.records import Activity, Route, Service
from loaderd.formats.msts.stf import Block
from loaderd.scene.diagnostics import Place, quoted
from loaderd.scene.errors import LoadError, shown
from loaderd.scene.records import ORIGIN, Ordinals, Record, Vector, content_id, pack


def route_of(entry: Path) -> Path:
    folder = entry.parent
    if folder.name.lower() == "openrails" and folder.parent.name.lower() != "routes":
        folder = folder.parent
    is_beside_route = entry.suffix.lower() == ".trk" or folder.parent.name.lower() == "routes"
    return folder if is_beside_route else folder.parent


def root_of(entry: Path) -> Path:
    route = route_of(entry)
    return route.parent.parent if route.parent.name.lower() == "routes" else route


def link(files: Files, request: Request) -> RecordsOnly:
    entry, reader = request.entry, Reader(files)
    folder, kind = route_of(entry), entry.suffix.lower()
    if kind == ".trk":
        scene = _Scene(reader, folder, entry)
        if request.thorough:
            scene.check_paths()
        return scene.linked()
    block = _required(reader, entry, "Tr_Activity" if kind == ".act" else "Service_Definition")
    routes = files.names(folder, ".trk")
    if not routes:
        raise LoadError("not_found", f"{shown(entry)} has no route: there is no .trk file in {shown(folder)}")
    scene = _Scene(reader, folder, folder / routes[0])
    if kind == ".act":
        scene.add_activity(entry, block)
    else:
        scene.add_service(entry, block)
    return scene.linked()


def _required(reader: Reader, path: Path, name: str) -> Block:
    """Return the main block of a file without which there is no scene."""
    try:
        return reader.child(reader.parse(path), name)
    except LoadError as error:
        raise LoadError(error.code, about(shown(path), error), error.line) from error
    except Malformed:
        causes = "".join(f"; {diagnostic.message}" for diagnostic in list(reader.diagnostics)[:3])
        raise LoadError("unsupported", f"{shown(path)} has no {name} block{causes}") from None


class _Scene:
    def __init__(self, reader: Reader, folder: Path, trk: Path) -> None:
        self._reader = reader
        self._folder = folder
        self._records: dict[str, bytes] = {}
        self._places: dict[str, Place] = {}
        self._start: Vector | None = None
        trk = reader.files.find(folder, f"OpenRails/{trk.name}") or trk
        block = _required(reader, trk, "Tr_RouteFile")
        self._add(self._route(trk, block), block.place)
        self._network = self._link_network(trk, block)
        self._records |= self._network.records
        self._places |= self._network.places
        reader.diagnostics.extend(self._network.diagnostics)

    def _route(self, trk: Path, block: Block) -> Route:
        reader, start = self._reader, None
        for given in block.all("routestart")[:1]:
            with reader.costing("the route has no start"):
                tile_x, tile_z, x, z = reader.numbers(given, 0, 4)
                start = reader.location(given, tile_x, tile_z, x, 0.0, z)
        return Route(
            id=f"route:{shown(trk.stem)}",
            name=shown(trk.stem),
            route_id=block.text("routeid"),
            title=block.text("name"),
            description=block.text("description"),
            start=start,
            speed_limit=reader.optional(block.find("speedlimit"), SPEED),
        )

    def _link_network(self, trk: Path, block: Block) -> Network:
        name, place = trk.stem, block.place
        with self._reader.costing("the track database is taken to have this file's name"):
            given = self._reader.child(block, "FileName")
            name, place = self._reader.word(given), given.place
        return link_network(self._reader.files, self._folder, name, place)

    def add_activity(self, file: Path, block: Block) -> None:
        reader, name = self._reader, shown(file.stem)
        start = block.find("tr_activity_file", "player_service_definition", "player_traffic_definition")
        activity = Activity(
            id=f"activity:{name}",
            name=name,
            title=block.text("tr_activity_header", "name"),
            description=block.text("tr_activity_header", "description"),
            briefing=block.text("tr_activity_header", "briefing"),
            start_time=reader.optional(start, TIME),
            service=None,
        )
        with reader.costing("the activity has no train"):
            player = reader.child(reader.child(block, "Tr_Activity_File"), "Player_Service_Definition")
            path = self._referenced("service", player, self._folder, "SERVICES/{}.srv")
            if path and (service := reader.read(path, "Service_Definition")):
                activity.service = self.add_service(path, service)
        self._add(activity, block.place)

    def add_service(self, file: Path, block: Block) -> str:
        reader, installation = self._reader, self._folder.parent.parent
        consist = itinerary = None
        with reader.costing("the train is not placed"):
            path = self._referenced("path", reader.child(block, "PathID"), self._folder, "PATHS/{}.pat")
            itinerary = link_path(reader, self._network.graph, path)
        with reader.costing("the train has no vehicles"):
            given = reader.child(block, "Train_Config")
            consist = self._referenced("consist", given, installation, "TRAINS/CONSISTS/{}.con")
        members = read_consist(reader, installation, consist)
        service = Service(
            id=f"trainset:{shown(file.stem)}",
            name=shown(file.stem),
            title=block.text("name"),
            consist=shown(consist.stem) if consist else None,
            path=itinerary.record.id if itinerary else None,
            efficiency=reader.optional(block.find("efficiency")),
            starting_speed=reader.optional(block.find("timetable", "startingspeed"), SPEED),
        )
        if itinerary:
            self._add(itinerary.record, itinerary.place)
        if itinerary and itinerary.start and (train := place_train(reader, itinerary.start, members)):
            service.front, service.rear = train.front.record(), train.rear.record()
            graph, covered = train.rear.graph, tracks_under(train)
            for junction, state in graph.changed_switches().items():
                if junction in covered:
                    self._records[junction] = pack(structs.replace(graph.tracks[junction], state=state))
        ordinals = Ordinals()
        for member in members:
            member.vehicle.id = ordinals.unique(content_id(member.vehicle))
            self._add(member.vehicle, member.place)
            self._start = self._start or member.vehicle.position
        service.vehicles = tuple(member.vehicle.id for member in members)
        self._add(service, block.place)
        return service.id

    def check_paths(self) -> None:
        """Look for faults in every path of the route, since a player can pick any of them."""
        files = self._reader.files
        if self._network.graph.tracks and (folder := files.find(self._folder, "PATHS")):
            for name in files.names(folder, ".pat"):
                link_path(self._reader, self._network.graph, folder / name)

    def linked(self) -> RecordsOnly:
        tracks = (track for track in self._network.graph.tracks.values() if track.state is None)
        start = self._start or next((track.paths[0].start for track in tracks), ORIGIN)
        return RecordsOnly(Infrastructure(self._records, start, list(self._reader.diagnostics)), self._places)

    def _referenced(self, what: str, block: Block, folder: Path, pattern: str) -> Path | None:
        name = self._reader.word(block)
        return self._reader.find(f"{what} {quoted(name)}", block.place, folder, pattern.format(name))

    def _add(self, record: Record, place: Place) -> None:
        self._records[record.id] = pack(record)
        self._places[record.id] = place
