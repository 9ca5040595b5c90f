"""Decides what is compiled next, and by which worker.

Requests for one file share a job only while that job is queued. A running job may have read the file
before its latest save, so a new request gets a second job, which waits for the first and then mostly
finds the twin fresh. Thus a file is compiled once, and no request gets old content.
"""

import heapq
import itertools
import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum

from loaderd.loading.workers import Worker, WorkerDied
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.processes import core_count
from loaderd.twins.store import Outcome, Slot
from loaderd.twins.worker import Task

BATCH_FILES = 64
BATCH_BYTES = 1 << 18
MAX_DEATHS = 3
RECENT_FAILURES = 20


class Priority(IntEnum):
    CLIENT = 0
    EDIT = 1
    BACKGROUND = 2


@dataclass(eq=False)
class Job:
    task: Task
    size: int
    priority: Priority
    future: Future[Outcome] = field(default_factory=Future)


class Scheduler:
    """A priority queue before a fixed number of workers. `on_done` is called in a worker's thread."""

    def __init__(
        self, kind: type[Worker], workers: int, on_done: Callable[[Outcome], None] | None = None
    ) -> None:
        self.workers: list[Worker] = []
        self._kind = kind
        self.counts: Counter[str] = Counter()
        self.failures: deque[tuple[str, str]] = deque(maxlen=RECENT_FAILURES)
        self._on_done = on_done
        self._changed = threading.Condition()
        self._queued: dict[Slot, Job] = {}
        self._running: dict[Slot, Job] = {}
        self._heap: list[tuple[Priority, int, Job]] = []
        self._arrivals = itertools.count()
        self._closed = False
        self.resize(workers)

    def resize(self, count: int) -> None:
        """A worker that is let go finishes its batch first."""
        with self._changed:
            del self.workers[count:]
            self._changed.notify_all()
        while len(self.workers) < count:
            self.workers.append(worker := self._kind())
            threading.Thread(target=self._feed, args=[worker], name="scheduler", daemon=True).start()

    @property
    def queued(self) -> int:
        return len(self._queued)

    @property
    def compiling(self) -> int:
        """How many workers are busy."""
        return self.counts["busy"]

    def submit(self, task: Task, size: int, priority: Priority) -> Future[Outcome]:
        """`size` is that of the source. Small files go to a worker in batches."""
        with self._changed:
            job = self._queued.get(task.slot)
            if job is None:
                job = self._queued[task.slot] = Job(task, size, priority)
                job.future.set_running_or_notify_cancel()  # It is shared, so nobody may cancel it.
                self._push(job)
            else:
                job.task = Task(task.slot, task.keep or job.task.keep, task.reason or job.task.reason)
                if priority < job.priority:
                    job.priority = priority
                    self._push(job)
        if self._closed:
            self._fail_queued()
        return job.future

    def wait_for(self, slot: Slot) -> None:
        """Wait while a worker has this file. Whether that leaves its twin fresh is for the caller to see."""
        if job := self._running.get(slot):
            job.future.result()

    def close(self) -> None:
        """Jobs that have not started fail, as do later ones, so that no thread is left waiting."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for worker in self.workers:
            worker.close()
        self._fail_queued()

    def _fail_queued(self) -> None:
        with self._changed:
            jobs, self._queued = self._queued, {}
        for slot, job in jobs.items():
            job.future.set_result(_failure(slot, "it was not compiled, as loaderd is stopping"))

    def _push(self, job: Job) -> None:
        heapq.heappush(self._heap, (job.priority, next(self._arrivals), job))
        self._changed.notify()

    def _feed(self, worker: Worker) -> None:
        while self._work(worker, self._next_batch(worker)):
            pass
        worker.close()

    def _work(self, worker: Worker, batch: list[Job]) -> bool:
        if not batch:
            return False
        outcomes = self._run(worker, [job.task for job in batch])
        with self._changed:
            self.counts["busy"] -= 1
            for job, outcome in zip(batch, outcomes, strict=True):
                self._finish(job.task.slot, outcome)
        for job, outcome in zip(batch, outcomes, strict=True):
            if self._on_done and not self._closed:
                with suppress(OSError):  # A report that cannot be written must not leave anyone waiting.
                    self._on_done(outcome)
            job.future.set_result(outcome)
        return True

    def _next_batch(self, worker: Worker) -> list[Job]:
        with self._changed:
            while not self._closed and worker in self.workers:
                if batch := self._take():
                    self.counts["busy"] += 1
                    return batch
                self._changed.wait()
        return []

    def _take(self) -> list[Job]:
        batch: list[Job] = []
        size = 0
        while self._heap and len(batch) < BATCH_FILES:
            job = self._heap[0][-1]
            if batch and (job.priority != batch[0].priority or size + job.size > BATCH_BYTES):
                break
            heapq.heappop(self._heap)
            slot = job.task.slot
            if self._queued.get(slot) is job and slot not in self._running:
                self._running[slot] = self._queued.pop(slot)
                batch.append(job)
                size += job.size
        return batch

    def _finish(self, slot: Slot, outcome: Outcome) -> None:
        del self._running[slot]
        if waiting := self._queued.get(slot):
            self._push(waiting)
        if outcome.failure:
            self.counts["failed"] += 1
            self.failures.append((path_text(slot.source), outcome.failure))
        elif outcome.reason:
            self.counts["compiled"] += 1

    def _run(self, worker: Worker, tasks: list[Task], deaths: int = 0) -> list[Outcome]:
        """After a death each file is tried alone, so one that keeps killing workers fails alone."""
        try:
            return worker.run(tasks)
        except WorkerDied as death:
            if deaths + 1 < MAX_DEATHS and not self._closed:
                return [self._run(worker, [task], deaths + 1)[0] for task in tasks]
            cause = f"{MAX_DEATHS} times in a row, the worker that compiled it {death}"
            return [_failure(task.slot, cause) for task in tasks]


def _failure(slot: Slot, cause: str) -> Outcome:
    return Outcome(slot.source, error=LoadError("internal", f"{path_text(slot.source)}: {cause}"))


def default_workers() -> int:
    return min(core_count(), 8)
