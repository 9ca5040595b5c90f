"""Writes the game's files."""

import io
import struct
import wave

import numpy as np
from PIL import Image

TRIANGLES, TRANSFORM_ONLY = 4, 256
OPAQUE, HAS_MATRIX = 0x10, 0x8000
SAMPLE_RATE = 8000


def save_model(path, parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_e3d(parts) if path.suffix == ".e3d" else "\n".join(map(_t3d, parts)).encode())


def save_image(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".dds":
        path.write_bytes(_dds(image))
    else:
        image.save(path, quality=80, optimize=True, compression="tga_rle")


def save_chime(path, pitches):
    time = np.arange(SAMPLE_RATE // 3) / SAMPLE_RATE
    notes = np.concatenate([np.sin(2 * np.pi * pitch * time) * np.exp(-9 * time) for pitch in pitches])
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        sound.writeframes((notes * 20000).astype("<i2").tobytes())


def _dds(image):
    """The game wants the bottom row first, and all the smaller levels."""
    image = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    levels = []
    for level in range(max(image.size).bit_length()):
        size = [max(side >> level, 1) for side in image.size]
        image.resize(size, Image.Resampling.BOX).save(file := io.BytesIO(), "DDS", pixel_format="DXT1")
        levels.append(file.getvalue())
    header = bytearray(levels[0][:128])
    struct.pack_into("<5I", header, 8, 0xA1007, image.height, image.width, len(levels[0]) - 128, 0)
    struct.pack_into("<I", header, 28, len(levels))
    struct.pack_into("<I", header, 108, 0x401008)
    return bytes(header) + b"".join(level[128:] for level in levels)


def _t3d(part):
    def words(*numbers):
        return " ".join(f"{round(number, 3) + 0:g}" for number in numbers)

    def z_up(x, y, z):
        return words(-x, z, y)

    material = -part.material if isinstance(part.material, int) else part.material or "none"
    lines = [
        f"Parent: {part.parent or 'none'}",
        "Type: Mesh",
        f"Name: {part.name}",
        "Anim: false",
        f"Ambient: {words(*part.colour)}",
        f"Diffuse: {words(*part.colour)}",
        "Specular: 0 0 0",
        f"SelfIllum: {str(part.glows).lower()}",
        "Wire: false",
        "WireSize: 1",
        "Opacity: 100",
        f"Map: {material}",
        f"MaxDistance: {part.seen[1]}",
        f"MinDistance: {part.seen[0]}",
        f"Transform: 1 0 0 0  0 1 0 0  0 0 1 0  {z_up(*part.at)} 1",
        f"NumVerts: {len(part.vertices)}",
    ]
    for triangle in np.reshape(part.vertices, (-1, 3, 8)):
        (a, b, c), normals = triangle[:, :3], triangle[:, 3:6]
        normal = np.cross(b - a, c - a)
        flat = np.allclose(normals, normal / np.linalg.norm(normal))
        lines.append("0" if flat else "-1")
        for row in triangle:
            stated = "" if flat else f"{z_up(*row[3:6])}  "
            lines.append(f"{z_up(*row[:3])}  {stated}{words(*row[6:])}")
    return "\n".join(lines) + "\n"


def _e3d(parts):
    def chunk(tag, body):
        return tag + struct.pack("<I", len(body) + 8) + body

    def names(texts):
        return b"".join(text.encode() + b"\0" for text in texts)

    def first_child(parent, after):
        return next((index for index in range(after + 1, len(parts)) if parts[index].parent == parent), -1)

    materials = ["", *dict.fromkeys(part.material for part in parts if isinstance(part.material, str))]
    records, matrices, vertices, indices = b"", b"", b"", b""
    for index, part in enumerate(parts):
        rows = np.reshape(part.vertices, (-1, 8)).round(4) + 0.0
        rows, corners = np.unique(rows, axis=0, return_inverse=True)
        material = -part.material if isinstance(part.material, int) else materials.index(part.material or "")
        record = bytearray(256)
        links = first_child(part.parent, index), first_child(part.name, index)
        kind = TRIANGLES if len(rows) else TRANSFORM_ONLY
        flags = OPAQUE | HAS_MATRIX | (OPAQUE << 16) | (OPAQUE << 24)  # Its children and siblings are too.
        struct.pack_into("<7i", record, 0, *links, kind, index, 0, flags, index)
        struct.pack_into("<3i", record, 28, len(rows), len(vertices) // 32, material)
        colour = [*np.divide(part.colour, 255), 1]
        struct.pack_into("<9f", record, 44, 2 if part.glows else -1, *colour, *colour)
        struct.pack_into("<2f", record, 116, part.seen[1] ** 2, part.seen[0] ** 2)
        struct.pack_into("<2i", record, 156, len(corners), len(indices) // 2)
        records += record
        matrices += struct.pack("<16f", *np.eye(4).flat[:12], *part.at, 1)
        vertices += rows.astype("<f4").tobytes()
        indices += corners.astype("<u2").tobytes()
    bodies = {
        b"SUB0": records,
        b"TRA0": matrices,
        b"IDX2": indices,
        b"VNT0": vertices,
        b"TEX0": names(materials),
        b"NAM0": names(part.name for part in parts),
    }
    return chunk(b"E3D0", b"".join(chunk(tag, body) for tag, body in bodies.items()))
