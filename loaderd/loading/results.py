"""Keeps the results of queries: in memory while some scene holds them, and the costly ones on disk.

A stored result is a file of two pickles: what it depends on, and its value. It is read only if it is private
to this user, this very installation wrote it, and its checksum is right.
"""

import os
import pickle
import struct
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import msgspec
from xxhash import xxh3_64, xxh3_64_intdigest, xxh3_128_digest

from loaderd.formats.interface import Key
from loaderd.loading.baking import files_under, is_abandoned_draft
from loaderd.loading.queries import Result
from loaderd.system.files import open_regular, read_private, remove
from loaderd.system.threads import batched, overlapped
from loaderd.twins.disk import make_private_folder, write_atomically
from loaderd.twins.sources import stamp_of

FOLDER = ".scenes"
SUFFIX = ".result"
OLD_SUFFIX = ".scene"  # of the whole scenes that the first release stored
RESULTS_AT_ONCE = 12
HEADER = struct.Struct("<16sQI")  # the program, a checksum of the rest, and the size of the entry file's path


class Stored(NamedTuple):
    needs: list[tuple[Key, int]]  # its dependencies, with their fingerprints
    calls: Sequence[tuple[object, object]]
    value: Callable[[], Any]


class _Unpickler(pickle.Unpickler):
    """Importing each class anew for each file would take longer than all the rest."""

    find_class = staticmethod(cache(lambda module, name: resolve_name(f"{module}:{name}")))


class ResultStore:
    def __init__(self) -> None:
        self.memory: WeakValueDictionary[Key, Result] = WeakValueDictionary()
        self._writing = threading.Lock()
        self.use_folder("", 0)

    def use_folder(self, cache_dir: str, cap: int) -> None:
        """With a cap of 0, the disk is not used."""
        self._folder, self._cap = f"{cache_dir}/{FOLDER}", cap
        self._size: int | None = None  # at least what the folder holds, unless another process adds to it

    def read_one(self, key: Key) -> Stored | None:
        return next(self.read([key]))[key]

    def read(self, keys: list[Key]) -> Iterator[dict[Key, Stored | None]]:
        """Yield the keys in batches, each key with its stored result if it has one."""
        batches = batched(keys, RESULTS_AT_ONCE)
        if not (self._cap and keys and os.path.isdir(self._folder)):
            yield from map(dict.fromkeys, batches)
            return
        paths = [{key: self._path_for(key) for key in batch} for batch in batches]
        reads = overlapped(partial(read_private, most=self._cap), (each.values() for each in paths))
        for own, files in zip(paths, reads, strict=True):
            yield {key: _unpack(files.get(path, b"")) for key, path in own.items()}

    def write(self, results: Iterable[Result], entry: Path) -> int:
        """Store the results that are not on disk yet, and return how many. Raises `OSError`."""
        count = 0
        with self._writing:
            for result in (each for each in results if self._cap and not each.is_stored):
                if (size := sum(map(len, pieces := _pack(result, entry)))) <= self._cap:
                    make_private_folder(self._folder)
                    self._make_room(size)
                    write_atomically(self._path_for(result.key), pieces)
                    count += 1
                result.is_stored = True
        return count

    def _path_for(self, key: Key) -> str:
        name = ascii((key[0].__module__, key[0].__qualname__, key[1:])).encode()
        return f"{self._folder}/{xxh3_128_digest(name).hex()}{SUFFIX}"

    def _make_room(self, size: int) -> None:
        """When the cap is reached, remove the results that were used longest ago, a tenth of it at least."""
        if self._size is None or self._size + size > self._cap:
            files = []
            for name in files_under(Path(self._folder)):
                with suppress(FileNotFoundError):
                    if name.endswith(SUFFIX):
                        files.append(((status := os.lstat(name)).st_mtime_ns, status.st_size, name))
                    elif name.endswith(OLD_SUFFIX) or is_abandoned_draft(name):
                        remove(Path(name))
            self._size = sum(own for _, own, _ in files)
            room = self._cap if self._size + size <= self._cap else self._cap * 9 // 10
            for _, own, name in sorted(files):
                if self._size + size > room:
                    remove(Path(name))
                    self._size -= own
        self._size += size


def stored_under(path: Path, cache_dir: str) -> Iterator[Path]:
    """Yield the results that were stored for an entry file or a folder, and the files that are of no use."""
    for name in files_under(Path(cache_dir, FOLDER)):
        if name.endswith(OLD_SUFFIX) or is_abandoned_draft(name):
            yield Path(name)
        elif name.endswith(SUFFIX):
            try:
                with open_regular(name) as file:
                    entry = os.fsdecode(file.read(min(HEADER.unpack(file.read(HEADER.size))[2], 1 << 16)))
                is_wanted = Path(os.path.realpath(entry)).is_relative_to(path)
            except (OSError, ValueError, struct.error):
                is_wanted = True
            if is_wanted:
                yield Path(name)


def _pack(result: Result, entry: Path) -> list[bytes]:
    """A large chunk is one of the pieces, and is not copied."""
    pieces, checksum, label = list[bytes](), xxh3_64(), os.fsencode(entry)
    needs = [(each.key, each.fingerprint) for each in result.dependencies]
    for value in (needs, result.calls), result.value:
        pickle.dump(value, SimpleNamespace(write=pieces.append), 5)
    for piece in pieces:
        checksum.update(piece)
    return [HEADER.pack(program_stamp(), checksum.intdigest(), len(label)), label, *pieces]


def _unpack(data: bytes) -> Stored | None:
    program, checksum, skipped = HEADER.unpack(data[: HEADER.size].ljust(HEADER.size))
    if program != program_stamp() or checksum != xxh3_64_intdigest(memoryview(data)[HEADER.size + skipped :]):
        return None
    (file := BytesIO(data)).seek(HEADER.size + skipped)
    return Stored._make((*_Unpickler(file).load(), _Unpickler(file).load))


@cache
def program_stamp() -> bytes:
    """It changes with any file of loaderd, and whenever a library beside it is installed or removed.

    Call it at the start, while those files are still the ones that are running.
    """
    files = [name for name in files_under(Path(__file__).parents[1]) if name.endswith((".py", ".so", ".pyd"))]
    libraries = str(Path(msgspec.__file__).parents[1])
    stamps = [stamp_of(os.stat(name)) for name in (*files, libraries) if os.path.exists(name)]
    return xxh3_128_digest(ascii([sys.version, *stamps]).encode())
