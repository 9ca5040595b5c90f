"""Packs requests and checks replies, for both clients. It does no I/O."""

import os
from collections.abc import Iterable, Mapping, Sequence

from loaderd.protocol import BadFrame, Decoder, frame, replies
from loaderd.protocol.replies import Map
from loaderd.protocol.requests import AssetName


class DaemonError(Exception):
    """An `error` reply. The client's own codes are `cancelled`, `disconnected` and `bad_frame`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def load_fields(
    path: str | os.PathLike[str],
    seed: int | None,
    position: Sequence[float] | None,
    passes: Sequence[str] | None,
    follow: bool,
    options: Mapping[str, str] | None,
    radius: float | None = None,
    generated: bool = False,
) -> Map:
    position = None if position is None else list(map(float, position))
    fields = {"seed": seed, "position": position, "passes": passes, "follow": follow, "options": options}
    return {
        "path": os.fspath(path),
        **fields,
        "radius": radius and float(radius),
        "generated": generated or None,
    }


def assets_fields(wanted: Iterable[AssetName] | None, blocks: bool, have: Iterable[str], follow: bool) -> Map:
    names = None if wanted is None else list(wanted)
    return {"wanted": names, "blocks": blocks, "have": list(have), "follow": follow}


def request_frame(type: str, id: int, fields: Mapping[str, object]) -> bytes:
    """Pack a request, without the fields that are None."""
    return frame(
        {"type": type, "id": id, **{key: value for key, value in fields.items() if value is not None}}
    )


def next_reply(decoder: Decoder) -> replies.Reply | None:
    """Return the next reply that has arrived whole. Raise an error that concerns the whole connection."""
    try:
        reply = decoder.next_reply()
    except BadFrame as error:
        raise DaemonError("bad_frame", str(error)) from None
    if isinstance(reply, replies.Error) and reply.id is None:
        raise DaemonError(reply.code, reply.message)
    return reply
