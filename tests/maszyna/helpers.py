"""Loads sceneries in this process, and reads chunks as a client does."""

import json
import struct
from dataclasses import dataclass
from functools import cache

import msgpack
import msgspec
import pytest

from loaderd.formats.interface import Request
from loaderd.loading.engine import Engine
from loaderd.loading.fetching import Workspace
from loaderd.loading.paths import Roots
from loaderd.loading.scheduler import Scheduler
from loaderd.loading.workers import Worker
from loaderd.twins.store import Store

COLUMN_TYPES = {"f4": "f", "u4": "I", "u2": "H", "u1": "B"}


@dataclass
class Loaded:
    records: dict
    nodes: list  # as `dump` prints them
    chunks: dict
    diagnostics: list
    start: tuple

    def __getitem__(self, id):
        return self.records[id]

    def all(self, kind):
        return [each for each in (*self.records.values(), *self.nodes) if each["kind"] == kind]

    def only(self, kind):
        (item,) = self.all(kind)
        return item

    @property
    def reports(self):
        return sorted((each.line, each.code) for each in self.diagnostics)

    @property
    def codes(self):
        return [code for _, code in self.reports]


@cache
def scheduler():
    return Scheduler(Worker, 1, lambda outcome: None)


def load(entry, seed=0, twins=False):
    """Load with a new engine, so that only twins are left from earlier loads."""
    engine = Engine(Workspace(Roots([entry.parents[1]]), Store(None, enabled=twins), scheduler()))
    scene = engine.load(Request(entry, seed, {}))
    return Loaded(
        {id: msgpack.unpackb(packed) for id, packed in scene.infrastructure.records.items()},
        json.loads(msgspec.json.encode(list(scene.linked.visual_nodes()))),
        {chunk.key: (msgpack.unpackb(chunk.head), chunk.body) for chunk in scene.linked.visuals().chunks},
        scene.diagnostics(visual=True),
        scene.infrastructure.start,
    )


def track(name, start="0 0 0", end="0 0 100", options="", kind="normal"):
    path = f"{start} 0 0 0 0 0 0 0 {end} 0 0"
    return f"node -1 0 {name} track {kind} 1 1.435 0.2 20 20 0 flat unvis {path} {options} endtrack\n"


def near(value, tolerance=1e-6):
    """Compares equal to whatever has these keys and items, with numbers that are close."""
    if isinstance(value, dict):
        return Having({key: near(item, tolerance) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return [near(item, tolerance) for item in value]
    return pytest.approx(value, abs=tolerance, rel=tolerance / 1000) if type(value) in (int, float) else value


@dataclass(eq=False)
class Having:
    fields: dict

    def __eq__(self, other):
        return isinstance(other, dict) and all(other[key] == value for key, value in self.fields.items())


def column(head, body, name):
    layout = head["columns"][name]
    assert layout["offset"] % 16 == 0
    row = struct.Struct(f"<{layout['width']}{COLUMN_TYPES[layout['type']]}")
    return [
        list(row.unpack_from(body, layout["offset"] + index * row.size)) for index in range(head["count"])
    ]


def positions(head, body):
    return [
        [a + b for a, b in zip(row, head["origin"], strict=True)] for row in column(head, body, "position")
    ]


def models_in(head, body):
    rows = [{"kind": "model", "position": each, "scale": [1, 1, 1]} for each in positions(head, body)]
    tables = {"mesh": "meshes", "skin": "skins", "range": "ranges", "name": "names", "lights": "light_sets"}
    for name in ("angles", "scale", *tables):
        if name in head["columns"]:
            for row, value in zip(rows, column(head, body, name), strict=True):
                row[name] = head[tables[name]][value[0]] if name in tables else value
    return [dict.fromkeys(tables) | row for row in rows]


def pieces_of(shape):
    """Cut a shape into single triangles or segments."""
    size = 3 if shape["kind"] == "triangles" else 2
    rows = [key for key in ("vertices", "normals", "uv") if key in shape]
    style = {key: value for key, value in shape.items() if key != "name"}
    return [
        style | {key: shape[key][first : first + size] for key in rows}
        for first in range(0, len(shape["vertices"]), size)
    ]


def content_of(head, body):
    """A chunk's models, triangles or segments, with the keys that `dump` gives them."""
    if head["kind"] == "models":
        return models_in(head, body)
    rows = {"vertices": positions(head, body)}
    if head["kind"] == "triangles":
        rows |= {"normals": column(head, body, "normal"), "uv": column(head, body, "uv")}
    content = []
    for batch in map(dict, head["batches"]):
        first, count = batch.pop("first"), batch.pop("count")
        own = {key: values[first : first + count] for key, values in rows.items()}
        content += pieces_of({"kind": head["kind"], **batch, **own})
    return content


def assert_same_items(found, expected, tolerance):
    """In any order."""
    left = list(found)
    for item in expected:
        wanted = near(item, tolerance)
        index = next(
            (i for i, each in enumerate(left) if each["kind"] == item["kind"] and each == wanted), None
        )
        assert index is not None, f"{item} is not among {[e for e in left if e['kind'] == item['kind']]}"
        del left[index]
    assert left == []


def assert_chunks_hold(chunks, nodes):
    expected = [each for node in nodes for each in ([node] if node["kind"] == "model" else pieces_of(node))]
    assert_same_items([each for chunk in chunks.values() for each in content_of(*chunk)], expected, 1e-3)


def wire(name, start="0 6 0", end="0 6 50", tail="", source="none"):
    fields = f"3300 4500 0.01 cu 3 0 {start} {end} 0 7.5 0 0 7.7 50 0.4 6 2 0.04 vis"
    return f"node -1 0 {name} traction {source} {fields} {tail} endtraction\n"
