import json
import os
import pty
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import trimesh
from trimesh.transformations import euler_matrix

from tests.assets.world import all_assets, installation, picture, placed, t3d
from tests.operations.world import require
from tests.support import CORPUS, EXAMPLE, LOADERD, REPOSITORY, needs_corpus, run, serving, write

VALIDATOR = "gltf-validator@2.0.0-dev.3.10"
ROUTE = REPOSITORY / "examples/open-rails/ROUTES/Lakeside/ACTIVITIES/morning.act"


class Exported:
    def __init__(self, path, done):
        assert done.exit_code == 0, done.stderr
        data = path.read_bytes()
        self.path, self.stdout, self.warnings = path, done.stdout, done.stderr.splitlines()
        self.json = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
        self.scene = trimesh.load_scene(path, process=False)

    def triangles(self):
        """Return their corners in the world, as another reader finds them."""
        return self.scene.triangles + self.json["asset"]["extras"]["origin"]


@pytest.fixture
def export(tmp_path):
    def export(file, *flags):
        path = tmp_path / "out.glb"
        return Exported(path, run("export", file, "-o", path, "--cache-dir", tmp_path / "cache", *flags))

    return export


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    require("npm", "--version")
    folder = tmp_path_factory.mktemp("validator")
    flags = "--silent", "--no-package-lock", "--no-audit", "--ignore-scripts", "--prefer-offline"
    subprocess.run(["npm", "install", "--prefix", folder, *flags, VALIDATOR], check=True)
    command, env = ["node", Path(__file__).with_name("validate.cjs")], {"NODE_PATH": f"{folder}/node_modules"}
    return lambda *files: json.loads(subprocess.check_output([*command, *files], env=os.environ | env))


@pytest.mark.parametrize("entry", [EXAMPLE, ROUTE], ids=["MaSzyna", "Open Rails"])
def test_khronos_validator_accepts_an_example_and_its_meshes(export, faults, tmp_path, entry):
    whole = export(entry)
    assert whole.warnings == []
    assert whole.json["images"]
    assert faults(whole.path) == []
    assert faults(export(entry, "--radius", 120).path) == []

    with (
        serving(REPOSITORY / "examples", "--cache-dir", tmp_path / "cache") as daemon,
        daemon.connect() as wire,
    ):
        got = all_assets(wire, entry, {"generated": True})
    meshes = {f"{got.heads[key]['hash']}.glb": data for key, data in got.data.items() if key[0] == "mesh"}
    write(tmp_path / "meshes", meshes)
    assert faults(*(tmp_path / "meshes").iterdir()) == []


def test_the_validator_can_object(export, faults, tmp_path):
    path = export(installation(tmp_path, placed("hut"))).path
    path.write_bytes(path.read_bytes().replace(b'"count":3', b'"count":6'))
    assert faults(path)


def test_a_model_is_scaled_turned_and_moved_near_the_origin(export, tmp_path):
    scenery = placed("hut", 52_030, -7_000, more="angles 20 70 -35 scale 2 3 4")
    got = export(installation(tmp_path, scenery))
    turn = euler_matrix(*np.radians([-35, 20, 70]), "szxy")[:3, :3]
    expected = np.array([[0, 0, 0], [2, 0, 0], [0, 3, 0]]) @ turn.T + (52_030, 0, -7_000)
    assert got.triangles() == pytest.approx(expected[None], abs=1e-3)
    assert got.json["asset"]["extras"]["origin"] == [52_000, 0, -7_000]
    assert "52000,-7000" in got.stdout


def test_repeated_meshes_and_images_are_stored_once(export, tmp_path):
    same = t3d("replacableskin")
    files = {"models/hut.t3d": same, "models/copy.t3d": same, "textures/blue.png": picture((0, 0, 200))}
    files["textures/red.png"] = picture((200, 0, 0))
    scenery = "".join(
        placed(mesh, x, skin=skin)
        for x in range(50)
        for mesh in ("hut", "copy")
        for skin in ("wall", "red", "blue")
    )
    got = export(installation(tmp_path, scenery, files))
    assert len(got.triangles()) == 300
    assert len({each["primitives"][0]["attributes"]["POSITION"] for each in got.json["meshes"]}) == 1
    assert len({each["bufferView"] for each in got.json["images"]}) == 2


def test_triangles_show_their_image_upright_and_lines_their_colour(export, tmp_path):
    scenery = """node -1 0 none triangles wall 0 0 0 0 0 1 0 0 end 1 0 0 0 0 1 1 0 end 0 1 0 0 0 1 0 1 endtri
    node -1 300 far triangles wall 0 0 0 0 0 1 0 0 end 9 0 0 0 0 1 1 0 end 0 9 0 0 0 1 0 1 endtri
    node -1 0 none lines 255 0 0 1 0 0 0 5 5 5 endline"""
    got = export(installation(tmp_path, scenery))
    (mesh,) = (each for each in got.scene.geometry.values() if isinstance(each, trimesh.Trimesh))
    assert mesh.visual.uv.tolist() == [[0, 0], [1, 0], [0, 1]], (
        "trimesh, like the game, counts v from the bottom"
    )
    assert got.triangles().tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]
    assert [1, 0, 0, 1] in [each["pbrMetallicRoughness"]["baseColorFactor"] for each in got.json["materials"]]


def test_a_circle_has_the_models_within_it_and_its_part_of_a_large_one(export, tmp_path):
    corners = "".join(f"0 {-x} 0 0 0 0 {-x - 1} 0 0 1 0 {-x} 0 1 0 1\n" for x in (0, 5010, 5500))
    files = {"models/land.t3d": t3d().partition("NumVerts")[0] + f"NumVerts: 9\n{corners}"}
    scenery = placed("hut", 5090) + placed("hut", 5110) + placed("gone", 5200)
    scenery += "node -1 -1 none model 0 0 0 0 land.t3d none endmodel"
    got = export(installation(tmp_path, scenery, files), "--around", "5000,0", "--radius", 100)
    assert sorted(got.triangles()[:, 0, 0]) == [5010, 5090]
    assert got.warnings == []


def test_a_missing_mesh_or_image_costs_one_warning(export, tmp_path):
    scenery = (placed("gone") + placed("bare")) * 3
    got = export(installation(tmp_path, scenery, {"models/bare.t3d": t3d("absent")}))
    assert len(got.triangles()) == 3
    mesh, image = got.warnings
    assert "gone" in mesh and "[missing-mesh]" in mesh
    assert "absent" in image and "[missing-image]" in image


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("models/cut.e3d", 1, "cut.e3d"),
        ("models/absent.s", 1, "does not exist"),
        ("scenery/a.scn --around 9000,0 --radius 5", 1, "nothing to draw within 5 m of 9000,0"),
        ("scenery/a.scn -o absent/out.glb", 1, "cannot write absent/out.glb"),
        ("scenery/a.scn -o scenery/a.scn", 2, "must end in .glb"),
        ("scenery/a.scn --around 1,2", 2, "needs --radius"),
        ("scenery/a.scn --around 1,5,2 --radius 5", 2, "is not X,Z"),
        ("scenery/a.scn --around nan,2 --radius 5", 2, "is not X,Z"),
        ("scenery/a.scn --radius nan", 2, "above 0"),
        ("models/hut.t3d --radius 5", 2, "for a scene"),
    ],
)
def test_a_failure_leaves_the_earlier_file(tmp_path, monkeypatch, arguments, status, cause):
    installation(tmp_path, placed("hut"), {"models/cut.e3d": b"E3D0\xff", "out.glb": "earlier"})
    monkeypatch.chdir(tmp_path)
    done = run("export", "-o", "out.glb", *arguments.split())
    assert (done.exit_code, cause in done.stderr) == (status, True), done.stderr
    assert Path("out.glb").read_text() == "earlier"
    assert sorted(os.listdir()) == ["models", "out.glb", "scenery", "textures"]


def test_progress_shows_on_a_terminal(tmp_path):
    terminal, its_end = pty.openpty()
    command = [*LOADERD, "export", installation(tmp_path, placed("hut")), "-o", tmp_path / "out.glb"]
    shown = b""
    with subprocess.Popen(command, stderr=its_end, env=os.environ | {"TERM": "xterm"}), suppress(OSError):
        os.close(its_end)
        while data := os.read(terminal, 1 << 16):
            shown += data
    os.close(terminal)
    assert b"images" in shown and b"1/1" in shown


@needs_corpus
@pytest.mark.parametrize(
    ("name", "triangles", "low", "high"),
    [
        ("Barn.s", 78, (-9.876, 0, -7.946), (4.124, 15.240, 9.936)),
        ("DK10f_A1tPnt5dLft_compressed.s", 5158, (-5.077, -0.025, -80.250), (2.600, 7.200, 0.250)),
        ("1T10mDPGp.S", 52, (-4.991, 10.420, -1.568), (5.009, 12.198, 1.482)),
        ("jezewo_budynekstacyjny.e3d", 246, (-4.291, 0, -11.467), (4.291, 8.255, 11.467)),
    ],
)
def test_a_real_model(export, faults, name, triangles, low, high):
    got = export(CORPUS / "assets" / name)
    assert len(got.triangles()) == triangles
    assert got.scene.bounds == pytest.approx(np.array([low, high]), abs=1e-3)
    assert faults(got.path) == []


@needs_corpus
def test_a_part_of_a_real_route(export, faults):
    centre = np.array([-22_395_933, -29_814_187])
    got = export(CORPUS / "msts/ROUTES/stjlc/stjlc.trk", "--around", "{},{}".format(*centre), "--radius", 150)
    distances = np.hypot(*(got.triangles()[..., ::2].mean(axis=1) - centre).T)
    assert 140 < distances.max() < 220
    assert any(node["name"].endswith("switch06r.s") for node in got.json["nodes"])
    assert faults(got.path) == []
