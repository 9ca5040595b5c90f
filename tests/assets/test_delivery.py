import asyncio
import os
import random
import time
from pathlib import Path

import pytest
from xxhash import xxh3_128_hexdigest

from benchmarks.worlds.msts import large
from loaderd.client import AssetName, BlockingClient, DaemonError, Delivered, connect
from loaderd.delivery.view import FOCUS_INTERVAL
from tests.assets.world import all_assets, installation, next_round, picture, placed, t3d
from tests.support import EXAMPLE, PATIENCE, Refused, Scene, eventually, save, serving, write

HUT = ("mesh", "hut.t3d", None), ("skin", "hut.t3d", None)
WALL = "image", "textures/wall.png", None
MIDDLE_OF_A_TILE = [2048 * -6098, 0, 2048 * -14800]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("root")


@pytest.fixture(scope="module")
def daemon(root, tmp_path_factory):
    with serving(root, EXAMPLE.parents[1], "--cache-dir", tmp_path_factory.mktemp("cache")) as daemon:
        yield daemon


@pytest.fixture
def game(root, request):
    return root / request.node.name


@pytest.fixture
def wire(daemon):
    with daemon.connect() as wire:
        yield wire


def follow(wire, path, **fields):
    load, scene = wire.send("load", path=str(path), follow=True, **fields), Scene()
    id = wire.send("assets", load=load, follow=True)
    return load, scene, lambda: next_round(wire, id, scene)


def test_a_mesh_is_sent_once_for_all_its_skins(wire, game):
    files = {"models/hut.t3d": t3d("replacableskin", 3), "textures/glass.png": picture((0, 0, 200, 99))}
    got = all_assets(
        wire, installation(game, placed("hut", skin="wall") + placed("hut", 9, skin="glass"), files)
    )
    assert got.names("mesh") == ["hut.t3d"]
    assert got.mesh("hut.t3d").bounds.tolist() == [[0, 0, 0], [1, 3, 0]]
    wall, glass = (got.skin("hut.t3d", skin) for skin in ("wall", "glass"))
    assert got.pixels(wall["images"][0]["uri"])[0, 0].tolist() == [200, 0, 0]
    assert got.pixels(glass["images"][0]["uri"])[0, 0].tolist() == [0, 0, 200, 99]
    assert [each["materials"][0]["alphaMode"] for each in (wall, glass)] == ["OPAQUE", "BLEND"]
    assert all(head["hash"] == xxh3_128_hexdigest(got.data[key]) for key, head in got.heads.items())
    assert not got.diagnostics()


def test_the_example_has_every_asset(wire):
    got = all_assets(wire, EXAMPLE, {"generated": True})
    assert {kind for kind, _, _ in got.heads} == {"mesh", "skin", "material", "image", "vehicle"}
    assert any(name.startswith("@") for name in got.names("mesh"))
    assert not got.diagnostics()


def test_meshes_come_nearest_first(wire, game):
    places = random.Random(1).sample(range(0, 3000, 50), 60)
    scenery = "".join(placed(f"m{x}", x) for x in places)
    entry = installation(game, scenery, {f"models/m{x}.t3d": t3d() for x in places})
    got = all_assets(wire, entry, {"position": [1010, 0, 0]})
    assert got.names("mesh") == [f"m{x}.t3d" for x in sorted(places, key=lambda x: abs(x - 1010))]


def test_blocks_are_kept_only_for_a_client_that_can_use_them(wire, game):
    dds = picture((0, 255, 0), "DDS", 8, pixel_format="DXT1")
    entry = installation(game, placed("hut"), {"textures/wall.dds": dds})
    for blocks, media_type in ((True, "image/vnd-ms.dds"), (False, "image/png"), (True, "image/vnd-ms.dds")):
        got = all_assets(wire, entry, blocks=blocks)
        assert got.heads["image", "textures/wall.dds", None]["media_type"] == media_type
        assert got.pixels("textures/wall.dds")[0, 0].tolist() == [0, 255, 0, 255]


def test_a_hash_that_the_client_has_comes_without_a_body(wire, game):
    first = all_assets(wire, entry := installation(game, placed("hut")))
    second = all_assets(wire, entry, have=[first.heads[WALL]["hash"]])
    assert second.data == {**first.data, WALL: b""}
    assert [key for key, head in second.heads.items() if head["kept"]] == [WALL]


def test_what_is_missing_or_damaged_costs_itself(wire, game):
    files = {
        "models/cut.e3d": b"E3D0\xff\xff\0\0SUB0",
        "models/bare.t3d": t3d("absent"),
        "models/bare2.t3d": t3d("absent"),
        "models/torn.t3d": t3d("torn"),
        "textures/torn.png": picture((1, 2, 3))[:45],
    }
    scenery = "".join(
        placed(mesh, x) for x, mesh in enumerate(["gone", "gone", "cut", "bare", "bare2", "torn", "hut"])
    )
    got = all_assets(wire, installation(game, scenery, files))
    expected = {
        "missing-mesh": "gone",
        "bad-mesh": "cut.e3d",
        "missing-image": "absent",
        "bad-image": "torn.png",
    }
    assert sorted(each["code"] for each in got.diagnostics()) == sorted(expected)
    assert all(expected[each["code"]] in each["message"] for each in got.diagnostics())
    assert got.heads["mesh", "gone.t3d", None]["stand_in"]
    assert got.mesh("cut.e3d").volume == pytest.approx(1)
    assert got.pixels("textures/torn.png").shape == (8, 8, 3)
    assert not any(got.heads[key]["stand_in"] for key in (*HUT, WALL))


def test_only_what_the_scene_names_is_made(wire, game):
    load = wire.send("load", path=str(installation(game, placed("hut"), {"models/other.t3d": t3d()})))

    def ask(*wanted):
        return next_round(wire, wire.send("assets", load=load, wanted=wanted))

    unnamed = [("mesh", "other.t3d", None), ("skin", "hut.t3d", "wall"), WALL]
    got = ask(HUT[0], *unnamed)
    assert (list(got.heads), got.dropped) == ([HUT[0]], unnamed)
    assert list(ask(*HUT).heads) == list(HUT)
    assert list(ask(WALL[:2]).heads) == [WALL], "the skin has named it"


def test_no_name_leads_outside_the_roots(wire, game, tmp_path):
    outside = write(tmp_path, {"secret.t3d": t3d(height=77), "secret.png": picture((7, 7, 7))})
    entry = installation(
        game, placed(os.path.relpath(outside.with_suffix(""), game)) + placed("link") + placed("hut")
    )
    (game / "models/link.t3d").symlink_to(outside)
    (game / "textures/wall.png").unlink()
    (game / "textures/wall.png").symlink_to(outside.with_suffix(".png"))
    got = all_assets(wire, entry)
    real = [key for key, head in got.heads.items() if not head["stand_in"]]
    assert sorted(real) == list(HUT)
    assert len(got.diagnostics()) == 3


@pytest.mark.parametrize(
    "fields", [{"wanted": [["sound", "a"]]}, {"wanted": "all"}, {"have": [1]}, {"follow": True}, {"load": 99}]
)
def test_a_wrong_request_is_refused(wire, game, fields):
    load = wire.send("load", path=str(installation(game, placed("hut"))))
    with pytest.raises(Refused, match="not_found" if "load" in fields else "bad_request"):
        next_round(wire, wire.send("assets", **{"load": load, **fields}))


@pytest.mark.parametrize("radius", [-1, float("nan"), "far"])
def test_a_wrong_radius_is_refused(wire, radius):
    with pytest.raises(Refused, match="bad_request"):
        wire.load(EXAMPLE, radius=radius)


def test_a_saved_model_material_or_image_reaches_a_follower(wire, game):
    entry = installation(game, placed("hut") + placed("late", 5), {"textures/blue.png": picture((0, 0, 9))})
    _, _, next_change = follow(wire, entry)
    assert next_change().heads["mesh", "late.t3d", None]["stand_in"]

    write(game, {"textures/wall.png": picture((0, 200, 0))})
    got = next_change()
    assert list(got.heads) == [WALL]
    assert got.pixels(WALL[1])[0, 0].tolist() == [0, 200, 0]

    save(game / "models/hut.t3d", t3d(height=5))
    got = next_change()
    assert list(got.heads) == [HUT[0]]
    assert got.mesh("hut.t3d").bounds[1, 1] == 5

    save(game / "textures/wall.mat", "texture1: blue\n")
    got = next_change()
    assert (list(got.heads), got.dropped) == ([HUT[1], ("image", "textures/blue.png", None)], [WALL])

    save(game / "models/late.t3d", t3d("none"))
    got = next_change()
    assert (got.names("mesh"), got.diagnostics()) == (["late.t3d"], [])

    save(entry, placed("late"))
    got = next_change()
    assert (got.generation, got.heads) == (1, {})
    assert sorted(got.dropped) == [("image", "textures/blue.png", None), *HUT]


def test_the_focus_moves_the_circle(daemon, wire, game):
    scenery = "".join(placed(f"m{x}", x) for x in (0, 3000, 6000))
    entry = installation(game, scenery, {f"models/m{x}.t3d": t3d() for x in (0, 3000, 6000)})
    load, scene, next_change = follow(wire, entry, radius=2000, position=[0, 0, 0])
    assert next_change().names("mesh") == ["m0.t3d"]

    wire.send("focus", load=load, position=[4400, 0, 0])
    got = next_change()
    assert list(got.heads) == [(kind, f"m{x}.t3d", None) for x in (3000, 6000) for kind in ("mesh", "skin")]
    assert got.dropped == [("mesh", "m0.t3d", None), ("skin", "m0.t3d", None)]
    assert scene.chunks == daemon.load(entry, radius=2000, position=[4400, 0, 0]).chunks

    save(entry, scenery + placed("hut", 0) + placed("hut", 5000))
    assert next_change().names("mesh") == ["hut.t3d"]
    assert scene.rows() == 3
    assert daemon.load(entry).rows() == 5


def test_cancelling_a_load_ends_its_assets(wire, game):
    load, _, next_change = follow(wire, installation(game, placed("hut")))
    next_change()
    wire.send("cancel", load=load)
    assert {(head["type"], head["id"]) for head, _ in (wire.receive(), wire.receive())} == {
        ("cancelled", load),
        ("cancelled", load + 1),
    }


def test_numpy_is_loaded_only_for_assets_which_lie_only_in_the_cache_folder(tmp_path):
    entry = installation(game := tmp_path / "game", placed("hut"))
    with (
        serving(game, "--workers", 1, env={"XDG_CACHE_HOME": str(tmp_path)}) as daemon,
        daemon.connect() as wire,
    ):

        def has_numpy():
            maps = [Path(f"/proc/{pid}/maps").read_text() for pid in (daemon.process.pid, *daemon.workers())]
            return ["numpy" in each or "_imaging" in each for each in maps]

        wire.load(entry, radius=100, generated=True)
        assert has_numpy() == [False, False]
        all_assets(wire, entry)
        assert has_numpy() == [True, True]
        compiled = daemon.status()["compiled"]
        all_assets(wire, entry)
        assert daemon.status()["compiled"] == compiled
    assert sorted(path.name for path in game.glob("[mt]*/*")) == ["hut.t3d", "wall.png"]


def large_image(game):
    return installation(game, placed("hut"), {"textures/wall.tga": picture((1, 2, 3, 4), "TGA", 1500)})


def test_a_large_asset_takes_several_frames(wire, game):
    got = all_assets(wire, large_image(game))
    assert got.frames > len(got.heads)
    assert got.pixels("textures/wall.tga").shape == (1500, 1500, 4)


def test_the_asyncio_client(daemon, game):
    async def main():
        async with connect(daemon.address) as client:
            load = await client.load(large_image(game), follow=True, radius=50, generated=True)
            assets = [asset async for asset in load.assets()]
            assert [asset.kind for asset in assets] == ["mesh", "skin", "image"]
            assert all(asset.hash == xxh3_128_hexdigest(asset.data) for asset in assets)
            assert await load.asset("mesh", "hut.t3d") == assets[0]
            with pytest.raises(DaemonError, match="other"):
                await load.asset("mesh", "other.t3d")

            followed = load.follow_assets([AssetName("mesh", "hut.t3d")], have=[assets[0].hash])
            assert (await anext(followed)).data is None
            assert await anext(followed) == Delivered(0, [])
            save(game / "models/hut.t3d", t3d(height=2))
            assert (await anext(followed)).data.startswith(b"glTF")
            await load.cancel()
            assert all([isinstance(each, Delivered) async for each in followed])

    asyncio.run(asyncio.wait_for(main(), PATIENCE))


def test_the_blocking_client_gets_only_the_difference_when_it_resumes(daemon, game):
    entry, assets, rounds = large_image(game), [], []
    save(entry, placed("hut") + placed("gone"))

    def poll_one_round(client):
        assets.clear()
        eventually(lambda: client.poll(0.05, wait=True) or rounds)
        return rounds.pop()

    with BlockingClient(daemon.address) as client:
        load = client.load(entry, follow=True)
        load.assets(assets.append, follow=True, on_delivered=rounds.append)
        assert poll_one_round(client) == Delivered(0, [])
    assert len(assets) == 5
    assert all(asset.hash == xxh3_128_hexdigest(asset.data) for asset in assets)

    save(entry, placed("hut"))
    save(game / "models/hut.t3d", t3d(height=2))
    with BlockingClient(daemon.address) as client:
        client.resume(load)
        assert {name for _, name, _ in poll_one_round(client).dropped} == {"gone.t3d"}
    assert [asset.key for asset in assets] == [HUT[0]]


def test_small_steps_of_the_focus_add_up(wire, game):
    load, scene, next_change = follow(
        wire, installation(game, placed("hut", 1000)), radius=900, position=[0, 0, 0]
    )
    assert not next_change().heads
    for x in (40, 80):
        wire.send("focus", load=load, position=[x, 0, 0])
        assert wire.ask("status")["type"] == "status"  # The daemon has read the focus, and set its timer.
        time.sleep(1.5 * FOCUS_INTERVAL)
        assert wire.ask("status")["type"] == "status"  # The timer has run, so this was a step of its own.
    wire.send("focus", load=load, position=[100, 0, 0])
    assert next_change().names("mesh") == ["hut.t3d"]
    assert [head["generation"] for head, _ in scene.frames if head["type"] == "update"] == [1]


def test_a_radius_reads_only_its_own_tiles_of_a_route(daemon, wire, game):
    large.write_route(game, rows=3)
    got = all_assets(
        wire, game / large.ENTRY, {"radius": 50, "generated": True, "position": MIDDLE_OF_A_TILE}
    )
    assert {name.split("/")[1] for name in got.names("mesh") if name.startswith("@")} == {"-6098"}
    assert not got.diagnostics()

    far = game / "ROUTES/Long/WORLD/w-006100+014802.w"
    far.write_bytes(b"damaged")
    assert not daemon.load(game / large.ENTRY, radius=50, position=MIDDLE_OF_A_TILE).diagnostics
    assert [each["file"] for each in daemon.load(game / large.ENTRY).diagnostics] == [str(far)]
