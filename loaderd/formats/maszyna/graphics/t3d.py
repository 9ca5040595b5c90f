"""Reads a `.t3d`, the text form of a model. As in the game, a field is known by its place, not its label."""

from math import cos, radians

import numpy as np
from numpy.typing import NDArray

from loaderd.formats.maszyna.graphics.submodels import (
    NORMAL,
    POSITION,
    UV,
    VERTEX_WIDTH,
    Floats,
    SizeBudget,
    Spotlight,
    Submodel,
    check_triangles,
    damaged,
)
from loaderd.formats.maszyna.graphics.words import Words
from loaderd.scene.diagnostics import did_you_mean, quoted
from loaderd.scene.errors import LoadError

MAX_MASKS_AT_A_POINT = 256
FARTHEST = 15_000.0  # what a MaxDistance of 0 means
LONGEST_EDGE = 1_000.0
OPAQUE_FROM = 0.999

TYPES = ("mesh", "point", "freespotlight", "stars", "text")
TRUE = ("true", "yes", "1")
SLOTS = {"-1": 1, "-2": 2, "-3": 3, "-4": 4}
STATED_NORMALS = -1  # in place of a triangle's smoothing mask
INDEXED_WIDTH, USER_DATA_WIDTH, STAR_WIDTH = 12, 4, 5
Z_UP_TO_Y_UP = np.array([[-1.0, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def read_t3d(words: Words) -> list[Submodel]:
    reader = _T3dReader(words)
    while label := words.next():
        if parent := words.next():
            reader.read_submodel(parent)
        elif "parent:".startswith(label.lower()):  # The game ignores any other last word.
            raise damaged("it ends where the name of a parent should follow")
    if not reader.submodels:
        raise damaged("it holds no submodel")
    return reader.submodels


class _T3dReader:
    def __init__(self, words: Words) -> None:
        self.submodels: list[Submodel] = []
        self._words = words
        self._budget = SizeBudget()
        self._by_name: dict[str, int] = {}

    def read_submodel(self, parent: str) -> None:
        self._budget.take(1, "submodels")
        kind = self._labelled("Type:").lower()
        if kind not in TYPES:
            raise damaged(f"{quoted(kind)} is no type of submodel{did_you_mean(kind, TYPES)}")
        has_faces = kind in ("mesh", "point")
        submodel = Submodel(self._word("a name"), self._by_name.get(parent.lower()))
        submodel.is_billboard = self._labelled("Anim:").lower() == "billboard"
        submodel.is_text = kind == "text"
        self._read_colours(submodel, has_faces)
        if kind == "freespotlight":
            self._read_spotlight(submodel)
        else:
            if has_faces:
                self._read_surface(submodel)
            self._words.required("MaxDistance:")
        far = self._words.number("the number of MaxDistance:")
        submodel.far, submodel.near = far if far > 0 else FARTHEST, abs(self._numbers("MinDistance:")[0])
        submodel.matrix = np.reshape(self._numbers("Transform:", 16), (4, 4))
        if kind == "mesh":
            self._read_geometry(submodel)
        elif kind == "point":
            self._read_geometry(Submodel(submodel.name, None))
        elif kind == "stars":
            self._skip_stars()
        if submodel.parent is None:
            submodel.matrix = submodel.matrix @ Z_UP_TO_Y_UP
        if submodel.name.lower() != "none":
            self._by_name.setdefault(submodel.name.lower(), len(self.submodels))
        self.submodels.append(submodel)

    def _read_colours(self, submodel: Submodel, has_faces: bool) -> None:
        if has_faces:
            self._numbers("Ambient:", 3)
        submodel.colour = tuple(each / 255 for each in self._numbers("Diffuse:", 3))
        if has_faces:
            self._numbers("Specular:", 3)
        glow = self._word("SelfIllum:").lower()
        if glow != "false":
            submodel.glow = 2.0 if glow == "true" else self._words.as_number(glow, "true, false or a number")

    def _read_spotlight(self, submodel: Submodel) -> None:
        """Read a spotlight's fields and the next label, which shows whether HotspotPower is given."""
        self._labelled("NearAttenStart:")
        for label in ("NearAttenEnd:", "UseNearAtten:", "FarAttenDecayType:", "FarDecayRadius:"):
            self._word(label)
        angles = self._numbers("FalloffAngle:") + self._numbers("HotspotAngle:")
        falloff, hotspot = (cos(radians(angle / 2)) if angle > 1 else angle for angle in angles)
        power = 1.0
        if self._words.required("MaxDistance:").lower() == "hotspotpower:":
            power = self._words.number("the number of HotspotPower:") / 100
            self._words.required("MaxDistance:")
        submodel.spotlight = Spotlight.from_cosines(hotspot, falloff, power)

    def _read_surface(self, submodel: Submodel) -> None:
        self._word("Wire:")
        self._word("WireSize:")
        (opacity,) = self._numbers("Opacity:")
        material = self._labelled("Map:").lower().replace("\\", "/")
        if material != "none":
            submodel.material = 1 if "replacableskin" in material else SLOTS.get(material, material)
            submodel.blended = (opacity / 100 if opacity > 1 else opacity) < OPAQUE_FROM

    def _read_geometry(self, submodel: Submodel) -> None:
        words, name = self._words, quoted(submodel.name)
        label, user_width = words.required("NumVerts:"), 0
        if label.lower() == "userdata:":
            user_width = USER_DATA_WIDTH * (words.required("true or false").lower() in TRUE)
            label = words.required("NumVerts:")
        if label.lower() == "numindices:":
            count = self._count("indices")
            indices = self._exactly(count, f"{count:,} indices")
            submodel.indices = indices.clip(-1, 1 << 32).astype(np.int64)
            label = words.required("NumVerts:")
        if label.lower() not in ("numverts:", "numverts"):
            raise damaged(f"{quoted(label)} stands where NumVerts: should")
        count = self._count("vertices")
        if len(submodel.indices):
            numbers = self._exactly(count * (INDEXED_WIDTH + user_width), f"{count:,} vertices")
            submodel.vertices = numbers[: count * INDEXED_WIDTH].reshape(-1, INDEXED_WIDTH)[:, :VERTEX_WIDTH]
        elif count % 3:
            raise damaged(f"{name} has {count:,} vertices, which is no multiple of 3")
        else:
            submodel.vertices = self._read_triangles(count, user_width)
            submodel.indices = np.arange(len(submodel.vertices))
        check_triangles(submodel, name)

    def _read_triangles(self, count: int, user_width: int) -> Floats:
        """Each is a mask and three vertices, which have normals only if the mask says so."""
        numbers = self._words.numbers(count // 3 + count * (VERTEX_WIDTH + user_width))
        starts: list[int] = []
        has_normals, at = (numbers == STATED_NORMALS).tobytes(), 0
        while len(starts) < count // 3 and at < len(numbers):
            starts.append(at)
            at += 1 + 3 * (VERTEX_WIDTH if has_normals[at] else VERTEX_WIDTH - 3)
        too_few = len(starts) < count // 3 or at + count * user_width > len(numbers)
        if too_few or at + count * user_width < len(numbers):
            raise self._miscounted(too_few, f"{count:,} vertices")
        return _triangles(numbers, np.array(starts, np.int64))

    def _skip_stars(self) -> None:
        self._words.required("NumVerts:")
        count = self._count("vertices")
        self._exactly(count * STAR_WIDTH + (count + 2) // 3, f"{count:,} stars")

    def _count(self, what: str) -> int:
        return self._budget.take(int(self._words.number(f"the number of {what}")), what)

    def _exactly(self, count: int, what: str) -> Floats:
        if len(numbers := self._words.numbers(count)) != count:
            raise self._miscounted(len(numbers) < count, what)
        return numbers

    def _miscounted(self, too_few: bool, what: str) -> LoadError:
        if not too_few:
            return damaged(f"more numbers follow than {what} need")
        word = self._words.next()
        return damaged(f"{f'{quoted(word)} stands' if word else 'it ends'} in the middle of {what}")

    def _labelled(self, label: str) -> str:
        if (found := self._words.required(label)).lower() != label.lower():
            raise damaged(f"{quoted(found)} stands where {label} should")
        return self._words.required(f"the value of {label}")

    def _word(self, what: str) -> str:
        self._words.required(what)
        return self._words.required(what)

    def _numbers(self, label: str, count: int = 1) -> list[float]:
        self._words.required(label)
        return [self._words.number(f"a number of {label}") for _ in range(count)]


def _triangles(numbers: Floats, starts: NDArray[np.int64]) -> Floats:
    """Return the vertices of the triangles that the game keeps, all with normals."""
    masks = numbers[starts]
    stated = masks == STATED_NORMALS
    triangles = np.zeros((len(starts), 3, VERTEX_WIDTH))
    triangles[stated] = numbers[starts[stated, None, None] + 1 + np.arange(24).reshape(3, 8)]
    short = numbers[starts[~stated, None, None] + 1 + np.arange(15).reshape(3, 5)]
    triangles[~stated, :, POSITION], triangles[~stated, :, UV] = short[..., :3], short[..., 3:]

    edges = np.roll(triangles[..., POSITION], -1, axis=1) - triangles[..., POSITION]
    normals = np.cross(edges[:, 0], edges[:, 1])
    areas = np.linalg.norm(normals, axis=1)
    kept = (areas > 0) & (np.linalg.norm(edges, axis=2).max(axis=1) <= LONGEST_EDGE)
    bare = ~stated[kept]
    triangles, normals, masks = triangles[kept], normals[kept] / areas[kept, None], masks[kept]
    bits = masks[bare].clip(-(1 << 31), (1 << 32) - 1).astype(np.int64) & 0xFFFFFFFF
    corners = triangles[bare][..., POSITION].reshape(-1, 3)
    smooth = _smoothed(corners, normals[bare].repeat(3, axis=0), bits.repeat(3))
    triangles[bare, :, NORMAL] = smooth.reshape(-1, 3, 3)
    vertices: Floats = triangles.reshape(-1, VERTEX_WIDTH)
    return vertices


def _smoothed(points: Floats, face_normals: Floats, masks: NDArray[np.int64]) -> Floats:
    """For each corner, add up the normals of the faces that meet at its point and share a bit of its mask."""
    order = np.lexsort((masks, *points.T))
    points, masks = points[order], masks[order]
    is_new_point, is_new_mask = np.ones((2, len(order)), bool)
    is_new_point[1:], is_new_mask[1:] = (points[1:] != points[:-1]).any(axis=1), masks[1:] != masks[:-1]

    # A group is the corners with one point and one mask. Those of a point are neighbours.
    is_new_group = is_new_point | is_new_mask
    firsts = np.flatnonzero(is_new_group)
    own = np.add.reduceat(face_normals[order], firsts)
    point_of, mask_of = np.cumsum(is_new_point)[firsts], masks[firsts]
    if np.bincount(point_of).max(initial=0) > MAX_MASKS_AT_A_POINT:
        raise LoadError("limit", f"over {MAX_MASKS_AT_A_POINT} smoothing masks meet at one point")
    sums, step = own * (mask_of != 0)[:, None], 1
    while len(these := np.flatnonzero(point_of[:-step] == point_of[step:])):
        these = these[mask_of[these] & mask_of[these + step] != 0]
        sums[these] += own[these + step]
        sums[these + step] += own[these]
        step += 1

    normals = np.empty_like(face_normals)
    normals[order] = sums[np.cumsum(is_new_group) - 1]
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    units: Floats = np.where(lengths > 1e-9, normals / lengths.clip(1e-9), face_normals)
    return units
