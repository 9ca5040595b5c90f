"""Files on Linux and macOS.

Every path here has had its symbolic links resolved and has been checked against the roots. So a
link met on the way was put there since, and is never followed.
"""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import FileIO
from pathlib import Path
from typing import IO

from loaderd.system.posix import batches

assert sys.platform != "win32"

ACCESS_LIST = "system.posix_acl_access"

lstat = os.lstat
statuses = batches.statuses
read_small = batches.read_small
fstat = os.fstat
preadv = os.preadv
set_mode = os.fchmod
replace = os.replace
exists = partial(os.access, mode=os.F_OK, follow_symlinks=False)  # It raises nothing, which is quicker.

if sys.platform == "linux":
    FOLDER_ONLY = os.O_PATH | os.O_DIRECTORY
    get_attribute, set_attribute, _remove_attribute = os.getxattr, os.setxattr, os.removexattr

    def _path_of(descriptor: int) -> str:
        return os.readlink(f"/proc/self/fd/{descriptor}")

else:
    import fcntl

    FOLDER_ONLY = os.O_DIRECTORY

    def _unsupported(*_: object, follow_symlinks: bool = True) -> bytes:
        raise OSError(errno.ENOTSUP, "Python has no extended attributes here")

    get_attribute = set_attribute = _remove_attribute = _unsupported

    def _path_of(descriptor: int) -> str:
        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0])


def open_regular(path: Path | str, status: os.stat_result | None = None) -> FileIO:
    """Open a file for reading. A pipe or a device is refused without being opened."""
    if not stat.S_ISREG((status or os.lstat(path)).st_mode):
        raise OSError(errno.EINVAL, "not a regular file")
    file = FileIO(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW | os.O_NOCTTY))
    try:
        _check_folder(str(path).rpartition("/")[0], _path_of(file.fileno()).rpartition("/")[0])
    except OSError:
        file.close()
        raise
    return file


open_source = open_regular  # A reader is never in an editor's way here.


@contextmanager
def replacing(path: str, draft: str) -> Iterator[IO[bytes]]:
    """Yield a new private file, named `draft` and in the same folder, that then takes the path's place."""
    with _folder_of(path) as folder:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
        try:
            with open(descriptor, "wb") as file:
                yield file
            os.replace(draft, os.path.basename(path), src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft, dir_fd=folder)
            raise


def remove(path: Path) -> None:
    with suppress(FileNotFoundError), _folder_of(path) as folder:
        os.unlink(path.name, dir_fd=folder)


def read_private(paths: Iterable[str], most: int) -> dict[str, bytes]:
    """Return those files that only this user can have written, and set their times to now."""
    files, user = read_small(paths, most, touches=True).items(), os.geteuid()
    return {path: data for path, (data, (mode, owner, _, _)) in files if owner == user and not mode & 0o022}


def take_owner(file: int | Path, user: int, group: int) -> None:
    with suppress(OSError):  # The group may not be one of ours, and FAT has no owners.
        os.chown(file, user if os.geteuid() == 0 else -1, group)


def has_access_list(path: str) -> bool:
    try:
        get_attribute(path, ACCESS_LIST, follow_symlinks=False)
    except OSError:
        return False
    return True


def drop_access_list(descriptor: int) -> None:
    with suppress(OSError):
        _remove_attribute(descriptor, ACCESS_LIST)


@contextmanager
def _folder_of(path: Path | str) -> Iterator[int]:
    name = os.path.dirname(path)
    folder = os.open(name, FOLDER_ONLY)
    try:
        _check_folder(name, _path_of(folder))
        yield folder
    finally:
        os.close(folder)


def _check_folder(name: str, actual: str) -> None:
    """A file system that ignores letter case, as a disk shared with Windows may, has its own spelling."""
    if actual != name and not (name.casefold() == actual.casefold() and os.path.realpath(name) == name):
        raise OSError(errno.ELOOP, "its folder has just been moved")
