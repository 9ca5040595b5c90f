"""The one exception that reading raises."""

import os
from pathlib import Path

from loaderd.system.paths import slashed


class LoadError(Exception):
    """A file cannot be used at all.

    For an entry file it ends the load, and `code` goes to the client. For any other file the
    linker turns it into a diagnostic. The codes are `not_found`, `outside_root`, `unreadable`,
    `unsupported`, `bad_request`, `limit` and `internal`.
    """

    def __init__(self, code: str, message: str, line: int = 1, subject: str | None = None) -> None:
        super().__init__(code, message, line, subject)
        self.subject = subject  # the path as it was written, for a diagnostic
        self.code = code
        self.message = message
        self.line = line

    def __str__(self) -> str:
        return self.message


def path_text(path: Path | str) -> str:
    """Return a path as text that can be sent, even if its name on disk is not UTF-8."""
    text = path if isinstance(path, str) else slashed(path)
    return text if text.isascii() else os.fsencode(text).decode(errors="backslashreplace")
