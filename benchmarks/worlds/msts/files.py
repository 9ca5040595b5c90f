"""Writes MSTS files in each of their forms. It shares no code with the readers."""

import io
import struct
import zlib
from typing import NamedTuple

import numpy as np
from PIL import Image

TOKEN_TABLE = """
shape=71 shape_header=70 volumes=68 vol_sphere=69 vector=3 shader_names=72 named_shader=129
texture_filter_names=74 named_filter_mode=125 points=7 point=2 uv_points=9 uv_point=8 normals=5
sort_vectors=76 colours=11 matrices=66 matrix=65 images=14 image=13 textures=16 texture=15
light_materials=18 light_model_cfgs=79 light_model_cfg=80 uv_ops=81 uv_op_copy=84 vtx_states=47 vtx_state=46
prim_states=55 prim_state=54 tex_idxs=61 lod_controls=31 lod_control=32 distance_levels_header=33
distance_levels=36 distance_level=37 distance_level_header=34 dlevel_selection=35 hierarchy=67
sub_objects=38 sub_object=39 sub_object_header=40 geometry_info=41 geometry_nodes=42 geometry_node=43
cullable_prims=45 geometry_node_map=44 vertices=50 vertex=48 vertex_uvs=49 vertex_sets=52 vertex_set=51
primitives=53 prim_state_idx=56 indexed_trilist=60 vertex_idxs=63 normal_idxs=6 flags=64

terrain=136 terrain_water_height_offset=251 terrain_samples=139 terrain_nsamples=140
terrain_sample_rotation=141 terrain_sample_floor=142 terrain_sample_scale=143 terrain_sample_size=144
terrain_sample_ybuffer=146 terrain_shaders=151 terrain_shader=152 terrain_texslots=153 terrain_texslot=154
terrain_uvcalcs=155 terrain_uvcalc=156 terrain_patches=157 terrain_patchsets=158 terrain_patchset=159
terrain_patchset_distance=160 terrain_patchset_npatches=161 terrain_patchset_patches=163
terrain_patchset_patch=164

Tr_Worldfile=75 Static=3 TrackObj=5 Dyntrack=6 Forest=8 Signal=17 Transfer=63 UiD=108 FileName=95
Position=97 QDirection=645 Matrix3x3=298 StaticFlags=104 VDbId=283 SectionIdx=119 TrackSections=109
TrackSection=110 SectionCurve=120 TreeTexture=854 TreeSize=855 Population=200 Area=201 ScaleRange=203
Width=852 Height=853
"""
TOKENS = dict(pair.split("=") for pair in TOKEN_TABLE.split())
FORMS = ("text", "binary", "compressed", "compressed text")


class Flags(int):
    """A number that text gives in hexadecimal."""


class Block(NamedTuple):
    name: str
    items: tuple
    label: str = ""


def block(name, *items, label=""):
    return Block(name, items, label)


def counted(name, items):
    items = list(items)
    return block(name, len(items), *items)


def floats(name, values, label=""):
    return block(name, *map(float, values), label=label)


def as_text(item, depth=0):
    if isinstance(item, Block):
        indent = "\n" + "\t" * depth
        inner = "".join(
            f"{indent}\t{as_text(each, depth + 1)}" if isinstance(each, Block) else f" {as_text(each)}"
            for each in item.items
        )
        ending = indent if "\n" in inner else " "
        return f"{item.name} {item.label + ' ' if item.label else ''}({inner}{ending})"
    if isinstance(item, str):
        item = item.replace("\\", "\\\\")
        return f'"{item}"' if " " in item or not item else item
    if isinstance(item, float):
        return np.format_float_positional(np.float32(item), trim="-")
    return f"{item:08x}" if isinstance(item, Flags) else str(item)


def as_binary(item, family=0):
    if isinstance(item, Block):
        body = bytes([len(item.label)]) + item.label.encode("utf-16-le")
        body += b"".join(as_binary(each, family) for each in item.items)
        return struct.pack("<HHI", int(TOKENS[item.name]), family, len(body)) + body
    if isinstance(item, str):
        return struct.pack("<H", len(item)) + item.encode("utf-16-le")
    return struct.pack("<f", item) if isinstance(item, float) else struct.pack("<I", item & 0xFFFFFFFF)


def wrapped(payload, compressed):
    if compressed:
        return b"SIMISA@F" + struct.pack("<I", len(payload)) + b"@@@@" + zlib.compress(payload)
    return b"SIMISA@@@@@@@@@@" + payload


def text_file(kind, text, encoding="utf-16"):
    """`kind` is two characters of the header, such as `w0`."""
    return f"SIMISA@@@@@@@@@@JINX0{kind}t______\n\n{text}\n".replace("\n", "\r\n").encode(encoding)


def block_file(kind, root, form="text"):
    if form == "text":
        return text_file(kind, as_text(root))
    if form == "compressed text":
        return wrapped(f"JINX0{kind}t______\r\n{as_text(root)}".encode(), True)
    body = as_binary(root, 4 if kind == "w0" else 0)
    return wrapped(f"JINX0{kind}b______\r\n".encode() + body, form == "compressed")


def ace_file(pixels, *, mips=False, mask=False, dxt=False, compressed=True):
    """`pixels` are rows of RGB or RGBA, top first. With `mask`, alpha is stored as one bit."""
    image = Image.fromarray(np.asarray(pixels, np.uint8))
    count = image.width.bit_length() if mips else 1
    levels = [
        image.resize((image.width >> level, image.height >> level), Image.BOX) for level in range(count)
    ]
    channels = [(8, 3), (8, 4), (8, 5)]
    if image.mode == "RGBA":
        channels += [(1, 2)] if mask or dxt else [(1, 2), (8, 6)]
    head = struct.pack("<6I", 1, mips | dxt << 4, *image.size, 0x12 if dxt else 0x0E, len(channels))
    head += bytes(128) + b"".join(struct.pack("<QQ", *channel) for channel in channels)
    if dxt:
        pieces = list(map(_dxt_level, levels))
    else:
        pieces = [_row(row, channels) for level in levels for row in np.asarray(level)]
    offsets = len(head) + 4 * len(pieces) + np.cumsum([0, *map(len, pieces[:-1])])
    return wrapped(head + offsets.astype("<u4").tobytes() + b"".join(pieces), compressed)


def _row(row, channels):
    planes = (np.packbits(row[:, 3] > 127) if bits == 1 else row[:, kind - 3] for bits, kind in channels)
    return b"".join(plane.tobytes() for plane in planes)


def _dxt_level(level):
    if level.width < 4:
        return np.asarray(level)[..., :3].transpose(0, 2, 1).tobytes()
    level.save(dds := io.BytesIO(), "DDS", pixel_format="DXT1")
    data = dds.getvalue()[128:]
    return struct.pack("<I", len(data)) + data


def world_name(x, z):
    return f"WORLD/w{x:+07d}{z:+07d}.w"


def terrain_name(x, z, span=1):
    pairs = zip(f"{x + 16384:015b}", f"{z + 16384:015b}", strict=True)
    digits = "".join({"01": "0", "11": "1", "10": "2", "00": "3"}[a + b] for a, b in pairs)
    return f"TILES/-{int(digits + '0', 4):08x}" if span == 1 else f"TILES/_{int(digits[:14], 4):07x}"


def terrain_files(x, z, heights, *, image="grass.ace", patches=16, flags=None, water=None, span=1):
    """`heights` are rows from north to south. `flags` are by patch, and `water` is its four corners."""
    name, samples = terrain_name(x, z, span), len(heights)
    floor = float(np.floor(np.min(heights)))
    scale = float(np.float32(max(np.max(heights) - floor, 1) / 65000))
    width, step = 2048 * span / patches, patches / samples
    listed = [
        block(
            "terrain_patchset_patch",
            Flags(flags[row][column] if flags is not None else 0),
            *((column + 0.5) * width, floor, -(row + 0.5) * width, 100.0, 0.0, width / 2),
            *(0, 0.0, 0.0, step, 0.0, 0.0, step, 1.0),
        )
        for row in range(patches)
        for column in range(patches)
    ]
    shader = block(
        "terrain_shader",
        "DetailTerrain",
        counted(
            "terrain_texslots", [block("terrain_texslot", each, 1, 0) for each in (image, "microtex.ace")]
        ),
        counted(
            "terrain_uvcalcs", [block("terrain_uvcalc", 1, 0, 0, 0.0), block("terrain_uvcalc", 2, 0, 1, 32.0)]
        ),
    )
    patch_set = block(
        "terrain_patchset",
        block("terrain_patchset_distance", 0),
        block("terrain_patchset_npatches", patches),
        block("terrain_patchset_patches", *listed),
    )
    root = block(
        "terrain",
        *([floats("terrain_water_height_offset", water)] if water else []),
        block(
            "terrain_samples",
            block("terrain_nsamples", samples),
            block("terrain_sample_rotation", 0.0),
            block("terrain_sample_floor", floor),
            block("terrain_sample_scale", scale),
            block("terrain_sample_size", 2048 * span / samples),
            block("terrain_sample_ybuffer", f"{name.removeprefix('TILES/')}_y.raw"),
        ),
        counted("terrain_shaders", [shader]),
        block("terrain_patches", counted("terrain_patchsets", [patch_set])),
    )
    raw = np.rint((np.asarray(heights) - floor) / scale).astype("<u2").tobytes()
    return {f"{name}.t": block_file("t6", root, "binary"), f"{name}_y.raw": raw}
