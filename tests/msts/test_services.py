import pytest

from tests.msts.installation import ACT, CON, PAT, SECTIONS, SRV, TDB, VALE, VAN, consist, path, point

BEND = (19.91058, 286.993107, 1)
JUNCTION = (0, 200, 2)


def test_an_activity_brings_its_service_path_and_train(vale):
    loaded = vale.load(ACT)
    activity = loaded.records["activity:morning"]
    train = loaded.records[activity["service"]]
    assert activity["start_time"] == 60
    assert train["rear"] == {"track": "track:2", "path": 0, "distance": 30, "direction": 1}
    assert train["front"]["distance"] == 50
    assert [loaded.records[id]["position"][2] for id in train["vehicles"]] == [-45, -35]
    assert [node["track"] for node in loaded.records[train["path"]]["nodes"]] == ["track:2", None]
    assert loaded.scene.infrastructure.start == (0, 0.275, -45)


def test_names_match_files_in_any_letter_case(vale):
    moved = {name.swapcase(): text for name, text in VALE.items()}
    vale.folder = vale.folder.with_name("other")
    loaded = vale.load(ACT.swapcase(), moved, thorough=True)
    assert (loaded.centres, loaded.codes) == ([45, 35], [])


@pytest.mark.parametrize(
    ("points", "centres", "state"),
    [
        ([(0, 150, 1), (0, 30, 1)], [135, 145], 0),
        ([(0, 150, 1), JUNCTION, BEND], [165, 155], 0),
        ([(0, 190, 1), JUNCTION, BEND], [204.998, 195], 1),
        ([JUNCTION, BEND], [214.984, 204.999], 1),
        ([(0.0625, 204.9995, 1), JUNCTION, (0, 9, 1)], [190, 200], 1),
        ([(0, 190, 1), JUNCTION, (0, 300, 1, 1), JUNCTION, (0, 9, 1, 1), JUNCTION, BEND], [205, 195], 0),
    ],
    ids=["backwards", "short of it", "over it", "from it", "trailing", "first visit"],
)
def test_the_path_gives_the_direction_and_sets_the_junction_under_the_train(vale, points, centres, state):
    loaded = vale.load(files={PAT: path(*points)})
    assert loaded.centres == pytest.approx(centres, abs=0.003)
    assert (loaded.records["junction:3"]["state"], loaded.codes) == (state, [])


def test_one_service_leaves_no_switch_set_for_the_next(vale):
    assert vale.load(files={PAT: path((0, 190, 1), JUNCTION, BEND)}).records["junction:3"]["state"] == 1
    assert vale.load(files={PAT: VALE[PAT]}).records["junction:3"]["state"] == 0


@pytest.mark.parametrize(
    ("x", "z", "found"), [(2.4, 50, True), (2.6, 50, False), (0, 400.4, True), (0, 400.6, False)]
)
def test_how_far_off_the_track_a_path_may_start(vale, x, z, found):
    loaded = vale.load(files={PAT: path((x, z, 1), JUNCTION)})
    assert [centre is not None for centre in loaded.centres] == [found, found]
    if not found:
        assert f"'out' starts off the track: no track is within 2.5 m of tile (0, 0) at ({x:.2f}" in (
            loaded.only("point-off-track").message
        )


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (VALE[PAT].replace("4294967295 1 )", "4294967295 8 )"), "missing-point", "point 8"),
        (VALE[PAT].replace("( 0 1 ", "( 0 5 "), "missing-point", "node 5"),
        (path((0, 30, 1), (0, 100, 2)), "point-off-track", "no junction"),
        (path((0, 30, 1), (0, 300, 1)), "broken-path", "(0.00, 0.00, 300.00)"),
    ],
)
def test_a_fault_further_along_the_path_leaves_the_train_placed(vale, text, code, message):
    loaded = vale.load(files={PAT: text})
    assert message in loaded.only(code).message
    assert loaded.centres == [45, 35]


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        ("TrPathNode ( 0 1", "TrPathNode ( none 1", ["bad-value"]),
        ("30 1 0 )", "30 )", ["bad-value"]),
        ("TrPathNodes", "TrPathFlags ( x ) TrPathNodes", ["bad-value"]),
        ("TrPathNodes ( 2", "TrPathNodes ( 3", ["wrong-count"]),
        ("4294967295 1 )", "4294967295 1 ) TrPathNode ( 0 9 9 9 )", ["wrong-count"]),
        ("30 1 0 )", "30 1 0 ) ) TrackPDPs (", []),
    ],
)
def test_a_path_that_the_game_reads_alike_gives_the_same_records(vale, old, new, codes):
    before = vale.load().records
    vale.edit(PAT, old, new)
    loaded = vale.load()
    assert (loaded.records, loaded.codes) == (before, codes)


def test_a_reversal_is_no_waiting_point(vale):
    loaded = vale.load(files={PAT: path((0, 30, 1), (0, 90, 1, "003c0002"), (0, 150, 1, "003c0003"))})
    nodes = loaded.records["path:out"]["nodes"]
    assert [(node["reversal"], node["wait"]) for node in nodes] == [(False, None), (False, 60), (True, None)]


def test_a_passing_siding_is_checked_like_the_main_line(vale):
    vale.write({PAT: path((0, 30, 1), JUNCTION, BEND).replace("( 0 1 4294967295", "( 0 1 2")})
    assert "(19.91, " in vale.load().only("broken-path").message


def test_a_junction_point_is_matched_by_its_height_too(vale):
    above = point(8, "TrJunctionNode ( 0 5 0 )", 0, 201, [(1, 1)] * 3).replace("0 0 201", "0 9 201")
    vale.edit(TDB, "TrackNodes ( 7", f"TrackNodes ( 8 {above}")
    loaded = vale.load(files={PAT: path((0, 30, 1), (0, 201, 2))})
    assert loaded.records["path:out"]["nodes"][1]["junction"] == "junction:3"


def test_a_second_service_block_adds_to_the_first(vale):
    first = "Service_Definition ( Efficiency ( 0.5 ) TimeTable ( StartingSpeed ( 9 ) ) )"
    for entry in (SRV, ACT):
        loaded = vale.load(entry, {SRV: first + VALE[SRV] + "Service_Definition ( TimeTable ( ) )"})
        service = loaded.records["trainset:local"]
        assert (service["efficiency"], service["starting_speed"], loaded.centres) == (0.5, None, [45, 35])


def test_a_path_that_leads_back_to_its_start_ends(vale):
    assert vale.load(files={PAT: VALE[PAT].replace("0 4294967295 4", "0 0 4")}).centres == [45, 35]


@pytest.mark.parametrize(
    ("file", "named_in", "line", "cars"),
    [(SRV, ACT, 3, 0), (CON, SRV, 3, 0), (PAT, SRV, 4, 2), (VAN, CON, 3, 2)],
)
def test_a_missing_file_is_named_with_where_it_was_looked_for(vale, file, named_in, line, cars):
    loaded = vale.load(ACT, {file: None})
    fault = loaded.diagnostics[0]
    assert (fault.severity, fault.code, fault.line) == ("error", "missing-file", line)
    assert fault.file == str(vale.folder / named_in)
    assert file.removeprefix("ROUTES/Vale/") in fault.message
    assert len(loaded.of_kind("track")) == 3
    assert loaded.centres == [None] * cars


def test_a_missing_vehicle_keeps_its_record_and_takes_no_room(vale):
    loaded = vale.load(files={CON: consist("van", "vann", "van")})
    assert loaded.centres == [45, None, 35]
    assert "did you mean 'van.wag'" in loaded.only("missing-file").message


@pytest.mark.parametrize(
    ("body", "centres", "code"),
    [
        ("", [90, 50], "default-length"),
        ("Size ( 3 4 10 ft )", [45, 35], "bad-value"),
        ("Size ( 3 4 10 ) Mass ( heavy )", [45, 35], "bad-value"),
        ("Size ( 3 m 4 m 10 m )", [None, None], "bad-block"),
        ("Size ( 3 4 0 )", [None, None], "bad-block"),
        ("Size ( 3 4 1e300 )", [None, None], "bad-block"),
    ],
)
def test_faulty_vehicles(vale, body, centres, code):
    loaded = vale.load(files={VAN: f"Wagon ( van {body} )"})
    assert (loaded.centres, loaded.codes) == (centres, [code])


@pytest.mark.parametrize(
    ("keyword", "message"), [("Wagn ", "did you mean 'wagon'"), ("Wagon\xa0", "invisible")]
)
def test_a_car_is_never_lost_unnoticed(vale, keyword, message):
    vale.edit(CON, "Wagon ", keyword)
    assert message in vale.load().only("unknown-block").message


@pytest.mark.parametrize(
    ("car", "file", "engine"),
    [
        ("Wagon ( EngineData ( x demo ) )", "TRAINS/TRAINSET/demo/x.eng", True),
        ("Engine ( WagonData ( x demo ) )", "TRAINS/TRAINSET/demo/x.wag", False),
        ("ORTSEot ( EOTData ( x demo ) )", "TRAINS/ORTS_EOT/demo/x.eot", False),
    ],
)
def test_a_cars_data_keyword_says_what_file_it_has(vale, car, file, engine):
    loaded = vale.load(files={CON: f"Train ( TrainCfg ( goods {car} ) )", file: VALE[VAN]})
    (vehicle,) = loaded.of_kind("dynamic")
    assert (vehicle["file"], vehicle["engine"], loaded.centres, loaded.codes) == (file, engine, [35], [])


def test_a_replacement_needs_its_original(vale):
    loaded = vale.load(files={VAN: None, "TRAINS/TRAINSET/demo/OpenRails/van.wag": VALE[VAN]})
    assert (loaded.centres, set(loaded.codes)) == ([None, None], {"missing-file"})


def test_a_consist_without_a_name_keeps_its_first_car_with_a_warning(vale):
    vale.edit(CON, "goods", "")
    loaded = vale.load()
    assert (loaded.centres, loaded.codes) == ([45, 35], ["bad-value"])


def test_a_vehicle_weighs_at_least_100_grams(vale):
    loaded = vale.load(files={VAN: "Wagon ( van Size ( 3 4 10 ) Mass ( 0 ) )"})
    assert [car["mass"] for car in loaded.of_kind("dynamic")] == [0.1, 0.1]


@pytest.mark.parametrize(
    ("rests", "gaps"), [([1, 2, 3], [0, 3]), ([1, 2, 3, 4, 5], [4, 3]), ([1, 2, None, 4], [4, 2])]
)
def test_a_third_and_a_fourth_coupling_replace_the_first_two(vale, rests, gaps):
    couplings = "".join(f"Coupling ( Spring ( {f'r0 ( {rest} 9 )' if rest else ''} ) )" for rest in rests)
    vale.edit(CON, "demo )", "demo ) Flip ( )")
    loaded = vale.load(files={VAN: f"Wagon ( van Size ( 3 4 10 ) {couplings} )"})
    assert [car["gap"] for car in loaded.of_kind("dynamic")] == gaps


def test_a_flipped_car_has_its_second_coupling_at_the_rear(vale):
    couplings = "Coupling ( Spring ( r0 ( 1 9 ) ) ) Coupling ( Spring ( r0 ( 2 9 ) ) )"
    assert vale.load(files={VAN: f"Wagon ( van Size ( 3 4 10 ) {couplings} )"}).centres == [46, 35]
    vale.edit(CON, "demo )", "demo ) Flip ( )")
    assert vale.load().centres == [47, 35]


@pytest.mark.parametrize(
    ("start", "centres", "code"), [(19, [4, 14], "train-overhangs"), (15, [None, 10], "vehicle-off-track")]
)
def test_a_train_that_runs_off_the_track_is_reported(vale, start, centres, code):
    loaded = vale.load(files={PAT: path((0, start, 1), (0, 5, 1))})
    assert (loaded.centres, loaded.codes) == (centres, [code])


@pytest.mark.parametrize(
    ("file", "old", "new", "centres"),
    [
        (VAN, "10m", "20m", [60, 40]),
        (CON, "Wagon ( WagonData ( van demo ) )", "", [35]),
        (PAT, " 30 ", " 40 ", [55, 45]),
        (SRV, "goods", "nothing", []),
        (SECTIONS, "1.5 200", "1.5 20", [None, None]),
        (TDB, "00 0 0 0 0 0", "00 0 0 0 0 35", [None, None]),
    ],
)
def test_the_next_load_sees_an_edit_of_any_input(vale, file, old, new, centres):
    assert vale.load(ACT).centres == [45, 35]
    vale.edit(file, old, new)
    assert vale.load(ACT).centres == centres
