"""Sweeps many profiles along their curves at once."""

from collections import defaultdict
from math import ceil, dist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from loaderd.assets.limits import MAX_VERTICES, check_limit
from loaderd.assets.sweep import CrossSection, Stations, sweep
from loaderd.assets.types import Primitive
from loaderd.formats.maszyna.graphics.profiles import Profile
from loaderd.formats.maszyna.graphics.submodels import Floats
from loaderd.scene.records import Vector

SHORTEST_STEP, LONGEST_STEP = 2.0, 10.0
MAX_STEPS = 1_000  # along one curve; a longer one gets longer steps
LENGTH_SAMPLES = 16


class Curve(NamedTuple):
    points: tuple[Vector, Vector, Vector, Vector]
    length: float
    steps: int


class Strip(NamedTuple):
    """A profile that blends from `start` to `end`, between two of a curve's steps."""

    material: int
    repeat: float  # the metres along the curve that its image covers
    curve: Curve
    start: Profile
    end: Profile
    first: int
    last: int


def steps_along(points: tuple[Vector, Vector, Vector, Vector], length: float, radius: float) -> int:
    """Cut a curve as the game does, but leave a straight in one piece."""
    start, first, second, end = points
    chord = dist(start, end)
    if dist(start, first) + dist(first, second) + dist(second, end) - chord < 1e-8:
        return 1
    step = min(max(abs(radius) * 0.02 if radius else chord / 10, SHORTEST_STEP), LONGEST_STEP)
    return min(max(ceil(length / step), 1), MAX_STEPS)


def swept(strips: list[Strip], origin: Vector) -> list[Primitive]:
    check_limit(
        sum((each.last - each.first + 1) * len(each.start) for each in strips), MAX_VERTICES, "vertices"
    )
    alike: defaultdict[tuple[int, int], list[Strip]] = defaultdict(list)
    for strip in strips:
        alike[strip.material, len(strip.start)].append(strip)
    return [_swept_alike(group, origin) for group in alike.values()]


def _swept_alike(strips: list[Strip], origin: Vector) -> Primitive:
    counts = np.array([strip.last - strip.first + 1 for strip in strips])
    owner = np.arange(len(strips)).repeat(counts)  # of each station
    step = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    numbers = [(strip.first, strip.curve.steps, strip.curve.length, strip.repeat) for strip in strips]
    first, steps, length, repeat = np.array(numbers)[owner].T
    fraction = (first + step) / steps

    controls = np.array([strip.curve.points for strip in strips]) - origin
    parameter = _parameters(controls, owner, fraction)
    controls = controls[owner]
    points = np.einsum("nk,nkd->nd", _weights(parameter), controls)
    t = parameter.clip(1e-4, 1 - 1e-4)[:, None]  # A control vector of 0 leaves its end without a direction.
    forward = np.einsum(
        "nk,nkd->nd", np.hstack([(1 - t) ** 2, 2 * t * (1 - t), t**2]), np.diff(controls, axis=1)
    )

    # Thousands of strips share a few profiles. They are turned round, to run from left to right.
    known: dict[Profile, int] = {}
    ends = np.array(
        [[known.setdefault(each, len(known)) for each in (strip.start, strip.end)] for strip in strips]
    )
    start, end = np.array(list(known))[:, ::-1][ends[owner].T]
    rows = start + (end - start) * (step / (counts[owner] - 1))[:, None, None]
    v = np.broadcast_to((fraction * length / repeat)[:, None], rows.shape[:2])
    section = CrossSection(rows[..., :2], np.stack([rows[..., 4], v], axis=-1), (0.0, 0.0), rows[..., 2:4])
    return sweep(section, Stations(points, forward, step * length / steps), strips[0].material)


def _weights(parameters: Floats) -> Floats:
    t, rest = parameters[:, None], 1 - parameters[:, None]
    return np.hstack([rest**3, 3 * rest**2 * t, 3 * rest * t**2, t**3])


def _parameters(controls: Floats, owner: NDArray[np.int64], fraction: Floats) -> Floats:
    """Return where on its curve each station lies, for its fraction of that curve's length."""
    samples = np.linspace(0, 1, LENGTH_SAMPLES + 1)
    chords = np.linalg.norm(np.diff(_weights(samples) @ controls, axis=1), axis=2) + 1e-9
    travelled = np.pad(np.cumsum(chords, axis=1), ((0, 0), (1, 0)))
    # The curves' tables lie side by side, two apart, so that one look-up serves them all.
    table = travelled / travelled[:, -1:] + 2 * np.arange(len(controls))[:, None]
    return np.asarray(np.interp(fraction + 2 * owner, table.ravel(), np.tile(samples, len(controls))))
