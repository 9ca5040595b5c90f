import math

import pytest

from loaderd.formats.msts import tsection
from loaderd.scene.errors import LoadError
from loaderd.track import TrackGraph, Traveller
from tests.msts.installation import ACT, HEADER, PAT, SECTIONS, SRV, TDB, TRK, VALE, path, point, vector

ITEMS = """TrItemTable ( 9
PlatformItem ( TrItemId ( 0 ) TrItemSData ( 20 00000002 ) TrItemRData ( 1 2 3 4 5 )
  PlatformTrItemData ( ffff0000 1 )
  PlatformName ( P1 ) Station ( "Elm (low\n\n" )
  PlatformMinWaitingTime ( 180 ) PlatformNumPassengersWaiting ( 7 ) )
SidingItem ( TrItemId ( 1 ) TrItemSData ( 50 00000010 ) SidingTrItemData ( 00000000 0 ) SidingName ( Coal ) )
SignalItem ( TrItemId ( 2 ) TrSignalType ( 00000210 1 2.5 _Home ) TrSignalDirs ( 1 TrSignalDir ( 3 1 1 0 ) ) )
SpeedPostItem ( TrItemId ( 3 ) SpeedpostTrItemData ( 130 72 0.5 ) )
SpeedPostItem ( TrItemId ( 4 ) SpeedpostTrItemData ( 305 50 5 0.5 ) )
SpeedPostItem ( TrItemId ( 5 ) SpeedpostTrItemData ( 387 0.5 ) )
SpeedPostItem ( TrItemId ( 6 ) SpeedpostTrItemData ( 128 12.7 0.5 ) )
EmptyItem ( TrItemId ( 7 ) )
HazzardItem ( TrItemId ( 8 ) )
)"""


def test_a_route_alone_gives_its_track(vale):
    loaded = vale.load(TRK)
    assert list(loaded.records) == ["route:vale", "track:2", "junction:3", "track:4", "track:6"]
    assert loaded.records["route:vale"]["start"] == [2051, 0, -4100]
    assert loaded.records["track:6"]["paths"][0]["end"] == pytest.approx([26.794919, 0, -300])
    assert loaded.records["track:6"]["paths"][0]["start_joins"] == {
        "track": "junction:3",
        "path": 1,
        "end": "end",
    }
    assert loaded.scene.linked.locate_record("junction:3").line == 5
    assert loaded.codes == []


def test_items(vale):
    vale.edit(TDB, "0 0 0 )  )", "0 0 0 ) TrItemRefs ( 3 TrItemRef ( 0 ) TrItemRef ( 1 ) TrItemRef ( 7 ) ) )")
    vale.edit(TDB, "TrackNodes", f"{ITEMS} TrackNodes")
    loaded = vale.load(TRK)
    expected = {
        "platform#0": {"name": "P1", "station": "Elm (low\n\n", "other_end": "platform#1", "track": "track:2"}
        | {"position": [8193, 2, -10243], "min_waiting_time": 180, "passengers": 7},
        "siding#1": {"name": "Coal", "distance": 50, "flags": 16, "position": [0, 0, -50]},
        "signal#2": {
            "signal_type": "_Home",
            "links": [{"junction": "junction:3", "state": 1}],
            "track": None,
        },
        "speedpost#3": {"post_type": "limit", "speed": 20, "passenger": True, "freight": True},
        "speedpost#4": {"post_type": "warning", "speed": 22.352, "shown": 5, "freight": False, "angle": 0.5},
        "speedpost#5": {"post_type": "resume", "speed": None, "angle": 0.5},
        "speedpost#6": {"post_type": "milepost", "value": 12, "speed": None},
        "hazard#8": {"number": 8},
    }
    assert [id for id in loaded.records if "#" in id] == list(expected)
    assert {id: {key: loaded.records[id][key] for key in keys} for id, keys in expected.items()} == expected
    assert loaded.codes == []


def load_with_items(vale, items, owned=(), thorough=False):
    """`owned` are the numbers of the items on node 2."""
    references = "".join(f"TrItemRef ( {number} ) " for number in owned)
    vale.edit(TDB, "0 0 0 )  )", f"0 0 0 ) TrItemRefs ( {len(owned)} {references}) )")
    vale.edit(TDB, "TrackNodes", f"TrItemTable ( 2 {items} )\nTrackNodes")
    return vale.load(TRK, thorough=thorough)


@pytest.mark.parametrize(
    ("kind", "body", "expected", "codes"),
    [
        ("Pickup", "TrItemSData ( 5 none )", {"distance": 5, "flags": 0}, ["bad-value"]),
        ("Signal", "TrSignalType ( x 1 y Home )", {"signal_flags": 0, "angle": 0}, ["bad-value"]),
        (
            "Signal",
            "TrSignalType ( 0 1 0 A ) TrSignalDirs ( 0 TrSignalDir ( 3 1 1 0 ) )",
            {"links": []},
            ["wrong-count"],
        ),
        ("SpeedPost", "SpeedpostTrItemData ( 130 72 0.5 9 )", {"speed": 20, "angle": 0.5}, []),
        ("SpeedPost", "SpeedpostTrItemData ( 130 72 )", {"speed": 20, "angle": 0}, ["bad-value"]),
        ("SpeedPost", "SpeedpostTrItemData ( 136 60 24 0.5 )", {"value": 60, "angle": 0.5}, []),
        ("Platform", "PlatformMinWaitingTime ( 3m )", {"min_waiting_time": None}, ["bad-value"]),
        ("Crossover", "", {"other_end": None}, []),
    ],
)
def test_an_item_outlives_a_value_that_the_game_does_without(vale, kind, body, expected, codes):
    loaded = load_with_items(vale, f"{kind}Item ( TrItemId ( 0 ) {body} )")
    record = loaded.records[f"{kind.lower()}#0"]
    assert ({key: record[key] for key in expected}, loaded.codes) == (expected, codes)


@pytest.mark.parametrize(
    ("kind", "body", "code", "message"),
    [
        ("Pickup", "TrItemRData ( 0 0 100 3 1 )", "item-off-track", "tile (3, 1)"),
        ("Pickup", "TrItemRData ( 0 0 300 0 0 )", "item-off-track", "its track, node 2"),
        ("Pickup", "TrItemSData ( 900 0 )", "item-off-track", "200.0 m long"),
        ("Platform", "PlatformTrItemData ( 0 7 )", "unknown-reference", "no item 7"),
        ("Siding", "SidingTrItemData ( 0 1 )", "unknown-reference", "item 1 is a hazard"),
        ("Crossover", "CrossoverTrItemData ( 7 0 )", "unknown-reference", "no item 7"),
        (
            "Signal",
            "TrSignalType ( 0 0 0 A ) TrSignalDirs ( 1 TrSignalDir ( 2 1 0 0 ) )",
            "unknown-reference",
            "no junction",
        ),
        (
            "Signal",
            "TrSignalType ( 0 0 0 A ) TrSignalDirs ( 1 TrSignalDir ( 3 1 2 0 ) )",
            "unknown-reference",
            "exit 2",
        ),
    ],
)
def test_a_check_finds_an_item_that_is_misplaced_or_linked_to_nothing(vale, kind, body, code, message):
    items = (
        f"{kind}Item ( TrItemId ( 0 ) {body} ) HazzardItem ( TrItemId ( 1 ) TrItemRData ( 2 9 200.4 0 0 ) )"
    )
    assert load_with_items(vale, items, [0, 1]).codes == []
    assert message in vale.load(TRK, thorough=True).only(code).message


def test_an_item_belongs_to_the_first_node_that_refers_to_it(vale):
    vale.edit(TDB, "200 0 0 0 )  )", "200 0 0 0 ) TrItemRefs ( 1 TrItemRef ( 0 ) ) )")
    loaded = load_with_items(vale, "HazzardItem ( TrItemId ( 0 ) )", [0])
    assert (loaded.records["hazard#0"]["track"], loaded.codes) == ("track:2", ["shared-item"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0 0 0 )  )", "0 0 0 7 7 ) )"),
        ("0 0 0 )  )", "0 0 0 ) TrItemRefs ( 0 TrItemRef ( 4 ) ) )"),
        ("TrPin ( 6 1 )", "TrPin ( 6 1 ) TrPin ( 9 1 )"),
        ("TrackNodes ( 7", "TrackNodes ( 6"),
    ],
)
def test_a_list_that_is_longer_than_it_announces_changes_no_record(vale, old, new):
    before = vale.load(TRK).records
    vale.edit(TDB, old, new)
    loaded = vale.load(TRK)
    assert (loaded.records, loaded.codes) == (before, ["wrong-count"])


def test_the_routes_own_sections_cannot_change_a_shape(vale):
    local = "TrackShapes ( 9 TrackShape ( 5 MainRoute ( 1 ) ) )"
    assert vale.load(TRK, {"ROUTES/Vale/tsection.dat": local}).records["junction:3"]["state"] == 0


def test_of_two_route_files_a_service_gets_the_first_in_any_letter_case(vale):
    assert "route:vale" in vale.load(files={"ROUTES/Vale/Wold.trk": VALE[TRK]}).records


def test_a_junction_starts_on_its_shapes_main_route(vale):
    vale.edit(SECTIONS, "( 5 )", "( 5 MainRoute ( 1 ) )")
    traveller = Traveller(TrackGraph.from_records(vale.load(TRK).records.values()), "track:2")
    traveller.move(250)
    assert traveller.track == "track:6"


def test_both_ends_of_a_loop_can_be_exits_of_one_junction(vale):
    nodes = vector(1, 1, 0, 0, [(0, 0), (2, 1)]) + vector(3, 2, 0, 200, [(2, 0), (2, 0)])
    nodes += point(2, "TrJunctionNode ( 0 5 0 )", 0, 200, [(1, 0), (3, 0), (3, 1)])
    (loop,) = vale.load(TRK, {TDB: nodes}).records["track:3"]["paths"]
    assert (loop["start_joins"]["path"], loop["end_joins"]["path"]) == (1, 0)


def test_a_pin_to_node_0_ends_the_line(vale):
    vale.edit(TDB, "TrPin ( 3 1 )", "TrPin ( 0 0 )")
    loaded = vale.load(TRK)
    assert "node 2 links to node 0" in loaded.only("bad-pin").message
    assert Traveller(TrackGraph.from_records(loaded.records.values()), "track:2", 0, 190).move(25) == 15


def test_a_missing_section_is_named_with_the_files_consulted_and_bridged(vale):
    vale.write({"ROUTES/Vale/tsection.dat": ""})
    vale.edit(TDB, "( 1 2 1 0 0 6", "( 1 777 1 0 0 6")
    loaded = vale.load()
    message = loaded.only("missing-section").message
    assert all(part in message for part in ("777", "node 6", SECTIONS, "Vale/tsection.dat"))
    assert loaded.records["track:6"]["paths"][0]["end"] == pytest.approx([26.794919, 0, -300])
    assert loaded.centres == [45, 35]


@pytest.mark.parametrize(
    ("file", "old", "new", "codes", "message"),
    [
        (TDB, "0 0 0 0 200 0 0 0 )  )", "0 0 0 0 nan 0 0 0 ) )", {"bad-block", "bad-pin"}, "'nan'"),
        (
            TDB,
            "0 0 0 0 200 0 0 0 )  )",
            "0 0 0 0 1e30 0 0 0 ) )",
            {"bad-block", "bad-pin"},
            "from the origin",
        ),
        (TDB, "( 1 2 1 0 0 6", "( 2 2 1 0 0 6", {"bad-block", "bad-pin"}, "announces 2 sections"),
        (TDB, "TrPin ( 2 1 ) ) )", "TrPin ( 2 1 ) )", {"bad-block", "unclosed-block"}, "lacks a ')'"),
        (TDB, "TrackNode ( 7", "TrackNode ( 5", {"duplicate-index", "bad-pin"}, "already a node 5"),
        (TDB, "( 0 5 0 )", "( 0 9 0 )", {"missing-shape"}, "shape 9"),
        (TDB, "0 0 0 )  )", "0 0 0 ) TrItemRefs ( 1 TrItemRef ( 4 ) ) )", {"missing-item"}, "item 4"),
        (TDB, "0 0 400", "0 0 410", {"section-gap"}, "10.0 m"),
        (TDB, "TrEndNode ( 0 )", "TrEndNode ( include ( a ) )", {"include-inside-entry"}, "between entries"),
        (SECTIONS, "( 5 )", "( 5 MainRoute ( 2 ) )", {"missing-shape"}, "no exit 2"),
        (SECTIONS, "( 200 30 )", "( 1e300 30 )", {"bad-block", "missing-section"}, "not between"),
        (TRK, "( 1 2 3 4 )", "( 1 2 )", {"bad-block"}, "no start"),
    ],
)
def test_a_fault_costs_one_entry(vale, file, old, new, codes, message):
    vale.edit(file, old, new)
    loaded = vale.load()
    assert set(loaded.codes) == codes
    assert any(message in diagnostic.message for diagnostic in loaded.diagnostics)
    assert loaded.centres == [45, 35]


def test_sections_accumulate_through_includes_and_the_routes_own_file_comes_last(vale):
    own = 'include ( "../../../global/TSECTION.DAT" )'
    own += "TrackSections ( 9 TrackSection ( 1 SectionSize ( 1 200.1 ) ) )"
    local = f"TrackSections ( 1 TrackSection ( SectionCurve ( 1 ) 2 {math.pi / 6} 200.2 ) )"
    loaded = vale.load(TRK, {"ROUTES/Vale/OpenRails/tsection.dat": own, "ROUTES/Vale/tsection.dat": local})
    lengths = [track["paths"][0]["length"] for track in loaded.of_kind("track")]
    assert (lengths, loaded.codes) == (pytest.approx([200.1, 200.1, 200.2 * math.pi / 6]), [])


def test_a_twin_keeps_an_include_as_a_reference():
    text = HEADER + 'TrackSections ( 2 include ( "more.dat" ) TrackSection ( 1 ) )'
    twin = tsection.CODEC.open(memoryview(tsection.CODEC.compile(text.encode())))
    assert twin.entries == [tsection.IncludeEntry(2, "more.dat"), tsection.SectionType(2, 1, 0, 0, None)]
    with pytest.raises(ValueError, match="Expected"):
        tsection.CODEC.open(memoryview(b"\x01"))


@pytest.mark.parametrize("header", [b"SIMISA@@@@@@@@@@JINX0F0t______", b"SIMISA@@@@@@@@@@JINX0T0t______ "])
def test_a_local_file_with_another_header_is_ignored_with_a_warning(vale, header):
    local = header + b"\nTrackSections ( 1 TrackSection ( SectionCurve ( 0 ) 1 5 0 ) )"
    loaded = vale.load(TRK, {"ROUTES/Vale/tsection.dat": local})
    assert loaded.codes == ["local-sections-ignored"]
    assert loaded.records["track:2"]["paths"][0]["length"] == 200


@pytest.mark.parametrize(
    ("content", "code", "message"),
    [
        (None, "missing-file", "vale.tdb"),
        (b"SIMISA@F", "unsupported-file", "vale.tdb"),
        ("", "bad-block", "TrackNode"),
    ],
)
def test_a_route_without_its_database_still_loads(vale, content, code, message):
    loaded = vale.load(TRK, {TDB: content})
    assert message in loaded.only(code).message
    assert list(loaded.records) == ["route:vale"]


@pytest.mark.parametrize(
    ("entry", "files", "code", "message"),
    [
        (ACT, {ACT: b"SIMISA@F"}, "unsupported", "morning.act: this is a compressed"),
        (SRV, {SRV: VALE[SRV].encode()}, "unsupported", "first line is a header"),
        (SRV, {TRK: None}, "not_found", "no .trk file"),
        (TRK, {TRK: b""}, "unsupported", "no Tr_RouteFile"),
    ],
)
def test_an_entry_that_gives_no_scene_is_refused(vale, entry, files, code, message):
    with pytest.raises(LoadError, match=message) as error:
        vale.load(entry, files)
    assert error.value.code == code


def test_only_a_check_looks_at_paths_that_no_service_uses(vale):
    vale.write({PAT.replace("out", "spare"): path((9, 30, 1), (0, 150, 1))})
    assert vale.load(TRK).codes == []
    assert "'spare'" in vale.load(TRK, thorough=True).only("point-off-track").message


def test_a_track_too_large_for_a_frame_is_left_out(vale):
    laid = " ".join(f"1 1 0 0 4 0 1 00 0 0 0 0 {200 * at} 0 0 0" for at in range(1, 40_001))
    vale.edit(TDB, "( 1 1 1 0 0 4 0 1 00 0 0 0 0 200 0 0 0 )", f"( 40000 {laid} )")
    loaded = vale.load(TRK)
    assert ("record-too-large", 6) in [(each.code, each.line) for each in loaded.diagnostics]
    assert len(loaded.of_kind("track")) == len(vale.load(TRK, VALE).of_kind("track")) - 1
