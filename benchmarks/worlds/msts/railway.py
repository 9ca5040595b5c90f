"""Lays track, and writes it as a track database, its sections, and a service that runs on it.

Places are in the files' own axes, measured from the centre of tile (0, 0).
"""

from functools import partial
from math import cos, degrees, floor, sin
from typing import NamedTuple

from benchmarks.worlds.msts.files import Flags, as_text, block, counted, text_file
from benchmarks.worlds.msts.objects import UNUSED, dynamic_track

SWITCH_SHAPE = 1


class Pose(NamedTuple):
    x: float
    y: float
    z: float
    heading: float = 0.0  # radians, clockwise from north

    @property
    def tile(self):
        return floor(self.x / 2048 + 0.5), floor(self.z / 2048 + 0.5)

    @property
    def in_tile(self):
        return self.x - 2048.0 * self.tile[0], float(self.y), self.z - 2048.0 * self.tile[1]

    def moved(self, ahead, right=0.0, up=0.0, turn=0.0):
        across, along = cos(self.heading), sin(self.heading)
        x, z = self.x + ahead * along + right * across, self.z + ahead * across - right * along
        return Pose(x, self.y + up, z, self.heading + turn)

    def after(self, measure, radius):
        """Go along a length, or with a radius, along an angle to the right."""
        if not radius:
            return self.moved(measure)
        side = 1 if measure > 0 else -1
        return self.moved(radius * sin(abs(measure)), side * radius * (1 - cos(measure)), turn=measure)


class Railway:
    """`worlds` are the objects of each tile. Each section that is laid adds a `Dyntrack` there."""

    def __init__(self, worlds):
        self.worlds = worlds
        self._nodes = {}
        self._sections = {}
        self._items = []

    def place(self, pose, make):
        """Add the object that `make` gives for a position and a heading, and return its `UiD`."""
        objects = self.worlds.setdefault(pose.tile, [])
        objects.append(make(pose.in_tile, pose.heading))
        return len(objects)

    def track(self, index, start, sections, pins, platform=None):
        """Return where it ends. `platform` is a name, and its two distances along the first section."""
        values, pose = [], start
        for section in sections:
            number = self._sections.setdefault(section, len(self._sections) + 1)
            uid = self.place(pose, partial(dynamic_track, sections=[section], number=number))
            values += number, 0, *pose.tile, uid, 0, 1, "00", *pose.tile, *pose.in_tile, 0, pose.heading, 0
            pose = pose.after(*section)
        items = [counted("TrItemRefs", self._platform(start, *platform))] if platform else []
        laid = block("TrVectorNode", block("TrVectorSections", len(sections), *values), *items)
        self._nodes[index] = block("TrackNode", index, laid, _pins(pins))
        return pose

    def point(self, index, pose, pins):
        """Add an end, which has one pin, or a junction."""
        kind = block("TrEndNode", 0) if len(pins) == 1 else block("TrJunctionNode", 0, SWITCH_SHAPE, 0)
        uid = block("UiD", *pose.tile, 0, 0, *pose.tile, *pose.in_tile, 0, pose.heading, 0)
        self._nodes[index] = block("TrackNode", index, kind, uid, _pins(pins))

    def _platform(self, start, name, *distances):
        first = len(self._items)
        for end, distance in enumerate(distances):
            at = start.moved(distance)
            self._items.append(
                block(
                    "PlatformItem",
                    block("TrItemId", first + end),
                    block("TrItemSData", distance, Flags(2)),
                    block("TrItemRData", *at.in_tile, *at.tile),
                    block("PlatformTrItemData", Flags(0 if end else 0xFFFF0000), first + 1 - end),
                    block("PlatformName", name),
                    block("Station", name),
                )
            )
        return [block("TrItemRef", first), block("TrItemRef", first + 1)]

    def files(self, name, start, encoding="utf-16"):
        """Return the route's own files and the standard sections, by their paths in the installation."""
        nodes = counted("TrackNodes", [self._nodes[index] for index in sorted(self._nodes)])
        database = block("TrackDB", block("Serial", 1), nodes, counted("TrItemTable", self._items))
        route = block(
            "Tr_RouteFile",
            *(block(key, name) for key in ("RouteID", "Name", "FileName")),
            block("SpeedLimit", 22.2),
            block("RouteStart", *start.tile, *start.in_tile[::2]),
        )
        sections = [_section(number, *section) for section, number in self._sections.items()]
        switch = block("TrackShape", SWITCH_SHAPE, block("NumPaths", 2), block("MainRoute", 0))
        catalogue = block("TrackSections", len(sections) + 1, *sections), block("TrackShapes", 2, switch)
        return {
            f"ROUTES/{name}/{name}.trk": text_file("r1", as_text(route), encoding),
            f"ROUTES/{name}/{name}.tdb": text_file("T0", as_text(database), encoding),
            "GLOBAL/tsection.dat": text_file("F0", "\n".join(map(as_text, catalogue)), encoding),
        }


def _pins(pins):
    return block("TrPins", 1, len(pins) - 1, *(block("TrPin", *pin) for pin in pins))


def _section(number, measure, radius):
    curve = [block("SectionCurve", radius, degrees(measure))] if radius else []
    return block("TrackSection", number, block("SectionSize", 1.435, 0 if radius else measure), *curve)


def service_files(route, name, points, cars, encoding="utf-16"):
    """`points` are poses, each with whether it is a junction. `cars` lie in the folder `route`."""
    places = [
        block("TrackPDP", *pose.tile, *pose.in_tile, 1 + is_junction, 0) for pose, is_junction in points
    ]
    following = [*range(1, len(points)), UNUSED]
    nodes = [block("TrPathNode", Flags(0), after, UNUSED, number) for number, after in enumerate(following)]
    path = (
        block("TrackPDPs", *places),
        block("TrackPath", block("TrPathName", name), counted("TrPathNodes", nodes)),
    )
    members = []
    for uid, car in enumerate(cars):
        kind = "Engine" if car.endswith(".eng") else "Wagon"
        members.append(block(kind, block("UiD", uid), block(f"{kind}Data", car[:-4], route)))
    service = block("Service_Definition", *(block(key, name) for key in ("Name", "Train_Config", "PathID")))
    consist = block("Train", block("TrainCfg", name, *members))
    return {
        f"ROUTES/{route}/PATHS/{name}.pat": text_file("P0", "\n".join(map(as_text, path)), encoding),
        f"ROUTES/{route}/SERVICES/{name}.srv": text_file("v0", as_text(service), encoding),
        f"TRAINS/CONSISTS/{name}.con": text_file("D0", as_text(consist), encoding),
    }


def vehicle_file(name, kind, size, tonnes, encoding="utf-16"):
    """Its shape has its name."""
    wagon = block(
        "Wagon",
        name,
        block("Type", kind),
        block("WagonShape", f"{name}.s"),
        block("Size", *(f"{metres}m" for metres in size)),
        block("Mass", f"{tonnes}t"),
    )
    engine = (
        [block("Engine", name, block("Wagon", name), block("Type", "Diesel"))] if kind == "Engine" else []
    )
    return text_file("D0", "\n".join(map(as_text, [wagon, *engine])), encoding)


def save(folder, files):
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
