"""The connection to the daemon. If it is lost, the game runs on while this reconnects."""

import time
from collections.abc import Callable, Sequence
from math import dist
from pathlib import Path

from loaderd.client import Asset, AssetName, BlockingClient, Chunk, DaemonError, Delivered, Update

SIGHT = 1500.0  # metres around the camera that are loaded
REFOCUS_DISTANCE = 100.0
REFOCUS_SECONDS = 0.3  # for the daemon to answer a new focus, which it does only if that changes anything
RETRY_SECONDS = 0.5


class Feed:
    def __init__(
        self,
        address: Path,
        path: str,
        seed: int | None,
        on_chunk: Callable[[Chunk], None],
        on_update: Callable[[Update], None],
        on_asset: Callable[[Asset], None],
        on_dropped: Callable[[list[AssetName]], None],
    ) -> None:
        self.failure: str | None = None  # why there is no connection
        self._address = address
        self._on_dropped = on_dropped
        self._delivered: int | None = None  # the generation whose assets have all come
        self._focus: Sequence[float] | None = None
        self._answered_at = self._retry_at = 0.0
        self._client = BlockingClient(address)
        self.load = self._client.load(
            path, seed=seed, follow=True, radius=SIGHT, generated=True, on_chunk=on_chunk, on_update=on_update
        )
        self.load.assets(on_asset, blocks=True, follow=True, on_delivered=self._on_delivered)

    @property
    def is_complete(self) -> bool:
        """Whether all that is within sight has arrived."""
        is_current = self._delivered is not None and self._delivered == self.load.generation
        return is_current and time.monotonic() > self._answered_at

    def close(self) -> None:
        self._client.close()

    def poll(self, budget: float) -> None:
        """Take in replies.

        Before `playable` this waits for them and raises errors, and later it reconnects.
        """
        if self.load.start is None:
            self._client.poll(budget, wait=True)
            return
        try:
            if not self.failure:
                self._client.poll(budget)
            elif time.monotonic() > self._retry_at:
                self._client = BlockingClient(self._address)
                self._client.resume(self.load)
                self.failure = self._delivered = None
        except (DaemonError, OSError) as error:
            self._client.close()
            self.failure, self._retry_at = self.failure or str(error), time.monotonic() + RETRY_SECONDS

    def focus(self, position: Sequence[float]) -> None:
        """Move the circle that is loaded."""
        if dist(position, self._focus or self.load.start or position) > REFOCUS_DISTANCE:
            if self._focus is None:
                self._answered_at = time.monotonic() + REFOCUS_SECONDS
            self._focus = tuple(position)
            self.load.focus(position)

    def _on_delivered(self, delivered: Delivered) -> None:
        self._delivered = delivered.generation
        self._on_dropped(delivered.dropped)
