"""Finding things and mistakes, and keeping one's place through edits, reloads and narrow windows."""

import pytest

from tests.support import cell, eventually, model, save, write
from tests.viewer.viewing import viewing


def track(west, east, z=0, name="none", options=""):
    return (
        f"node -1 0 {name} track normal 100 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1\n"
        f"  {west} 0.2 {z} 0  0 0 0  0 0 0  {east} 0.2 {z} 0  0\n  {options} endtrack\n"
    )


LINE = track(-90, -30) + track(-30, 30, options="event1 ring") + track(30, 90)
YARD = """node -1 0 points track switch 30 1.435 0.15 25 20 0 flat vis rail 4 rail 0.2 0.5 1.1
  0 0.2 40 0  0 0 0  0 0 0  30 0.2 40 0  0   0 0.2 40 0  0 0 0  0 0 0  30 0.2 45 0  0 endtrack
node -1 0 pond triangles water
  20 0 -20 0 1 0 0 0 end  60 0 -20 0 1 0 0 0 end  40 0 -50 0 1 0 0 0 endtri
node -1 0 home model -60 0 -30 0 signal.t3d none lights 0 1 endmodel
event ring multiple 0 none show_stop endevent
event show_stop lights 0 home 1 0 endevent
"""
SCENERY = LINE + YARD + model(-60, 30, "trees/oak.t3d") + cell("<b>memo</b>", x=70) + "FirstInit\n"
ENTRY = "scenery/a line.scn"


@pytest.fixture(scope="module")
def unedited(browser, tmp_path_factory):
    with viewing(write(tmp_path_factory.mktemp("game"), {ENTRY: SCENERY})) as viewer:
        yield viewer


@pytest.fixture
def line(tab, unedited):
    tab.open(unedited)
    return tab


def test_search_knows_kinds_types_meshes_materials_and_ids(line):
    for query, expected in {
        "switch": [("points", "switch")],
        "signal": [("home", "model")],
        "OAK": [("trees/oak.t3d", "model")],
        "pond": [("pond", "triangle")],
        "water": [("pond", "triangle")],
        "event lights": [("show_stop", "event")],
    }.items():
        assert line.search(query) == expected
    assert len(line.search("ballast")) == 3
    line.click_at([-60, 0.4, 0])
    id = line.inspected()["id"]
    assert line.search(id) == [(id, "track")]


def test_switches_and_loose_ends_are_layers(line):
    line.page.get_by_label("Tracks").uncheck()
    line.page.get_by_label("Loose ends").uncheck()
    assert line.colour_at([0, 0.38, 40]) == "orange"
    line.page.get_by_label("Switches").uncheck()
    assert line.colour_at([0, 0.38, 40]) is None
    line.page.get_by_label("Loose ends").check()
    assert [line.colour_at([x, 0.38, 0]) for x in (-90, -30, 90)] == ["violet", None, "violet"]


def test_a_thing_lists_its_users_and_back_returns_to_it(line):
    line.search("home")
    line.page.press("#search", "Enter")
    pose = line.pose
    assert line.related("Used by") == [("show_stop", "event")]
    line.page.click("#related .result")
    assert line.related("Used by") == [("ring", "event")]
    line.page.click("#related .result")
    assert [kind for _, kind in line.related("Used by")] == ["track"]
    line.page.click("#related .result")
    assert line.pose != pose

    for name in "ring", "show_stop", "home":
        line.page.go_back()
        line.shows("#inspector-name", name)
    assert line.pose == {key: pytest.approx(value, abs=0.01) for key, value in pose.items()}


def test_a_source_line_becomes_a_link_to_the_chosen_editor(line):
    line.click_at([60, 0.4, 0])
    line.inspected()
    assert line.page.get_attribute("#source .site", "href") is None
    line.page.select_option("#editor", "vscode")
    line.page.reload()
    link = line.page.get_attribute("#source .site", "href")
    assert link.startswith("vscode://file/") and link.endswith("/scenery/a%20line.scn:7")

    line.page.evaluate("document.cookie = 'loaderd-editor=javascript'")
    line.page.reload()
    assert line.page.get_attribute("#source .site", "href") is None


@pytest.mark.parametrize("width", [1200, 860, 640, 500])
def test_the_inspector_covers_neither_its_object_nor_the_controls(tab, unedited, width):
    tab.page.set_viewport_size({"width": width, "height": 500})
    tab.open(unedited)
    tab.search("pond")
    tab.page.press("#search", "Enter")
    tab.inspected()

    def element_at(x, y):
        return tab.page.evaluate("([x, y]) => document.elementFromPoint(x, y).id", [x, y])

    corners = [20, 0, -20], [60, 0, -20], [40, 0, -50]
    assert {element_at(*tab.pixel_of(corner)) for corner in corners} == {"picture"}
    for id in "search", "view-all", "view-tilted", "inspector-close":
        box = tab.page.locator(f"#{id}").bounding_box()
        assert element_at(box["x"] + box["width"] - 3, box["y"] + box["height"] / 2) == id
    assert tab.page.evaluate("document.documentElement.scrollWidth") == width


def test_the_keyboard_reaches_everything_in_a_few_steps(line):
    keyboard = line.page.keyboard

    def tabs_to(id):
        for count in range(1, 30):
            keyboard.press("Tab")
            if line.page.evaluate("document.activeElement.id") == id:
                return count
        pytest.fail(f"Tab never reaches {id}")

    assert tabs_to("search") == 1
    keyboard.type("track")
    for key in "Tab", "ArrowDown", "ArrowUp", "Enter":
        keyboard.press(key)
    assert line.inspected()["id"] == line.listed("#results")[0][0]
    assert tabs_to("inspector-show") <= 4
    assert tabs_to("picture") <= 10
    assert line.page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"


def test_an_edited_track_stays_selected_and_only_it_is_marked(tab, tmp_path):
    entry = write(tmp_path, {ENTRY: SCENERY})
    with viewing(entry) as viewer:
        tab.open(viewer)
        tab.wait_for_checks()
        tab.click_at([0, 0.4, 0])
        id = tab.inspected()["id"]

        save(entry, SCENERY.replace("0 0 0  30 0.2 0 0", "0 0 0  29.7 0.2 0 0"))
        tab.shows("#change", "line.scn")
        assert tab.texts("#change-text") == ["a line.scn: 1 changed"]
        assert tab.inspected()["id"] != id and tab.inspected()["source"] == ["a line.scn:4"]
        assert [tab.colour_at([x, 0.38, 0]) for x in (-60, 0, 60)] == ["grey", "pink", "grey"]

        tab.shows("#news", "New warning: this track ends 0.300 m from")
        tab.page.click("#news-text")
        assert tab.pose["target"] == pytest.approx([30, 0.38, 0], abs=0.31)
        tab.page.keyboard.press("Escape")
        tab.look_at(30, 0, 100)
        ring = 7 * 100 / tab.ask("preview.picture.camera.focal")
        assert tab.colour_at([30, 0.38, ring]) == "orange"

        save(entry, SCENERY)
        tab.shows("#diagnostics-summary", "0 errors, 0 warnings")
        assert tab.page.is_hidden("#news")


def test_a_new_error_comes_first_and_flies_to_its_track_and_the_list_keeps_its_state(tab, tmp_path):
    old = "".join(f"include gone{number}.inc end\n" for number in range(40)) + cell("twin") * 2
    entry = write(tmp_path, {ENTRY: old + LINE + YARD + "FirstInit\n"})
    with viewing(entry) as viewer:
        tab.open(viewer)
        tab.wait_for_checks()
        assert tab.texts(".group span") == ["missing-include", "40", "duplicate-name", "1"]
        assert (tab.texts(".diagnostic"), tab.page.is_hidden("#news")) == ([], True)
        tab.page.click(".group:has-text('missing-include')")
        tab.page.fill("#diagnostics-filter", "error -gone1")
        assert len(tab.texts(".diagnostic")) == 29
        tab.page.eval_on_selector("#diagnostics", "list => list.scrollTop = 200")

        save(entry, "\n" + entry.read_text().replace("0 0 0  90 0.2", "0 0 0  90 0,2"))
        tab.shows("#news", "New error: '0,2' is not a number")
        assert tab.texts(".group span") == ["From the last save", "1", "missing-include", "29"]
        assert tab.page.eval_on_selector("#diagnostics", "list => list.scrollTop") >= 200
        tab.page.click(".diagnostic.new")
        eventually(lambda: tab.related("Stands in"), "the checks to place it")
        tab.page.click("#inspector-show")
        assert tab.pose["target"] == pytest.approx([60, 0, 0], abs=0.5)


def test_a_reload_keeps_layers_and_selection_and_another_file_starts_afresh(tab, tmp_path):
    far = {"scenery/far.scn": track(5000, 5100, z=7000)}
    with viewing(write(tmp_path, {ENTRY: SCENERY})) as viewer:
        tab.open(viewer)
        tab.page.get_by_label("Tracks").uncheck()
        tab.click_at([-60, 6, 30])
        tab.page.reload()
        assert tab.inspected()["name"] == "trees/oak.t3d"
        assert not tab.page.get_by_label("Tracks").is_checked()
        assert tab.colour_at([-60, 0.4, 0]) is None

    with viewing(write(tmp_path, far), "--port", viewer.port):
        tab.shows("#title", "far.scn")
        tab.wait_until("live")
        assert tab.pose["target"] == pytest.approx([5050, 0, 7000], abs=0.5)
        assert tab.colour_at([5050, 0.4, 7000]) == "grey"
        assert tab.page.is_hidden("#inspector")
