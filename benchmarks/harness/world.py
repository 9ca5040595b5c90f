"""A generated world to load and edit."""

import hashlib
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks.harness.daemon import Daemon, serving
from benchmarks.harness.outcomes import WrongResult
from benchmarks.harness.scene import Scene
from benchmarks.harness.settings import Settings
from benchmarks.harness.stored import remove_stored_scenes, wait_for_stored_scene
from benchmarks.harness.verify import verify
from benchmarks.harness.wire import Generation
from benchmarks.worlds.store import generated

SOURCES = (".scn", ".scm", ".inc", ".ctr")
SEED = 7  # of every followed load


class World:
    """A scratch copy of a generated scenery, and the loaderd under test."""

    def __init__(self, folder: Path, loaderd: str) -> None:
        self.folder, self.loaderd = folder, loaderd
        (self.entry,) = folder.glob("scenery/*.scn")
        self.expected = json.loads((folder / "expected.json").read_text())
        self.sources = [path for path in folder.rglob("*") if path.suffix in SOURCES]
        self.text_size = sum(path.stat().st_size for path in self.sources)
        self.ruler = median(self.hash_text() for _ in range(5))

    def hash_text(self) -> float:
        since = time.perf_counter()
        for path in self.sources:
            with path.open("rb") as file:
                hashlib.file_digest(file, "md5")
        return time.perf_counter() - since

    def twins(self) -> list[Path]:
        return [path.with_name(path.name + "b") for path in self.sources]

    def remove_twins(self) -> None:
        remove_stored_scenes()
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

    def later_loads(self) -> Iterator[tuple[str, Generation]]:
        """With the twins on disk: a new daemon's load, its next one, and that of one more new daemon."""
        remove_stored_scenes()
        with serving(self.loaderd, self.folder, "--no-watch") as daemon:
            yield "warm", self.verified_load(daemon)
            is_stored = wait_for_stored_scene()
            yield "hot", self.verified_load(daemon)
        if is_stored:
            with serving(self.loaderd, self.folder, "--no-watch") as daemon:
                yield "stored", self.verified_load(daemon)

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
