"""Clients that misbehave hold up nobody, and cost little memory."""

import random
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from select import select

import msgpack
import pytest

from loaderd.daemon.connection import MAX_RUNNING_REQUESTS
from tests.support import SIZES, Refused, Scene, eventually, run, serving

MIB = 1 << 20


@pytest.fixture
def large(world):
    """A scene that is far larger than a socket's buffer."""
    vertex = "{} 0 {} 0 1 0 0 0"
    triangle = " end ".join(vertex.format(*corner) for corner in ((0, 0), (0, 1), (1, 0)))
    ground = f"node -1 0 none triangles grass {' end '.join([triangle] * 500)} endtri\n"
    return world.write({"large.scn": "include ground.inc end\n" * 100, "ground.inc": ground})


def serve(world, **settings):
    env = {f"LOADERD_{key.upper()}": str(value) for key, value in settings.items()}
    return serving(world.root, "--no-watch", "--workers", 1, env=env)


def memory_of(daemon):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text())[1]) << 10


def descriptors_of(daemon):
    return len(list(Path(f"/proc/{daemon.process.pid}/fd").iterdir()))


def wait_until_alone(daemon):
    eventually(lambda: daemon.status()["clients"] == 1, "the other clients to be dropped")


def test_200_clients_that_stall_hold_up_nobody_and_share_one_scene(world, large):
    with serve(world) as daemon, ExitStack() as stack:
        expected = daemon.load(large)
        size = sum(len(body) for _, body in expected.chunks.values())
        assert size > 4 * MIB
        memory, descriptors = memory_of(daemon), descriptors_of(daemon)
        with ThreadPoolExecutor(50) as pool:
            clients = [stack.enter_context(each) for each in pool.map(lambda _: daemon.connect(), range(200))]
        for client in clients:
            client.send("load", path=str(large))
        for client in clients:
            while client.receive()[0]["type"] != "playable":
                pass
        world.assert_unharmed(daemon)
        assert daemon.load(large) == expected
        assert memory_of(daemon) - memory < 10 * size
        assert clients[0].advance(Scene()).chunks == expected.chunks
        stack.close()
        eventually(lambda: descriptors_of(daemon) <= descriptors, "the sockets to be closed")


def test_a_client_that_asks_without_ever_reading_is_no_longer_listened_to(world):
    head = msgpack.packb({"type": "status", "id": 1, "padding": "x" * 4000})
    unsent = memoryview((SIZES.pack(len(head), 0) + head) * 10_000)
    with serve(world) as daemon, daemon.connect() as client, daemon.connect() as witness:
        memory = memory_of(daemon)

        def is_listened_to():
            """Clients take turns, so a daemon that still reads makes room while it answers the witness."""
            for _ in range(500):
                if select([], [client.socket], [], 0)[1]:
                    return True
                witness.ask("status")
            return False

        while is_listened_to():
            unsent = unsent[client.socket.send(unsent) :]
            assert unsent, "the daemon has read every request"
        assert memory_of(daemon) - memory < 20 * MIB
        world.assert_unharmed(daemon)


def test_a_stalled_client_is_dropped_and_a_quiet_or_slow_one_is_not(world, large):
    with serve(world, client_timeout=1) as daemon, ExitStack() as stack:
        expected = daemon.load(large)
        stack.enter_context(daemon.connect(hello=False))
        within_frame, not_reading, quiet, slow = (stack.enter_context(daemon.connect()) for _ in range(4))
        within_frame.socket.sendall(SIZES.pack(100, 0) + b"\x81")
        not_reading.send("load", path=str(large))
        slow.send("load", path=str(large))
        scene = Scene()
        while not scene.frames or scene.frames[-1][0]["type"] != "complete":
            scene.take(*slow.receive())
            time.sleep(0.15 * (scene.frames[-1][0]["type"] == "chunk"))
        assert scene.chunks == expected.chunks
        eventually(lambda: quiet.ask("status")["clients"] == 2, "three clients to be dropped")
        assert eventually(lambda: daemon.log("dropped a client"))[0]["cause"] == "it read nothing for 1 s"


def test_clients_that_vanish_or_send_rubbish_leave_nothing_behind(world, large):
    chance = random.Random(1)
    head = msgpack.packb({"type": "load", "id": 9, "path": str(large), "follow": True})
    request = SIZES.pack(len(head), 0) + head
    noise = [chance.randbytes(chance.randrange(1, 200)) for _ in range(100)]
    cut = [request[:end] for end in range(len(request) + 1)]
    with serve(world) as daemon:
        daemon.load(large)
        descriptors = descriptors_of(daemon)
        for data in [*cut, *noise, *(SIZES.pack(len(each), 0) + each for each in noise)]:
            with daemon.connect() as client:
                client.socket.sendall(data)
        for _ in range(20):
            with daemon.connect() as client:
                client.socket.sendall(request)
                client.read(chance.randrange(MIB))
        wait_until_alone(daemon)
        eventually(lambda: descriptors_of(daemon) <= descriptors, "the sockets to be closed")
        assert (daemon.status()["followers"], daemon.log("a request failed")) == (0, [])
        world.assert_unharmed(daemon)


def test_a_bad_head_costs_one_request_and_an_oversized_frame_the_connection(world):
    with serve(world) as daemon:
        with daemon.connect() as client:
            for head in (b"", b"\xc1", b"\x91" * 65_536, b"\xdd\xff\xff\xff\xff", b"\x81\x01\x01"):
                client.socket.sendall(SIZES.pack(len(head), 0) + head)
                with pytest.raises(Refused, match="bad_request"):
                    client.receive()
            for fields in ({"path": "a" * 4097}, {"path": "a.scn", "position": [0, float("nan"), 0]}):
                with pytest.raises(Refused, match="bad_request"):
                    client.ask("load", **fields)
            assert client.ask("status")["clients"] == 1
        for sizes, words in (
            ((65_537, 0), "limit: .* 65536"),
            ((2**32 - 1, 0), "limit"),
            ((1, 2**31), "no body"),
        ):
            with daemon.connect() as client:
                client.socket.sendall(SIZES.pack(*sizes))
                with pytest.raises(Refused, match=words):
                    client.receive()
                assert client.socket.recv(1) == b""


def test_a_client_that_has_finished_writing_still_gets_its_scene(world, large):
    with serve(world) as daemon, daemon.connect() as client:
        client.send("load", path=str(large))
        client.socket.shutdown(socket.SHUT_WR)
        assert client.advance(Scene()).rows("triangles") == 150_000


def test_connections_are_limited(world):
    with serve(world, max_clients=2) as daemon, daemon.connect() as first:
        eventually(lambda: first.ask("status")["clients"] == 1)
        with daemon.connect(), daemon.connect(hello=False) as third:
            with pytest.raises(Refused, match=r"limit: .* at most 2 clients"):
                third.receive()
            assert "at most 2 clients" in run("status", "--socket", daemon.address).stderr
        eventually(lambda: first.ask("status")["clients"] == 1)
        world.assert_unharmed(daemon)


def test_requests_are_limited(world):
    with serve(world) as daemon, daemon.connect() as client:
        for _ in range(MAX_RUNNING_REQUESTS):
            client.load(world.entry, follow=True, seed=1)
        with pytest.raises(Refused, match=r"limit: .* at most 64 requests"):
            client.load(world.entry)
        assert client.ask("cancel", load=2)["type"] == "cancelled"
        assert client.load(world.entry).names()
