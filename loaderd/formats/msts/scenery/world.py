"""Compiles a world file."""

import numpy as np

from loaderd.assets.limits import check_limit
from loaderd.formats.msts.scenery.blocks import (
    FLIP_Z,
    ROOT,
    BlockSchema,
    BlockTable,
    Numbers,
    Rows,
    world_rotations,
)
from loaderd.formats.msts.scenery.objects import (
    DynamicTrack,
    Footprint,
    Forest,
    ShapeObject,
    TileObjects,
    Transfer,
)
from loaderd.scene.errors import LoadError
from loaderd.scene.records import Vector
from loaderd.track.geometry import section_point
from loaderd.track.records import Section

MAX_OBJECTS = 100_000
MAX_TREES = 500_000  # on one tile
MAX_SIZE = 10_000.0  # metres: of anything on a tile, and from the tile's centre
MIN_SIZE = 0.001
MAX_SECTIONS = 5
ROUNDING = 1e-4  # A scale this close to 1 comes of the few digits that editors write.
GLOBAL_SHAPE = 0x00200000

SHAPES = {"Static": 3, "TrackObj": 5, "CollideObject": 11, "Signal": 17}
SHAPES |= {"Gantry": 56, "Pickup": 59, "LevelCr": 62, "Speedpost": 64}
OBJECTS = SHAPES | {"Dyntrack": 6, "Forest": 8, "Transfer": 63}
TEXTS = {"FileName": (95, "s"), "TreeTexture": (854, "s")}
NUMBERS = {
    "UiD": (108, "i"),
    "Position": (97, "fff"),
    "QDirection": (645, "ffff"),
    "Matrix3x3": (298, "fffffffff"),
    "StaticFlags": (104, "x"),
    "TreeSize": (855, "ff"),
    "Population": (200, "i"),
    "Area": (201, "ff"),
    "ScaleRange": (203, "ff"),
    "Width": (852, "f"),
    "Height": (853, "f"),
}
SCHEMA = BlockSchema(
    {"Tr_Worldfile": (75, "b*")}
    | {name: (token, "b*") for name, token in OBJECTS.items()}
    | {"TrackSections": (109, "b*"), "TrackSection": (110, "biff"), "SectionCurve": (120, "i")}
    | TEXTS
    | NUMBERS
)


class Objects:
    """The objects of one file, with a column for each field. Raises `LoadError` if none can be read."""

    def __init__(self, data: bytes) -> None:
        blocks = BlockTable(data, SCHEMA)
        rows = blocks.all(ROOT, *OBJECTS)
        check_limit(len(rows), MAX_OBJECTS, "objects")
        self.fault: LoadError | None = blocks.fault
        if len(late := blocks.after_root()):
            self.fault = blocks.error(late[0], "a surplus ')' ends it before this line")
        self.kinds = [blocks.name(row) for row in rows.tolist()]
        self.lines: list[int] = blocks.lines[rows].tolist()
        self.numbers = {
            name: blocks.table(blocks.fields(rows, name), len(layout))
            for name, (_, layout) in NUMBERS.items()
        }
        self.numbers["TrackSections"] = _section_table(blocks, rows)
        self.texts = {name: list(map(blocks.text, blocks.fields(rows, name).tolist())) for name in TEXTS}

    def override(self, other: "Objects") -> None:
        """Take the fields that another file gives for objects of the same kind and `UiD`."""
        rows = {key: row for row, key in enumerate(self._keys())}
        for source, key in enumerate(other._keys()):
            if (row := rows.get(key)) is None:
                continue
            for name, table in other.numbers.items():
                if not np.isnan(table[source]).all():
                    self.numbers[name][row] = table[source]
            for name, texts in other.texts.items():
                self.texts[name][row] = texts[source] or self.texts[name][row]

    def _keys(self) -> list[tuple[str, float]]:
        return list(zip(self.kinds, self.numbers["UiD"][:, 0].tolist(), strict=True))


def _section_table(blocks: BlockTable, objects: Rows) -> Numbers:
    """Return, for each object and section, whether it is curved and its two measures."""
    table = np.full((len(objects), MAX_SECTIONS, 3), np.nan)
    lists = blocks.fields(objects, "TrackSections")
    owners = np.flatnonzero(lists >= 0)
    sections = blocks.all(ROOT, "TrackSection")
    sections = sections[np.isin(blocks.parents[sections], lists[owners])]
    parents = blocks.parents[sections]
    by_list = np.argsort(lists[owners])
    rows = owners[by_list[np.searchsorted(lists[owners][by_list], parents)]]
    slots = np.arange(len(sections)) - np.searchsorted(np.maximum.accumulate(parents), parents)
    curved = blocks.table(blocks.fields(sections, "SectionCurve"), 1)
    values = np.hstack([curved, blocks.table(sections, 3)[:, 1:]])
    values[np.isnan(values)] = np.inf  # Not-a-number stands for a slot that is not there.
    used = slots < MAX_SECTIONS
    table[rows[used], slots[used]] = values[used]
    return table


class _Unusable(Exception):
    """Says what an object lacks."""


def world_of(objects: Objects) -> TileObjects:
    world, trees, numbers = TileObjects(), 0, objects.numbers
    if objects.fault:
        world.fault = objects.fault.code, objects.fault.message, objects.fault.line
    with np.errstate(all="ignore"):
        rotations = _rotations(numbers)
        angles, scales = _angles_and_scales(rotations)
    positions = numbers["Position"] * FLIP_Z + 0.0
    is_placed = (np.abs(positions) <= MAX_SIZE).all(axis=1).tolist()
    is_turned = ((np.abs(scales) <= MAX_SIZE) & (scales != 0)).all(axis=1).tolist()
    uids, flags = (
        (np.nan_to_num(numbers[name][:, 0]).clip(-(2**32), 2**32).astype(np.int64) & 0xFFFFFFFF).tolist()
        for name in ("UiD", "StaticFlags")
    )
    poses = zip(positions.tolist(), angles.tolist(), scales.tolist(), strict=True)
    for row, (position, turn, scale) in enumerate(poses):
        kind, uid, line = objects.kinds[row], uids[row], objects.lines[row]
        try:
            if not is_placed[row]:
                raise _Unusable(f"no Position within {MAX_SIZE:,.0f} m of its tile")
            if not is_turned[row]:
                raise _Unusable("no usable QDirection or Matrix3x3")
            if kind in SHAPES:
                is_global = kind == "TrackObj" or bool(flags[row] & GLOBAL_SHAPE)
                file = _text(objects, row, "FileName")
                world.shapes.append(ShapeObject(uid, line, file, is_global, position, turn, scale))
            elif kind == "Dyntrack":
                axes = rotations[row] / scale
                world.tracks.append(
                    DynamicTrack(uid, _sections(numbers["TrackSections"][row], position, axes))
                )
            elif kind == "Transfer":
                size = _sizes(objects, row, "Width")[0], _sizes(objects, row, "Height")[0]
                footprint = Footprint(position, turn[1], size)
                world.transfers.append(Transfer(line, _text(objects, row, "FileName"), footprint))
            else:
                footprint = Footprint(position, turn[1], _sizes(objects, row, "Area"))
                world.forests.append(_forest(objects, row, uid, footprint, MAX_TREES - trees))
                trees += world.forests[-1].population
        except _Unusable as lack:
            world.left_out.append((f"{kind} {uid} is left out: it has {lack}", line))
    return world


def _rotations(numbers: dict[str, Numbers]) -> Numbers:
    """A matrix wins over a quaternion. The file stores the inverse of the usual quaternion."""
    quaternions = numbers["QDirection"] / np.linalg.norm(numbers["QDirection"], axis=1, keepdims=True)
    x, y, z, w = (quaternions * [1, 1, -1, 1]).T
    turned = np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    ).transpose(2, 0, 1)
    stated = world_rotations(numbers["Matrix3x3"])
    return np.where(np.isnan(stated).all(axis=(1, 2), keepdims=True), turned, stated)


def _angles_and_scales(matrices: Numbers) -> tuple[Numbers, Numbers]:
    """Return degrees about x, y and z, for turning about z, then x, then y. A shear is lost."""
    scales = np.linalg.norm(matrices, axis=1)
    scales[np.abs(scales - 1) < ROUNDING] = 1
    scales[np.linalg.det(matrices) < 0, 0] *= -1
    turn = (matrices / scales[:, None]).transpose(1, 2, 0)
    level = np.hypot(turn[1, 0], turn[1, 1])
    is_upended = level < 1e-6
    about_y = np.where(is_upended, np.arctan2(-turn[2, 0], turn[0, 0]), np.arctan2(turn[0, 2], turn[2, 2]))
    about_z = np.where(is_upended, 0, np.arctan2(turn[1, 0], turn[1, 1]))
    return np.degrees([np.arctan2(-turn[1, 2], level), about_y, about_z]).T + 0.0, scales


def _text(objects: Objects, row: int, name: str) -> str:
    if not (text := objects.texts[name][row]):
        raise _Unusable(f"no {name}")
    return text


def _sizes(objects: Objects, row: int, name: str) -> tuple[float, float]:
    sizes = np.abs(objects.numbers[name][row]).tolist()
    if not all(size <= MAX_SIZE for size in sizes) or max(sizes) < MIN_SIZE:
        raise _Unusable(f"no {name} from {MIN_SIZE} to {MAX_SIZE:,.0f}")
    return sizes[0], sizes[-1]


def _forest(objects: Objects, row: int, uid: int, footprint: Footprint, room: int) -> Forest:
    image, population = _text(objects, row, "TreeTexture"), objects.numbers["Population"][row, 0]
    if not population >= 0:
        raise _Unusable("no Population")
    if population > room:
        raise _Unusable(f"more trees than the limit of {MAX_TREES:,} for one tile leaves room for")
    tree_size, scales = (_sizes(objects, row, name) for name in ("TreeSize", "ScaleRange"))
    return Forest(uid, objects.lines[row], image, footprint, int(population), tree_size, scales)


def _sections(table: Numbers, start: Vector, axes: Numbers) -> list[Section]:
    """The track starts along the object's -z, and stays in the plane of that and its x."""
    right, up, back = axes.T.tolist()
    forward = -back[0], -back[1], -back[2]
    sections = []
    for curved, measure, radius in table[~np.isnan(table[:, 0])].tolist():
        if not measure:
            continue
        length = abs(measure) * radius if curved else measure
        if not 0 <= length <= MAX_SIZE or (curved and not (abs(measure) <= 2 * np.pi and curved < np.inf)):
            raise _Unusable(
                f"a TrackSection that is unreadable, or longer than {MAX_SIZE:,.0f} m or a circle"
            )
        if length:
            sections.append(Section(start, forward, right, length, measure / length if curved else 0.0))
            start, forward = section_point(sections[-1], length)
            right = [forward[a] * up[b] - forward[b] * up[a] for a, b in ((1, 2), (2, 0), (0, 1))]
    return sections
