"""The command and its server, without a browser."""

import http.client
import json
import socket
from contextlib import closing
from pathlib import Path

import pytest
from websockets import CloseCode, ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.operations.world import command
from tests.support import PATIENCE, SIZES, cell, eventually, serving, write
from tests.viewer.viewing import viewing

FILES = {"scenery/line.scn": cell("shown"), "scenery/other.scn": cell("private")}


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    with viewing(write(tmp_path_factory.mktemp("game"), FILES)) as viewer:
        yield viewer


def get(viewer, path="/", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", viewer.port, timeout=PATIENCE)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        response.read()
        return response


def page_socket(viewer, origin, host="127.0.0.1"):
    """`host` only goes into the header."""
    connected = socket.create_connection(("127.0.0.1", viewer.port))
    origin = origin and origin.format(port=viewer.port)
    return connect(f"ws://{host}:{viewer.port}/socket", sock=connected, origin=origin, open_timeout=PATIENCE)


def loaded_names(viewer, **fields):
    with page_socket(viewer, "http://127.0.0.1:{port}") as page:
        page.send(json.dumps({"type": "hello", "id": 1, "protocol": 1}))
        page.send(json.dumps({"type": "load", "id": 2, **fields}))
        while b'"type":"infrastructure"' not in (message := page.recv(PATIENCE)):
            pass
    return [record["name"] for record in json.loads(message[-SIZES.unpack_from(message)[1] :])]


def test_it_listens_on_loopback_only(viewer):
    tables = [path for path in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{viewer.port:04X}")]
    assert listening == [f"0100007F:{viewer.port:04X}"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_its_own_host_gets_a_page_that_may_load_nothing_from_elsewhere(viewer, host):
    response = get(viewer, Host=f"{host}:{viewer.port}")
    assert response.status == 200
    assert response.headers["Content-Security-Policy"].startswith("default-src 'self';")


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "other.example:{port}"),
        ("Host", "localhost.other.example:{port}"),
        ("Host", "127.0.0.1"),
        ("Origin", "http://other.example"),
        ("Origin", "null"),
    ],
)
def test_other_hosts_and_origins_get_no_page(viewer, header, value):
    assert get(viewer, **{header: value.format(port=viewer.port)}).status == 403


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("127.0.0.1", None),
        ("127.0.0.1", "null"),
        ("127.0.0.1", "http://other.example"),
        ("127.0.0.1", "http://127.0.0.1:1"),
        ("other.example", "http://other.example:{port}"),
    ],
)
def test_other_hosts_and_origins_get_no_socket(viewer, host, origin):
    with pytest.raises(InvalidStatus, match="403"):
        page_socket(viewer, origin, host)


@pytest.mark.parametrize("path", ["/../server.py", "/%2e%2e/server.py", "/scenery/line.scn"])
def test_only_the_page_is_served(viewer, path):
    assert get(viewer, path).status == 404


def test_a_page_can_load_only_the_viewed_scene(viewer):
    assert loaded_names(viewer, path="scenery/other.scn") == ["shown"]


@pytest.mark.parametrize("message", ['{"type": "bake", "id": 1, "path": "."}', "[]", "{", b"\xff"])
def test_any_other_request_closes_the_socket(viewer, message):
    with page_socket(viewer, "http://127.0.0.1:{port}") as page, pytest.raises(ConnectionClosed) as closed:
        page.send(message)
        page.recv(PATIENCE)
    assert closed.value.rcvd.code == CloseCode.POLICY_VIOLATION


def test_a_running_daemon_is_used(tmp_path):
    entry = write(tmp_path, FILES)
    with serving(tmp_path) as daemon, viewing(entry, "--socket", daemon.address) as viewer:
        assert loaded_names(viewer) == ["shown"]
        eventually(lambda: daemon.log("loaded"))


def test_a_missing_file_or_a_taken_port_ends_the_command(viewer, tmp_path):
    missing = command("view", "--no-browser", tmp_path / "gone.scn")
    assert (missing.returncode, missing.stdout) == (1, "")
    assert "gone.scn does not exist" in missing.stderr
    taken = command("view", "--no-browser", "--port", viewer.port, write(tmp_path, FILES))
    assert (taken.returncode, taken.stdout) == (1, "")
    assert f"cannot listen on 127.0.0.1:{viewer.port}" in taken.stderr
