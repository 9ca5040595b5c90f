"""Careful access to single files.

Every path here has had its symbolic links resolved and has been checked against the roots. So a
link met on the way was put there since, and is never followed.
"""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

TEMPORARY_PREFIX = ".loaderd-"
TEMPORARY_SUFFIX = ".tmp"
ACCESS_LIST = "system.posix_acl_access"


class Source(NamedTuple):
    """A file whose readers decide who may read its twin."""

    path: str
    mode: int
    owner: tuple[int, int]  # its user and its group

    def mode_for(self, twin: os.stat_result) -> int:
        with suppress(OSError):
            os.getxattr(self.path, ACCESS_LIST, follow_symlinks=False)
            return 0o600  # With an access list, the mode does not say who may read.
        shared = self.mode & 0o044
        return 0o600 | shared if self.owner[1] == twin.st_gid or shared == 0o044 else 0o600

    def is_exposed_by(self, twin: os.stat_result) -> bool:
        return bool(twin.st_mode & 0o044 and twin.st_mode & 0o044 & ~self.mode_for(twin))


@contextmanager
def folder_of(path: Path | str) -> Iterator[int]:
    name = os.path.dirname(path)
    folder = os.open(name, os.O_PATH | os.O_DIRECTORY)
    try:
        _check_folder(name, os.readlink(f"/proc/self/fd/{folder}"))
        yield folder
    finally:
        os.close(folder)


def _check_folder(name: str, actual: str) -> None:
    """A file system that ignores letter case, as a disk shared with Windows may, has its own spelling."""
    if actual != name and not (name.casefold() == actual.casefold() and os.path.realpath(name) == name):
        raise OSError(errno.ELOOP, "its folder has just been moved")


def open_regular(path: Path | str, status: os.stat_result | None = None) -> FileIO:
    """Open a file for reading. A pipe or a device is refused without being opened."""
    if not stat.S_ISREG((status or os.lstat(path)).st_mode):
        raise OSError(errno.EINVAL, "not a regular file")
    file = FileIO(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW | os.O_NOCTTY))
    try:
        _check_folder(
            str(path).rpartition("/")[0], os.readlink(f"/proc/self/fd/{file.fileno()}").rpartition("/")[0]
        )
    except OSError:
        file.close()
        raise
    return file


def draft_name() -> str:
    """The process id in it tells whether a draft that is left behind is abandoned."""
    return f"{TEMPORARY_PREFIX}{os.getpid()}-{os.urandom(6).hex()}{TEMPORARY_SUFFIX}"


def take_owner(file: int | Path, user: int, group: int) -> None:
    with suppress(OSError):  # The group may not be one of ours, and FAT has no owners.
        os.chown(file, user if os.geteuid() == 0 else -1, group)


def make_private_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        make_private_folder(os.path.dirname(folder))
        Path(folder).mkdir(mode=0o700, exist_ok=True)


def write_atomically(path: str, pieces: Iterable[bytes], like: Source | None = None) -> None:
    """Replace a file all at once, with one that is private, or that those can read who can read `like`."""
    draft = draft_name()
    with folder_of(path) as folder:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
        try:
            with open(descriptor, "wb") as file:
                file.writelines(pieces)
                if like:
                    _share_like(descriptor, like)
            os.replace(draft, os.path.basename(path), src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft, dir_fd=folder)
            raise


def _share_like(descriptor: int, like: Source) -> None:
    with suppress(OSError):  # The folder's default list may name readers that the source does not have.
        os.removexattr(descriptor, ACCESS_LIST)
    take_owner(descriptor, *like.owner)
    with suppress(PermissionError):  # FAT and some network folders have one mode for every file.
        os.fchmod(descriptor, like.mode_for(os.fstat(descriptor)))
