"""Files on Windows, where an open file can make another program's save fail.

So stat data is read without opening the file, every file is opened with all sharing allowed, and a source
is read under an opportunistic lock, which makes a program that wants it for itself wait instead of fail.
"""

import ctypes
import errno
import msvcrt
import os
import stat
import struct
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from ctypes import byref, sizeof
from ctypes.wintypes import DWORD
from io import FileIO
from pathlib import Path
from typing import IO

from loaderd.system.windows import api
from loaderd.system.windows.paths import entry_of, is_link, literal, real_path, slashed

assert sys.platform == "win32"

GENERIC_READ, SHARE_ALL, OPEN_EXISTING, OVERLAPPED = 1 << 31, 7, 3, 1 << 30
IGNORE_CASE, NETWORK_OPEN_INFORMATION = 0x40, 34
SHARING_VIOLATION, END_OF_FILE, IO_PENDING = 32, 38, 997
REQUEST_OPLOCK = 0x90240
READ_AND_HANDLE_OPLOCK = struct.pack("<HHII", 1, 12, 3, 1)
UNIX_EPOCH = 116_444_736_000_000_000  # in Windows' ticks of 100 ns
RETRY_PAUSES = 0.01, 0.02, 0.05, 0.1, 0.2, 0.4  # A virus scanner holds a new file for a moment.
TOP = os.stat_result((stat.S_IFDIR | 0o700, *[0] * 15))
MAPPED_DRIVE = os.stat_result((stat.S_IFLNK | 0o700, *[0] * 15))


def lstat(path: Path | str) -> os.stat_result:
    """Unlike in `os.lstat`, `st_ctime` is when the file last changed, and a junction is a link."""
    text, times = literal(path, "\\??\\"), api.FileTimes()
    if (size := len(text.encode("utf-16-le", "surrogatepass"))) >= 1 << 16:
        raise OSError(errno.ENAMETOOLONG, "the path is too long")
    name = ctypes.pointer(api.UnicodeString(size, size, text))
    request = api.ObjectAttributes(sizeof(api.ObjectAttributes), None, name, IGNORE_CASE)
    api.check_status(api.NtQueryFullAttributesFile(byref(request), byref(times)))
    return _as_status(times, bool(times.attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT and is_link(path)))


def statuses(paths: Iterable[str]) -> list[tuple[int, int, int, int, int] | None]:
    return list(map(_status, paths))


def _status(path: str) -> tuple[int, int, int, int, int] | None:
    with suppress(OSError):
        status = _lstat_as_spelled(path)
        return status.st_mode, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
    return None


def _lstat_as_spelled(path: str) -> os.stat_result:
    """A name in another letter case, a short name or a stream counts as missing, as it does on Linux."""
    if os.path.splitdrive(path)[1] in ("", "/"):  # A drive that is mapped to a share or a folder is a link.
        return MAPPED_DRIVE if path.endswith(":") and real_path(path) != f"{path}/" else TOP
    status, entry = lstat(path), entry_of(path)
    name = path.rpartition("/")[2]
    if ":" in name or (entry and entry.cFileName != name):
        raise FileNotFoundError(errno.ENOENT, "it is spelled otherwise")
    return status


def exists(path: str) -> bool:
    return os.access(literal(path), os.F_OK)


def fstat(descriptor: int) -> os.stat_result:
    handle, times, outcome = msvcrt.get_osfhandle(descriptor), api.FileTimes(), api.Overlapped()
    wanted = byref(times), sizeof(times), NETWORK_OPEN_INFORMATION
    api.check_status(api.NtQueryInformationFile(handle, byref(outcome), *wanted))
    return _as_status(times, False)


def open_regular(path: Path | str, status: os.stat_result | None = None) -> FileIO:
    if not stat.S_ISREG((status or lstat(path)).st_mode):
        raise OSError(errno.EINVAL, "not a regular file")
    handle = _open(path, 0)
    file = FileIO(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT))
    try:
        _check_place(handle, slashed(path))
    except OSError:
        file.close()
        raise
    return file


@contextmanager
def open_source(path: Path | str) -> Iterator[FileIO]:
    """Open a user's file for a moment."""
    status = lstat(path)
    with _making_others_wait(path, status), open_regular(path, status) as file:
        yield file


def preadv(descriptor: int, buffers: Sequence[memoryview], offset: int) -> int:
    """Read into the first buffer."""
    room, count = (ctypes.c_char * len(buffers[0])).from_buffer(buffers[0]), DWORD()
    place, size = api.Overlapped(offset=offset), min(len(room), 1 << 30)
    if not api.ReadFile(msvcrt.get_osfhandle(descriptor), room, size, byref(count), byref(place)):
        api.check(ctypes.get_last_error() == END_OF_FILE)
    return count.value


def replace(draft: Path | str, path: Path | str) -> None:
    for pause in RETRY_PAUSES:
        with suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(pause)
    return os.replace(draft, path)


@contextmanager
def replacing(path: str, draft: str) -> Iterator[IO[bytes]]:
    """A file that loaderd holds open cannot be renamed over, but it can be moved aside and deleted."""
    folder = os.path.dirname(path)
    target, new, old = literal(path), literal(f"{folder}/{draft}"), literal(f"{folder}/{draft}.tmp")
    try:
        with open(new, "xb") as file:
            _check_place(msvcrt.get_osfhandle(file.fileno()), slashed(f"{folder}/{draft}"))
            yield file
        try:
            os.replace(new, target)
        except PermissionError:
            if os.path.isfile(target):
                replace(target, old)
                with suppress(OSError):
                    os.unlink(old)
            replace(new, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(new)
        raise


def remove(path: Path) -> None:
    with suppress(FileNotFoundError):
        os.unlink(literal(path))


def read_small(paths: Iterable[str], most: int) -> dict[str, tuple[bytes, tuple[int, int, int, bool]]]:
    found = {}
    for path in paths:
        with suppress(OSError), open_source(path) as file:
            if (status := fstat(file.fileno())).st_size <= most:
                found[path] = file.read(status.st_size), (status.st_mode, 0, 0, False)
    return found


def read_private(paths: Iterable[str], most: int) -> dict[str, bytes]:
    """Only the owner is checked. Who else may write is for the folder's access list to say."""
    found = {}
    for path in paths:
        with suppress(OSError), open_regular(path) as file:
            if api.is_own(msvcrt.get_osfhandle(file.fileno())) and fstat(file.fileno()).st_size <= most:
                found[path] = file.readall()
                os.utime(literal(path))
    return found


def get_attribute(path: str, name: str, *, follow_symlinks: bool) -> bytes:
    raise OSError(errno.ENOTSUP, "Windows has no extended attributes")


def set_attribute(path: str, name: str, value: bytes, *, follow_symlinks: bool) -> None:
    raise OSError(errno.ENOTSUP, "Windows has no extended attributes")


# A new file has its folder's access list. There are no modes or groups to carry over.


def set_mode(descriptor: int, mode: int) -> None:
    pass


def take_owner(file: int | Path, user: int, group: int) -> None:
    pass


def has_access_list(path: str) -> bool:
    return False


def drop_access_list(descriptor: int) -> None:
    pass


def _as_status(times: api.FileTimes, leads_elsewhere: bool) -> os.stat_result:
    is_folder = times.attributes & stat.FILE_ATTRIBUTE_DIRECTORY
    kind = stat.S_IFLNK if leads_elsewhere else stat.S_IFDIR if is_folder else stat.S_IFREG
    written, changed = ((ticks - UNIX_EPOCH) * 100 for ticks in (times.written, times.changed))
    exact = {"st_mtime": written / 1e9, "st_ctime": changed / 1e9}
    # No file's id is known without opening it, so the time of its creation stands for that.
    fields = kind | 0o600, abs(times.created), 0, 1, 0, 0, times.size, 0, written // 10**9, changed // 10**9
    return os.stat_result(fields, {**exact, "st_mtime_ns": written, "st_ctime_ns": changed})


def _open(path: Path | str, flags: int) -> int:
    """An editor may have the file to itself while it saves."""
    for pause in (*RETRY_PAUSES, None):
        handle: int = api.CreateFile(literal(path), GENERIC_READ, SHARE_ALL, None, OPEN_EXISTING, flags, None)
        if handle != api.INVALID_HANDLE:
            return handle
        if (error := api.last_error()).winerror != SHARING_VIOLATION or pause is None:
            break
        time.sleep(pause)
    raise error


def _check_place(handle: int, path: str) -> None:
    """Refuse a file that was reached through a link which was not there when its path was checked."""
    name = ctypes.create_unicode_buffer(len(path) + 64)
    known = api.GetFinalPathName(handle, name, len(name), 0)  # Some RAM disks cannot say.
    if known and name.value.lower() != literal(path).lower() and real_path(path).lower() != path.lower():
        raise OSError(errno.ELOOP, "its folder has just been moved")


@contextmanager
def _making_others_wait(path: Path | str, status: os.stat_result) -> Iterator[None]:
    """Hold a read-handle oplock, where the file system grants one. It needs a handle of its own."""
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "not a regular file")
    handle, pending, answer = _open(path, OVERLAPPED), api.Overlapped(), ctypes.create_string_buffer(24)
    request = READ_AND_HANDLE_OPLOCK, len(READ_AND_HANDLE_OPLOCK), answer, len(answer), None, byref(pending)
    is_held = (
        not api.DeviceIoControl(handle, REQUEST_OPLOCK, *request) and ctypes.get_last_error() == IO_PENDING
    )
    try:
        yield
    finally:
        if is_held:  # The system writes to `pending` and `answer` until the request has ended.
            api.CancelIoEx(handle, byref(pending))
            api.GetOverlappedResult(handle, byref(pending), byref(DWORD()), True)
        api.CloseHandle(handle)
