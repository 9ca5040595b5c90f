"""One client: reads its requests, and answers each."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from msgspec import structs

from loaderd import __version__, protocol
from loaderd.daemon.channel import Channel
from loaderd.daemon.linking import Linking
from loaderd.daemon.logs import log
from loaderd.daemon.streaming import PROGRESS_INTERVAL, SceneStream
from loaderd.loading.baking import Tally, submit_all
from loaderd.loading.scheduler import Priority
from loaderd.protocol import BadRequest
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.twins.store import Outcome

MAX_RUNNING_REQUESTS = 64
KEPT_LOADS = 8  # finished ones, for `locate`
MAX_FAILURES_LISTED = 1000


class Connection:
    def __init__(
        self,
        linking: Linking,
        reader: asyncio.StreamReader,
        channel: Channel,
        status: Callable[[], Mapping[str, Any]],
    ) -> None:
        self.channel = channel
        self._linking = linking
        self._reader = reader
        self._status = status
        self._greeted = False
        self._running: dict[int, asyncio.Task[None]] = {}
        self._streams: dict[int, SceneStream] = {}

    @property
    def followers(self) -> int:
        return sum(stream.follows for id, stream in self._streams.items() if id in self._running)

    async def serve(self, timeout: float) -> None:
        try:
            with suppress(asyncio.IncompleteReadError):
                while True:
                    await self._answer(await self._read_head(timeout))
            # The client has no more to say, but it may still be reading.
            endless = [id for id, stream in self._streams.items() if stream.follows]
            for id in endless:
                self._streams[id].view.close()
            if finishing := [task for id, task in self._running.items() if id not in endless]:
                await asyncio.wait(finishing)
        except BadRequest as error:
            with suppress(ConnectionError):
                await self.channel.send("error", None, code=error.code, message=str(error))
        except OSError as error:
            log.debug("lost a client", cause=repr(error))
        finally:
            for task in self._running.values():
                task.cancel()
            self._streams.clear()

    async def _read_head(self, timeout: float) -> bytes:
        """A client may be silent for as long as it likes, but not before its hello or within a frame."""
        async with asyncio.timeout(None if self._greeted else timeout):
            first = await self._reader.readexactly(1)
        async with asyncio.timeout(timeout):
            size = protocol.request_size(first + await self._reader.readexactly(protocol.SIZES.size - 1))
            return await self._reader.readexactly(size)

    async def _answer(self, head: bytes) -> None:
        try:
            await self._dispatch(protocol.parse_request(head))
        except BadRequest as error:
            await self.channel.send("error", error.id, code=error.code, message=str(error))
        await asyncio.sleep(0)

    async def _dispatch(self, request: protocol.AnyRequest) -> None:
        if not self._greeted and not isinstance(request, protocol.Hello):
            raise BadRequest("bad_request", "the first request must be hello", request.id)
        match request:
            case protocol.Hello():
                await self._hello(request)
            case protocol.Status():
                await self.channel.send("status", request.id, **self._status())
            case protocol.Load():
                stream = SceneStream(self._linking, self.channel, request)
                self._start(request.id, stream.run)
                self._streams.pop(request.id, None)
                for id in [id for id in self._streams if id not in self._running][:-KEPT_LOADS]:
                    del self._streams[id]
                self._streams[request.id] = stream
            case protocol.Assets():
                self._start(request.id, partial(self._assets, request, self._stream(request)))
            case protocol.Focus():
                self._stream(request).focus(request.position)
            case protocol.Cancel():
                self._stream(request).view.close()
                del self._streams[request.load]
                if task := self._running.pop(request.load, None):
                    task.cancel()
                    await self.channel.send("cancelled", request.load)
            case protocol.Locate():
                self._start(request.id, partial(self._locate, request, self._stream(request)))
            case protocol.Bake():
                self._start(request.id, partial(self._bake, request))

    async def _hello(self, request: protocol.Hello) -> None:
        if request.protocol != protocol.PROTOCOL:
            message = f"this daemon speaks protocol {protocol.PROTOCOL}, not {request.protocol}"
            raise BadRequest("unsupported", message, request.id)
        self._greeted = True
        roots = [path_text(root) for root in self._linking.engine.workspace.roots.folders]
        await self.channel.send(
            "hello", request.id, protocol=protocol.PROTOCOL, version=__version__, roots=roots
        )

    def _stream(
        self, request: protocol.Assets | protocol.Focus | protocol.Cancel | protocol.Locate
    ) -> SceneStream:
        if request.load not in self._streams:
            raise BadRequest("not_found", f"there is no load {request.load} on this connection", request.id)
        return self._streams[request.load]

    def _start(self, id: int, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if id in self._running:
            raise BadRequest("bad_request", f"request {id} is still running", id)
        if len(self._running) >= MAX_RUNNING_REQUESTS:
            raise BadRequest(
                "limit", f"a connection runs at most {MAX_RUNNING_REQUESTS} requests at once", id
            )
        self._running[id] = asyncio.create_task(self._run(id, work))

    async def _run(self, id: int, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        try:
            try:
                await work()
            except ConnectionError:
                raise
            except LoadError as error:
                await self.channel.send("error", id, code=error.code, message=error.message)
            except Exception as error:
                log.exception("a request failed")
                message = f"the daemon failed with {type(error).__name__}; its log has more"
                await self.channel.send("error", id, code="internal", message=message)
        except ConnectionError as error:
            log.info("dropped a client", cause=str(error))
            self.channel.abort()
        finally:
            if self._running.get(id) is asyncio.current_task():
                del self._running[id]

    async def _assets(self, request: protocol.Assets, stream: SceneStream) -> None:
        await stream.view.playable()  # Importing numpy any sooner would slow the first pass.
        module = await asyncio.to_thread(import_module, "loaderd.daemon.assets")
        await module.send_assets(request, stream.view, self.channel, self._linking.changes)

    async def _locate(self, request: protocol.Locate, stream: SceneStream) -> None:
        generation = max(stream.scenes, default=0) if request.generation is None else request.generation
        if (scene := stream.scenes.get(generation)) is None:
            raise LoadError("not_found", f"generation {generation} is not among this load's latest")
        if request.record is not None:
            what, find = (
                f"record {quoted(request.record)}",
                partial(scene.linked.locate_record, request.record),
            )
        elif request.chunk is not None:
            what = f"row {request.index} in a chunk {quoted(request.chunk)}"
            find = partial(scene.linked.locate_row, request.chunk, request.index)
        else:
            raise LoadError("bad_request", "locate needs a record or a chunk")
        if (place := await self._linking.run(self, find)) is None:
            raise LoadError("not_found", f"the scene has no {what}")
        await self.channel.send("location", request.id, **structs.asdict(place))

    async def _bake(self, request: protocol.Bake) -> None:
        engine, tally = self._linking.engine, Tally()

        def submit() -> list[Future[Outcome]]:
            path = engine.entry_for(request.path).resolve()
            return submit_all([path], engine.workspace.store, engine.workspace.scheduler, Priority.EDIT)

        jobs = await self._linking.run(protocol.Bake, submit)
        reported_at = 0.0
        for done, job in enumerate(jobs):
            if time.monotonic() > reported_at + PROGRESS_INTERVAL:
                await self.channel.send("progress", request.id, stage="bake", done=done, total=len(jobs))
                reported_at = time.monotonic()
            tally.add(job.result() if job.done() else await asyncio.wrap_future(job))
        counts = {**tally.as_map(), "failures": tally.failures[:MAX_FAILURES_LISTED]}
        await self.channel.send("baked", request.id, **counts)
