"""Reads the truckfiles in a mod's `.zip`, in memory."""

import zlib
from io import BytesIO
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from loaderd.formats import TRUCKFILES
from loaderd.formats.truck.limits import MAX_FILE_BYTES
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError

MAX_MEMBERS = 20_000
MAX_TRUCKFILES = 200
MAX_UNPACKED_BYTES = 32 << 20  # of all its truckfiles. Nothing else is unpacked.

DIRECTORY_ENTRY = b"PK\x01\x02"
ENCRYPTED = 0x1
# What `zipfile` raises for damage, besides its own error.
DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)


class Archive(NamedTuple):
    names: list[str]  # of all its files, without their folders
    truckfiles: dict[str, bytes | LoadError]  # by their paths within it, sorted


def read_archive(data: bytes) -> Archive:
    """Raises `LoadError`, but not for one damaged member."""
    _enforce(data.count(DIRECTORY_ENTRY), MAX_MEMBERS, "files")  # before `zipfile` makes an object for each
    try:
        archive = ZipFile(BytesIO(data))
    except DAMAGE as error:
        raise LoadError("unsupported", f"it is no zip archive, or is cut short or damaged: {error}") from None
    members = {each.filename.replace("\\", "/"): each for each in archive.infolist()}
    paths = sorted(path for path in members if path.lower().endswith(TRUCKFILES) and _is_plain(path))
    _enforce(len(paths), MAX_TRUCKFILES, "truckfiles")
    sizes = (min(members[path].file_size, MAX_FILE_BYTES) for path in paths)
    _enforce(sum(sizes), MAX_UNPACKED_BYTES, "bytes of truckfiles")
    names = [path.rpartition("/")[2] for path in members]
    return Archive(names, {path: _unpacked(archive, members[path]) for path in paths})


def _is_plain(path: str) -> bool:
    """macOS adds a `._` file for each real one. A path that leaves the archive is no member's."""
    folders = path.split("/")
    return not folders[-1].startswith("._") and ".." not in folders


def _unpacked(archive: ZipFile, member: ZipInfo) -> bytes | LoadError:
    if member.flag_bits & ENCRYPTED:
        return LoadError("unsupported", "it is encrypted; pack it again without a password")
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return LoadError("unsupported", "it is neither stored nor deflated; pack it again with Deflate")
    try:
        with archive.open(member) as file:
            return file.read(MAX_FILE_BYTES + 1)
    except DAMAGE as error:
        return LoadError("unsupported", f"it is damaged in the archive: {quoted(str(error))}")


def _enforce(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LoadError("limit", f"a mod may have at most {limit:,} {what}")
