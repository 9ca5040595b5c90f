"""The second pass over one part. It gives the first pass's verdicts again, so it reads the same text."""

from collections.abc import Generator, Iterator

from loaderd.formats.interface import Files, Visuals, stored_query
from loaderd.formats.maszyna.assets import Assets
from loaderd.formats.maszyna.chunking import pieces
from loaderd.formats.maszyna.core.layer import Layer
from loaderd.formats.maszyna.core.reader import Reader
from loaderd.formats.maszyna.parts import Replay
from loaderd.formats.maszyna.problems import diagnostic_of
from loaderd.formats.maszyna.styles import line_style, model_style, triangle_style
from loaderd.scene.diagnostics import Diagnostics, Place
from loaderd.scene.jobs import Job


@stored_query
def read_visuals(files: Files, replay: Replay) -> Generator[Job, None, Visuals]:
    diagnostics = Diagnostics()
    assets = Assets(files, replay.installation, diagnostics)
    reader = replay.reader(files, stepwise=replay.installation.checks_files)
    yield reader
    for _ in replay.nodes(reader):
        if _layer_of(reader).has_new_style:
            _check_assets(reader, assets)
    diagnostics.extend(diagnostic_of(*problem) for problem in reader.stream.problems())
    label = replay.installation.label_of(replay.start.path)
    chunks = [packer.pack(piece, key) for key, piece, packer in pieces(reader, label, assets.meshes)]
    return Visuals(chunks, list(diagnostics))


def visual_nodes(files: Files, replay: Replay) -> Iterator[dict[str, object]]:
    assets = Assets(files, replay.installation, Diagnostics())
    reader = replay.reader(files, stepwise=True)
    for _ in replay.nodes(reader):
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


def place_of_row(files: Files, replay: Replay, key: str, row: int) -> Place | None:
    """No row remembers its source, so the part is read twice more: for the row's node, then up to it."""
    reader, label = replay.reader(files, stepwise=False), replay.installation.label_of(replay.start.path)
    for _ in replay.nodes(reader):
        pass
    piece = next((piece for each, piece, _ in pieces(reader, label, list) if each == key), None)
    if piece is None or not 0 <= row < piece.rows:
        return None
    wanted = piece.node_at(row)
    reader = replay.reader(files, stepwise=True)
    return next(reader.statement.place for node, _ in enumerate(replay.nodes(reader)) if node == wanted)


def _layer_of(reader: Reader) -> Layer:
    type = reader.statement.type
    return reader.models if type == "model" else reader.lines if type.startswith("line") else reader.triangles


def _check_assets(reader: Reader, assets: Assets) -> None:
    layer = _layer_of(reader)
    packed, _ = layer.last_node()
    if layer is reader.models:
        style = model_style(packed)
        assets.mesh(style.mesh, reader.statement)
        assets.skin(style.skin, reader.statement)
    elif layer is reader.triangles and (material := triangle_style(packed).material) != "none":
        assets.material(material, reader.statement)
