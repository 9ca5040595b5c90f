"""Notification and the watchdog. Without systemd, they do nothing."""

import asyncio
import os
import socket
import sys
from contextlib import suppress


def notify(state: str) -> None:
    if sys.platform == "linux" and (address := os.environ.get("NOTIFY_SOCKET")):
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
