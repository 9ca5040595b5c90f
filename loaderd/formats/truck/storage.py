"""Reading a truckfile for editing, and replacing it safely."""

import errno
import io
import os
import stat
from contextlib import suppress
from pathlib import Path

from loaderd.formats.truck.errors import FileChangedError
from loaderd.formats.truck.limits import MAX_FILE_BYTES
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.files import open_source, replace, take_owner
from loaderd.twins.disk import draft_name


def read_file(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Return a file's bytes, but at most `limit` + 1, which shows that it is too large."""
    try:
        with open_source(path) as file, io.BufferedReader(file) as buffered:
            return buffered.read(limit + 1)
    except OSError as error:
        code = "not_found" if isinstance(error, FileNotFoundError) else "unreadable"
        raise LoadError(code, f"cannot read {path_text(path)}: {error.strerror}") from None


def replace_file(path: Path, data: bytes, *, expected: bytes | None, overwrite: bool) -> None:
    """Write a file all at once. Unless told to overwrite, what is there must be `expected`."""
    if _needs_writing(path, data, expected, overwrite):
        draft = path.with_name(draft_name())
        try:
            with draft.open("xb") as file:
                if path.exists():
                    _take_permissions(draft, path)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _needs_writing(path, data, expected, overwrite)  # The disk may have taken a while.
            replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def _needs_writing(path: Path, data: bytes, expected: bytes | None, overwrite: bool) -> bool:
    if not path.exists():
        return True
    found = read_file(path, max(len(data), len(expected or b"")))
    if not overwrite and found != expected:
        cause = "exists already" if expected is None else "has changed since it was read"
        raise FileChangedError(f"{path_text(path)} {cause}, and was left as it is")
    return found != data


def _take_permissions(draft: Path, path: Path) -> None:
    old = path.stat()
    if not old.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only", str(path))
    take_owner(draft, old.st_uid, old.st_gid)
    with suppress(PermissionError):  # FAT has no modes.
        draft.chmod(stat.S_IMODE(old.st_mode))
