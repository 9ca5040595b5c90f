"""What a source of file events reports."""

from enum import Enum


class Event(Enum):
    WRITING = "written to, and still open"
    CLOSED = "closed after a write"
    PARTIAL = "closed, but more is likely to follow"
    REPLACED = "linked, renamed or removed, with all that it holds"
    TOUCHED = "given another mode, owner or time"


Hint = tuple[str, Event]
