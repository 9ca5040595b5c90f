"""Reads source files, and tells whether one is still what it was.

The hash of its bytes is a source's identity. Its stat data is a shortcut to that hash, but only
once the file has been left alone for a while: a second write within one tick of the file system's
clock leaves the stat data as it was.
"""

import os
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from xxhash import xxh3_128

from loaderd.scene.errors import LoadError, shown
from loaderd.scene.pages import read_rest
from loaderd.twins.disk import blocks, open_regular

MAX_SOURCE_SIZE = 1 << 30
SETTLING_NANOSECONDS = 2_000_000_000
STAMP = struct.Struct("<QQdd")
STAMP_ATTRIBUTE = "user.loaderd.source"
MAX_KNOWN_DIGESTS = 1 << 16

_known_digests: dict[tuple[Path, bytes], bytes] = {}


@dataclass(frozen=True)
class Identity:
    digest: bytes
    status: os.stat_result
    stamp: bytes | None  # the stat data, if it may stand for the digest


def stamp_of(status: os.stat_result) -> bytes:
    return STAMP.pack(status.st_ino, status.st_size, status.st_mtime, status.st_ctime)


def read_source(path: Path) -> tuple[bytes, Identity]:
    with _opened(path) as (file, status, stamp):
        data = read_rest(file, status.st_size)
    return data, Identity(xxh3_128(data).digest(), status, stamp)


def recall(path: Path) -> Identity | None:
    """Return a source's identity if this process has met it just as it is. That costs one system call."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    digest = _known_digests.get((path, stamp := stamp_of(status)))
    return Identity(digest, status, stamp) if digest else None


def learn(path: Path, identity: Identity) -> Identity:
    if len(_known_digests) >= MAX_KNOWN_DIGESTS:
        _known_digests.clear()
    if identity.stamp:
        _known_digests[path, identity.stamp] = identity.digest
    return identity


def identify(path: Path, twins: Sequence[str] = ()) -> Identity:
    """Return a source's identity, without reading it if its twin or this process remembers it."""
    with _opened(path) as (file, status, stamp):
        if stamp is None:
            return Identity(_hash(file), status, None)
        digest = _known_digests.get((path, stamp)) or _stamped_digest(twins, stamp) or _hash(file)
    return learn(path, Identity(digest, status, stamp))


def remember(twin: str, identity: Identity) -> None:
    """Keep the shortcut in an extended attribute of the twin, where the file system has those."""
    if identity.stamp and _stamped_digest([twin], identity.stamp) != identity.digest:
        with suppress(OSError):
            os.setxattr(twin, STAMP_ATTRIBUTE, identity.stamp + identity.digest, follow_symlinks=False)


def _stamped_digest(twins: Sequence[str], stamp: bytes) -> bytes | None:
    for twin in twins:
        with suppress(OSError):
            attribute = os.getxattr(twin, STAMP_ATTRIBUTE, follow_symlinks=False)
            if attribute.startswith(stamp):
                return attribute[len(stamp) :]
    return None


def _hash(file: FileIO) -> bytes:
    hash = xxh3_128()
    for block in blocks(file):
        hash.update(block)
    return hash.digest()


@contextmanager
def _opened(path: Path) -> Iterator[tuple[FileIO, os.stat_result, bytes | None]]:
    settled_before = time.time_ns() - SETTLING_NANOSECONDS
    try:
        with open_regular(path) as file:
            status = os.fstat(file.fileno())
            if status.st_size > MAX_SOURCE_SIZE:
                raise LoadError("limit", f"{shown(path)} is larger than the limit of 1 GiB for one file")
            settled = max(status.st_mtime_ns, status.st_ctime_ns) < settled_before
            yield file, status, stamp_of(status) if settled else None
    except (FileNotFoundError, NotADirectoryError):
        raise LoadError("not_found", f"{shown(path)} does not exist") from None
    except OSError as error:
        raise LoadError("unreadable", f"cannot read {shown(path)}: {error.strerror}") from None
