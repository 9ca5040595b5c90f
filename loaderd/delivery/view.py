"""The state that a load shares with its `assets` requests. Its methods run on the event loop."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from loaderd.delivery.area import FocusArea
from loaderd.loading.scenes import Scene
from loaderd.loading.snapshot import Snapshot
from loaderd.protocol.requests import AssetName, Load
from loaderd.scene.chunks import Chunk
from loaderd.scene.records import Vector

if TYPE_CHECKING:
    from loaderd.delivery.uses import Use

FOCUS_INTERVAL = 0.1  # A game may send its focus on every frame, but the circle moves at most so often.


@dataclass(eq=False)
class SentScene:
    scene: Scene
    generation: int | None  # None while the client has only the records
    uses: "list[Use] | None" = None  # cached by the first `assets` request that needs them


class View:
    def __init__(self, new_snapshot: Callable[[], Snapshot], load: Load) -> None:
        self.load = load
        self.new_snapshot = new_snapshot
        self.has_chunks = load.passes is None or "visual" in load.passes
        self.has_records = load.passes is None or "infrastructure" in load.passes
        self.has_checks = "checks" in (load.passes or ())
        self.has_second_pass = self.has_chunks or self.has_checks
        radius, generated = (load.radius, bool(load.generated)) if self.has_chunks else (None, False)
        self.area = FocusArea(new_snapshot, radius, generated)
        self.area.position = load.position
        self.sent: SentScene | None = None
        self.dependencies: set[AssetName] = set()  # of the assets that have been sent
        self.uses_by_chunk: dict[str, tuple[Chunk, list[Use]]] = {}  # An update leaves most chunks alone.
        self.is_closed = False
        self.on_move: Callable[[], None] | None = None
        self._has_started = asyncio.Event()
        self._listeners: list[Callable[[], None]] = []
        self._moving: asyncio.TimerHandle | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Wrap the load. If it fails or is cancelled, the view closes, which ends its `assets` requests."""
        try:
            yield
        except BaseException:
            self.close()
            raise
        finally:
            self.on_move = None

    @contextmanager
    def listening(self, listener: Callable[[], None]) -> Iterator[None]:
        """Call `listener` whenever more of the scene has been sent, and when the view closes."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    async def playable(self) -> None:
        """Wait until the records have been sent, or the view is closed."""
        await self._has_started.wait()

    def mark_sent(self, scene: Scene, generation: int | None) -> None:
        self.sent = SentScene(scene, generation)
        self._notify()

    def focus(self, position: Vector) -> None:
        self.area.position = position
        if self.load.radius is not None and not self._moving:
            self._moving = asyncio.get_running_loop().call_later(FOCUS_INTERVAL, self._move)

    def close(self) -> None:
        self.is_closed = True
        self._notify()

    def _move(self) -> None:
        self._moving = None
        if self.on_move and self.area.has_moved:
            self.on_move()

    def _notify(self) -> None:
        self._has_started.set()
        for listener in self._listeners:
            listener()
