"""A worker process: bakes the batches that arrive on standard input, until that closes."""

import pickle
import signal
import sys
from dataclasses import dataclass

from loaderd.scene.errors import LoadError, shown
from loaderd.twins.store import Outcome, Slot, bake


@dataclass
class Task:
    slot: Slot
    keep: bool = False
    reason: str | None = None


def run(task: Task) -> Outcome:
    try:
        return bake(task.slot, keep=task.keep, reason=task.reason)
    except Exception as error:  # A fault in a compiler costs one file, and not its batch.
        message = f"{shown(task.slot.source)}: the compiler failed with {error!r}"
        return Outcome(task.slot.source, error=LoadError("internal", message))


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        pickle.dump([run(task) for task in pickle.load(sys.stdin.buffer)], sys.stdout.buffer, protocol=5)
        sys.stdout.buffer.flush()
