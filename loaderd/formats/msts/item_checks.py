"""Checks that a route's items stand on their tracks, and that what they refer to exists."""

from collections.abc import Mapping
from pathlib import Path

from loaderd.formats.interface import Files, query
from loaderd.formats.msts.fields import in_tile
from loaderd.formats.msts.network import link_network
from loaderd.formats.msts.paths import MAX_BESIDE, MAX_PAST, tracks_at
from loaderd.formats.msts.records import Crossover, Platform, RouteSection, Siding, Signal, TrackItem
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Place
from loaderd.track.graph import TrackGraph


@query
def check_items(files: Files, route: Path, name: str, place: Place) -> list[Diagnostic]:
    """The arguments are those of `link_network`."""
    network, diagnostics = link_network(files, route, name, place), Diagnostics()
    for item in network.items.values():
        if fault := _misplacement(network.graph, item):
            diagnostics.warning("item-off-track", network.places[item.id], fault, item.position)
        if fault := _broken_link(network.graph, network.items, item):
            diagnostics.warning("unknown-reference", network.places[item.id], fault, item.position)
    return list(diagnostics)


def why_no_item(items: Mapping[int, TrackItem], kind: str, number: int) -> str | None:
    """Return why there is no item of this kind and number, or None if there is one."""
    if number not in items:
        return f"the track database has no item {number}"
    return None if items[number].kind == kind else f"item {number} is a {items[number].kind}"


def _misplacement(graph: TrackGraph, item: TrackItem) -> str | None:
    if not item.track:
        return None
    track = graph.tracks[item.track]
    path, what = track.paths[0], f"{item.kind} {item.number}"
    if any(isinstance(section, RouteSection) and section.missing for section in path.sections or ()):
        return None  # The track's true shape is not known.
    if item.position and item.track not in tracks_at(graph, item.position):
        where = in_tile(item.position)
        return f"{what} is stored in {where}, more than {MAX_BESIDE:g} m from its track, node {track.name}"
    if item.distance is not None and not -MAX_PAST <= item.distance <= path.length + MAX_PAST:
        return (
            f"{what} is stored {item.distance:g} m along node {track.name}, which is {path.length:.1f} m long"
        )
    return None


def _broken_link(graph: TrackGraph, items: Mapping[int, TrackItem], item: TrackItem) -> str | None:
    what = f"{item.kind} {item.number}"
    if isinstance(item, Platform | Siding | Crossover) and item.other_end:
        number = int(item.other_end.partition("#")[2])
        if reason := why_no_item(items, item.kind, number):
            return f"{what} has no other end: {reason}"
    for link in item.links if isinstance(item, Signal) else ():
        junction, node = graph.tracks.get(link.junction), link.junction.partition(":")[2]
        if not junction:
            return f"{what} is linked to node {node}, which is no junction"
        if not 0 <= link.state < len(junction.paths):
            return f"{what} is linked to exit {link.state} of junction {node}, which has no such exit"
    return None
