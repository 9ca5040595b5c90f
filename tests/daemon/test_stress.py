"""Followers stay right, and cheap, while files move, workers die and other programs write."""

import os
import signal
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.msts import installation as vale
from tests.operations.world import injecting
from tests.support import LOADERD, cell, eventually, model, save, serving, write

TRUCK = "Cart\nglobals\n100, 0\nnodes\n0, 0, 0, 0\n1, 1, 0, 0\nbeams\n0, 1\nend\n"
COMMENTED = {  # the files, the entry file, the file to edit, a record in it, and a comment line
    "MaSzyna": (
        {"scenery/a.scn": "\n" + cell("a")},
        "scenery/a.scn",
        "scenery/a.scn",
        "memcell",
        "// note\n",
    ),
    "Open Rails": (
        {name: vale.HEADER + "\n" + text for name, text in vale.VALE.items()},
        vale.ACT,
        vale.TDB,
        "track",
        "comment ( note )\n",
    ),
    "Rigs of Rods": ({"a.truck": TRUCK}, "a.truck", "a.truck", "beam", "\n"),
}


@pytest.mark.parametrize("game", COMMENTED)
def test_locate_follows_a_save_that_changes_no_record(tmp_path, game):
    files, entry, edited, kind, comment = COMMENTED[game]
    write(tmp_path, files)
    with serving(tmp_path, "--workers", 1) as daemon, daemon.connect() as wire:
        scene = wire.load(entry, follow=True)
        id = next(id for id, record in scene.records.items() if record["kind"] == kind)
        asked = {"load": scene.frames[0][0]["id"], "generation": 0, "record": id}
        line = wire.ask("locate", **asked)["line"]
        save(tmp_path / edited, files[edited].replace("\n", "\n" + comment * 10, 1))
        eventually(lambda: wire.ask("locate", **asked)["line"] == line + 10)


def test_locate_follows_an_event_to_another_file(tmp_path):
    event = "event moved message 0 none hi endevent\n"
    entry = write(
        tmp_path / "scenery", {"a.scn": "include b.ctr end include c.ctr end", "b.ctr": event, "c.ctr": "\n"}
    )
    with serving(tmp_path, "--workers", 1) as daemon, daemon.connect() as wire:
        load = wire.load(entry, follow=True).frames[0][0]["id"]
        os.rename(entry.with_name("c.ctr"), entry.with_name("d.ctr"))
        os.rename(entry.with_name("b.ctr"), entry.with_name("c.ctr"))
        os.rename(entry.with_name("d.ctr"), entry.with_name("b.ctr"))
        eventually(lambda: Path(wire.ask("locate", load=load, record="event:moved")["file"]).name == "c.ctr")


def test_a_follower_recovers_when_workers_do(tmp_path):
    entry = write(tmp_path, {"scenery/a.scn": cell("old")})
    with serving(tmp_path, "--no-watch", "--workers", 1) as daemon, daemon.connect() as wire:
        scene, recovered = wire.load(entry, follow=True), threading.Event()

        def kill_workers():
            while not recovered.wait(0.002):
                with suppress(OSError):
                    for worker in daemon.workers():
                        os.kill(worker, signal.SIGKILL)

        (killer := threading.Thread(target=kill_workers)).start()
        try:
            save(entry, cell("new"))
            assert [each["code"] for each in wire.advance(scene).diagnostics] == ["internal"]
        finally:
            recovered.set()
            killer.join()
        assert wire.advance(scene).names() == ["new"]
        assert scene.diagnostics == []


def test_a_write_to_an_unrelated_file_has_no_follower_look_at_its_files(tmp_path):
    root, calls = tmp_path / "game", tmp_path / "calls"
    entry = write(
        root, {"scenery/a.scn": cell("a") + model(), "scenery/b.scn": cell("b"), "models/hut.t3d": ""}
    )
    tracer = [
        *injecting("none:error=EIO")[:4],
        "-o",
        calls,
        "-e",
        "trace=%%stat",
        "-P",
        root / "models/hut.t3d",
    ]
    with serving(root, "--workers", 1, launcher=[*tracer, *LOADERD]) as daemon:
        daemon.wait_until_idle()
        with daemon.connect() as wire, daemon.connect() as witness:
            wire.load(entry, follow=True)
            other, looks = witness.load("scenery/b.scn", follow=True), calls.read_text().count("hut.t3d")
            assert looks
            for number in range(40):
                write(root, {"log.txt": f"{number}\n"})
                save(root / "scenery/b.scn", cell(f"b{number}"))
                witness.advance(other)  # Its event came after that of the log.
            assert calls.read_text().count("hut.t3d") - looks < 20  # A few looks come with time alone.


def test_linking_in_the_background_puts_back_no_twin_that_was_deleted(tmp_path):
    entry = write(tmp_path, {"scenery/a.scn": cell("old")})
    with serving(tmp_path, "--workers", 1) as daemon:
        daemon.wait_until_idle()
        daemon.load(entry)
        entry.with_suffix(".scnb").unlink()
        save(entry, cell("new"))
        eventually(lambda: daemon.log("linked again"))
        daemon.wait_until_idle()
        assert os.listdir(entry.parent) == ["a.scn"]
        assert daemon.load(entry).names() == ["new"]
