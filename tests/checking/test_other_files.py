"""Files that are no scene, and mods."""

import io
import os
import zipfile

import pytest

from tests.msts.installation import CON, PAT, TRK, VAN
from tests.support import REPOSITORY, check, dump, run, serving, write
from tests.truck.helpers import EXAMPLE, FRAME

EXAMPLES = REPOSITORY / "examples"
SOUND = FRAME + "beams\n0, 1\n1, 2\n2, 3\n"


def codes(entry, *flags):
    return [each["code"] for each in check(entry, *flags)]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("suffix", ["con", "pat", "eng", "wag", "s", "fiz", "t3d", "e3d"])
def test_the_examples_are_sound(suffix):
    done = run("check", "--assets", *EXAMPLES.rglob(f"*.{suffix}"))
    assert (done.exit_code, done.stdout) == (0, "")


@pytest.mark.parametrize(
    ("file", "old", "new", "code"),
    [
        (CON, "van", "tank", "missing-file"),
        (VAN, "10m", "long", "bad-block"),
        (PAT, "150", "950", "point-off-track"),
    ],
)
def test_a_mistake_in_an_open_rails_file(vale, file, old, new, code):
    vale.edit(file, old, new)
    assert codes(vale.folder / file) == [code]


def test_a_path_without_a_route_says_so_once(vale):
    vale.write({TRK: None})
    (only,) = check(vale.folder / PAT)
    assert "has no route" in only["message"]


def test_a_folder_with_no_scene_stands_for_its_other_files(vale):
    assert run("check", vale.folder / "TRAINS").stderr == "0 errors and 0 warnings in 2 files\n"


@pytest.mark.parametrize(
    ("name", "code"), [("house.s", "damaged-file"), ("house.e3d", "bad-mesh"), ("oak.t3d", "bad-mesh")]
)
def test_a_model_without_its_textures_and_one_that_is_cut(tmp_path, name, code):
    data = min(EXAMPLES.rglob(name)).read_bytes()
    entry = write(tmp_path, {name: data})
    assert (codes(entry), codes(entry, "--assets")) == ([], ["missing-texture"])
    assert codes(write(tmp_path, {entry.name: data[: len(data) // 2]})) == [code]


def test_such_a_file_is_no_scene(tmp_path):
    entry = write(tmp_path, {"van.fiz": "Dimensions: W=3"})
    assert codes(entry) == ["fiz-no-length"]
    assert "can only be checked" in run("dump", entry).stderr


def test_a_mod_gives_what_its_truckfile_gives_and_nothing_is_unpacked(tmp_path):
    mod = write(
        tmp_path, {"mods/a.ZIP": zipped({"Pickup.TRUCK": EXAMPLE.read_bytes(), "__MACOSX/._a.truck": b"\0"})}
    )
    assert dump(mod, "--cache-dir", tmp_path / "cache") == dump(EXAMPLE, "--no-twins")
    assert check(mod, "--cache-dir", tmp_path / "cache") == []
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [mod]


def test_a_daemon_serves_a_mod_and_sees_it_change(tmp_path):
    mod = write(tmp_path, {"a.zip": zipped({"a.truck": SOUND})})
    with serving(tmp_path) as daemon:
        assert daemon.load(mod).diagnostics == []
        write(tmp_path, {"a.zip": zipped({"a.truck": SOUND + "0, 9\n"})})
        assert daemon.load(mod).diagnostics[0]["file"] == f"{mod.as_posix()}/a.truck"


def test_every_truckfile_of_a_mod_is_checked_and_one_is_chosen_to_load(scenery):
    props = "props\n0, 1, 2, 0, 0, 0, 0, 0, 0, seat.mesh\n0, 1, 2, 0, 0, 0, 0, 0, 0, lamp.mesh\n"
    members = {"a.truck": SOUND + props, "SEAT.mesh": "", "more/b.load": SOUND + "shokcs\n", "c.car": b"\0\0"}
    mod = write(scenery, {"mod.zip": (data := zipped(members))})
    assert codes(mod, "--assets") == ["truck-missing-asset", "unsupported", "truck-misspelt-keyword"]
    report = run("check", "--fix", mod).stdout
    assert "mod.zip/more/b.load:11: error" in report and "     11 | shokcs" in report
    assert (os.listdir(scenery), mod.read_bytes()) == (["mod.zip"], data)
    assert "holds 3 truckfiles" in run("dump", mod).stderr
    assert "holds no 'd.truck'" in run("dump", mod, "--option", "file=d.truck").stderr
    assert dump(mod, "--option", "file=B.load")
    assert run("truck", "format", "--write", mod).exit_code == 1


def test_no_damage_to_a_mod_crashes_a_check(tmp_path):
    data = zipped({"a.truck": SOUND})
    for at in range(len(data)):
        flipped = data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]
        assert set(codes(write(tmp_path, {"a.zip": flipped}))) <= {"unsupported"}
    for unusable in (data[:-30], zipped({"a.txt": ""}), zipped({"a.truck": SOUND}, zipfile.ZIP_BZIP2)):
        assert codes(write(tmp_path, {"a.zip": unusable})) == ["unsupported"]


@pytest.mark.parametrize(
    ("suffix", "count", "size"),
    [("txt", 20_001, 0), ("truck", 201, 1), ("truck", 5, 8 << 20), ("truck", 1, 9 << 20)],
)
def test_a_mod_past_a_limit_is_refused(tmp_path, suffix, count, size):
    members = {f"{number}.{suffix}": b" " * size for number in range(count)}
    assert codes(write(tmp_path, {"a.zip": zipped(members)})) == ["limit"]
