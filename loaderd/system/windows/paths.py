"""On Windows the engine's paths look like `C:/game/scenery` or `//server/share/game`."""

import os
import posixpath
import sys
from collections.abc import Iterator
from contextlib import suppress
from ctypes import byref
from ctypes.wintypes import WIN32_FIND_DATAW
from pathlib import Path
from stat import FILE_ATTRIBUTE_REPARSE_POINT

from loaderd.system.windows import api

assert sys.platform == "win32"

NAME_SURROGATE = 1 << 29  # in a reparse tag: it leads elsewhere, unlike that of a file in the cloud
SHARES = "/UNC"


def slashed(path: Path | str) -> str:
    return str(path).replace("\\", "/")


def normalised(path: str) -> str:
    return slashed(os.path.normpath(path))


def absolute(path: Path | str) -> str:
    """What exists of the path is spelled as on disk, whatever letter case or short name it was typed in."""
    drive, rest = os.path.splitdrive(slashed(os.path.abspath(path)).removeprefix("//?/"))
    spelled = drive.upper() if drive.endswith(":") else drive
    for name in rest.strip("/").split("/"):
        entry = entry_of(f"{spelled}/{name}") if name and not set(name) & set('*?<>"') else None
        spelled += f"/{entry.cFileName if entry else name}"
    return spelled


def real_path(path: Path | str) -> str:
    return absolute(os.path.realpath(f"{path}/" if str(path).endswith(":") else path))


def relative(path: Path | str, start: Path | str) -> str:
    """`os.path.relpath` would overlook letter case, and fail between drives."""
    return posixpath.relpath(f"/{slashed(path)}", f"/{slashed(start)}")


def split_top(written: str) -> tuple[str, str]:
    if not os.path.splitdrive(written)[0] or "\0" in written:
        return "", written
    drive, rest = os.path.splitdrive(absolute(written))
    return f"{drive}/", rest


def mirrored(path: Path | str) -> str:
    """`C:/game` lies in the cache folder as `C/game`, and `//server/share` as `UNC/server/share`."""
    text = slashed(path)
    return SHARES + text[1:] if text.startswith("//") else f"/{text[0]}{text[2:]}"


def unmirrored(text: str) -> str:
    return "/" + text.removeprefix(SHARES) if text.startswith(f"{SHARES}/") else f"{text[1]}:{text[2:]}"


def name_on_disk(written: bytes) -> str:
    """The games open a name that is not UTF-8 in the system's code page."""
    try:
        return written.decode()
    except UnicodeDecodeError:
        return written.decode("mbcs", "replace")


def walk(top: Path | str) -> Iterator[tuple[str, list[str], list[str]]]:
    """`os.walk` would enter junctions."""
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not is_link(os.path.join(folder, name))]
        yield slashed(folder), folders, names


def literal(path: Path | str, prefix: str = "\\\\?\\") -> str:
    """In this form a path may be of any length, and `nul` or `con.inc` is a name like any other."""
    text = str(path).replace("/", "\\")
    return f"{prefix}UNC{text[1:]}" if text.startswith("\\\\") else prefix + text


def entry_of(path: Path | str) -> WIN32_FIND_DATAW | None:
    """Return what its folder says of a file, which includes its spelling."""
    entry = WIN32_FIND_DATAW()
    with suppress(ValueError):
        if (search := api.FindFirstFile(literal(path), byref(entry))) != api.INVALID_HANDLE:
            api.FindClose(search)
            return entry
    return None


def is_link(path: Path | str) -> bool:
    """Tell whether this is a symbolic link or a junction."""
    entry = entry_of(path)
    return bool(
        entry and entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT and entry.dwReserved0 & NAME_SURROGATE
    )
