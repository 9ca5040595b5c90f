"""The train. A vehicle's origin is on the rails' top, under its middle, and its sizes are in its `.fiz`."""

from itertools import pairwise

import numpy as np

from examples.artwork.shapes import Part
from examples.artwork.skins import END_PICTURE, SIDE_PICTURE

DARK, WHEEL, ROOF = (44, 44, 46), (74, 66, 60), (128, 132, 134)
HALF_GAUGE = 0.7175
BUFFER_LENGTH = 0.6
WIRE_HEIGHT = 5.52


def running_gear(length, floor, bogie_spacing, axle_spacing, diameter):
    end, radius = length / 2 - BUFFER_LENGTH, diameter / 2
    frame = Part("frame", colour=DARK).box((0, floor - 0.1, 0), (2.7, 0.2, 2 * end))
    parts = [frame]
    for number, side in enumerate((1, -1), 1):
        frame.box((0, 1, side * (end - 0.1)), (2.6, 0.45, 0.22))
        frame.box((0, 1, side * (end + 0.3)), (0.12, 0.14, 0.6))
        for x in (-0.875, 0.875):
            frame.tube((x, 1.05, side * end), (x, 1.05, side * (length / 2 - 0.05)), 0.1)
            frame.tube((x, 1.05, side * (length / 2 - 0.06)), (x, 1.05, side * length / 2), 0.24, 10)
        bogie = Part(f"bogie{number}", colour=DARK, at=(0, 0, side * bogie_spacing / 2), seen=(0, 600))
        parts.append(bogie.box((0, radius + 0.2, 0), (2.1, 0.4, 0.6)))
        for x in (-1, 1):
            bogie.box((x, radius + 0.2, 0), (0.14, 0.2, axle_spacing + 0.7))
        for index, z in enumerate((axle_spacing / 2, -axle_spacing / 2)):
            name = f"wheel0{2 * number - 1 + index}"
            axle = Part(name, colour=WHEEL, parent=bogie.name, at=(0, radius, z), seen=(0, 600))
            parts.append(axle.tube((-1, 0, 0), (1, 0, 0), 0.08))
            for x in (-1, 1):
                axle.tube((x * (HALF_GAUGE - 0.01), 0, 0), (x * (HALF_GAUGE + 0.11), 0, 0), radius, 16)
                bogie.box((x * 1.04, radius, z), (0.2, 0.3, 0.32))
    return parts


def body(length, width, floor, eaves):
    walls, half = Part("body", 1), length / 2 - BUFFER_LENGTH
    for side in (1, -1):
        walls.panel((side * width / 2, floor, 0), (side, 0, 0), 2 * half, eaves - floor, SIDE_PICTURE)
        walls.panel((0, floor, side * half), (0, 0, side), width, eaves - floor, END_PICTURE)
    return walls


def roof(length, width, eaves, rise, hip):
    """An arch that curves down over the last `hip` metres at each end."""
    part, half = Part("roof", colour=ROOF), length / 2 - BUFFER_LENGTH
    rings = []
    for angle in np.linspace(0, np.pi / 2.2, 5):
        x, y, z = width / 2 * np.cos(angle), eaves + rise * np.sin(angle), half - hip * (1 - np.cos(angle))
        rings.append([(x, y, z), (x, y, -z), (-x, y, -z), (-x, y, z)])
    for low, high in pairwise(rings):
        for a, b in pairwise([0, 1, 2, 3, 0]):
            part.face([low[a], low[b], high[b], high[a]])
    return part.face(rings[-1])


def pantograph(name, z, top):
    part, base = Part(name, colour=(176, 44, 36), at=(0, 0, z), seen=(0, 500)), 4.2
    knee = (base + top) / 2
    reach = np.sqrt(1.25**2 - (knee - base) ** 2)
    for x in (-0.5, 0.5):
        part.box((x, base - 0.05, 0), (0.08, 0.08, 1.3))
        for side in (1, -1):
            part.tube((x, 3.85, side * 0.5), (x, base - 0.05, side * 0.5), 0.06)
            part.tube((x, base, side * 0.2), (x, knee, side * reach), 0.03, 4)
            part.tube((x, knee, side * reach), (x * 0.6, top - 0.05, 0), 0.022, 4)
        part.box((0, top - 0.02, x * 0.3), (1.7, 0.04, 0.05))
    for side in (1, -1):
        part.tube((-0.5, knee, side * reach), (0.5, knee, side * reach), 0.022, 4)
    return part


def electric():
    top = roof(15.9, 3, 3.5, 0.5, 1.6).box((0, 4, 0), (1.3, 0.3, 3.6))
    parts = [body(15.9, 3, 1.35, 3.5), top, *running_gear(15.9, 1.35, 8.55, 3.05, 1.25)]
    gear = Part("equipment", colour=DARK).box((0, 0.8, 0), (2.5, 0.9, 3))
    lenses = Part("lenses", colour=(250, 246, 224))
    for side in (1, -1):
        gear.box((0, 0.5, side * 7.2), (2.5, 0.6, 0.1))
        for x, y in ((-0.95, 1.9), (0.95, 1.9), (0, 3.62)):
            gear.tube((x, y, side * 6.9), (x, y, side * 7.42), 0.2, 10)
            lenses.tube((x, y, side * 7.4), (x, y, side * 7.44), 0.16, 10)
    return [*parts, gear, lenses, pantograph("front", 4.2, 4.45), pantograph("rear", -4.2, WIRE_HEIGHT)]


def coach():
    gear = Part("equipment", colour=DARK).box((0, 0.7, 2), (2.5, 0.6, 3)).box((0, 0.7, -3), (2.2, 0.6, 2))
    for side in (1, -1):
        gear.box((0, 2.3, side * 11.93), (1.2, 2.2, 0.6)).box((0, 0.7, side * 10.9), (2.9, 0.05, 0.9))
    shell = [body(24.5, 2.9, 1.1, 3.4), roof(24.5, 2.9, 3.4, 0.65, 0.5)]
    return [*shell, gear, *running_gear(24.5, 1.1, 17.2, 2.5, 0.92)]


def wagon():
    walls, ribs = body(14, 2.9, 1.2, 3.15), Part("ribs", colour=(104, 56, 40))
    for side in (1, -1):
        walls.panel((side * 1.4, 1.2, 0), (-side, 0, 0), 12.8, 1.95, (0.3, 0, 1, 0.5))
        walls.panel((0, 1.2, side * 6.35), (0, 0, -side), 2.9, 1.95, END_PICTURE)
        ribs.box((side * 1.44, 3.15, 0), (0.16, 0.12, 12.9)).box((0, 3.15, side * 6.39), (2.9, 0.12, 0.16))
        for z in np.linspace(-6.35, 6.35, 11):
            ribs.box((side * 1.47, 2.15, z), (0.1, 1.95, 0.12))
    return [walls, ribs, *running_gear(14, 1.2, 9, 1.8, 0.92)]


def models():
    return {f"dynamic/brzezina/{make.__name__}.e3d": make() for make in (electric, coach, wagon)}
