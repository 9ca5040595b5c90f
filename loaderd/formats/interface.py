"""What a format gives to the loader, and what it gets."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from loaderd.scene.chunks import Chunk
from loaderd.scene.diagnostics import Diagnostic, Place
from loaderd.scene.records import Vector
from loaderd.twins.codec import Codec

T = TypeVar("T")
P = ParamSpec("P")


class Files(Protocol):
    """A format's only way to the disk: one snapshot of it, limited to the roots.

    Every answer is remembered, "no such file" too, and that is what makes a scene reload.
    """

    def find(self, folder: Path, written: str) -> Path | None:
        """Return a file or folder as it is spelled on disk, matching any letter case and either slash.

        Raises `LoadError` if the path leads outside the roots.
        """

    def names(self, folder: Path, suffix: str) -> Sequence[str]:
        """Return the sorted names in a folder that end in a lower-case suffix, in any letter case."""

    def read(self, path: Path) -> bytes:
        """Return a small file that gets no twin. Raises `LoadError`."""

    def twin(self, path: Path, codec: Codec[T]) -> T:
        """Return a file's opened twin, compiled first if need be. Raises `LoadError`."""

    def prefetch(self, folder: Path, written: Iterable[str], codec: Codec[T]) -> None:
        """Start getting twins that will probably be asked for."""

    def cached(
        self, key: Hashable, compute: Callable[[], T], still_valid: Callable[[T], bool] | None = None
    ) -> T:
        """Return what `compute` gave for this key before, if every answer that it got still holds.

        Whatever else it depends on belongs in `key` or must be tested by `still_valid`. That goes
        for the results of other `cached` calls too. A result is shared, and must never be changed.
        """


def query(function: Callable[Concatenate[Files, P], T]) -> Callable[Concatenate[Files, P], T]:
    """Make a function of files and of hashable, positional arguments run only when what it read changes."""

    @wraps(function)
    def ask(files: Files, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        return files.cached((function, *arguments), lambda: function(files, *arguments, **keywords))

    return ask


@dataclass(frozen=True)
class Request:
    entry: Path
    seed: int = 0
    options: Mapping[str, str] = field(default_factory=dict)
    thorough: bool = False  # also run the checks that only `loaderd check` has time for
    assets: bool = False  # also report missing models, textures and sounds

    @property
    def key(self) -> tuple[Hashable, ...]:
        """All but the seed, which most scenes do not depend on."""
        return self.entry, tuple(sorted(self.options.items())), self.thorough, self.assets


@dataclass(frozen=True)
class Infrastructure:
    records: Mapping[str, bytes]  # by id, as msgpack, in an order that depends on the files alone
    start: Vector
    diagnostics: Sequence[Diagnostic]
    seeded: bool = False  # whether another seed could give another scene


@dataclass(frozen=True)
class Visuals:
    chunks: Sequence[Chunk] = ()
    diagnostics: Sequence[Diagnostic] = ()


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


class Linker(Protocol):
    """The module `link` of a format's package."""

    def link(self, files: Files, request: Request) -> Linked:
        """Run the first pass. Raises `LoadError` only if there is no scene to give at all."""

    def root_of(self, entry: Path) -> Path:
        """Return the folder that a command without a daemon may read for this entry file."""
