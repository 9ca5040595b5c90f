"""A truckfile and an Open Rails route in the browser."""

from tests.msts.installation import ACT, TDB, VALE, Installation
from tests.support import REPOSITORY, eventually, save, write
from tests.viewer.viewing import viewing

TRUCK = """Frame
globals
100, 0
nodes
;grp:left
0, 0, 0, 0
1, 4, 0, 0
;grp:right
2, 0, 0, 2
3, 4, 0, 2
beams
;grp:left
0, 1
;grp:right
2, 3
set_beam_defaults 5000, 50
0, 2
end
"""
LEFT, RIGHT, ACROSS = [2, 0, 0], [2, 0, 2], [0, 0, 1]
BRACED = "section 0 braced\nbeams\n1, 3\nend_section\nend\n"
LOADED = "--option", "module=loaded"

SIGNALS = """TrItemTable ( 3
SignalItem ( TrItemId ( 0 ) TrItemRData ( 0 0 160 0 0 ) TrSignalType ( 0 0 0 Home ) )
SignalItem ( TrItemId ( 1 ) TrItemRData ( 0 0 160 0 0 ) TrSignalType ( 0 0 0 Shunt ) )
SignalItem ( TrItemId ( 2 ) TrItemRData ( 0 0 -800 0 20 ) TrSignalType ( 0 0 0 Distant ) ) )
"""
PLATFORM = """TrItemTable ( 2
PlatformItem ( TrItemId ( 0 ) TrItemSData ( 160 00000002 ) TrItemRData ( 0 0 160 0 0 )
  PlatformTrItemData ( 00000000 1 ) PlatformName ( One ) Station ( Elm ) )
PlatformItem ( TrItemId ( 1 ) TrItemSData ( 190 00000002 ) TrItemRData ( 0 0 190 0 0 )
  PlatformTrItemData ( ffff0000 0 ) PlatformName ( One ) Station ( Elm ) ) )
"""


def test_a_truck_is_coloured_by_group_or_preset_and_follows_edits(tab, tmp_path):
    file = write(tmp_path, {"frame.truck": TRUCK})
    with viewing(file) as viewer:
        tab.open(viewer)
        assert tab.texts("#layers label") == ["Nodes", "Beams", "Labels"]
        assert tab.texts("#legend div") == ["left", "right"]
        assert [tab.colour_at(beam) for beam in (LEFT, RIGHT, ACROSS)] == ["blue", "red", "red"]
        tab.page.select_option("#colour-by", "preset")
        assert [tab.colour_at(beam) for beam in (LEFT, RIGHT, ACROSS)] == ["red", "red", "green"]

        tab.click_at(ACROSS)
        expected = {"kind": "beam", "nodes": "0, 2", "spring": "5000", "source": ["frame.truck:17"]}
        assert tab.inspected().items() >= expected.items()
        tab.page.keyboard.press("Escape")
        tab.click_at([4, 0, 2])
        assert tab.inspected().items() >= {"kind": "node", "index": "3", "source": ["frame.truck:10"]}.items()

        save(file, TRUCK.replace("3, 4, 0, 2", "3, 3, 0, 2"))
        tab.shows("#change", "frame.truck: 1 changed")
        assert tab.inspected()["position"] == "3, 0, 2"
        tab.page.click("#change-close")
        assert tab.colour_at([3.5, 0, 2]) is None


def test_a_route_shows_its_tracks_path_platforms_and_train(tab, tmp_path):
    game = Installation(tmp_path / "game", tmp_path / "cache")
    game.write({**VALE, TDB: VALE[TDB].removesuffix(")") + PLATFORM + ")"})
    game.edit(
        TDB, "0 0 0 0 0 0 0 0 )  )", "0 0 0 0 0 0 0 0 ) TrItemRefs ( 2 TrItemRef ( 0 ) TrItemRef ( 1 ) ) )"
    )
    with viewing(game.folder / ACT) as viewer:
        tab.open(viewer)
        assert {"Tracks", "Path", "Platforms", "Trains"} <= set(tab.texts("#layers label"))
        for point, colour, kind, file in [
            ([0, 0, -350], "grey", "track", "vale.tdb"),
            ([0, 0, -100], "blue", "path", "PATHS/out.pat"),
            ([2.2, 0, -170], "orange", "platform", "vale.tdb"),
            ([0, 4, -35], "blue", "dynamic", "TRAINS/CONSISTS/goods.con"),
        ]:
            tab.look_at(0, point[2], 30)
            assert tab.colour_at(point) == colour
            tab.click_at(point)
            inspected = tab.inspected()
            assert (inspected["kind"], inspected["source"][0].partition(":")[0]) == (kind, file)
            tab.page.keyboard.press("Escape")

        assert tab.search("elm") == [("Elm One", "platform")]


def test_signals_in_one_place_are_found_told_apart_and_seen_from_afar(tab, tmp_path):
    game = Installation(tmp_path / "game", tmp_path / "cache")
    game.write({**VALE, TDB: VALE[TDB].removesuffix(")") + SIGNALS + ")"})
    with viewing(game.folder / ACT) as viewer:
        tab.open(viewer)
        assert tab.search("signal") == [("Home", "signal"), ("Shunt", "signal"), ("Distant", "signal")]
        assert tab.search("SHUNT") == [("Shunt", "signal")]

        tab.look_at(0, -160, 30)
        shown = []
        for _ in range(2):
            tab.click_at([0, 0, -160])
            shown.append((tab.inspected()["name"], tab.related("Also here")))
        assert sorted(shown) == [("Home", [("Shunt", "signal")]), ("Shunt", [("Home", "signal")])]

        tab.page.keyboard.press("Escape")
        for layer in set(tab.texts("#layers label")) - {"Signals"}:
            tab.page.locator("#layers").get_by_label(layer).uncheck()
        tab.page.click("#view-all")
        assert tab.pose["target"] == [0, 0, -20_160]
        assert [tab.colour_at([0, 0, z]) for z in (-160, -40_160)] == ["red", "red"]


def test_a_truck_links_beams_nodes_and_presets_and_switches_modules(tab, tmp_path):
    file = write(tmp_path, {"frame.truck": TRUCK.replace("end\n", BRACED)})
    with viewing(file) as viewer:
        tab.open(viewer)
        tab.click_at(ACROSS)
        assert tab.inspected()["preset"] == "spring 5000, damping 50"
        tab.page.click("#fields .link:has-text('spring 5000')")
        assert tab.inspected().items() >= {"kind": "preset", "source": ["frame.truck:16"]}.items()
        assert tab.related("Used by") == [("0 – 2", "beam")]

        tab.page.click("#related .result")
        tab.page.locator("#fields .link").get_by_text("2", exact=True).click()
        assert tab.inspected().items() >= {"kind": "node", "index": "2"}.items()
        assert tab.related("Used by") == [("2 – 3", "beam"), ("0 – 2", "beam")]

        tab.page.click("#view-all")
        assert tab.texts("#module option") == ["(none)", "braced"]
        assert tab.colour_at([4, 0, 1]) is None
        tab.page.select_option("#module", "braced")
        eventually(lambda: tab.colour_at([4, 0, 1]), "the module's beam")
        tab.page.reload()
        tab.wait_until("live")
        assert tab.page.input_value("#module") == "braced"
        assert tab.inspected()["index"] == "2"


def test_the_example_trucks_module_can_be_seen(tab, tmp_path):
    over_the_bed = [3.475, 1.75, 0.85]
    with viewing(REPOSITORY / "examples/trucks/pickup.truck", "--cache-dir", tmp_path, *LOADED) as viewer:
        tab.open(viewer)
        tab.page.click("#view-tilted")
        tab.click_at(over_the_bed)
        assert tab.inspected()["groups"] == "load frame"
        tab.page.select_option("#module", "")
        eventually(lambda: "load frame" not in tab.texts("#legend div"), "the plain truck")
