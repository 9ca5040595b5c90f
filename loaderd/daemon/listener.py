"""Takes the socket: from systemd, or by making it under a lock."""

import fcntl
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from loaderd.daemon.config import Config, ConfigError, group_id
from loaderd.daemon.systemd import passed_socket
from loaderd.locations import runtime_socket

MAX_PATH_BYTES = 107


class SocketError(ConfigError):
    """The settings may be right, but the socket cannot be had."""


class SocketTaken(Exception):
    """Another daemon holds the lock of the socket, whose path is the argument."""


@contextmanager
def listening(config: Config) -> Iterator[socket.socket]:
    with _refusing_on_error("the socket that systemd passed"):
        passed = passed_socket()
    if passed:
        yield passed
        return
    path = Path(config.socket or runtime_socket())
    if len(os.fsencode(path)) > MAX_PATH_BYTES:
        raise ConfigError(f"the socket's path has more than {MAX_PATH_BYTES} bytes: {path}")
    with _refusing_on_error(path):
        # Others may pass through the folder, or `socket_mode` and `socket_group` could let nobody in.
        path.parent.mkdir(mode=0o711, parents=True, exist_ok=True)
        if not config.socket and path.parent.lstat().st_uid != os.getuid():
            raise ConfigError(f"{path.parent} belongs to another user; name a socket with --socket")
        lock = _lock(path)
    with ExitStack() as cleanup:
        cleanup.callback(os.close, lock)
        cleanup.callback(_remove, Path(f"{path}.lock"), lock)
        with _refusing_on_error(path):
            listener = _bind(path)
        cleanup.callback(_remove, path, lock)
        set_permissions(path, config)
        yield listener


def _remove(path: Path, lock: int) -> None:
    if os.fstat(lock).st_nlink:  # Once somebody has deleted the lock, the path may be another daemon's.
        path.unlink(missing_ok=True)


def set_permissions(path: Path, config: Config) -> None:
    with _refusing_on_error(path):
        folder, named = path.parent.stat(), config.socket_group
        usual = folder.st_gid if folder.st_mode & stat.S_ISGID else os.getegid()
        group = usual if named is None else group_id(named)
        try:
            if group != path.stat().st_gid:
                os.chown(path, -1, group)
        except PermissionError:
            raise SocketError(f"socket_group: this user may not give {path} to the group {named}") from None
        path.chmod(int(config.socket_mode, 8))


@contextmanager
def _refusing_on_error(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SocketError(f"cannot listen on {path}: {error.strerror}") from None


def _lock(path: Path) -> int:
    """The kernel frees the lock when its holder dies, so whoever gets it may replace the socket."""
    while True:
        lock = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            raise SocketTaken(path) from None
        if os.fstat(lock).st_nlink:
            return lock
        os.close(lock)  # Its last holder has just removed it.


def _bind(path: Path) -> socket.socket:
    with suppress(FileNotFoundError):
        if not stat.S_ISSOCK(path.lstat().st_mode):
            raise SocketError(f"{path} exists, and is no socket")
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            with suppress(ConnectionRefusedError):
                probe.connect(str(path))
                raise SocketError(f"another program is already serving {path}")
        path.unlink()
    listener = socket.socket(socket.AF_UNIX)
    os.fchmod(listener.fileno(), 0o600)  # The file takes this mode, so it is never open to others.
    listener.bind(str(path))
    listener.listen(socket.SOMAXCONN)
    return listener
