"""The targets for MaSzyna's models, materials, vehicles' looks and generated track, with their seeds."""

import tomllib
from pathlib import Path

from fuzz.bundles import MemoryFiles, bundle, unbundle
from fuzz.delivery import deliver, refusal
from loaderd.formats.interface import Request
from loaderd.formats.maszyna.catalogue import open_catalogue
from loaderd.formats.maszyna.link import link

REPOSITORY = Path(__file__).parents[1]
EXAMPLES = REPOSITORY / "examples"
LARGEST_SEED = 12_000

LIGHT = b"""Parent: none Type: FreeSpotLight Name: Light_On00 Anim: billboard Diffuse: 0 255 0 SelfIllum: 0.5
NearAttenStart: 0 NearAttenEnd: 40 UseNearAtten: false FarAttenDecayType: 1 FarDecayRadius: 80
FalloffAngle: 90 HotspotAngle: 0.9 HotspotPower: 50 MaxDistance: 900 MinDistance: 0
Transform: 1 0 0 0 0 1 0 0 0 0 1 0 1 2 3 1
include part.inc -2 end"""
PART = b"""Parent: light_on00 Type: Mesh Name: a Anim: false Ambient: 0 0 0 Diffuse: 1 2 3 Specular: 0 0 0
SelfIllum: true Wire: false WireSize: 1 Opacity: 0 Map: (p1) MaxDistance: 0 MinDistance: 0
Transform: 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 UserData: false NumIndices: 3 0 0 0
NumVerts: 1 1 2 3 0 0 1 0 0 1 0 0 1"""
SCENERY = b"""node -1 0 a track normal 9 1.435 0.2 20 20 0 flat vis m 4 m 0.2 0.5 1.1
0 0 0 2 0 0 3 0 0 -3 1 0 9 0 50 railprofile p endtrack
node -1 0 b track cross 9 6 0.2 20 20 0 flat vis m 4 m -0.2 0.5 1.1
0 0 -9 0 0 0 6 0 0 -6 0 0 9 0 0  -9 0 0 0 6 0 0 -6 0 0 9 0 0 0 0 endtrack
node -1 0 c traction p 3000 1 0.1 cu 3 0 0 5 0 0 5 40 0 7 0 0 7 40 1 10 4 0.1 vis endtraction
node -1 0 d dynamic x m|m v a 0 nobody 0 0 enddynamic"""
COMPANIONS = {
    "textures/m.mat": b"texture1: [ a:st b ] size: 2 3 param1: 1\nsummer: { opacity: 0.5 rain: { a: 1 } }",
    "dynamic/x/v.mmd": b"include c.inc (p2) end",
    "dynamic/x/c.inc": b"models: (p1).t3d# lowpolyinterior: b attachments: { [ c d ] } endmodels",
    "models/tory/railprofile_p.txt": b"{ 0.1, -0.2, 0, 1, 0 } 0 0 0 1 1  0.1 -0.2 0 1 0  0 0 0 1 1",
}


def e3d(data):
    _model({"models/a.e3d": data})


def t3d(data):
    """A model's text, or a bundle of it and its includes."""
    _model({"models/a.t3d": b"include a.inc end", **files} if (files := unbundle(data)) else {"a.t3d": data})


def looks(data):
    """A bundle with a scenery: its vehicles' models, its generated meshes, and the materials of both."""
    files = MemoryFiles(unbundle(data))
    if files.entry.suffix != ".scn":
        return
    with refusal():
        records = link(files, Request(files.entry)).infrastructure.records
        catalogue = open_catalogue(files, files.entry, records)
        for tile in catalogue.tiles(files):
            for piece in catalogue.generated(files, tile).pieces:
                deliver(catalogue, files, piece.mesh)
        for id in (id for id in records if id.startswith("dynamic")):
            with refusal():
                for look in catalogue.vehicle(files, id):
                    deliver(catalogue, files, look.mesh, look.skin)


def seeds(target):
    if target == "maszyna-looks":
        yield bundle({"scenery/main.scn": SCENERY, **COMPANIONS})
        yield from (bundle({"scenery/main.scn": text, **COMPANIONS}) for text in _sceneries_with_track())
        return
    models = sorted(EXAMPLES.rglob(f"*.{target.removeprefix('maszyna-')}"))
    yield from (path.read_bytes() for path in models if path.stat().st_size < LARGEST_SEED)
    if target == "maszyna-t3d":
        yield bundle({"a.inc": LIGHT, "part.inc": PART})


def _sceneries_with_track():
    yield b"".join((EXAMPLES / "scenery/brzezina/tracks.scm").read_bytes().splitlines(keepends=True)[:16])
    cases = tomllib.loads((REPOSITORY / "tests/cases/maszyna.toml").read_text("utf-8"))["case"]
    yield from (text.encode() for case in cases for text in case["files"].values() if " vis " in text)


def _model(contents):
    files = MemoryFiles(contents)
    deliver(open_catalogue(files, files.entry, {}), files, str(files.entry), "a")


TARGETS = {"maszyna-e3d": e3d, "maszyna-t3d": t3d, "maszyna-looks": looks}
