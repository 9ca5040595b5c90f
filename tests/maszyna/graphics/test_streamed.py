"""MaSzyna's assets as a real daemon sends them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from loaderd.assets.gltf import read_mesh
from tests.assets.world import all_assets, next_round
from tests.maszyna.graphics.games import corners, picture, submodel
from tests.support import EXAMPLE, PATIENCE, REPOSITORY, model, save, serving, write

EXAMPLES = EXAMPLE.parents[1]
TRACK = """node -1 0 a track normal 99 1.435 0.2 20 20 0 flat vis m 4 none 0 0 0
    0 0 0 0 0 0 0 0 0 0 0 0 99 0 0 endtrack
"""


def vehicle(name):
    return f"node -1 0 {name} dynamic x none {name} a 0 nobody 0 0 enddynamic\n"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("root")


@pytest.fixture(scope="module")
def daemon(root, tmp_path_factory):
    with serving(root, EXAMPLES, "--cache-dir", tmp_path_factory.mktemp("cache")) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def example(daemon):
    with daemon.connect() as wire:
        return all_assets(wire, EXAMPLE, {"generated": True})


def test_the_examples_wheels_stand_on_its_rails(daemon, example):
    rails = corners(read_mesh(example.data["mesh", "@track/0/0", None]).parts).reshape(-1, 3) + np.array(
        [500, 0, 500]
    )
    heads = rails[(np.abs(rails[:, 0] - 100) < 0.01) & (rails[:, 1] > 0.379)]  # at the end of track 1
    records = daemon.load(EXAMPLE).records
    for name in ("dynamic:loco", "dynamic:coach3"):
        (look,) = json.loads(example.data["vehicle", name, None])
        parts = read_mesh(example.data["mesh", look["mesh"], None]).parts
        wheels = corners(part for part in parts if part.name.startswith("wheel")).reshape(-1, 3)
        matrix = np.reshape(records[name]["matrix"], (4, 4))
        treads = wheels[wheels[:, 1] < wheels[:, 1].min() + 1e-4] @ matrix[:3, :3] + matrix[3, :3]
        assert treads[:, 1] == pytest.approx(heads[0, 1], abs=1e-3)
        for side in (1, -1):
            under, above = (np.abs(each[side * each[:, 2] > 0, 2]) for each in (heads, treads))
            assert above.min() < under.min() < under.max() < above.max()


def test_the_examples_dds_is_upright(example):
    """The locomotive is light green above its waist, and has a yellow band low on its nose."""
    pixels = example.pixels("dynamic/brzezina/green.dds")[..., :3]
    assert pixels[[5, 220], 100].tolist() == [
        pytest.approx(each, abs=16) for each in ([112, 164, 104], [236, 190, 48])
    ]


def test_the_script_makes_the_examples_files(tmp_path):
    command = [sys.executable, "-m", "examples.artwork", tmp_path]
    subprocess.run(command, cwd=REPOSITORY, check=True, timeout=4 * PATIENCE)
    made = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    assert {path.suffix for path in made} >= {".t3d", ".e3d", ".dds", ".tga", ".png", ".jpg", ".wav"}
    assert all((EXAMPLES / path).is_file() for path in made)
    assert all(
        (tmp_path / path).read_text() == (EXAMPLES / path).read_text()
        for path in made
        if path.suffix == ".t3d"
    )


def test_each_faulty_text_gets_one_diagnostic_at_its_line(daemon, root):
    files = {
        "scenery/a.scn": TRACK + model(mesh="cut") + model(mesh="whole") + model(mesh="outer") + vehicle("v"),
        "models/cut.t3d": submodel()[:-4],
        "models/whole.t3d": submodel(Map="m"),
        "models/outer.t3d": "\n\ninclude models/cut.t3d end",
        "textures/m.mat": "texture1: a\nopacity: half",
        "dynamic/x/v.mmd": "\n\n\nmodels:",
    }
    with daemon.connect() as wire:
        got = all_assets(wire, write(root / "faulty", files), {"generated": True})
    assert {(each["code"], Path(each["file"]).name, each["line"]) for each in got.diagnostics()} == {
        ("bad-mesh", "cut.t3d", 20),
        ("bad-mesh", "outer.t3d", 3),
        ("bad-material", "m.mat", 2),
        ("bad-vehicle", "v.mmd", 4),
    }
    assert [got.heads["mesh", f"{name}.t3d", None]["stand_in"] for name in ("cut", "whole")] == [True, False]
    written = {str(path.relative_to(root / "faulty")) for path in (root / "faulty").rglob("*.*")}
    assert {name for name in written if not name.startswith("scenery/")} < set(files)


def test_a_follower_gets_each_kind_of_saved_file(daemon, root):
    files = {
        "scenery/a.scn": TRACK + model(mesh="outer") + vehicle("v"),
        "models/outer.t3d": "include models/part.inc end",
        "models/part.inc": submodel(),
        "textures/m.mat": "texture1: a",
        "dynamic/x/v.mmd": "models: a",
        **dict.fromkeys(("dynamic/x/a.t3d", "dynamic/x/b.t3d"), submodel()),
        **dict.fromkeys(("textures/a.png", "textures/b.png"), picture()),
    }
    entry = write(game := root / "followed", files)
    edits = [
        ("models/part.inc", submodel("b"), ("mesh", "outer.t3d", None)),
        ("textures/m.mat", "texture1: b", ("image", "textures/b.png", None)),
        ("textures/m.mat", "texture1: b size: 1 9", ("mesh", "@track/0/0", None)),
        ("dynamic/x/v.mmd", "models: b", ("mesh", "dynamic/x/./b", None)),
        ("scenery/a.scn", files["scenery/a.scn"].replace("1.435", "1"), ("mesh", "@track/0/0", None)),
    ]
    with daemon.connect() as wire:
        load = wire.send("load", path=str(entry), follow=True, generated=True)
        next_round(wire, id := wire.send("assets", load=load, follow=True))
        for name, text, expected in edits:
            save(game / name, text)
            while expected not in next_round(wire, id).heads:
                pass
