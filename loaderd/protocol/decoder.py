"""Turns the bytes that a daemon sends into replies. It does no I/O, so any client can use it."""

from collections import deque

import msgspec

from loaderd.protocol.frames import MAX_BODY, SIZES
from loaderd.protocol.replies import BY_TYPE, Map, Reply

_decode_head = msgspec.msgpack.Decoder(Map).decode


class BadFrame(Exception):
    """The bytes are not valid frames, so the connection cannot be used any further."""


class Decoder:
    """Keeps the pieces as they were fed, so that a body is copied only once, when it is whole."""

    def __init__(self) -> None:
        self._pieces: deque[memoryview] = deque()
        self._held = 0
        self._sizes: tuple[int, int] | None = None  # of the head and body of a partly received frame
        self._fault: str | None = None

    def feed(self, data: bytes) -> None:
        self._pieces.append(memoryview(bytes(data)))  # This copies only a buffer that the caller could reuse.
        self._held += len(data)

    def next_reply(self) -> Reply | None:
        """Return the next reply of a known type, or None if that needs more bytes."""
        if self._fault is None:
            try:
                return self._decode()
            except (ValueError, TypeError, RecursionError, msgspec.DecodeError) as error:
                self._fault = f"what was received is no frame of loaderd's: {error}"
        raise BadFrame(self._fault)

    def _decode(self) -> Reply | None:
        while self._sizes or self._held >= SIZES.size:
            head_size, body_size = self._sizes = self._sizes or SIZES.unpack(self._take(SIZES.size))
            if body_size > MAX_BODY:
                raise ValueError(f"a body has at most {MAX_BODY} bytes, not {body_size}")
            if self._held < head_size + body_size:
                break
            self._sizes = None
            head, body = _decode_head(self._take(head_size)), self._take(body_size)
            if known := BY_TYPE.get(head.get("type", "")):
                id = head.pop("id", None)
                return msgspec.convert({**head, "id": id, "head": head, "body": body}, known)
        return None

    def _take(self, size: int) -> bytes:
        self._held -= size
        parts = []
        while size:
            piece = self._pieces.popleft()
            if len(piece) > size:
                self._pieces.appendleft(piece[size:])
                piece = piece[:size]
            parts.append(piece)
            size -= len(piece)
        return b"".join(parts)
