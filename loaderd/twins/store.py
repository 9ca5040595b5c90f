"""Where a source's twin lies, and how it is read and brought up to date."""

import os
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.pages import read_at
from loaderd.system.files import exists, fstat, lstat, open_regular, set_mode
from loaderd.system.folders import cache_folder
from loaderd.system.paths import mirrored, real_path, unmirrored
from loaderd.twins import container
from loaderd.twins.codec import Codec, Summary
from loaderd.twins.container import DAMAGED, HEADER, Stale
from loaderd.twins.disk import Permissions, make_private_folder, write_atomically
from loaderd.twins.sources import Identity, identify, read_source, remember

UNUSUAL_SUFFIX = ".twin"
MAX_GROWTH = 16  # No payload is this many times larger than its source, but for one of under 64 MiB.
LARGE_TWIN = 1 << 20  # A larger one stays on disk until its payload is needed.

SmallFiles = dict[str, tuple[bytes, tuple[int, int, int, bool]]]  # by path, with the fields of `Permissions`
TwinStamp = tuple[int, ...]  # a twin's stat data, or empty if there is no twin


class Slot(Struct, frozen=True, gc=False):
    """A source, and the places that its twin may take, best first. With none it is never stored."""

    source: str
    codec: Codec[Any]
    places: tuple[str, ...]


class Outcome(NamedTuple):
    """The result of baking one source."""

    source: str
    reason: str | None = None  # why it was compiled, or None if it was fresh
    seconds: float = 0.0
    identity: Identity | None = None  # of the source that gave the twin, or that was refused
    twin: bytes | None = None  # if it was asked for, and is not better read from disk
    includes: str = ""  # those of its summary
    error: LoadError | None = None  # why there is no twin
    unstored: str | None = None  # why the twin is not on disk

    @property
    def failure(self) -> str | None:
        return self.error.message if self.error else self.unstored


class Store:
    """With a `cache_dir`, every twin lies there. Without, only those that cannot lie beside their source."""

    def __init__(self, cache_dir: Path | None = None, *, enabled: bool = True) -> None:
        self.folder = real_path(cache_dir or cache_folder())
        self._beside = cache_dir is None
        self._enabled = enabled

    def slot(self, source: str, codec: Codec[Any], *, usual_name: bool = True) -> Slot:
        """A source with an unusual name gets no twin beside it, or `gra` would overwrite `grab`."""
        if not self._enabled or source.rpartition("/")[2].startswith(codec.scratch_prefixes):
            return Slot(source, codec, ())
        if not usual_name:
            return Slot(source, codec, (f"{self.folder}{mirrored(source)}.{codec.variant}{UNUSUAL_SUFFIX}",))
        cached = f"{self.folder}{mirrored(source)}b"
        return Slot(source, codec, (f"{source}b", cached) if self._beside else (cached,))

    def mirror_of(self, path: Path | str) -> str:
        """The cache folder repeats the whole path of each source."""
        return f"{self.folder}{mirrored(path)}"

    def source_of(self, twin: str) -> str:
        is_unusual = twin.endswith(UNUSUAL_SUFFIX)
        source = twin.removesuffix(UNUSUAL_SUFFIX).rpartition(".")[0] if is_unusual else twin[:-1]
        return (
            unmirrored(source.removeprefix(self.folder)) if source.startswith(f"{self.folder}/") else source
        )


class FreshTwin:
    """A twin whose header and summary are right. A large one stays on disk, and is held open."""

    def __init__(
        self, codec: Codec[Any], identity: Identity, data: bytes, file: FileIO | None = None
    ) -> None:
        """With a `file`, `data` is only its start."""
        self._header = container.header_in(data, codec, identity.size, identity.digest)
        self._start = HEADER.size + self._header.summary_size
        self._data, self._file, self.identity = data, file, identity
        self.size = fstat(file.fileno()).st_size if file else len(data)
        if self._start > self.size:
            raise Stale(DAMAGED)
        summary = (
            read_at(file, HEADER.size, self._header.summary_size) if file else data[HEADER.size : self._start]
        )
        self.summary = container.checked_summary(self._header, summary)
        self.is_on_disk = file is not None
        if file:
            weakref.finalize(self, file.close)

    def payload(self) -> memoryview:
        try:
            data = read_at(self._file, self._start, self.size - self._start) if self._file else None
        except OSError as error:
            raise Stale(f"the twin cannot be read: {error.strerror}") from None
        return container.checked_payload(self._header, data or memoryview(self._data)[self._start :])


def twin_stamp(places: Sequence[str]) -> TwinStamp:
    with suppress(Stale):
        _, status = _existing_place(places)
        return status.st_ino, status.st_size, status.st_mtime_ns
    return ()


def open_twin(slot: Slot, identity: Identity) -> FreshTwin:
    """Raises `Stale`."""
    place, status = _existing_place(slot.places)
    try:
        file = open_regular(place, status)
        try:
            if status.st_size > MAX_GROWTH * identity.size + (64 << 20):
                raise Stale(DAMAGED)
            is_large = status.st_size > LARGE_TWIN
            data = file.read(HEADER.size if is_large else status.st_size + 1)
            twin = FreshTwin(slot.codec, identity, data, file if is_large else None)
            if identity.permissions.is_exposed_by(status.st_mode, status.st_gid):
                raise Stale("the twin is more readable than its source")
        except BaseException:
            file.close()
            raise
        if not is_large:
            file.close()
    except OSError as error:
        raise Stale(f"the twin cannot be read: {error.strerror}") from None
    remember(place, identity)
    return twin


def small_twin(slot: Slot, files: SmallFiles) -> FreshTwin | None:
    """As `open_twin`, for a source and a twin that have been read already."""
    twin = slot.places and (files.get(slot.places[-1]) or files.get(slot.places[0]))
    if not (twin and (source := _small_source(slot, files))):
        return None
    (_, identity), (data, (mode, _, group, _)) = source, twin
    try:
        is_exposed = identity.permissions.is_exposed_by(mode, group)
        return None if is_exposed else FreshTwin(slot.codec, identity, data)
    except Stale:
        return None


def bake(slot: Slot, files: SmallFiles, *, keep: bool, reason: str | None = None) -> Outcome:
    """Bring a twin up to date. `keep` asks for it, and a `reason` forces a compile.

    What is among the `files` is not read again.
    """
    since, identity, is_forced = time.perf_counter(), None, reason is not None
    try:
        if reason is None:
            try:
                return Outcome(slot.source, identity=_fresh_identity(slot, files))
            except Stale as stale:
                reason = str(stale)
        data, identity = _small_source(slot, files) or read_source(slot.source)
        summary, start, payload = compile_twin(slot, data, identity)
    except LoadError as error:
        _protect_old_twins(slot)
        return Outcome(slot.source, reason, identity=identity, error=error)
    del data
    unstored = _write_twin(slot, identity, [start, payload])
    is_sent = keep and (is_forced or unstored or not slot.places or len(payload) < LARGE_TWIN)
    twin, seconds = start + payload if is_sent else None, time.perf_counter() - since
    return Outcome(
        slot.source, reason, seconds, identity, twin, summary.includes if keep else "", None, unstored
    )


def compile_twin(slot: Slot, data: bytes, identity: Identity) -> tuple[Summary, bytes, bytes]:
    """Return a twin's summary, its start and its payload."""
    try:
        payload = slot.codec.compile(data)
    except LoadError as error:  # A codec sees only bytes, so the file's name is added here.
        raise LoadError(error.code, f"{path_text(slot.source)}: {error.message}", error.line) from None
    summary = slot.codec.summary_of(payload)
    return (
        summary,
        container.start_of_twin(slot.codec, identity.size, identity.digest, summary, payload),
        payload,
    )


def _small_source(slot: Slot, files: SmallFiles) -> tuple[bytes, Identity] | None:
    found = files.get(slot.source)
    return (found[0], Identity.of(found[0], Permissions(*found[1]))) if found else None


def _fresh_identity(slot: Slot, files: SmallFiles) -> Identity:
    """With no twin, or after an edit that changes its size, a source need not be hashed to be stale."""
    if twin := small_twin(slot, files):
        twin.payload()
        return twin.identity
    place, status = _existing_place(slot.places)
    with suppress(OSError), open_regular(place, status) as file:
        container.header_in(file.read(HEADER.size), slot.codec, lstat(slot.source).st_size, None)
    identity = identify(slot.source, slot.places)
    open_twin(slot, identity).payload()
    return identity


def _existing_place(places: Sequence[str]) -> tuple[str, os.stat_result]:
    """A twin in the cache folder hides one beside the source: that one could not be replaced."""
    for place in reversed(places):
        try:
            if place is places[0] or exists(place):
                return place, lstat(place)
        except OSError:
            continue
    raise Stale("it has no twin")


def _write_twin(slot: Slot, identity: Identity, pieces: list[bytes]) -> str | None:
    """Return None once the twin is stored, or else why it is not."""
    causes = []
    for place in slot.places:
        try:
            if place == slot.places[-1]:
                make_private_folder(os.path.dirname(place))
            elif not os.stat(os.path.dirname(place)).st_mode & 0o222:
                continue  # The folder is meant to be read-only, although root could write to it.
            write_atomically(place, pieces, identity.permissions)
            if place != slot.places[-1] and exists(slot.places[-1]):
                Path(slot.places[-1]).unlink(missing_ok=True)
        except OSError as error:
            causes.append(f"cannot write {path_text(place)}: {error.strerror}")
        else:
            remember(place, identity)
            if place != slot.places[0]:
                _protect_old_twins(slot)
            return None
    _protect_old_twins(slot)
    return "; ".join(causes) or None


def _protect_old_twins(slot: Slot) -> None:
    """A twin that could not be replaced still holds its source's old text."""
    for place in slot.places:
        with suppress(OSError), open_regular(place) as file:
            source, twin = Permissions.of(slot.source, lstat(slot.source)), fstat(file.fileno())
            if source.is_exposed_by(twin.st_mode, twin.st_gid) and container.is_own(file.read(HEADER.size)):
                set_mode(file.fileno(), source.mode_for(twin.st_gid))
