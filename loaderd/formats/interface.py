"""What a format gives to the loader, and what it gets."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import wraps
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from msgspec import Struct

from loaderd.scene.chunks import Chunk
from loaderd.scene.diagnostics import Diagnostic, Place, quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.records import ORIGIN, Vector
from loaderd.twins.codec import Codec, Summary

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

PathLike = Path | str
Key = tuple[Any, ...]  # a query, and its arguments


class Files(Protocol):
    """A format's only way to the disk: one snapshot of it, limited to the roots.

    Every answer is remembered, "no such file" too, and that is what makes a scene reload.
    """

    is_consistent: bool  # False once a file has changed, or a worker has failed, while it was read

    def find(self, folder: PathLike, written: str) -> Path | None:
        """Return a file or folder as it is spelled on disk, matching any letter case and either slash.

        Raises `LoadError` if the path leads outside the roots.
        """

    def find_name(self, folder: str, written: str) -> str | None:
        """The same as text, which is several times quicker than a `Path`."""

    def names(self, folder: PathLike, suffix: str) -> Sequence[str]:
        """Return the sorted names in a folder that end in a lower-case suffix, in any letter case."""

    def read(self, path: PathLike) -> bytes:
        """Return a small file that gets no twin. Raises `LoadError`."""

    def twin(self, path: PathLike, codec: Codec[T]) -> T:
        """Return a file's opened twin, compiled first if need be. Raises `LoadError`."""

    def summary(self, path: PathLike, codec: Codec[Any]) -> Summary:
        """Return the summary in a file's twin, without reading the rest. Raises `LoadError`."""

    def digest(self, path: PathLike) -> bytes:
        """Return the hash of a file. Raises `LoadError`."""

    def includes(self, folder: str, path: str, codec: Codec[Any]) -> list[str]:
        """Return the includes in a file's summary, and prefetch them from a folder. Raises `LoadError`."""

    def prefetch(self, folder: PathLike, written: Iterable[str], codec: Codec[T]) -> None:
        """Start getting the twins of files that will probably be asked for, and of what those include."""

    def seed(self) -> int:
        """Return the seed of the load. Only those who ask for it depend on it."""

    def ask(self, key: Key) -> Any:
        """Return the result of a query. Calling a function that is declared as one does this."""

    def ask_with(self, key: Key, callback: Callable[[Any], Any]) -> Any: ...

    def ask_if_ready(self, key: Key) -> Any:
        """Return None unless this snapshot has the result already, and it needs no callback."""

    def ask_each(self, question: Key, arguments: Iterable[Hashable]) -> list[Any]:
        """Ask one query many times, each with another last argument."""

    def ask_ahead(self, keys: Iterable[Key], callback: Callable[[Any], Any] | None = None) -> Iterator[Any]:
        """Get many results of a stored query ready, with their jobs on other cores. Yield those that ran.

        The caller depends on none of them until it asks.
        """

    def has(self, key: Key) -> bool:
        """Tell whether a query has a result in this snapshot already."""


class Keeping(Enum):
    INPUT = "It looks at the disk, once for each snapshot."
    SMALL = "It is cheap. If it runs again and gives a value with the same repr, nothing above it runs."
    SHARED = "All scenes share its result, for as long as one of them holds it."
    STORED = "Its result goes to the cache folder too. So may all that it asks, which must therefore pickle."


def declare(keeping: Keeping) -> Callable[[F], F]:
    """Make a query of a function that takes `Files` and hashable, positional arguments.

    It runs only if something that it read through those files has changed, other queries included. So
    it must depend on nothing else, and nobody may change its result. The one exception is a keyword
    argument `callback`, whose answers are checked by making the same calls again.

    It may be a generator that returns its result, and on the way yields a `Job`.
    """

    def decorate(function: F) -> F:
        @wraps(function)
        def ask(files: Files, *arguments: Hashable, callback: Callable[[Any], Any] | None = None) -> Any:
            return files.ask_with((ask, *arguments), callback) if callback else files.ask((ask, *arguments))

        ask.keeping = keeping  # type: ignore[attr-defined]
        return cast(F, ask)

    return decorate


query, small_query, stored_query = map(declare, (Keeping.SHARED, Keeping.SMALL, Keeping.STORED))


@dataclass(frozen=True)
class Request:
    entry: Path
    seed: int = 0
    options: Mapping[str, str] = field(default_factory=dict)
    thorough: bool = False  # also run the checks that only `loaderd check` has time for
    assets: bool = False  # also report missing models, textures and sounds
    placed: bool = False  # also find the position of a mistake among a record's words

    @property
    def key(self) -> tuple[Hashable, ...]:
        """All but the seed, which most scenes do not depend on."""
        return self.entry, tuple(sorted(self.options.items())), self.thorough, self.assets, self.placed

    @property
    def queue(self) -> Hashable:
        """The loads of one queue are linked in turn. Thorough ones are slow, so they have their own."""
        return (self.entry, "thorough") if self.thorough else self.entry


@dataclass(frozen=True)
class Infrastructure:
    records: Mapping[str, bytes]  # by id, as msgpack, in an order that depends on the files alone
    start: Vector
    diagnostics: Sequence[Diagnostic]


class Visuals(Struct):
    chunks: Sequence[Chunk] = ()
    diagnostics: Sequence[Diagnostic] = ()
    size: int = 0  # of the chunks. It may be left out.

    def __post_init__(self) -> None:
        self.size = self.size or sum([len(chunk.head) + len(chunk.body) for chunk in self.chunks])


class Linked(Protocol):
    """A scene whose first pass is done."""

    @property
    def infrastructure(self) -> Infrastructure: ...

    def visuals(self) -> Visuals:
        """Run the second pass. It is called at most once."""

    def visual_nodes(self) -> Iterator[Mapping[str, object]]:
        """Yield the lines that `loaderd dump` prints for the second pass."""

    def locate_record(self, id: str) -> Place | None: ...

    def locate_row(self, key: str, index: int) -> Place | None: ...


@dataclass(frozen=True)
class RecordsOnly:
    """A `Linked` whose second pass is empty. `places` are by record id."""

    infrastructure: Infrastructure
    places: Mapping[str, Place] = field(default_factory=dict)

    def visuals(self) -> Visuals:
        return Visuals()

    def visual_nodes(self) -> Iterator[Mapping[str, object]]:
        return iter(())

    def locate_record(self, id: str) -> Place | None:
        return self.places.get(id)

    def locate_row(self, key: str, index: int) -> Place | None:
        return None


def only_checked(request: Request, check: Callable[[], Iterable[Diagnostic]]) -> RecordsOnly:
    """Link a file that is no scene: it has diagnostics, and nothing to load."""
    if not request.thorough:
        raise LoadError(
            "unsupported", f"{quoted(path_text(request.entry.name))} is no scene; it can only be checked"
        )
    return RecordsOnly(Infrastructure({}, ORIGIN, list(check())))


class Linker(Protocol):
    """The module `link` of a format's package."""

    def link(self, files: Files, request: Request) -> Linked:
        """Run the first pass. Raises `LoadError` only if there is no scene to give at all."""

    def root_of(self, entry: Path) -> Path:
        """Return the folder that a command without a daemon may read for this entry file."""
