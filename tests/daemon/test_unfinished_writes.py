"""No follower gets half a file, and none waits for a file that is not its own."""

import asyncio
import os
import time
from contextlib import contextmanager

import pytest

from loaderd.daemon import hints
from loaderd.daemon.hints import HintBus
from loaderd.system.events import FileEvents
from loaderd.system.hints import Event
from tests.support import cell, save, serving, write

PIECES = ["".join(cell(f"c{piece}_{number}") for number in range(100)) for piece in range(5)]
WHOLE = "".join(PIECES)


@contextmanager
def following(root, files, *flags):
    """Yield the last file, and a function that reads a generation and counts the scene's records."""
    entry = write(root, {"scenery/main.scn": "include yard.scm end", **files})
    with serving(root, "--workers", 1, *flags) as daemon, daemon.connect() as wire:
        daemon.wait_until_idle()
        scene = wire.load(entry, follow=True)
        yield entry.with_name("yard.scm"), lambda: len(wire.advance(scene).records)


@pytest.mark.parametrize("files", [{"scenery/yard.scm": WHOLE}, {}], ids=["old", "new"])
def test_a_file_is_not_sent_while_it_is_open(tmp_path, files):
    with following(tmp_path, files) as (yard, advance):
        with yard.open("w") as file:
            for piece, pause in zip(PIECES, (0.03, 0.1, 1.6, 0, 0), strict=True):
                file.write(piece)
                file.flush()
                os.fchmod(file.fileno(), 0o644)
                time.sleep(pause)
            file.write(cell("last"))
        assert advance() == 501


@pytest.mark.parametrize("flags", [[], ["--poll"]], ids=["events", "poll"])
def test_a_file_that_is_opened_for_each_piece_is_sent_whole(tmp_path, flags):
    with following(tmp_path, {"scenery/yard.scm": WHOLE}, *flags) as (yard, advance):
        for piece, mode in zip([*PIECES, cell("last")], "waaaaa", strict=True):
            with yard.open(mode) as file:
                file.write(piece)
            time.sleep(0.1)
        assert advance() == 501
        yard.write_text(PIECES[0])
        assert advance() == 100


def test_an_open_log_holds_up_no_follower(tmp_path):
    with following(tmp_path, {}) as (yard, advance), (tmp_path / "log.txt").open("wb", 0) as log:
        log.write(b"started\n")
        since = time.monotonic()
        save(yard, WHOLE)
        assert advance() == 500
        assert time.monotonic() - since < hints.LONGEST_WRITE / 2


def test_a_subscriber_is_woken_only_by_its_own_paths_or_by_none():
    async def wakes(published):
        changes = HintBus()
        with changes.subscribe(lambda path: path == "/mine") as subscription:
            changes.publish(published)
            waiting = asyncio.create_task(subscription.wait(None))
            await asyncio.sleep(0)  # Any waiting at all leaves it unfinished.
            return waiting.done()

    others = [(f"/other{number}", event) for number in range(20) for event in Event]
    assert not asyncio.run(wakes(others))
    assert asyncio.run(wakes([]))
    assert asyncio.run(wakes([*others, ("/log", Event.WRITING), ("/mine", Event.CLOSED)]))
    assert not asyncio.run(wakes([("/mine", Event.WRITING)]))
    assert asyncio.run(wakes([("/mine", Event.WRITING), ("/mine", Event.REPLACED)]))


def test_a_writer_that_never_closes_is_waited_for_once(monkeypatch):
    async def waits():
        changes = HintBus()
        with changes.subscribe(lambda path: True) as subscription:
            for _ in range(2):
                changes.publish([("/open", Event.WRITING)])
                yield await subscription.wait(None)

    async def main():
        return [waited async for waited in waits()]

    monkeypatch.setattr(hints, "LONGEST_WRITE", 0.5)
    assert asyncio.run(main()) == [True, False]


@pytest.mark.parametrize("make", [os.link, os.symlink, os.rename])
def test_a_link_or_a_rename_is_no_unfinished_write(tmp_path, make):
    source = write(tmp_path, {"a": "text"})
    events = FileEvents([str(tmp_path)])
    events.watch(str(tmp_path))
    make(source, tmp_path / "b")
    for batch in events:
        events.stop()
        assert (str(tmp_path / "b"), Event.REPLACED) in batch
