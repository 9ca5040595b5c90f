"""Why a daemon cannot listen."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class SocketError(Exception):
    """The settings may be right, but the socket cannot be had."""


class BadSocket(SocketError):
    """The settings name a socket that cannot be used."""


class SocketTaken(Exception):
    """Another daemon holds the socket, whose path is the argument."""


@contextmanager
def refusing_on_error(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SocketError(f"cannot listen on {path}: {error.strerror}") from None
