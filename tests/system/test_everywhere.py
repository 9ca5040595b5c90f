"""What rests on the system layer. These run on Linux, and on Windows through `make test-windows`."""

import asyncio
import json
import os
import re
import subprocess
import urllib.request

import pytest
from websockets.sync.client import connect as connect_page

from loaderd.client import BlockingClient, connect
from loaderd.system.files import open_regular
from loaderd.system.processes import is_running
from loaderd.twins.store import LARGE_TWIN
from loaderd.viewer.server import SOCKET_PATH
from tests.support import (
    EXAMPLE,
    LOADERD,
    PATIENCE,
    REPOSITORY,
    Refused,
    cell,
    check,
    dump,
    eventually,
    model,
    run,
    serving,
    write,
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("Game")


@pytest.fixture(scope="module")
def daemon(root):
    with serving(root, "--workers", 1) as daemon:
        yield daemon


def names_in(entry):
    return sorted(line["name"] for line in dump(entry) if line.get("kind") == "memcell")


def test_no_code_outside_the_layer_asks_for_the_system():
    particular = re.compile(
        r"sys\.platform|os\.name\b|import (platform|fcntl|resource|uvloop)|AF_UNIX|/proc/"
    )
    files = [path for path in (REPOSITORY / "loaderd").rglob("*.py") if "system" not in path.parts[-3:]]
    assert len(files) > 100
    assert [path for path in files if particular.search(path.read_text("utf-8"))] == []


def test_the_example_is_written_whole_and_once(tmp_path):
    folder = tmp_path / "żółw"
    assert run("example", folder).exit_code == 0
    assert (folder / "open-rails/ROUTES/Lakeside/Lakeside.tdb").is_file()
    assert not list(folder.rglob("*.scnb"))
    assert (folder / "scenery/brzezina.scn").read_bytes() == EXAMPLE.read_bytes()
    assert check(folder) == []
    assert run("export", folder / "scenery/brzezina.scn", "-o", tmp_path / "out.glb").exit_code == 0
    assert (tmp_path / "out.glb").read_bytes().startswith(b"glTF")
    again = run("example", folder)
    assert (again.exit_code, "is not empty" in again.stderr) == (1, True)


def test_a_follower_gets_each_kind_of_save_as_an_event(root, daemon):
    entry = write(root, {"scenery/a.scn": "include Parts/A.scm end\n", "scenery/parts/a.scm": cell("one")})
    part = root / "scenery/parts/a.scm"
    daemon.wait_until_idle()
    with daemon.connect() as wire:
        scene = wire.load(entry, follow=True)
        assert scene.names() == ["one"]
        daemon.wait_until_idle()
        part.write_text(cell("two"))
        assert wire.advance(scene).names() == ["two"]
        eventually(lambda: b"two" in twin_of(part), "the baker")
        daemon.wait_until_idle()
        write(root, {"scenery/parts/draft": cell("three")}).replace(part)
        assert wire.advance(scene).names() == ["three"]
    assert not daemon.status()["watching"]["degraded"]


def twin_of(source):
    try:
        with open_regular(f"{source}b") as file:
            return file.read()
    except OSError:
        return b""


def test_both_clients_get_a_scene_larger_than_the_buffers(root, daemon):
    write(root, {"scenery/big.scn": cell("one") + "".join(model(x, x % 97) for x in range(60_000))})

    async def load():
        async with connect(daemon.address) as client:
            await (scene := await client.load("scenery/big.scn")).complete()
            return scene

    with BlockingClient(daemon.address) as client:
        polled = client.load(root / "scenery/big.scn")
        eventually(lambda: client.poll(0.2, wait=True) or polled.generation is not None)
    for scene in polled, asyncio.run(load()):
        assert sum(chunk.head["count"] for chunk in scene.chunks.values()) == 60_000


def test_a_twin_that_is_held_open_is_replaced(root, daemon):
    rows = "".join(model(x * 1.001, x * 7.003) for x in range(80_000))
    entry = write(root, {"scenery/held.scn": cell("before") + rows})
    assert daemon.load(entry).names() == ["before"]
    assert len(twin_of(entry)) > LARGE_TWIN
    entry.write_text(cell("after") + rows)
    assert daemon.load(entry).names() == ["after"]
    assert b"after" in twin_of(entry)
    assert daemon.log("cannot store twin") == []


def test_a_save_with_the_same_size_and_time_is_seen(root, daemon):
    entry = write(root, {"scenery/same.scn": cell("aaa")})
    before = entry.stat()
    assert daemon.load(entry).names() == ["aaa"]
    entry.write_bytes(cell("bbb").encode())
    os.utime(entry, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert daemon.load(entry).names() == ["bbb"]


def test_nothing_outside_the_roots_is_served(root, daemon, tmp_path):
    outside = write(tmp_path, {"secret.scn": cell("secret")})
    for path in outside, os.path.relpath(outside, root):
        with pytest.raises(Refused, match="outside_root"):
            daemon.load(path)


def test_a_second_daemon_is_refused_and_status_finds_the_first(root, daemon):
    command = [*LOADERD, "serve", root, "--socket", daemon.address]
    second = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert (second.returncode, "already serving" in second.stderr) == (1, True), second.stderr
    status = json.loads(run("status", "--json", "--socket", daemon.address).stdout)
    assert status["roots"] == [root.as_posix()]
    assert is_running(status["pid"])


def test_files_are_named_as_on_disk_and_reserved_names_are_missing(tmp_path):
    includes = "include sub/cell.INC end\ninclude nul end\ninclude con.inc end\ninclude a.scn:stream end\n"
    entry = write(tmp_path, {"scenery/a.scn": includes, "scenery/Sub/Cell.inc": cell("one") + "nonsense\n"})
    assert names_in(entry) == ["one"]
    assert (tmp_path / "scenery/Sub/Cell.incb").name in os.listdir(tmp_path / "scenery/Sub")
    found = check(entry)
    assert [each["line"] for each in found if each["code"] == "missing-include"] == [2, 3, 4]
    assert {each["file"] for each in found} == {entry.as_posix(), f"{entry.parent.as_posix()}/Sub/Cell.inc"}


def test_twins_in_a_cache_folder_are_found_and_removed(tmp_path):
    entry, cache = write(tmp_path, {"game/scenery/a.scn": cell("one")}), ["--cache-dir", tmp_path / "cache"]
    assert "1 compiled" in run("bake", entry, *cache).stdout
    assert "1 fresh" in run("bake", entry, *cache).stdout
    assert os.listdir(entry.parent) == ["a.scn"]
    assert "removed 1 file" in run("clean", tmp_path / "game", *cache).stdout


def test_view_carries_frames_from_a_private_daemon(tmp_path):
    command = [*LOADERD, "view", "--no-browser", write(tmp_path, {"scenery/a.scn": cell("one")})]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as view:
        try:
            url = view.stdout.readline().strip()
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
                assert b"<script" in page.read()
            origin = re.match(r"http://[^/]+", url)[0]
            with connect_page(
                origin.replace("http", "ws") + SOCKET_PATH, origin=origin, proxy=None
            ) as frames:
                frames.send(json.dumps({"type": "hello", "id": 1, "protocol": 1}))
                assert b"hello" in frames.recv(PATIENCE)
        finally:
            view.terminate()
