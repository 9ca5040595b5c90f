"""Decides which assets a client gets next, and knows which of those it has are out of date."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from loaderd.assets.conversion import ImageForm
from loaderd.delivery.batch import Asset, Batch, is_generated
from loaderd.formats.catalogue import Catalogue
from loaderd.loading.snapshot import Changes, Inputs, Snapshot
from loaderd.protocol.requests import AssetName

# A batch ends at either limit. One is being sent while the next is converted, which bounds the memory.
BATCH_NAMES = 32
BATCH_SOURCE_BYTES = 4 << 20


class _Sent(NamedTuple):
    version: tuple[object, ...]  # An asset that is made again is sent only if this differs.
    leads: tuple[AssetName, ...]
    reading: Inputs | None  # None once it is out of date


class Courier:
    """Serves one request. Its methods block, and are called one at a time."""

    def __init__(
        self, new_snapshot: Callable[[], Snapshot], entry: Path, form: ImageForm, *, with_leads: bool
    ) -> None:
        self.file_names: set[str] = set()  # in lower case, of all that was read
        self._new_snapshot = new_snapshot
        self._entry = entry
        self._form = form
        self._with_leads = with_leads
        self._catalogue = Catalogue()
        self._wanted: list[AssetName] = []
        self._sent: dict[AssetName, _Sent] = {}
        self._queue: deque[AssetName] = deque()
        self._started: tuple[Batch, Snapshot] | None = None

    def want(self, catalogue: Catalogue, names: Iterable[AssetName]) -> None:
        """Replace what is wanted. The first name is the most urgent."""
        if catalogue is not self._catalogue:
            self._catalogue, self._started = catalogue, None
            self._outdate(filter(is_generated, self._sent))
        self._wanted = list(dict.fromkeys(names))
        self._queue = deque(filter(self._is_due, self._needed()))

    def next_assets(self) -> list[Asset] | None:
        """Return the next few that are new or have changed, or None if all that is wanted has been sent."""
        if (started := self._started or self._start()) is None:
            return None
        batch, snapshot = started
        self._started = self._start(apart_from=batch.names)
        assets, reading = batch.make(), snapshot.inputs()
        self.file_names |= reading.names
        changed = [asset for asset in assets if self._note(asset, reading)]
        if self._with_leads:
            leads = dict.fromkeys(lead for asset in assets for lead in asset.leads)
            self._queue.extendleft(filter(self._is_due, reversed(leads)))
        return changed

    def progress(self) -> tuple[int, int]:
        """Return how many assets are done, and how many are known so far."""
        coming = {*self._queue, *(self._started[0].names if self._started else ())}
        return len(self._sent.keys() - coming), len(self._sent.keys() | coming)

    def drop_unneeded(self) -> list[AssetName]:
        needed = set(self._needed())
        dropped = [name for name in self._sent if name not in needed]
        for name in dropped:
            del self._sent[name]
        return dropped

    def notice_changes(self) -> Changes:
        """Queue again all that was made from a file that has changed."""
        now = self._new_snapshot()
        readings = {sent.reading for sent in self._sent.values() if sent.reading}
        stale = {reading: changes for reading in readings if (changes := now.changes_since(reading))}
        if stale:
            self._outdate(name for name, sent in self._sent.items() if sent.reading in stale)
            self.want(self._catalogue, self._wanted)
        return {path: gone for changes in stale.values() for path, gone in changes.items()}

    def _needed(self) -> Iterator[AssetName]:
        """Yield each wanted name, and after it those that it is known to lead to."""
        seen, stack = set(), self._wanted[::-1]
        while stack:
            if (name := stack.pop()) not in seen:
                seen.add(name)
                yield name
                if self._with_leads and name in self._sent:
                    stack += reversed(self._sent[name].leads)

    def _is_due(self, name: AssetName) -> bool:
        return name not in self._sent or self._sent[name].reading is None

    def _outdate(self, names: Iterable[AssetName]) -> None:
        for name in list(names):
            self._sent[name] = self._sent[name]._replace(reading=None)

    def _start(self, apart_from: Iterable[AssetName] = ()) -> tuple[Batch, Snapshot] | None:
        snapshot, taken = self._new_snapshot(), set(apart_from)
        batch = Batch(self._catalogue, snapshot, self._entry, self._form)
        while self._queue:
            name = self._queue[0]
            is_full = len(batch.names) >= BATCH_NAMES or batch.source_bytes >= BATCH_SOURCE_BYTES
            if is_full and not (name.kind == "skin" and name.name == batch.names[-1].name):
                break  # A skin stays with its mesh, which it is made from.
            self._queue.popleft()
            if name not in taken and self._is_due(name):
                taken.add(name)
                batch.add(name)
        return (batch, snapshot) if batch.names else None

    def _note(self, asset: Asset, reading: Inputs) -> bool:
        """Tell whether the client lacks this version of the asset."""
        version = asset.content.metadata.hash, asset.stand_in, *asset.diagnostics
        before = self._sent.get(asset.name)
        self._sent[asset.name] = _Sent(version, tuple(asset.leads), reading)
        return before is None or before.version != version
