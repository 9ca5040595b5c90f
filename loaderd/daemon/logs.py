"""Logs go to standard error: readable on a terminal, and JSON anywhere else."""

import atexit
import logging
import os
import sys
import threading
import time
from collections.abc import MutableMapping
from typing import Any

import structlog

from loaderd.daemon.config import Config
from loaderd.scene.errors import path_text
from loaderd.twins.store import Outcome

MAX_UNWRITTEN = 1 << 20  # bytes
PAUSE = 0.005  # seconds after a write, so that a burst of lines does not wake the writer for each

log = structlog.get_logger()


class Writer:
    """Writes in a thread of its own, so that a pipe that nobody reads, or a full disk, only costs lines."""

    def __init__(self) -> None:
        self.dropped = 0
        self._unwritten = bytearray()
        self._changed = threading.Condition()
        threading.Thread(target=self._write, name="log", daemon=True).start()
        atexit.register(self.flush)

    def _add(self, line: str) -> None:
        with self._changed:
            if len(self._unwritten) > MAX_UNWRITTEN:
                self.dropped += 1
            else:
                self._unwritten += f"{line}\n".encode(errors="backslashreplace")
                self._changed.notify_all()

    debug = info = warning = error = critical = _add

    def flush(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._unwritten, timeout=1.0)

    def _write(self) -> None:
        while True:
            with self._changed:
                data = bytes(self._changed.wait_for(lambda: self._unwritten))
            try:
                done, lost = os.write(2, data), 0  # Blocking in `sys.stderr` would keep Python from ending.
            except OSError:
                done, lost = len(data), data.count(b"\n")
            with self._changed:
                del self._unwritten[:done]
                self.dropped += lost
                self._changed.notify_all()
            time.sleep(PAUSE)


writer = Writer()


class Bridge(logging.Handler):
    """Passes on what libraries log."""

    def emit(self, record: logging.LogRecord) -> None:
        level = min(record.levelno // 10 * 10, logging.CRITICAL)
        log.log(level, record.getMessage(), exc_info=record.exc_info)


def configure_logs(config: Config) -> None:
    readable = config.log_format == "console" or (config.log_format == "auto" and sys.stderr.isatty())
    renderer = (
        structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty() and not os.environ.get("NO_COLOR"),
            repr_native_str=True,  # so that a file's name cannot steer the terminal
            sort_keys=False,
            exception_formatter=structlog.dev.plain_traceback,
        )
        if readable
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("%H:%M:%S" if readable else "iso", utc=not readable),
            structlog.processors.format_exc_info,
            _paths_as_text,
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(config.log_level),
        logger_factory=lambda *_: writer,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[Bridge()], force=True)
    logging.captureWarnings(True)


def log_outcome(outcome: Outcome) -> None:
    if outcome.error:
        log.warning("cannot compile", file=path_text(outcome.source), cause=outcome.error.message)
    elif outcome.unstored:
        log.warning("cannot store twin", file=path_text(outcome.source), cause=outcome.unstored)
    elif outcome.reason:
        log.info(
            "compiled",
            file=path_text(outcome.source),
            reason=outcome.reason,
            seconds=round(outcome.seconds, 4),
        )


def _paths_as_text(logger: object, method: str, event: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    return {key: path_text(value) if hasattr(value, "__fspath__") else value for key, value in event.items()}
