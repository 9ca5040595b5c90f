"""The C client against a scripted socket, for timings and faults that a real daemon does not give at will."""

import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path

import msgpack
import pytest

from tests.support import PATIENCE, SIZES

LOAD = 2


def frame(type, body=b"", **fields):
    head = msgpack.packb({"type": type, "id": LOAD, **fields})
    body = body if isinstance(body, bytes) else msgpack.packb(body)
    return SIZES.pack(len(head), len(body)) + head + body


def records(*ids):
    return frame("infrastructure", [{"id": id} for id in ids])


def chunk(key, count=1, **layout):
    columns = {"position": {"type": "f4", "width": 3, "offset": 0, **layout}}
    return frame("chunk", bytes(32), key=key, kind="lines", origin=[0, 0, 0], count=count, columns=columns)


def update(records=(), chunks=()):
    return frame("update", {"records": records, "chunks": chunks}, generation=1, files=["a"], seconds=0.5)


PLAYABLE = frame("playable", start=[1, -2, 3.5])
FIRST_GENERATION = records("a", "b", "c") + PLAYABLE + chunk("k") + frame("complete", generation=0)


@pytest.fixture
def listener():
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(PATIENCE)
        listener.bind(str(Path(folder, "loaderd.sock")))
        listener.listen(0)
        yield listener


@pytest.fixture
def game(listener, mirror):
    return mirror("a.scn", socket=listener.getsockname(), follow=True)


@pytest.fixture
def peer(listener, game):
    with listener.accept()[0] as peer:
        peer.settimeout(PATIENCE)
        yield peer


def test_a_full_backlog_does_not_block(listener, mirror):
    with ExitStack() as others:
        waiting = 0
        while True:
            other = others.enter_context(
                socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
            )
            if other.connect_ex(listener.getsockname()):
                break
            waiting += 1
        game = mirror("a.scn", socket=listener.getsockname())
        assert (game.poll(), game.state) == ([], "loading")
        for _ in range(waiting):
            listener.accept()[0].close()
    game.poll()
    with listener.accept()[0] as peer:
        peer.sendall(FIRST_GENERATION)
        assert list(game.until("done").records) == ["a", "b", "c"]


def test_a_daemon_that_reads_nothing_does_not_block_and_gets_the_latest_focus(game, peer):
    for x in range(1500):
        game.focus(x, 0, 0)
        game.poll()
    received = b""
    while not received.endswith(msgpack.packb([1499.0, 0.0, 0.0])):
        received += peer.recv(1 << 20)
        game.poll()
    assert received.count(b"focus") < 1500


def test_frames_may_arrive_byte_by_byte(game, peer):
    for byte in FIRST_GENERATION:
        assert game.generation is None
        peer.sendall(bytes([byte]))
        game.poll()
    assert (game.state, list(game.records), list(game.chunks)) == ("following", ["a", "b", "c"], ["k"])
    assert game.events("playable") == [[[1, -2, 3.5]]]


def test_the_budget_decides_how_much_a_poll_takes(game, peer):
    peer.sendall(records("a") + PLAYABLE + b"".join(chunk(str(key)) for key in range(10)))
    assert [event[0] for event in game.poll()] == ["record", "playable"]
    assert [len(game.poll(0)), len(game.poll(0)), len(game.poll())] == [1, 1, 8]


def test_an_update_in_several_frames_is_applied_at_once_at_its_complete(game, peer):
    peer.sendall(FIRST_GENERATION)
    game.until("following")
    peer.sendall(update(["a"]) + update(["b"], ["k"]) + records("d") + chunk("m"))
    assert game.poll() == []
    peer.sendall(frame("complete", generation=1))
    names = "update remove_record remove_record remove_chunk record chunk complete"
    assert [event[0] for event in game.poll(0)] == names.split()
    assert (list(game.records), list(game.chunks)) == (["c", "d"], ["m"])


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (b"", "disconnected"),
        (chunk("m")[:-1], "disconnected"),
        (frame("infrastructure", b"\x92\x01") + frame("complete", generation=1), "bad_frame"),
        (frame("diagnostics", b""), "bad_frame"),
        (frame("update", [1]), "bad_frame"),
        (SIZES.pack(1, 0) + b"\xc1", "bad_frame"),
        (SIZES.pack(0, 0), "bad_frame"),
        (SIZES.pack(1, (4 << 20) + 1), "bad_frame"),
        (b"\xff" * 8, "bad_frame"),
        (frame("error", id=None, code="limit", message="too many"), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_a_broken_update_is_not_applied_at_all(game, peer, ending, code):
    peer.sendall(FIRST_GENERATION + update(["a"]) + records("d") + ending)
    peer.shutdown(socket.SHUT_WR)
    game.until("following").until("failed")
    assert (game.error[0], list(game.records), game.generation) == (code, ["a", "b", "c"], 0)
    assert (game.poll(), game.state) == ([], "failed")


def test_unknown_types_and_other_requests_are_ignored(game, peer):
    peer.sendall(frame("novelty", b"\xc1") + frame("complete", id=9, generation=7) + FIRST_GENERATION)
    assert game.until("following").events("complete") == [[0]]


@pytest.mark.parametrize(
    "layout", [{"count": 3}, {"count": 2**62}, {"offset": 32}, {"offset": 4}, {"width": 0}, {"type": "f8"}]
)
def test_a_column_that_does_not_fit_its_body_is_absent(game, peer, layout):
    peer.sendall(chunk("k", **layout))
    assert game.poll()[0][-1] == {"position": []}


def test_the_default_socket_is_in_the_runtime_folder(listener, mirror, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(Path(listener.getsockname()).parent))
    game = mirror("a.scn")
    with listener.accept()[0] as peer:
        peer.sendall(FIRST_GENERATION)
        assert game.until("done").generation == 0


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), ("x" * 200, "1 to 107 bytes")])
def test_no_daemon(listener, mirror, name, cause):
    game = mirror("a.scn", socket=Path(listener.getsockname()).with_name(name)).until("failed")
    assert game.error[0] == "no_daemon" and cause in game.error[1]


@pytest.mark.parametrize("pieces", [[(0, 11)], [(4, 6)], [(0, 6), (0, 4)], [(0, 6), (6, 6)]])
def test_frames_of_an_asset_that_do_not_fit_together_fail_the_client(game, peer, pieces):
    game.command("assets", 0, 0)
    peer.sendall(b"".join(frame("asset", bytes(size), id=4, size=10, offset=at) for at, size in pieces))
    assert game.until("failed").error[0] == "bad_frame"
    assert not game.events("asset")
