"""The little geometry that wheels, props and flares need."""

import math

from loaderd.scene.records import MAX_COORDINATE, Vector


def moved(point: Vector, direction: Vector, times: float = 1.0) -> Vector:
    x, y, z = point
    return x + direction[0] * times, y + direction[1] * times, z + direction[2] * times


def between(start: Vector, end: Vector) -> Vector:
    return end[0] - start[0], end[1] - start[1], end[2] - start[2]


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def unit(vector: Vector) -> Vector:
    """A vector of no length stays as it is."""
    length = math.hypot(*vector) or 1.0
    return vector[0] / length, vector[1] / length, vector[2] / length


def turned(vector: Vector, axis: Vector, angle: float) -> Vector:
    """Rotate right-handedly about a unit axis."""
    cos, sin = math.cos(angle), math.sin(angle)
    along = sum(a * b for a, b in zip(vector, axis, strict=True)) * (1 - cos)
    return moved(
        moved((vector[0] * cos, vector[1] * cos, vector[2] * cos), cross(axis, vector), sin), axis, along
    )


def is_in_range(point: Vector) -> bool:
    return math.hypot(*point) <= MAX_COORDINATE
