import asyncio
import json
import signal
import subprocess

import pytest

from loaderd.client import DaemonError, connect
from tests.support import EXAMPLE, LOADERD, PATIENCE, cell, model, save, serving, write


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
