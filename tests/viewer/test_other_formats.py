"""A truckfile and an Open Rails route in the browser."""

from tests.msts.installation import ACT, TDB, VALE, Installation
from tests.support import save, write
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
        tab.shows("#change", "frame.truck")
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

        tab.page.fill("#search", "elm")
        assert tab.texts(".result span")[:2] == ["Elm One", "platform"]
