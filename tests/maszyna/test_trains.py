import shutil

import msgspec
import pytest

from loaderd.cli.local import LocalEngines
from loaderd.formats.interface import Request
from loaderd.track import TrackGraph, Train
from loaderd.twins.store import Store
from tests.support import CORPUS, needs_corpus

FIZ = "dynamic/demo/van.fiz"
VAN = "Dimensions: L=10 H=4 W=2\nWheels: Ad=2 Bd=6\n"


def track(name="t", start=0, end=200, options="", kind="normal", width=1.435, look="unvis"):
    path = f"0 0 {start} 0 0 0 0 0 0 0 0 0 {end} 0 0"
    return f"node -1 0 {name} track {kind} 1 {width} 0.2 20 20 0 flat {look} {path} {options} endtrack\n"


def train(offset, *offsets, on="t", speed=0, driver="nobody", types=()):
    types = [*types, *["van"] * len(offsets)]
    vehicles = "".join(
        f"node -1 0 v{n} dynamic demo skin {types[n]} {own} {driver} 3 0 enddynamic\n"
        for n, own in enumerate(offsets)
    )
    return f"FirstInit\ntrainset none {on} {offset} {speed}\n{vehicles}endtrainset\n"


class Game:
    def __init__(self, folder):
        self.folder = folder / "game"
        self.loader = LocalEngines(Store(folder / "cache")).under(self.folder)

    def load(self, scenery=None, files=None, entry="scenery/main.scn", thorough=False):
        scenery = scenery or track() + train(50, 0)
        for name, content in {"scenery/main.scn": scenery, FIZ: VAN, **(files or {})}.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        scene = self.loader.load(Request(self.folder / entry, thorough=thorough))
        self.records = {id: msgspec.msgpack.decode(data) for id, data in scene.infrastructure.records.items()}
        self.vehicles = [record for record in self.records.values() if record["kind"] == "dynamic"]
        self.centres = [each["position"] and round(each["position"][2], 6) for each in self.vehicles]
        self.diagnostics = scene.diagnostics(visual=False)
        self.codes = [diagnostic.code for diagnostic in self.diagnostics]
        return self

    def assert_a_client_lays_the_same_train(self):
        laid = Train.from_records(TrackGraph.from_records(self.records.values()), self.vehicles)
        placed = [vehicle["matrix"] for vehicle in self.vehicles if vehicle["matrix"]]
        for pose, matrix in zip(laid.poses, placed, strict=True):
            first = 8 if pose.matrix[1] else 0  # Only a pose leans, which turns its first two axes.
            assert pose.matrix[first:] == pytest.approx(matrix[first:], abs=1e-6)


@pytest.fixture
def game(tmp_path):
    return Game(tmp_path)


def test_offsets_flips_and_bogies(game):
    sizes = {"a": (16, 8.5), "b": (24, 17), "c": (14, 8)}
    files = {
        f"dynamic/demo/{name}.fiz": "Dimensions: L={}\nWheels: Bd={}".format(*size)
        for name, size in sizes.items()
    }
    game.load(track("back", -100, 0) + track() + train(50, 0, -1, 2, types="abc"), files)
    bogies = [
        [(each[end]["track"], each[end]["distance"]) for end in ("front_bogie", "rear_bogie")]
        for each in game.vehicles
    ]
    assert bogies == [
        [("track:t", 46.25), ("track:t", 37.75)],
        [("track:t", 13.5), ("track:t", 30.5)],
        [("track:t", 5), ("track:back", 97)],
    ]
    (trainset,) = (record for record in game.records.values() if record["kind"] == "trainset")
    assert trainset["front"] == {"track": "track:t", "path": 0, "distance": 50, "direction": 1}
    assert trainset["rear"] == {"track": "track:back", "path": 0, "distance": 94, "direction": 1}
    assert game.vehicles[0]["matrix"] == pytest.approx([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0.18, 42, 1])
    game.assert_a_client_lays_the_same_train()


@pytest.mark.parametrize(
    ("options", "event", "offset", "speed", "centre"),
    [
        ("event0 e", "e", 2, 0, 3),
        ("", "t:event0", 2, 0, 3),
        ("event1 e", "e", 2, 0, -3),
        ("event0 e", "e", 2, 5, -3),
        ("event0 e", "e", -2, 0, -7),
        ("event0 e", "e", 9, 0, 4),
    ],
)
def test_a_standing_train_is_moved_onto_a_track_with_an_event0(game, options, event, offset, speed, centre):
    scenery = track("back", -100, 0) + track(options=options) + f"event {event} multiple 0 none endevent\n"
    assert game.load(scenery + train(offset, 0, speed=speed)).centres == [centre]


def test_a_switch_that_a_train_forces_is_sent_as_it_then_lies(game):
    paths = "0 0 0 0 0 0 0 0 0 0 -9 0 30 0 0   0 0 0 0 0 0 0 0 0 0 0 0 30 0 0"
    switch = f"node -1 0 s track switch 1 1.435 0.2 20 20 0 flat unvis {paths} endtrack\n"
    scenery = track("toe", -100, 0) + switch + track(start=30)
    assert game.load(scenery + train(5, 0, 0, 0, 0, 0)).records["track:s"]["state"] == 1
    assert game.centres == [30, 20, 10, 0, -10]
    game.assert_a_client_lays_the_same_train()
    assert game.load(scenery + train(50, 0)).records["track:s"]["state"] == 0


@pytest.mark.parametrize(
    ("arguments", "centres", "code"),
    [
        ((19, 0, 0), [14, 4], "train-overhangs"),
        ((201, 0, 0), [196, 186], "train-overhangs"),
        ((15, 0, 0), [10, None], "vehicle-off-track"),
        ((205, 0, 0), [None, 190], "vehicle-off-track"),
        ((50, 0, 500, 0), [45, None, 25], "vehicle-off-track"),
        ((50, 0, 1e30, 0), [45, None, 25], "vehicle-off-track"),
    ],
)
def test_vehicles_that_run_off_the_track_are_reported(game, arguments, centres, code):
    game.load(track() + train(*arguments))
    assert (game.centres, game.codes) == (centres, [code])
    assert all(vehicle["length"] == 10 for vehicle in game.vehicles)
    game.assert_a_client_lays_the_same_train()


@pytest.mark.parametrize(
    ("scenery", "code", "message"),
    [
        (track("yard1") + train(50, 0, on="yard2"), "missing-track", "'yard2'; did you mean 'yard1'"),
        (train(50, 0) + track(), "missing-track", "defined only after"),
        (track() + train(50, 0, types=["ghost"]), "missing-fiz", "dynamic/demo/ghost.fiz"),
        (track() + train(50, 0, types=["../../../x"]), "missing-fiz", "outside"),
    ],
)
def test_a_vehicle_without_its_track_or_file_is_unplaced(game, scenery, code, message):
    assert game.load(scenery).centres == [None]
    assert message in game.diagnostics[game.codes.index(code)].message


@pytest.mark.parametrize(
    ("width", "speed", "offset", "position"),
    [
        (3, 30, 50, (0, 0, 45)),
        (6, 0.1, 50, (-1.5, 0, 45)),
        (10, -30, 50, (-1.75, 0, 45)),
        (6, 0, 50, (-2.95, 0, 45)),
        (3, 0, -20, (0, 0, 15)),
    ],
)
@pytest.mark.parametrize("driver", ["headdriver", "nobody"])
def test_a_road_vehicle_keeps_right_and_stays_on_its_road(game, width, speed, driver, offset, position):
    road = track(kind="road", width=width, look="vis a 4 b 0.2 1 0.5")
    game.load(road + train(offset, 0, speed=speed, driver=driver), {FIZ: "Param. Category=road\n" + VAN})
    assert game.vehicles[0]["position"] == pytest.approx(position)
    game.assert_a_client_lays_the_same_train()


def test_a_later_param_line_takes_the_category_back(game):
    fiz = "Param. Category=road\nParam. M=1000\n" + VAN
    assert game.load(track(kind="road", width=6) + train(50, 0), {FIZ: fiz}).vehicles[0]["shift"] == 0


@pytest.mark.parametrize(
    ("lines", "couplings"),
    [
        ("BuffCoupl. AllowedFlag=103", [3, 3, 0]),
        ("BuffCoupl. AllowedFlag=-103", [131, 131, 0]),
        ("BuffCoupl2. AllowedFlag=131", [131, 3, 0]),
        ("BuffCoupl1. AllowedFlag=-3", [3, 131, 0]),
        ("BuffCoupl2. AllowedFlag=-3\nBuffCoupl. CType=Screw", [3, 3, 0]),
    ],
)
def test_a_coupler_may_make_its_coupling_permanent(game, lines, couplings):
    game.load(track() + train(50, 0, -1, 2), {FIZ: VAN + lines})
    assert [each["coupling"] for each in game.vehicles] == couplings


@pytest.mark.parametrize(
    ("text", "length", "spacing", "codes"),
    [
        (VAN + "  Dimensions: H=1 L=12\nWheels: Ad=7", 12, 7, []),
        (VAN + "Wheels: Bd=50", 10, 9.8, []),
        ("Dimensions: CL=5 L=9// L=3", 9, 0.2, []),
        (VAN + "# Dimensions: L=5\n/*\nDimensions: L=6 */", 10, 6, []),
        (VAN.replace("\n", "\r"), 10, 6, []),
        (VAN.encode("utf-8-sig"), 10, 6, []),
        ((VAN + "// długość").encode("cp1250"), 10, 6, []),
        (VAN + "Dimensions: L=5 # short", 10, 6, ["fiz-ignored-value"]),
        (VAN + "Wheels:\tBd=3", 10, 6, ["fiz-ignored-value"]),
        (VAN + "Dimensions: L=12,5", 12, 6, ["fiz-bad-value"]),
        ("dimensions: L=5", None, None, ["fiz-ignored-value", "fiz-no-length"]),
        ("Dimensions: L=1e999", None, None, ["fiz-bad-value", "fiz-no-length"]),
        ("", None, None, ["fiz-no-length"]),
        (VAN.encode("utf-16"), None, None, ["bad-fiz"]),
        ("include gone.inc end\n" + VAN, 10, 6, ["fiz-bad-include"]),
        ("include size.inc 5 3\nWheels: Ad=4", 5, 4, []),
        ("include\nsize.inc 5\n" + VAN, 10, 6, ["fiz-bad-include"]),
        (VAN + " include size.inc 5 3 end", 10, 6, ["fiz-ignored-value"]),
        ("Dimensions: L=  12", 12, 0.2, []),
        ("include van.fiz end", None, None, ["bad-fiz"]),
        ("include\nsize.inc // long\n12.5;7\nend", 12.5, 7, []),
        ("include size.inc 12.5 7", 12.5, 7, []),
        ("include size.inc 12.5 end", 12.5, 0.2, ["fiz-bad-value"]),
    ],
)
def test_fiz(game, text, length, spacing, codes):
    includes = {
        "dynamic/demo/size.inc": "Dimensions: L=(p1)\ninclude parts/wheels.inc end",
        "dynamic/demo/parts/wheels.inc": "include axles.inc end",
        "dynamic/demo/axles.inc": "Wheels: Bd=(p2)",
    }
    (vehicle,) = game.load(files={FIZ: text, **includes}).vehicles
    assert (vehicle["length"], vehicle["bogie_spacing"], game.codes) == (length, spacing, codes)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("include {}.inc end\n" * 9, "1,000 includes"),
        ("include {}.inc " + "(p1)" * 99 + " end", "characters"),
    ],
)
def test_includes_may_not_expand_without_bound(game, line, message):
    files = {f"dynamic/demo/{n}.inc": line.replace("{}", str(n + 1)) for n in range(9)}
    game.load(files={FIZ: "include 0.inc x end", "dynamic/demo/9.inc": VAN, **files})
    assert game.codes == ["bad-fiz"]
    assert message in game.diagnostics[0].message


def test_only_a_check_warns_of_letter_case(game):
    files = {"dynamic/demo/Big.fiz": "include VAN.fiz end"}
    assert game.load(track() + train(50, 0, types=["big"]), files).codes == []
    assert game.load(track() + train(50, 0, types=["big"]), thorough=True).codes == ["path-case"] * 2


def test_the_next_load_sees_an_edit_of_an_included_file(game):
    for length, centre in ((10, 45), (20, 40)):
        files = {FIZ: "include size.inc end", "dynamic/demo/size.inc": f"Dimensions: L={length}"}
        assert game.load(files=files).centres == [centre]


@needs_corpus
def test_the_real_ep07_is_placed(game):
    shutil.copytree(CORPUS / "maszyna/dynamic", game.folder / "dynamic")
    (vehicle,) = game.load((CORPUS / "maszyna/scenery/ep07.scn").read_bytes()).vehicles
    assert (vehicle["length"], vehicle["bogie_spacing"]) == (16.315, 8.55)
    game.assert_a_client_lays_the_same_train()
