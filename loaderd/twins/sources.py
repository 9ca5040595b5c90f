"""Reads source files, and tells whether one is still what it was.

The hash of its bytes is a source's identity. For a large file its stat data is a shortcut to that hash,
but only once the file has been left alone for a while: a second write within one tick of the file
system's clock leaves the stat data as it was.
"""

import os
import struct
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from io import FileIO
from typing import NamedTuple, TypeVar

from xxhash import xxh3_128, xxh3_128_digest

from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.pages import read_at
from loaderd.system.files import fstat, get_attribute, open_source, set_attribute

T = TypeVar("T")

MAX_SOURCE_SIZE = 1 << 30
SMALL_SOURCE = 1 << 16  # Hashing it costs no more than looking up a shortcut.
BLOCK = 1 << 18
SETTLING_NANOSECONDS = 2_000_000_000
STAMP = struct.Struct("<QQdd")
STAMP_ATTRIBUTE = "user.loaderd.source"


class Identity(NamedTuple):
    digest: bytes
    size: int
    mode: int
    owner: tuple[int, int]  # its user and its group
    stamp: bytes | None  # the stat data, if it may stand for the digest


def stamp_of(status: os.stat_result) -> bytes:
    return STAMP.pack(status.st_ino, status.st_size, status.st_mtime, status.st_ctime)


def read_source(path: str) -> tuple[bytes, Identity]:
    return _with_file(path, _read)


def identify(path: str, twins: Sequence[str] = ()) -> Identity:
    """Return a source's identity, without reading it if its twin remembers that."""
    return _with_file(path, partial(_identify, twins))


def remember(twin: str, identity: Identity) -> None:
    """Keep the shortcut in an extended attribute of the twin, where the file system has those."""
    if identity.stamp and _stamped_digest([twin], identity.stamp) != identity.digest:
        with suppress(OSError):
            set_attribute(twin, STAMP_ATTRIBUTE, identity.stamp + identity.digest, follow_symlinks=False)


def _read(file: FileIO, status: os.stat_result, stamp: bytes | None) -> tuple[bytes, Identity]:
    data = read_at(file, 0, status.st_size)
    return data, Identity(
        xxh3_128_digest(data), len(data), status.st_mode, (status.st_uid, status.st_gid), stamp
    )


def _identify(twins: Sequence[str], file: FileIO, status: os.stat_result, stamp: bytes | None) -> Identity:
    if status.st_size < SMALL_SOURCE:
        return _read(file, status, stamp)[1]
    if not (digest := stamp and _stamped_digest(twins, stamp)):
        hash = xxh3_128()
        while block := file.read(BLOCK):
            hash.update(block)
        digest = hash.digest()
    return Identity(digest, status.st_size, status.st_mode, (status.st_uid, status.st_gid), stamp)


def _stamped_digest(twins: Sequence[str], stamp: bytes) -> bytes | None:
    for twin in twins:
        with suppress(OSError):
            attribute = get_attribute(twin, STAMP_ATTRIBUTE, follow_symlinks=False)
            if attribute.startswith(stamp):
                return attribute[len(stamp) :]
    return None


def _with_file(path: str, use: Callable[[FileIO, os.stat_result, bytes | None], T]) -> T:
    now = time.time_ns()
    try:
        with open_source(path) as file:
            status = fstat(file.fileno())
            if status.st_size > MAX_SOURCE_SIZE:
                raise LoadError("limit", f"{path_text(path)} is larger than the limit of 1 GiB for one file")
            changed = max(status.st_mtime_ns, status.st_ctime_ns)
            has_shortcut = status.st_size >= SMALL_SOURCE and changed < now - SETTLING_NANOSECONDS
            return use(file, status, stamp_of(status) if has_shortcut else None)
    except (FileNotFoundError, NotADirectoryError):
        raise LoadError("not_found", f"{path_text(path)} does not exist") from None
    except OSError as error:
        raise LoadError("unreadable", f"cannot read {path_text(path)}: {error.strerror}") from None
