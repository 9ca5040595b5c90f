"""A generated world to load and edit."""

import hashlib
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from statistics import median

from benchmarks.harness.daemon import Daemon, serving
from benchmarks.harness.outcomes import WrongResult, expect
from benchmarks.harness.scene import Scene
from benchmarks.harness.settings import Settings
from benchmarks.harness.stored import remove_stored_results
from benchmarks.harness.usage import wait_until_idle
from benchmarks.harness.verify import verify
from benchmarks.harness.wire import Generation
from benchmarks.worlds.store import generated

SOURCES = (".scn", ".scm", ".inc", ".ctr")
SEED = 7  # of every followed load
DELAY, EDITED_DELAY = 1.5, 9.5  # of the event that is edited while no daemon runs
EDITED_FILES = {  # by entry file: one of events, one of tracks, and the one with the most models
    "line.scn": ("line/routes.ctr", "line/tracks.scm", "line/forest1.scm"),
    "network.scn": ("stations/1/logic.ctr", "stations/1/yard.scm", "stations/1/yard.scm"),
}


class World:
    """A scratch copy of a generated scenery, and the loaderd under test."""

    def __init__(self, folder: Path, loaderd: str) -> None:
        self.folder, self.loaderd = folder, loaderd
        (self.entry,) = folder.glob("scenery/*.scn")
        self.expected = json.loads((folder / "expected.json").read_text())
        self.sources = [path for path in folder.rglob("*") if path.suffix in SOURCES]
        self.text_size = sum(path.stat().st_size for path in self.sources)
        self.events, self.tracks, self.models = map(self.entry.parent.joinpath, EDITED_FILES[self.entry.name])

    @property
    def rows(self) -> int:
        return self.expected["records"]["model"] + self.expected["triangle_vertices"]

    @cached_property
    def ruler(self) -> float:
        return median(self.hash_text() for _ in range(5))

    def hash_text(self) -> float:
        since = time.perf_counter()
        for path in self.sources:
            with path.open("rb") as file:
                hashlib.file_digest(file, "md5")
        return time.perf_counter() - since

    def twins(self) -> list[Path]:
        return [path.with_name(path.name + "b") for path in self.sources]

    def remove_twins(self) -> None:
        remove_stored_results()
        for twin in self.twins():
            twin.unlink(missing_ok=True)

    def bake(self) -> float:
        since = time.perf_counter()
        subprocess.run([self.loaderd, "bake", self.entry.parent], check=True, capture_output=True)
        return time.perf_counter() - since

    def verified_load(self, daemon: Daemon) -> Generation:
        with daemon.connect() as connection:
            load = connection.load(self.entry)
        verify(load, self.expected)
        return load

    def daemons(self, *, edits: bool = True) -> Iterator[tuple[str, Daemon]]:
        """Yield a daemon for each kind of load, with its name. The caller loads the world once from each."""
        self.remove_twins()
        with self._new_daemon() as daemon:
            yield "from text", daemon
        expect("twins missing after a load", sum(not twin.exists() for twin in self.twins()), 0)
        remove_stored_results()
        with self._new_daemon() as daemon:
            yield "from twins", daemon
            wait_until_idle(daemon.process.pid)
            yield "again", daemon
        with self._new_daemon() as daemon:
            yield "restart", daemon
        if edits:
            original = self.events.read_bytes()
            save(self.events, original.replace(b"multiple %g" % DELAY, b"multiple %g" % EDITED_DELAY, 1))
            with self._new_daemon() as daemon:
                yield "edit then restart", daemon
            save(self.events, original)

    @contextmanager
    def _new_daemon(self) -> Iterator[Daemon]:
        """It is stopped only when it has finished storing."""
        with serving(self.loaderd, self.folder, "--no-watch") as daemon:
            yield daemon
            wait_until_idle(daemon.process.pid)

    def compare_with_new_load(self, followed: Scene) -> None:
        """The new load is from text, in a new daemon."""
        self.remove_twins()
        with serving(self.loaderd, self.folder, "--no-watch") as daemon, daemon.connect() as connection:
            if followed != Scene().apply(connection.load(self.entry, seed=SEED)):
                raise WrongResult("the followed scene differs from a new load")


@contextmanager
def scratch_world(settings: Settings, shape: str = "line", size: float = 1.0) -> Iterator[World]:
    """Copy a world, so that twins and edits never reach the one that is kept. `size` multiplies the scale."""
    original = generated(settings.work, shape, settings.scale * size)
    with tempfile.TemporaryDirectory() as scratch:
        yield World(shutil.copytree(original, Path(scratch, "world")), settings.loaderd)


def save(path: Path, content: bytes) -> float:
    """Save as careful editors do, and return the moment just before the new text shows."""
    draft = path.with_name(path.name + ".tmp")
    draft.write_bytes(content)
    since = time.perf_counter()
    draft.replace(path)
    return since
