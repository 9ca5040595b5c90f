"""One load's view of the disk.

A snapshot asks the disk each question once and notes the answer. So both passes see the same
files, and a scene or a cached part is current exactly when a new snapshot gives the same answers.
"""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from loaderd.loading.fetching import Fetcher, Workspace
from loaderd.loading.memo import CHANGED_MEANWHILE, Cell, Question, Trace
from loaderd.loading.paths import Finder
from loaderd.scene.errors import LoadError
from loaderd.twins.codec import Codec
from loaderd.twins.sources import read_source
from loaderd.twins.store import TwinStamp

T = TypeVar("T")

NOT_ASKED = object()


class Refusal(NamedTuple):
    """A `LoadError` as an answer that can be compared."""

    code: str
    message: str


class Computing(threading.local):
    trace: Trace | None = None


class Snapshot:
    """Implements `Files`."""

    def __init__(self, workspace: Workspace) -> None:
        self.trace = Trace()
        self._memo = workspace.memo
        self._finder = Finder(workspace.roots)
        self._fetcher = Fetcher(workspace, self._finder)
        self._answers: dict[Question, object] = {}
        self._used: set[Cell] = set()
        self._computing = Computing()

    def find(self, folder: Path, written: str) -> Path | None:
        return cast("Path | None", self._ask(("find", str(folder), written)))

    def names(self, folder: Path, suffix: str) -> Sequence[str]:
        return cast("Sequence[str]", self._ask(("names", str(folder), suffix)))

    def read(self, path: Path) -> bytes:
        question = "digest", str(path)
        digest, actual = self._ask(question), None
        try:
            data, identity = read_source(self._finder.real(path))
            actual = identity.digest
            return data
        finally:
            if actual != digest:
                self._note(Trace({question: CHANGED_MEANWHILE}))

    def twin(self, path: Path, codec: Codec[T]) -> T:
        question = "digest", str(path)
        self._ask(question)
        fetched = self._fetcher.fetch(path, codec)
        if fetched.changed:
            self._note(Trace({question: CHANGED_MEANWHILE}))
        if fetched.cell:
            self._note(Trace(twins={fetched.cell}))
        if isinstance(error := fetched.value, LoadError):
            self._note(Trace(crashed=error.code not in ("unsupported", "limit")))
            raise LoadError(*error.args)
        return cast(T, fetched.value)

    def prefetch(self, folder: Path, written: Iterable[str], codec: Codec[Any]) -> None:
        for name in written:
            if isinstance(path := self.answer(("find", str(folder), name)), Path):
                with suppress(LoadError, OSError):
                    self._fetcher.prefetch(path, codec)

    def cached(
        self, key: Hashable, compute: Callable[[], T], still_valid: Callable[[T], bool] | None = None
    ) -> T:
        cell = self._memo.cell(key)
        self._used.add(cell)
        with cell.lock:
            trace, value = cell.trace, cast(T, cell.value)
            try:
                stands = trace and self.agrees_with(trace) and (still_valid is None or still_valid(value))
            except LoadError:
                self.trace.add(cast(Trace, trace))  # An edit to what it read may lift the refusal.
                raise
            if not (trace and stands):
                trace, value = cell.trace, cell.value = self._traced(compute)
        self.trace.add(trace)
        if self._computing.trace and still_valid is None:
            self._computing.trace.add(trace)
        return value

    def answer(self, question: Question) -> object:
        """Look without coming to depend on it."""
        if (answer := self._answers.get(question, NOT_ASKED)) is not NOT_ASKED:
            return answer
        try:
            answer = self._look(question)
        except LoadError as error:
            answer = Refusal(error.code, error.message)
        return self._answers.setdefault(question, answer)

    def depend_on(self, questions: Iterable[Question]) -> None:
        self.trace.add(Trace({question: self.answer(question) for question in questions}))

    def twin_stamps(self, questions: Iterable[Question]) -> list[TwinStamp]:
        paths = (Path(question[1]) for question in questions if question[0] == "digest")
        return [self._fetcher.twin_stamp(path) for path in paths]

    def agrees_with(self, trace: Trace) -> bool:
        answers = trace.answers.copy()  # Its own second pass may still be adding to it.
        return not trace.crashed and all(self.answer(asked) == answer for asked, answer in answers.items())

    def changes_since(self, trace: Trace) -> dict[Path, bool]:
        """Return the paths that changed, each with whether it is now gone or empty."""
        changes = {}
        for question, old in trace.answers.copy().items():
            if (new := self.answer(question)) != old:
                path = next(each for each in (new, old, Path(question[1])) if isinstance(each, Path))
                vanished = new is None or (isinstance(new, Refusal) and new.code == "not_found")
                changes[path] = vanished or self._fetcher.is_empty(path)
        return changes

    def forget_unused(self) -> None:
        """Drop what was seen only in passing. It is not in the trace, so no later load has checked it."""
        self._finder = Finder(self._finder.roots)
        self._answers = {asked: self._answers[asked] for asked in self._answers.keys() & self.trace.answers}

    def progress(self) -> tuple[int, int]:
        return self._fetcher.progress()

    def _traced(self, compute: Callable[[], T]) -> tuple[Trace, T]:
        outer = self._computing.trace
        trace = self._computing.trace = Trace()
        try:
            return trace, compute()
        finally:
            self._computing.trace = outer

    def _ask(self, question: Question) -> object:
        answer = self.answer(question)
        self.trace.note(question, answer)
        if self._computing.trace:
            self._computing.trace.note(question, answer)
        if isinstance(answer, Refusal):
            raise LoadError(*answer)
        return answer

    def _note(self, learned: Trace) -> None:
        self.trace.add(learned)
        if self._computing.trace:
            self._computing.trace.add(learned)

    def _look(self, question: Question) -> object:
        match question:
            case "find", folder, written:
                return self._finder.find(folder, written)
            case "names", folder, suffix:
                return self._finder.names(folder, suffix)
            case "digest", path:
                return self._fetcher.identity(Path(path)).digest
        raise ValueError(f"{question} is no question")
