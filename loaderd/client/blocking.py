"""The client for a game's frame loop. It has no thread and no event loop, and works only inside `poll`.

with BlockingClient() as client:
    load = client.load("scenery/line.scn", on_chunk=upload)
    while playing:
        client.poll(0.004)
        draw()
"""

import itertools
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Self

from loaderd.client.assets import Asset, AssetAssembler, Delivered
from loaderd.client.messages import DaemonError, assets_fields, load_fields, next_reply, request_frame
from loaderd.client.scene import Chunk, Progress, ReceivedScene, Update
from loaderd.locations import default_socket
from loaderd.protocol import PROTOCOL, Decoder, replies
from loaderd.protocol.replies import Map
from loaderd.protocol.requests import AssetName
from loaderd.system.sockets import Connection

READ_SIZE = 1 << 18
RECORDS_SIZE = 1 << 15  # About so many bytes of records are unpacked between checks of the deadline.

Handler = Callable[[replies.Reply], None]


class BlockingLoad(ReceivedScene):
    def __init__(
        self,
        client: "BlockingClient",
        fields: Mapping[str, object],
        on_progress: Progress | None,
        on_chunk: Callable[[Chunk], None] | None,
        on_update: Callable[[Update], None] | None,
    ) -> None:
        super().__init__(on_progress)
        self._fields = dict(fields)
        self._on_chunk = on_chunk
        self._on_update = on_update
        self._assets: list[_BlockingAssetRequest] = []  # the requests that still run
        self._request(client)

    def focus(self, position: Sequence[float]) -> None:
        """Make the daemon send the remaining chunks nearest first from this position."""
        point = list(map(float, position))
        if point != self._fields["position"] and (self._id in self._client._handlers or self._assets):
            self._fields["position"] = self._client._unsent_focus[self._id] = point

    def assets(
        self,
        on_asset: Callable[[Asset], None],
        wanted: Iterable[AssetName] | None = None,
        *,
        blocks: bool = False,
        have: Iterable[str] = (),
        follow: bool = False,
        on_delivered: Callable[[Delivered], None] | None = None,
    ) -> None:
        """Ask for the wanted assets, or else for all that the scene names, nearest first."""
        self._assets.append(
            _BlockingAssetRequest(self, assets_fields(wanted, blocks, have, follow), on_asset, on_delivered)
        )

    def cancel(self) -> None:
        ids = self._id, *(each.id for each in self._assets)
        self._assets.clear()
        if [id for id in ids if self._client._handlers.pop(id, None)]:
            self._client._send("cancel", {"load": self._id})

    def _request(self, client: "BlockingClient") -> None:
        self._client = client
        self._id = client._send("load", self._fields, self._on_reply)
        for each in self._assets:
            each.request()

    def _on_reply(self, reply: replies.Reply) -> None:
        if isinstance(reply, replies.Error):
            del self._client._handlers[self._id]
            raise DaemonError(reply.code, reply.message)
        if isinstance(reply, replies.Complete) and not self._fields["follow"]:
            del self._client._handlers[self._id]
        if isinstance(reply, replies.Started):
            self._fields["seed"] = reply.seed
        match self._take(reply):
            case Chunk() as chunk if self._on_chunk:
                self._on_chunk(chunk)
            case Update() as update if self._on_update:
                self._on_update(update)


class _BlockingAssetRequest:
    """One `assets` request. When its load is resumed, it is sent again, and brings only what differs."""

    def __init__(
        self,
        load: BlockingLoad,
        fields: Map,
        on_asset: Callable[[Asset], None],
        on_delivered: Callable[[Delivered], None] | None,
    ) -> None:
        self._load = load
        self._fields = fields
        self._on_asset = on_asset
        self._on_delivered = on_delivered
        self._hashes: dict[AssetName, str] = {}
        self.request()

    def request(self) -> None:
        self._assembler = AssetAssembler()
        self._unseen = set(self._hashes)
        self.id = self._load._client._send("assets", {"load": self._load._id, **self._fields}, self._on_reply)

    def _on_reply(self, reply: replies.Reply) -> None:
        if isinstance(reply, replies.Error) or (
            isinstance(reply, replies.Delivered) and not self._fields["follow"]
        ):
            del self._load._client._handlers[self.id]
            self._load._assets.remove(self)
        match self._assembler.take(reply) or reply:
            case Asset() as asset:
                is_held = asset.key in self._unseen and self._hashes[asset.key] == asset.hash
                self._unseen.discard(asset.key)
                self._hashes[asset.key] = asset.hash
                if not is_held:
                    self._on_asset(asset)
            case Delivered(generation, dropped):
                dropped, self._unseen = [*dropped, *self._unseen], set()
                for name in dropped:
                    self._hashes.pop(name, None)
                if self._on_delivered:
                    self._on_delivered(Delivered(generation, dropped))
            case replies.Progress():
                self._load._take(reply)
            case replies.Error(code=code, message=message):
                raise DaemonError(code, message)


class BlockingClient:
    """One connection, by default to the daemon that `loaderd serve` starts. Raises `OSError` if none runs."""

    def __init__(self, socket: str | os.PathLike[str] | None = None) -> None:
        self.version = ""
        self.roots: list[str] = []
        self._ids = itertools.count(1)
        self._handlers: dict[int | None, Handler] = {}  # by the id of a request that still runs
        self._decoder = Decoder()
        self._split: Iterator[replies.Reply] = iter(())  # the rest of a reply that is taken in parts
        self._outbox = bytearray()
        self._unsent_focus: dict[int, list[float]] = {}  # by the id of a load

        address = os.fspath(socket or default_socket())
        try:
            self._connection = Connection(address)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), address) from None
        self._send("hello", {"protocol": PROTOCOL}, self._on_hello)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def fileno(self) -> int:
        return self._connection.fileno()

    def load(
        self,
        path: str | os.PathLike[str],
        *,
        seed: int | None = None,
        position: Sequence[float] | None = None,
        passes: Sequence[str] | None = None,
        follow: bool = False,
        options: Mapping[str, str] | None = None,
        radius: float | None = None,
        generated: bool = False,
        on_progress: Progress | None = None,
        on_chunk: Callable[[Chunk], None] | None = None,
        on_update: Callable[[Update], None] | None = None,
    ) -> BlockingLoad:
        """Start a load of a path that is absolute or relative to one of the daemon's roots."""
        fields = load_fields(path, seed, position, passes, follow, options, radius, generated)
        return BlockingLoad(self, fields, on_progress, on_chunk, on_update)

    def resume(self, load: BlockingLoad) -> None:
        """Take over a load whose connection was lost. What has changed since then comes as one update."""
        load._resume()
        load._request(self)

    def poll(self, budget: float, *, wait: bool = False) -> None:
        """Take in what has arrived, until nothing is left or `budget` seconds have passed in all.

        With `wait`, the rest of the budget is spent waiting for more. It also returns at `playable` and at
        each `complete`, so that the game has its turn.
        """
        deadline = time.perf_counter() + budget
        self._flush()
        while True:
            if reply := self._next_reply():
                if handler := self._handlers.get(reply.id):
                    handler(reply)
                if isinstance(reply, replies.Playable | replies.Complete):
                    return
            elif not self._read():
                if not wait:
                    return
                self._wait(deadline - time.perf_counter())
            if time.perf_counter() >= deadline:
                return

    def _on_hello(self, reply: replies.Reply) -> None:
        match reply:
            case replies.Hello():
                self.version, self.roots = reply.version, reply.roots
            case replies.Error():
                raise DaemonError(reply.code, reply.message)

    def _send(self, type: str, fields: Mapping[str, object], handler: Handler | None = None) -> int:
        """Send a request, and return its id. The handler gets its replies while it is in `_handlers`."""
        self._outbox += request_frame(type, id := next(self._ids), fields)
        if handler:
            self._handlers[id] = handler
        self._flush()
        return id

    def _flush(self) -> None:
        """Send what the socket accepts.

        A focus is queued only when the outbox is empty, and only the latest one, so none pile up while the
        daemon is busy.
        """
        if not self._outbox:
            for load, position in self._unsent_focus.items():
                self._outbox += request_frame("focus", next(self._ids), {"load": load, "position": position})
            self._unsent_focus.clear()
        if self._outbox:
            with suppress(BlockingIOError, ConnectionError):  # The next read reports a lost connection.
                del self._outbox[: self._connection.send(self._outbox)]

    def _next_reply(self) -> replies.Reply | None:
        if part := next(self._split, None):
            return part
        reply = next_reply(self._decoder)
        if isinstance(reply, replies.Infrastructure) and len(reply.body) > RECORDS_SIZE:
            self._split = reply.split(RECORDS_SIZE)
            return next(self._split)
        return reply

    def _read(self) -> bool:
        """Return whether there was anything to read."""
        try:
            data = self._connection.receive(READ_SIZE)
        except BlockingIOError:
            return False
        except ConnectionError:
            data = b""
        if not data:
            raise DaemonError("disconnected", "the daemon closed the connection")
        self._decoder.feed(data)
        return True

    def _wait(self, seconds: float) -> None:
        self._connection.wait(min(max(seconds, 0), 3600), sending=bool(self._outbox))
        self._flush()
