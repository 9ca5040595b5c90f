"""The second pass over one part. It replays what the first pass read, and opens no file."""

from collections.abc import Iterator
from dataclasses import dataclass

from loaderd.formats.interface import Files
from loaderd.formats.maszyna.assets import Assets, Installation
from loaderd.formats.maszyna.chunking import pack_chunks, pieces
from loaderd.formats.maszyna.core.layer import Layer
from loaderd.formats.maszyna.core.reader import Reader, Stop
from loaderd.formats.maszyna.parts import Part, Verdict
from loaderd.formats.maszyna.problems import diagnostic_of
from loaderd.formats.maszyna.styles import line_style, model_style, triangle_style
from loaderd.scene.chunks import Chunk
from loaderd.scene.diagnostics import Diagnostics, Place


@dataclass(frozen=True)
class PartVisuals:
    chunks: list[Chunk]
    diagnostics: Diagnostics


def expand_visuals(files: Files, installation: Installation, part: Part, label: str) -> PartVisuals:
    diagnostics = Diagnostics()
    assets = Assets(files, installation, diagnostics)
    reader = part.reader(part.sources, visual=True, stepwise=installation.checks_files)
    for _ in _replay(part, reader):
        if _layer_of(reader).has_new_style:
            _check_assets(reader, assets)
    diagnostics.extend(diagnostic_of(*problem) for problem in reader.stream.problems())
    return PartVisuals(pack_chunks(reader, label, assets), diagnostics)


def visual_nodes(files: Files, installation: Installation, part: Part) -> Iterator[dict[str, object]]:
    assets = Assets(files, installation, Diagnostics())
    reader = part.reader(part.sources, visual=True, stepwise=True)
    for _ in _replay(part, reader):
        layer = _layer_of(reader)
        packed, rows = layer.last_node()
        if layer is reader.models:
            style, row = model_style(packed), rows[0]
            placing = {"position": row[:3], "angles": row[3:6], "scale": row[6:]}
            yield {"kind": "model", **style._asdict(), "mesh": assets.mesh(style.mesh, None), **placing}
            continue
        shape = {"name": reader.statement.header()[0], "vertices": [row[:3] for row in rows]}
        if layer is reader.lines:
            yield {"kind": "lines", **line_style(packed)._asdict(), **shape}
        else:
            shading = {"normals": [row[3:6] for row in rows], "uv": [row[6:] for row in rows]}
            yield {"kind": "triangles", **triangle_style(packed)._asdict(), **shape, **shading}


def place_of_row(part: Part, label: str, key: str, row: int) -> Place | None:
    """No row remembers its source, so the part is read twice more: for the row's node, then up to it."""
    reader = part.reader(part.sources, visual=True)
    for _ in _replay(part, reader):
        pass
    piece = next((piece for each, _, piece in pieces(reader, label) if each == key), None)
    if piece is None or not 0 <= row < piece.rows:
        return None
    wanted = piece.node_at(row)
    reader = part.reader(part.sources, visual=True, stepwise=True)
    return next(reader.statement.place for node, _ in enumerate(_replay(part, reader)) if node == wanted)


def _replay(part: Part, reader: Reader) -> Iterator[None]:
    verdicts = (include.verdict for include in part.includes)
    for stop in reader:
        if stop is Stop.PART:
            next(verdicts, Verdict("splice")).apply(reader)
        else:
            yield


def _layer_of(reader: Reader) -> Layer:
    type = reader.statement.type
    return reader.models if type == "model" else reader.lines if type.startswith("line") else reader.triangles


def _check_assets(reader: Reader, assets: Assets) -> None:
    layer = _layer_of(reader)
    packed, _ = layer.last_node()
    if layer is reader.models:
        style = model_style(packed)
        assets.mesh(style.mesh, reader.statement)
        assets.material(style.skin, reader.statement)
    elif layer is reader.triangles and (material := triangle_style(packed).material) != "none":
        assets.material(material, reader.statement)
