"""The targets for Open Rails shapes, images, world files, terrain and track profiles, with their seeds."""

import numpy as np

from benchmarks.worlds.msts import objects
from benchmarks.worlds.msts.files import FORMS, ace_file, terrain_files, text_file, world_name
from fuzz.bundles import ROOT, MemoryFiles
from fuzz.delivery import deliver, refusal
from loaderd.assets.conversion import convert_image
from loaderd.formats.msts.catalogue import open_catalogue
from loaderd.formats.msts.scenery.ace import read_ace
from loaderd.scene.records import pack

TERRAIN = terrain_files(
    0, 0, np.arange(16).reshape(4, 4), patches=2, flags=[[0, 1], [0xC0, 0]], water=[1, 2, 3, 4]
)
DESCRIPTION, HEIGHTS = TERRAIN
WORLD = world_name(0, 0)
OBJECTS = [
    objects.static("a.s", (1, 2, 3), 0.5),
    objects.static("..\\b.s", (4, 5, 6), kind="TrackObj"),
    objects.dynamic_track((7, 8, 9), sections=[(10, 0), (-0.1, 200)]),
    objects.forest("a.ace", (1020, 0, 0), area=(50, 60), population=3),
    objects.transfer("a.ace", (0, 0, 0), 1, size=(20, 30)),
]
STF_PROFILE = """TrProfile ( LODMethod ( CompleteReplacement ) ChordSpan ( 2 )
PitchControl ( ChordDisplacement ) PitchControlScalar ( 0.03 ) LOD ( CutoffRadius ( 700 ) LODItem (
TexName ( a.ace ) ShaderName ( BlendATex ) AlphaTestMode ( 1 ) Polyline ( DeltaTexCoord ( 0 0.2 )
Vertex ( Position ( -1 0 ) Normal ( 0 1 0 ) TexCoord ( 0 0 ) )
Vertex ( Position ( 1 0 ) Normal ( 0 1 0 ) TexCoord ( 1 0 ) ) ) ) ) )"""
XML_PROFILE = b"""<?xml version="1.0" encoding="utf-8"?>
<TrProfile ChordSpan="1" PitchControl="ChordLength" PitchControlScalar="10"><LOD CutoffRadius="700">
<LODItem TexName="a.ace" LightModelName="OptSpecular25"><Polyline DeltaTexCoord="0 0.2">
<Vertex Position="-1 0 0" Normal="0 1 0" TexCoord="0 0"/>
<Vertex Position="1 0 0" Normal="0 1 0" TexCoord="1 0"/></Polyline></LODItem></LOD></TrProfile>"""
SOUND_TILE = {WORLD: objects.world_file(OBJECTS), **TERRAIN}


def shape(data):
    """The same bytes are also its `.sd` file."""
    files = MemoryFiles({"a.s": data, "a.sd": data})
    deliver(open_catalogue(files, files.entry, {}), files, str(files.entry))


def ace(data):
    with refusal():
        convert_image(read_ace(data), "quick", len(data))


def world(data):
    """A world file, alone and as one that overrides a sound one."""
    _route({WORLD: data})
    _route({WORLD.replace("/", "/OpenRails/"): data})


def terrain(data):
    """The same bytes are also its heights and its holes."""
    _route({DESCRIPTION: data, HEIGHTS: data, HEIGHTS.replace("_y", "_f"): data})


def profile(data):
    _route({f"TrackProfiles/TrProfile.{'xml' if data.startswith(b'<') else 'stf'}": data})


def seeds(target):
    match target.removeprefix("msts-"):
        case "shape":
            triangle = objects.roof((0, 0, 0), (1, 1, 1))[2:3]
            parts = [objects.Part(triangle, "a.ace", "BlendATex", 1, -9, 1), objects.Part(triangle, None)]
            matrices = ("MAIN", -1, objects.IDENTITY), ("ARM", 0, (0, 1, 0, 1, 0, 0, 0, 0, 1, 1, 2, 3))
            yield from _forms(lambda form: objects.shape_file({9: parts}, form, matrices=matrices))
            yield text_file("t1", "shape ( a.s ESD_SubObj ( ) )", "ascii")
        case "ace":
            pixels = np.arange(256).reshape(8, 8, 4)
            options = {}, {"mips": True}, {"mask": True}, {"mips": True, "dxt": True}
            yield from (ace_file(pixels, compressed=False, **each) for each in options)
            yield ace_file(pixels[..., :3])
        case "world":
            yield from _forms(lambda form: objects.world_file(OBJECTS, form))
        case "terrain":
            yield TERRAIN[DESCRIPTION]
        case "profile":
            yield from (text_file("p0", STF_PROFILE, "ascii"), XML_PROFILE)


def _forms(write):
    """Text in UTF-8 is easier to mutate into other text."""
    yield from map(write, FORMS)
    yield write("text").decode("utf-16").encode()


def _route(changes):
    files = MemoryFiles({f"ROUTES/a/{name}": data for name, data in (SOUND_TILE | changes).items()})
    catalogue = open_catalogue(files, ROOT / "ROUTES/a/a.trk", {})
    for tile in catalogue.tiles(files):
        placed, generated = catalogue.placed(files, tile), catalogue.generated(files, tile)
        pack([placed.diagnostics, generated.diagnostics, generated.pieces])
        assert all(each.line >= 1 for each in (*placed.diagnostics, *generated.diagnostics))
        for piece in generated.pieces:
            assert np.isfinite(piece.bounds).all(), f"{piece.mesh} has no bounds"
            deliver(catalogue, files, piece.mesh)


TARGETS = {f"msts-{target.__name__}": target for target in (shape, ace, world, terrain, profile)}
