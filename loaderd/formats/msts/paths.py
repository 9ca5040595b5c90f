"""Reads a path, finds its points on the track, and works out where and how a train starts on it."""

from dataclasses import dataclass, field
from itertools import pairwise
from math import atan2, copysign, dist, hypot, inf
from pathlib import Path

from loaderd.formats.msts.fields import in_tile
from loaderd.formats.msts.reader import StfReader
from loaderd.formats.msts.records import PathNode, TrainPath
from loaderd.formats.msts.stf import Block
from loaderd.scene.diagnostics import Place, quoted
from loaderd.scene.errors import path_text
from loaderd.scene.records import Vector
from loaderd.track.graph import TrackGraph, ways_from
from loaderd.track.records import Direction, Section
from loaderd.track.traveller import Traveller

NO_NODE = (4294967295, -1)
JUNCTION_POINT = 2
REVERSAL, WAIT = 1, 2
NOT_FOR_PLAYER = 0x20

# In metres, seen from above: how far a point may lie beside a section, past its ends, or from a junction.
MAX_BESIDE = 2.5
MAX_PAST = 0.5
MAX_FROM_JUNCTION = 10.0


@dataclass
class PathPoint:
    """A node of a path, and where it was found."""

    node: PathNode
    place: Place
    is_junction: bool = False
    tracks: dict[str, float] = field(default_factory=dict)  # the distance along each, the best first


@dataclass(frozen=True)
class LinkedPath:
    record: TrainPath
    place: Place
    start: Traveller | None  # on a copy of the graph, with its switches set up to the first reversal


def link_path(reader: StfReader, graph: TrackGraph, file: Path | None) -> LinkedPath | None:
    root = reader.read(file)
    if not file or not root:
        return None
    name = path_text(file.stem)
    with reader.recovering("the path is not used"):
        block = reader.merged(root, "TrackPath")
        reader.child(block, "TrPathNodes")
        points = _read_points(reader, name, reader.merged(root, "TrackPDPs"), block.all("trpathnodes"))
        flags = block.find("trpathflags")
        record = TrainPath(
            id=f"path:{name}",
            name=name,
            title=block.text("name"),
            start_name=block.text("trpathstart"),
            end_name=block.text("trpathend"),
            for_player=not (flags and reader.or_zero(reader.flags, flags) & NOT_FOR_PLAYER),
            nodes=tuple(point.node for point in points),
        )
        for number, point in enumerate(points):
            _locate(reader, graph, f"node {number} of path {quoted(name)}", point, is_start=number == 0)
        _check_sidings(reader, graph, name, points)
        return LinkedPath(record, block.place, _start(reader, graph.copy(), name, _main_line(points)))
    return None


def _read_points(reader: StfReader, name: str, pdps: Block, lists: list[Block]) -> list[PathPoint]:
    listed = pdps.all("trackpdp")
    blocks = [block for nodes in lists for block in reader.counted(nodes, "trpathnode")]
    if not blocks:
        reader.diagnostics.error("missing-point", lists[-1].place, f"path {quoted(name)} has no nodes")
    points = []
    for number, block in enumerate(blocks):
        flags, pdp = reader.or_zero(reader.flags, block), reader.integer(block, 3)
        following = [reader.integer(block, 1), reader.integer(block, 2)]
        for other in following:
            if other not in NO_NODE and not 0 <= other < len(blocks):
                message = (
                    f"node {number} of path {quoted(name)} leads to node {other}, which is not in TrPathNodes"
                )
                reader.diagnostics.error("missing-point", block.place, message)
        main, siding = (other if 0 <= other < len(blocks) else None for other in following)
        wait = flags >> 16 if flags & (REVERSAL | WAIT) == WAIT else None
        node = PathNode(None, main, siding, bool(flags & REVERSAL), wait)
        if 0 <= pdp < len(listed):
            node.position = reader.location(listed[pdp], *reader.numbers(listed[pdp], 0, 5))
            is_junction = reader.or_zero(reader.integer, listed[pdp], 5) == JUNCTION_POINT
            points.append(PathPoint(node, listed[pdp].place, is_junction))
        else:
            message = (
                f"node {number} of path {quoted(name)} uses point {pdp}, but TrackPDPs has {len(listed)}"
            )
            reader.diagnostics.error("missing-point", block.place, message)
            points.append(PathPoint(node, block.place))
    return points


def _main_line(points: list[PathPoint]) -> list[PathPoint]:
    numbers: dict[int, None] = {}
    number = 0 if points else None
    while number is not None and number not in numbers:
        numbers[number] = None
        number = points[number].node.next_main
    return [points[number] for number in numbers]


def _locate(reader: StfReader, graph: TrackGraph, what: str, point: PathPoint, is_start: bool) -> None:
    position = point.node.position
    if position is None:
        return
    if point.is_junction:
        point.node.junction = nearest_junction(graph, position)
    if is_start or not point.node.junction:
        point.tracks = tracks_at(graph, position)
    if point.is_junction and not point.node.junction:
        fault = f"no junction is within {MAX_FROM_JUNCTION:g} m"
    elif not point.tracks and (is_start or not point.is_junction):
        fault = f"no track is within {MAX_BESIDE:g} m"
    else:
        return
    message = f"{what} {'starts' if is_start else 'lies'} off the track: {fault} of {in_tile(position)}"
    reader.diagnostics.error("point-off-track", point.place, message, position)


def nearest_junction(graph: TrackGraph, point: Vector) -> str | None:
    """Height counts here, so a flyover's junction is told from one below it. Ties go to the lowest index."""
    found = [
        (dist(piece.start, point), _index(piece.track), piece.track)
        for piece in graph.near(point, MAX_FROM_JUNCTION)
        if piece.section is None
    ]
    return min(found)[2] if found else None


def tracks_at(graph: TrackGraph, point: Vector) -> dict[str, float]:
    """Return the distance along each track that passes a point, nearest first, then by lowest index.

    On each track, the first section that is close enough counts.
    """
    offers: dict[str, tuple[float, int, float]] = {}
    for piece in sorted(graph.near(point, MAX_BESIDE + MAX_PAST), key=lambda piece: piece.offset):
        if piece.section and piece.track not in offers:
            beside, along = _project(piece.section, point)
            if abs(beside) <= MAX_BESIDE and -MAX_PAST <= along <= piece.length + MAX_PAST:
                track = graph.tracks[piece.track]
                distance = min(max(piece.offset + min(along, piece.length), 0.0), track.paths[0].length)
                offers[piece.track] = abs(beside), _index(piece.track), distance
    return {track: offers[track][2] for track in sorted(offers, key=offers.__getitem__)}


def _project(section: Section, point: Vector) -> tuple[float, float]:
    """Return how far a point lies beside a section and along it. Like the game, this ignores slopes."""
    dx, dz = point[0] - section.start[0], point[2] - section.start[2]
    fx, _, fz = section.forward
    level = hypot(fx, fz) or 1.0
    beside, ahead = (dz * fx - dx * fz) / level, (dx * fx + dz * fz) / level
    if not section.curvature:
        return beside, ahead
    radius, inward = 1 / abs(section.curvature), beside * copysign(1, section.curvature)
    return hypot(radius - inward, ahead) - radius, radius * atan2(ahead, radius - inward)


def _index(track: str) -> int:
    return int(track.partition(":")[2])


def _start(reader: StfReader, graph: TrackGraph, name: str, line: list[PathPoint]) -> Traveller | None:
    """Set the switches, and face the second node from the best track that leads to it."""
    _choose_tracks(reader, graph, name, line)
    settings: dict[str, int] = {}
    for point in line:
        if point.node.junction and point.node.state is not None:
            settings.setdefault(point.node.junction, point.node.state)
        if point.node.reversal and point is not line[0]:
            break
    for junction, state in settings.items():
        graph.set_switch(junction, state)
    offers = line[0].tracks if line else {}
    starts = [Traveller(graph, track, 0, distance) for track, distance in offers.items()]
    for start in starts if len(line) > 1 else ():
        ahead, behind = _distance_to(start, 1, line[1]), _distance_to(start, -1, line[1])
        if behind < inf and not 0 < ahead < behind:
            start.reverse()
        if min(ahead, behind) < inf:
            return start
    return starts[0] if starts else None


def _choose_tracks(reader: StfReader, graph: TrackGraph, name: str, line: list[PathPoint]) -> None:
    """Give each node the track that leads to the next, and each junction the exit that the path uses."""
    previous = None
    for here, there in pairwise(line):
        shared = _tracks_between(reader, graph, name, here, there)
        if here.node.junction:
            shared.sort(key=lambda track: track == previous)
        previous = here.node.track = shared[0] if shared else None
        for node in (here.node, there.node):
            if node.junction:
                for exit, path in enumerate(graph.tracks[node.junction].paths):
                    if node.state is None and path.end_joins and path.end_joins.track == previous:
                        node.state = exit


def _check_sidings(reader: StfReader, graph: TrackGraph, name: str, points: list[PathPoint]) -> None:
    for point in points:
        if point.node.next_siding is not None:
            _tracks_between(reader, graph, name, point, points[point.node.next_siding])


def _tracks_between(
    reader: StfReader, graph: TrackGraph, name: str, here: PathPoint, there: PathPoint
) -> list[str]:
    leaving, arriving = _tracks_of(graph, here), _tracks_of(graph, there)
    shared = [track for track in leaving if track in arriving]
    if leaving and arriving and not shared and there.node.position:
        where = in_tile(there.node.position)
        message = f"path {quoted(name)} is broken: no one track leads on to its point in {where}"
        reader.diagnostics.warning("broken-path", there.place, message, there.node.position)
    return shared


def _tracks_of(graph: TrackGraph, point: PathPoint) -> list[str]:
    if not point.node.junction:
        return list(point.tracks)
    paths = graph.tracks[point.node.junction].paths
    joints = [paths[0].start_joins, *(path.end_joins for path in paths)]
    return sorted({joint.track for joint in joints if joint}, key=_index)


def _distance_to(start: Traveller, direction: Direction, goal: PathPoint) -> float:
    """Return how far it is to a point in one direction, as the switches are set, or infinity."""
    graph, covered = start.graph, 0.0
    for step, (track, path, along) in enumerate(ways_from(graph, (start.track, start.path, direction))):
        length = graph.tracks[track].paths[path].length
        entry = start.distance if step == 0 else 0.0 if along > 0 else length
        if track == goal.node.junction:
            return covered
        if track in goal.tracks and (ahead := (goal.tracks[track] - entry) * along) >= 0:
            return covered + ahead
        covered += length - entry if along > 0 else entry
    return inf
