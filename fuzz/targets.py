"""The fuzz targets. Each takes any bytes, and raises only if it has found a fault. None needs atheris."""

import math
import tempfile
from pathlib import Path

import msgspec

from fuzz import edits, images, maszyna_assets, msts_assets
from fuzz.bundles import PAYLOAD, MemoryFiles, unbundle
from loaderd import protocol
from loaderd.formats import codec_of, format_of
from loaderd.formats.interface import Request
from loaderd.scene.errors import LoadError
from loaderd.scene.records import pack
from loaderd.truck import Truck
from loaderd.twins.container import Stale
from loaderd.twins.sources import identify
from loaderd.twins.store import Store, open_twin
from loaderd.twins.worker import Task, run

ITEM_SIZES = {"f4": 4, "u4": 4, "u2": 2, "u1": 1}
CONTAINED_SOURCE = b"node -1 0 a memcell 1 2 3 idle 0 0 none endmemcell\n"


def scene(data):
    """Both passes over a bundle of files of any format, and all that a client can then ask."""
    files = unbundle(data)
    disk = MemoryFiles(files)
    if not (format := format_of(disk.entry)):
        return
    checking = len(data) % 4 == 0
    try:
        linked = format.linker.link(disk, Request(disk.entry, seed=1, thorough=checking, assets=checking))
    except LoadError as error:
        assert error.code != "internal", error
        pack(error.message)
        return
    first, second = linked.infrastructure, linked.visuals()
    records = {id: msgspec.msgpack.decode(record) for id, record in first.records.items()}
    heads = [_checked_head(chunk) for chunk in second.chunks]
    diagnostics = [*first.diagnostics, *second.diagnostics]
    sent = [first.start, list(records.values()), heads, list(linked.visual_nodes())]
    pack([sent, diagnostics])

    assert all(record["id"] == id for id, record in records.items())
    assert len({head["key"] for head in heads}) == len(heads), "two chunks have one key"
    for id in list(records)[-2:]:
        pack(linked.locate_record(id))
    for head in heads[-1:]:
        assert linked.locate_row(head["key"], head["count"] - 1), "a row has no place"

    # A forged payload may mean nonsense, as long as nothing breaks on it.
    if not any(name.endswith(PAYLOAD) for name in files):
        assert all(diagnostic.line >= 1 for diagnostic in diagnostics)
        _check_finite(sent, "start")


def _checked_head(chunk):
    head = msgspec.msgpack.decode(chunk.head)
    assert len(chunk.body) <= protocol.MAX_BODY
    for column in head["columns"].values():
        size = head["count"] * column["width"] * ITEM_SIZES[column["type"]]
        assert column["offset"] % 16 == 0 and column["offset"] + size <= len(chunk.body)
    return head


def _check_finite(value, name):
    if isinstance(value, float):
        assert math.isfinite(value), f"{name} is not finite"
    elif isinstance(value, dict):
        for key, item in value.items():
            _check_finite(item, key)
    elif isinstance(value, list | tuple):
        for item in value:
            _check_finite(item, name)


def truck(data):
    """A truckfile loads, saves unchanged, and has one canonical form."""
    scene(b"@@@ a.truck\n" + data)
    try:
        document = Truck.from_bytes(data)
    except LoadError:
        return
    assert document.to_bytes() == data, "saving changes the file"
    formatted = document.formatted()
    assert Truck.from_bytes(formatted).formatted() == formatted, "formatting twice differs from once"


def twin(data):
    """A bundle has payloads whose checksum counts as valid. Anything else is a whole twin on disk."""
    if unbundle(data):
        scene(data)
        return
    with tempfile.TemporaryDirectory() as folder:
        slot, real = real_twin(Path(folder).resolve())
        Path(slot.places[0]).write_bytes(data)
        try:
            payload = open_twin(slot, identify(slot.source)).payload()
        except Stale:
            assert data != real, "a sound twin is refused"
        else:
            assert real.endswith(payload) and data == real, "a damaged twin is accepted"
        assert not run([Task(slot)])[0].failure
        assert Path(slot.places[0]).read_bytes() == real, "a damaged twin is not replaced"


def real_twin(folder):
    """Bake a small file in a folder, and return its slot and the bytes of its twin."""
    source = folder / "main.scn"
    source.write_bytes(CONTAINED_SOURCE)
    slot = Store(folder / "cache").slot(str(source), codec_of(str(source)))
    run([Task(slot)])
    return slot, Path(slot.places[0]).read_bytes()


def frames(data):
    """What a client sends: each frame is a request that can be sent again, or an error that can be sent."""
    while len(data) >= protocol.SIZES.size:
        sizes, data = data[: protocol.SIZES.size], data[protocol.SIZES.size :]
        try:
            size = protocol.request_size(sizes)
        except protocol.BadRequest:
            return
        assert size <= protocol.MAX_REQUEST_HEAD
        head, data = data[:size], data[size:]
        try:
            request = protocol.parse_request(head)
        except protocol.BadRequest as error:
            protocol.frame({"type": "error", "id": error.id, "code": error.code, "message": str(error)})
        else:
            assert pack(protocol.parse_request(pack(request))) == pack(request)
            reply = protocol.frame_start(pack({"type": "chunk"}), pack(request.id), 0)
            assert msgspec.msgpack.decode(reply[protocol.SIZES.size :]) == {"id": request.id, "type": "chunk"}


# Targets that share a function differ in their seeds.
TARGETS = {
    "maszyna": scene,
    "truck": truck,
    "maszyna-twin": twin,
    "maszyna-edit": edits.edit,
    **maszyna_assets.TARGETS,
    "msts": scene,
    "image": images.image,
    **msts_assets.TARGETS,
    "twin": twin,
    "frames": frames,
}
