"""The asyncio client.

    async with connect() as client:
        load = await client.load("scenery/line.scn")
        await load.playable()
        async for chunk in load.stream():
            upload(chunk.origin, chunk.column("position"))

Frames are read only while something is awaited. So a slow game slows the daemon's stream to it,
and nothing piles up in between.
"""

import asyncio
import itertools
import os
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from loaderd.client.assets import Asset, AssetAssembler, Delivered
from loaderd.client.messages import DaemonError, assets_fields, load_fields, next_reply, request_frame
from loaderd.client.scene import Chunk, Progress, ReceivedScene, Update
from loaderd.locations import default_socket
from loaderd.protocol import MAX_BODY, PROTOCOL, Decoder, replies
from loaderd.protocol.replies import Map
from loaderd.protocol.requests import AssetKind, AssetName
from loaderd.system.loops import open_connection

T = TypeVar("T")
Inbox = deque[replies.Reply]  # the replies to one request that are read, but not yet taken


class ResumableIterator(AsyncGenerator[T, None]):
    """Yields what `fetch` returns, until that is None.

    A cancellation or a timeout would end an `async def` generator for good. This one can be asked again.
    """

    def __init__(self, fetch: Callable[[], Awaitable[T | None]]) -> None:
        self._fetch = fetch
        self._closed = False

    async def asend(self, value: None) -> T:
        if self._closed or (item := await self._fetch()) is None:
            raise StopAsyncIteration
        return item

    async def athrow(self, error: Any, *_: Any) -> T:
        self._closed = True
        raise error


class Load(ReceivedScene):
    def __init__(
        self, client: "Client", id: int, inbox: Inbox, follow: bool, on_progress: Progress | None
    ) -> None:
        super().__init__(on_progress)
        self._client = client
        self._id = id
        self._inbox = inbox
        self._follow = follow
        self._unstreamed: deque[str] = deque()
        self._taking = asyncio.Lock()

    async def playable(self) -> None:
        """Wait until all `records` have arrived."""
        await self._until(lambda: self.start is not None)

    def stream(self) -> AsyncIterator[Chunk]:
        """Yield each chunk of the first generation, nearest first."""
        return ResumableIterator(self._next_chunk)

    async def complete(self) -> None:
        """Wait until all `chunks` and `diagnostics` have arrived too."""
        await self._until(lambda: self.generation is not None)

    def updates(self) -> AsyncIterator[Update]:
        """Yield each change once it is applied, until the load is cancelled."""
        return ResumableIterator(self._next_update)

    def assets(
        self, wanted: Iterable[AssetName] | None = None, *, blocks: bool = False, have: Iterable[str] = ()
    ) -> AsyncIterator[Asset]:
        """Yield the wanted assets, or else all that the scene names, nearest first."""
        return ResumableIterator(
            _AsyncAssetRequest(self, assets_fields(wanted, blocks, have, follow=False)).next_asset
        )

    def follow_assets(
        self, wanted: Iterable[AssetName] | None = None, *, blocks: bool = False, have: Iterable[str] = ()
    ) -> AsyncIterator[Asset | Delivered]:
        """Like `assets`, but also yield those that are added or changed, until the load is cancelled."""
        return ResumableIterator(
            _AsyncAssetRequest(self, assets_fields(wanted, blocks, have, follow=True)).next_arrival
        )

    async def asset(
        self, kind: AssetKind, name: str, skin: str | None = None, *, blocks: bool = False
    ) -> Asset:
        async for asset in self.assets([AssetName(kind, name, skin)], blocks=blocks):
            return asset
        raise DaemonError("not_found", f"nothing that this load was sent names the {kind} {name!r}")

    async def focus(self, position: Sequence[float]) -> None:
        """Make the daemon send the remaining chunks nearest first from this position."""
        await self._client._send("focus", load=self._id, position=list(map(float, position)))

    async def cancel(self) -> None:
        await self._client._send("cancel", load=self._id)

    async def locate(self, *, record: str | None = None, chunk: str | None = None, index: int = 0) -> Map:
        """Return the `file`, `line` and `included_from` of a record, or of one row of a chunk."""
        fields = {"record": record, "chunk": chunk, "index": index}
        return await self._client._ask("locate", load=self._id, generation=self.generation or 0, **fields)

    async def _until(self, reached: Callable[[], bool]) -> None:
        """Take replies until `reached`. Several tasks may wait at once, so it is checked under the lock."""
        while not reached():
            async with self._taking:
                if not reached():
                    await self._advance()

    async def _next_chunk(self) -> Chunk | None:
        while self._unstreamed or self.generation is None:
            await self._until(lambda: bool(self._unstreamed) or self.generation is not None)
            if self._unstreamed and (chunk := self.chunks.get(self._unstreamed.popleft())):
                return chunk
        return None

    async def _next_update(self) -> Update | None:
        if not self._follow:
            raise ValueError("only a load with follow=True has updates")
        await self.complete()
        try:
            while not isinstance(arrived := await self._advance(), Update):
                pass
        except DaemonError as error:
            if error.code != "cancelled":
                raise
            return None
        return arrived

    async def _advance(self) -> Chunk | Update | None:
        """Take in one reply. Nothing is awaited once it has left the inbox, so no timeout can lose it."""
        arrived = self._take(await self._client._receive(self._inbox))
        if isinstance(arrived, Chunk):
            self._unstreamed.append(arrived.key)
        return arrived


class _AsyncAssetRequest:
    """One `assets` request, which is sent when its first reply is awaited."""

    def __init__(self, load: Load, fields: Map) -> None:
        self._load = load
        self._fields = fields
        self._inbox: Inbox | None = None
        self._assembler = AssetAssembler()
        self._is_delivered = False

    async def next_asset(self) -> Asset | None:
        if not self._is_delivered and isinstance(arrived := await self._next(), Asset):
            return arrived
        self._is_delivered = True
        return None

    async def next_arrival(self) -> Asset | Delivered | None:
        try:
            return await self._next()
        except DaemonError as error:
            if error.code != "cancelled":
                raise
            return None

    async def _next(self) -> Asset | Delivered:
        load = self._load
        if self._inbox is None:
            _, self._inbox = await load._client._open("assets", load=load._id, **self._fields)
        while (arrived := self._assembler.take(reply := await load._client._receive(self._inbox))) is None:
            if isinstance(reply, replies.Progress):
                load._take(reply)
        return arrived


class Client:
    """One connection, from `connect`. Any number of requests may run on it at once."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.version = ""
        self.roots: list[str] = []
        self._reader = reader
        self._writer = writer
        self._ids = itertools.count(1)
        # The references are weak, so replies to a request that its caller has abandoned are discarded.
        self._inboxes: WeakValueDictionary[int, Inbox] = WeakValueDictionary()
        self._reading = asyncio.Lock()
        self._decoder = Decoder()

    async def load(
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
    ) -> Load:
        """Start a load of a path that is absolute or relative to one of the daemon's roots."""
        fields = load_fields(path, seed, position, passes, follow, options, radius, generated)
        load = Load(self, *await self._open("load", **fields), follow, on_progress)
        await load._advance()
        return load

    async def bake(self, path: str | os.PathLike[str]) -> Map:
        return await self._ask("bake", path=os.fspath(path))

    async def status(self) -> Map:
        return await self._ask("status")

    async def _send(self, type: str, id: int | None = None, **fields: object) -> None:
        self._writer.write(request_frame(type, id or next(self._ids), fields))
        # The next read reports it, after any error that the daemon sent.
        with suppress(ConnectionError):
            await self._writer.drain()

    async def _open(self, type: str, /, **fields: Any) -> tuple[int, Inbox]:
        inbox = self._inboxes[id := next(self._ids)] = Inbox()
        await self._send(type, id, **fields)
        return id, inbox

    async def _ask(self, type: str, /, **fields: object) -> Map:
        _, inbox = await self._open(type, **fields)
        while isinstance(reply := await self._receive(inbox), replies.Progress):
            pass
        return reply.fields()

    async def _receive(self, inbox: Inbox) -> replies.Reply:
        while not inbox:
            async with self._reading:
                if not inbox:
                    await self._read_reply()
        # An error or a cancellation stays in the inbox, so every later call raises too.
        match inbox[0]:
            case replies.Error(code=code, message=message):
                raise DaemonError(code, message)
            case replies.Cancelled():
                raise DaemonError("cancelled", "the load was cancelled")
        return inbox.popleft()

    async def _read_reply(self) -> None:
        while (reply := next_reply(self._decoder)) is None:
            try:
                data = await self._reader.read(MAX_BODY)
            except ConnectionError:
                data = b""
            if not data:
                raise DaemonError("disconnected", "the daemon closed the connection")
            self._decoder.feed(data)
        if reply.id is not None and (inbox := self._inboxes.get(reply.id)) is not None:
            inbox.append(reply)


@asynccontextmanager
async def connect(socket: str | os.PathLike[str] | None = None) -> AsyncIterator[Client]:
    """Connect to a daemon, by default the one that `loaderd serve` starts. Raises `OSError` if none runs."""
    address = os.fspath(socket or default_socket())
    try:
        reader, writer = await open_connection(address, limit=MAX_BODY // 8)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), address) from None
    try:
        client = Client(reader, writer)
        hello = await client._ask("hello", protocol=PROTOCOL)
        client.version, client.roots = hello["version"], hello["roots"]
        yield client
    finally:
        writer.close()
