"""What one load's client holds, as its requests for assets see it. Its methods are for the event loop."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from loaderd.delivery.area import Area
from loaderd.loading.scenes import Scene
from loaderd.loading.snapshot import Snapshot
from loaderd.protocol.requests import AssetName, Load
from loaderd.scene.chunks import Chunk
from loaderd.scene.records import Vector

if TYPE_CHECKING:
    from loaderd.delivery.uses import Use

FOCUS_INTERVAL = 0.1  # A game may send its focus on every frame, but the circle moves at most so often.


@dataclass(eq=False)
class Shown:
    scene: Scene
    generation: int | None  # None while the client has only the records
    uses: "list[Use] | None" = None  # found by the first request for assets


class View:
    def __init__(self, new_snapshot: Callable[[], Snapshot], load: Load) -> None:
        self.load = load
        self.new_snapshot = new_snapshot
        self.has_chunks = load.passes is None or "visual" in load.passes
        self.has_records = load.passes is None or "infrastructure" in load.passes
        radius, generated = (load.radius, bool(load.generated)) if self.has_chunks else (None, False)
        self.area = Area(new_snapshot, radius, generated)
        self.area.position = load.position
        self.shown: Shown | None = None
        self.leads: set[AssetName] = set()  # what the assets that were sent name in turn
        self.uses_by_chunk: dict[str, tuple[Chunk, list[Use]]] = {}  # An update leaves most chunks alone.
        self.is_closed = False
        self.on_move: Callable[[], None] | None = None
        self._has_started = asyncio.Event()
        self._listeners: list[Callable[[], None]] = []
        self._moving: asyncio.TimerHandle | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """A load that fails or is cancelled ends its requests for assets."""
        try:
            yield
        except BaseException:
            self.close()
            raise
        finally:
            self.on_move = None

    @contextmanager
    def telling(self, listener: Callable[[], None]) -> Iterator[None]:
        """Call a function whenever the client has been sent more, and when the view is closed."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    async def playable(self) -> None:
        """Wait until the client has the records, or never will."""
        await self._has_started.wait()

    def show(self, scene: Scene, generation: int | None) -> None:
        self.shown = Shown(scene, generation)
        self._tell()

    def focus(self, position: Vector) -> None:
        self.area.position = position
        if self.load.radius is not None and not self._moving:
            self._moving = asyncio.get_running_loop().call_later(FOCUS_INTERVAL, self._move)

    def close(self) -> None:
        self.is_closed = True
        self._tell()

    def _move(self) -> None:
        self._moving = None
        if self.on_move and self.area.has_moved:
            self.on_move()

    def _tell(self) -> None:
        self._has_started.set()
        for listener in self._listeners:
            listener()
