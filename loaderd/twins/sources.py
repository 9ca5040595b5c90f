"""Reads source files, and tells whether one is still what it was.

The hash of its bytes is a source's identity. For a large file its stat data is a shortcut to that hash,
but only once the file has been left alone for a while: a second write within one tick of the file
system's clock leaves the stat data as it was.
"""

import os
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import FileIO

from msgspec import Struct, structs
from xxhash import xxh3_128, xxh3_128_digest

from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.pages import read_at
from loaderd.system.files import fstat, get_attribute, open_source, set_attribute
from loaderd.twins.disk import Permissions

MAX_SOURCE_SIZE = 1 << 30
SMALL_SOURCE = 1 << 16  # Hashing it costs no more than looking up a shortcut.
BLOCK = 1 << 18
SETTLING_NANOSECONDS = 2_000_000_000
STAMP = struct.Struct("<QQdd")
STAMP_ATTRIBUTE = "user.loaderd.source"


class Identity(Struct, frozen=True, gc=False):
    digest: bytes
    size: int
    permissions: Permissions
    stamp: bytes | None = None  # the stat data, if it may stand for the digest

    @classmethod
    def of(cls, data: bytes, permissions: Permissions, stamp: bytes | None = None) -> "Identity":
        return cls(xxh3_128_digest(data), len(data), permissions, stamp)


def stamp_of(status: os.stat_result) -> bytes:
    return STAMP.pack(status.st_ino, status.st_size, status.st_mtime, status.st_ctime)


def read_source(path: str) -> tuple[bytes, Identity]:
    with _opened(path) as (file, unhashed):
        data = read_at(file, 0, unhashed.size)
    return data, Identity.of(data, unhashed.permissions, unhashed.stamp)


def identify(path: str, twins: Sequence[str] = ()) -> Identity:
    """Return a source's identity, without reading it if its twin remembers that."""
    with _opened(path) as (file, unhashed):
        digest = unhashed.stamp and _stamped_digest(twins, unhashed.stamp)
        if not digest:
            hash = xxh3_128()
            while block := file.read(min(BLOCK, unhashed.size + 4096)):
                hash.update(block)
            digest = hash.digest()
    return structs.replace(unhashed, digest=digest)


def remember(twin: str, identity: Identity) -> None:
    """Keep the shortcut in an extended attribute of the twin, where the file system has those."""
    if identity.stamp and _stamped_digest([twin], identity.stamp) != identity.digest:
        with suppress(OSError):
            set_attribute(twin, STAMP_ATTRIBUTE, identity.stamp + identity.digest, follow_symlinks=False)


def _stamped_digest(twins: Sequence[str], stamp: bytes) -> bytes | None:
    for twin in twins:
        with suppress(OSError):
            attribute = get_attribute(twin, STAMP_ATTRIBUTE, follow_symlinks=False)
            if attribute.startswith(stamp):
                return attribute[len(stamp) :]
    return None


@contextmanager
def _opened(path: str) -> Iterator[tuple[FileIO, Identity]]:
    """Yield a source, and all of its identity but the digest."""
    now = time.time_ns()
    try:
        with open_source(path) as file:
            status = fstat(file.fileno())
            if status.st_size > MAX_SOURCE_SIZE:
                raise LoadError("limit", f"{path_text(path)} is larger than the limit of 1 GiB for one file")
            changed = max(status.st_mtime_ns, status.st_ctime_ns)
            has_shortcut = status.st_size >= SMALL_SOURCE and changed < now - SETTLING_NANOSECONDS
            stamp = stamp_of(status) if has_shortcut else None
            yield file, Identity(b"", status.st_size, Permissions.of(path, status), stamp)
    except (FileNotFoundError, NotADirectoryError):
        raise LoadError("not_found", f"{path_text(path)} does not exist") from None
    except OSError as error:
        raise LoadError("unreadable", f"cannot read {path_text(path)}: {error.strerror}") from None
