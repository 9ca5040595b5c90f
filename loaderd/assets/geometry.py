"""Transforms, merges and filters primitives."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from loaderd.assets.types import Primitive

if TYPE_CHECKING:
    from loaderd.assets.types import Floats, Integers

CORNERS = {"triangles": 3, "lines": 2, "points": 1}


def indices_of(primitive: Primitive) -> Integers:
    """Return one row of indices for each whole triangle, line or point."""
    given, corners = primitive.indices, CORNERS[primitive.mode]
    indices = np.arange(len(primitive.positions)) if given is None else given.ravel()
    return indices[: len(indices) - len(indices) % corners].reshape(-1, corners)


def transformed(primitive: Primitive, matrix: Floats) -> Primitive:
    """Apply a 4 x 4 matrix for row vectors, whose last row is the translation.

    Triangles keep their front, so a matrix that mirrors also reverses their corners.
    """
    linear = matrix[:3, :3]
    normals, indices = primitive.normals, primitive.indices
    with np.errstate(all="ignore"):  # What is not finite is refused when the mesh is written.
        positions = primitive.positions @ linear + matrix[3, :3]
        cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
        mirrors = cofactors[0] @ linear[0] < 0
        if normals is not None:
            normals = normals @ (-cofactors if mirrors else cofactors)
    if mirrors and primitive.mode == "triangles":
        indices = indices_of(primitive)[:, ::-1]
    return replace(primitive, positions=positions, normals=normals, indices=indices)


def merged(primitives: Iterable[Primitive]) -> list[Primitive]:
    """Join the primitives that have the same material, mode and attributes."""
    groups: defaultdict[tuple[object, ...], list[Primitive]] = defaultdict(list)
    for each in primitives:
        absent = each.normals is None, each.uvs is None, each.colours is None
        groups[each.material, each.mode, absent].append(each)
    return [group[0] if len(group) == 1 else _joined(group) for group in groups.values()]


def selected(primitive: Primitive, indices: Integers) -> Primitive:
    """Return a primitive with these indices, and with only the vertices that they use."""
    is_used = np.zeros(len(primitive.positions), bool)
    is_used[indices] = True
    positions, normals, uvs, colours = (
        None if values is None else values[is_used] for values in _attributes(primitive)
    )
    assert positions is not None
    renumbered = (np.cumsum(is_used) - 1)[indices]
    return Primitive(positions, renumbered, normals, uvs, colours, primitive.material, primitive.mode)


def linear_colour(red: float, green: float, blue: float) -> tuple[float, float, float, float]:
    """Return a material's opaque colour for an sRGB one, from 0 to 1."""
    r, g, b = (
        c / 12.92 if c <= 0.04045 else ((min(c, 1) + 0.055) / 1.055) ** 2.4 for c in (red, green, blue)
    )
    return r, g, b, 1.0


def _attributes(primitive: Primitive) -> tuple[Floats | None, ...]:
    return primitive.positions, primitive.normals, primitive.uvs, primitive.colours


def _joined(group: Sequence[Primitive]) -> Primitive:
    firsts = np.cumsum([0, *(len(each.positions) for each in group[:-1])])
    indices = np.concatenate(
        [indices_of(each).astype(np.int64) + first for each, first in zip(group, firsts, strict=True)]
    )
    positions, normals, uvs, colours = (
        None if arrays[0] is None else np.concatenate(arrays)
        for arrays in zip(*map(_attributes, group), strict=True)
    )
    assert positions is not None
    return Primitive(positions, indices, normals, uvs, colours, group[0].material, group[0].mode)
