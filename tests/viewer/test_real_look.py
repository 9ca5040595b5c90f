"""Meshes and images in the browser."""

import io

from PIL import Image

from tests.support import REPOSITORY, eventually, model, write
from tests.viewer.viewing import viewing

# A roof, 20 m by 10 m and 3 m high. A .t3d has z up.
ROOF = """Parent: none Type: Mesh Name: roof Anim: false
Ambient: 255 255 255 Diffuse: 255 255 255 Specular: 0 0 0 SelfIllum: false Wire: false WireSize: 1
Opacity: 100 Map: tiles MaxDistance: 50 MinDistance: 0
Transform: 1 0 0 0  0 1 0 0  0 0 1 0  0 0 0 1
NumVerts: 6
-1  0 -5 3 0 0 1 0 0   20 -5 3 0 0 1 1 0   20 5 3 0 0 1 1 1
-1  0 -5 3 0 0 1 0 0   20 5 3 0 0 1 1 1    0 5 3 0 0 1 0 1
"""
LAWN = """node -1 0 none triangles lawn
  20 0 -20 0 1 0 0 0 end  60 0 -20 0 1 0 1 0 end  40 0 -60 0 1 0 0.5 1 endtri
"""
TRACK = """node -1 0 main track normal 120 1.435 0.15 25 20 0 flat vis steel 4 bed 0.2 0.5 1.1
  -60 0.2 30 0  0 0 0  0 0 0  60 0.2 30 0  0 endtrack
"""
TURNED_HUT = "node -1 0 hut model -20 0 -20 90 hut.t3d none endmodel\n"
ON_HUT, ON_OAK, ON_BED = [-20, 3, -5], [-50, 6, -30], [0, 0.2, 31.3]
LAWN_BOTTOM, LAWN_TOP = [40, 0, -28], [40, 0, -48]


def image(top, bottom=None, format="PNG", **options):
    picture = Image.new("RGB", (16, 16), top)
    picture.paste(bottom or top, (0, 8, 16, 16))
    picture.save(data := io.BytesIO(), format, **options)
    return data.getvalue()


FILES = {
    "scenery/line.scn": TRACK + LAWN + TURNED_HUT + model(-50, -30, "oak.t3d") + "FirstInit\n",
    "models/hut.t3d": ROOF,
    "textures/tiles.png": image("red"),
    "textures/lawn.png": image("blue", "green"),
    "textures/bed.dds": image("blue", format="DDS", pixel_format="DXT1"),
    "textures/steel.png": image("black"),
}


def test_meshes_and_images_replace_the_stand_ins_and_follow_saves(tab, tmp_path):
    with viewing(write(tmp_path, FILES)) as viewer:
        tab.open(viewer)
        tab.look_at(0, -10, 170)
        points = ON_HUT, ON_OAK, ON_BED, LAWN_BOTTOM, LAWN_TOP
        plain = [tab.colour_at(point) for point in points]
        assert plain[:3] == [None, "green", "grey"]

        tab.turn_real_look_on()
        assert [tab.colour_at(point) for point in points] == ["red", "green", "blue", "green", "blue"]
        tab.shows(".diagnostic", "oak.t3d")
        assert tab.page.is_hidden("#news")
        for point, name in (ON_HUT, "hut"), (ON_OAK, "oak.t3d"), (ON_BED, "main"), (LAWN_TOP, "lawn"):
            tab.click_at(point)
            assert tab.inspected()["name"] == name
        tab.page.keyboard.press("Escape")

        write(tmp_path, {"textures/tiles.png": image("blue")})
        eventually(lambda: tab.colour_at(ON_HUT) == "blue", "the saved image")
        write(tmp_path, {"models/hut.t3d": ROOF[:-40]})
        tab.shows("#news", "hut.t3d")
        eventually(lambda: tab.colour_at(ON_HUT) is None, "the stand-in")

        tab.page.get_by_label("Real look").uncheck()
        assert [tab.colour_at(point) for point in points] == plain


def test_a_model_file_is_shown_alone(tab, tmp_path):
    write(tmp_path, FILES)
    with viewing(tmp_path / "models/hut.t3d") as viewer:
        tab.open(viewer)
        tab.turn_real_look_on()
        assert tab.pose["target"] == [-10, 3, 0]
        assert tab.colour_at([-10, 3, 0]) == "red"


def test_a_route_has_its_terrain_and_vehicles(tab, tmp_path):
    activity = REPOSITORY / "examples/open-rails/ROUTES/Lakeside/ACTIVITIES/morning.act"
    tab.page.set_viewport_size({"width": 720, "height": 300})
    with viewing(activity, "--cache-dir", tmp_path) as viewer:
        tab.open(viewer)
        x, y, z = tab.ask("[...preview.scene.records.values()].find(({ engine }) => engine).position")
        tab.page.evaluate("hash => location.hash = hash", f"{x},{y},{z},40,0,90")
        tab.page.locator("#layers").get_by_label("Path").uncheck()
        roof, beside = [x + 1, y + 3.5, z + 1], [x + 11, y, z + 11]
        assert (tab.colour_at(roof), tab.colour_at(beside)) == ("red", None)
        tab.turn_real_look_on()
        assert tab.colour_at(roof) not in ("red", None) and tab.colour_at(beside) is not None
        tab.click_at(roof)
        assert tab.inspected()["kind"] == "dynamic"
