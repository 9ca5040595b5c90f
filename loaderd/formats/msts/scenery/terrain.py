"""Reads a terrain tile: its description, its heights and its holes."""

from dataclasses import dataclass

import numpy as np

from loaderd.assets.types import Material
from loaderd.formats.msts.scenery.blocks import ROOT, BlockSchema, BlockTable, Numbers
from loaderd.scene.errors import LoadError

MAX_SAMPLES = 1024  # along one side
MAX_PATCHES = 64  # along one side
MAX_HEIGHT = 1e5
MAX_TEXTURE_COORDINATE = 1e6
DEFAULT_DETAIL, DEFAULT_DETAIL_SCALE = "microtex.ace", 32.0

SCHEMA = BlockSchema(
    {
        "terrain": (136, "b*"),
        "terrain_water_height_offset": (251, "ffff"),
        "terrain_samples": (139, "b*"),
        "terrain_nsamples": (140, "i"),
        "terrain_sample_floor": (142, "f"),
        "terrain_sample_scale": (143, "f"),
        "terrain_shaders": (151, "nb*"),
        "terrain_shader": (152, "sb*"),
        "terrain_texslots": (153, "nb*"),
        "terrain_texslot": (154, "s"),
        "terrain_uvcalcs": (155, "nb*"),
        "terrain_uvcalc": (156, "iiif"),
        "terrain_patches": (157, "b*"),
        "terrain_patchsets": (158, "nb*"),
        "terrain_patchset": (159, "b*"),
        "terrain_patchset_npatches": (161, "i"),
        "terrain_patchset_patches": (163, "b*"),
        "terrain_patchset_patch": (164, "xffffffiffffff"),
    }
)


@dataclass(frozen=True)
class TerrainDescription:
    """What a `.t` file says. Patches run west to east, then north to south."""

    samples: int
    floor: float
    scale: float
    shaders: list[Material]
    patches: int
    patch_flags: np.ndarray
    patch_shaders: np.ndarray
    patch_mappings: Numbers  # u and v at the north-west corner, u's steps east and south, and v's
    water: Numbers | None  # its level at the south-west, south-east, north-east and north-west corners


def read_description(data: bytes) -> TerrainDescription:
    """Raises `LoadError`."""
    blocks = BlockTable(data, SCHEMA)
    if blocks.fault:
        raise blocks.fault
    patch_set = blocks.one(ROOT, "terrain_patchset")
    samples = int(blocks.number(blocks.one(ROOT, "terrain_nsamples")))
    patches = int(blocks.number(blocks.one(patch_set, "terrain_patchset_npatches")))
    if samples > MAX_SAMPLES or patches > MAX_PATCHES:
        limits = f"{MAX_SAMPLES:,} samples or {MAX_PATCHES} patches"
        raise LoadError("limit", f"it has more than the limit of {limits} a side")
    rows = blocks.all(patch_set, "terrain_patchset_patch")
    if not 0 < patches <= samples or samples % patches or len(rows) != patches**2:
        raise blocks.error(
            patch_set, f"{len(rows)} patches, {patches} a side, do not fit {samples} samples a side"
        )
    floor, scale = (blocks.number(blocks.one(ROOT, f"terrain_sample_{name}")) for name in ("floor", "scale"))
    if max(abs(floor), abs(floor + 0xFFFF * scale)) > MAX_HEIGHT:
        raise LoadError("limit", f"its heights can pass the limit of {MAX_HEIGHT:,.0f} m")
    shaders = [_shader(blocks, row) for row in blocks.all(ROOT, "terrain_shader").tolist()]
    table = blocks.table(rows, 14)
    flags, numbers, mappings = table[:, 0], table[:, 7], table[:, 8:]
    is_sound = (flags >= 0) & (numbers >= 0) & (numbers < len(shaders))
    is_sound &= (np.abs(mappings) <= MAX_TEXTURE_COORDINATE).all(axis=1)
    if not is_sound.all():
        raise blocks.error(rows[is_sound.argmin()], "a patch has no shader, or an unreadable number")
    flags, numbers = flags.astype(np.uint32), numbers.astype(np.intp)
    return TerrainDescription(
        samples, floor, scale, shaders, patches, flags, numbers, mappings, _water(blocks)
    )


def _shader(blocks: BlockTable, shader: int) -> Material:
    images = [blocks.text(slot) for slot in blocks.all(shader, "terrain_texslot")[:2].tolist()]
    if not images:
        raise blocks.error(shader, "a terrain_shader has no image")
    scales = blocks.table(blocks.all(shader, "terrain_uvcalc")[1:2], 4)[:, 3].tolist()
    scale = scales[0] if scales and 0 < abs(scales[0]) <= MAX_TEXTURE_COORDINATE else DEFAULT_DETAIL_SCALE
    detail = images[1] if images[1:] else DEFAULT_DETAIL
    return Material(image=images[0] or None, detail_image=detail or None, detail_scale=scale)


def _water(blocks: BlockTable) -> Numbers | None:
    """Corners that are not given lie at the level of the first."""
    levels = blocks.table(blocks.all(ROOT, "terrain_water_height_offset")[:1], 4).ravel()
    if not len(levels) or not abs(levels[0]) <= MAX_HEIGHT:
        return None
    return np.where(np.abs(levels) <= MAX_HEIGHT, levels, levels[0])


def read_samples(data: bytes, samples: int, type: str) -> np.ndarray:
    """Return a `_y.raw` or `_f.raw` file's rows, north to south. Raises `LoadError`."""
    if len(data) < (size := samples * samples * np.dtype(type).itemsize):
        raise LoadError("unsupported", f"it is cut short: it has {len(data):,} of {size:,} bytes")
    return np.frombuffer(data, type, samples * samples).reshape(samples, samples)
