"""The C client against a real daemon, compared with the Python client."""

import asyncio
import os
import shutil
import subprocess

import pytest

from loaderd.client import connect
from tests.support import EXAMPLE, PATIENCE, REPOSITORY, cell, model, save, serving, write

SCENERY = f"scenery/{EXAMPLE.name}"
TRUCK = "Two\nnodes\n0,0,0,0\n1,1,0,0\nsection 0 long\nnodes\n2,2,0,0\nend_section\nend\n"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return shutil.copytree(REPOSITORY / "examples", tmp_path_factory.mktemp("world") / "examples")


@pytest.fixture(scope="module")
def daemon(root):
    with serving(root, "--workers=1") as daemon:
        yield daemon


def in_python(daemon, path, **fields):
    async def load():
        async with connect(daemon.address) as client:
            load = await client.load(path, **fields)
            await load.complete()
            return load

    return asyncio.run(load())


def assert_same_scene(game, load):
    assert game.records == load.records
    assert game.chunks == {key: (chunk.head, chunk.body) for key, chunk in load.chunks.items()}
    assert game.diagnostics == load.diagnostics


@pytest.mark.parametrize("path", [SCENERY, "trucks/pickup.truck"])
def test_it_holds_the_same_scene_as_the_python_client(daemon, mirror, path):
    game = mirror(path, socket=daemon.address, seed=4_000_000_000).until("done")
    load = in_python(daemon, path, seed=4_000_000_000)
    assert game.records and game.chunks
    assert_same_scene(game, load)
    assert game.events("started") == [[load.seed]]
    assert game.events("playable") == [[list(load.start)]]
    assert ["chunks", 0, len(load.chunks)] in game.events("progress")
    for key, head, *_, columns in game.events("chunk"):
        assert columns == {
            name: [layout["type"], layout["width"], load.chunks[key].column(name).tobytes()]
            for name, layout in head["columns"].items()
        }


def test_it_holds_the_same_scene_after_each_update(daemon, root, mirror):
    entry = write(root, {"scenery/edited.scn": cell("a") + cell("żółw") + model(0) + model(5000)})
    game = mirror(entry, socket=daemon.address, seed=1, follow=True).until("following")
    texts = [
        cell("a", "busy") + cell("c") + model(1) + model(9000),
        cell("a", "busy") + "include nowhere.scm end\n",
        "".join(cell(f"c{number}") + model(100 * number) for number in range(9000)),
        cell("a"),
    ]
    for generation, text in enumerate(texts, 1):
        save(entry, text)
        first, *_, last = game.next_update()
        assert first[:3] == ["update", generation, str(entry)] and first[3] >= 0
        assert last == ["complete", generation]
        assert_same_scene(game, in_python(daemon, entry, seed=1))
    assert game.events("diagnostic") and game.events("remove_chunk") and game.events("remove_record")


@pytest.mark.parametrize("only", ["infrastructure", "visual"])
def test_one_pass(daemon, mirror, only):
    game = mirror(SCENERY, socket=daemon.address, seed=1, only=only).until("done")
    assert (bool(game.records), bool(game.chunks)) == (only == "infrastructure", only == "visual")


def test_options(daemon, root, mirror):
    game = mirror(write(root, {"two.truck": TRUCK}), socket=daemon.address, module="long").until("done")
    assert sum(record["kind"] == "node" for record in game.records.values()) == 3


def test_position_and_focus_order_the_chunks(daemon, root, mirror):
    text = "".join(model(1000 * tile + row / 4) for tile in range(80) for row in range(2000))
    game = mirror(write(root, {"scenery/long.scn": text}), socket=daemon.address, x=80_000).until("playable")
    while not game.chunks:
        game.poll(0)
    game.focus(0, 0, 0)
    game.until("done", budget=0)
    tiles = [head["origin"][0] // 1000 for _, head, *_ in game.events("chunk")]
    turn = tiles.index(0)
    assert tiles == [*range(79, 79 - turn, -1), *range(80 - turn)] and 0 < turn < 79


def test_a_refused_focus_does_not_end_the_load(daemon, root, mirror):
    entry = write(root, {"scenery/lost.scn": cell("a")})
    game = mirror(entry, socket=daemon.address, follow=True).until("following")
    game.focus("nan", 0, 0)
    game.poll()
    save(entry, cell("b"))
    game.next_update()
    assert (game.state, list(game.records)) == ("following", ["memcell:b"])


@pytest.mark.parametrize(
    ("path", "code", "cause"),
    [
        ("nowhere.scn", "not_found", "nowhere.scn"),
        ("", "bad_request", "path"),
        ("x" * 100_000, "limit", "at most"),
    ],
    ids=["missing", "empty", "long"],
)
def test_the_daemons_error_is_passed_on(daemon, mirror, path, code, cause):
    game = mirror(path, socket=daemon.address).until("failed")
    assert game.error[0] == code and cause in game.error[1]


def test_a_stopped_daemon_leaves_the_scene(tmp_path, mirror):
    entry = write(tmp_path, {"main.scn": cell("a")})
    with serving(tmp_path, "--workers=1") as daemon:
        game = mirror(entry, socket=daemon.address, follow=True).until("following")
    game.focus(1, 2, 3)  # Sending this must not raise SIGPIPE.
    game.until("failed")
    assert (game.error[0], list(game.records)) == ("disconnected", ["memcell:a"])


@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_example_plays_and_follows(daemon, root, built, language):
    entry = write(root, {f"scenery/{language}.scn": cell("a") + cell("b") + model(0) + model(5000)})
    environment = {**os.environ, "LOADERD_SOCKET": str(daemon.address)}
    command = ["timeout", str(PATIENCE), built(language) / "example", entry, "1"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as example:
        assert example.stdout.readline() == "playable: 2 records\n"
        assert example.stdout.readline().startswith("generation 0: 2 records, 2 chunks, 2 positions")
        save(entry, cell("c") + model(0) + model(1) + model(2))
        assert example.stdout.read().startswith("generation 1: 1 records, 1 chunks, 3 positions")
    assert example.returncode == 0
