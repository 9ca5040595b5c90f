"""Nothing outside the roots is read or written, and only regular files are opened."""

import os
import re
import stat
from collections import Counter

import pytest

from tests.msts.installation import ACT, CON, HEADER, TRK, VALE, VAN
from tests.operations.world import NAMES, bake, require
from tests.support import LOADERD, Refused, cell, check, run, serving, write

SECRET = "classified"


@pytest.fixture
def outside(world):
    """A folder whose path starts like the root's, with links into it."""
    folder = world.root.with_name(world.root.name + "2")
    files = {"a.scn": f"{SECRET} {cell(SECRET)}", "van.fiz": f"Dimensions: L={SECRET}\n", "notes": SECRET}
    write(folder, files)
    (world.scenery / "link.scn").symlink_to(folder / "a.scn")
    (world.scenery / "dangling.scn").symlink_to(folder / "absent.scn")
    (world.scenery / "door").symlink_to(folder)
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == files


@pytest.fixture
def daemon(world, outside, tmp_path):
    """A daemon that fails the test if it opens a file outside."""
    require("strace", "-o", os.devnull, "true")
    trace = tmp_path / "trace"
    launcher = ["strace", "-D", "-f", "-y", "--trace=/^open", "-o", trace, *LOADERD]
    with serving(world.root, "--no-watch", "--workers", 1, launcher=launcher) as daemon:
        yield daemon
        assert daemon.load(world.entry).names() == NAMES
        assert SECRET not in daemon.log_file.read_text()
    opened = re.findall(r"= \d+<(.*)>", trace.read_text())
    assert str(world.entry) in opened
    assert [path for path in opened if path.startswith(str(outside))] == []


def ways_out(outside):
    up = f"../../{outside.name}"
    return [
        f"{up}/a.scn",
        f"{up}/absent.scn",
        f"{up}/a.scn".replace("/", "\\"),
        "link.scn",
        "LINK.SCN",
        "door/a.scn",
    ]


def test_no_request_leaves_the_roots(world, outside, daemon):
    """Whether a file outside exists makes no difference to the answer."""
    paths = [f"scenery/{way}" for way in [*ways_out(outside), "dangling.scn"]]
    with daemon.connect() as client:
        for path in [*paths, str(outside / "a.scn"), str(outside / "absent.scn"), str(outside), ".."]:
            for request in ("load", "bake"):
                with pytest.raises(Refused, match="outside_root"):
                    client.ask(request, path=path)
        with pytest.raises(Refused, match="not_found"):
            client.ask("load", path="scenery/line.scn\0")
        assert client.ask("bake", path=str(world.root))["compiled"] == 3


def test_no_include_leaves_the_roots(world, outside, daemon):
    ways = ways_out(outside)
    includes = "".join(f"include {way} end\n" for way in [*ways, outside / "a.scn"])
    entry = world.write(
        {"b.scn": includes + "include by.inc door end\n", "by.inc": "include (p1)/a.scn end\n"}
    )
    scene = daemon.load(entry)
    counts = Counter()
    for each in scene.diagnostics:
        counts[each["code"]] += each["count"] * (each["severity"] == "error")
    assert +counts == {"outside-root": len(ways) + 1, "missing-include": 1}
    assert SECRET not in repr(scene) + repr(check(entry))


def test_no_vehicle_or_route_file_leaves_the_roots(world, outside, daemon):
    write(world.root, {"dynamic/demo/van.fiz": f"include ../../../{outside.name}/van.fiz end\n"})
    (world.root / "dynamic/door").symlink_to(outside)
    folders = "door", f"../../{outside.name}", "demo"
    vehicles = [
        f"node -1 0 v{n} dynamic {way} skin van t 0 nobody 0 0 enddynamic\n" for n, way in enumerate(folders)
    ]
    scene = daemon.load(world.write({"b.scn": "".join(vehicles)}))
    assert sum("outside the roots" in each["message"] for each in scene.diagnostics) == 3, scene.diagnostics

    consist = VALE[CON].replace(" demo ", f' "../../../{outside.name}" ', 1)
    van = f'include ( "../../../../{outside.name}/notes" )\n' + VALE[VAN]
    write(world.root, {name: HEADER + text for name, text in {**VALE, CON: consist, VAN: van}.items()})
    route = daemon.load(world.root / ACT)
    assert sum("outside the roots" in each["message"] for each in route.diagnostics) == 2, route.diagnostics
    assert SECRET not in repr([scene, route])


def test_a_link_in_a_twins_place_is_replaced_and_not_followed(world, outside):
    (world.scenery / "line.scnb").symlink_to(outside / "notes")
    (world.scenery / "yard.scmb").symlink_to(outside / "absent")
    os.link(outside / "notes", world.scenery / "signal.incb")
    with serving(world.root, "--workers", 1) as daemon:
        daemon.wait_until_idle()
        assert daemon.status()["compiled"] == 3
        world.assert_unharmed(daemon)
    assert run("clean", world.root).stdout == "removed 3 files\n"


def test_a_link_within_the_roots_is_followed_and_loops_end(world):
    for name in ("a", "A"):
        (world.scenery / name).symlink_to(".")
    (world.scenery / "loop.scm").symlink_to("loop.scm")
    for number in range(1100):
        (world.scenery / f"chain{number}").symlink_to(f"chain{number + 1}")
    paths = ["a/A/YARD.scm", "a/" * 35 + "absent.scm", "loop.scm", "chain0", "b/" * 300 + "c.scm"]
    entry = world.write({"b.scn": "".join(f"include {path} end\n" for path in paths)})
    with serving(world.root, "--no-watch", "--workers", 1) as daemon:
        scene = daemon.load(entry)
    assert scene.names() == ["yard"]
    assert [each["line"] for each in scene.diagnostics if each["severity"] == "error"] == [2, 3, 4, 5]


@pytest.mark.parametrize(
    "kind", [stat.S_IFIFO, stat.S_IFSOCK, stat.S_IFCHR], ids=["pipe", "socket", "device"]
)
def test_a_pipe_or_device_blocks_nothing(world, kind):
    odd = [world.scenery / "odd.scn", world.root / "odd.truck", world.root / TRK]
    odd[-1].parent.mkdir(parents=True)
    try:
        for path in [*odd, world.scenery / "yard.scmb"]:
            os.mknod(path, kind | 0o644, os.stat("/dev/zero").st_rdev)
    except PermissionError:
        pytest.skip("only root can make a device")
    with serving(world.root, "--workers", 1) as daemon:
        for path in odd:
            with pytest.raises(Refused, match=r"unreadable: .* not a regular file"):
                daemon.load(path)
        scene = daemon.load(world.write({"b.scn": "include odd.scn end\nFirstInit\n"}))
        assert [each["code"] for each in scene.diagnostics] == ["unreadable"]
        daemon.wait_until_idle()
        world.assert_unharmed(daemon)
    assert bake(world.root)[2] == 2
