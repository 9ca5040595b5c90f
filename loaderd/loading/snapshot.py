"""One load's view of the disk.

A snapshot asks the disk each question once, and keeps the answer as an input of its queries. So both
passes see the same files, and a scene is current exactly when a later snapshot gets the same answers.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from loaderd.formats.interface import Keeping, Key, PathLike, declare
from loaderd.loading.fetching import Fetched, Fetcher, Workspace
from loaderd.loading.paths import Finder
from loaderd.loading.queries import Queries, Result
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

    def __reduce__(self) -> tuple[object, ...]:
        return Content, (self.source, self.identity)


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a snapshot asked and how it was answered, without the files' contents."""

    fingerprints: dict[Key, int]
    names: set[str]  # in lower case, of the files and folders that it looked for


class Snapshot(Queries):
    """Implements `Files`."""

    def __init__(self, workspace: Workspace, seed: int = 0, *, background: bool = False) -> None:
        super().__init__(workspace.results)
        self.fetcher = Fetcher(workspace, Finder(workspace.roots, workspace.disk), background)
        self.bytes_held = 0  # of its twins
        self.files_read = 0  # as opposed to inherited
        self._workspace = workspace
        self._seed = seed
        self._compared: dict[Key, Result] = {}  # an earlier snapshot's results, as `outdated_in` saw them
        self._mismatched: dict[tuple[Content, Codec[Any]], Fetched] = {}  # twins of a newer source

    @property
    def finder(self) -> Finder:
        return self.fetcher.finder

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
            data, identity = self._workspace.disk.read(content.source)
            digest = identity.digest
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

    def includes(self, folder: str, path: str, codec: Codec[Any]) -> list[str]:
        written = self.fetcher.vocabulary.lines(self.summary(path, codec).includes)
        self.fetcher.prefetch(folder, written, codec)
        return written

    def prefetch(self, folder: PathLike, written: Iterable[str], codec: Codec[Any]) -> None:
        self.fetcher.prefetch(slashed(folder), written, codec)

    def inputs(self) -> Inputs:
        return Inputs({each.key: each.fingerprint for each in _inputs_among(self.results)}, self.finder.names)

    def changes_since(self, earlier: Inputs) -> Changes:
        return self._describe(
            key for key, old in earlier.fingerprints.items() if self.result_for(key).fingerprint != old
        )

    def outdated_in(self, earlier: "Snapshot", suspects: set[str] | None = None) -> list[Result]:
        """Return the earlier inputs that have other answers now. Call it before anything else is asked."""
        with earlier.disk_lock:
            outdated = self._outdated(earlier.finder, earlier.results, suspects)
            self.fetcher.prefetched = {
                key: set(names) for key, names in earlier.fetcher.prefetched.copy().items()
            }
            if outdated:  # Its second pass may yet add inputs, which are not checked.
                self._compared = earlier.results.copy()
            else:  # This finder has the same answers, and fewer recent files to check.
                earlier.fetcher = Fetcher(self._workspace, self.finder, earlier.fetcher.background)
                earlier.fetcher.prefetched = self.fetcher.prefetched
            return outdated

    def describe(self, outdated: Iterable[Result]) -> Changes:
        return self._describe(each.key for each in outdated if each.key[0] is not _seed_input)

    def inherit(self, earlier: "Snapshot", outdated: list[Result]) -> None:
        results, self._compared = self._compared, {}
        if results and earlier.is_consistent:
            for each in outdated:
                self._replace(each.value, self.result_for(each.key).value)
            self.bytes_held += earlier.bytes_held
            self.take_over(results, earlier.outermost, outdated)

    def inherit_stored(self, finder: Finder, listed: list[Result]) -> None:
        """Start from what an earlier process found out, so that only the files that changed are read."""
        results = {each.key: each for each in listed}
        self.take_over(results, listed, self._outdated(finder, results, None))

    def storable(self, roots: Iterable[Result]) -> list[Result]:
        """Return the results of stored queries among some results and all that those depend on."""
        return [each for each in self.needed_by(roots) if each.key[0].keeping is Keeping.STORED]

    def depends_on_seed(self, result: Result) -> bool:
        seed = self.results.get((_seed_input,))
        return seed is not None and seed in result.dependencies

    def _replace(self, old: object, new: object) -> None:
        """A file that has changed will need its twins again, and workers can make many at once."""
        for codec, fetched in list(old.twins.items()) if isinstance(old, Content) else ():
            self.bytes_held -= fetched.size
            if isinstance(new, Content):
                self.fetcher.compile_ahead(new.source, new.identity.size, codec)

    def _outdated(
        self, finder: Finder, results: dict[Key, Result], suspects: set[str] | None
    ) -> list[Result]:
        if (touched := self.finder.catch_up(finder, suspects)) is None:
            inputs = _inputs_among(results)
        else:
            keys = [(_seed_input,), *((_content_input, path) for path in touched)]
            inputs = list(filter(None, map(results.get, keys)))
        return [each for each in inputs if self.result_for(each.key).fingerprint != each.fingerprint]

    def _describe(self, keys: Iterable[Key]) -> Changes:
        changes = {}
        for key in keys:
            answer = self.result_for(key).value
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
            self.bytes_held += fetched.size
        else:
            self.is_consistent, self._mismatched[content, codec] = False, fetched
        return fetched


def _inputs_among(results: dict[Key, Result]) -> list[Result]:
    return [each for each in list(results.values()) if each.key[0].keeping is Keeping.INPUT]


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
        snapshot.files_read += 1
        return Content(source, snapshot.fetcher.identify(source))
    except LoadError as error:
        if error.code == "unreadable":  # The cause may pass with no change to the file.
            snapshot.finder.check_again(source)
        return Failure(error.code, error.message)
