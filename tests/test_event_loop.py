"""The event loop only moves frames: it reads no file, waits for no thread and builds no scene.

A profile function notes every call that the loop's thread makes. It does not see into Cython or uvloop.
"""

import asyncio
import io
import os
import shutil
import sys
import threading
import time
from contextlib import contextmanager
from traceback import walk_stack

import pytest
import uvloop
import websockets

from loaderd.client import DaemonError, Delivered, connect
from loaderd.daemon.config import Config
from loaderd.daemon.logs import configure_logs
from loaderd.daemon.main import listen
from loaderd.daemon.server import Daemon
from loaderd.loading.workers import Worker
from loaderd.viewer import server as viewer
from loaderd.viewer.bridge import Subject
from tests.support import PATIENCE, REPOSITORY, cell, model

PACKAGE = REPOSITORY / "loaderd"

# These modules are written for the event loop. Of any other, it may call only the functions in `QUICK`.
LOOP_MODULES = {
    "daemon.assets",
    "daemon.channel",
    "daemon.connection",
    "daemon.following",
    "daemon.hints",
    "daemon.linking",
    "daemon.logs",
    "daemon.server",
    "daemon.streaming",
    "delivery.view",
    "protocol.decoder",
    "protocol.frames",
    "protocol.requests",
    "system.posix.loops",
    "system.posix.serving",
    "viewer.bridge",
    "viewer.server",
}

# Each of these only looks up or packs what is in memory.
QUICK = {
    "daemon.watcher": {"Watcher.reliable"},
    "delivery.area": {"FocusArea.__init__", "FocusArea.has_moved", "FocusArea.is_unfiltered"},
    "delivery.request": {"AssetRequest.__init__", "AssetRequest.concerns", "AssetRequest.finish_round"},
    "formats": {"format_of"},
    "formats.interface": {"Request.queue"},
    "loading.baking": {"Tally.add", "Tally.as_map"},
    "loading.engine": {"Engine.kept", "format_for"},
    "loading.fetching": {"Fetcher.progress"},
    "loading.paths": {"Finder.concerns"},
    "loading.scenes": {"Difference.__bool__", "Scene.diagnostics", "Scene.is_complete", "Scene.visuals"},
    "loading.snapshot": {"Snapshot.finder"},
    "loading.scheduler": {"Scheduler.compiling", "Scheduler.queued"},
    "scene.diagnostics": {"quoted"},
    "scene.errors": {"path_text", "LoadError.__init__"},
    "scene.packed": {"PackedRecords.__len__", "PackedRecords.bodies", "as_arrays"},
    "twins.store": {"Outcome.failure"},
}

# Nothing on the loop may call these, whichever module it is in.
BLOCKING_BUILTINS = {
    *(io.open, io.open_code, os.open, os.stat, os.lstat, os.access, os.readlink, os.scandir, os.listdir),
    *(os.read, os.pread, os.write, os.fsync, os.mkdir, os.unlink, os.replace, os.waitpid, time.sleep),
}
BLOCKING_FUNCTIONS = {threading.Condition.wait.__code__, threading.Thread.join.__code__}


@contextmanager
def watching_this_thread():
    """Yield two sets that fill up: the functions of loaderd that are called, and the calls that block."""
    called, blocking = set(), set()

    def note(frame, event, builtin):
        if event == "call" and (name := name_of(frame)):
            called.add(name)
        if event == "c_call" and builtin.__module__ in ("posix", "io", "_io", "time"):
            if builtin in BLOCKING_BUILTINS:
                blocking.add((builtin.__name__, caller_of(frame)))
        elif event == "call" and frame.f_code in BLOCKING_FUNCTIONS and not starts_a_thread(frame):
            blocking.add((frame.f_code.co_qualname, caller_of(frame)))

    sys.setprofile(note)
    try:
        yield called, blocking
    finally:
        sys.setprofile(None)


def name_of(frame):
    """Return the module and the function, if they are loaderd's. A nested function counts as its parent."""
    package, _, module = frame.f_globals.get("__name__", "").partition(".")
    if package != "loaderd" or frame.f_code.co_filename == "<string>":  # A dataclass generates such code.
        return None
    return module, frame.f_code.co_qualname.partition(".<locals>")[0]


def caller_of(frame):
    """Return the innermost function of loaderd on the stack."""
    return next(filter(None, (name_of(each) for each, _ in walk_stack(frame))), None)


def starts_a_thread(frame):
    """A thread pool waits for a new thread to begin, which takes no time."""
    return any(each.f_code.co_name == "_adjust_thread_count" for each, _ in walk_stack(frame))


async def make_every_request(socket, entry, edit, **options):
    async with connect(socket) as client:
        load = await client.load(entry, follow=True, **options)
        await load.complete()
        async for arrival in load.follow_assets():
            if isinstance(arrival, Delivered):
                break
        entry.write_bytes(edit(entry.read_bytes()))
        await anext(load.updates())
        await load.locate(record=next(iter(load.records)))
        if "radius" in options:
            await load.focus([50_000, 0, 0])
            await anext(load.updates())
        await client.bake(entry)
        await client.status()
        await load.cancel()
        with pytest.raises(DaemonError):
            await client.load("missing.scn")


async def use_every_format(socket, root):
    scenery, truck = root / "scenery/brzezina.scn", root / "trucks/pickup.truck"
    activity = next(root.rglob("*.act"))
    near = {"radius": 200, "generated": True}
    await make_every_request(socket, scenery, lambda text: text + (cell("a") + model()).encode())
    await make_every_request(socket, scenery, lambda text: text + cell("b").encode(), **near)
    await make_every_request(socket, truck, lambda text: b"Another " + text)
    await make_every_request(socket, activity, lambda text: text.replace(b"Time ( ", b"Time ( 0 "), **near)


async def use_the_preview(url):
    address, origin = url.replace("http", "ws") + "socket", url.rstrip("/")
    async with websockets.connect(address, origin=origin, max_size=None, proxy=None) as page:
        await page.send('{"type": "hello", "id": 1, "protocol": 1}')
        await page.send('{"type": "load", "id": 2}')
        while b'"type":"complete"' not in await page.recv():
            pass


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """Run a daemon and a preview in this thread and their clients in another. Return this thread's calls."""
    root = shutil.copytree(REPOSITORY / "examples", tmp_path_factory.mktemp("loop") / "root")
    socket, scenery = root.with_name("socket"), "scenery/brzezina.scn"
    config = Config(roots=(str(root),), socket=str(socket), preload=(scenery,), ready=True)

    def run_clients(url):
        asyncio.run(asyncio.wait_for(use_every_format(socket, root), 4 * PATIENCE))
        asyncio.run(asyncio.wait_for(use_the_preview(url), PATIENCE))

    async def serve():
        configure_logs(config)
        with listen(config) as listener:
            preview = await viewer.listen(Subject(socket, scenery, 1, {}), 0)
            async with preview, Daemon(config, Worker).serving(listener):
                with watching_this_thread() as calls:
                    await asyncio.to_thread(run_clients, viewer.url_of(preview))
                return calls

    return uvloop.run(serve())


def test_no_scene_is_read_or_linked_on_the_event_loop(calls):
    called, _ = calls
    others = [(module, function) for module, function in sorted(called) if module not in LOOP_MODULES]
    assert [(module, function) for module, function in others if function not in QUICK.get(module, ())] == []


def test_nothing_on_the_event_loop_touches_the_disk_or_waits(calls):
    _, blocking = calls
    assert blocking == set()


def test_every_module_that_is_written_for_the_event_loop_runs_under_the_guard(calls):
    called, _ = calls
    assert {module for module, _ in called} >= LOOP_MODULES
    files = [path for name in ("daemon", "delivery", "viewer") for path in (PACKAGE / name).glob("*.py")]
    with_coroutines = {f"{path.parent.name}.{path.stem}" for path in files if "async def" in path.read_text()}
    assert with_coroutines - LOOP_MODULES == {"daemon.config", "daemon.main"}  # They start the daemon.
