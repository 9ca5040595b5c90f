"""What only `check` looks for: mistakes in the other modules, and rows that load but will not work."""

from msgspec import structs

from loaderd.formats.truck import checks, rows
from loaderd.formats.truck.events import EVENTS
from loaderd.formats.truck.layout import Layout
from loaderd.formats.truck.numbering import describe
from loaderd.formats.truck.rows import Module
from loaderd.formats.truck.selection import Selection
from loaderd.formats.truck.syntax import animations
from loaderd.scene.diagnostics import Diagnostics, did_you_mean, quoted

# The diagnostics that a row of the root may get with one module, and not with another.
_PER_MODULE_CODES = frozenset(
    {"truck-broken-rail", "truck-loose-node", "truck-no-nodes", "truck-rejected-row"}
)
_MAX_SUGGESTIONS = 50


def lint(layout: Layout, selection: Selection) -> None:
    _lint_vehicle(selection)
    for module in layout.modules[1:]:
        if module is not selection.module:
            _lint_other_module(layout, module, selection.file, selection.diagnostics)


def _lint_other_module(layout: Layout, module: Module, file: str, diagnostics: Diagnostics) -> None:
    """Report what would be wrong if a module were chosen."""
    found = Diagnostics()
    selection = Selection(layout, module, file, found)
    checks.check_has_nodes(layout, selection)
    checks.check_vehicle(selection)
    _lint_vehicle(selection)
    for row in selection.rows:
        if module in row.modules:
            selection.values(row)
    own_lines = {row.line for row in layout.rows() if module in row.modules}
    for each in found:
        if each in diagnostics:
            continue
        if each.line in own_lines:
            diagnostics.add(each)
        elif each.code in _PER_MODULE_CODES:
            message = f"with the module {quoted(module.name or '')}, {each.message}"
            diagnostics.add(structs.replace(each, message=message))


def _lint_vehicle(selection: Selection) -> None:
    if selection.whole:
        _loose_nodes(selection)
    _repeated_beams(selection)
    _beams_of_no_length(selection)
    for camera in selection.of(rows.Camera):
        if len({camera.centre, camera.back, camera.left}) < 3:
            message = "a camera needs three different nodes, to tell where back and left are"
            selection.warn("truck-bad-camera", camera, message)
    for count, animation in enumerate(selection.of(rows.Animation)):
        if fault := _fault_of(animation, suggest=count < _MAX_SUGGESTIONS):
            selection.warn("truck-bad-animation", animation, fault)


def _loose_nodes(selection: Selection) -> None:
    held: set[object] = {end for ends in checks.beam_ends(selection) for end in ends}
    for wheel in selection.of(rows.AnyWheel):
        held.update((wheel.axle1, wheel.axle2, wheel.rigidity))
    has_beams = bool(held)
    held.update(fix.node for fix in selection.of(rows.Fix))
    held.update(slide.node for slide in selection.of(rows.SlideNode))
    loose = [node for node in selection.of(rows.Node) if node not in held]
    if has_beams:
        for node in loose:
            selection.warn("truck-loose-node", node, "no beam holds this node, so it falls off the vehicle")
    elif len(loose) > 1:
        selection.warn("truck-loose-node", loose[0], "the vehicle has no beams, so its nodes fall apart")


def _repeated_beams(selection: Selection) -> None:
    """A rope or a support beam beside another kind of beam acts differently, and is no repeat."""
    seen: dict[object, rows.Beam] = {}
    for beam in selection.of(rows.Beam):
        kind = "s" if "s" in beam.options else "r" if "r" in beam.options else ""
        first = seen.setdefault((frozenset((beam.a, beam.b)), kind), beam)
        if first is not beam and beam.a != beam.b:
            message = f"line {first.line} joins the same two nodes already, and their forces add up"
            selection.warn("truck-repeated-beam", beam, message)


def _beams_of_no_length(selection: Selection) -> None:
    for row in selection.of(rows.Member):
        if not isinstance(row, checks.TWO_ENDED):
            continue
        a, b = row.a, row.b
        if a == b:
            if not isinstance(row, rows.Beam):  # Every load reports those.
                selection.warn("truck-zero-length", row, "both ends of this beam are the same node")
        elif isinstance(a, rows.Node) and isinstance(b, rows.Node) and a.position == b.position:
            message = f"this beam has no length: {describe(a)} and {describe(b)} are at the same place"
            selection.warn("truck-zero-length", row, message)


def _fault_of(animation: rows.Animation, *, suggest: bool) -> str | None:
    def unknown(what: str, word: str, known: frozenset[str]) -> str:
        hint = did_you_mean(word, sorted(known)) if suggest else ""
        return f"the game knows no {what} {quoted(word)}{hint}"

    for source in animation.sources:
        if not animations.is_source(source):
            return unknown("source", source, animations.SOURCES)
    for mode in animation.modes:
        if mode not in animations.MODES:
            return unknown("mode", mode, animations.MODES)
    if "event" in animation.sources:
        if not animation.event:
            return "the source 'event' needs an item like 'event: TRUCK_HORN'"
        if animation.event.upper() not in EVENTS:
            return unknown("event", animation.event.upper(), EVENTS)
    if "dashboard" in animation.sources and not animation.link:
        return "the source 'dashboard' needs an item 'link:' with the name of an input"
    if not animation.sources and not any(getattr(animation, name) for name in animations.ENGINE_SOURCES):
        return "it has no source, so it moves nothing"
    return None if animation.modes else "it has no mode, so it moves nothing"
