"""Write an Open Rails route as large as real ones: 250 tiles, 67,000 shapes and 900,000 trees.

OUT/ROUTES/Long/SERVICES/through.srv starts a train in its middle. Every tile is alike in how much it holds.
"""

import argparse
import random
from functools import partial
from math import pi
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.worlds.msts.files import ace_file, terrain_files, world_name
from benchmarks.worlds.msts.objects import Part, box, forest, roof, shape_file, static, world_file
from benchmarks.worlds.msts.railway import Pose, Railway, save, service_files, vehicle_file

ENTRY = "ROUTES/Long/SERVICES/through.srv"
FIRST_TILE = (-6100, 14800)
COLUMNS, ROWS = 5, 50
SHAPES_A_TILE, FORESTS_A_TILE, TREES_A_FOREST = 268, 12, 300
SHAPE_FILES, IMAGE_FILES, TREE_IMAGES = 400, 60, 3
SAMPLES = 256
LEVEL = 200.0  # of the track
BEND = 0.1, 1000.0  # an angle and a radius


class Totals(NamedTuple):
    tiles: int
    shapes: int
    trees: int


def heights_of(x, z):
    """Hills on both sides of a level valley that runs north."""
    steps = np.arange(SAMPLES) * 2048 / SAMPLES - 1024
    east, north = 2048 * (x - FIRST_TILE[0] - COLUMNS // 2) + steps, 2048 * z - steps[:, None]
    hills = 30 + 20 * np.sin(east / 310) * np.cos(north / 420)
    return LEVEL - 0.1 + hills * np.clip((np.abs(east) - 60) / 500, 0, 1)


def _lay_line(railway, rows):
    """Return a pose in the middle. Each tile has an S-bend and its mirror image, between straights."""
    start = Pose(2048.0 * (FIRST_TILE[0] + COLUMNS // 2), LEVEL, 2048.0 * FIRST_TILE[1] - 1000)
    right, left = BEND, (-BEND[0], BEND[1])
    end = railway.track(2, start, [*[(206.0, 0)] * 8, right, left, left, right] * rows, [(1, 1), (3, 1)])
    railway.point(1, start, [(2, 1)])
    railway.point(3, end, [(2, 0)])
    return start.moved((end.z - start.z) / rows * (rows // 2) + 900)


def _stock(folder, draw):
    files = {}
    for number in range(SHAPE_FILES):
        width, height, depth = draw.uniform(3, 8), draw.uniform(3, 12), draw.uniform(4, 12)
        walls, tiles = (f"surface{draw.randrange(IMAGE_FILES)}.ace" for _ in range(2))
        body = Part(box((-width, -3, -depth), (width, height, depth)), walls)
        top = Part(roof((-width, height, -depth), (width, height + 3, depth)), tiles)
        form = "text" if number % 20 == 0 else "compressed"
        files[f"SHAPES/house{number}.s"] = shape_file({500: [body, top], 2000: [body]}, form)
    grain = np.random.default_rng(draw.getrandbits(32)).integers(0, 24, (256, 256, 1))
    for number in range(IMAGE_FILES):
        pixels = grain + [draw.randrange(60, 230) for _ in range(3)]
        files[f"TEXTURES/surface{number}.ace"] = ace_file(pixels, mips=True, dxt=number % 3 == 0)
    down, across = np.indices((256, 256))
    outline = 255 * (np.abs(across - 128) < down / 2)
    for number in range(TREE_IMAGES):
        pixels = np.dstack([grain + np.array([30, 70 + 20 * number, 30]), outline])
        files[f"TEXTURES/tree{number}.ace"] = ace_file(pixels, mips=True, mask=True)
    files["TERRTEX/grass.ace"] = ace_file(grain + np.array([80, 120, 50]), mips=True)
    files["TERRTEX/microtex.ace"] = ace_file(grain + np.array([116] * 3), mips=True)
    save(folder / "ROUTES/Long", files)
    railcar = shape_file({2000: [Part(box((-1.4, 0.3, -10), (1.4, 4, 10)), None)]})
    stock = {"railcar.eng": vehicle_file("railcar", "Engine", (2.8, 4, 20), 40), "railcar.s": railcar}
    save(folder / "TRAINS/TRAINSET/Long", stock)


def write_route(folder, rows=ROWS, seed=1):
    """`rows` is the route's length in tiles. It is five tiles wide."""
    draw, railway = random.Random(seed), Railway({})
    middle = _lay_line(railway, rows)
    save(folder, railway.files("Long", middle))
    save(
        folder,
        service_files("Long", "through", [(middle, False), (middle.moved(300), False)], ["railcar.eng"]),
    )
    _stock(folder, draw)
    tiles = [
        (FIRST_TILE[0] + column, FIRST_TILE[1] + row) for column in range(COLUMNS) for row in range(rows)
    ]
    for x, z in tiles:
        heights, objects = heights_of(x, z), railway.worlds.get((x, z), [])
        makers = [partial(static, f"house{draw.randrange(SHAPE_FILES)}.s") for _ in range(SHAPES_A_TILE)]
        makers += [
            partial(forest, f"tree{number % TREE_IMAGES}.ace", area=(300, 200), population=TREES_A_FOREST)
            for number in range(FORESTS_A_TILE)
        ]
        for make in makers:
            row, column = draw.randrange(SAMPLES), draw.randrange(SAMPLES)
            position = 8.0 * column - 1024, heights[row, column], 1024 - 8.0 * row
            objects.append(make(position, heading=draw.uniform(-pi, pi)))
        world = world_file(objects, "compressed" if (x + z) % 2 else "text")
        save(folder / "ROUTES/Long", {world_name(x, z): world, **terrain_files(x, z, heights)})
    return Totals(len(tiles), len(tiles) * SHAPES_A_TILE, len(tiles) * FORESTS_A_TILE * TREES_A_FOREST)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.worlds.msts.large", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--rows", type=int, default=ROWS, help="its length in tiles")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(write_route(options.out, options.rows, options.seed))
