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
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from msgspec.msgpack import decode

from loaderd.locations import default_socket
from loaderd.protocol import MAX_BODY, PROTOCOL, SIZES, frame

__all__ = ["Chunk", "Client", "DaemonError", "Load", "Update", "connect"]

Map = dict[str, Any]
Progress = Callable[[str, int, int], None]
Inbox = deque[tuple[Map, bytes]]  # the frames of one request that are read, but not yet taken

ITEM_FORMATS = {"f4": "f", "u4": "I", "u2": "H", "u1": "B"}


class DaemonError(Exception):
    """An `error` reply. The client's own codes are `cancelled` and `disconnected`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Chunk:
    """`head` has the chunk's tables, such as `meshes` or `batches`."""

    head: Map
    body: bytes = field(repr=False)

    @property
    def key(self) -> str:
        return str(self.head["key"])

    @property
    def kind(self) -> str:
        return str(self.head["kind"])

    @property
    def count(self) -> int:
        return int(self.head["count"])

    @property
    def origin(self) -> tuple[float, float, float]:
        x, y, z = self.head["origin"]
        return x, y, z

    def column(self, name: str) -> memoryview:
        """Return a view of the body, with the shape (count, width), or (count,) for a width of 1."""
        layout = self.head["columns"][name]
        type, width, start = layout["type"], layout["width"], layout["offset"]
        view: Any = memoryview(self.body)[start : start + self.count * width * int(type[1])]
        shaped: memoryview = view.cast(ITEM_FORMATS[type], [self.count, width] if width > 1 else [self.count])
        return shaped


@dataclass
class Update:
    """One change of a followed scene. `records` and `chunks` are added or replaced."""

    generation: int
    files: list[str]
    seconds: float
    removed_records: list[str]
    removed_chunks: list[str]
    records: list[Map] = field(default_factory=list)
    chunks: list[Chunk] = field(default_factory=list)
    diagnostics: list[Map] = field(default_factory=list)


class Load:
    """A scene as far as it has arrived."""

    def __init__(
        self, client: "Client", id: int, inbox: Inbox, follow: bool, on_progress: Progress | None
    ) -> None:
        self.seed = 0
        self.start: tuple[float, float, float] | None = None
        self.generation: int | None = None  # None until the first `complete`
        self.records: dict[str, Map] = {}
        self.chunks: dict[str, Chunk] = {}
        self.diagnostics: list[Map] = []
        self._client = client
        self._id = id
        self._inbox = inbox
        self._follow = follow
        self._on_progress = on_progress
        self._unstreamed: deque[str] = deque()
        self._update: Update | None = None
        self._taking = asyncio.Lock()

    async def playable(self) -> None:
        """Wait until `records` is whole."""
        await self._until(lambda: self.start is not None)

    async def stream(self) -> AsyncIterator[Chunk]:
        """Yield each chunk of the first generation, nearest first."""
        while self._unstreamed or self.generation is None:
            await self._until(lambda: bool(self._unstreamed) or self.generation is not None)
            if self._unstreamed and (chunk := self.chunks.get(self._unstreamed.popleft())):
                yield chunk

    async def complete(self) -> None:
        """Wait until `chunks` and `diagnostics` are whole too."""
        await self._until(lambda: self.generation is not None)

    async def updates(self) -> AsyncIterator[Update]:
        """Yield each change once it is applied, until the load is cancelled."""
        if not self._follow:
            raise ValueError("only a load with follow=True has updates")
        await self.complete()
        try:
            while True:
                if update := await self._take():
                    yield update
        except DaemonError as error:
            if error.code != "cancelled":
                raise

    async def focus(self, position: Sequence[float]) -> None:
        """Have the chunks that are still to come sent nearest first from here."""
        await self._client._send("focus", load=self._id, position=list(map(float, position)))

    async def cancel(self) -> None:
        await self._client._send("cancel", load=self._id)

    async def locate(self, *, record: str | None = None, chunk: str | None = None, index: int = 0) -> Map:
        """Return the `file`, `line` and `included_from` of a record, or of one row of a chunk."""
        fields = {"record": record, "chunk": chunk, "index": index}
        return await self._client._ask("locate", load=self._id, generation=self.generation or 0, **fields)

    async def _until(self, reached: Callable[[], bool]) -> None:
        """Several tasks may wait on one load, and any of them may take the frame that another waits for."""
        while not reached():
            async with self._taking:
                if not reached():
                    await self._take()

    async def _take(self) -> Update | None:
        """Take in one frame. Return the update that it completes, if any."""
        head, body = await self._client._receive(self._inbox)
        update = self._update
        match head["type"]:
            case "chunk" if update:
                update.chunks.append(Chunk(head, body))
            case "chunk":
                self._unstreamed.append(head["key"])
                self.chunks[head["key"]] = Chunk(head, body)
            case "infrastructure" if update:
                update.records += decode(body)
            case "infrastructure":
                self.records.update((record["id"], record) for record in decode(body))
            case "diagnostics":
                (update or self).diagnostics.extend(decode(body))
            case "started":
                self.seed = head["seed"]
            case "playable":
                self.start = tuple(head["start"])
            case "progress" if self._on_progress:
                self._on_progress(head["stage"], head["done"], head["total"])
            case "update":
                removed = decode(body)
                self._update = update or Update(head["generation"], head["files"], head["seconds"], [], [])
                self._update.removed_records += removed["records"]
                self._update.removed_chunks += removed["chunks"]
            case "complete":
                self.generation, self._update = head["generation"], None
                return self._apply(update) if update else None
        return None

    def _apply(self, update: Update) -> Update:
        for id in update.removed_records:
            del self.records[id]
        for key in update.removed_chunks:
            del self.chunks[key]
        self.records.update((record["id"], record) for record in update.records)
        self.chunks.update((chunk.key, chunk) for chunk in update.chunks)
        self.diagnostics = update.diagnostics
        return update


class Client:
    """One connection, from `connect`. Any number of requests may run on it at once."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.version = ""
        self.roots: list[str] = []
        self._reader = reader
        self._writer = writer
        self._ids = itertools.count(1)
        self._inboxes: WeakValueDictionary[int, Inbox] = WeakValueDictionary()  # Nobody's frames are dropped.
        self._reading = asyncio.Lock()
        self._sizes: tuple[int, int] | None = None  # of the frame that is half read

    async def load(
        self,
        path: str | os.PathLike[str],
        *,
        seed: int | None = None,
        position: Sequence[float] | None = None,
        passes: Sequence[str] | None = None,
        follow: bool = False,
        options: Mapping[str, str] | None = None,
        on_progress: Progress | None = None,
    ) -> Load:
        """Start a load of a path that is absolute or relative to one of the daemon's roots."""
        position = None if position is None else list(map(float, position))
        fields = {"seed": seed, "position": position, "passes": passes, "follow": follow, "options": options}
        load = Load(self, *await self._open("load", path=os.fspath(path), **fields), follow, on_progress)
        await load._take()
        return load

    async def bake(self, path: str | os.PathLike[str]) -> Map:
        return await self._ask("bake", path=os.fspath(path))

    async def status(self) -> Map:
        return await self._ask("status")

    async def _send(self, type: str, id: int | None = None, **fields: object) -> None:
        given = {key: value for key, value in fields.items() if value is not None}
        self._writer.write(frame({"type": type, "id": id or next(self._ids), **given}))
        with suppress(ConnectionError):  # The next read says so, after any last word of the daemon's.
            await self._writer.drain()

    async def _open(self, type: str, /, **fields: Any) -> tuple[int, Inbox]:
        inbox = self._inboxes[id := next(self._ids)] = Inbox()
        await self._send(type, id, **fields)
        return id, inbox

    async def _ask(self, type: str, /, **fields: object) -> Map:
        _, inbox = await self._open(type, **fields)
        while (head := (await self._receive(inbox))[0]).pop("type") == "progress":
            pass
        return head

    async def _receive(self, inbox: Inbox) -> tuple[Map, bytes]:
        while not inbox:
            async with self._reading:
                if not inbox:
                    await self._read_frame()
        if (head := inbox[0][0])["type"] in ("error", "cancelled"):  # It stays, for whoever asks next.
            raise DaemonError(head.get("code", "cancelled"), head.get("message", "the load was cancelled"))
        return inbox.popleft()

    async def _read_frame(self) -> None:
        try:
            self._sizes = self._sizes or SIZES.unpack(await self._reader.readexactly(SIZES.size))
            head_size, body_size = self._sizes
            data = await self._reader.readexactly(head_size + body_size)
        except (asyncio.IncompleteReadError, ConnectionError):
            raise DaemonError("disconnected", "the daemon closed the connection") from None
        self._sizes = None
        head = decode(memoryview(data)[:head_size])
        id = head.pop("id", None)
        if id is None and head["type"] == "error":
            raise DaemonError(head["code"], head["message"])
        if (inbox := self._inboxes.get(id)) is not None:
            inbox.append((head, data[head_size:]))


@asynccontextmanager
async def connect(socket: str | os.PathLike[str] | None = None) -> AsyncIterator[Client]:
    """Connect to a daemon, by default the one that `loaderd serve` starts. Raises `OSError` if none runs."""
    address = os.fspath(socket or default_socket())
    try:
        reader, writer = await asyncio.open_unix_connection(address, limit=MAX_BODY // 8)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), address) from None
    try:
        client = Client(reader, writer)
        hello = await client._ask("hello", protocol=PROTOCOL)
        client.version, client.roots = hello["version"], hello["roots"]
        yield client
    finally:
        writer.close()
