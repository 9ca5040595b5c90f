"""Writes twins and stored results all at once, and no more readable than their sources."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from loaderd.system.files import drop_access_list, fstat, has_access_list, replacing, set_mode, take_owner

TEMPORARY_PREFIX = ".loaderd-"
TEMPORARY_SUFFIX = ".tmp"


class Permissions(Struct, frozen=True, gc=False):
    """Those of a source file, which decide who may read its twin."""

    mode: int = 0o600
    user: int = 0
    group: int = 0
    has_access_list: bool = False  # With one, the mode does not say who may read.

    @classmethod
    def of(cls, path: str, status: os.stat_result) -> "Permissions":
        return cls(status.st_mode, status.st_uid, status.st_gid, has_access_list(path))

    def mode_for(self, twin_group: int) -> int:
        shared = 0 if self.has_access_list else self.mode & 0o044
        return 0o600 | shared if self.group == twin_group or shared == 0o044 else 0o600

    def is_exposed_by(self, twin_mode: int, twin_group: int) -> bool:
        return bool(twin_mode & 0o044 & ~self.mode_for(twin_group))


def draft_name() -> str:
    """The process id in it tells whether a draft that is left behind is abandoned."""
    return f"{TEMPORARY_PREFIX}{os.getpid()}-{os.urandom(6).hex()}{TEMPORARY_SUFFIX}"


def make_private_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        if (above := os.path.dirname(folder)) != folder:  # A drive may be missing.
            make_private_folder(above)
        Path(folder).mkdir(mode=0o700, exist_ok=True)


def write_atomically(path: str, pieces: Iterable[bytes], like: Permissions | None = None) -> None:
    """Replace a file all at once, with one that is private, or that those can read who can read `like`."""
    with replacing(path, draft_name()) as file:
        file.writelines(pieces)
        if like:
            _share_like(file.fileno(), like)


def _share_like(descriptor: int, like: Permissions) -> None:
    drop_access_list(descriptor)  # The folder's default list may name readers that the source does not have.
    take_owner(descriptor, like.user, like.group)
    with suppress(PermissionError):  # FAT and some network folders have one mode for every file.
        set_mode(descriptor, like.mode_for(fstat(descriptor).st_gid))
