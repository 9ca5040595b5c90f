"""Packs the tiles of a second pass into chunks."""

import struct
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

from loaderd.formats.maszyna.assets import Assets
from loaderd.formats.maszyna.core.reader import Reader
from loaderd.formats.maszyna.styles import line_style, model_style, split_name, triangle_style
from loaderd.scene.chunks import Chunk, Columns, pack_chunk
from loaderd.scene.tiles import Piece

# An edit resends the chunks that it touches, so they are kept small.
MAX_MODELS = 2048
MAX_TRIANGLES = 8192
MAX_SEGMENTS = 16384

MODEL_TABLES = {"mesh": "meshes", "skin": "skins", "range": "ranges", "name": "names", "lights": "light_sets"}
STYLE_READERS: dict[str, Callable[[bytes], Any]] = {"triangles": triangle_style, "lines": line_style}
UNSCALED = struct.pack("<3f", 1, 1, 1)


def pieces(reader: Reader, label: str) -> Iterator[tuple[str, str, Piece]]:
    """Yield each chunk's key and kind, and its rows in their final order."""
    for kind, layer, most in (
        ("models", reader.models, MAX_MODELS),
        ("triangles", reader.triangles, MAX_TRIANGLES),
        ("lines", reader.lines, MAX_SEGMENTS),
    ):
        batches = None if kind == "models" else _batch_table(reader, kind)
        for piece in layer.tiles.drain(most):
            if batches:
                piece.group_by(batches.index_by_style)
            yield f"{label}|{kind}|{piece.name}", kind, piece


def pack_chunks(reader: Reader, label: str, assets: Assets) -> list[Chunk]:
    models = [model_style(packed) for packed in reader.models.styles()]
    values = {column: list(map(attrgetter(column), models)) for column in MODEL_TABLES}
    values["mesh"] = [assets.mesh(written, None) for written in values["mesh"]]
    model_tables = {column: Table(values[column]) for column in MODEL_TABLES}
    batch_tables = {kind: _batch_table(reader, kind) for kind in STYLE_READERS}
    batch_styles = {
        kind: [read(each)._asdict() for each in batch_tables[kind].values]
        for kind, read in STYLE_READERS.items()
    }
    names = Table([split_name(packed)[1] for packed in reader.triangles.styles()])
    chunks = []
    for key, kind, piece in pieces(reader, label):
        columns: Columns = {"position": ("f4", 3, piece.floats(0, 3))}
        if kind == "models":
            tables = _add_model_columns(piece, columns, model_tables)
        else:
            tables = {"batches": _batches(piece, batch_tables[kind], batch_styles[kind])}
        if kind == "triangles":
            columns.update(normal=("f4", 3, piece.floats(3, 3)), uv=("f4", 2, piece.floats(6, 2)))
            if len(names.values) > 1 or names.values[0]:
                tables |= _named_nodes(piece, names)
        chunks.append(
            pack_chunk(
                key,
                kind,
                origin=piece.origin,
                bounds=piece.bounds(),
                count=piece.rows,
                columns=columns,
                tables=tables,
            )
        )
    return chunks


class Table:
    """The distinct values that one field takes among some styles."""

    def __init__(self, value_by_style: Sequence[Any]) -> None:
        indexes: dict[Any, int] = {}
        self.index_by_style = array(
            "I", [indexes.setdefault(value, len(indexes)) for value in value_by_style]
        )
        self.values = list(indexes)


def _add_model_columns(
    piece: Piece, columns: Columns, model_tables: Mapping[str, Table]
) -> dict[str, object]:
    columns["angles"] = "f4", 3, piece.floats(3, 3)
    if (scales := piece.floats(6, 3)) != UNSCALED * piece.rows:
        columns["scale"] = "f4", 3, scales
    tables: dict[str, object] = {}
    for name, table in model_tables.items():
        if table.values == [None]:
            continue
        indexes, used = piece.indexes(table.index_by_style)
        if (values := [table.values[index] for index in used]) != [None]:
            columns[name], tables[MODEL_TABLES[name]] = ("u2", 1, indexes), values
    return tables


def _batch_table(reader: Reader, kind: str) -> Table:
    """Triangles that differ only in their name are drawn in one batch."""
    if kind == "lines":
        return Table(reader.lines.styles())
    return Table([split_name(packed)[0] for packed in reader.triangles.styles()])


def _batches(piece: Piece, table: Table, styles: Sequence[Mapping[str, object]]) -> list[dict[str, object]]:
    runs = piece.runs(table.index_by_style)
    return [{**styles[style], "first": first, "count": count} for style, first, count in runs]


def _named_nodes(piece: Piece, names: Table) -> dict[str, object]:
    runs = [(names.values[name], first, count) for name, first, count in piece.runs(names.index_by_style)]
    nodes = [{"name": name, "first": first, "count": count} for name, first, count in runs if name]
    return {"named_nodes": nodes} if nodes else {}
