"""Results that outlive a load, each with the answers from the disk that it was built on."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

# What is asked, of which path, and any further words. Asked again later, it shows what changed.
Question = tuple[str, ...]

CHANGED_MEANWHILE = object()  # an answer that no snapshot gives


@dataclass
class Trace:
    """All that some work learned from the disk."""

    answers: dict[Question, object] = field(default_factory=dict)
    twins: set["Cell"] = field(default_factory=set)
    crashed: bool = False  # It failed, perhaps for a passing cause, so a new load should try again.

    @property
    def is_sound(self) -> bool:
        """Whether a later snapshot could agree with it."""
        return not self.crashed and all(answer is not CHANGED_MEANWHILE for answer in self.answers.values())

    @property
    def twin_bytes(self) -> int:
        return sum(cell.size for cell in self.twins.copy())

    def note(self, question: Question, answer: object) -> None:
        known = self.answers.setdefault(question, answer)
        if known is not answer and known != answer:
            self.answers[question] = CHANGED_MEANWHILE

    def add(self, other: "Trace") -> None:
        for question, answer in other.answers.items():
            self.note(question, answer)
        self.twins.update(other.twins)
        self.crashed |= other.crashed


@dataclass(eq=False)
class Cell:
    """One result. Whoever holds the lock computes it, so clients that want the same thing share the work."""

    lock: threading.RLock = field(default_factory=threading.RLock)
    value: Any = None
    trace: Trace | None = None
    size: int = 0


class Memo:
    """Cells by key. A cell lives as long as a scene that used it, so only scenes need evicting."""

    def __init__(self) -> None:
        self._cells: WeakValueDictionary[Hashable, Cell] = WeakValueDictionary()
        self._lock = threading.Lock()

    def cell(self, key: Hashable) -> Cell:
        with self._lock:
            cell = self._cells.get(key)
            if cell is None:
                cell = self._cells[key] = Cell()
            return cell
