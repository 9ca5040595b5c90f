"""Small hand-made track layouts, and a strategy for random lines."""

import math

from hypothesis import strategies as st
from msgspec import structs

from loaderd.track import TrackGraph
from loaderd.track.curves import bezier_length
from loaderd.track.geometry import section_point
from loaderd.track.records import Bezier, Joint, Junction, Section, Track, TrackPath


def straight(start, end, **joints):
    return TrackPath(start, end, math.dist(start, end), **joints)


def curve(points):
    return TrackPath(points[0], points[3], bezier_length(points), Bezier(points, (0, 0), 0))


def sections(*pieces):
    end = section_point(pieces[-1], pieces[-1].length)[0]
    return TrackPath(pieces[0].start, end, sum(piece.length for piece in pieces), sections=pieces)


def graph_of(*tracks):
    return TrackGraph({track.id: track for track in tracks})


def fork(state=0):
    """A trunk along +z from 0 to 100, a junction there, and two branches of 100 m: main and side."""
    at = (0, 0, 100)
    trunk = Joint("trunk", 0, "end")
    exits = [straight(at, at, start_joins=trunk, end_joins=Joint(id, 0, "start")) for id in ("main", "side")]
    return graph_of(
        Track(id="trunk", paths=(straight((0, 0, 0), at, end_joins=Joint("points", 0, "start")),)),
        Junction(id="points", paths=tuple(exits), state=state),
        Track(id="main", paths=(straight(at, (0, 0, 200), start_joins=Joint("points", 0, "end")),)),
        Track(id="side", paths=(straight(at, (60, 0, 180), start_joins=Joint("points", 1, "end")),)),
    )


def ring(radius):
    path = sections(Section((0, 0, 0), (0, 0, 1), (-1, 0, 0), 2 * math.pi * radius, 1 / radius))
    path = structs.replace(path, start_joins=Joint("ring", 0, "end"), end_joins=Joint("ring", 0, "start"))
    return graph_of(Track(id="ring", paths=(path,)))


@st.composite
def lines(draw):
    """Tracks t0, t1... of every shape, joined in a row, some of them laid backwards. t0 is not."""
    point, heading, paths, flips = (0.0, 0.0, 0.0), 0.0, [], []
    for number in range(draw(st.integers(3, 8))):
        length, turn = draw(st.floats(20, 200)), draw(st.floats(-0.5, 0.5).map(lambda turn: round(turn, 3)))
        slope = draw(st.floats(-0.05, 0.05))
        forward = (math.sin(heading) * math.cos(slope), math.sin(slope), math.cos(heading) * math.cos(slope))
        arc = Section(point, forward, (-math.cos(heading), 0, math.sin(heading)), length, turn / length)
        end, tangent = section_point(arc, length)
        shape = draw(st.sampled_from(["arc", "bezier", "backwards"] if number else ["arc", "bezier"]))
        inner = [
            tuple(p + reach * length * t for p, t in zip(at, along, strict=True))
            for at, along, reach in ((point, forward, 0.25), (end, tangent, -0.4))
        ]
        points = (point, *inner, end)
        paths.append(sections(arc) if shape == "arc" else curve(points[:: 1 if shape == "bezier" else -1]))
        flips.append(shape == "backwards")
        point, heading = end, math.atan2(tangent[0], tangent[2])
    for number in range(len(paths) - 1):
        far, near = "start" if flips[number] else "end", "end" if flips[number + 1] else "start"
        setattr(paths[number], f"{far}_joins", Joint(f"t{number + 1}", 0, near))
        setattr(paths[number + 1], f"{near}_joins", Joint(f"t{number}", 0, far))
    return graph_of(*(Track(id=f"t{number}", paths=(path,)) for number, path in enumerate(paths)))


def total_length(graph):
    return sum(track.paths[0].length for track in graph.tracks.values())
