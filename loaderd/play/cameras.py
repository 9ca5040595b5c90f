"""The cab, chase and free cameras. They work in world coordinates, in doubles."""

from math import asin, atan2, cos, sin
from typing import Literal

import numpy as np

from loaderd.track import Traveller

Mode = Literal["cab", "chase", "free"]

CAB_HEIGHT = 3.0
CHASE_TURN, CHASE_TILT, CHASE_DISTANCE = -0.3, -0.2, 42.0  # radians, radians and metres
FLYING_SPEED = 60.0
STEEPEST = 1.5
UP = np.array([0.0, 1.0, 0.0])


class GameCamera:
    def __init__(self) -> None:
        self.eye, self.forward, self.up = np.zeros(3), np.array([0.0, 0.0, 1.0]), UP
        self.distance = CHASE_DISTANCE
        self.choose("chase")

    def choose(self, mode: Mode) -> None:
        """The free camera starts where the last one was. The others' angles are relative to the track."""
        self.mode = mode
        x, y, z = self.forward
        angles = {"cab": (0.0, 0.0), "chase": (CHASE_TURN, CHASE_TILT), "free": (atan2(x, z), asin(y))}
        self._turn, self._tilt = angles[mode]

    def look_around(self, right: float, up: float) -> None:
        self._turn -= right
        self._tilt = min(max(self._tilt + up, -STEEPEST), STEEPEST)

    def zoom(self, factor: float) -> None:
        self.distance = min(max(self.distance * factor, 8.0), 500.0)

    def follow(self, leading_end: Traveller, ahead: float, right: float) -> None:
        """Place the camera for this frame. The free camera flies for so many seconds `ahead` and `right`."""
        turn, tilt = self._turn, self._tilt
        if self.mode != "free":
            turn += leading_end.heading
        if self.mode == "cab":
            tilt = min(max(tilt + leading_end.pitch, -STEEPEST), STEEPEST)
        self.forward = np.array([sin(turn) * cos(tilt), sin(tilt), cos(turn) * cos(tilt)])
        self.up = np.array(leading_end.up) if self.mode == "cab" else UP
        if self.mode == "free":
            self.eye = self.eye + FLYING_SPEED * (ahead * self.forward + right * np.cross(self.forward, UP))
        else:
            behind = self.distance if self.mode == "chase" else -0.3
            self.eye = np.array(leading_end.position) + CAB_HEIGHT * self.up - behind * self.forward
