"""Takes a scenery through the engine: a load, an edit, and a restart from the results stored before it."""

import tempfile
import zlib
from functools import cache
from pathlib import Path

import msgspec

from fuzz.bundles import unbundle
from fuzz.delivery import refusal
from loaderd.formats.interface import Request
from loaderd.loading.engine import Engine
from loaderd.loading.fetching import Workspace
from loaderd.loading.paths import Roots
from loaderd.loading.scenes import difference
from loaderd.loading.scheduler import Scheduler
from loaderd.loading.workers import Worker
from loaderd.twins.store import Store

CAP = 1 << 30


def edit(data):
    """The edit removes one line, which the input's checksum picks."""
    files = unbundle(data)
    with tempfile.TemporaryDirectory() as folder, refusal():
        root, cache_dir = Path(folder, "game").resolve(), Path(folder, "cache").resolve()
        paths = [root / name for name in files]
        if not paths or any(parent in paths for path in paths for parent in path.parents):
            return
        for path, content in zip(paths, files.values(), strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        request = Request(paths[0], seed=1)
        running, restarted, fresh = (_engine(root, cache_dir, cap) for cap in (CAP, CAP, 0))
        old = running.load(request)
        records, chunks, _ = _sent(old)
        stored = old.snapshot.storable(old.snapshot.outermost)
        running.workspace.results.write(stored, request.entry)

        _remove_a_line(paths, zlib.crc32(data))
        new = running.load(request)
        wanted = _sent(fresh.load(request))
        assert _sent(new) == wanted, "an edit gives another scene than a new load"
        assert _sent(restarted.load(request)) == wanted, "stored results give another scene"

        update = difference(old, new, infrastructure=True, visual=True)
        for held, removed in ((records, update.removed_records), (chunks, update.removed_chunks)):
            for key in removed:
                del held[key]
        records |= _records(update.records)
        chunks |= _chunks(update.chunks)
        assert (records, chunks) == wanted[:2], "an update leaves a follower with another scene"


def _engine(root, cache_dir, stored_cap):
    workspace = Workspace(Roots([root]), Store(cache_dir), _scheduler())
    workspace.results.use_folder(str(cache_dir), stored_cap)
    return Engine(workspace, CAP)


@cache
def _scheduler():
    return Scheduler(Worker, 1)


def _remove_a_line(paths, choice):
    choice, index = divmod(choice, len(paths))
    lines = paths[index].read_bytes().split(b"\n")
    del lines[choice % len(lines)]
    paths[index].write_bytes(b"\n".join(lines))


def _sent(scene):
    return _records(scene.records), _chunks(scene.visuals().chunks), scene.diagnostics(visual=True)


def _records(packed):
    """Read them from the bodies of frames, as a client does."""
    bodies = (msgspec.msgpack.decode(b"".join(pieces)) for pieces in packed.bodies())
    return {record["id"]: record for body in bodies for record in body}


def _chunks(chunks):
    return {chunk.key: (bytes(chunk.head), bytes(chunk.body)) for chunk in chunks}
