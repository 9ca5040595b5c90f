"""Trains of both games, as a client of a real daemon gets them."""

import subprocess
import sys

import pytest

from loaderd.client import BlockingClient
from loaderd.track import TrackGraph, Train
from tests.msts.installation import ACT, CON, HEADER, SECTIONS, TDB, VALE, VAN, consist
from tests.support import REPOSITORY, eventually, save, serving, write

SCENE, FIZ = "scenery/main.scn", "dynamic/demo/van.fiz"
FILES = {name: HEADER + text for name, text in VALE.items()} | {
    SCENE: """
node -1 0 a track normal 1 1.435 0.2 20 20 0 flat unvis 0 0 0 0 0 0 0 0 0 0 0 0 100 0 0 endtrack
node -1 0 b track normal 1 1.435 0.2 20 20 0 flat unvis 60 0 180 0 0 0 0 0 0 0 0 0 100 0 0 endtrack
FirstInit
trainset none a 50 0
node -1 0 one dynamic demo skin van 0 nobody 3 0 enddynamic
node -1 0 two dynamic demo skin van -1 nobody 0 0 enddynamic
endtrainset
""",
    FIZ: "Dimensions: L=10\nWheels: Bd=6\n",
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("game")
    write(folder, FILES)
    with serving(folder) as daemon:
        yield folder, daemon


def lengths(scene):
    return sorted(record["length"] or 0 for record in scene.records.values() if record["kind"] == "dynamic")


@pytest.mark.parametrize(
    ("entry", "last", "short"),
    [
        (SCENE, "   4 s  track:b  at (60.00, 0.18, 180.00)  heading 37", "10.00"),
        (ACT, "   9 s  track:4  at (0.00, 0.00, -400.00)  heading 180", "10.00"),
    ],
)
def test_the_example_drives_a_train_to_the_end_of_the_line(served, entry, last, short):
    command = [
        sys.executable,
        REPOSITORY / "examples/drive.py",
        entry,
        "--speed=40",
        "--socket",
        served[1].address,
    ]
    lines = subprocess.run(
        command, capture_output=True, text=True, check=True, timeout=30
    ).stdout.splitlines()
    assert lines[0] == "2 vehicles, 20.0 m"
    assert lines[-2:] == [last, f"the track ends, {short} m short"]


def test_an_update_says_which_record_replaces_which(served):
    folder, daemon = served
    text = FILES[SCENE].replace("0 b track", "0 none track")
    entry, updates = write(folder, {"scenery/other.scn": text}), []
    with BlockingClient(daemon.address) as client:
        load = client.load(entry, follow=True, on_update=updates.append)
        eventually(lambda: client.poll(0.1, wait=True) or load.generation == 0)
        graph = TrackGraph.from_records(load.records.values())
        train = Train.from_records(graph, [load.records["dynamic:one"]])
        train.move(100)
        (old,), place = train.occupied, train.front.position
        save(entry, text.replace("60 0 180", "120 0 260"))
        eventually(lambda: client.poll(0.1, wait=True) or updates)
    graph.apply(updates[0])
    assert updates[0].replaced == {old: train.front.track}
    assert train.front.position == pytest.approx(place)


def test_the_code_in_the_manual_runs(served):
    code = (REPOSITORY / "docs/tracks.md").read_text().split("```python")[1].split("```")[0]
    names = {"records": served[1].load(SCENE).records}
    exec(code, names)
    assert names["scout"].position == pytest.approx((0, 0.18, 65))


@pytest.mark.parametrize(
    ("entry", "file", "text", "expected"),
    [
        (SCENE, FIZ, "Dimensions: L=12", [12, 12]),
        (ACT, VAN, FILES[VAN].replace("10m", "12m"), [12, 12]),
        (ACT, CON, HEADER + consist("van", "ghost", "van"), [0, 10, 10]),
        (ACT, SECTIONS, FILES[SECTIONS].replace("1.5 200", "1.5 200.2"), [10, 10]),
        (ACT, TDB, FILES[TDB].replace("00 0 0 0 0 0", "00 0 0 0 0.3 0"), [10, 10]),
    ],
    ids=["fiz", "wagon", "consist", "tsection", "tdb"],
)
def test_a_follower_gets_an_edit_and_its_undoing(served, entry, file, text, expected):
    folder, daemon = served
    with daemon.connect() as wire:
        scene = wire.load(entry, seed=1, follow=True)
        before = dict(scene.records)
        save(folder / file, text)
        assert lengths(wire.advance(scene)) == expected
        assert scene.records != before
        assert scene == daemon.load(entry, seed=1)
        save(folder / file, FILES[file])
        assert wire.advance(scene).records == before
