"""`loaderd play` as a user runs it, drawn by Mesa with no screen."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from PIL import Image

from tests.msts import installation as vale
from tests.support import LOADERD, PATIENCE, REPOSITORY, cell, eventually, save, serving, write

# The game as the command runs it, with a train that is moved by lines on stdin, not by the clock.
STEERED = """
import json, sys, time
from pathlib import Path
from loaderd.play.feed import SIGHT
from loaderd.play.game import Game
from loaderd.play.window import Window

game = Game(Window(True, SIGHT), Path(sys.argv[1]), sys.argv[2], 1, lambda **fields: told.append(fields))
told = []
game.start(0)

def until(reached):
    deadline = time.monotonic() + 90
    while not (reached() and game.is_complete):
        assert time.monotonic() < deadline
        game.frame(0)

def drive(metres):
    game.railway.speed = 10
    game.frame(metres / 10)

press, train = messenger.send, game.railway.train
for line in sys.stdin:
    print(json.dumps(eval(line)), flush=True)
"""
BOARD = """
node -1 0 a track normal 1 1.435 0.2 20 20 0 flat unvis 0 0 0 0 0 0 0 0 0 0 0 0 5000 0 0 endtrack
node 250 0 none model 0 0 300 0 board.t3d none endmodel
FirstInit trainset none a 15 0 node -1 0 van dynamic demo skin van 0 headdriver 0 0 enddynamic endtrainset
"""
LEVEL = """
Parent: none Type: Mesh Name: {0} Anim: false Ambient: 255 255 255 Diffuse: 255 255 255 Specular: 0 0 0
SelfIllum: false Wire: false WireSize: 1 Opacity: 100 Map: {0} MaxDistance: {1} MinDistance: {2}
Transform: 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 NumVerts: 3 0 {3} {4} {5}
"""


@pytest.fixture
def example(tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    return tmp_path / "examples/scenery/brzezina.scn"


def play(*arguments, launcher=LOADERD, **options):
    command = [*launcher, "play", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=4 * PATIENCE, **options)


def pixels(file):
    return np.asarray(Image.open(file).convert("RGB"), int)


@contextmanager
def steered(address, entry, folder):
    """Yield functions that ask the game something, and that take its picture."""
    command = [sys.executable, "-c", STEERED, address, entry]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(expression):
            print(expression, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        def picture(when="True"):
            ask(f"until(lambda: {when}), game.frame(0), game.window.save(Path({str(folder / 'seen.png')!r}))")
            return pixels(folder / "seen.png")[100:]  # below the text

        try:
            yield ask, picture
        finally:
            process.kill()


def share(picture, colour):
    """Return how much of a picture is clearly red (0), green (1) or blue (2)."""
    others = np.delete(picture, colour, axis=2).max(axis=2)
    return (picture[:, :, colour] > 1.25 * others + 10).mean()


def test_it_drives_the_example_and_reports(example, tmp_path):
    done = play(
        example, "--offscreen", "--speed", 40, "--seconds", 2.5, "--json", "--screenshot", tmp_path / "a.png"
    )
    *told, figures = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, done.stderr) == (0, "")
    assert (figures["metres"], figures["position"][0]) == pytest.approx((100, 150))
    assert 0 < figures["first_frame"] <= figures["complete"]
    assert figures["frames"] > 1 and figures["longest_frame"] > figures["longest_arrival"] > 0
    assert {"entered": "track:track1_west"} in told
    picture = pixels(tmp_path / "a.png")
    assert share(picture[:100, 600:], 2) > 0.4 and share(picture[300:], 1) > 0.3  # sky and grass
    assert share(picture[450:, 750:], 0) > 0.05  # the first coach


def test_the_example_through_a_switch_and_edits(example, tmp_path):
    tracks, land = example.parent / "brzezina/tracks.scm", example.parent / "brzezina/land.scm"
    with (
        serving(example.parents[1], "--no-watch") as daemon,
        steered(daemon.address, example, tmp_path) as (ask, picture),
    ):
        picture()
        ask("press('backspace'), press('tab'), press('backspace')")
        assert ask("game.railway.graph.changed_switches()") == {}  # Both ends of the loop are trailing.
        ask("drive(300), setattr(game.railway, 'speed', 0), press('backspace'), press('tab')")
        ask("setattr(game.railway, 'speed', -10), game.frame(13)")
        assert ask("train.occupied") == ["track:sw1", "track:loop_west_lead", "track:loop_west_curve"]
        before, place = picture(), ask("[pose.position for pose in train.poses]")

        save(
            tracks,
            tracks.read_text().replace("loop_west_lead", "none").replace("0 sw1 track", "0 none track"),
        )
        after = picture("'track:sw1' not in game.feed.load.records")
        assert ask("[pose.position for pose in train.poses]") == place
        assert (abs(after - before).max(axis=2) > 30).mean() < 0.01
        ask("game.frame(10)")
        assert ask("train.rear.track") == "track:track2"

        before, generation = picture(), ask("game.feed.load.generation")
        corners = " end ".join(f"{x} 1 {z} 0 1 0 0 0" for x, z in ((-500, -500), (0, 500), (500, -500)))
        Image.new("RGB", (4, 4), "blue").save(example.parents[1] / "textures/flood.png")
        save(land, land.read_text() + f"node -1 0 none triangles flood {corners} endtri\n")
        assert (
            share(before[300:], 2)
            < 0.05
            < 0.5
            < share(picture(f"game.feed.load.generation > {generation}")[300:], 2)
        )


def test_a_signal_is_seen_to_clear_from_the_cab(example, tmp_path):
    with (
        serving(example.parents[1], "--no-watch") as daemon,
        steered(daemon.address, example, tmp_path) as (ask, picture),
    ):
        ask("train.move(48), press('f1')")
        before = picture()
        ask("game.frame(3)")
        after = picture()
        changed = abs(after - before).max(axis=2) > 30
        assert 0 < changed.mean() < 0.005
        assert share(before[changed][None], 0) > 0.2 and share(after[changed][None], 1) > 0.2


def test_ranges_levels_of_detail_saved_textures_and_what_is_far(tmp_path):
    """A board stands 300 m down the line. It is red within 100 m, and green up to 250 m."""
    corners = [f"{x} 0 {z} 0 0 " for x, z in ((-40, 0), (40, 0), (0, 60))]
    levels = [
        LEVEL.format(colour, far, near, *corners) for colour, near, far in (("a", 0, 100), ("b", 100, 999))
    ]
    entry = write(
        tmp_path,
        {
            "scenery/a.scn": BOARD,
            "dynamic/demo/van.fiz": "Dimensions: L=10",
            "models/board.t3d": "".join(levels),
        },
    )
    (tmp_path / "textures").mkdir()
    for name, colour in ("a", "red"), ("b", "lime"):
        Image.new("RGB", (4, 4), colour).save(tmp_path / f"textures/{name}.png")

    def seen(metres):
        ask(f"train.move({metres}), game.frame(0), until(lambda: True), [game.frame(0) for _ in range(5)]")
        return [share(picture()[:250], colour) > 0.01 for colour in (0, 1)]

    with (
        serving(tmp_path, "--no-watch") as daemon,
        steered(daemon.address, entry, tmp_path) as (ask, picture),
    ):
        ask("press('f1')")
        assert [seen(0), seen(100), seen(120)] == [[False, False], [False, True], [True, False]]
        Image.new("RGB", (1024, 1024), "lime").save(
            tmp_path / "textures/a.dds", pixel_format="DXT1"
        )  # no mipmaps
        eventually(lambda: seen(0) == [False, True], "the saved texture")
        ask("train.move(4000), until(lambda: not game.world.chunks and len(game.cache.ready) == 1)")
        assert ask("game.window.stage.get_num_children()") == 1  # the vehicle


def test_the_picture_is_the_same_30000_km_from_the_origin(tmp_path):
    pictures = []
    for tile in 0, 14650:
        moved = partial(re.sub, r"( 1 00 0|UiD \( 0 0 \d 0 0|TrackPDP \( 0) 0 ", rf"\1 {tile} ")
        files = {name: vale.HEADER + moved(text) for name, text in vale.VALE.items()}
        write(folder := tmp_path / str(tile), files)
        done = play(
            folder / vale.ACT,
            "--offscreen",
            "--speed",
            7.3,
            "--seconds",
            0.1,
            "--screenshot",
            folder / "a.png",
            "--json",
        )
        assert abs(json.loads(done.stdout.splitlines()[-1])["position"][2]) > 2047 * tile
        pictures.append(pixels(folder / "a.png"))
    assert share(pictures[0], 0) > 0.02
    assert (abs(pictures[0] - pictures[1]).max(axis=2) > 30).mean() < 0.001


def test_it_plays_on_without_its_daemon_and_reconnects(example, tmp_path):
    address, root = tmp_path / "socket", example.parents[1]
    command = [*LOADERD, "play", example, "--socket", address, "--offscreen", "--speed", "10", "--json"]

    def told(key):
        return next(each for each in map(json.loads, process.stdout) if key in each)

    with serving(root, "--no-watch") as daemon:
        address.symlink_to(daemon.address)
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
        told("lights")
    with process:
        try:
            assert told("connected") == {"connected": False}
            assert told("entered")
            save(example, example.read_text().replace("FirstInit", cell("late") + "FirstInit"))
            with serving(root, "--no-watch") as daemon:
                address.unlink()
                address.symlink_to(daemon.address)
                assert (told("connected"), told("update")["update"]) == ({"connected": True}, 0)
                process.send_signal(signal.SIGINT)
                assert told("metres")["metres"] > 50 and process.wait(PATIENCE) == 0
        finally:
            process.kill()


def test_a_game_that_is_killed_leaves_no_private_daemon(example, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    command = [*LOADERD, "play", example, "--offscreen", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(temporary)}
    ) as process:
        process.stdout.readline()
        assert list(temporary.glob("*/socket"))
        process.kill()
    eventually(lambda: not list(temporary.glob("*/socket")), "the daemon to end")


def test_it_says_what_is_missing(tmp_path):
    entry = write(tmp_path, {"scenery/a.scn": cell("a")})
    without_panda = "import sys; sys.modules['panda3d'] = None; from loaderd.__main__ import run; run()"
    no_screen = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    for done, advice in [
        (play(entry, launcher=[sys.executable, "-c", without_panda]), "[play]"),
        (play(entry, env=no_screen), "--offscreen"),
        (play(entry, "--offscreen"), "trainset"),
        (play(tmp_path / "absent.scn", "--offscreen"), "does not exist"),
        (play(entry, "--screenshot", tmp_path / "absent/a.png"), "no folder"),
    ]:
        assert (done.returncode, len(done.stderr.splitlines()), advice in done.stderr) == (1, 1, True), (
            done.stderr
        )
    assert play(entry, "--speed", "nan").returncode == 2
