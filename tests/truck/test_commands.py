"""`loaderd truck`, and truckfiles in the other commands."""

import json
import subprocess

import pytest
from click.testing import CliRunner

from loaderd.cli.truck import explain
from loaderd.truck import Truck
from tests.truck.helpers import EVERYTHING, EXAMPLE, FRAME, loaderd

UNTIDY = (FRAME + "BEAMS\r\n0 1\n;caf\xe9").encode("latin-1")
EXTENSIONS = ["truck", "car", "load", "trailer", "airplane", "boat", "train", "fixed", "machine"]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a truck.truck"
    path.write_bytes(UNTIDY)
    return path


def test_format_writes_only_when_told_to(path):
    tidy = Truck.from_bytes(UNTIDY).formatted()
    assert loaderd("truck", "format", path).stdout == tidy
    assert loaderd("truck", "format", "--check", path).returncode == 1
    assert path.read_bytes() == UNTIDY
    assert loaderd("truck", "format", "--write", path).returncode == 0
    assert path.read_bytes() == tidy
    done = loaderd("truck", "format", "--check", "--diff", path)
    assert (done.returncode, done.stdout) == (0, b"")


def test_format_names_the_line_that_keeps_it_from_sorting(path):
    path.write_text(f"{FRAME}beams\n7\n0 1\n")
    done = loaderd("truck", "format", "--write", path)
    assert (done.returncode, f"{path.name}:8: ".encode() in done.stderr) == (0, True)
    assert path.read_text() == f"{FRAME}beams\n7\n0, 1\n"


def test_the_diff_is_a_patch(path):
    diff = loaderd("truck", "format", "--diff", path).stdout
    assert b"-BEAMS\r\n" in diff and b"+0, 1\n" in diff
    try:
        subprocess.run(["patch", "--binary", "--quiet", path], input=diff, check=True)
    except FileNotFoundError:
        pytest.skip("there is no patch program")
    assert path.read_bytes() == Truck.from_bytes(UNTIDY).formatted()


def test_a_bad_file_does_not_stop_the_others(path):
    done = loaderd("truck", "format", "--write", path.with_name("missing.truck"), path)
    assert (done.returncode, b"missing.truck: No such file" in done.stderr) == (1, True)
    assert path.read_bytes() != UNTIDY


def test_info():
    summary = json.loads(loaderd("truck", "info", EXAMPLE, "--json").stdout)
    assert (summary["nodes"], summary["sections"]["wheels"], summary["groups"]["bed"]) == (148, 4, 38)
    # The module's beams draw dry mass away from some nodes, and `minimass` tops those up.
    assert summary["modules"]["loaded"]["mass"] == pytest.approx(summary["mass"] + 900, abs=5)
    text = loaderd("truck", "info", EXAMPLE).stdout.decode()
    assert "148 nodes, 562 beams" in text and "spring 1500000, damping 1500, deform 60000" in text


def test_explain_names_the_line_of_each_value(path):
    text = (
        "set_beam_defaults 10, 20, 30\nset_beam_defaults_scale 2, 1, 1, 1\nset_beam_defaults 50\nbeams\n0, 1"
    )
    path.write_text(FRAME + text)
    facts = json.loads(loaderd("truck", "explain", path, 11, "--json").stdout)["facts"]
    effective = {
        fact["name"]: (fact["value"], fact["lines"]) for fact in facts if fact["part"] == "effective"
    }
    assert effective["spring"] == ("100", [8, 9])
    assert effective["damping"] == ("20", [7, 8])
    assert "400000 (the game's floor; 30 is written)" in loaderd("truck", "explain", path, 11).stdout.decode()
    assert loaderd("truck", "explain", path, 12).returncode == 1


def test_every_line_can_be_explained():
    for number, line in enumerate(EVERYTHING.read_text().splitlines(), 1):
        if line[0].isdigit() or " " in line:
            result = CliRunner().invoke(explain, [str(EVERYTHING), str(number)], catch_exceptions=False)
            assert line in result.output


def test_a_files_text_cannot_steer_a_terminal(path):
    path.write_bytes(b"\x1b[2Jx\xff\nnodes\n;grp:\x1b]0;x\x07\n0, 0, 0, 0, \x1b[1m\n")
    for arguments in (["info", path], ["explain", path, 4], ["info", path, "--json"]):
        done = loaderd("truck", *arguments)
        assert (done.returncode, b"\x1b" in done.stdout + done.stderr, b"\x07" in done.stdout) == (
            0,
            False,
            False,
        )


def test_every_extension_is_baked_and_checked(tmp_path):
    for extension in EXTENSIONS:
        (tmp_path / f"a.{extension}").write_text(FRAME + "beams\n1, 9\n2, 3\n")
    assert json.loads(loaderd("bake", tmp_path, "--json").stdout)["compiled"] == len(EXTENSIONS)
    assert all((tmp_path / f"a.{extension}b").is_file() for extension in EXTENSIONS)
    found = [json.loads(line) for line in loaderd("check", tmp_path, "--json").stdout.splitlines()]
    assert [(each["code"], each["line"]) for each in found] == [("truck-unknown-node", 8)] * len(EXTENSIONS)


def test_missing_assets(path):
    props = "".join(
        f"0, 1, 2, 0, 0, 0, 0, 0, 0, {mesh}\n" for mesh in ("Door.mesh", "seat.mesh", "dooor.mesh")
    )
    path.write_text(f"{FRAME}props\n{props}beams\n0, 1\n2, 3")
    path.with_name("door.MESH").touch()
    (found,) = map(json.loads, loaderd("check", path, "--assets", "--json").stdout.splitlines())
    assert (found["code"], found["line"], "'door.mesh'?" in found["message"]) == (
        "truck-missing-asset",
        10,
        True,
    )
