"""Processes on Windows."""

import _winapi
import io
import msvcrt
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO, Final, cast

if TYPE_CHECKING:
    from subprocess import Popen

assert sys.platform == "win32"

START_METHOD: Final = "spawn"
PARENT_CHECK_SECONDS = 0.25


def core_count() -> int:
    return os.cpu_count() or 1


def is_running(pid: int) -> bool:
    try:
        process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    try:
        return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_TIMEOUT
    finally:
        _winapi.CloseHandle(process)


def raise_file_limit() -> None:
    """Windows has none to raise."""


def tune_malloc() -> None:
    """Here there is nothing to set."""


def use_utf8_output() -> None:
    """A pipe or a file would get the system's code page, which lacks most letters."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def take_input() -> BinaryIO:
    """A library that is being loaded may inspect standard input, and would hang behind a waiting read."""
    taken = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return open(taken, "rb")


def ignore_terminal() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def start_worker(command: list[str]) -> "Popen[bytes]":
    from subprocess import CREATE_NEW_PROCESS_GROUP, PIPE, Popen

    return Popen(command, stdin=PIPE, stdout=PIPE, creationflags=CREATE_NEW_PROCESS_GROUP)


def answers_within(worker: "Popen[bytes]", seconds: float) -> bool:
    """A read of this kind of pipe has no timeout, but it ends with the worker."""
    deadline, timer = time.monotonic() + seconds, threading.Timer(seconds, worker.kill)
    timer.daemon = True
    timer.start()
    try:
        return bool(cast(io.BufferedReader, worker.stdout).peek()) or time.monotonic() < deadline
    finally:
        timer.cancel()


def end_with_parent() -> None:
    threading.Thread(target=_wait_for_hangup, daemon=True).start()


def _wait_for_hangup() -> None:
    with suppress(OSError):
        while True:
            _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))
            time.sleep(PARENT_CHECK_SECONDS)
    os._exit(0)
