import itertools

import pytest

from tests.maszyna.helpers import load
from tests.support import write


@pytest.fixture
def read(tmp_path):
    """Load a text as scenery/main.scn, with other files by their path from there."""
    games = itertools.count()

    def read(text, others=None, seed=0):
        folder = tmp_path / f"game{next(games)}" / "scenery"
        return load(write(folder, {"main.scn": text, **(others or {})}), seed)

    return read
