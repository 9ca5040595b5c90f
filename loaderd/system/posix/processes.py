"""Processes on Linux and macOS."""

import fcntl
import os
import resource
import select
import signal
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO, Final

if TYPE_CHECKING:
    from subprocess import Popen

assert sys.platform != "win32"

if sys.platform == "linux":
    START_METHOD: Final = "fork"  # for `multiprocessing`
else:
    START_METHOD: Final = "spawn"
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -2, -3, -8
PIPE_SIZE = 1 << 20  # Each read of a payload waits for the GIL, so they should be few.


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return pid > 0


def raise_file_limit() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS calls its hard limit infinite, and refuses that.
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def tune_malloc() -> None:
    """Call it before any thread starts.

    glibc gives each thread a heap that grows a page at a time, with a system call for each, and maps every
    large buffer anew. One heap that grows in large steps makes a load several percent faster.
    """
    from ctypes import CDLL

    if sys.platform == "linux" and (mallopt := getattr(CDLL(None), "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)
        mallopt(M_TOP_PAD, 4 << 20)
        mallopt(M_MMAP_THRESHOLD, 4 << 20)
        mallopt(M_TRIM_THRESHOLD, 16 << 20)


def use_utf8_output() -> None:
    """Here the locale decides."""


def take_input() -> BinaryIO:
    """Return standard input, for a thread that waits on it for good."""
    return sys.stdin.buffer


def ignore_terminal() -> None:
    """Leave Ctrl+C to the parent."""
    os.setsid()


def start_worker(command: list[str]) -> "Popen[bytes]":
    """Start a child with pipes for its input and output, which Ctrl+C does not reach."""
    from subprocess import PIPE, Popen

    process = Popen(command, stdin=PIPE, stdout=PIPE, process_group=0)
    assert process.stdout
    if sys.platform == "linux":
        with suppress(OSError):  # A user's pipes have a quota.
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
    return process


def answers_within(worker: "Popen[bytes]", seconds: float) -> bool:
    """Wait until a worker writes or ends. One that does neither is of no further use."""
    assert worker.stdout
    poll = select.poll()
    poll.register(worker.stdout, select.POLLIN)
    return bool(poll.poll(seconds * 1000))


def end_with_parent() -> None:
    """In a worker: end at once when the parent's side of either pipe closes."""
    threading.Thread(target=_wait_for_hangup, daemon=True).start()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def _wait_for_hangup() -> None:
    poll = select.poll()
    poll.register(sys.stdin, select.POLLHUP)
    poll.poll()
    os._exit(0)
