"""Where a source's twin lies, and how it is read and brought up to date."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any

from xxhash import xxh3_64, xxh3_64_intdigest

from loaderd.scene.errors import LoadError, shown
from loaderd.scene.pages import read_rest
from loaderd.twins.codec import Codec
from loaderd.twins.container import HEADER, Stale, checksum_in, header_for, is_own
from loaderd.twins.disk import Source, blocks, make_private_folder, open_regular, write_atomically
from loaderd.twins.sources import Identity, identify, read_source, remember

DAMAGED = "the twin is damaged"
UNUSUAL_SUFFIX = ".twin"
MAX_GROWTH = 16  # No payload is this many times larger than its source.

TwinStamp = tuple[int, ...]  # a twin's stat data, or empty if there is no twin


@dataclass(frozen=True)
class Slot:
    """A source, and the places that its twin may take, best first. With none it is never stored."""

    source: Path
    codec: Codec[Any]
    places: tuple[str, ...]  # as text, since a `Path` is slow to make and to send to a worker


@dataclass(frozen=True)
class Outcome:
    """What came of baking a slot."""

    source: Path
    reason: str | None = None  # why it was compiled, or None if it was fresh
    seconds: float = 0.0
    identity: Identity | None = None  # of the source that gave the payload, or that was refused
    payload: bytes | None = None
    error: LoadError | None = None  # why there is no payload
    unstored: str | None = None  # why the twin is not on disk

    @property
    def failure(self) -> str | None:
        return self.error.message if self.error else self.unstored


def default_cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "loaderd")


class Store:
    """With a `cache_dir`, every twin lies there. Without, only those that cannot lie beside their source."""

    def __init__(self, cache_dir: Path | None = None, *, enabled: bool = True) -> None:
        self.folder = Path(os.path.realpath(cache_dir or default_cache_dir()))
        self._beside = cache_dir is None
        self._enabled = enabled

    def slot(self, source: Path, codec: Codec[Any], *, usual_name: bool = True) -> Slot:
        """A source with an unusual name gets no twin beside it, or `gra` would overwrite `grab`."""
        if not self._enabled or source.name.startswith(codec.scratch_prefixes):
            return Slot(source, codec, ())
        if not usual_name:
            return Slot(source, codec, (f"{self.mirror_of(source)}{UNUSUAL_SUFFIX}",))
        cached = f"{self.mirror_of(source)}b"
        return Slot(source, codec, (f"{source}b", cached) if self._beside else (cached,))

    def mirror_of(self, path: Path | str) -> str:
        """The cache folder repeats the whole path of each source."""
        return f"{self.folder}{path}"

    def source_of(self, twin: str) -> str:
        source = twin.removesuffix(UNUSUAL_SUFFIX) if twin.endswith(UNUSUAL_SUFFIX) else twin[:-1]
        return source.removeprefix(str(self.folder)) if source.startswith(f"{self.folder}/") else source


def twin_stamp(places: Sequence[str]) -> TwinStamp:
    for place in reversed(places):
        with suppress(OSError):
            status = os.lstat(place)
            return status.st_ino, status.st_size, status.st_mtime_ns
    return ()


def read_twin(slot: Slot, identity: Identity) -> bytes:
    """Return the payload of a fresh twin, or raise `Stale`."""
    with _fresh_twin(slot, identity) as (file, checksum):
        payload = read_rest(file, os.fstat(file.fileno()).st_size - HEADER.size)
        if xxh3_64_intdigest(payload) != checksum:
            raise Stale(DAMAGED)
    return payload


def bake(slot: Slot, *, keep: bool, reason: str | None = None) -> Outcome:
    """Bring a twin up to date. `keep` asks for the payload, and a `reason` forces a compile."""
    since, identity = time.perf_counter(), None
    try:
        if reason is None:
            try:
                return _fresh_outcome(slot, keep)
            except Stale as stale:
                reason = str(stale)
        data, identity = read_source(slot.source)
        try:
            payload = slot.codec.compile(data)
        except LoadError as error:
            raise LoadError(error.code, f"{shown(slot.source)}: {error.message}", error.line) from None
    except LoadError as error:
        _protect_old_twins(slot)
        return Outcome(slot.source, reason, identity=identity, error=error)
    unstored = _write_twin(
        slot, identity, [header_for(slot.codec, len(data), identity.digest, payload), payload]
    )
    seconds = time.perf_counter() - since
    if keep:
        return Outcome(slot.source, reason, seconds, identity, payload, unstored=unstored)
    return Outcome(slot.source, reason, seconds, unstored=unstored)


def _fresh_outcome(slot: Slot, keep: bool) -> Outcome:
    _refuse_unhashed(slot)
    identity = identify(slot.source, slot.places)
    if keep:
        return Outcome(slot.source, identity=identity, payload=read_twin(slot, identity))
    with _fresh_twin(slot, identity) as (file, checksum):
        hash = xxh3_64()
        for block in blocks(file):
            hash.update(block)
        if hash.intdigest() != checksum:
            raise Stale(DAMAGED)
    return Outcome(slot.source)


def _refuse_unhashed(slot: Slot) -> None:
    """With no twin, or after an edit that changes its size, a source need not be hashed to be stale."""
    with suppress(OSError), open_regular(_existing_place(slot)) as file:
        checksum_in(file.read(HEADER.size), slot.codec, slot.source.lstat().st_size, None)


def _existing_place(slot: Slot) -> str:
    """A twin in the cache folder hides one beside the source: that one could not be replaced."""
    for place in reversed(slot.places):
        if os.path.lexists(place):
            return place
    raise Stale("it has no twin")


@contextmanager
def _fresh_twin(slot: Slot, identity: Identity) -> Iterator[tuple[FileIO, int]]:
    """Open a twin at its payload, if its header is right."""
    place, source = _existing_place(slot), identity.status
    try:
        with open_regular(place) as file:
            checksum = checksum_in(file.read(HEADER.size), slot.codec, source.st_size, identity.digest)
            twin = os.fstat(file.fileno())
            if twin.st_size > MAX_GROWTH * source.st_size + (1 << 20):
                raise Stale(DAMAGED)
            if Source(slot.source, source).is_exposed_by(twin):
                raise Stale("the twin is more readable than its source")
            yield file, checksum
    except OSError as error:
        raise Stale(f"the twin cannot be read: {error.strerror}") from None
    remember(place, identity)


def _write_twin(slot: Slot, identity: Identity, pieces: list[bytes]) -> str | None:
    """Return None once the twin is stored, or else why it is not."""
    causes = []
    for place in slot.places:
        try:
            if place == slot.places[-1]:
                make_private_folder(Path(place).parent)
            elif not os.stat(os.path.dirname(place)).st_mode & 0o222:
                continue  # The folder is meant to be read-only, although root could write to it.
            write_atomically(place, pieces, Source(slot.source, identity.status))
            if place != slot.places[-1] and os.path.lexists(slot.places[-1]):
                Path(slot.places[-1]).unlink(missing_ok=True)
        except OSError as error:
            causes.append(f"cannot write {shown(place)}: {error.strerror}")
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
            source, twin = Source(slot.source, slot.source.lstat()), os.fstat(file.fileno())
            if source.is_exposed_by(twin) and is_own(file.read(HEADER.size)):
                os.fchmod(file.fileno(), source.mode_for(twin))
