"""One `assets` request: lists the assets that the client's records and chunks refer to, nearest first."""

import os
import time
from math import dist

from loaderd.assets.conversion import ImageForm
from loaderd.delivery.area import whole_of
from loaderd.delivery.batch import BuiltAsset
from loaderd.delivery.catalogues import catalogue_of
from loaderd.delivery.queue import AssetQueue
from loaderd.delivery.uses import Use, use_of_vehicle, uses_in, vehicles_in
from loaderd.delivery.view import SentScene, View
from loaderd.loading.snapshot import Changes
from loaderd.protocol.requests import AssetName, Assets
from loaderd.scene.errors import LoadError
from loaderd.scene.records import Vector

REORDERING_DISTANCE = 50.0  # metres that the focus moves before what is still to come is sorted again


class AssetRequest:
    """Assets go out in rounds: one at first, and one after each change.

    `next_assets`, `drop_unneeded` and `check_for_changes` block, so they must not run on the event loop.
    """

    def __init__(self, view: View, request: Assets) -> None:
        if request.follow and not view.load.follow:
            raise LoadError("bad_request", "assets can be followed only on a load that is followed")
        self.progress = 0, 0
        self.check_seconds = 0.0
        self._view = view
        self._request = request
        self._queue: AssetQueue | None = None
        self._sent: SentScene | None = None
        self._focus: Vector = (0.0, 0.0, 0.0)
        self._unknown: list[AssetName] = []  # wanted, but not named by the scene
        self._knows_all_names = False  # whether all the names of this round are known
        self._is_round_open = False

    def next_assets(self) -> list[BuiltAsset] | None:
        """Return None when there is nothing to send for now."""
        if (sent := self._view.sent) is None:
            return None
        if self._queue is None:
            form: ImageForm = "blocks" if self._request.blocks else "quick"
            entry, with_dependencies = sent.scene.request.entry, self._request.wanted is None
            self._queue = AssetQueue(
                self._view.new_snapshot, entry, form, with_dependencies=with_dependencies
            )
        focus = self._view.area.position or sent.scene.infrastructure.start
        if sent is not self._sent or dist(focus, self._focus) > REORDERING_DISTANCE:
            self._plan(self._queue, sent, focus)
        if assets := self._queue.next_assets():
            self._is_round_open = True
            self._view.dependencies.update(
                dependency for asset in assets for dependency in asset.dependencies
            )
        self.progress = self._queue.progress()
        return assets

    def finish_round(self) -> int | None:
        """Return the generation whose round has just ended, or None if no round has."""
        if not (self._sent and self._knows_all_names and self._is_round_open):
            return None
        self._is_round_open = False
        return self._sent.generation or 0

    def drop_unneeded(self) -> list[AssetName]:
        dropped = self._queue.drop_unneeded() if self._queue else []
        return list(dict.fromkeys([*dropped, *self._unknown]))

    def concerns(self, path: str) -> bool:
        return self._queue is not None and os.path.basename(path).lower() in self._queue.file_names

    def check_for_changes(self) -> Changes:
        since = time.thread_time()
        changes = self._queue.check_for_changes() if self._queue and self._request.follow else {}
        self.check_seconds = 0.0 if changes else time.thread_time() - since
        return changes

    def _plan(self, queue: AssetQueue, sent: SentScene, focus: Vector) -> None:
        previous, self._sent, self._focus = self._sent, sent, focus
        self._is_round_open |= sent is not previous
        uses = sent.uses = sent.uses or self._uses_in(sent, focus)
        if (wanted := self._request.wanted) is None:
            nearest_first = sorted(uses, key=lambda use: use.ground.distance_from(focus))
            names = [name for use in nearest_first for name in use.names]
        # Only names that the scene uses are served, so a client cannot ask for any file it likes.
        else:
            known = self._view.dependencies.union(*(use.names for use in uses))
            names = [name for name in wanted if name in known]
            self._unknown = [name for name in wanted if name not in known]
        self._knows_all_names = sent.generation is not None or (wanted is not None and not self._unknown)
        queue.want(catalogue_of(whole_of(sent.scene), whole_of(previous.scene) if previous else None), names)

    def _uses_in(self, sent: SentScene, focus: Vector) -> list[Use]:
        scene, view = sent.scene, self._view
        chunks = scene.visuals().chunks if view.has_chunks and sent.generation is not None else ()
        known, by_chunk = view.uses_by_chunk, {}
        for chunk in chunks:
            is_known = chunk.key in known and known[chunk.key][0] == chunk
            by_chunk[chunk.key] = known[chunk.key] if is_known else (chunk, list(uses_in(chunk, focus)))
        view.uses_by_chunk = by_chunk
        vehicles = vehicles_in(scene.infrastructure.records) if view.has_records else []
        return [*map(use_of_vehicle, vehicles), *(use for _, uses in by_chunk.values() for use in uses)]
