"""Loads scenes, and keeps the latest ones for as long as their files stay the same."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from loaderd.formats import FORMATS, Format, format_of
from loaderd.formats.interface import Infrastructure, RecordsOnly, Request
from loaderd.loading.fetching import Workspace
from loaderd.loading.memo import Trace
from loaderd.loading.scenes import Scene
from loaderd.loading.shelf import Restored, Shelf
from loaderd.loading.snapshot import Snapshot
from loaderd.scene.diagnostics import Diagnostic, quoted
from loaderd.scene.errors import LoadError, shown
from loaderd.scene.records import ORIGIN

MAX_KEPT_SCENES = 64


class Loader:
    """Its methods block, and may be called from several threads at once."""

    def __init__(self, workspace: Workspace, memory_cap: int = 0) -> None:
        self.workspace = workspace
        self.memory_cap = memory_cap
        self.shelf: Shelf | None = None
        self.pinned: set[Path] = set()  # entry files whose scenes are the last to be forgotten
        self._kept: OrderedDict[Hashable, Scene] = OrderedDict()
        self._lock = threading.Lock()

    def snapshot(self) -> Snapshot:
        return Snapshot(self.workspace)

    def entry_for(self, written: str) -> Path:
        """Return the file that a client means by a path that is absolute or relative to a root."""
        snapshot = self.snapshot()
        for folder in [Path("/")] if written.startswith("/") else self.workspace.roots.folders:
            if entry := snapshot.find(folder, written):
                return entry
        raise LoadError("not_found", f"{written!r} does not exist")

    def load(self, request: Request, snapshot: Snapshot | None = None, *, restore: bool = False) -> Scene:
        """Return a scene whose first pass is done. It shows every save made before `snapshot` was.

        With `restore`, it may come from the shelf, and then has no parts that an edit could reuse.
        """
        snapshot = snapshot or self.snapshot()
        key = request.key
        turn = self.workspace.memo.cell(key)
        with turn.lock:
            scene = self._kept.get(key)
            if scene and (restore or not is_restored(scene)) and _serves(scene, request, snapshot):
                scene.is_reused = True
            elif restore and scene is None:
                scene = self._restore(request, snapshot) or _link(request, snapshot)
            else:
                scene = _link(request, snapshot)
            with self._lock:
                self._kept[key] = scene
                self._kept.move_to_end(key)
        self.trim()
        return scene

    def reload(self, request: Request, snapshot: Snapshot, *, restore: bool = False) -> Scene:
        """Like `load`, but an entry file that cannot be used gives an empty scene with an error."""
        try:
            return self.load(request, snapshot, restore=restore)
        except LoadError as error:
            snapshot.trace.crashed = True  # No other load may be given this scene.
            nothing = Infrastructure({}, ORIGIN, [unloadable(request.entry, error)])
            return Scene(request, snapshot, RecordsOnly(nothing))

    def refresh(self, request: Request) -> Scene | None:
        """Link a kept scene again if its files changed, without making it count as used."""
        key, snapshot = request.key, self.snapshot()
        turn = self.workspace.memo.cell(key)
        with turn.lock:
            if (old := self._kept.get(key)) is None or not snapshot.changes_since(old.snapshot.trace):
                return None
            scene = _link(old.request, snapshot)
            with self._lock:
                if key in self._kept:
                    self._kept[key] = scene
            return scene

    def _restore(self, request: Request, snapshot: Snapshot) -> Scene | None:
        relink = cache(partial(self._relink, request, snapshot.trace))
        restored = self.shelf and self.shelf.restore(request, snapshot, relink)
        return Scene(request, snapshot, restored) if restored else None

    def _relink(self, request: Request, trace: Trace) -> Scene:
        scene = self.load(request)
        scene.visuals()
        self.trim()
        if scene.snapshot.trace.answers != trace.answers:
            raise LoadError("not_found", "the scene's files have changed since it was loaded; load it again")
        if not scene.snapshot.trace.is_sound:
            raise LoadError("internal", "one of the scene's files could not be compiled; try again")
        return scene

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


def format_for(entry: Path) -> Format:
    if format := format_of(entry):
        return format
    suffixes = " ".join(suffix for format in FORMATS for suffix in format.scenes + format.fragments)
    raise LoadError("unsupported", f"{quoted(shown(entry.name))} is no file that loaderd loads ({suffixes})")


def unloadable(entry: Path, error: LoadError) -> Diagnostic:
    return Diagnostic("error", error.code.replace("_", "-"), error.message, shown(entry), error.line)


def is_restored(scene: Scene) -> bool:
    return isinstance(scene.linked, Restored)


def _serves(scene: Scene, request: Request, snapshot: Snapshot) -> bool:
    same_draws = scene.request.seed == request.seed or not scene.infrastructure.seeded
    return same_draws and snapshot.agrees_with(scene.snapshot.trace)


def _link(request: Request, snapshot: Snapshot) -> Scene:
    linker = format_for(request.entry).linker
    # Looking again lets a followed entry file come back, even in another letter case.
    entry = snapshot.find(request.entry.parent, request.entry.name)
    if entry is None:
        raise LoadError("not_found", f"{shown(request.entry)} does not exist")
    return Scene(request, snapshot, linker.link(snapshot, replace(request, entry=entry)))
