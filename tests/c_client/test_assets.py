"""The C client's assets, compared with those on the wire."""

import pytest

from tests.assets.world import all_assets, installation, picture, placed, t3d
from tests.support import EXAMPLE, eventually, save, serving


@pytest.fixture
def daemon(tmp_path):
    with serving(tmp_path, EXAMPLE.parents[1], "--workers=1", "--cache-dir", tmp_path / "cache") as daemon:
        yield daemon


def assets_of(game):
    return {tuple(name): rest for name, *rest in game.events("asset")}


def test_it_gets_every_asset_whole(daemon, mirror, tmp_path):
    files = {"textures/wall.tga": picture((1, 2, 3), "TGA", 700)}
    for entry in (EXAMPLE, installation(tmp_path, placed("hut") + placed("gone", skin="red"), files)):
        game = mirror(entry, socket=daemon.address, seed=1, radius=5000)
        game.command("assets", 0, 1)
        game.until("done")
        with daemon.connect() as wire:
            sent = all_assets(wire, entry, {"seed": 1, "generated": True}, blocks=True)
        assert assets_of(game) == {
            name: [head["hash"], head["media_type"], sent.data[name], head["stand_in"], head["diagnostics"]]
            for name, head in sent.heads.items()
        }
        game.command("assets", 0, 0)
        assert game.poll() == [["refused"]]


def test_it_asks_for_single_assets_and_spares_those_it_has(daemon, mirror, tmp_path):
    game = mirror(installation(tmp_path, placed("hut", skin="wall")), socket=daemon.address, follow=True)
    game.command("want", "skin", "hut.t3d", "wall")
    game.command("want", "mesh", "other.t3d")
    eventually(lambda: game.poll() and len(game.events("delivered")) == 2)
    ((name, (hash, *_)),) = assets_of(game).items()
    assert name == ("skin", "hut.t3d", "wall")
    assert game.events("dropped") == [[["mesh", "other.t3d", None]]]

    game.command("assets", 0, 0, hash)
    eventually(lambda: game.poll() and len(game.events("delivered")) == 3)
    assert [name for name, (_, _, data, *_) in assets_of(game).items() if data is None] == [name]


def test_it_follows_a_save_and_a_moving_circle(daemon, mirror, tmp_path):
    entry = installation(tmp_path, placed("hut") + placed("far", 5000), {"models/far.t3d": t3d()})
    game = mirror(entry, socket=daemon.address, follow=True, radius=100)

    def next_round():
        game.polls.clear()
        eventually(lambda: game.poll() and game.events("delivered"))
        return [name for kind, name, _ in assets_of(game) if kind == "mesh"]

    game.command("assets", 1, 0)
    assert next_round() == ["hut.t3d"]
    save(tmp_path / "models/hut.t3d", t3d(height=2))
    assert next_round() == ["hut.t3d"]
    game.focus(5000, 0, 0)
    assert next_round() == ["far.t3d"]
    assert [name for ((_, name, _),) in game.events("dropped")] == ["hut.t3d"] * 2
