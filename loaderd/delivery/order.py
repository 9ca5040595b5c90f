"""One `assets` request: turns what its client holds into the names to send, nearest first."""

import os
import time
from math import dist

from loaderd.assets.conversion import ImageForm
from loaderd.delivery.area import whole_of
from loaderd.delivery.batch import Asset
from loaderd.delivery.catalogues import catalogue_of
from loaderd.delivery.courier import Courier
from loaderd.delivery.uses import Use, use_of_vehicle, uses_in, vehicles_in
from loaderd.delivery.view import Shown, View
from loaderd.loading.snapshot import Changes
from loaderd.protocol.requests import AssetName, Assets
from loaderd.scene.errors import LoadError
from loaderd.scene.records import Vector

REORDERING_DISTANCE = 50.0  # metres that the focus moves before what is still to come is sorted again


class Order:
    """It is delivered in rounds: the first, and one for each change. Its methods block."""

    def __init__(self, view: View, request: Assets) -> None:
        if request.follow and not view.load.follow:
            raise LoadError("bad_request", "assets can be followed only on a load that is followed")
        self.progress = 0, 0
        self.cost_of_looking = 0.0
        self._view = view
        self._request = request
        self._courier: Courier | None = None
        self._shown: Shown | None = None
        self._focus: Vector = (0.0, 0.0, 0.0)
        self._unknown: list[AssetName] = []  # wanted, but not named by the scene
        self._is_whole = False  # whether all the names of this round are known
        self._has_news = False

    def next_assets(self) -> list[Asset] | None:
        """Return None when there is nothing to send for now."""
        if (shown := self._view.shown) is None:
            return None
        if self._courier is None:
            form: ImageForm = "blocks" if self._request.blocks else "quick"
            entry, with_leads = shown.scene.request.entry, self._request.wanted is None
            self._courier = Courier(self._view.new_snapshot, entry, form, with_leads=with_leads)
        focus = self._view.area.position or shown.scene.infrastructure.start
        if shown is not self._shown or dist(focus, self._focus) > REORDERING_DISTANCE:
            self._plan(self._courier, shown, focus)
        if assets := self._courier.next_assets():
            self._has_news = True
            self._view.leads.update(lead for asset in assets for lead in asset.leads)
        self.progress = self._courier.progress()
        return assets

    def finish_round(self) -> int | None:
        """Return the generation that has now been delivered, or None if there is nothing to tell."""
        if not (self._shown and self._is_whole and self._has_news):
            return None
        self._has_news = False
        return self._shown.generation or 0

    def drop_unneeded(self) -> list[AssetName]:
        dropped = self._courier.drop_unneeded() if self._courier else []
        return list(dict.fromkeys([*dropped, *self._unknown]))

    def concerns(self, path: str) -> bool:
        return self._courier is not None and os.path.basename(path).lower() in self._courier.file_names

    def notice_changes(self) -> Changes:
        since = time.thread_time()
        changes = self._courier.notice_changes() if self._courier and self._request.follow else {}
        self.cost_of_looking = 0.0 if changes else time.thread_time() - since
        return changes

    def _plan(self, courier: Courier, shown: Shown, focus: Vector) -> None:
        previous, self._shown, self._focus = self._shown, shown, focus
        self._has_news |= shown is not previous
        uses = shown.uses = shown.uses or self._uses_in(shown, focus)
        if (wanted := self._request.wanted) is None:
            nearest_first = sorted(uses, key=lambda use: use.ground.distance_from(focus))
            names = [name for use in nearest_first for name in use.names]
        else:  # A client's word leads to no file unless the scene has said it first.
            known = self._view.leads.union(*(use.names for use in uses))
            names = [name for name in wanted if name in known]
            self._unknown = [name for name in wanted if name not in known]
        self._is_whole = shown.generation is not None or (wanted is not None and not self._unknown)
        courier.want(
            catalogue_of(whole_of(shown.scene), whole_of(previous.scene) if previous else None), names
        )

    def _uses_in(self, shown: Shown, focus: Vector) -> list[Use]:
        scene, view = shown.scene, self._view
        chunks = scene.visuals().chunks if view.has_chunks and shown.generation is not None else ()
        known, by_chunk = view.uses_by_chunk, {}
        for chunk in chunks:
            is_known = chunk.key in known and known[chunk.key][0] == chunk
            by_chunk[chunk.key] = known[chunk.key] if is_known else (chunk, list(uses_in(chunk, focus)))
        view.uses_by_chunk = by_chunk
        vehicles = vehicles_in(scene.infrastructure.records) if view.has_records else []
        return [*map(use_of_vehicle, vehicles), *(use for _, uses in by_chunk.values() for use in uses)]
