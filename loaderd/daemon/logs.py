"""Logs go to standard error: readable on a terminal, and JSON anywhere else."""

import logging
import os
import sys
from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any

import structlog

from loaderd.daemon.config import Config
from loaderd.scene.errors import shown
from loaderd.twins.store import Outcome

log = structlog.get_logger()


class StandardError:
    """A log that cannot be written, such as one on a full disk, must not stop the daemon."""

    def _write(self, line: str) -> None:
        with suppress(OSError, ValueError):
            sys.stderr.write(line + "\n")

    debug = info = warning = error = critical = _write


class Bridge(logging.Handler):
    """Passes on what libraries log."""

    def emit(self, record: logging.LogRecord) -> None:
        log.log(
            min(record.levelno // 10 * 10, logging.CRITICAL), record.getMessage(), exc_info=record.exc_info
        )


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
        logger_factory=lambda *_: StandardError(),
    )
    logging.basicConfig(level=logging.WARNING, handlers=[Bridge()], force=True)


def log_outcome(outcome: Outcome) -> None:
    if outcome.error:
        log.warning("cannot compile", file=outcome.source, cause=outcome.error.message)
    elif outcome.unstored:
        log.warning("cannot store twin", file=outcome.source, cause=outcome.unstored)
    elif outcome.reason:
        log.info("compiled", file=outcome.source, reason=outcome.reason, seconds=round(outcome.seconds, 4))


def _paths_as_text(logger: object, method: str, event: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    return {key: shown(value) if hasattr(value, "__fspath__") else value for key, value in event.items()}
