"""Mistakes that show only in a whole file or a whole vehicle."""

import re
from collections.abc import Iterator

from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.layout import Layout, Line
from loaderd.formats.truck.rows import Module, Row
from loaderd.formats.truck.selection import Selection
from loaderd.formats.truck.syntax.schema import schema_of
from loaderd.formats.truck.twin import Twin
from loaderd.scene.diagnostics import Diagnostics, Place

# The game takes these names as signs of a special prop, and brings the meshes itself.
_STOCK_MESH = re.compile("dashboard|dirwheel|mirror|beacon|lightbar|seat|spinprop|pale")
_ASSET_FIELDS = ("mesh", "wheel_mesh", "rim_mesh", "tyre_mesh", "diffuse", "damaged", "specular")


def check_encoding(twin: Twin, layout: Layout, file: str, diagnostics: Diagnostics) -> None:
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
    hubs = {frozenset((row.axle1, row.axle2)) for row in selection.rows if isinstance(row, rows.AnyWheel)}
    for row in selection.rows:
        if isinstance(row, rows.Beam):
            if row.a == row.b:
                selection.warn("truck-zero-length", row, "both ends of this beam are the same node")
        elif isinstance(row, rows.Hook):
            if not (isinstance(row.node, rows.Node) and row.node.is_hook):
                selection.warn(
                    "truck-no-hook", row, "its node lacks the option h, so the game skips this row"
                )
        elif isinstance(row, rows.Axle) and any(
            w and frozenset(w) not in hubs for w in (row.wheel1, row.wheel2)
        ):
            selection.warn("truck-no-wheel", row, "no wheel has the axle nodes that this axle names")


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


def check_other_module(layout: Layout, module: Module, file: str, diagnostics: Diagnostics) -> None:
    """Report what is wrong with a module's own rows, were it chosen."""
    found = Diagnostics()
    selection = Selection(layout, module, file, found)
    check_vehicle(selection)
    own = [row for row in selection.rows if module in row.modules]
    for row in own:
        selection.values(row)
    lines = {row.line for row in layout.rows() if module in row.modules}
    known = {(each.code, each.line) for each in diagnostics}
    diagnostics.extend(each for each in found if each.line in lines and (each.code, each.line) not in known)


def assets_of(selection: Selection) -> Iterator[tuple[Row, str]]:
    """Yield the meshes and textures that a vehicle must bring with it."""
    for row in selection.rows:
        if isinstance(row, rows.Mounted | rows.AnyWheel | rows.ManagedMaterial):
            names = (getattr(row, f.name) for f in schema_of(type(row)).fields if f.name in _ASSET_FIELDS)
            stock = isinstance(row, rows.Prop)
            yield from ((row, name) for name in names if name and not (stock and _STOCK_MESH.search(name)))
