"""What only `check` looks for, and what it must not take for a mistake."""

import pytest

from tests.maszyna.helpers import track, wire
from tests.support import cell, check, write

VAN = {"../dynamic/pkp/van.fiz": "Dimensions: L=20\nWheels: Bd=12\n"}
TRIANGLE = "0 0 0 0 1 0 0 0 end 0 0 1 0 1 0 0 0 end 1 0 0 0 1 0 0 0"


@pytest.fixture
def found(tmp_path):
    """Check a text, and return the line and the code of each diagnostic."""

    def found(text, others=None, *flags, name="main.scn"):
        entry = write(tmp_path / "scenery", {name: text, **(others or {})})
        return sorted((each["line"], each["code"]) for each in check(entry, *flags))

    return found


def skinned(skin):
    return f"node -1 0 none model 0 0 0 0 notload {skin} endmodel"


def shape(material):
    return f"node -1 0 none triangles {material} {TRIANGLE} endtri"


def train(offset, on="t", timetable="none", vehicles=1):
    van = "node -1 0 none dynamic pkp skin van 0 nobody 3 0 enddynamic "
    return f"trainset {timetable} {on} {offset} 0 {van * vehicles} endtrainset\n"


@pytest.mark.parametrize(
    ("text", "file", "missing"),
    [
        (shape("photo"), "photo.jpg", False),
        (shape("/photo.tga"), "photo.dds", False),
        (shape("photo|gone"), "photo.dds", False),
        (shape("paint"), "paint,1.dds", True),
        (skinned("Paint"), "paint,1.dds", False),
        (skinned("paint"), "paint,2.dds", True),
        (skinned("paint|paint"), "paint,1.dds", True),
        (skinned("a|a|a|a|gone"), "a.dds", False),
        (skinned("a|gone"), "a.dds", True),
    ],
)
def test_where_the_game_finds_a_texture(found, text, file, missing):
    assert found(text, {f"../textures/{file}": ""}, "--assets") == [(1, "missing-texture")] * missing


@pytest.mark.parametrize(
    ("timetable", "missing"), [("10", True), ("11", False), ("199", False), ("200", True), ("80km", False)]
)
def test_a_timetable_may_be_a_speed_limit(found, timetable, missing):
    text = track("t") + train(50, timetable=timetable)
    assert found(text, VAN, "--assets") == [(2, "missing-timetable")] * missing


@pytest.mark.parametrize(
    ("flags", "source", "reported"),
    [
        (("section", "section"), "b", True),
        (("section", ""), "b", False),
        (("section", "section"), "a", False),
    ],
)
def test_joined_wires_of_two_power_sections(found, flags, source, reported):
    text = "".join(
        f"node -1 0 {name} tractionpowersource 0 0 0 3300 0 0.2 4000 1 3 60 {flag} end\n"
        for name, flag in zip("ab", flags, strict=True)
    )
    text += wire("v", source="a") + wire("w", "0 6 50", "0 6 100", source=source)
    assert found(text) == [(4, "power-sections-joined")] * reported


@pytest.mark.parametrize(("delay", "reported"), [(4.9, True), (-10, True), (5, False)])
@pytest.mark.parametrize("children", ["e", "else e"])
def test_an_event_repeats_itself_only_after_five_seconds(found, delay, children, reported):
    assert found(f"event e multiple {delay} none {children} endevent") == [(1, "no-repeat")] * reported


@pytest.mark.parametrize(
    ("second", "reported"),
    [
        (train(50), True),
        (train(69), True),
        (train(70), False),
        (train(5, on="u"), False),
        (train(5, on="u", vehicles=3), True),
        (train(95, vehicles=4), True),
    ],
)
def test_trains_that_overlap(found, second, reported):
    text = track("t") + track("u", "0 0 100", "0 0 200") + train(50) + second
    assert found(text, VAN) == [(4, "trains-overlap")] * reported


@pytest.mark.parametrize("folder", ["route (PL)", "route (p1)"])
def test_a_folders_name_hides_nothing_in_a_fragment(tmp_path, folder):
    text = "include gone.scm end\n" + cell("c") * 2 + track("t", end="0 0 0.01")
    diagnostics = check(write(tmp_path / folder, {"part (p2).scm": text}))
    assert sorted(each["code"] for each in diagnostics) == [
        "duplicate-name",
        "missing-include",
        "zero-length",
    ]


def test_a_word_that_only_looks_like_a_placeholder_hides_nothing(found):
    assert found("(pl)\ninclude (PL)/gone.scm end", name="a.scm") == [
        (1, "unknown-word"),
        (2, "missing-include"),
    ]


def test_a_template_is_told_only_of_what_no_parameter_can_mend(found):
    text = "include (p1).inc end\n" + track("(p2)", end="0 0 (p3)", options="wibble") + "(P4)\n"
    text += "event (p2)_on visible 0 (p2) (p5) endevent\n" + cell("c", x="(p6)") + cell("d", x="1,5")
    assert found(text, name="a.inc") == [(2, "unknown-option"), (6, "bad-number")]


def test_each_missing_file_is_one_diagnostic_however_long_its_name(found):
    long = "x" * 100
    text = f"include {long}a.inc end\ninclude {long}b.inc end\ninclude {long.upper()}a.inc end"
    assert found(text) == [(1, "missing-include"), (2, "missing-include")]
