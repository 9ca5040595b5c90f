from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click
import msgspec

from loaderd.cli import options as flags
from loaderd.cli import probe
from loaderd.cli.output import Failure, counted, printable
from loaderd.locations import default_socket
from loaderd.protocol import PROTOCOL, BadFrame, Decoder, frame, replies
from loaderd.system.sockets import Connection

SHOWN = 5


@click.command("status")
@flags.socket
@click.option("--json", "as_json", is_flag=True, help="Print the daemon's answer as JSON.")
def command(socket: Path | None, as_json: bool) -> None:
    """Show what the daemon is doing. Exits with 1 if none answers."""
    address = socket or default_socket()
    if obstacle := probe.obstacle(address):
        raise Failure(obstacle)
    try:
        status = _ask(address)
    except TimeoutError:
        raise Failure(probe.silence(address)) from None
    except OSError as error:
        raise Failure(f"no daemon answers at {address}: {error.strerror or error}") from None
    except BadFrame:
        raise Failure(f"what answers at {address} is not loaderd") from None
    if as_json:
        click.echo(msgspec.json.encode(status))
        return
    for label, text in _rows(status):
        click.echo(f"{label:10}{printable(text)}")


def _ask(address: Path) -> dict[str, Any]:
    """A plain connection, since importing asyncio would take longer than all the rest."""
    with closing(Connection(str(address), patience=probe.ANSWER_SECONDS)) as connection:
        with suppress(ConnectionError):  # A daemon that is full says so, and hangs up without reading.
            connection.send(
                frame({"type": "hello", "id": 1, "protocol": PROTOCOL}) + frame({"type": "status", "id": 2})
            )
        decoder = Decoder()
        while connection.wait(probe.ANSWER_SECONDS):
            if not (data := connection.receive(1 << 16)):
                raise ConnectionError("it closed the connection")
            decoder.feed(data)
            while reply := decoder.next_reply():
                if isinstance(reply, replies.Error):
                    raise Failure(reply.message)
                if isinstance(reply, replies.Status):
                    return reply.fields()
    raise TimeoutError


def _rows(status: dict[str, Any]) -> list[tuple[str, str]]:
    watching, cache = status["watching"], status["cache"]
    scenes = counted(len(cache["scenes"]), "scene")
    mode = watching["mode"] + (", scanning" if watching["scanning"] else "")
    degraded = (
        [("degraded", watching["cause"]), ("remedy", watching["remedy"])] if watching["degraded"] else []
    )
    dropped = status.get("dropped_logs")  # An older daemon does not say.
    return [
        ("daemon", f"loaderd {status['version']}, process {status['pid']}, up {status['uptime']:,.0f} s"),
        *(("root", root) for root in status["roots"]),
        ("watching", mode),
        *degraded,
        (
            "workers",
            f"{status['workers']}, {status['compiling']} compiling, {status['queued']:,} files queued",
        ),
        ("twins", f"{status['compiled']:,} compiled, {status['failed']:,} failed"),
        ("clients", f"{status['clients']}, {status['followers']} following"),
        (
            "cache",
            f"{scenes}, {cache['bytes'] >> 20:,} of {cache['cap'] >> 20:,} MiB",
        ),
        *([("log", f"{counted(dropped, 'line')} dropped")] if dropped else []),
        *(("failed", failure["cause"]) for failure in status["failures"][-SHOWN:]),
        *(
            (
                "loaded",
                f"{load['path']}: playable {load['playable']:.3f} s, complete {load['complete']:.3f} s",
            )
            for load in status["loads"][-SHOWN:]
        ),
    ]
