"""Keeps the results of queries: in memory while some scene holds them, and the costly ones on disk.

A stored result is a file of two pickles, each with a checksum: what it depends on, and its value. The
file is read only if it is private to this user and this very installation wrote it.
"""

import os
import pickle
import struct
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from io import FileIO
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import msgspec
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from loaderd.formats.interface import Key
from loaderd.loading.baking import files_under, is_abandoned_draft
from loaderd.loading.graph import Result
from loaderd.system.files import is_private, open_regular, remove, touch
from loaderd.twins.disk import make_private_folder, write_atomically
from loaderd.twins.sources import stamp_of

FOLDER = ".scenes"
SUFFIX = ".result"
OLD_SUFFIX = ".scene"  # of the whole scenes that the first release stored
HEADER = struct.Struct(
    "<16sIQQQQ"
)  # the program, the size of the entry file's path, two sizes with checksums


Check = Callable[[Iterable[tuple[Key, int]]], tuple[Result, ...] | None]


class ResultStore:
    def __init__(self) -> None:
        self._memory: WeakValueDictionary[Key, Result] = WeakValueDictionary()
        self._writing = threading.Lock()
        self.use_folder("", 0)

    def use_folder(self, cache_dir: str, cap: int) -> None:
        """With a cap of 0, the disk is not used."""
        self._folder, self._cap = f"{cache_dir}/{FOLDER}", cap
        self._size: int | None = None  # at least what the folder holds, unless another process adds to it

    def recall(self, key: Key) -> Result | None:
        return self._memory.get(key)

    def remember(self, result: Result) -> None:
        self._memory[result.key] = result

    def read(self, key: Key, check: Check) -> Result | None:
        """Return a stored result, if `check` finds its dependencies unchanged."""
        if not (self._cap and os.path.isdir(self._folder)):
            return None
        path = self._path_for(key)
        try:
            with open_regular(path) as file:
                status = os.fstat(file.fileno())
                program, skipped, *blocks = HEADER.unpack(file.read(HEADER.size))
                if program != program_stamp() or not is_private(file):
                    return None
                if HEADER.size + skipped + blocks[0] + blocks[2] != status.st_size:
                    raise ValueError("its size is wrong")
                file.seek(skipped, os.SEEK_CUR)
                keys, fingerprints, calls = _unpickle(file, *blocks[:2])
                if (dependencies := check(zip(keys, fingerprints, strict=True))) is None:
                    return None
                value = _unpickle(file, *blocks[2:])
                with suppress(OSError):
                    touch(file, path)
        except OSError:
            return None
        except (ValueError, struct.error):
            with suppress(OSError):
                remove(Path(path))
            return None
        return Result(key, value, 0, dependencies, calls, is_stored=True)

    def write(self, results: Iterable[Result], entry: Path) -> int:
        """Store the results that are not on disk yet, and return how many. Raises `OSError`."""
        count, label = 0, os.fsencode(entry)
        with self._writing:
            for result in results if self._cap else ():
                if result.is_stored:
                    continue
                needs = (
                    [each.key for each in result.dependencies],
                    [each.fingerprint for each in result.dependencies],
                )
                blocks = [pickle.dumps(each, protocol=5) for each in ((*needs, result.calls), result.value)]
                checks = [number for block in blocks for number in (len(block), xxh3_64_intdigest(block))]
                pieces = [HEADER.pack(program_stamp(), len(label), *checks), label, *blocks]
                if (size := sum(map(len, pieces))) <= self._cap:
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
                    entry = os.fsdecode(file.read(min(HEADER.unpack(file.read(HEADER.size))[1], 1 << 16)))
                is_wanted = Path(os.path.realpath(entry)).is_relative_to(path)
            except (OSError, ValueError, struct.error):
                is_wanted = True
            if is_wanted:
                yield Path(name)


def _unpickle(file: FileIO, size: int, checksum: int) -> Any:
    block = file.read(size)
    if xxh3_64_intdigest(block) != checksum:
        raise ValueError("a block is damaged")
    return pickle.loads(block)


@cache
def program_stamp() -> bytes:
    """It changes with any file of loaderd, and whenever a library beside it is installed or removed.

    Call it at the start, while those files are still the ones that are running.
    """
    files = [name for name in files_under(Path(__file__).parents[1]) if name.endswith((".py", ".so", ".pyd"))]
    libraries = str(Path(msgspec.__file__).parents[1])
    stamps = [stamp_of(os.stat(name)) for name in (*files, libraries) if os.path.exists(name)]
    return xxh3_128_digest(ascii([sys.version, *stamps]).encode())
