"""A worker process: bakes the batches that arrive on standard input, until that closes."""

import os
import pickle
import select
import signal
import sys
import threading
from typing import NamedTuple

from loaderd.scene.errors import LoadError, shown
from loaderd.twins.store import Outcome, Slot, bake


class Task(NamedTuple):
    slot: Slot
    keep: bool = False
    reason: str | None = None


def run(task: Task) -> Outcome:
    try:
        return bake(task.slot, keep=task.keep, reason=task.reason)
    except Exception as error:  # A fault in a compiler costs one file, and not its batch.
        message = f"{shown(task.slot.source)}: the compiler failed with {error!r}"
        return Outcome(task.slot.source, error=LoadError("internal", message))


def _end_with_parent() -> None:
    """Even in the middle of a batch: a twin appears whole or not at all, so nothing is lost."""
    poll = select.poll()
    poll.register(sys.stdin, select.POLLHUP)
    poll.poll()
    os._exit(0)


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        pickle.dump([run(task) for task in pickle.load(sys.stdin.buffer)], sys.stdout.buffer, protocol=5)
        sys.stdout.buffer.flush()
