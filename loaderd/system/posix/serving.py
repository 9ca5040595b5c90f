"""Takes the socket: from systemd, or by making it under a lock."""

import asyncio
import errno
import fcntl
import grp
import os
import resource
import socket
import stat
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from loaderd.system.errors import BadSocket, SocketError, SocketTaken, refusing_on_error

assert sys.platform != "win32"

MAX_PATH_BYTES = 107 if sys.platform == "linux" else 103
FIRST_PASSED_DESCRIPTOR = 3
SEND_BUFFER = 1 << 20
SPARE_DESCRIPTORS = 32  # which no client may take, so that loads can still open their files

Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


class Listener:
    def __init__(self, bound: socket.socket) -> None:
        self.address = Path(bound.getsockname())
        self._socket = bound

    def set_permissions(self, mode: str, group: str | int | None) -> None:
        path = self.address
        with refusing_on_error(path):
            folder = path.parent.stat()
            usual = folder.st_gid if folder.st_mode & stat.S_ISGID else os.getegid()
            wanted = None if group is None else group_id(group)
            try:
                if (id := usual if wanted is None else wanted) != path.stat().st_gid:
                    os.chown(path, -1, id)
            except PermissionError:
                raise SocketError(
                    f"socket_group: this user may not give {path} to the group {group}"
                ) from None
            path.chmod(int(mode, 8))

    @asynccontextmanager
    async def accepting(self, handler: Handler) -> AsyncIterator[None]:
        server = await asyncio.start_unix_server(  # The socket's file may be systemd's, so it stays.
            handler, sock=self._socket, backlog=socket.SOMAXCONN, cleanup_socket=False
        )
        try:
            yield
        finally:
            server.close()


@contextmanager
def listening(path: Path, mode: str, group: str | int | None, *, is_default: bool) -> Iterator[Listener]:
    with refusing_on_error("the socket that systemd passed"):
        passed = _passed_socket()
    if passed:
        yield Listener(passed)
        return
    if len(os.fsencode(path)) > MAX_PATH_BYTES:
        raise BadSocket(f"the socket's path has more than {MAX_PATH_BYTES} bytes: {path}")
    with refusing_on_error(path):
        # Others may pass through the folder, or `socket_mode` and `socket_group` could let nobody in.
        path.parent.mkdir(mode=0o711, parents=True, exist_ok=True)
        if is_default and path.parent.lstat().st_uid != os.getuid():
            raise BadSocket(f"{path.parent} belongs to another user; name a socket with --socket")
        lock = _lock(path)
    with ExitStack() as cleanup:
        cleanup.callback(os.close, lock)
        cleanup.callback(_remove, Path(f"{path}.lock"), lock)
        with refusing_on_error(path):
            listener = Listener(_bind(path))
        cleanup.callback(_remove, path, lock)
        listener.set_permissions(mode, group)
        yield listener


def group_id(group: str | int) -> int | None:
    if str(group).isdecimal() and int(group) < 2**32 - 1:
        return int(group)
    try:
        return grp.getgrnam(str(group)).gr_gid
    except (KeyError, ValueError):
        return None


def admit(writer: asyncio.StreamWriter) -> str | None:
    """Make a new client's connection ready, or say why there is no room for it."""
    accepted, (most, _) = writer.get_extra_info("socket"), resource.getrlimit(resource.RLIMIT_NOFILE)
    if accepted.fileno() + SPARE_DESCRIPTORS >= most:
        return f"the daemon is running out of file descriptors; raise its `ulimit -n` above {most}"
    with suppress(OSError):
        accepted.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER)
    return None


def _passed_socket() -> socket.socket | None:
    if os.environ.get("LISTEN_PID") != str(os.getpid()) or os.environ.get("LISTEN_FDS", "0") == "0":
        return None
    os.set_inheritable(FIRST_PASSED_DESCRIPTOR, False)
    passed = socket.socket(fileno=FIRST_PASSED_DESCRIPTOR)
    listens = passed.type == socket.SOCK_STREAM and passed.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
    if not (listens and isinstance(passed.getsockname(), str)):  # A file's mode is the only access control.
        raise OSError(errno.EINVAL, "the unit needs ListenStream= with a path, and Accept=no")
    return passed


def _remove(path: Path, lock: int) -> None:
    if os.fstat(lock).st_nlink:  # Once somebody has deleted the lock, the path may be another daemon's.
        path.unlink(missing_ok=True)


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
    if sys.platform == "linux":  # The file takes this mode, so it is never open to others.
        os.fchmod(listener.fileno(), 0o600)
    listener.bind(str(path))
    listener.listen(socket.SOMAXCONN)
    return listener
