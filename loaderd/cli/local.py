"""Runs the engine in the command's own process."""

from pathlib import Path

from loaderd.cli.output import warn
from loaderd.loading.disk import Disk
from loaderd.loading.engine import Engine, format_for
from loaderd.loading.fetching import Workspace
from loaderd.loading.paths import Finder, Roots
from loaderd.loading.scheduler import Scheduler, default_workers
from loaderd.loading.workers import Worker
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import absolute, split_top
from loaderd.twins.store import Outcome, Store

MEMORY_CAP = 2 << 30


def spelled(file: Path) -> Path:
    """Return a file as it is spelled on disk."""
    top, path = split_top(absolute(file))
    found = Finder(Roots([Path(top)]), Disk()).find(top, path)
    if found is None:
        raise LoadError("not_found", f"{path_text(file)} does not exist")
    if (entry := Path(found)).is_dir():
        raise LoadError("unsupported", f"{path_text(file)} is a folder; name a scene's file")
    return entry


def entry_and_root(file: Path) -> tuple[Path, Path]:
    """Return an entry file as it is spelled on disk, and the folder that its load may read."""
    entry = spelled(file)
    linker = format_for(entry).linker
    if not Roots([linker.root_of(entry)]).hold(entry.resolve()):
        entry = entry.resolve()  # The user named a link to somewhere else, so that is what they mean.
    return entry, linker.root_of(entry)


class LocalEngines:
    """One engine for each root, over one pool of threads."""

    def __init__(self, store: Store, disk: Disk | None = None) -> None:
        self._store = store
        self._disk = disk or Disk()
        self._scheduler = Scheduler(Worker, default_workers(), _warn_if_unstored)
        self._engines: dict[Path, Engine] = {}

    def under(self, root: Path) -> Engine:
        if root not in self._engines:
            workspace = Workspace(Roots([root]), self._store, self._scheduler, self._disk)
            self._engines[root] = Engine(workspace, MEMORY_CAP)
        return self._engines[root]


def _warn_if_unstored(outcome: Outcome) -> None:
    if outcome.unstored:
        warn(outcome.unstored)
