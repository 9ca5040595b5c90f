"""A worker process: bakes the batches that arrive on standard input, until that closes."""

import pickle
import sys
from typing import NamedTuple

from loaderd.scene.errors import LoadError, path_text
from loaderd.system.files import read_small
from loaderd.system.processes import end_with_parent
from loaderd.twins.sources import SMALL_SOURCE
from loaderd.twins.store import LARGE_TWIN, Outcome, Slot, SmallFiles, bake


class Task(NamedTuple):
    slot: Slot
    keep: bool = False
    reason: str | None = None


def run(tasks: list[Task]) -> list[Outcome]:
    files = read_small([task.slot.source for task in tasks], SMALL_SOURCE - 1)
    places = [place for task in tasks if task.slot.source in files for place in task.slot.places]
    files |= read_small(places, LARGE_TWIN)
    return [_run_one(task, files) for task in tasks]


def _run_one(task: Task, files: SmallFiles) -> Outcome:
    try:
        return bake(task.slot, files, keep=task.keep, reason=task.reason)
    except Exception as error:  # A fault in a compiler costs one file, and not its batch.
        message = f"{path_text(task.slot.source)}: the compiler failed with {error!r}"
        return Outcome(task.slot.source, error=LoadError("internal", message))


def main() -> None:
    end_with_parent()  # even in the middle of a batch: a twin appears whole or not at all, so nothing is lost
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        pickle.dump(run(pickle.load(sys.stdin.buffer)), sys.stdout.buffer, protocol=5)
        sys.stdout.buffer.flush()
