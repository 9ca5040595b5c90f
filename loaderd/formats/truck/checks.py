"""Mistakes that show only in a whole file or a whole vehicle."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.layout import Layout, Line
from loaderd.formats.truck.numbering import describe
from loaderd.formats.truck.rows import Point, Row
from loaderd.formats.truck.selection import Selection
from loaderd.formats.truck.syntax.schema import schema_of
from loaderd.formats.truck.twin import TruckTwin
from loaderd.scene.diagnostics import Diagnostics, Place

# The game takes these names as signs of a special prop, and has meshes of its own for those.
_STOCK_MESH = re.compile("dashboard|dirwheel|(left|right)mirror|^((red)?beacon|lightb|seat|spinprop|pale)")
_CAMERA_ROLES = (-1, 0, 1, 2)
TWO_ENDED = (
    rows.Beam
    | rows.Shock
    | rows.Shock2
    | rows.Shock3
    | rows.Command
    | rows.Command2
    | rows.Hydro
    | rows.Trigger
    | rows.Rope
    | rows.Animator
)
_ASSET_FIELDS = ("mesh", "wheel_mesh", "rim_mesh", "tyre_mesh", "diffuse", "damaged", "specular")


def check_encoding(twin: TruckTwin, layout: Layout, file: str, diagnostics: Diagnostics) -> None:
    encoding = twin.source.encoding
    if encoding.name != "utf-8":
        message = f"the game cannot read {encoding.name.upper()}; save the file as UTF-8"
        diagnostics.warning("truck-encoding", Place(file, 1), message)
    elif encoding.mark and layout.title_index():
        message = "the game takes the byte-order mark for the title; save the file without one"
        diagnostics.warning("truck-encoding", Place(file, 1), message)
    if twin.source.lines and twin.source.lines[0].endswith("\r"):
        message = "the game does not end a line at a carriage return alone; save the file with LF or CRLF"
        diagnostics.warning("truck-encoding", Place(file, 1), message)
    for number in twin.undecodable:
        line = layout.lines[number - 1]
        if not isinstance(line, Line) or line.keyword in (keywords.TITLE, keywords.GROUP):
            message = "this line is not UTF-8, and the game reads its odd bytes as '?'"
            diagnostics.warning("truck-encoding", Place(file, number), message)


def check_vehicle(selection: Selection) -> None:
    for beam in selection.of(rows.Beam):
        if beam.a == beam.b:
            selection.warn("truck-zero-length", beam, "both ends of this beam are the same node")
    hubs = {frozenset((wheel.axle1, wheel.axle2)) for wheel in selection.of(rows.AnyWheel)}
    for axle in selection.of(rows.Axle):
        if not hubs >= {frozenset(axle.wheel1), frozenset(axle.wheel2)}:
            selection.warn("truck-no-wheel", axle, "no wheel has the axle nodes that this axle names")
    for camera in selection.of(rows.VideoCamera):
        if camera.role not in _CAMERA_ROLES:
            message = f"the role {camera.role} is none of -1, 0, 1 and 2, so this camera does not work"
            selection.warn("truck-unknown-option", camera, message)
    if selection.whole:
        _check_rails(selection)


def check_has_nodes(layout: Layout, selection: Selection) -> None:
    """Where there are modules, the root alone needs none, as long as some module has them."""
    title = layout.title_index()
    if title is None or selection.indexes:
        return
    if selection.whole or not any(isinstance(line, rows.Node) for line in layout.lines):
        message = "the vehicle has no nodes, and the game cannot spawn it"
        selection.diagnostics.error("truck-no-nodes", Place(selection.file, title + 1), message)


def _check_rails(selection: Selection) -> None:
    groups = selection.of(rows.RailGroup)
    slides = [slide for slide in selection.of(rows.SlideNode) if slide.rail_group is None]
    if not groups and not slides:
        return
    joined = set(map(frozenset, beam_ends(selection)))

    def fault(rail: Sequence[Point]) -> str | None:
        if len(rail) < 2:
            return "a rail needs two nodes or more"
        for a, b in pairwise(rail):
            in_a_wheel = isinstance(a, rows.WheelNode) or isinstance(b, rows.WheelNode)
            if frozenset((a, b)) not in joined and not in_a_wheel:
                return f"no beam joins {describe(a)} and {describe(b)}"
        return None

    for group in groups:
        if cause := fault(group.nodes):
            selection.error("truck-broken-rail", group, f"{cause}, so the game cannot build this rail")
    for slide in slides:
        # A node that may attach itself to rails needs none to start on.
        if (slide.rail or not slide.constraints) and (cause := fault(slide.rail)):
            selection.error("truck-broken-rail", slide, f"{cause}, so this node has no rail to slide on")


def beam_ends(selection: Selection) -> Iterator[tuple[Point, Point]]:
    """Yield the ends of the beams that the file names. Hooks and ties hold nothing at the start."""
    yield from ((row.a, row.b) for row in selection.of(rows.Member) if isinstance(row, TWO_ENDED))
    yield from ((camera, node) for camera in selection.of(rows.Cinecam) for node in camera.nodes)


def check_node_order(layout: Layout, selection: Selection) -> None:
    """The game counts the nodes of every module, spawned or not, and so misplaces what comes after."""
    makers = [row for row in selection.rows if isinstance(row, rows.Node | rows.Cinecam | rows.AnyWheel)]
    spawned = set(makers)
    if not any(isinstance(row, rows.Cinecam | rows.AnyWheel) for row in makers):
        return
    for row in layout.rows():
        if isinstance(row, rows.Node) and row not in spawned:
            message = (
                "the game counts this node even without its module, and misplaces references to wheel nodes"
            )
            selection.warn("truck-node-order", row, message)
            return


def assets_of(selection: Selection) -> Iterator[tuple[Row, str]]:
    """Yield the meshes and textures that a vehicle must bring with it."""
    for row in selection.rows:
        if isinstance(row, rows.Mounted | rows.AnyWheel | rows.ManagedMaterial):
            names = (getattr(row, f.name) for f in schema_of(type(row)).fields if f.name in _ASSET_FIELDS)
            stock = isinstance(row, rows.Prop)
            yield from ((row, name) for name in names if name and not (stock and _STOCK_MESH.search(name)))
