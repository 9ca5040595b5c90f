"""Links a route, and the service or activity on it.

The chain is activity, service, then consist and path, then vehicles. References name files.
The second pass is in `scenery`.
"""

from pathlib import Path

from msgspec import structs

from loaderd.formats.interface import Files, Infrastructure, RecordsOnly, Request
from loaderd.formats.msts.activities import ActivityCheck, read_activity
from loaderd.formats.msts.consists import tracks_under
from loaderd.formats.msts.fields import SPEED, BadBlock
from loaderd.formats.msts.item_checks import check_items
from loaderd.formats.msts.network import Network, link_network
from loaderd.formats.msts.paths import link_path
from loaderd.formats.msts.reader import StfReader
from loaderd.formats.msts.records import Route
from loaderd.formats.msts.scenery.folders import Folders
from loaderd.formats.msts.scenery.link import LinkedRoute
from loaderd.formats.msts.services import LinkedService, find_service, link_service
from loaderd.formats.msts.stf import Block
from loaderd.scene.diagnostics import Diagnostic, Place
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.records import ORIGIN, Ordinals, Record, Vector, content_id, pack
from loaderd.scene.sizes import drop_oversized
from loaderd.track.graph import TrackGraph


def route_of(entry: Path) -> Path:
    folder = entry.parent
    if folder.name.lower() == "openrails" and folder.parent.name.lower() != "routes":
        folder = folder.parent
    is_beside_route = entry.suffix.lower() == ".trk" or folder.parent.name.lower() == "routes"
    return folder if is_beside_route else folder.parent


def root_of(entry: Path) -> Path:
    route = route_of(entry)
    return route.parent.parent if route.parent.name.lower() == "routes" else route


def link(files: Files, request: Request) -> LinkedRoute:
    folders = Folders(root_of(request.entry), route_of(request.entry))
    return LinkedRoute(_first_pass(files, request), files, folders, request)


def _first_pass(files: Files, request: Request) -> RecordsOnly:
    entry, reader = request.entry, StfReader(files)
    folder, kind = route_of(entry), entry.suffix.lower()
    if kind == ".trk":
        scene = _RouteLinker(reader, folder, entry, request)
        if request.thorough:
            scene.check_paths()
        return scene.linked()
    if kind == ".act":
        entry = _base_activity(files, entry)
    block = _required(reader, entry, "Tr_Activity" if kind == ".act" else "Service_Definition")
    scene = _RouteLinker(reader, folder, _route_file(files, entry), request)
    if kind == ".act":
        scene.add_activity(entry, block)
    else:
        scene.add_service(entry, block)
    return scene.linked()


def track_under(files: Files, request: Request) -> tuple[TrackGraph, list[Diagnostic]]:
    """Return the track of the route that a file belongs to, and the errors met in reading it."""
    reader, entry = StfReader(files), request.entry
    try:
        graph = _RouteLinker(reader, route_of(entry), _route_file(files, entry), Request(entry)).graph
    except LoadError as error:
        reader.refuse(Place(path_text(entry), 1), error)
        graph = TrackGraph({})
    return graph, [each for each in reader.diagnostics if each.severity == "error"]


def _route_file(files: Files, entry: Path) -> Path:
    folder = route_of(entry)
    if not (routes := files.names(folder, ".trk")):
        raise LoadError(
            "not_found", f"{path_text(entry)} has no route: there is no .trk file in {path_text(folder)}"
        )
    return folder / min(routes, key=str.upper)  # the first, as Windows lists them


def _base_activity(files: Files, entry: Path) -> Path:
    """A file in `ACTIVITIES/OpenRails` is no activity of its own: it adds to the one of its name."""
    is_addition = (
        entry.parent.name.lower() == "openrails" and entry.parent.parent.name.lower() == "activities"
    )
    return (is_addition and files.find(entry.parent.parent, entry.name)) or entry


def _required(reader: StfReader, path: Path, name: str) -> Block:
    """Return the main block of a file without which there is no scene."""
    try:
        root = reader.parse(path)
        return reader.merged(root, name) if name == "Service_Definition" else reader.child(root, name)
    except BadBlock:
        causes = "".join(f"; {diagnostic.message}" for diagnostic in list(reader.diagnostics)[:3])
        raise LoadError("unsupported", f"{path_text(path)} has no {name} block{causes}") from None


class _RouteLinker:
    def __init__(self, reader: StfReader, folder: Path, trk: Path, request: Request) -> None:
        self._reader = reader
        self._request = request
        self._folder = folder
        self._records: dict[str, bytes] = {}
        self._places: dict[str, Place] = {}
        self._start: Vector | None = None
        trk = reader.files.find(folder, f"OpenRails/{trk.name}") or trk
        block = _required(reader, trk, "Tr_RouteFile")
        self._add(self._route(trk, block), block.place)
        self._network = self._link_network(trk, block)
        self.graph = self._network.graph
        self._records |= self._network.records
        self._places |= self._network.places

    def _route(self, trk: Path, block: Block) -> Route:
        reader, start = self._reader, None
        for given in block.all("routestart")[:1]:
            with reader.recovering("the route has no start"):
                tile_x, tile_z, x, z = reader.numbers(given, 0, 4)
                start = reader.location(given, tile_x, tile_z, x, 0.0, z)
        return Route(
            id=f"route:{path_text(trk.stem)}",
            name=path_text(trk.stem),
            route_id=block.text("routeid"),
            title=block.text("name"),
            description=block.text("description"),
            start=start,
            speed_limit=reader.optional(block.find("speedlimit"), SPEED),
        )

    def _link_network(self, trk: Path, block: Block) -> Network:
        name, place = trk.stem, block.place
        with self._reader.recovering("the track database is taken to have this file's name"):
            given = self._reader.child(block, "FileName")
            name, place = self._reader.word(given), given.place
        network = link_network(self._reader.files, self._folder, name, place)
        self._reader.diagnostics.extend(network.diagnostics)
        if self._request.thorough:
            self._reader.diagnostics.extend(check_items(self._reader.files, self._folder, name, place))
        return network

    def add_activity(self, file: Path, block: Block) -> None:
        reader, linked = self._reader, None
        activity = read_activity(reader, file, block)
        with reader.recovering("the activity has no train"):
            player = reader.child(reader.child(block, "Tr_Activity_File"), "Player_Service_Definition")
            if found := find_service(reader, self._folder, player):
                linked = self.add_service(*found)
                activity.service = linked.service.id
        self._add(activity, block.place)
        if self._request.thorough and (body := block.find("tr_activity_file")):
            ActivityCheck(reader, self._network, self._folder, linked, self._request.assets).run(file, body)

    def add_service(self, file: Path, block: Block) -> LinkedService:
        linked = link_service(self._reader, self.graph, self._folder, file, block)
        service, members = linked.service, linked.members
        if linked.path:
            self._add(linked.path.record, linked.path.place)
        if linked.train:
            graph, covered = linked.train.rear.graph, tracks_under(linked.train)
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
        return linked

    def check_paths(self) -> None:
        """Look for faults in every path of the route, since a player can pick any of them."""
        files = self._reader.files
        if self.graph.tracks and (folder := files.find(self._folder, "PATHS")):
            for name in files.names(folder, ".pat"):
                link_path(self._reader, self.graph, folder / name)

    def linked(self) -> RecordsOnly:
        tracks = (track for track in self.graph.tracks.values() if track.state is None)
        start = self._start or next((track.paths[0].start for track in tracks), ORIGIN)
        drop_oversized(self._records, self._places.__getitem__, self._reader.diagnostics)
        return RecordsOnly(Infrastructure(self._records, start, list(self._reader.diagnostics)), self._places)

    def _add(self, record: Record, place: Place) -> None:
        self._records[record.id] = pack(record)
        self._places[record.id] = place
