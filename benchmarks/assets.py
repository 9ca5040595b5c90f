"""Open Rails routes with every mesh and image: six real tiles, and a circle of a large generated route.

Each load has a new daemon, and is timed from the request until the client has the last byte of the last
asset. A cold load has an empty cache folder, and a warm one has what the cold one left there. A hot one is
the exception: it follows a warm one in the same daemon.
"""

import json
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.harness import usage
from benchmarks.harness.daemon import Daemon, serving
from benchmarks.harness.figures import Figure, Samples, medians
from benchmarks.harness.outcomes import expect
from benchmarks.harness.settings import Settings
from benchmarks.worlds.msts import large

REAL_ROUTE = "msts/ROUTES/stjlc/stjlc.trk"
SIX_TILES = {"position": [2048 * -10935.5, 0, 2048 * -14558], "radius": 1500}
SHAPES, SHAPE_FILES, TRIANGLES = 399, 232, 181_532
COLD_TARGET, WARM_TARGET, MEMORY_TARGET, READING_TARGET = 3.0, 0.5, 400, 50

RADIUS, TILES_WITHIN_RADIUS = 2000, 9
SHORT_ROWS = 5
TERRAIN_MESHES = 4  # to a tile
GROWTH_TARGET = 1.5  # for a route ten times as long


@dataclass
class Delivery:
    seconds: dict[str, float] = field(default_factory=dict)  # until the last frame of each type
    placed: Counter[str] = field(default_factory=Counter)  # how often each mesh's file is
    generated: Counter[str] = field(default_factory=Counter)  # meshes by kind
    starts: dict[str, bytes] = field(default_factory=dict)  # the first frame of each mesh
    images: list[str] = field(default_factory=list)
    size: int = 0
    memory: float = 0.0  # in MB: the sum of the peaks of the daemon and its workers

    def take(self, head: dict[str, Any], body: bytes) -> None:
        if head["type"] == "chunk" and "generated" in head:
            self.generated[head["generated"]] += 1
        elif head["type"] == "chunk":
            indexes = memoryview(body)[head["columns"]["mesh"]["offset"] :][: 2 * head["count"]].cast("H")
            self.placed.update(head["meshes"][index] for index in indexes)
        elif head["type"] == "asset":
            self.size += len(body)
            if head["offset"] == 0 and not head["stand_in"]:
                if head["kind"] == "mesh":
                    self.starts[head["name"]] = body[: 20 + int.from_bytes(body[12:16], "little")]
                elif head["kind"] == "image":
                    self.images.append(head["name"])

    def triangles_of(self, mesh: str) -> int:
        """Count those of its finest level."""
        gltf = json.loads(self.starts[mesh][20:])
        meshes = (gltf["meshes"][gltf["nodes"][node]["mesh"]] for node in gltf["scenes"][0].get("nodes", ()))
        indices = (primitive["indices"] for each in meshes for primitive in each["primitives"])
        return sum(gltf["accessors"][index]["count"] for index in indices) // 3


def deliver(daemon: Daemon, entry: Path, assets: dict[str, Any] | None, **load: Any) -> Delivery:
    """`assets` are the fields of the request for them, or None for a load without any."""
    got, last = Delivery(), "complete" if assets is None else "delivered"
    with daemon.connect() as connection:
        since = time.perf_counter()
        connection.send("load", id=100, path=str(entry), **load)
        if assets is not None:
            connection.send("assets", load=100, **assets)
        while last not in got.seconds:
            head, body = connection.receive()
            got.take(head, body)
            got.seconds[head["type"]] = time.perf_counter() - since
    got.memory = usage.peak_memory(daemon.process.pid) / 1e6
    return got


def deliveries(
    settings: Settings, root: Path, entry: Path, assets: dict[str, Any] | None, **load: Any
) -> Generator[tuple[str, Delivery]]:
    with tempfile.TemporaryDirectory() as cache:
        for states in (["cold"], ["warm", "hot"]):
            with serving(settings.loaderd, root, "--no-watch", "--workers=2", "--cache-dir", cache) as daemon:
                for state in states:
                    yield state, deliver(daemon, entry, assets, **load)


def cold_delivery(
    settings: Settings, root: Path, entry: Path, assets: dict[str, Any] | None, **load: Any
) -> Delivery:
    with closing(deliveries(settings, root, entry, assets, **load)) as each:
        return next(each)[1]


def unpacked(path: Path) -> bytes:
    data = path.read_bytes()
    return zlib.decompressobj(-15).decompress(data[18:]) if data.startswith(b"SIMISA@F") else data


def seconds_to_unpack(files: list[Path]) -> float:
    """The baseline: what any reader of these files must do first, in one thread."""
    since = time.perf_counter()
    for path in files:
        unpacked(path)
    return time.perf_counter() - since


def shape_reading_speed(shapes: list[Path]) -> float:
    """Return the unpacked MB a second, from a file's bytes to a mesh."""
    from loaderd.formats.msts.scenery.shapes import read_shape

    contents, since = [path.read_bytes() for path in shapes], time.perf_counter()
    for data in contents:
        read_shape(data)
    seconds = time.perf_counter() - since
    return sum(len(unpacked(path)) for path in shapes) / 1e6 / seconds


def real_samples(settings: Settings, entry: Path) -> Samples:
    root = entry.parents[2]
    yield "playable without assets", cold_delivery(settings, root, entry, None).seconds["playable"]
    for form, blocks in (("DDS", True), ("PNG", False)):
        for state, got in deliveries(settings, root, entry, {"blocks": blocks}, generated=True, **SIX_TILES):
            expect("placed shapes", got.placed.total(), SHAPES)
            expect("shape files", len(got.placed), SHAPE_FILES)
            expect("terrain meshes", got.generated["terrain"], 6 * TERRAIN_MESHES)
            expect("triangles", sum(got.triangles_of(name) * n for name, n in got.placed.items()), TRIANGLES)
            yield f"{state}, {form}", got.seconds["delivered"]
            yield f"memory, {state}, {form}", got.memory
            yield f"size, {form}", got.size / 1e6
            if state == "cold":
                yield "playable with assets", got.seconds["playable"]
    shapes = [root / name for name in got.placed]
    yield "baseline", seconds_to_unpack([*shapes, *(root / name for name in got.images)])
    yield "reading", shape_reading_speed(shapes)


def real(settings: Settings) -> Iterator[Figure]:
    entry = settings.real_file(REAL_ROUTE)
    found = medians(sample for _ in range(settings.runs) for sample in real_samples(settings, entry))
    yield Figure("baseline: unpack the same files", found["baseline"], "s", note="zlib, one thread")
    for form in ("DDS", "PNG"):
        sent = f"{found[f'size, {form}']:.0f} MB sent"
        yield Figure(f"cold, {form}", found[f"cold, {form}"], "s", at_most=COLD_TARGET, note=sent)
        for state in ("warm", "hot"):
            yield Figure(f"{state}, {form}", found[f"{state}, {form}"], "s", at_most=WARM_TARGET)
    memory = max(value for name, value in found.items() if name.startswith("memory"))
    yield Figure("memory, with the workers", memory, "MB", at_most=MEMORY_TARGET)
    yield Figure("reading shapes", found["reading"], "MB/s", at_least=READING_TARGET)
    for name in ("playable without assets", "playable with assets"):
        yield Figure(f"cold, {name}", found[name], "s")


def circle_samples(settings: Settings, roots: dict[str, Path]) -> Samples:
    for size, root in roots.items():
        load = {"radius": RADIUS, "generated": True}
        for state, got in deliveries(settings, root, root / large.ENTRY, {"blocks": True}, **load):
            expect("terrain meshes", got.generated["terrain"], TILES_WITHIN_RADIUS * TERRAIN_MESHES)
            houses = sum(count for name, count in got.placed.items() if "house" in name)
            expect("placed shapes", houses, TILES_WITHIN_RADIUS * large.SHAPES_A_TILE)
            yield f"{size}, {state}", got.seconds["delivered"]
            yield f"{size}, memory, {state}", got.memory


def circle(settings: Settings) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        roots = {"short": Path(folder, "short"), "long": Path(folder, "long")}
        large.write_route(roots["short"], SHORT_ROWS)
        totals = large.write_route(long := roots["long"], settings.scaled(large.ROWS, SHORT_ROWS))
        found = medians(sample for _ in range(settings.runs) for sample in circle_samples(settings, roots))
        whole = cold_delivery(settings, long, long / large.ENTRY, {"blocks": True}, generated=True)
    expect("terrain meshes", whole.generated["terrain"], totals.tiles * TERRAIN_MESHES)
    note = f"{totals.tiles} tiles, {totals.shapes:,} shapes, {totals.trees:,} trees"
    yield Figure("baseline: the whole route, cold", whole.seconds["delivered"], "s", note=note)
    yield Figure("baseline: its memory", whole.memory, "MB", note=f"{whole.size / 1e6:,.0f} MB sent")
    for name, unit in (("cold", "s"), ("warm", "s"), ("memory, cold", "MB")):
        yield Figure(f"{RADIUS} m of it, {name}", found[f"long, {name}"], unit)
        ratio = found[f"long, {name}"] / found[f"short, {name}"]
        yield Figure(
            f"  against a route of {SHORT_ROWS * large.COLUMNS} tiles", ratio, "x", at_most=GROWTH_TARGET
        )
