"""What a process and its descendants use, read from /proc."""

import os
from pathlib import Path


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


def _memory(pid: int, field: str) -> int:
    lines = (line for each in family(pid) for line in Path(f"/proc/{each}/status").read_text().splitlines())
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))
