"""The two ways to run a batch of compiles: in a supervised process, or in the calling thread."""

import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import cast

from loaderd.system.processes import answers_within, start_worker
from loaderd.twins.store import Outcome
from loaderd.twins.worker import Task, run

PATIENCE = 300.0  # seconds for one batch, before its worker counts as hung
PACKAGE_FOLDER = Path(__file__).parents[2]
PROGRAM = """
import sys
sys.path.append(sys.argv[1])
import loaderd.formats.maszyna.twin  # Its grammar is slow to import, and no load should wait for that.
from loaderd.twins.worker import main
main()
"""


class WorkerDied(Exception):
    """The batch was lost. The text says how the worker ended."""


class Worker:
    """Compiles in the calling thread. That suits a short command, as the core releases the GIL."""

    def run(self, tasks: list[Task]) -> list[Outcome]:
        return run(tasks)

    def close(self) -> None:
        pass


class ProcessWorker(Worker):
    """Compiles in a child process, which is started anew when it dies, and ends with its parent."""

    def __init__(self) -> None:
        self._process = self._start()
        self._closed = False

    @staticmethod
    def _start() -> "subprocess.Popen[bytes]":
        # -P keeps the working folder, which may be a scenery from anywhere, off the module path.
        return start_worker([sys.executable, "-P", "-c", PROGRAM, str(PACKAGE_FOLDER)])

    def run(self, tasks: list[Task]) -> list[Outcome]:
        try:
            if self._process.poll() is not None and not self._closed:
                self._stop()
                self._process = self._start()
            requests, replies = self._process.stdin, self._process.stdout
            assert requests and replies
            pickle.dump(tasks, requests)
            requests.flush()
            if answers_within(self._process, PATIENCE):
                return cast(list[Outcome], pickle.load(replies))
            cause = f"gave no answer for {PATIENCE:.0f} s"
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            cause = "died"
        raise WorkerDied(f"{cause} (exit status {self._stop()})")

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _stop(self) -> int:
        self._process.kill()
        with suppress(OSError), self._process:  # Leaving the block closes its pipes.
            pass
        return self._process.wait()
