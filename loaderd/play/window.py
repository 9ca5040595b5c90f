"""The window or an offscreen buffer, with its keys and its lines of text."""

import string
from collections.abc import Callable, Sequence
from pathlib import Path

import panda3d.core as p3d
from direct.showbase.ShowBase import ShowBase

from loaderd.play.drawing import HAZE, make_sky, make_stage
from loaderd.system.screens import OFFSCREEN_DISPLAY

SETTINGS = """
window-title loaderd play
win-size 1280 720
coordinate-system y-up-right
textures-power-2 none
audio-library-name null
model-cache-dir
notify-level fatal
default-directnotify-level error
print-pipe-types false
"""
OFFSCREEN = f"load-display {OFFSCREEN_DISPLAY}\nwindow-type offscreen"
FIELD_OF_VIEW, NEAREST = 45.0, 0.4


class NoScreen(Exception):
    pass


class Window:
    def __init__(self, offscreen: bool, sight: float) -> None:
        p3d.load_prc_file_data("", SETTINGS + (OFFSCREEN if offscreen else "load-display pandagl"))
        try:
            self._base = base = ShowBase()
        except Exception as error:  # It raises nothing more specific.
            raise NoScreen from error
        if not base.win or not base.win.gsg.supports_buffer_texture:
            raise NoScreen
        self.is_closed = False
        self.stage = make_stage(base.render, sight)
        base.userExit = self.quit
        base.accept("escape", self.quit)
        base.disable_mouse()
        base.set_background_color(*HAZE)
        base.camLens.set_min_fov(FIELD_OF_VIEW)
        base.camLens.set_near_far(NEAREST, sight)
        make_sky(base.camera)
        self._text = p3d.TextNode("display")
        self._text.set_card_color(0, 0, 0, 0.5)
        self._text.set_card_as_margin(0.4, 0.4, 0.2, 0.2)
        label = base.a2dLeftCenter.attach_new_node(self._text)
        label.set_transparency(True)
        label.set_scale(0.04)
        label.set_pos(0.05, 0.92, 0)
        self._pointer: p3d.Point2 | None = None

    def close(self) -> None:
        self._base.destroy()

    def on_key(self, key: str, action: Callable[[], object]) -> None:
        self._base.accept(key, action)

    def on_character(self, action: Callable[[str, bool], object]) -> None:
        """The action is told a letter or a digit, and whether Shift is down."""
        for key in string.ascii_lowercase + string.digits:
            self._base.accept(key, action, [key, False])
            self._base.accept(f"shift-{key}", action, [key, True])

    def is_down(self, key: str) -> bool:
        return bool(self._base.mouseWatcherNode.is_button_down(key)) if self._base.buttonThrowers else False

    def dragged(self) -> tuple[float, float]:
        """Return how far the pointer has moved right and up since the last call, with its button down."""
        mouse, before = self._base.mouseWatcherNode, self._pointer
        self._pointer = (
            p3d.Point2(mouse.get_mouse()) if self.is_down("mouse1") and mouse.has_mouse() else None
        )
        if before is None or self._pointer is None:
            return 0.0, 0.0
        return self._pointer.x - before.x, self._pointer.y - before.y

    def aim(self, eye: Sequence[float], forward: Sequence[float], up: Sequence[float]) -> None:
        turn = p3d.Quat()
        p3d.look_at(turn, p3d.Vec3(*forward), p3d.Vec3(*up))
        self._base.camera.set_pos_quat(p3d.Point3(*eye), turn)

    def draw(self, text: str) -> None:
        if text != self._text.text:
            self._text.text = text
        self._base.task_mgr.mgr.poll()  # Its own `step` would take over Ctrl+C.

    def save(self, file: Path) -> None:
        picture, png = p3d.PNMImage(), p3d.StringStream()
        self._base.win.get_screenshot(picture)
        picture.remove_alpha()
        picture.write(png, "picture.png")
        file.write_bytes(png.data)

    def quit(self) -> None:
        self.is_closed = True
