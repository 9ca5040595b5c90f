import itertools

import pytest

from tests.maszyna.graphics.games import Game
from tests.support import write


@pytest.fixture
def game(tmp_path):
    """Open a game that has these files, and this text as its scenery."""
    games = itertools.count()

    def game(files=None, scenery=""):
        return Game(write(tmp_path / f"game{next(games)}", {"scenery/main.scn": scenery, **(files or {})}))

    return game
