"""Write a synthetic MaSzyna scenery. Its entry is OUT/scenery/*.scn, and its answer key OUT/expected.json."""

import argparse
from pathlib import Path

from benchmarks.worlds.shapes import SHAPES
from benchmarks.worlds.store import write_world

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.worlds", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--shape", choices=SHAPES, default="line")
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    write_world(options.out, options.shape, options.scale, options.seed)
