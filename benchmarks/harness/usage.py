"""What a process and its descendants use, read from /proc."""

import os
import time
from contextlib import suppress
from pathlib import Path

IDLE_POLLS, POLL_SECONDS, PATIENCE = 5, 0.02, 120.0


def family(pid: int) -> list[int]:
    members = [pid]
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            children = path.read_text().split()
        except (FileNotFoundError, ProcessLookupError):  # The thread has just ended.
            continue
        members += (member for child in children for member in family(int(child)))
    return members


def peak_memory(pid: int) -> int:
    """Sum the high-water marks, in bytes."""
    return _memory(pid, "VmHWM")


def resident_memory(pid: int) -> int:
    return _memory(pid, "VmRSS")


def descriptors(pid: int) -> int:
    return sum(len(os.listdir(f"/proc/{member}/fd")) for member in family(pid))


def processor_seconds(pid: int) -> float:
    """Sum user and system time, with that of children that have ended."""
    ticks = 0
    for member in family(pid):
        after_name = Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split()
        ticks += sum(map(int, after_name[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def wait_until_idle(pid: int) -> None:
    """A daemon stores results after a load, and tells no client when it has finished."""
    deadline, idle_polls, used = time.monotonic() + PATIENCE, 0, processor_seconds(pid)
    while idle_polls < IDLE_POLLS:
        if time.monotonic() > deadline:
            raise TimeoutError("the daemon does not come to rest")
        time.sleep(POLL_SECONDS)
        before, used = used, processor_seconds(pid)
        idle_polls = 0 if used != before or _is_busy(pid) else idle_polls + 1


def _is_busy(pid: int) -> bool:
    """A thread that waits for a core or for the disk uses no time, but has work to do."""
    for path in (path for member in family(pid) for path in Path(f"/proc/{member}/task").glob("*/stat")):
        with suppress(FileNotFoundError, ProcessLookupError):
            if path.read_text().rpartition(")")[2].split()[0] in "RD":
                return True
    return False


def _memory(pid: int, field: str) -> int:
    lines = (line for each in family(pid) for line in Path(f"/proc/{each}/status").read_text().splitlines())
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))
