"""Makes the mesh of track, by sweeping a profile along straights and arcs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from loaderd.assets.geometry import indices_of, merged
from loaderd.assets.limits import MAX_VERTICES, check_limit
from loaderd.assets.sweep import Stations, sweep
from loaderd.assets.types import Material, Mesh, Part, Primitive
from loaderd.formats.msts.scenery.blocks import Numbers, Rows
from loaderd.formats.msts.scenery.profiles import Profile, ProfileStrip
from loaderd.track.records import Section

MAX_PIECES = 1000  # of one section


def track_mesh(profile: Profile, sections: Sequence[Section]) -> Mesh:
    """View ranges are measured from the mesh's origin, so they are widened by how far the track reaches."""
    if not sections:
        return Mesh()
    width = sum(len(strip.section.points) for level in profile.levels for strip in level.strips)
    stations = _stations(profile, sections, width)
    reach = float(np.linalg.norm(stations.points, axis=1).max())
    slots: dict[Material, int] = {}
    parts, near = [], 0.0
    for number, level in enumerate(profile.levels):
        primitives = [
            _swept(strip, stations, slots.setdefault(strip.material, len(slots))) for strip in level.strips
        ]
        far = max(level.cutoff, 1.0) + reach
        parts.append(Part(f"track {number}", merged(primitives), near, far))
        near = 0.0 if profile.is_additive else far
    return Mesh(parts, list(slots))


def _swept(strip: ProfileStrip, stations: Stations, slot: int) -> Primitive:
    whole = sweep(strip.section, stations, slot)
    quads = indices_of(whole).reshape(-1, len(strip.section.points) - 1, 6)
    return replace(whole, indices=quads.take(strip.edges, axis=1))


def _stations(profile: Profile, sections: Sequence[Section], width: int) -> Stations:
    table = np.array(
        [(*each.start, *each.forward, *each.right, each.length, each.curvature) for each in sections]
    )
    pieces = _pieces(profile, table[:, 9], np.abs(table[:, 10]))
    check_limit(int((pieces + 1).sum()) * width, MAX_VERTICES, "vertices")
    owners = np.repeat(np.arange(len(table)), pieces + 1)
    steps = np.arange(len(owners)) - np.searchsorted(owners, owners)
    start, forward, right, length, curvature = np.hsplit(table[owners], (3, 6, 9, 10))
    distances = length * (steps / pieces[owners])[:, None]
    angles = distances * curvature
    chords = distances * np.sinc(angles / (2 * np.pi))
    points = start + chords * (forward * np.cos(angles / 2) + right * np.sin(angles / 2))
    cosines, sines = np.cos(angles), np.sin(angles)
    rises = (right * cosines - forward * sines)[:, 1]
    return Stations(points, forward * cosines + right * sines, distances[:, 0], -np.arcsin(rises.clip(-1, 1)))


def _pieces(profile: Profile, lengths: Numbers, curvatures: Numbers) -> Rows:
    """A straight is one piece. A curve has one for each chord span, or more if the pitch control asks."""
    angles = lengths * curvatures
    with np.errstate(all="ignore"):
        by_span = np.floor(np.degrees(angles) / profile.chord_span + 1e-4)
        by_chord = np.ceil(lengths / profile.max_chord)
        by_displacement = np.ceil(
            angles / (2 * np.arccos((1 - profile.max_displacement * curvatures).clip(-1, 1)))
        )
    pieces = np.where(angles > 0, np.fmax(np.fmax(by_span, by_chord), by_displacement), 1)
    return pieces.clip(1, MAX_PIECES).astype(np.intp)
