"""Runs the seeds of the targets that reach native code, and a fixed series of mutations of them.

It needs no atheris, and the same arguments give the same inputs. `fuzz.sanitize` runs it under the sanitizer.
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

from fuzz.mutations import mutated
from fuzz.seeds import seeds, words
from fuzz.targets import TARGETS

MUTATIONS = {  # of each target, in a pass of length 1
    "maszyna-edit": 200,
    "maszyna": 1500,
    "maszyna-twin": 1500,
    "maszyna-looks": 80,
    "msts": 150,
    "msts-shape": 1000,
    "msts-world": 100,
    "msts-terrain": 40,
    "msts-profile": 40,
}
MAX_CHANGES = 4  # to one input
FINDINGS = Path(__file__).parents[1] / "build/sanitized/findings"


def mutate_bytes(random, data):
    """Overwrite, insert or remove a few bytes, or cut the rest off."""
    at = random.randrange(len(data) + 1)
    size = random.choice([1, 1, 1, 2, 4])
    new = random.choice([random.randbytes(size), bytes(size), b"\xff" * size])
    removed = random.choice([size] * 8 + [0, 2 * size, len(data)])
    return data[:at] + new + data[at + removed :]


def inputs(name, seed, length):
    random, vocabulary, starts = Random(f"{name} {seed}"), words(name), list(seeds(name))
    count = round(MUTATIONS.get(name, 100) * length)
    yield from random.sample(starts, min(count, len(starts)))
    for _ in range(count):
        data = random.choice(starts)
        for _ in range(random.randint(1, MAX_CHANGES)):
            data = mutated(data, random, vocabulary, partial(mutate_bytes, random))
        yield data


def run(name, seed, length):
    """Each input is written before it runs, so that the one that raises or crashes is left behind."""
    kept, since, count = FINDINGS / name, time.process_time(), 0
    for data in inputs(name, seed, length):
        kept.write_bytes(data)
        TARGETS[name](data)
        count += 1
    kept.unlink(missing_ok=True)
    print(f"{name}: {count:,} inputs, {time.process_time() - since:.1f} s of processor time", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz.sanitize", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", default=list(MUTATIONS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--length", type=float, default=1.0, help="multiplies the number of mutations")
    options = parser.parse_args()
    if unknown := set(options.names) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}, only {', '.join(TARGETS)}")
    FINDINGS.mkdir(parents=True, exist_ok=True)
    for old in FINDINGS.iterdir():
        old.unlink()
    try:
        with ProcessPoolExecutor(min(os.cpu_count(), len(options.names))) as pool:
            list(pool.map(partial(run, seed=options.seed, length=options.length), options.names))
    finally:
        for path in FINDINGS.iterdir():
            print(f"{path.name} stopped at the input {path}", flush=True)


if __name__ == "__main__":
    main()
