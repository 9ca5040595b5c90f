"""The frame loop."""

import gc
import time
from collections.abc import Callable
from functools import partial
from math import inf
from pathlib import Path

from loaderd.client import Update
from loaderd.play.asset_cache import AssetCache
from loaderd.play.cameras import GameCamera, Mode
from loaderd.play.feed import Feed
from loaderd.play.railway import Railway
from loaderd.play.window import Window
from loaderd.play.world import World

FRAME_SECONDS = 1 / 60
# Seconds into a frame's work on arriving data after which each stage takes no further step. The aim is 4 ms.
POLL_UNTIL, PREPARE_UNTIL, SHOW_UNTIL = 0.001, 0.002, 0.0026
CAMERA_KEYS: dict[str, Mode] = {"f1": "cab", "f2": "chase", "f3": "free"}
KEYS = (
    "Up: throttle   Down: brake   Backspace: reverse   Tab: next switch\n"
    "F1: cab   F2: chase   F3: free (WASD)   Drag: look   Esc: quit"
)


class Game:
    """`report` is called for each thing that happens, with its details as keyword arguments."""

    def __init__(
        self, window: Window, address: Path, path: str, seed: int | None, report: Callable[..., None]
    ) -> None:
        self.window = window
        self.camera = GameCamera()
        self.cache = cache = AssetCache()
        self.world = World(window.stage, cache)
        self.feed = Feed(address, path, seed, self.world.add_chunk, self._on_update, cache.add, cache.drop)
        # The most seconds of a frame spent on arriving data.
        self.longest_arrival = self.longest_arrival_cpu = 0.0
        self._report = report

    def close(self) -> None:
        self.feed.close()
        self.cache.close()

    def start(self, speed: float) -> bool:
        """Show a loading screen until the scene is playable. Return False if the window is closed first."""
        load = self.feed.load
        gc.disable()  # A collection that went through all records would take many frames.
        while load.start is None:
            self.feed.poll(0.05)
            self.window.draw(f"Loading: {len(load.records):,} records")
            if self.window.is_closed:
                return False
        self.railway = railway = Railway(load.records, load.seed, speed)
        self.window.on_key("backspace", railway.reverse)
        self.window.on_key("tab", railway.throw_next_switch)
        for key, mode in CAMERA_KEYS.items():
            self.window.on_key(key, partial(self.camera.choose, mode))
        for key, factor in ("wheel_up", 0.8), ("wheel_down", 1.25):
            self.window.on_key(key, partial(self.camera.zoom, factor))
        self.window.on_character(lambda key, shift: railway.logic.press(key, shift, self.camera.eye.tolist()))
        gc.freeze()
        return True

    @property
    def has_drawn_train(self) -> bool:
        return all(self.world.has_drawn(vehicle["id"]) for vehicle in self.railway.driven.vehicles)

    @property
    def is_complete(self) -> bool:
        return self.feed.is_complete and self.cache.is_idle and self.world.is_idle

    def frame(self, seconds: float) -> None:
        """Play so many seconds, and draw."""
        railway, camera, is_down = self.railway, self.camera, self.window.is_down
        for passage in railway.drive(seconds, is_down("arrow_up"), is_down("arrow_down")):
            self._report(**{passage.kind: passage.track})
        camera.look_around(*self.window.dragged())
        ahead, right = is_down("w") - is_down("s"), is_down("d") - is_down("a")
        camera.follow(railway.leading_end(), ahead * seconds, right * seconds)
        eye = camera.eye.tolist()
        railway.logic.advance(seconds, eye)
        for name in railway.logic.changed_models & railway.logic.lights.keys():
            self._report(model=name, lights=railway.logic.lights[name])

        self.feed.focus(eye)
        self._take_in(eye)

        self.world.place(eye, railway.poses())
        self.window.aim(self.world.local(eye), camera.forward.tolist(), camera.up.tolist())
        self.window.draw(self._display())
        gc.collect(0)

    def _take_in(self, eye: list[float]) -> None:
        began, computed, failure = time.perf_counter(), time.thread_time(), self.feed.failure
        if not self.cache.is_behind:
            self.feed.poll(POLL_UNTIL)
        self.cache.work(began + PREPARE_UNTIL)
        self.world.work(began + SHOW_UNTIL, eye, self.railway.logic)
        self.cache.work(began + SHOW_UNTIL)
        self.longest_arrival = max(self.longest_arrival, time.perf_counter() - began)
        self.longest_arrival_cpu = max(self.longest_arrival_cpu, time.thread_time() - computed)
        if failure != self.feed.failure:
            self._report(connected=not self.feed.failure)

    def _on_update(self, update: Update) -> None:
        self.world.apply(update)
        if update.records or update.removed_records:
            self.railway.apply(update)
        if update.files or update.records:
            self._report(update=update.generation, files=update.files)

    def _display(self) -> str:
        railway = self.railway
        hour, minute = railway.logic.clock
        way = "forward" if railway.reverser > 0 else "reverse"
        lines = [f"{abs(railway.speed) * 3.6:.0f} km/h {way}   {hour:02}:{minute:02}"]
        if switch := railway.next_switch():
            lines[0] += f"   Switch in {switch.after:.0f} m, set to way {switch.path + 1}"
        lines.append(KEYS)
        if railway.train.stranded:
            lines.append("The track under the train is gone. Put it back to drive on.")
        if errors := sum(each["severity"] == "error" for each in self.feed.load.diagnostics):
            lines.append(f"Errors in the scene: {errors:,}. See loaderd check.")
        if self.feed.failure:
            lines.append(f"Reconnecting: {self.feed.failure}")
        elif not self.is_complete:
            lines.append(f"Loading: {len(self.world.chunks):,} chunks, {len(self.cache.ready):,} assets")
        return "\n".join(lines)


def run(game: Game, started: float, seconds: float | None) -> dict[str, object]:
    """Play until the window is closed, or for so many seconds and then until all in sight is drawn.

    Return the figures that `--json` prints. Their times count from `started`.
    """
    first_frame = complete = None
    frames, longest_frame = 0, 0.0
    left, last = inf if seconds is None else seconds, time.perf_counter()
    while not game.window.is_closed:
        time.sleep(max(last + FRAME_SECONDS - time.perf_counter(), 0))
        began = time.perf_counter()
        step, last = min(began - last, left), began
        game.frame(step)
        now, left, frames = time.perf_counter(), left - step, frames + 1
        longest_frame = max(longest_frame, now - began)
        if first_frame is None and game.has_drawn_train:
            first_frame = now - started
        if complete is None and game.is_complete:
            complete = now - started
        if left <= 0 and (game.is_complete or game.feed.failure):
            break
    return {
        "first_frame": first_frame,
        "complete": complete,
        "metres": game.railway.metres,
        "frames": frames,
        "longest_frame": longest_frame,
        "longest_arrival": game.longest_arrival,
        "longest_arrival_cpu": game.longest_arrival_cpu,
        "track": game.railway.train.front.track,
        "position": game.railway.train.front.position,
    }
