"""Reads the disk apart from a scene's own snapshot.

Tiles and assets are read through short-lived snapshots. So a scene holds none of them in memory, and a
load that asks for none has none to check.
"""

from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from loaderd.formats import format_of
from loaderd.formats.catalogue import Catalogue
from loaderd.loading.memo import Trace
from loaderd.loading.scenes import Scene
from loaderd.loading.snapshot import Snapshot
from loaderd.scene.errors import LoadError

Changes = dict[Path, bool]  # each path that changed, with whether it is now gone or empty

_catalogues: WeakKeyDictionary[Scene, Catalogue] = WeakKeyDictionary()


class Reading:
    """What a snapshot was asked and what it answered, without the files' contents."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._trace = Trace(snapshot.trace.answers.copy())

    def names(self) -> set[str]:
        """Return the names, in lower case, of the files and folders that were asked about."""
        asked = "/".join(word for question in self._trace.answers for word in question[1:])
        return set(asked.lower().replace("\\", "/").split("/"))

    def changes(self, now: Snapshot) -> Changes:
        return now.changes_since(self._trace)


def catalogue_of(scene: Scene, previous: Scene | None = None) -> Catalogue:
    """After an edit that left the records alone it is the same object, so nothing is generated again."""
    if scene not in _catalogues:
        if previous and previous.infrastructure.records == scene.infrastructure.records:
            _catalogues[scene] = catalogue_of(previous)
        else:
            _catalogues[scene] = _open_catalogue(scene)
    return _catalogues[scene]


def _open_catalogue(scene: Scene) -> Catalogue:
    entry = scene.request.entry
    if (format := format_of(entry)) and (cataloguer := format.cataloguer):
        with suppress(LoadError):  # The scene's own diagnostics tell why its entry file is of no use.
            return cataloguer.open_catalogue(scene.snapshot, entry, scene.infrastructure.records)
    return Catalogue()
