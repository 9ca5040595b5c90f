"""Buildings. Their ridges run along x, and their walls take the skin that the scenery names."""

import numpy as np

from examples.artwork.shapes import Part

# Pictures in textures/buildings/fittings.png.
WINDOW, DOOR, GATE, CLOCK = ((left, 0.5, left + 0.25, 1) for left in (0, 0.25, 0.5, 0.75))
NAME = (0, 0, 1, 0.5)
PROUD = 0.04  # how far a fitting stands out of its wall


class Building:
    def __init__(self):
        self.walls, self.roof = Part("walls", 1, repeat=3), Part("roof", "roof_tiles", repeat=3)
        self.stone, self.fittings = Part("stone", "concrete"), Part("fittings", "fittings", seen=(0, 900))
        self.trim = Part("trim", colour=(92, 64, 46))
        self.parts = [self.walls, self.roof, self.stone, self.fittings, self.trim]

    def block(self, length, depth, eaves, ridge, x=0):
        left, half = x - length / 2, depth / 2
        gable = [(0, half), (0, -half), (eaves, -half), (ridge, 0), (eaves, half)]
        self.walls.prism([(left, y, z) for y, z in gable], (length, 0, 0))
        self.stone.box((x, 0, 0), (length + 0.16, 1, depth + 0.16))
        low, reach = eaves - 0.6 * (ridge - eaves) / half, half + 0.6
        for side in (1, -1):
            for part, lift, overhang in ((self.trim, 0, 0.5), (self.roof, 0.16, 0.56)):
                slab = [(low, side * reach), (ridge, 0), (ridge + 0.16, 0), (low + 0.16, side * reach)]
                outline = [(left - overhang, y + lift, z) for y, z in slab[::side]]
                part.prism(outline, (length + 2 * overhang, 0, 0))

    def chimney(self, x, top):
        self.stone.box((x, top - 1, 0.8), (0.7, 2.6, 0.7)).box((x, top + 0.3, 0.8), (0.86, 0.14, 0.86))

    def along(self, depth, xs, y, picture=WINDOW, size=(1.3, 1.6)):
        """Put a fitting at each x of both long walls."""
        for side in (1, -1):
            for x in xs:
                self.fittings.panel((x, y, side * (depth / 2 + PROUD)), (0, 0, side), *size, picture)

    def on_gables(self, length, zs, y, picture=WINDOW, size=(1.3, 1.6)):
        for side in (1, -1):
            for z in zs:
                self.fittings.panel((side * (length / 2 + PROUD), y, z), (side, 0, 0), *size, picture)


def house():
    house = Building()
    house.block(12, 8, 3.8, 7.2)
    house.chimney(2, 7.6)
    house.along(8, (-4.2, -2, 2, 4.2), 1.3)
    house.along(8, (0,), 0.5, DOOR, (1.3, 2.3))
    house.on_gables(12, (-1.9, 1.9), 1.3)
    house.on_gables(12, (0,), 4.2, size=(1.1, 1.3))
    return house.parts


def shed():
    shed = Building()
    shed.block(32, 12, 5.5, 8.5)
    shed.along(12, (-10, 0, 10), 0.5, GATE, (3.6, 3.6))
    shed.along(12, (-14, -5, 5, 14), 2.4)
    shed.on_gables(32, (-3, 0, 3), 2.4)
    return shed.parts


def station():
    station = Building()
    station.block(16, 12, 8.4, 12)
    for x in (-12, 12):
        station.block(8, 10, 4.6, 7.4, x)
        station.chimney(x / 3, 12.4)
        station.along(10, x + np.array([-2, 2]), 1.4, size=(1.4, 2))
    station.along(12, (-6, -3, 3, 6), 1.4, size=(1.4, 2))
    station.along(12, (-6, -3, 3, 6), 5.5, size=(1.4, 1.8))
    station.along(12, (0,), 0.5, DOOR, (2.2, 3))
    station.along(12, (0,), 3.85, NAME, (5, 1.25))
    station.along(12, (0,), 5.7, CLOCK, (1.5, 1.5))
    station.on_gables(32, (-2.4, 2.4), 1.4, size=(1.4, 2))
    station.on_gables(32, (0,), 4.1, NAME, (4, 1))
    return station.parts


def models():
    return {f"models/buildings/{make.__name__}.e3d": make() for make in (house, shed, station)}
