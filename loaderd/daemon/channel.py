"""Writes frames to one client, no faster than it reads them."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence

from loaderd.protocol import frame, frame_start
from loaderd.scene.chunks import Chunk
from loaderd.scene.packed import Body
from loaderd.scene.records import pack

HIGH_WATER = 1 << 19


class Channel:
    """A slow client costs little memory: chunks are shared, and records are decompressed frame by frame."""

    def __init__(self, writer: asyncio.StreamWriter, timeout: float) -> None:
        self._writer = writer
        self._timeout = timeout
        self._written = 0
        writer.transport.set_write_buffer_limits(HIGH_WATER)

    async def send(self, type: str, id: int | None, **fields: object) -> None:
        await self._write([frame({"type": type, "id": id, **fields})])

    async def send_bodies(self, head: Mapping[str, object], id: int, bodies: Iterable[Body]) -> None:
        for body in bodies:
            await self._write([frame_start(pack(head), pack(id), sum(map(len, body))), *body])

    async def send_chunks(self, id: int, chunks: Sequence[Chunk]) -> None:
        packed_id = pack(id)
        pieces: list[bytes] = []
        for chunk in chunks:
            pieces += frame_start(chunk.head, packed_id, len(chunk.body)), chunk.body
        await self._write(pieces)

    async def close(self) -> None:
        """Let the client read what is left, if it does so in time."""
        self._writer.close()
        try:
            async with asyncio.timeout(self._timeout):
                await self._writer.wait_closed()
        except OSError:
            pass
        finally:
            self.abort()

    def abort(self) -> None:
        self._writer.transport.abort()

    async def _write(self, pieces: Body) -> None:
        transport = self._writer.transport
        if transport.is_closing():
            raise ConnectionResetError("the client is gone")
        self._writer.writelines(pieces)
        self._written += sum(map(len, pieces))
        await asyncio.sleep(0)  # A client that keeps up would never let another have its turn.
        while not transport.is_closing() and transport.get_write_buffer_size() > HIGH_WATER:
            taken = self._taken()
            try:
                async with asyncio.timeout(self._timeout):
                    return await self._writer.drain()
            except TimeoutError:
                if self._taken() == taken:
                    self.abort()
                    raise ConnectionAbortedError(f"it read nothing for {self._timeout:g} s") from None
        return None

    def _taken(self) -> int:
        """The buffer's size alone shows no progress while the client's other requests add to it."""
        return self._written - self._writer.transport.get_write_buffer_size()
