"""What each target starts from: the project's own cases and examples, and the words in its readers."""

import re
import tempfile
import tomllib
from pathlib import Path

from fuzz import images, maszyna_assets, msts_assets
from fuzz.bundles import PAYLOAD, bundle
from fuzz.targets import real_twin
from loaderd.formats import codec_of
from loaderd.protocol import frame
from loaderd.scene.errors import LoadError

REPOSITORY = Path(__file__).parents[1]
KEPT = REPOSITORY / "tests/fuzz/inputs"
EXCERPT_LINES = 40
FRAME = b"Frame\nnodes\n" + b"".join(b"%d,%d,%d,%d\n" % (n, n & 1, n >> 1 & 1, n >> 2) for n in range(8))
REQUESTS = [
    {"type": "hello", "protocol": 1},
    {"type": "load", "path": "a.scn", "seed": 1, "position": [1.0, 2, 3], "follow": True},
    {"type": "load", "path": "/a.truck", "passes": ["visual"], "options": {"module": "b", "c": 1.5}},
    {"type": "load", "path": "a.trk", "radius": 1500.5, "generated": True},
    {"type": "assets", "load": 1, "wanted": [["mesh", "a.s"], ["skin", "a.s", "b"]], "have": ["0f"]},
    {"type": "focus", "load": 1, "position": [0.5, 0, 0]},
    {"type": "cancel", "load": 1},
    {"type": "locate", "load": 1, "generation": 0, "record": "track:a"},
    {"type": "locate", "load": 1, "chunk": "a", "index": 2},
    {"type": "bake", "path": "."},
    {"type": "status"},
]


def seeds(target):
    yield from (path.read_bytes() for path in sorted(KEPT.glob(f"{target}/*")))
    match target:
        case "maszyna" | "msts":
            yield from map(bundle, _scenes(target))
        case "maszyna-edit":
            yield from map(bundle, _scenes("maszyna"))
        case "truck":
            yield from (data for files in _scenes("truck") for data in files.values())
        case "maszyna-twin":
            yield from map(_compiled, _scenes("maszyna"))
        case "maszyna-e3d" | "maszyna-t3d" | "maszyna-looks":
            yield from maszyna_assets.seeds(target)
        case _ if target in msts_assets.TARGETS:
            yield from msts_assets.seeds(target)
        case "twin":
            yield from map(_compiled, [*_scenes("msts"), *_scenes("truck")])
            with tempfile.TemporaryDirectory() as folder:
                yield real_twin(Path(folder).resolve())[1]
        case "image":
            yield from images.seeds()
        case "frames":
            yield from (frame({"id": id, **request}) for id, request in enumerate(REQUESTS))


def words(target):
    """Return the words that the target's reader spells out, which include all of its keywords."""
    package = REPOSITORY / "loaderd/formats" / target.partition("-")[0]
    text = b"".join(path.read_bytes() for path in sorted(package.rglob("*.py*")) if path.suffix != ".pyc")
    return sorted(set(re.findall(rb'"([\w.\[\]]{2,32})"', text)))


def _scenes(format):
    for path in sorted(REPOSITORY.glob(f"tests/cases/{format}*.toml")):
        for case in tomllib.loads(path.read_text("utf-8"))["case"]:
            encodings = case.get("encoding", {})
            yield {name: text.encode(encodings.get(name, "utf-8")) for name, text in case["files"].items()}
    if format == "maszyna":
        sources = (path for path in sorted(REPOSITORY.glob("examples/scenery/**/*")) if codec_of(str(path)))
        yield from ({"scenery/main.scn": excerpt} for path in sources for excerpt in _excerpts(path))
    elif format == "truck":
        for path in sorted(
            [*REPOSITORY.glob("examples/**/*.truck"), *REPOSITORY.glob("tests/truck/*.truck")]
        ):
            sections = re.split(rb"(?m)^(?=[a-z_0-9]+$)", path.read_bytes())
            yield from ({path.name: FRAME + b"".join(sections[at : at + 2])} for at in range(len(sections)))


def _excerpts(path):
    """Small inputs run faster, and the start of a long file shows what the rest is like."""
    lines = path.read_bytes().splitlines(keepends=True)[: 10 * EXCERPT_LINES]
    return (b"".join(lines[at : at + EXCERPT_LINES]) for at in range(0, len(lines), EXCERPT_LINES))


def _compiled(files):
    payloads = {}
    for name, data in files.items():
        try:
            codec = codec_of(f"/{name}")
            payloads[name + PAYLOAD if codec else name] = codec.compile(data) if codec else data
        except LoadError:
            payloads[name] = data
    return bundle(payloads)
