"""Finds the sources and twins in a folder, for baking and cleaning."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from loaderd.formats import COMPILED, codec_of
from loaderd.loading.scheduler import Priority, Scheduler
from loaderd.scene.errors import path_text
from loaderd.system.files import lstat, open_regular
from loaderd.system.paths import slashed, walk
from loaderd.system.processes import is_running
from loaderd.twins.container import HEADER, is_own
from loaderd.twins.disk import TEMPORARY_PREFIX, TEMPORARY_SUFFIX
from loaderd.twins.store import UNUSUAL_SUFFIX, Outcome, Slot, Store
from loaderd.twins.worker import Task

TWIN_ENDINGS = tuple(f"{ending}b" for ending in COMPILED)
ABANDONED_AFTER = 600  # seconds, after which a temporary file is nobody's whatever its name says


@dataclass
class Tally:
    compiled: int = 0
    fresh: int = 0
    failures: list[dict[str, str]] = field(default_factory=list)

    def add(self, outcome: Outcome) -> None:
        if outcome.failure:
            self.failures.append({"path": path_text(outcome.source), "cause": outcome.failure})
        elif outcome.reason:
            self.compiled += 1
        else:
            self.fresh += 1

    def as_map(self) -> dict[str, object]:
        counts = {"compiled": self.compiled, "fresh": self.fresh, "failed": len(self.failures)}
        return {**counts, "failures": self.failures}


def files_under(path: Path) -> Iterator[str]:
    """Yield a file itself, or all that lies in a folder. Symbolic links in it are not followed."""
    if not path.is_dir():
        yield slashed(path)
    for folder, folders, names in walk(path):
        folders.sort()
        for name in sorted(names):
            yield f"{folder.rstrip('/')}/{name}"


def sceneries_under(paths: Iterable[Path]) -> list[Path]:
    """Return the entry files whose results can be stored. An editor's scratch files start with `$`."""
    files = (Path(name) for path in paths for name in files_under(path) if name.lower().endswith(".scn"))
    return [file for file in files if not file.name.startswith("$")]


def bakeable(name: str, store: Store) -> tuple[Slot, os.stat_result] | None:
    """Return the slot of a file that gets a twin without being asked for, and the file's stat data."""
    if name.lower().endswith(COMPILED) and (codec := codec_of(name)):
        with suppress(OSError):
            slot, status = store.slot(name, codec), lstat(name)
            if slot.places and not stat.S_ISLNK(status.st_mode):
                return slot, status
    return None


def submit_all(
    paths: list[Path], store: Store, scheduler: Scheduler, priority: Priority
) -> list[Future[Outcome]]:
    """Bake the sources under some paths, the largest first so that the workers finish together."""
    names = dict.fromkeys(name for path in paths for name in files_under(path))
    sources = [source for name in names if (source := bakeable(name, store))]
    sources.sort(key=lambda source: -source[1].st_size)
    return [scheduler.submit(Task(slot), status.st_size, priority) for slot, status in sources]


def is_own_twin(name: str) -> bool:
    """A file of such a name may also be the game's own twin, or anything else."""
    if name.endswith(("b", UNUSUAL_SUFFIX)):
        with suppress(OSError), open_regular(name) as file:
            return is_own(file.read(HEADER.size))
    return False


def is_abandoned_draft(name: str) -> bool:
    """Tell whether this is a temporary file whose writer is gone."""
    base = os.path.basename(name)
    writer = base.removeprefix(TEMPORARY_PREFIX).partition("-")[0]
    if not (base.startswith(TEMPORARY_PREFIX) and base.endswith(TEMPORARY_SUFFIX) and writer.isdecimal()):
        return False
    with suppress(OSError):
        return not is_running(int(writer)) or time.time() - lstat(name).st_mtime > ABANDONED_AFTER
    return False
