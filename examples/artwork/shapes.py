"""A submodel, and the solids that it is built of. Axes are the scenery's: y is up, and +z is the front."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

UP = np.array([0.0, 1.0, 0.0])
WHOLE = (0, 0, 1, 1)


def unit(vector):
    return np.asarray(vector, float) / np.linalg.norm(vector)


@dataclass
class Part:
    """`material` is a name, a skin slot from 1 to 4, or None for plain `colour`."""

    name: str
    material: str | int | None = None
    colour: tuple = (255, 255, 255)
    parent: str | None = None
    at: tuple = (0, 0, 0)
    glows: bool = False
    seen: tuple = (0, 3000)  # from and up to what distance
    repeat: float = 2.0  # the metres that its texture covers, where a face has no uv of its own
    vertices: list = field(default_factory=list)  # position, normal and uv; three are a triangle

    def face(self, points, uv=None, normals=None):
        """Add a flat convex polygon, given counter-clockwise."""
        points = np.array(points, float)
        normal = unit(np.cross(points[1] - points[0], points[2] - points[0]))
        if uv is None:
            across = unit(np.cross(UP, normal)) if abs(normal[1]) < 0.999 else np.array([1.0, 0, 0])
            uv = points @ np.array([across, np.cross(normal, across)]).T / self.repeat
        rows = np.hstack([points, [normal] * len(points) if normals is None else normals, uv])
        for second, third in pairwise(rows[1:]):
            self.vertices += [rows[0], second, third]
        return self

    def panel(self, foot, facing, width, height, picture=WHOLE, normal=None):
        """Add an upright rectangle that shows a picture: the left, bottom, right and top of it in uv."""
        half, rise = unit(np.cross(UP, facing)) * width / 2, UP * height
        left, bottom, right, top = picture
        corners = [foot - half, foot + half, foot + half + rise, foot - half + rise]
        uv = [(left, bottom), (right, bottom), (right, top), (left, top)]
        return self.face(corners, uv, None if normal is None else [normal] * 4)

    def prism(self, outline, along):
        """Add a convex polygon, counter-clockwise as seen from where `along` points, pulled along that."""
        back = np.array(outline, float)
        front = back + along
        for this, following in pairwise([*range(len(back)), 0]):
            self.face([back[this], back[following], front[following], front[this]])
        return self.face(front).face(back[::-1])

    def box(self, centre, size):
        (x, y, z), (width, height, length) = np.subtract(centre, np.divide(size, 2)), size
        outline = [(x, y, z), (x + width, y, z), (x + width, y + height, z), (x, y + height, z)]
        return self.prism(outline, (0, 0, length))

    def tube(self, start, end, radius, sides=6, taper=1.0):
        """Add a round bar with closed ends."""
        start, end = np.array(start, float), np.array(end, float)
        axis = unit(end - start)
        first = unit(np.cross(axis, UP if abs(axis[1]) < 0.9 else (1, 0, 0)))
        angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
        out = np.outer(np.cos(angles), first) + np.outer(np.sin(angles), np.cross(axis, first))
        back, front = start + out * radius, end + out * radius * taper
        for a, b in pairwise([*range(sides), 0]):
            self.face([back[a], back[b], front[b], front[a]], normals=out[[a, b, b, a]])
        return self.face(front).face(back[::-1])
