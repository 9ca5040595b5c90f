"""A worker process: bakes the batches that arrive on standard input, until that closes."""

import pickle
import sys
from typing import NamedTuple

from loaderd.scene.errors import LoadError, path_text
from loaderd.system.processes import end_with_parent
from loaderd.twins.store import Outcome, Slot, bake


class Task(NamedTuple):
    slot: Slot
    keep: bool = False
    reason: str | None = None


def run(task: Task) -> Outcome:
    try:
        return bake(task.slot, keep=task.keep, reason=task.reason)
    except Exception as error:  # A fault in a compiler costs one file, and not its batch.
        message = f"{path_text(task.slot.source)}: the compiler failed with {error!r}"
        return Outcome(task.slot.source, error=LoadError("internal", message))


def main() -> None:
    end_with_parent()  # even in the middle of a batch: a twin appears whole or not at all, so nothing is lost
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        pickle.dump([run(task) for task in pickle.load(sys.stdin.buffer)], sys.stdout.buffer, protocol=5)
        sys.stdout.buffer.flush()
