"""Replays the inputs that once found a fault, and keeps the fuzz targets in step with the product."""

from random import Random

import pytest

from fuzz.mutations import mutated
from fuzz.seeds import KEPT, seeds, words
from fuzz.shrink import shrunk
from fuzz.targets import TARGETS

INPUTS = sorted(KEPT.glob("*/*"))


@pytest.mark.parametrize("path", INPUTS, ids=[str(path.relative_to(KEPT)) for path in INPUTS])
def test_a_kept_input(path):
    TARGETS[path.parent.name](path.read_bytes())


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_and_their_mutations(name):
    random, vocabulary = Random(1), words(name)
    inputs = list(seeds(name))
    changed = [mutated(data, random, vocabulary, lambda piece: piece[:-1]) for data in inputs]
    assert changed != inputs
    for data in inputs + changed:
        TARGETS[name](data)


def test_shrinking_keeps_the_same_fault():
    def target(data):
        if b"7" in data:
            raise KeyError if b"x" in data else ValueError

    assert shrunk(target, b"one box\ntwo\nthree 678\n") == b"x7"
