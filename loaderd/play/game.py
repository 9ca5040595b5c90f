"""The frame loop."""

import gc
import time
from collections.abc import Callable
from functools import partial
from math import inf
from pathlib import Path

from loaderd.client import Update
from loaderd.play.cameras import Camera, Mode
from loaderd.play.feed import Feed
from loaderd.play.library import Library
from loaderd.play.railway import Railway
from loaderd.play.window import Window
from loaderd.play.world import World

FRAME_SECONDS = 1 / 60
# Work on arriving data starts no step later than this into a frame, so that it ends within 4 ms.
POLL_UNTIL, PREPARE_UNTIL, SHOW_UNTIL = 0.001, 0.002, 0.0026
CAMERA_KEYS: dict[str, Mode] = {"f1": "cab", "f2": "chase", "f3": "free"}
KEYS = (
    "Up: throttle   Down: brake   Backspace: reverse   Tab: next switch\n"
    "F1: cab   F2: chase   F3: free (WASD)   Drag: look   Esc: quit"
)


class Game:
    """`tell` is called with what happens, as keyword arguments."""

    def __init__(
        self, window: Window, address: Path, path: str, seed: int | None, tell: Callable[..., None]
    ) -> None:
        self.window = window
        self.camera = Camera()
        self.library = library = Library()
        self.world = World(window.stage, library)
        self.feed = Feed(
            address, path, seed, self.world.add_chunk, self._on_update, library.add, library.drop
        )
        self.longest_arrival = self.longest_arrival_cpu = 0.0  # what arriving data has taken of one frame
        self._tell = tell

    def close(self) -> None:
        self.feed.close()
        self.library.close()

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
        return self.feed.is_whole and self.library.is_idle and self.world.is_idle

    def frame(self, seconds: float) -> None:
        """Play so many seconds, and draw."""
        railway, camera, is_down = self.railway, self.camera, self.window.is_down
        for passage in railway.drive(seconds, is_down("arrow_up"), is_down("arrow_down")):
            self._tell(**{passage.kind: passage.track})
        camera.look_around(*self.window.dragged())
        ahead, right = is_down("w") - is_down("s"), is_down("d") - is_down("a")
        camera.follow(railway.lookout(), ahead * seconds, right * seconds)
        eye = camera.eye.tolist()
        railway.logic.advance(seconds, eye)
        for name in railway.logic.changed_models & railway.logic.lights.keys():
            self._tell(model=name, lights=railway.logic.lights[name])

        self.feed.focus(eye)
        self._take_in(eye)

        self.world.place(eye, railway.poses())
        self.window.aim(self.world.local(eye), camera.forward.tolist(), camera.up.tolist())
        self.window.draw(self._display())
        gc.collect(0)

    def _take_in(self, eye: list[float]) -> None:
        began, computed, trouble = time.perf_counter(), time.thread_time(), self.feed.trouble
        if not self.library.is_behind:
            self.feed.poll(POLL_UNTIL)
        self.library.work(began + PREPARE_UNTIL)
        self.world.work(began + SHOW_UNTIL, eye, self.railway.logic)
        self.library.work(began + SHOW_UNTIL)
        self.longest_arrival = max(self.longest_arrival, time.perf_counter() - began)
        self.longest_arrival_cpu = max(self.longest_arrival_cpu, time.thread_time() - computed)
        if trouble != self.feed.trouble:
            self._tell(connected=not self.feed.trouble)

    def _on_update(self, update: Update) -> None:
        self.world.apply(update)
        if update.records or update.removed_records:
            self.railway.apply(update)
        if update.files or update.records:
            self._tell(update=update.generation, files=update.files)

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
        if self.feed.trouble:
            lines.append(f"Reconnecting: {self.feed.trouble}")
        elif not self.is_complete:
            lines.append(f"Loading: {len(self.world.chunks):,} chunks, {len(self.library.ready):,} assets")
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
        if left <= 0 and (game.is_complete or game.feed.trouble):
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
