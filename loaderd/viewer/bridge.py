"""Carries the protocol between one page and the daemon.

A browser has no Unix sockets and no msgpack. So each frame becomes one WebSocket message of the same
layout, with JSON in place of msgpack. Chunks and assets pass untouched. The page's requests are JSON texts.
A page opens one socket for each of its loads, so that a large asset delays no update.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from websockets import CloseCode, ConnectionClosed
from websockets.asyncio.server import ServerConnection

from loaderd.protocol import MAX_BODY, SIZES, BadFrame, Decoder, frame, replies
from loaderd.system.loops import open_connection

ALLOWED_REQUESTS = ("hello", "load", "assets", "focus", "locate")
WITHOUT_RECORDS = "?without-records"  # Only a load with records has vehicles, but the page needs them once.
BODY_ALIGNMENT = 16  # so that the page can lay typed arrays over a chunk's columns


@dataclass(frozen=True)
class Subject:
    """The one scene that pages may load. They may choose a truckfile's module, and no other option."""

    socket: Path
    path: str
    seed: int
    options: Mapping[str, str]


async def carry(subject: Subject, page: ServerConnection) -> None:
    """Run until either side closes, and then close the other."""
    try:
        reader, writer = await open_connection(subject.socket, limit=MAX_BODY // 8)
    except OSError as error:
        await page.close(CloseCode.TRY_AGAIN_LATER, f"cannot reach the daemon: {error.strerror}")
        return
    replying = asyncio.create_task(_carry_replies(reader, page))
    try:
        with suppress(ConnectionClosed, ConnectionError):
            async for message in page:
                writer.write(_request_frame(subject, message))
                await writer.drain()
    except (ValueError, OverflowError, RecursionError, msgspec.DecodeError):
        await page.close(CloseCode.POLICY_VIOLATION, "this is no request that a preview makes")
    finally:
        replying.cancel()
        writer.close()


def _request_frame(subject: Subject, message: str | bytes) -> bytes:
    request = msgspec.json.decode(message, type=dict[str, Any])
    if request.get("type") not in ALLOWED_REQUESTS:
        raise ValueError(request.get("type"))
    if request["type"] == "load":
        module = {"module": request["module"]} if isinstance(request.get("module"), str) else {}
        request.update(path=subject.path, seed=subject.seed, options={**subject.options, **module})
    return frame(request)


async def _carry_replies(reader: asyncio.StreamReader, page: ServerConnection) -> None:
    decoder = Decoder()
    skips_records = page.request is not None and page.request.path.endswith(WITHOUT_RECORDS)
    with suppress(BadFrame, ConnectionError, ConnectionClosed):
        while data := await reader.read(MAX_BODY):
            decoder.feed(data)
            while reply := decoder.next_reply():
                if not (skips_records and isinstance(reply, replies.Infrastructure)):
                    await page.send(_reply_message(reply))
    await page.close(CloseCode.TRY_AGAIN_LATER, "the daemon closed the connection")


def _reply_message(reply: replies.Reply) -> bytes:
    body = reply.body
    if isinstance(reply, replies.Infrastructure | replies.Diagnostics | replies.Update | replies.Dropped):
        body = msgspec.json.encode(msgspec.msgpack.decode(body))
    text = msgspec.json.encode({"id": reply.id, **reply.head})
    text += b" " * (-(SIZES.size + len(text)) % BODY_ALIGNMENT)
    return SIZES.pack(len(text), len(body)) + text + body
