"""Writes small installations, and loads them in this process."""

import os

import msgspec
import pytest

from loaderd.cli.local import LocalEngines, entry_and_root
from loaderd.formats.interface import Request
from loaderd.twins.store import Store
from tests import support

CORPUS = support.CORPUS / "msts"
HEADER = "SIMISA@@@@@@@@@@JINX0T0t______\n"

TDB, TRK, PAT = "ROUTES/Vale/vale.tdb", "ROUTES/Vale/vale.trk", "ROUTES/Vale/PATHS/out.pat"
SRV, ACT = "ROUTES/Vale/SERVICES/local.srv", "ROUTES/Vale/ACTIVITIES/morning.act"
CON, VAN, SECTIONS = "TRAINS/CONSISTS/goods.con", "TRAINS/TRAINSET/demo/van.wag", "GLOBAL/tsection.dat"


def vector(index, section, x, z, pins, heading=0, items=""):
    laid = f"{section} 1 0 0 {index} 0 1 00 0 0 {x} 0 {z} 0 {heading} 0"
    return f"TrackNode ( {index} TrVectorNode ( TrVectorSections ( 1 {laid} ) {items} ) {pin_list(pins)} )\n"


def point(index, kind, x, z, pins):
    return f"TrackNode ( {index} {kind} UiD ( 0 0 {index} 0 0 0 {x} 0 {z} 0 0 0 ) {pin_list(pins)} )\n"


def pin_list(pins):
    return f"TrPins ( 1 {len(pins) - 1} " + " ".join(f"TrPin ( {link} {way} )" for link, way in pins) + " )"


def path(*points):
    """Each point is x, z and its kind, perhaps followed by its node's flags."""
    following = [*range(1, len(points)), 4294967295]
    flags = [(*rest, 0)[0] for _, _, _, *rest in points]
    nodes = [f"TrPathNode ( {flags[n]} {following[n]} 4294967295 {n} )" for n in range(len(points))]
    pdps = [f"TrackPDP ( 0 0 {x} 0 {z} {kind} 0 )" for x, z, kind, *_ in points]
    return "\n".join(["TrackPDPs (", *pdps, ")", f"TrackPath ( TrPathNodes ( {len(nodes)}", *nodes, ") )"])


def consist(*cars):
    return (
        "Train ( TrainCfg ( goods\n"
        + "".join(f"Wagon ( WagonData ( {car} demo ) )\n" for car in cars)
        + ") )"
    )


# Node 2 runs north for 200 m to junction 3. Exit 0 goes straight on (4), and exit 1 bends right (6).
VALE = {
    TRK: "Tr_RouteFile ( RouteID ( vale ) Name ( Vale ) FileName ( vale ) RouteStart ( 1 2 3 4 ) )",
    TDB: "TrackDB ( TrackNodes ( 7\n"
    + point(1, "TrEndNode ( 0 )", 0, 0, [(2, 1)])
    + vector(2, 1, 0, 0, [(1, 1), (3, 1)])
    + point(3, "TrJunctionNode ( 0 5 0 )", 0, 200, [(2, 0), (4, 1), (6, 1)])
    + vector(4, 1, 0, 200, [(3, 0), (5, 1)])
    + point(5, "TrEndNode ( 0 )", 0, 400, [(4, 0)])
    + vector(6, 2, 0, 200, [(3, 0), (7, 1)])
    + point(7, "TrEndNode ( 0 )", 26.794919, 300, [(6, 0)])
    + ") )",
    SECTIONS: "TrackSections ( 10\nTrackSection ( 1 SectionSize ( 1.5 200 ) )\n"
    "TrackSection ( 2 SectionSize ( 1.5 0 ) SectionCurve ( 200 30 ) )\n)\n"
    "TrackShapes ( 10 TrackShape ( 5 ) )",
    ACT: "Tr_Activity ( Tr_Activity_File (\n"
    "Player_Service_Definition ( local Player_Traffic_Definition ( 60 ) ) ) )",
    SRV: "Service_Definition (\nTrain_Config ( goods )\nPathID ( out ) )",
    PAT: path((0, 30, 1), (0, 150, 1)),
    CON: consist("van", "van"),
    VAN: "Wagon ( van Size ( 3m 4m 10m ) )",
}


class Loaded:
    def __init__(self, scene):
        self.scene = scene
        self.records = {id: msgspec.msgpack.decode(data) for id, data in scene.infrastructure.records.items()}
        self.diagnostics = scene.diagnostics(visual=True)

    def of_kind(self, kind):
        return [record for record in self.records.values() if record["kind"] == kind]

    @property
    def codes(self):
        return [diagnostic.code for diagnostic in self.diagnostics]

    @property
    def centres(self):
        """How far north each vehicle stands, front first."""
        return [car["position"] and round(-car["position"][2], 3) for car in self.of_kind("dynamic")]

    def only(self, code):
        assert self.codes == [code]
        return self.diagnostics[0]


class Installation:
    def __init__(self, folder, cache):
        self.folder = folder
        self._engines = LocalEngines(Store(cache))

    def write(self, files):
        """Text gets a header, bytes stay as they are, and None deletes."""
        for name, content in files.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content if isinstance(content, bytes) else (HEADER + content).encode())

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        self.write({name: text.replace(old, new, 1).encode()})

    def load(self, name=SRV, files=None, thorough=False, assets=False):
        self.write(files or {})
        entry, root = entry_and_root(self.folder / name)
        return Loaded(self._engines.under(root).load(Request(entry, thorough=thorough, assets=assets)))


def real_installation(cache):
    if not CORPUS.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"no real routes in {CORPUS}")
    return Installation(CORPUS, cache)
