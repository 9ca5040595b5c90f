"""Opens a scene's catalogue once, for all its clients."""

from contextlib import suppress
from weakref import WeakKeyDictionary

from loaderd.formats import FORMATS, OTHER_ENTRIES, format_of
from loaderd.formats.catalogue import Catalogue
from loaderd.loading.scenes import Scene
from loaderd.scene.errors import LoadError

_catalogues: WeakKeyDictionary[Scene, Catalogue] = WeakKeyDictionary()


def catalogue_of(scene: Scene, previous: Scene | None = None) -> Catalogue:
    """Return a scene's catalogue. That of `previous` is reused if the records are the same."""
    if scene not in _catalogues:
        if previous and previous.records.blocks == scene.records.blocks:
            _catalogues[scene] = catalogue_of(previous)
        else:
            _catalogues[scene] = _open_catalogue(scene)
    return _catalogues[scene]


def _open_catalogue(scene: Scene) -> Catalogue:
    entry = scene.request.entry
    if (format := format_of(entry, FORMATS + OTHER_ENTRIES)) and (cataloguer := format.cataloguer):
        with suppress(LoadError):  # The scene's own diagnostics tell why its entry file is of no use.
            return cataloguer.open_catalogue(scene.snapshot, entry, scene.infrastructure.records)
    return Catalogue()
