"""What is on the stage: a group of batches for each chunk and each vehicle.

Panda3D computes in single precision, which 30,000 km from the origin has steps of 2 m. So the stage's own
origin stays near the camera, and each position has it subtracted in doubles first.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from math import dist, hypot

import numpy as np
import panda3d.core as p3d

from loaderd.client import AssetName, Chunk, Update
from loaderd.play.asset_cache import AssetCache
from loaderd.play.batches import InstanceBatch, batches_of, vehicle_batches
from loaderd.play.drawing import Steps, take_step
from loaderd.play.logic import Logic, Record
from loaderd.track import CarPose

Point = Sequence[float]

RECENTRE_DISTANCE = 1000.0
# Levels of detail are chosen again after a move of so many metres plus this share of the distance.
REVIEW_DISTANCE, REVIEW_SHARE = 8.0, 0.1


class BatchGroup:
    def __init__(self, node: p3d.NodePath) -> None:
        self.node = node
        self.make: Callable[[], Steps[list[InstanceBatch]]] | None = None  # builds its next batches
        self.origin: Point = 0, 0, 0
        self.bounds: Sequence[Point] = (self.origin, self.origin)
        self.batches: list[InstanceBatch] = []
        self.depends_on: set[AssetName | str | None] = set()  # assets, and the names of models
        self.seen_from: Point | None = None  # the eye at the last refresh, or None if one is due
        self.pose: CarPose | None = None
        self.made_of: object = None  # a vehicle's record and looks

    def remake(self, make: Callable[[], Steps[list[InstanceBatch]]]) -> None:
        """The old batches stay in view until the new ones are ready."""
        self.make, self.seen_from = make, None

    def distance(self, eye: Point) -> float:
        low, high = self.bounds
        return hypot(max(low[0] - eye[0], 0, eye[0] - high[0]), max(low[2] - eye[2], 0, eye[2] - high[2]))


class World:
    def __init__(self, stage: p3d.NodePath, cache: AssetCache) -> None:
        self.origin: Point = 0.0, 0.0, 0.0
        self.chunks: dict[str, BatchGroup] = {}
        self.vehicles: dict[str, BatchGroup] = {}
        self._stage = stage
        self._cache = cache
        self._unneeded: list[BatchGroup] = []  # freed a few at a time, within the frame's budget
        self._job: Steps[None] | None = None

    @property
    def is_idle(self) -> bool:
        return not self._job and not self._cache.changed and all(each.seen_from for each in self._groups())

    def has_drawn(self, vehicle: str) -> bool:
        group = self.vehicles.get(vehicle)
        return bool(group and group.batches and all(each.is_drawn for each in group.batches))

    def add_chunk(self, chunk: Chunk) -> None:
        group = self._group(self.chunks, chunk.key)
        group.remake(partial(batches_of, chunk, self._cache))
        group.origin, group.bounds = chunk.origin, chunk.head["bounds"]
        group.node.set_pos(*self.local(chunk.origin))

    def apply(self, update: Update) -> None:
        self._unneeded += map(self.chunks.pop, update.removed_chunks)
        for chunk in update.chunks:
            self.add_chunk(chunk)

    def local(self, point: Point) -> tuple[float, float, float]:
        return point[0] - self.origin[0], point[1] - self.origin[1], point[2] - self.origin[2]

    def place(self, eye: Point, poses: Iterable[tuple[Record, CarPose]]) -> None:
        """Put the vehicles where they now are."""
        if has_recentred := dist(eye, self.origin) > RECENTRE_DISTANCE:
            self.origin = tuple(eye)
            for group in self.chunks.values():
                group.node.set_pos(*self.local(group.origin))
        gone = set(self.vehicles)
        for vehicle, pose in poses:
            gone.discard(id := vehicle["id"])
            looks = self._cache.ready.get(AssetName("vehicle", id))
            group = self._group(self.vehicles, id)
            if looks is not None and group.made_of != (vehicle, looks):
                group.made_of = vehicle, looks
                group.remake(partial(vehicle_batches, vehicle, looks, self._cache))
            if group.pose is not pose or has_recentred:
                group.pose, group.origin, group.bounds = pose, pose.position, (pose.position, pose.position)
                group.node.set_mat(p3d.Mat4(*pose.matrix[:12], *self.local(pose.position), 1))
        self._unneeded += map(self.vehicles.pop, gone)

    def work(self, deadline: float, eye: Point, logic: Logic) -> None:
        """Prepare what has arrived and review what is drawn, nearest first, until the deadline."""
        if changed := self._cache.changed | logic.changed_models:
            for group in self._groups():
                if not changed.isdisjoint(group.depends_on):
                    group.seen_from = None
            self._cache.changed.clear()
            logic.changed_models.clear()
        due = self._due(eye)
        while time.perf_counter() < deadline:
            if self._job:
                self._job = self._job if take_step(self._job) else None
            elif self._unneeded:
                self._unneeded.pop().node.remove_node()
            elif nearest := next(due, None):
                self._job = self._refresh(nearest, eye, logic)
            else:
                break

    def _group(self, groups: dict[str, BatchGroup], key: str) -> BatchGroup:
        if key not in groups:
            groups[key] = BatchGroup(self._stage.attach_new_node(key))
        return groups[key]

    def _groups(self) -> list[BatchGroup]:
        return [*self.vehicles.values(), *self.chunks.values()]

    def _due(self, eye: Point) -> Iterator[BatchGroup]:
        """Yield the groups that have changed, and then those that are seen from elsewhere, nearest first."""
        due = []
        for group in self._groups():
            distance = group.distance(eye)
            moved = dist(group.seen_from, _minus(eye, group.origin)) if group.seen_from else np.inf
            if moved > REVIEW_DISTANCE + REVIEW_SHARE * distance:
                due.append((bool(group.seen_from), distance, group))
        for *_, group in sorted(due, key=lambda each: each[:2]):
            yield group

    def _refresh(self, group: BatchGroup, eye: Point, logic: Logic) -> Steps[None]:
        seen_from = group.seen_from = _minus(eye, group.origin)
        outdated = []
        if make := group.make:
            group.make = None
            outdated, group.batches = group.batches, (yield from make())
            group.depends_on = {key for each in group.batches for key in each.keys}
            group.depends_on |= {name for each in group.batches for name, _ in each.named.values()}
        for batch in group.batches:
            yield from batch.show(group.node, np.array(seen_from), self._cache, logic)
            yield
        for batch in outdated:
            batch.remove()


def _minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]
