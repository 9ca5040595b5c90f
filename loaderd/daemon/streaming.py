"""One load's stream: its first generation and, if it is followed, each later one."""

import asyncio
import secrets
import time
from collections.abc import Iterable, Sequence
from math import hypot

from loaderd import protocol
from loaderd.daemon.channel import Channel
from loaderd.daemon.following import Change, Follower
from loaderd.daemon.linking import Linking
from loaderd.daemon.logs import log
from loaderd.delivery.view import View
from loaderd.formats.interface import Request
from loaderd.loading.engine import Revision, format_for, without_visuals
from loaderd.loading.scenes import Scene
from loaderd.scene.chunks import Chunk
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.packed import as_arrays
from loaderd.scene.records import Vector, pack

WRITE_SIZE = 1 << 18  # Chunks go out about so many bytes at a time, and `focus` reorders the rest.
PROGRESS_INTERVAL = 0.1
KEPT_GENERATIONS = 2


class SceneStream:
    def __init__(self, linking: Linking, channel: Channel, load: protocol.Load) -> None:
        self.follows = bool(load.follow)
        self.scenes: dict[int, Scene] = {}  # the latest generations, for `locate`
        self.view = View(linking.engine.snapshot, load)
        self._linking = linking
        self._channel = channel
        self._load = load
        self._infrastructure, self._visual = self.view.has_records, self.view.has_second_pass
        self._position = load.position
        self._unsent: list[Chunk] = []  # farthest first

    def focus(self, position: Vector) -> None:
        self.view.focus(position)
        self._sort(position)

    def _sort(self, position: Vector) -> None:
        self._position = x, _, z = position
        self._unsent.sort(key=lambda chunk: -hypot(chunk.origin[0] - x, chunk.origin[2] - z))

    async def run(self) -> None:
        with self.view.running():
            await self._run()

    async def _run(self) -> None:
        since = time.perf_counter()
        entry = await asyncio.to_thread(self._linking.engine.entry_for, self._load.path)
        format_for(entry)
        seed = secrets.randbits(32) if self._load.seed is None else self._load.seed
        options = {key: str(value) for key, value in (self._load.options or {}).items()}
        request = Request(entry, seed, options, thorough=self.view.has_checks, placed=self.view.has_checks)
        await self._channel.send("started", self._load.id, seed=seed, path=path_text(entry))
        with self._linking.changes.subscribe(lambda path: True) as subscription:
            self.view.on_move = subscription.interrupt
            await self._first_generation(request, since)
            if self.follows:
                follower = Follower(self._linking, request, self.scenes[0], self.view)
                while True:
                    await self._update(await follower.next_change(subscription))

    async def _first_generation(self, request: Request, since: float) -> None:
        id, send = self._load.id, self._channel.send
        scene = self.scenes[0] = await self._link(request)
        if self._infrastructure:
            await self._channel.send_bodies({"type": "infrastructure"}, id, scene.records.bodies())
        await self._send_diagnostics(first := scene.diagnostics(visual=False))
        await send("playable", id, start=scene.infrastructure.start)
        playable = time.perf_counter() - since
        self.view.mark_sent(scene, None)
        if not self.view.area.is_unfiltered:
            scene = self.scenes[0] = await self._linking.run(self, lambda: self.view.area.narrow(scene))
        if self._visual:
            scene = self.scenes[0] = await self._with_visuals(scene)
            chunks = scene.visuals().chunks if self.view.has_chunks else ()
            await send("progress", id, stage="chunks", done=0, total=len(chunks))
            await self._send_chunks(chunks, scene)
            await self._send_diagnostics(scene.diagnostics(visual=True)[len(first) :])
        self.view.mark_sent(scene, 0)
        await send("complete", id, generation=0)
        if self.view.has_chunks and self.view.area.is_unfiltered:
            self._linking.store(scene, with_draws=self._load.seed is not None)
        seconds = {"playable": round(playable, 4), "complete": round(time.perf_counter() - since, 4)}
        self._linking.recent_loads.append({"path": path_text(request.entry), **seconds})
        stored = {"restored": bool(scene.snapshot.restored), "results": scene.snapshot.restored}
        log.info("loaded", file=request.entry, seed=request.seed, **stored, **seconds)

    async def _link(self, request: Request) -> Scene:
        engine, revisions = self._linking.engine, list[Revision]()

        def link() -> Scene:
            revisions.append(engine.new_revision(request))
            return (engine.follow if self.follows else engine.load)(request, revisions[0])

        linking = asyncio.create_task(self._linking.run(request.queue, link))
        try:
            while not (await asyncio.wait([linking], timeout=PROGRESS_INTERVAL))[0]:
                done, total = revisions[0].snapshot.fetcher.progress() if revisions else (0, 0)
                if total:
                    await self._channel.send(
                        "progress", self._load.id, stage="compile", done=done, total=total
                    )
            return linking.result()
        finally:
            linking.cancel()

    async def _with_visuals(self, scene: Scene) -> Scene:
        try:
            await self._linking.visuals(scene)
        except LoadError as error:
            if not self.follows:
                raise
            return without_visuals(scene, error)
        return scene

    async def _update(self, change: Change) -> None:
        id, difference = self._load.id, change.difference
        generation = max(self.scenes) + bool(difference)
        self.scenes[generation] = change.scene
        if not difference:
            return
        head = {"type": "update", "generation": generation, "files": change.files, "seconds": change.seconds}
        await self._channel.send_bodies(head, id, ([body] for body in change.removal_bodies))
        await self._channel.send_bodies({"type": "infrastructure"}, id, difference.records.bodies())
        await self._send_chunks(difference.chunks, change.scene)
        await self._send_diagnostics(change.scene.diagnostics(visual=self._visual))
        self.view.mark_sent(change.scene, generation)
        await self._channel.send("complete", id, generation=generation)
        self.scenes.pop(generation - KEPT_GENERATIONS, None)  # Freeing it takes a while, so it comes last.
        log.info("updated", file=change.scene.request.entry, changed=change.files, seconds=change.seconds)

    async def _send_chunks(self, chunks: Iterable[Chunk], scene: Scene) -> None:
        self._unsent = list(chunks)
        self._sort(self._position or scene.infrastructure.start)
        while self._unsent:
            batch, size = [], 0
            while self._unsent and size < WRITE_SIZE:
                batch.append(chunk := self._unsent.pop())
                size += len(chunk.body)
            await self._channel.send_chunks(self._load.id, batch)

    async def _send_diagnostics(self, diagnostics: Sequence[Diagnostic]) -> None:
        await self._channel.send_bodies(
            {"type": "diagnostics"}, self._load.id, as_arrays((1, pack(each)) for each in diagnostics)
        )
