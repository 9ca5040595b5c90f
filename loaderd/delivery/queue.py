"""The queue of assets for one request: which are still to be sent, and which sent ones are stale."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from loaderd.assets.conversion import ImageForm
from loaderd.delivery.batch import AssetBatch, BuiltAsset, is_generated
from loaderd.formats.catalogue import Catalogue
from loaderd.loading.snapshot import Changes, Inputs, Snapshot
from loaderd.protocol.requests import AssetName

# A batch ends at either limit. Only two exist at a time, one sent and one converting, which bounds memory.
BATCH_NAMES = 32
BATCH_SOURCE_BYTES = 4 << 20


class _Sent(NamedTuple):
    version: tuple[object, ...]  # An asset that is made again is sent only if this differs.
    dependencies: tuple[AssetName, ...]
    inputs: Inputs | None  # what it was built from, or None once it is stale


class AssetQueue:
    """Its methods block, and must be called one at a time."""

    def __init__(
        self, new_snapshot: Callable[[], Snapshot], entry: Path, form: ImageForm, *, with_dependencies: bool
    ) -> None:
        self.file_names: set[str] = set()  # in lower case, of all files that were read
        self._new_snapshot = new_snapshot
        self._entry = entry
        self._form = form
        self._with_dependencies = with_dependencies
        self._catalogue = Catalogue()
        self._wanted: list[AssetName] = []
        self._sent: dict[AssetName, _Sent] = {}
        self._pending: deque[AssetName] = deque()
        self._started: tuple[AssetBatch, Snapshot] | None = None

    def want(self, catalogue: Catalogue, names: Iterable[AssetName]) -> None:
        """Replace what is wanted. The first name is the most urgent."""
        if catalogue is not self._catalogue:
            self._catalogue, self._started = catalogue, None
            self._mark_stale(filter(is_generated, self._sent))
        self._wanted = list(dict.fromkeys(names))
        self._pending = deque(filter(self._needs_building, self._needed()))

    def next_assets(self) -> list[BuiltAsset] | None:
        """Return the next few that are new or have changed, or None if all that is wanted has been sent."""
        if (started := self._started or self._start()) is None:
            return None
        batch, snapshot = started
        self._started = self._start(excluding=batch.names)
        assets, inputs = batch.make(), snapshot.inputs()
        self.file_names |= inputs.names
        changed = [asset for asset in assets if self._record_sent(asset, inputs)]
        if self._with_dependencies:
            dependencies = dict.fromkeys(dependency for asset in assets for dependency in asset.dependencies)
            self._pending.extendleft(filter(self._needs_building, reversed(dependencies)))
        return changed

    def progress(self) -> tuple[int, int]:
        """Return how many assets are done, and how many are known so far."""
        coming = {*self._pending, *(self._started[0].names if self._started else ())}
        return len(self._sent.keys() - coming), len(self._sent.keys() | coming)

    def drop_unneeded(self) -> list[AssetName]:
        needed = set(self._needed())
        dropped = [name for name in self._sent if name not in needed]
        for name in dropped:
            del self._sent[name]
        return dropped

    def check_for_changes(self) -> Changes:
        """Queue again the assets whose files have changed, and return those files."""
        now = self._new_snapshot()
        all_inputs = {sent.inputs for sent in self._sent.values() if sent.inputs}
        stale = {inputs: changes for inputs in all_inputs if (changes := now.changes_since(inputs))}
        if stale:
            self._mark_stale(name for name, sent in self._sent.items() if sent.inputs in stale)
            self.want(self._catalogue, self._wanted)
        return {path: gone for changes in stale.values() for path, gone in changes.items()}

    def _needed(self) -> Iterator[AssetName]:
        """Yield each wanted name, followed by its dependencies as far as they are known."""
        seen, stack = set(), self._wanted[::-1]
        while stack:
            if (name := stack.pop()) not in seen:
                seen.add(name)
                yield name
                if self._with_dependencies and name in self._sent:
                    stack += reversed(self._sent[name].dependencies)

    def _needs_building(self, name: AssetName) -> bool:
        return name not in self._sent or self._sent[name].inputs is None

    def _mark_stale(self, names: Iterable[AssetName]) -> None:
        for name in list(names):
            self._sent[name] = self._sent[name]._replace(inputs=None)

    def _start(self, excluding: Iterable[AssetName] = ()) -> tuple[AssetBatch, Snapshot] | None:
        snapshot, taken = self._new_snapshot(), set(excluding)
        batch = AssetBatch(self._catalogue, snapshot, self._entry, self._form)
        while self._pending:
            name = self._pending[0]
            is_full = len(batch.names) >= BATCH_NAMES or batch.source_bytes >= BATCH_SOURCE_BYTES
            if is_full and not (name.kind == "skin" and name.name == batch.names[-1].name):
                break  # A skin stays with its mesh, which it is made from.
            self._pending.popleft()
            if name not in taken and self._needs_building(name):
                taken.add(name)
                batch.add(name)
        return (batch, snapshot) if batch.names else None

    def _record_sent(self, asset: BuiltAsset, inputs: Inputs) -> bool:
        """Record an asset as sent, and return whether it differs from the version sent before."""
        version = asset.content.metadata.hash, asset.stand_in, *asset.diagnostics
        before = self._sent.get(asset.name)
        self._sent[asset.name] = _Sent(version, tuple(asset.dependencies), inputs)
        return before is None or before.version != version
