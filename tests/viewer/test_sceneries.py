"""A small scenery in the browser."""

import math

import pytest

from tests.support import cell, eventually, model, save, write
from tests.viewer.viewing import viewing

MARKUP = "<img/src=x/onerror=alert(1)>"
TRACK = """node -1 0 main track normal 200 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -100 0.2 0 0  0 0 0  0 0 0  100 0.2 0 0  0 velocity 70 endtrack
"""
POND = """node -1 0 none triangles water
  20 0 -20 0 1 0 0 0 end  60 0 -20 0 1 0 0 0 end  40 0 -50 0 1 0 0 0 endtri
"""
FILES = {
    "scenery/line.scn": TRACK
    + "include yard.scm end\n"
    + cell(MARKUP, "<b>bold</b>", x=-80)
    + "FirstInit\ntrainset none main 150 0\n"
    + "node -1 0 loco dynamic demo red engine 0 headdriver 3 0 enddynamic\nendtrainset\n",
    "scenery/yard.scm": POND + "include tree.inc old_oak -40 30 end\ninclude faults.inc end\n",
    "scenery/tree.inc": "// A tree.\nnode -1 0 (p1) model (p2) 0 (p3) 0 oak.t3d none endmodel\n",
    "scenery/faults.inc": "include <i>gone.inc end\n"
    + "node -1 0 bell eventlauncher 70 0 40 5 none 0 lost none end\n",
    "dynamic/demo/engine.fiz": "Param. M=80000\nDimensions: L=16 H=4 W=3\nWheels: Bd=8\n",
}
ON_TRACK, ON_POND, ON_OAK, ON_LOCO = [-30, 0, 0], [40, 0, -30], [-40, 6, 30], [42, 4, 0]
OAK_SOURCE = ["tree.inc:2", "yard.scm:3", "line.scn:3"]


@pytest.fixture(scope="module")
def unedited(browser, tmp_path_factory):
    with viewing(write(tmp_path_factory.mktemp("game"), FILES), "--seed", 5) as viewer:
        yield viewer


@pytest.fixture
def line(tab, unedited):
    tab.open(unedited)
    return tab


def test_the_scene_is_drawn_from_above(line):
    assert line.page.title() == "line.scn – loaderd"
    line.shows("#seed", "seed 5")
    line.shows("#status", "5 records, 1 model, 1 triangle")
    assert line.pose["pitch"] == math.pi / 2
    colours = [line.colour_at(point) for point in (ON_TRACK, ON_POND, ON_OAK, ON_LOCO, [-70, 0, -35])]
    assert colours == ["grey", "blue", "green", "red", None]


def test_tracks_and_trains_show_before_the_visuals_arrive(tab, unedited):
    held, sockets = [], []

    def hold_back_chunks(socket):
        def pass_on(message):
            if held or b'"type":"chunk"' in message:
                held.append(message)
            else:
                socket.send(message)

        sockets.append(socket)
        socket.connect_to_server().on_message(pass_on)

    tab.page.route_web_socket("**/socket", hold_back_chunks)
    tab.open(unedited, "loading")
    tab.shows("#status", "Playable")
    eventually(lambda: tab.pose and held and b'"type":"complete"' in held[-1], "the rest of the stream")
    assert [tab.colour_at(point) for point in (ON_TRACK, ON_LOCO, ON_POND)] == ["grey", "red", None]

    sockets[0].send(held[0])
    tab.shows("#status", "1 of 2 chunks")
    assert tab.page.get_attribute("#progress", "value") == "0.5"
    for message in held[1:]:
        sockets[0].send(message)
    tab.wait_until("live")
    assert tab.colour_at(ON_POND) == "blue"


def test_the_camera_pans_zooms_and_orbits_and_a_reload_returns_there(line):
    mouse, (x, y) = line.page.mouse, line.pixel_of(ON_POND)

    def drag(dx, dy, button):
        mouse.move(x, y)
        mouse.down(button=button)
        mouse.move(x + dx, y + dy)
        mouse.up(button=button)

    distance = line.pose["distance"]
    mouse.move(x, y)
    mouse.wheel(0, -200)
    eventually(lambda: line.pose["distance"] < 0.8 * distance, "the zoom")
    assert line.pixel_of(ON_POND) == pytest.approx((x, y), abs=2)
    drag(50, -30, "left")
    assert line.pixel_of(ON_POND) == pytest.approx((x + 50, y - 30), abs=2)
    line.page.keyboard.press("ArrowRight")
    assert line.pixel_of(ON_POND) == pytest.approx((x - 10, y - 30), abs=2)
    drag(40, -100, "right")
    pose = line.pose
    assert (pose["yaw"], pose["pitch"]) == pytest.approx((math.pi - 0.2, math.pi / 2 - 0.5))
    assert line.page.is_hidden("#inspector")

    line.page.wait_for_url(f"**/*,{math.degrees(pose['pitch']):.2f}")
    line.page.reload()
    line.wait_until("live")
    assert line.pose == {key: pytest.approx(value, abs=0.01) for key, value in pose.items()}


def test_a_click_shows_fields_and_source(line):
    for point, expected in [
        (ON_OAK, {"kind": "model", "name": "old_oak", "position": "-40, 0, 30", "source": OAK_SOURCE}),
        (ON_TRACK, {"kind": "track", "name": "main", "velocity": "70", "source": ["line.scn:1"]}),
        (ON_POND, {"kind": "triangle", "material": "water", "source": ["yard.scm:1", "line.scn:3"]}),
        (ON_LOCO, {"kind": "dynamic", "name": "loco", "length": "16", "source": ["line.scn:7"]}),
    ]:
        line.click_at(point)
        assert line.inspected().items() >= expected.items()
        line.page.keyboard.press("Escape")
        assert line.page.is_hidden("#inspector")

    line.click_at(ON_LOCO)
    line.page.click("#fields summary:has-text('bogie')")
    line.page.locator("#fields .link", has_text="track:main").first.click()
    assert line.inspected()["name"] == "main"


def test_search_finds_records_and_models_and_flies_there(line):
    line.page.emulate_media(reduced_motion="no-preference")
    line.page.keyboard.type("/LO")
    assert line.listed("#results")[0] == ("loco", "dynamic")
    line.page.fill("#search", "elm")
    assert line.texts("#results") == ["Nothing matches"]
    line.page.fill("#search", "oak")
    line.page.press("#search", "Enter")
    assert line.inspected()["source"] == OAK_SOURCE
    eventually(lambda: line.pose["target"] == [-40, 0, 30], "the flight to end")


def test_a_layer_that_is_off_is_neither_drawn_nor_picked(line):
    for layer, point in {"Tracks": ON_TRACK, "Terrain": ON_POND, "Models": ON_OAK}.items():
        colour = line.colour_at(point)
        line.page.get_by_label(layer).uncheck()
        line.click_at(point)
        assert line.colour_at(point) is None
        assert line.page.is_hidden("#inspector")
        line.page.get_by_label(layer).check()
        assert line.colour_at(point) == colour is not None


def test_a_diagnostic_flies_to_its_place_or_says_that_it_has_none(line):
    pose = line.pose
    line.page.click(".diagnostic:has-text('missing-include')")
    assert line.inspected()["source"] == ["faults.inc:1", "yard.scm:4", "line.scn:3"]
    assert line.page.get_by_text("This has no place in the scene.").is_visible()
    assert line.pose == pose

    line.page.click(".diagnostic:has-text('lost')")
    assert line.inspected()["source"] == ["faults.inc:2", "yard.scm:4", "line.scn:3"]
    assert line.page.is_hidden("#no-place")
    assert line.pose["target"] == [70, 0, 40]


def test_names_from_files_stay_text(line):
    line.page.fill("#search", "<img")
    assert line.texts(".result span") == [MARKUP, "memcell"]
    line.page.click(".result")
    assert line.inspected().items() >= {"name": MARKUP, "text": "<b>bold</b>"}.items()
    line.shows(".diagnostic", "<i>gone.inc")
    assert line.page.locator("img, b, i").count() == 0


def test_a_save_changes_the_picture_in_place(tab, tmp_path):
    entry = write(tmp_path, FILES)
    yard, moved = entry.with_name("yard.scm"), [-10, 6, 30]
    with viewing(entry) as viewer:
        tab.open(viewer)
        tab.look_at(5, 10, 250)
        pose = tab.pose
        tab.click_at(ON_OAK)

        save(yard, "\n" + yard.read_text().replace("old_oak -40", "old_oak -10"))
        tab.shows("#change", "yard.scm: 1 changed")
        assert tab.pose == pose
        expected = {"position": "-10, 0, 30", "source": ["tree.inc:2", "yard.scm:4", "line.scn:3"]}
        assert tab.inspected().items() >= expected.items()
        marks = [-10, 0, 30], [-40, 0, 30], ON_POND
        assert [tab.colour_at(point) for point in marks] == ["pink", "grey", "blue"]
        tab.page.keyboard.press("Escape")
        assert [tab.colour_at(point) for point in (moved, ON_OAK)] == ["green", None]

        save(entry, entry.read_text().replace("main 150", "main 120"))
        tab.shows("#change", "line.scn: 2 changed")
        assert [tab.colour_at(point) for point in ([12, 4, 0], ON_TRACK)] == ["pink", "grey"]
        tab.page.click("#change-close")

        save(entry, entry.read_text().replace("-100 0.2 0 0", "-100 0.2 -40 0"))
        tab.shows("#change", "line.scn")
        assert tab.colour_at([0, 0.4, -20]) == "pink"
        assert tab.pose == pose


def test_a_change_too_large_to_compare_is_shown_by_chunk(tab, tmp_path):
    forest = "".join(model(x, z, "oak.t3d") for x in range(100, 350) for z in range(100, 350))
    entry = write(tmp_path, {"scenery/line.scn": TRACK + forest})
    with viewing(entry) as viewer:
        tab.open(viewer)
        tab.shows("#status", "62,500 models")
        chunks = tab.ask("preview.scene.chunks.size")
        save(entry, TRACK)
        tab.shows("#change", f"line.scn: {chunks} chunks changed")
        tab.page.click("#change-show")
        assert tab.pose["target"] == [224.5, 0, 224.5]
        assert [tab.colour_at(point) for point in ([200, 0, 100], [200, 0, 200])] == ["pink", None]


def test_the_page_outlasts_a_missing_file_and_a_restart(tab, tmp_path):
    entry = write(tmp_path, {"scenery/line.scn": TRACK})
    with viewing(entry) as viewer:
        tab.open(viewer)
        entry.unlink()
        tab.shows("#status", "The scene is empty")
        tab.shows(".diagnostic.error", "line.scn")
        save(entry, TRACK + POND)
        tab.shows("#status", "1 record, 1 triangle")
        pose = tab.pose
    tab.wait_until("failed")
    tab.shows("#status", "Not live")

    save(entry, TRACK + model())
    with viewing(entry, "--port", viewer.port):
        tab.shows("#status", "1 record, 1 model")
        assert tab.colour_at(ON_POND) is None
        assert tab.pose == pose
