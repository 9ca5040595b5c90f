"""Notification, the watchdog and socket activation. Without systemd, all of it does nothing."""

import asyncio
import errno
import os
import socket
from contextlib import suppress

FIRST_PASSED_DESCRIPTOR = 3


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)


async def feed_watchdog() -> None:
    """Runs on the event loop, so that a loop that is stuck gets the daemon restarted."""
    microseconds = os.environ.get("WATCHDOG_USEC", "")
    if microseconds.isdecimal() and os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid()):
        while int(microseconds):
            notify("WATCHDOG=1")
            await asyncio.sleep(int(microseconds) / 3e6)


def passed_socket() -> socket.socket | None:
    if os.environ.get("LISTEN_PID") != str(os.getpid()) or os.environ.get("LISTEN_FDS", "0") == "0":
        return None
    os.set_inheritable(FIRST_PASSED_DESCRIPTOR, False)
    passed = socket.socket(fileno=FIRST_PASSED_DESCRIPTOR)
    listens = passed.type == socket.SOCK_STREAM and passed.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
    if not (listens and isinstance(passed.getsockname(), str)):  # A file's mode is the only access control.
        raise OSError(errno.EINVAL, "the unit needs ListenStream= with a path, and Accept=no")
    return passed
