"""Loads scenes, and keeps the latest ones for as long as their files stay the same."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from loaderd.formats import FORMATS, OTHER_ENTRIES, Format, format_of
from loaderd.formats.interface import Infrastructure, RecordsOnly, Request
from loaderd.loading.fetching import Workspace
from loaderd.loading.queries import Result
from loaderd.loading.scenes import Scene
from loaderd.loading.snapshot import Changes, Snapshot
from loaderd.scene.diagnostics import quoted, unloadable
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.records import ORIGIN
from loaderd.system.paths import split_top

MAX_KEPT_SCENES = 64
LEAST_STORED_SIZE = 1 << 20  # A smaller scene links in no time.
MANY_FILES = 100  # Once a snapshot has had to read so many, it is stored too.


class Revision:
    """A new snapshot, compared with that of an earlier scene if there is one."""

    def __init__(self, snapshot: Snapshot, earlier: Scene | None, suspects: set[str] | None = None) -> None:
        self.snapshot = snapshot
        self.earlier = earlier
        self.outdated: list[Result] = snapshot.outdated_in(earlier.snapshot, suspects) if earlier else []

    @property
    def changes(self) -> Changes:
        return self.snapshot.describe(self.outdated)

    @property
    def finds_no_change(self) -> bool:
        return bool(self.earlier and self.earlier.snapshot.is_consistent and not self.outdated)


class Engine:
    """Its methods block, and may be called from several threads at once."""

    def __init__(self, workspace: Workspace, memory_cap: int = 0) -> None:
        self.workspace = workspace
        self.memory_cap = memory_cap
        self.pinned: set[Path] = set()  # entry files whose scenes are the last to be forgotten
        self._kept: OrderedDict[Hashable, Scene] = OrderedDict()
        self._lock = threading.Lock()

    def snapshot(self, seed: int = 0, *, background: bool = False) -> Snapshot:
        return Snapshot(self.workspace, seed, background=background)

    def entry_for(self, written: str) -> Path:
        """Return the file that a client means by a path that is absolute or relative to a root."""
        snapshot, (top, path) = self.snapshot(), split_top(written)
        for folder in [Path(top)] if top else self.workspace.roots.folders:
            if entry := snapshot.find(folder, path):
                return entry
        raise LoadError("not_found", f"{written!r} does not exist")

    def new_revision(
        self,
        request: Request,
        earlier: Scene | None = None,
        *,
        background: bool = False,
        suspects: set[str] | None = None,
    ) -> Revision:
        """See what has changed since a scene, which is by default the one that is kept.

        Whoever has had an event for each change may name the `suspects`, so that other files are passed over.
        """
        snapshot = self.snapshot(request.seed, background=background)
        return Revision(snapshot, earlier or self._kept.get(request.key), suspects)

    def load(self, request: Request, revision: Revision | None = None) -> Scene:
        """Return a scene whose first pass is done. It shows every change that the revision found."""
        revision, kept = revision or self.new_revision(request), self._kept.get(request.key)
        if (
            kept
            and kept is not revision.earlier
            and (other := self.new_revision(request, kept)).finds_no_change
        ):
            revision = other  # Another client has linked it meanwhile.
        scene = (
            revision.earlier
            if revision.earlier and revision.finds_no_change
            else self.link(request, revision)
        )
        with self._lock:
            self._kept[request.key] = scene
            self._kept.move_to_end(request.key)
        self.trim()
        return scene

    def follow(self, request: Request, revision: Revision) -> Scene:
        """Like `load`, but an entry file that cannot be used gives an empty scene with an error."""
        try:
            return self.load(request, revision)
        except LoadError as error:
            nothing = Infrastructure({}, ORIGIN, [unloadable(request.entry, error)])
            return Scene(request, revision.snapshot, RecordsOnly(nothing))

    def refresh(self, old: Scene) -> Scene | None:
        """Link a kept scene again if its files changed, without making it count as used."""
        if not (revision := self.new_revision(old.request, old, background=True)).outdated:
            return None
        scene = self.link(old.request, revision)
        with self._lock:
            if self._kept.get(old.request.key) is old:
                self._kept[old.request.key] = scene
        return scene

    def link(self, request: Request, revision: Revision) -> Scene:
        linker, snapshot = format_for(request.entry).linker, revision.snapshot
        if revision.earlier:
            snapshot.inherit(revision.earlier.snapshot, revision.outdated)
        elif stored := self.workspace.results.read_one((Snapshot, request.key)):
            snapshot.inherit_stored(*stored.value())
        # Looking again lets a followed entry file come back, even in another letter case.
        if (entry := snapshot.find(request.entry.parent, request.entry.name)) is None:
            raise LoadError("not_found", f"{path_text(request.entry)} does not exist")
        return Scene(request, snapshot, linker.link(snapshot, replace(request, entry=entry)))

    def store(self, scene: Scene, *, with_draws: bool) -> int:
        """Write a complete scene's new results to the cache folder, and return how many. Raises `OSError`."""
        snapshot = scene.snapshot
        if not snapshot.is_consistent or scene.size < LEAST_STORED_SIZE:
            return 0
        store, results = self.workspace.results, snapshot.storable(snapshot.outermost)
        lasting = (each for each in results if with_draws or not snapshot.depends_on_seed(each))
        count = store.write(lasting, scene.request.entry)
        if snapshot.files_read >= MANY_FILES:
            first = snapshot.storable(list(snapshot.outermost)[: scene.first_pass_roots])
            needs = snapshot.needed_by(need for each in first for need in each.dependencies)
            store.write(
                [Result((Snapshot, scene.request.key), (snapshot.finder, needs))], scene.request.entry
            )
            snapshot.files_read = 0
        return count

    def kept(self) -> list[Scene]:
        with self._lock:
            return list(self._kept.values())

    def trim(self) -> None:
        """Forget the scenes that were used longest ago, until the rest fit the cap."""
        with self._lock:
            size = sum(scene.size for scene in self._kept.values())
            for key in sorted(self._kept, key=lambda key: self._kept[key].request.entry in self.pinned):
                if size > self.memory_cap or len(self._kept) > MAX_KEPT_SCENES:
                    size -= self._kept.pop(key).size


def without_visuals(scene: Scene, error: LoadError) -> Scene:
    """Return what a follower gets if the second pass fails. If files changed meanwhile, it retries."""
    errors = [unloadable(scene.request.entry, error)] if scene.snapshot.is_consistent else []
    first = replace(scene.infrastructure, diagnostics=[*scene.infrastructure.diagnostics, *errors])
    return Scene(scene.request, scene.snapshot, RecordsOnly(first))


def format_for(entry: Path) -> Format:
    if format := format_of(entry, FORMATS + OTHER_ENTRIES):
        return format
    suffixes = " ".join(suffix for format in FORMATS for suffix in format.scenes + format.fragments)
    raise LoadError(
        "unsupported", f"{quoted(path_text(entry.name))} is no file that loaderd loads ({suffixes} .zip)"
    )
