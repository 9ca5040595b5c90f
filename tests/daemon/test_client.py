import asyncio
import itertools
import json
import signal
import socket
import subprocess
from contextlib import aclosing, suppress

import pytest

from loaderd.client import DaemonError, connect
from loaderd.protocol import frame
from tests.support import EXAMPLE, LOADERD, PATIENCE, cell, model, run, save, serving, write


@pytest.fixture
def entry(tmp_path):
    return write(tmp_path, {"scenery/main.scn": cell("a") + model(1001, 2) + model(1003, 4, "shed.t3d")})


@pytest.fixture
def daemon(entry, tmp_path):
    with serving(tmp_path) as daemon:
        yield daemon


def talk(daemon, conversation):
    async def main():
        async with asyncio.timeout(PATIENCE), connect(daemon.address) as client:
            await conversation(client)

    asyncio.run(main())


def test_columns_are_views_of_the_body(daemon, entry):
    async def conversation(client):
        load = await client.load(entry, seed=5)
        await load.playable()
        assert (load.seed, list(load.records)) == (5, ["memcell:a"])
        (chunk,) = [chunk async for chunk in load.stream()]
        assert chunk.column("position").obj is chunk.body
        assert (chunk.origin, chunk.column("position").tolist()) == (
            (1500, 0, 500),
            [[-499, 0, -498], [-497, 0, -496]],
        )
        assert [chunk.head["meshes"][index] for index in chunk.column("mesh")] == ["hut.t3d", "shed.t3d"]
        assert (await load.locate(chunk=chunk.key, index=1))["line"] == 3

    talk(daemon, conversation)


def test_a_refusal_is_raised_with_its_code(daemon):
    async def conversation(client):
        with pytest.raises(DaemonError, match="absent") as refused:
            await client.load("absent.scn")
        assert refused.value.code == "not_found"
        assert (await client.bake("scenery"))["failed"] == 0

    talk(daemon, conversation)


def test_requests_are_answered_while_another_task_waits_for_updates(daemon, entry):
    async def conversation(client):
        load = await client.load(entry, follow=True)
        updates = load.updates()
        waiting = asyncio.ensure_future(anext(updates))
        while load.generation is None:
            assert (await client.status())["followers"] == 1
        save(entry, cell("b"))
        update = await waiting
        assert (update.generation, update.files, update.removed_records) == (1, [str(entry)], ["memcell:a"])
        assert (list(load.records), load.chunks) == (["memcell:b"], {})
        await load.cancel()
        assert [update async for update in updates] == []

    talk(daemon, conversation)


def test_a_daemon_that_stops_is_an_error(daemon, entry):
    async def conversation(client):
        load = await client.load(entry, follow=True)
        await load.complete()
        daemon.process.terminate()
        with pytest.raises(DaemonError) as lost:
            await anext(load.updates())
        assert lost.value.code == "disconnected"

    talk(daemon, conversation)


async def impatiently(fetch):
    """Ask until there is an answer, with a timeout that mostly strikes first. Return it, and the timeouts."""
    for timeouts in itertools.count():
        with suppress(TimeoutError):
            return await asyncio.wait_for(fetch(), 0.0002), timeouts
    return None


def test_a_timeout_loses_no_chunk_and_no_update(daemon, tmp_path):
    entry = write(tmp_path, {"scenery/wide.scn": "".join(model(1000 * tile) for tile in range(40))})

    async def conversation(client):
        load = await client.load(entry, follow=True)
        stream, updates = load.stream(), load.updates()
        answers = [await impatiently(lambda: anext(stream)) for _ in range(40)]
        assert [chunk.key for chunk, _ in answers] == list(load.chunks) and answers[0][1] > 0
        assert await anext(stream, None) is None
        for generation, fetch in enumerate([lambda: anext(updates), lambda: anext(load.updates())], 1):
            save(entry, cell(f"c{generation}"))
            update, timeouts = await impatiently(fetch)
            assert (update.generation, list(load.records)) == (generation, [f"memcell:c{generation}"])
            assert timeouts > 0

    talk(daemon, conversation)


def test_a_stream_can_be_closed_like_a_generator(daemon, entry):
    async def conversation(client):
        load = await client.load(entry)
        async with aclosing(load.stream()) as stream:
            pass
        assert await anext(stream, None) is None
        assert (await anext(load.stream())).count == 2

    talk(daemon, conversation)


def command(*arguments):
    return subprocess.run([*LOADERD, *map(str, arguments)], capture_output=True, text=True, timeout=PATIENCE)


def test_load_starts_a_private_daemon_and_is_quiet_in_a_pipe(tmp_path):
    done = command("load", EXAMPLE, "--cache-dir", tmp_path)
    assert done.returncode == 0
    assert all(word in done.stdout for word in ("playable", "complete", "track", "models"))
    assert "\x1b" not in done.stdout + done.stderr
    assert "error" not in done.stderr


def test_load_uses_the_daemon_that_runs(daemon, entry):
    assert command("load", entry, "--socket", daemon.address, "--seed", 9).stdout.startswith(
        f"{entry}, seed 9\n"
    )
    status = json.loads(command("status", "--socket", daemon.address, "--json").stdout)
    assert [load["path"] for load in status["loads"]] == [str(entry)]


@pytest.mark.parametrize("name", ["load", "dump"])
def test_exit_statuses(name, tmp_path):
    absent = command(name, tmp_path / "absent.scn")
    assert (absent.returncode, absent.stderr) == (1, f"Error: {tmp_path}/absent.scn does not exist\n")
    assert command(name).returncode == 2
    assert command(name, write(tmp_path, {"scenery/faulty.scn": "wibble"})).returncode == 0


def test_load_follow_prints_a_line_for_each_update(entry):
    arguments = [*LOADERD, "load", str(entry), "--follow"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stdout if "models" in line and "chunk" not in line)
            save(entry, entry.read_text() + cell("b"))
            assert process.stdout.readline().startswith(
                f"update 1: {entry}: 1 record sent, 0 diagnostics, in "
            )
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_several_tasks_may_wait_on_one_load(daemon, tmp_path):
    entry = write(tmp_path, {"scenery/wide.scn": "".join(model(1000 * tile) for tile in range(7))})

    async def conversation(client):
        async def streamed():
            return [chunk.key async for chunk in load.stream()]

        load = await client.load(entry)
        keys, *_ = await asyncio.gather(streamed(), load.complete(), load.complete(), load.playable())
        assert keys == list(load.chunks) and len(keys) == 7

    talk(daemon, conversation)


def test_a_late_stream_yields_no_chunk_that_an_update_has_removed(daemon, entry):
    async def conversation(client):
        save(entry, model(0) + model(5000))
        load = await client.load(entry, follow=True)
        await load.complete()
        save(entry, model(0) + model(1))
        await anext(load.updates())
        assert [chunk.count async for chunk in load.stream()] == [2]

    talk(daemon, conversation)


def test_a_missing_daemon_is_named_by_its_socket(tmp_path):
    with pytest.raises(FileNotFoundError, match="nobody"):
        asyncio.run(connect(tmp_path / "nobody").__aenter__())


def test_load_says_when_the_named_daemon_is_not_there(entry, tmp_path):
    done = command("load", entry, "--socket", tmp_path / "nobody")
    assert done.returncode == 0
    assert done.stderr == f"warning: no daemon answers at {tmp_path}/nobody, so a private one is used\n"


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["dump", "scenery/main.scn", "--option", ""], 2, "'' is not KEY=VALUE"),
        (["dump", "scenery/main.scn", "--option", "=1"], 2, "'=1' is not KEY=VALUE"),
        (["dump", "scenery"], 1, "scenery is a folder"),
        (["bake", "notes.txt"], 0, "found no file that gets a twin"),
        (["truck", "format", "--write", "notes.txt"], 1, "does not have a truckfile's extension"),
        (["truck", "format", "--write", "scenery/main.scn"], 1, "does not have a truckfile's extension"),
    ],
)
def test_a_mistaken_call_gets_its_cause_and_changes_no_file(
    entry, tmp_path, monkeypatch, arguments, status, words
):
    files = {path: path.read_bytes() for path in (entry, write(tmp_path, {"notes.txt": "to do\n\n\nall\n"}))}
    monkeypatch.chdir(tmp_path)
    done = run(*arguments)
    assert done.exit_code == status and words in done.stderr
    assert {path: path.read_bytes() for path in files} == files


def test_a_full_disk_behind_the_output_is_an_error(entry):
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [*LOADERD, "dump", entry], stdout=full, stderr=subprocess.PIPE, timeout=PATIENCE
        )
    assert (done.returncode, done.stderr) == (1, b"Error: [Errno 28] No space left on device\n")


def test_a_load_that_is_interrupted_does_not_succeed(entry, tmp_path):
    """The test plays a daemon that greets, and then never answers the load."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := str(tmp_path / "slow"))
        listener.listen()
        listener.settimeout(PATIENCE)
        with subprocess.Popen([*LOADERD, "load", entry, "--socket", address]) as process:
            request = b""
            while not request:
                with listener.accept()[0] as peer:
                    peer.recv(4096)
                    peer.sendall(frame({"type": "hello", "id": 1, "version": "0", "roots": []}))
                    if request := peer.recv(4096):
                        process.send_signal(signal.SIGINT)
                        assert process.wait(PATIENCE) == 1
