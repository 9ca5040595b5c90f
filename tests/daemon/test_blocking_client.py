import time

import pytest

from loaderd.client import BlockingClient, DaemonError
from tests.support import PATIENCE, cell, model, save, serving, write

SCENERY = "".join(cell(f"c{n}") for n in range(2000)) + "".join(model(1000 * tile) for tile in range(9))


@pytest.fixture
def entry(tmp_path):
    return write(tmp_path, {"scenery/main.scn": SCENERY})


@pytest.fixture
def daemon(entry, tmp_path):
    with serving(tmp_path, "--workers", 1) as daemon:
        yield daemon


@pytest.fixture
def client(daemon):
    with BlockingClient(daemon.address) as client:
        yield client


def poll_until(client, reached):
    deadline = time.monotonic() + PATIENCE
    while not reached():
        assert time.monotonic() < deadline
        client.poll(0.05, wait=True)


def test_it_holds_what_a_plain_client_gets_and_follows_edits(daemon, client, entry):
    chunks, updates = [], []
    load = client.load(entry, seed=1, follow=True, on_chunk=chunks.append, on_update=updates.append)
    poll_until(client, lambda: load.start)
    assert (load.records, chunks, client.roots) == (daemon.load(entry).records, [], [str(entry.parents[1])])
    poll_until(client, lambda: load.generation == 0)
    assert chunks == list(load.chunks.values()) and len(chunks) == 9

    load.focus((8000, 0, 0))
    client.poll(0)
    daemon.status()
    save(entry, cell("b") + model(1) + model(8001))
    poll_until(client, lambda: updates)
    assert (list(load.records), len(chunks)) == (["memcell:b"], 9)
    assert [chunk.origin[0] for chunk in updates[0].chunks] == [8500, 500]


def test_a_poll_without_a_budget_takes_one_small_step(client, entry):
    load, steps = client.load(entry), []
    while load.generation is None:
        before = len(load.records), len(load.chunks)
        client.poll(0)
        steps.append((len(load.records) - before[0], len(load.chunks) - before[1]))
    records, chunks = zip(*steps, strict=True)
    assert (sum(records), sum(chunks), max(chunks)) == (2000, 9, 1) and max(records) < 1000


def test_a_refused_or_cancelled_load_leaves_the_others_running(client, entry):
    client.load("absent.scn")
    cancelled = client.load(entry, follow=True)
    cancelled.cancel()
    load = client.load(entry)
    with pytest.raises(DaemonError, match="absent"):
        poll_until(client, lambda: False)
    poll_until(client, lambda: load.generation == 0)
    assert (len(load.records), cancelled.records) == (2000, {})


def test_a_daemon_that_stops_is_an_error_and_the_scene_stays(daemon, client, entry):
    load = client.load(entry, follow=True)
    poll_until(client, lambda: load.generation == 0)
    daemon.process.terminate()
    with pytest.raises(DaemonError) as lost:
        poll_until(client, lambda: False)
    assert (lost.value.code, len(load.chunks)) == ("disconnected", 9)


def test_a_resumed_load_gets_what_it_missed_as_one_update(daemon, client, entry):
    updates = []
    save(entry, SCENERY + cell("none", "old", x=5))
    load = client.load(entry, follow=True, on_update=updates.append)
    poll_until(client, lambda: load.generation == 0)
    before = set(load.records)
    client.close()
    save(entry, SCENERY.replace(model(8000), model(1001)) + cell("none", "new", x=5))
    with BlockingClient(daemon.address) as again:
        again.resume(load)
        poll_until(again, lambda: updates)
    (update,), fresh = updates, daemon.load(entry)
    assert (load.records, set(load.chunks)) == (fresh.records, set(fresh.chunks))
    assert update.replaced == {min(before - set(load.records)): update.records[0]["id"]}
    assert (len(update.records), len(update.removed_chunks), len(update.chunks)) == (1, 1, 1)


def test_an_anchor_leads_to_the_row_of_the_model_that_has_the_name(client, entry):
    models = model(1) + model(7.3, name="lamp") + model(9.1) + model(9.1, mesh="last.t3d", name="lamp")
    save(entry, models + "event on lights 0 lamp 1 endevent")
    load = client.load(entry)
    poll_until(client, lambda: load.start)
    assert load.row_of(load.records["anchor:lamp"]) is None
    poll_until(client, lambda: load.generation == 0)
    chunk, row = load.row_of(load.records["anchor:lamp"])
    assert chunk.head["meshes"][chunk.column("mesh")[row]] == "last.t3d"


def test_a_missing_daemon_is_named_by_its_socket(tmp_path):
    with pytest.raises(FileNotFoundError, match="nobody"):
        BlockingClient(tmp_path / "nobody")
