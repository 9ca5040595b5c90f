"""Sweeps a cross-section along a path, which is how rails, ballast and roads are made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from loaderd.assets.limits import MAX_VERTICES, check_limit
from loaderd.assets.types import Primitive

if TYPE_CHECKING:
    from loaderd.assets.types import Floats


@dataclass(frozen=True)
class CrossSection:
    """A polyline across the path, with x to the right and y up. One that runs left to right faces up.

    Each array is k x 2, or n x k x 2 for a section that differs at each of the path's n stations.
    """

    points: Floats
    uvs: Floats
    uv_per_metre: tuple[float, float] = (0.0, 1.0)
    normals: Floats | None = None  # by default, the mean of those of the neighbouring edges


@dataclass(frozen=True)
class Stations:
    """The points along one or more paths where a cross-section stands. Each path starts at distance 0."""

    points: Floats  # n x 3
    forward: Floats  # n x 3, of any length
    distances: Floats  # n, in metres from the start of the path
    roll: Floats | None = None  # n, in radians; a positive one lowers the right side


def joined(paths: Sequence[Stations]) -> Stations:
    """Put paths together, as one long sweep costs much less than many short ones."""
    rolls = [np.zeros(len(path.points)) if path.roll is None else path.roll for path in paths]
    return Stations(
        np.concatenate([path.points for path in paths]),
        np.concatenate([path.forward for path in paths]),
        np.concatenate([path.distances for path in paths]),
        np.concatenate(rolls),
    )


def sweep(section: CrossSection, stations: Stations, material: int = 0) -> Primitive:
    """Return the surface that joins a cross-section at each station. It stays upright on a slope."""
    count, width = len(stations.points), section.points.shape[-2]
    check_limit(count * width, MAX_VERTICES, "vertices")
    right, up = _axes(stations)
    normals = _normals_of(section.points) if section.normals is None else section.normals
    positions = stations.points[:, None] + section.points[..., :1] * right + section.points[..., 1:] * up
    uvs = section.uvs + stations.distances[:, None, None] * np.array(section.uv_per_metre)

    starts = np.flatnonzero(stations.distances[1:] > 0)
    corners = starts[:, None] * width + np.arange(width - 1)
    indices = corners[..., None] + np.array([0, 1, width, 1, width + 1, width])
    turned = normals[..., :1] * right + normals[..., 1:] * up
    return Primitive(
        positions.reshape(-1, 3), indices, turned.reshape(-1, 3), uvs.reshape(-1, 2), material=material
    )


def _axes(stations: Stations) -> tuple[Floats, Floats]:
    """Return the section's x and y at each station, as n x 1 x 3."""
    heading = np.arctan2(stations.forward[:, 0], -stations.forward[:, 2])
    right = np.stack([np.cos(heading), np.zeros_like(heading), np.sin(heading)], axis=1)[:, None]
    up = np.broadcast_to([0.0, 1.0, 0.0], right.shape)
    if stations.roll is None:
        return right, up
    cos, sin = np.cos(stations.roll)[:, None, None], np.sin(stations.roll)[:, None, None]
    return right * cos - up * sin, up * cos + right * sin


def _normals_of(points: Floats) -> Floats:
    edges = np.diff(points, axis=-2)
    edges = edges / np.maximum(np.linalg.norm(edges, axis=-1, keepdims=True), 1e-12)
    along = np.zeros(points.shape)
    along[..., 1:, :] += edges
    along[..., :-1, :] += edges
    return np.stack([-along[..., 1], along[..., 0]], axis=-1)
