"""Finds out which process is behind a socket, and why it does not answer."""

import os
import re
from contextlib import suppress
from pathlib import Path

ANSWER_SECONDS = 10.0


def obstacle(address: Path) -> str | None:
    """Say what keeps a living daemon from answering, if anything does, and how to mend it."""
    if (pid := _lock_holder(address)) is None:
        return None
    daemon = f"the daemon at {address} (process {pid})"
    if _is_suspended(pid):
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
    return f"{address} (process {pid})" if (pid := _lock_holder(address)) else str(address)


def _lock_holder(address: Path) -> int | None:
    """Ask the kernel, since trying the lock could turn away a daemon that is just starting."""
    with suppress(OSError):
        inode = os.stat(f"{os.path.realpath(address)}.lock").st_ino
        if lock := re.search(rf"FLOCK .* ([1-9]\d*) \w+:\w+:{inode} ", Path("/proc/locks").read_text()):
            return int(lock[1])
    return None


def _is_suspended(pid: int) -> bool:
    with suppress(OSError):
        return b"\nState:\tT" in Path(f"/proc/{pid}/status").read_bytes()
    return False
