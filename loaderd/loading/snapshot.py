"""One load's view of the disk.

A snapshot asks the disk each question once, and keeps the answer as an input of its queries. So both
passes see the same files, and a scene is current exactly when a later snapshot gets the same answers.
"""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from loaderd.formats.interface import Keeping, Key, PathLike, declare
from loaderd.loading.fetching import Fetched, Fetcher, Workspace
from loaderd.loading.graph import Result
from loaderd.loading.paths import Finder
from loaderd.loading.queries import Queries
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import slashed
from loaderd.twins.codec import Codec, Summary
from loaderd.twins.container import DAMAGED, Stale
from loaderd.twins.sources import Identity
from loaderd.twins.store import FreshTwin

T = TypeVar("T")

Changes = dict[Path, bool]  # each path that changed, with whether it is now gone or empty


class Failure(NamedTuple):
    """A `LoadError`, kept as the value of an input."""

    code: str
    message: str


class Content:
    """A file as a snapshot found it, with its twins. Its repr, and so its fingerprint, is its digest."""

    def __init__(self, source: str, identity: Identity) -> None:
        self.source = source
        self.identity = identity
        self.twins: dict[Codec[Any], Fetched] = {}

    def __repr__(self) -> str:
        return self.identity.digest.hex()


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a snapshot asked and how it was answered, without the files' contents."""

    fingerprints: dict[Key, int]
    names: set[str]  # in lower case, of the files and folders that it looked for


class Snapshot(Queries):
    """Implements `Files`."""

    def __init__(self, workspace: Workspace, seed: int = 0, *, background: bool = False) -> None:
        super().__init__(workspace.results)
        self.finder = Finder(workspace.roots, workspace.disk)
        self.fetcher = Fetcher(workspace, background=background)
        self._workspace = workspace
        self._seed = seed
        self._disk_lock = threading.RLock()
        self._compared: dict[Key, Result] = {}  # an earlier snapshot's results, as `outdated_in` saw them
        self._mismatched: dict[tuple[Content, Codec[Any]], Fetched] = {}  # twins of a newer source

    def find(self, folder: PathLike, written: str) -> Path | None:
        return Path(found) if (found := self.find_name(slashed(folder), written)) else None

    def find_name(self, folder: str, written: str) -> str | None:
        return cast("str | None", _unwrap(self.ask((_find_input, folder, written))))

    def names(self, folder: PathLike, suffix: str) -> Sequence[str]:
        return cast("Sequence[str]", _unwrap(self.ask((_listing_input, slashed(folder), suffix))))

    def seed(self) -> int:
        return cast(int, self.ask((_seed_input,)))

    def digest(self, path: PathLike) -> bytes:
        return self._content(path).identity.digest

    def read(self, path: PathLike) -> bytes:
        content, digest = self._content(path), None
        try:
            data, (digest, *_) = self._workspace.disk.read(content.source)
            return data
        finally:
            self.is_consistent &= digest == content.identity.digest

    def summary(self, path: PathLike, codec: Codec[Any]) -> Summary:
        return _twin_of(self._fetch(self._content(path), codec)).summary

    def twin(self, path: PathLike, codec: Codec[T]) -> T:
        content = self._content(path)
        for reason in (None, DAMAGED):
            fetched = self._fetch(content, codec, reason)
            try:
                opened = fetched.opened or codec.open((twin := _twin_of(fetched)).payload())
            except (Stale, ValueError) as error:
                cause = str(error)
                continue
            if fetched.opened is None and (codec.stays_open or not twin.is_on_disk):
                fetched.opened = opened
            return cast(T, opened)
        self.is_consistent = False
        raise LoadError("internal", f"{path_text(path)}: its new twin is unusable: {cause}")

    def expect_includes(self, folder: str, path: str, codec: Codec[Any]) -> None:
        self.fetcher.expect(self.finder, folder, self.summary(path, codec).includes, codec)

    def prefetch(self, folder: PathLike, written: Iterable[str], codec: Codec[Any]) -> None:
        self.fetcher.prefetch(self.finder, slashed(folder), written, codec)

    def inputs(self) -> Inputs:
        return Inputs({each.key: each.fingerprint for each in self._inputs()}, self.finder.names)

    def changes_since(self, earlier: Inputs) -> Changes:
        return self._describe(
            key for key, old in earlier.fingerprints.items() if self._result(key).fingerprint != old
        )

    def outdated_in(self, earlier: "Snapshot", suspects: set[str] | None = None) -> list[Result]:
        """Return the earlier inputs that have other answers now. Call it before anything else is asked."""
        with earlier._disk_lock:
            self._compared = earlier._results.copy()  # Its second pass may yet add inputs, unchecked.
            if (touched := self.finder.catch_up(earlier.finder, suspects)) is None:
                inputs = earlier._inputs()
            else:
                keys = [(_seed_input,), *((_content_input, path) for path in touched)]
                inputs = list(filter(None, map(earlier._results.get, keys)))
            outdated = [each for each in inputs if self._result(each.key).fingerprint != each.fingerprint]
            if not outdated:
                earlier.finder = self.finder  # It has the same answers, and fewer recent files to check.
            return outdated

    def describe(self, outdated: Iterable[Result]) -> Changes:
        return self._describe(each.key for each in outdated if each.key[0] is not _seed_input)

    def inherit(self, earlier: "Snapshot", outdated: list[Result]) -> None:
        results, self._compared = self._compared, {}
        if earlier.is_consistent:
            self.fetcher.bytes_held = earlier.fetcher.bytes_held - sum(map(_bytes_in, outdated))
            self._inherit(earlier, results, outdated)

    def depends_on_seed(self, result: Result) -> bool:
        seed = self._results.get((_seed_input,))
        return seed is not None and seed in result.dependencies

    def _look(self, key: Key) -> Result:
        with self._disk_lock:
            return super()._look(key)

    def _inputs(self) -> list[Result]:
        return [each for each in list(self._results.values()) if each.key[0].keeping is Keeping.INPUT]

    def _describe(self, keys: Iterable[Key]) -> Changes:
        changes = {}
        for key in keys:
            answer = self._result(key).value
            if isinstance(answer, Failure):
                is_gone = answer.code == "not_found"
            else:
                is_gone = answer is None or (isinstance(answer, Content) and answer.identity.size == 0)
            asked = (
                Path(key[1], key[2].replace("\\", "/").lstrip("/")) if key[0] is _find_input else Path(key[1])
            )
            changes[Path(answer) if isinstance(answer, str) else asked] = is_gone
        return changes

    def _content(self, path: PathLike) -> Content:
        return cast(Content, _unwrap(self.ask((_content_input, slashed(path)))))

    def _fetch(self, content: Content, codec: Codec[Any], reason: str | None = None) -> Fetched:
        if reason is None and (known := content.twins.get(codec) or self._mismatched.get((content, codec))):
            return known
        fetched = self.fetcher.fetch(content.source, codec, content.identity, reason)
        is_lost = isinstance(fetched.twin, LoadError) and fetched.twin.code == "internal"
        if fetched.identity and fetched.identity.digest == content.identity.digest and not is_lost:
            content.twins[codec] = fetched
            self.fetcher.bytes_held += fetched.size
        else:
            self.is_consistent, self._mismatched[content, codec] = False, fetched
        return fetched


def _bytes_in(result: Result) -> int:
    return sum(each.size for each in result.value.twins.values()) if isinstance(result.value, Content) else 0


def _twin_of(fetched: Fetched) -> FreshTwin:
    if isinstance(fetched.twin, LoadError):
        raise LoadError(*fetched.twin.args)
    return fetched.twin


def _unwrap(answer: Any) -> Any:
    if type(answer) is Failure:
        raise LoadError(*answer)
    return answer


@declare(Keeping.INPUT)
def _seed_input(snapshot: Snapshot) -> int:
    return snapshot._seed


@declare(Keeping.INPUT)
def _find_input(snapshot: Snapshot, folder: str, written: str) -> str | Failure | None:
    try:
        return snapshot.finder.find(folder, written)
    except LoadError as error:
        return Failure(error.code, error.message)


@declare(Keeping.INPUT)
def _listing_input(snapshot: Snapshot, folder: str, suffix: str) -> tuple[str, ...] | Failure:
    try:
        return snapshot.finder.ending_in(folder, suffix)
    except LoadError as error:
        return Failure(error.code, error.message)


@declare(Keeping.INPUT)
def _content_input(snapshot: Snapshot, path: str) -> Content | Failure:
    try:
        source = snapshot.finder.real(path)
        return Content(source, snapshot.fetcher.identify(source))
    except LoadError as error:
        if error.code == "unreadable":  # The cause may pass with no change to the file.
            snapshot.finder.check_again(source)
        return Failure(error.code, error.message)
