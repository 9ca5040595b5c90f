import pytest

from tests.msts.installation import ACT, CON, PAT, SRV, TDB, VALE, consist, path

TRF, ADDITION = "ROUTES/Vale/TRAFFIC/day.trf", "ROUTES/Vale/ACTIVITIES/OpenRails/morning.act"
OTHER_SRV, OTHER_PAT = SRV.replace("local", "other"), PAT.replace("out", "back")
OTHER_CON = CON.replace("goods", "light")

ITEMS = """TrItemTable ( 5
PlatformItem ( TrItemId ( 0 ) PlatformTrItemData ( 0 1 ) )
PlatformItem ( TrItemId ( 1 ) PlatformTrItemData ( 0 0 ) )
SidingItem ( TrItemId ( 2 ) SidingTrItemData ( 0 3 ) ) SidingItem ( TrItemId ( 3 ) SidingTrItemData ( 0 2 ) )
SignalItem ( TrItemId ( 4 ) TrSignalType ( 0 0 0 Home ) ) )"""

# The player's stops pass midnight. 2147483655 is car 7 of loose consist 32768.
BUSY = {
    TDB: VALE[TDB].replace("TrackNodes", f"{ITEMS} TrackNodes"),
    ACT: """Tr_Activity ( Tr_Activity_Header ( StartTime ( 23 50 0 ) ) Tr_Activity_File (
Player_Service_Definition ( local Player_Traffic_Definition ( 85800
  ArrivalTime ( 86000 ) DepartTime ( 86300 ) PlatformStartID ( 0 )
  ArrivalTime ( 100 ) DepartTime ( 100 ) PlatformStartID ( 1 ) ) )
Traffic_Definition ( day Service_Definition ( other 3600 UiD ( 1 ) PlatformStartID ( 00 ) ) )
ActivityObjects ( ActivityObject ( ID ( 32768 ) Tile ( 0 0 0 350 )
  Train_Config ( TrainCfg ( "" Wagon ( WagonData ( van demo ) UiD ( 7 ) ) ) ) ) )
PlatformNumPassengersWaiting ( PlatformData ( 0 20 ) )
ActivityFailedSignals ( ActivityFailedSignal ( 4 ) )
ActivityRestrictedSpeedZones ( ActivityRestrictedSpeedZone (
  StartPosition ( 0 0 0 50 ) EndPosition ( 0 0 0 90 ) ) )
Events (
  EventCategoryAction ( ID ( 1 ) SidingItem ( 2 ) Wagon_List ( UiD ( 2147483655 ) UiD ( 0 ) ) )
  EventCategoryLocation ( ID ( 2 ) ORTSTriggeringTrain ( "the other" )
    Outcomes ( ActivateEvent ( 1 ) ORTSActivitySound ( ORTSActSoundFile ( horn.wav Cab ) ) ) ) ) ) )""",
    ADDITION: "Tr_Activity ( Tr_Activity_File ( Events ( EventCategoryAction ( ID ( 1 ) ) ) ) )",
    TRF: "Traffic_Definition ( day Serial ( 1 )\n"
    "Service_Definition ( other 3600 ArrivalTime ( 3700 ) DepartTime ( 3800 ) PlatformStartID ( 1 ) ) )",
    OTHER_SRV: 'Service_Definition ( Name ( "The Other" ) Train_Config ( light ) PathID ( back ) )',
    OTHER_PAT: path((0, 390, 1), (0, 300, 1)),
    OTHER_CON: consist("van"),
    "ROUTES/Vale/SOUND/horn.wav": b"",
}


@pytest.fixture
def busy(vale):
    vale.write(BUSY)
    return vale


@pytest.mark.parametrize(
    ("header", "time", "codes"),
    [
        ("Tr_Activity_Header ( StartTime ( 6 30 5 ) )", 23405, []),
        ("Tr_Activity_Header ( StartTime ( 6 30 ) )", 23400, ["bad-value"]),
        ("Tr_Activity_Header ( StartTime ( 6 30 5 ) ) Tr_Activity_Header ( )", 36000, []),
        ("", 60, []),
    ],
)
def test_the_header_gives_the_start_time(vale, header, time, codes):
    vale.edit(ACT, "Tr_Activity (", f"Tr_Activity ( {header}")
    loaded = vale.load(ACT)
    assert (loaded.records["activity:morning"]["start_time"], loaded.codes) == (time, codes)


def test_a_sound_activity_checks_clean_and_gives_only_the_players_train(busy):
    checked = busy.load(ACT, thorough=True, assets=True)
    assert (checked.codes, checked.centres) == ([], [45, 35])
    assert checked.records == busy.load(ACT).records


@pytest.mark.parametrize(
    ("file", "old", "new", "code", "message"),
    [
        (ACT, "( day", "( dax", "missing-traffic", "TRAFFIC/dax.trf"),
        (ACT, "other 3600", "other 3601", "unscheduled-train", "01:00:01"),
        (ACT, "other 3600", "Other 3600", "unscheduled-train", "'Other'"),
        (ACT, "other 3600", "other", "bad-block", "needs at least 2"),
        (OTHER_SRV, "light", "heavy", "missing-file", "heavy.con"),
        (OTHER_SRV, "back", "forth", "missing-file", "forth.pat"),
        (OTHER_CON, "van", "tank", "missing-file", "tank.wag"),
        (OTHER_PAT, "390", "490", "point-off-track", "'back' starts"),
        (ACT, "PlatformStartID ( 0 )", "PlatformStartID ( 9 )", "unknown-reference", "no item 9"),
        (ACT, "PlatformStartID ( 00 )", "PlatformStartID ( 2 )", "unknown-reference", "item 2 is a siding"),
        (TRF, "PlatformStartID ( 1 )", "PlatformStartID ( 9 )", "unknown-reference", "no item 9"),
        (ACT, "( 86300 )", "( 85900 )", "time-runs-back", "DepartTime is 23:51:40"),
        (ACT, "ArrivalTime ( 100 )", "ArrivalTime ( 86200 )", "time-runs-back", "before the DepartTime"),
        (TRF, "3800", "3650", "time-runs-back", "01:00:50"),
        (ACT, "( van demo", "( tank demo", "missing-file", "tank.wag"),
        (ACT, "0 0 0 350", "0 0 9 350", "point-off-track", "a loose consist"),
        (ACT, "0 0 0 90", "1 0 0 90", "point-off-track", "a speed zone"),
        (ACT, "( 0 20 )", "( 4 20 )", "unknown-reference", "item 4 is a signal"),
        (ACT, "Signal ( 4 )", "Signal ( 0 )", "unknown-reference", "names no signal"),
        (ACT, "SidingItem ( 2 )", "SidingItem ( 0 )", "unknown-reference", "names no siding"),
        (ACT, "ActivateEvent ( 1 )", "ActivateEvent ( 3 )", "unknown-reference", "event 3"),
        (ACT, "2147483655", "2147483656", "unknown-reference", "car 8 of loose consist 32768"),
        (ACT, "UiD ( 0 )", "UiD ( 5 )", "unknown-reference", "car 5 of the player's train"),
        (ACT, '"the other"', '"the otter"', "unknown-reference", "did you mean 'the other'"),
        (ADDITION, "ID ( 1 )", "ID ( 2 )", "unknown-reference", "no EventCategoryAction 2"),
    ],
)
def test_only_a_check_looks_at_all_that_an_activity_names(busy, file, old, new, code, message):
    busy.edit(file, old, new)
    assert busy.load(ACT).codes == []
    fault = busy.load(ACT, thorough=True).only(code)
    assert message in fault.message
    assert fault.file == str(busy.folder / file)


def test_a_missing_service_of_the_traffic_is_an_error(busy):
    busy.edit(ACT, 'ORTSTriggeringTrain ( "the other" )', "")
    fault = busy.load(ACT, {OTHER_SRV: None}, thorough=True).only("missing-file")
    assert (fault.severity, fault.line, "other.srv" in fault.message) == ("error", 6, True)


def test_a_sound_is_looked_for_only_with_the_assets(busy):
    busy.edit(ACT, "horn", "bell")
    assert busy.load(ACT, thorough=True).codes == []
    assert "bell.wav" in busy.load(ACT, thorough=True, assets=True).only("missing-file").message


def test_an_addition_loads_the_activity_that_it_adds_to(busy):
    loaded = busy.load(ADDITION, thorough=True)
    assert (loaded.records, loaded.codes) == (busy.load(ACT).records, [])
