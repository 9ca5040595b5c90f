"""Finds out which process is behind a socket, and why it does not answer."""

import os
from pathlib import Path

from loaderd.system.sockets import is_suspended, lock_holder

ANSWER_SECONDS = 10.0


def obstacle(address: Path) -> str | None:
    """Say what keeps a living daemon from answering, if anything does, and how to mend it."""
    if (pid := lock_holder(address)) is None:
        return None
    daemon = f"the daemon at {address} (process {pid})"
    if is_suspended(pid):
        return f"{daemon} is suspended; resume it with `fg` or `kill -CONT {pid}`"
    if not os.path.exists(address):
        return f"{daemon} runs, but its socket file was deleted; end it with `kill {pid}` and start it again"
    return None


def silence(address: Path) -> str:
    """Describe a daemon that took a connection and then said nothing."""
    return (
        obstacle(address) or f"the daemon at {with_process(address)} gave no answer in {ANSWER_SECONDS:g} s"
    )


def with_process(address: Path) -> str:
    return f"{address} (process {pid})" if (pid := lock_holder(address)) else str(address)
