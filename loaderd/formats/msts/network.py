"""Links the track database with the `tsection.dat` files into tracks, junctions and items."""

from dataclasses import dataclass
from math import dist, hypot
from pathlib import Path

from msgspec import structs

from loaderd.formats.interface import Files, query
from loaderd.formats.msts import tdb, tsection
from loaderd.formats.msts.fields import in_tile
from loaderd.formats.msts.items import ItemEntry
from loaderd.formats.msts.reader import StfReader
from loaderd.formats.msts.records import RouteJunction, RouteSection, TrackItem, junction_id, track_id
from loaderd.formats.msts.tdb import LaidSection, TrackNode
from loaderd.scene.diagnostics import Diagnostic, Place
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.records import Vector, packed
from loaderd.track.geometry import section_point
from loaderd.track.graph import TrackGraph
from loaderd.track.records import Joint, Track, TrackPath

STANDARD_SECTIONS = ("OPENRAILS/tsection.dat", "GLOBAL/tsection.dat", "../../GLOBAL/tsection.dat")
MAX_GAP = 0.5  # metres; sound routes stay below it


@dataclass(frozen=True)
class Network:
    """Shared between loads: set switches on a copy of `graph`."""

    graph: TrackGraph
    records: dict[str, bytes]
    places: dict[str, Place]
    items: dict[int, TrackItem]
    diagnostics: list[Diagnostic]


class SectionDefinitions:
    """The sections and shapes that a route can use.

    A later definition replaces an earlier one. The route's own file can add only sections.
    """

    def __init__(self, reader: StfReader, route: Path, place: Place) -> None:
        self.sections: dict[int, tsection.SectionType] = {}
        self.main_routes: dict[int, int] = {}
        self._files: dict[str, None] = {}
        standard = reader.find("the standard tsection.dat", place, route, *STANDARD_SECTIONS)
        for path in filter(None, (standard, _local_sections(reader, route))):
            self._files[path_text(path)] = None
            for entry, source in reader.entries(path, tsection.CODEC):
                self._files[source.file] = None
                if isinstance(entry, tsection.SectionType):
                    self.sections[entry.index] = entry
                elif path is standard:
                    self.main_routes[entry.index] = entry.main_route

    @property
    def consulted(self) -> str:
        return " or ".join(self._files) or "any tsection.dat"


def _local_sections(reader: StfReader, route: Path) -> Path | None:
    path = route / "tsection.dat"
    try:
        if not (found := reader.files.find(route, path.name)):
            return None
        path = found
        header = reader.files.twin(path, tsection.CODEC).header
        if header == tsection.LOCAL_HEADER:
            return path
        message = f"Open Rails ignores this file, since its first line is not {tsection.LOCAL_HEADER}"
        if header.strip() == tsection.LOCAL_HEADER:
            message += "; remove the white space around it"
        reader.diagnostics.warning("local-sections-ignored", Place(path_text(path), 1), message)
    except LoadError as error:
        reader.refuse(Place(path_text(path), 1), error)
    return None


@query
def link_network(files: Files, route: Path, name: str, place: Place) -> Network:
    """`name` is the database's, and `place` where the route file gives it."""
    reader = StfReader(files)
    files.prefetch(route, [*STANDARD_SECTIONS[::-1], "tsection.dat"], tsection.CODEC)
    files.prefetch(route, [f"{name}.tdb"], tdb.CODEC)
    linker = _NetworkLinker(reader, SectionDefinitions(reader, route, place))
    if path := reader.find("the track database", place, route, f"{name}.tdb"):
        reported = len(reader.diagnostics)
        linker.take(reader.entries(path, tdb.CODEC))
        if not linker.nodes and len(reader.diagnostics) == reported:
            reader.diagnostics.error("bad-block", Place(path_text(path), 1), "the file has no TrackNode")
    graph = TrackGraph(linker.tracks())
    items = linker.items(graph)
    records = packed((*graph.tracks.values(), *items.values()))
    return Network(graph, records, linker.places, items, list(reader.diagnostics))


class _NetworkLinker:
    def __init__(self, reader: StfReader, definitions: SectionDefinitions) -> None:
        self.nodes: dict[int, TrackNode] = {}
        self.places: dict[str, Place] = {}
        self._items: dict[int, ItemEntry] = {}
        self._diagnostics = reader.diagnostics
        self._definitions = definitions

    def take(self, entries: list[tuple[TrackNode | ItemEntry, Place]]) -> None:
        for entry, source in entries:
            place = source.at_line(entry.line)
            if isinstance(entry, TrackNode) and entry.index not in self.nodes:
                self.nodes[entry.index] = entry
                self.places[_id(entry)] = place
            elif isinstance(entry, ItemEntry) and entry.number not in self._items:
                self._items[entry.number] = entry
                if entry.item:
                    self.places[entry.item.id] = place
            else:
                what = f"node {entry.index}" if isinstance(entry, TrackNode) else f"item {entry.number}"
                self._diagnostics.error(
                    "duplicate-index", place, f"there is already a {what}; this one is left out"
                )

    def tracks(self) -> dict[str, Track]:
        return {
            _id(node): self._vector(node) if node.kind == "vector" else self._junction(node)
            for node in self.nodes.values()
            if node.kind != "end"
        }

    def items(self, graph: TrackGraph) -> dict[int, TrackItem]:
        owners: dict[int, TrackNode] = {}
        for node in self.nodes.values():
            for number in node.items:
                if (first := owners.setdefault(number, node)) is not node:
                    message = (
                        f"node {node.index} refers to item {number}, which belongs to node {first.index}"
                    )
                    self._warn("shared-item", node, message)
        for number in sorted(owners.keys() - self._items.keys()):
            message = f"node {owners[number].index} refers to item {number}, which is not in TrItemTable"
            self._warn("missing-item", owners[number], message)
        items: dict[int, TrackItem] = {}
        for entry in self._items.values():
            if item := entry.item:
                if owner := owners.get(item.number):
                    item = structs.replace(item, track=_id(owner))
                    if item.position is None and item.distance is not None:
                        along = min(max(item.distance, 0.0), graph.tracks[_id(owner)].paths[0].length)
                        item.position = graph.shape(_id(owner), 0).point(along)[0]
                items[item.number] = item
        return items

    def _vector(self, node: TrackNode) -> Track:
        joints = self._joints(node)
        neighbour = self.nodes.get(node.pins[1].link)
        far_end = neighbour.position if neighbour and neighbour.kind != "vector" else None
        ends = [*(laid.start for laid in node.sections[1:]), far_end]
        sections = tuple(map(self._section, node.sections, ends))
        if missing := dict.fromkeys(str(section.section) for section in sections if section.missing):
            message = (
                f"node {node.index} uses section {', '.join(missing)}, not defined in "
                f"{self._definitions.consulted}; a straight stands in for it"
            )
            self._diagnostics.error("missing-section", self.places[_id(node)], message, node.position)
        self._check_gaps(node, sections, ends)
        end = section_point(sections[-1], sections[-1].length)[0]
        length = sum(section.length for section in sections)
        path = TrackPath(node.position, end, length, None, joints[0], joints[1], sections)
        return Track(id=_id(node), name=str(node.index), paths=(path,))

    def _section(self, laid: LaidSection, end: Vector | None) -> RouteSection:
        start, forward, right = laid.start, laid.forward, laid.right
        origin = laid.section, laid.shape, laid.world_object
        if known := self._definitions.sections.get(laid.section):
            return RouteSection(start, forward, right, known.length, known.curvature, *origin, known.gauge)
        x, y, z = (to - at for to, at in zip(end or start, start, strict=True))
        length = hypot(x, y, z)
        if level := hypot(x, z):
            forward, right = (x / length, y / length, z / length), (-z / level, 0.0, x / level)
        return RouteSection(start, forward, right, length, 0.0, *origin, None, missing=True)

    def _check_gaps(
        self, node: TrackNode, sections: tuple[RouteSection, ...], ends: list[Vector | None]
    ) -> None:
        for number, (section, stored) in enumerate(zip(sections, ends, strict=True)):
            end, tangent = section_point(section, section.length)
            if stored and (gap := dist(end, stored)) > MAX_GAP:
                following = sections[number + 1].forward if number + 1 < len(sections) else tangent
                turns_back = sum(a * b for a, b in zip(tangent, following, strict=True)) < 0
                fault = "doubles back" if turns_back else "has a gap"
                message = (
                    f"node {node.index} {fault}: its section {number} "
                    f"ends {gap:.1f} m from where the track goes on, in {in_tile(stored)}"
                )
                self._diagnostics.warning("section-gap", self.places[_id(node)], message, stored)

    def _junction(self, node: TrackNode) -> RouteJunction:
        trunk, *exits = self._joints(node)
        state = self._definitions.main_routes.get(node.shape)
        if state is None:
            message = (
                f"junction {node.index} uses shape {node.shape}, not defined in {self._definitions.consulted}"
            )
            self._warn("missing-shape", node, f"{message}; it is set to exit 0")
        elif not 0 <= state < len(exits):
            message = f"junction {node.index} has no exit {state}, the main route of its shape {node.shape}"
            self._warn("missing-shape", node, f"{message}; it is set to exit 0")
            state = 0
        paths = tuple(TrackPath(node.position, node.position, 0.0, None, trunk, exit) for exit in exits)
        return RouteJunction(
            id=_id(node),
            name=str(node.index),
            paths=paths,
            state=state or 0,
            position=node.position,
            shape=node.shape,
        )

    def _joints(self, node: TrackNode) -> list[Joint | None]:
        return [self._joint(node, number) for number in range(len(node.pins))]

    def _joint(self, node: TrackNode, number: int) -> Joint | None:
        pin = node.pins[number]
        other = self.nodes.get(pin.link)
        if other and other.kind == "end":
            return None
        if other and (pin.forwards or other.kind == "vector"):
            return Joint(_id(other), 0, "start" if pin.forwards else "end")
        if other:
            # Both ends of a loop can be exits of one junction, and only the direction tells them apart.
            exits = [
                (back.forwards != (number == 0), exit)
                for exit, back in enumerate(other.pins[1:])
                if back.link == node.index
            ]
            if exits:
                return Joint(_id(other), min(exits)[1], "end")
        fault = "has no exit that links back" if other else "does not exist"
        message = (
            f"pin {number} of node {node.index} links to node {pin.link}, which {fault}; the track ends there"
        )
        self._warn("bad-pin", node, message)
        return None

    def _warn(self, code: str, node: TrackNode, message: str) -> None:
        self._diagnostics.warning(code, self.places[_id(node)], message, node.position)


def _id(node: TrackNode) -> str:
    return junction_id(node.index) if node.kind == "junction" else track_id(node.index)
