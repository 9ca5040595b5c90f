"""Links a truckfile inside a mod's `.zip`. Places name it as if the archive were a folder."""

from dataclasses import replace
from pathlib import Path

from loaderd.formats.interface import Files, Infrastructure, Linked, RecordsOnly, Request, query
from loaderd.formats.truck.archive import Archive, read_archive
from loaderd.formats.truck.link import LinkedTruck, root_of
from loaderd.formats.truck.twin import twin_of
from loaderd.scene.diagnostics import Diagnostic, did_you_mean, quoted, unloadable
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.records import ORIGIN

__all__ = ["link", "root_of"]

MAX_NAMES_SHOWN = 10


def link(files: Files, request: Request) -> Linked:
    """The option `file` chooses among several truckfiles. Without it, a thorough load checks them all."""
    archive, options = _archive(files, request.entry), dict(request.options)
    wanted, request = options.pop("file", None), replace(request, options=options)
    if not archive.truckfiles:
        raise LoadError("unsupported", f"{path_text(request.entry)} holds no truckfile")
    if wanted is None and request.thorough:
        found = [each for path in archive.truckfiles for each in _check(archive, path, request)]
        return RecordsOnly(Infrastructure({}, ORIGIN, found))
    path = _choose(list(archive.truckfiles), wanted, request.entry)
    try:
        return _link(archive, path, request)
    except LoadError as error:
        raise LoadError(error.code, f"{path_text(request.entry)}/{path}: {error}", error.line) from None


@query
def _archive(files: Files, entry: Path) -> Archive:
    data = files.read(entry)
    try:
        return read_archive(data)
    except LoadError as error:
        raise LoadError(error.code, f"{path_text(entry)}: {error}") from None


def _choose(paths: list[str], wanted: str | None, entry: Path) -> str:
    tail = "/" + (wanted or "").replace("\\", "/").lower()
    matches = [path for path in paths if wanted is None or f"/{path.lower()}".endswith(tail)]
    if wanted in paths or len(matches) == 1:
        return wanted if wanted in paths else matches[0]
    listed = ", ".join(map(quoted, (matches or paths)[:MAX_NAMES_SHOWN]))
    if wanted is not None and not matches:
        message = f"holds no {quoted(wanted)}, but {listed}{did_you_mean(wanted, paths)}"
    else:
        message = f"holds {len(matches)} truckfiles, such as {listed}; choose one with the option file=NAME"
    raise LoadError("bad_request", f"{path_text(entry)} {message}")


def _link(archive: Archive, path: str, request: Request) -> LinkedTruck:
    if isinstance(data := archive.truckfiles[path], LoadError):
        raise LoadError(*data.args)
    return LinkedTruck(twin_of(data), f"{path_text(request.entry)}/{path}", request, archive.names)


def _check(archive: Archive, path: str, request: Request) -> list[Diagnostic]:
    try:
        truck = _link(archive, path, request)
        return [*truck.infrastructure.diagnostics, *truck.visuals().diagnostics]
    except LoadError as error:
        return [unloadable(f"{path_text(request.entry)}/{path}", error)]
