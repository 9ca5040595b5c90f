"""Runs a command of loaderd to its end."""

import subprocess
import time
from pathlib import Path

from benchmarks.harness.outcomes import WrongResult


def timed(*command: str | Path) -> tuple[float, str]:
    """Return the seconds from its start to its exit, and what it printed."""
    since = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)  # A timeout would poll, and add delay.
    seconds = time.perf_counter() - since
    if done.returncode:
        raise WrongResult(f"`{command[1]}` exited with {done.returncode}: {done.stderr[-300:]}")
    return seconds, done.stdout
