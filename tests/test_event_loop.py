"""The event loop only moves frames."""

import asyncio
import sys
import threading

import uvloop

from loaderd.client import connect
from loaderd.daemon.config import Config
from loaderd.daemon.main import listen
from loaderd.daemon.server import Daemon
from loaderd.loading.workers import Worker
from tests.support import PATIENCE, cell, model, save, write

BLOCKING = (
    "loaderd.formats.maszyna",
    "loaderd.twins.disk",
    "loaderd.system.posix.files",
    "loaderd.loading.paths",
)


def test_no_scene_is_read_or_linked_on_the_event_loop(tmp_path):
    entry = write(tmp_path, {"scenery/main.scn": cell("a") + model()})
    calls = set()

    def note(frame, event, argument):
        if event == "call" and frame.f_globals.get("__name__", "").startswith(BLOCKING):
            calls.add((threading.current_thread() is threading.main_thread(), frame.f_code.co_qualname))

    async def load_edit_and_locate():
        config = Config(roots=(str(tmp_path),), socket=str(tmp_path / "socket"))
        with listen(config) as listener:
            async with Daemon(config, Worker).serving(listener), connect(tmp_path / "socket") as client:
                sys.setprofile(note)
                load = await client.load(entry, follow=True)
                await load.complete()
                save(entry, cell("b") + model())
                await anext(load.updates())
                await load.locate(record="memcell:b")
                await client.bake("scenery")
                sys.setprofile(None)

    threading.setprofile(note)
    try:
        uvloop.run(asyncio.wait_for(load_edit_and_locate(), PATIENCE))
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    assert {name for on_loop, name in calls if not on_loop} >= {"Finder.find", "compile_scenery", "resolve"}
    assert {name for on_loop, name in calls if on_loop} == {"Finder.concerns"}  # It only looks in a set.
