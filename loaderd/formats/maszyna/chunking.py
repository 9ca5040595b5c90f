"""Packs the tiles of a second pass into chunks."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from loaderd.formats.maszyna.core.models import model_tables
from loaderd.formats.maszyna.core.reader import Reader
from loaderd.formats.maszyna.styles import line_style, model_style, split_name, triangle_style
from loaderd.scene.columns import Packer, Table
from loaderd.scene.records import pack
from loaderd.scene.tiles import Piece

# An edit resends the chunks that it touches, so they are kept small.
MAX_MODELS = 2048
MAX_TRIANGLES = 8192
MAX_SEGMENTS = 16384

POSITION = "position", 0, 3, None
MODEL_FLOATS = POSITION, ("angles", 3, 3, None), ("scale", 6, 3, 1.0)
TRIANGLE_FLOATS = POSITION, ("normal", 3, 3, None), ("uv", 6, 2, None)
MODEL_LISTS = {"mesh": "meshes", "skin": "skins", "range": "ranges", "name": "names", "lights": "light_sets"}

Speller = Callable[[list[str]], list[str]]  # gives the names of meshes as they are on disk


def pieces(reader: Reader, label: str, spell: Speller) -> Iterator[tuple[str, Piece, Packer]]:
    """Yield each chunk's key, its rows in their final order, and what packs them."""
    for kind, layer, most in (
        ("models", reader.models, MAX_MODELS),
        ("triangles", reader.triangles, MAX_TRIANGLES),
        ("lines", reader.lines, MAX_SEGMENTS),
    ):
        if layer.is_empty:
            continue
        packer = _packer(kind, reader, spell)
        for piece in layer.tiles.drain(most):
            packer.group(piece)
            yield f"{label}|{kind}|{piece.name}", piece, packer


def _packer(kind: str, reader: Reader, spell: Speller) -> Packer:
    if kind == "models":
        tables = model_tables(reader.models, spell, _packed_lights)
        return Packer(kind, MODEL_FLOATS, tuple(zip(MODEL_LISTS, MODEL_LISTS.values(), tables, strict=True)))
    if kind == "lines":
        batches = Table(pack(line_style(style)._asdict()) for style in reader.lines.styles())
        return Packer(kind, (POSITION,), runs=(("batches", batches),))
    styles = reader.triangles.styles()
    batches = Table(pack(triangle_style(style)._asdict()) for style in styles)  # These leave the name out.
    names = Table(pack({"name": name} if name else None) for _, name in map(split_name, styles))
    return Packer(kind, TRIANGLE_FLOATS, runs=(("batches", batches), ("named_nodes", names)))


@lru_cache(256)
def _packed_lights(start_of_style: bytes) -> bytes:
    return pack(model_style(start_of_style + b"\0\0\0").lights)
