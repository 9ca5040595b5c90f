"""Takes the socket: from systemd, or by making it under a lock."""

import fcntl
import os
import shutil
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loaderd.daemon.config import Config, ConfigError
from loaderd.daemon.systemd import passed_socket
from loaderd.locations import runtime_folder

MAX_PATH_BYTES = 107


class SocketError(ConfigError):
    """The settings may be right, but the socket cannot be had."""


@contextmanager
def listening(config: Config) -> Iterator[socket.socket]:
    if passed := passed_socket():
        yield passed
        return
    path = Path(config.socket or runtime_folder() / "loaderd.sock")
    if len(os.fsencode(path)) > MAX_PATH_BYTES:
        raise ConfigError(f"the socket's path has more than {MAX_PATH_BYTES} bytes: {path}")
    with _refusing_on_error(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not config.socket and path.parent.lstat().st_uid != os.getuid():
            raise ConfigError(f"{path.parent} belongs to another user; name a socket with --socket")
        lock = _lock(path)
    try:
        with _refusing_on_error(path):
            listener = _bind(path)
        try:
            set_permissions(path, config)
            yield listener
        finally:
            path.unlink(missing_ok=True)
    finally:
        Path(f"{path}.lock").unlink(missing_ok=True)
        os.close(lock)


def set_permissions(path: Path, config: Config) -> None:
    with _refusing_on_error(path):
        if group := config.socket_group:
            try:
                shutil.chown(path, group=int(group) if group.isdecimal() else group)
            except LookupError:
                raise ConfigError(f"socket_group: there is no group {group!r}") from None
        path.chmod(int(config.socket_mode, 8))


@contextmanager
def _refusing_on_error(path: Path) -> Iterator[None]:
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
            raise SocketError(f"another daemon is already serving {path}") from None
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
