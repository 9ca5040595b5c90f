"""Words, includes, transforms and recovery from mistakes."""

import pytest

from tests.maszyna.helpers import near, track
from tests.support import cell, model


def names(scene):
    return sorted(each["name"] for each in scene.all("memcell"))


@pytest.mark.parametrize(
    ("word", "real", "integer", "codes"),
    [
        ("1,5", 1, 1, {"bad-number"}),
        ("1.", 1, 1, set()),
        (".5", 0.5, 0, set()),
        ("+3", 3, 3, set()),
        ("-2.9", -2.9, -2, set()),
        ("1e3", 1000, 1, {"bad-integer"}),
        ("-8.73354e-005", -8.73354e-5, -8, {"bad-integer"}),
        ("12abc", 12, 12, {"bad-number"}),
        ("none", 0, 0, set()),
        ("nan", 0, 0, {"bad-number"}),
        ("inf", 0, 0, {"bad-number"}),
        ("0x10", 0, 0, {"bad-number"}),
        ("-", 0, 0, {"bad-number"}),
        ("1e", 0, 1, {"bad-number"}),
    ],
)
def test_a_number_is_read_as_the_game_reads_it(read, word, real, integer, codes):
    scene = read(track("t").replace("0.2 20 20", f"{word} 20 {word}"))
    assert (scene["track:t"]["friction"], scene["track:t"]["quality"]) == (real, integer)
    assert set(scene.codes) == codes


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ('X"Q R"Y', "xQ Ry"),
        ('"a\\b"', "ab"),
        ("a\\b,c", "a\\b,c"),
        ('"" a', "a"),
        ("a//b\n", "a"),
        ("a/*x*/", "a"),
        ("/*/ b */a", "a"),
        ('"a;/*b"', "a;/*b"),
        ("ŻA", "Ża"),
    ],
)
def test_words(read, written, name):
    scene = read(cell(written))
    assert (names(scene), scene.codes) == ([name], [])


@pytest.mark.parametrize(
    ("word", "name", "text", "codes"),
    [
        ("(p1)_(p2):x", "ab_c d:x", "Ab_C D:x", set()),
        ("(P1)", "ab", "(P1)", set()),
        ('"(p1)"', "ab", "Ab", set()),
        ("a(p3)", "anone", "anone", {"missing-parameter"}),
        ("a(p0)", "anone", "anone", {"missing-parameter"}),
        ("a(pxyz)", "anone", "anone", {"missing-parameter"}),
        ("a(p1", "a(p1", "a(p1", set()),
    ],
)
def test_placeholders(read, word, name, text, codes):
    scene = read('include t.inc Ab "C D" end', {"t.inc": cell(word).replace("idle", word)})
    assert scene.only("memcell") == near({"name": name, "text": text})
    assert set(scene.codes) == codes


def test_a_path_may_hold_a_placeholder_and_the_end_of_a_file_closes_an_include(read):
    scene = read("include t.inc leaf", {"t.inc": '"include" (p1).inc x end', "leaf.inc": cell("(p1)")})
    assert (names(scene), scene.codes) == (["x"], ["include-at-end"])


def test_a_file_may_include_itself_if_that_ends(read):
    files = {"t.inc": cell("(p1)") + "include (p2) (p3) (p4) end", "empty.inc": ""}
    scene = read("include t.inc a t.inc b empty.inc end", files)
    assert names(scene) == ["a", "b"]
    assert "include-cycle" not in scene.codes


def test_a_chain_that_grows_without_end_stops_at_the_limit(read):
    scene = read("include t.inc a end " + cell("after"), {"t.inc": "include t.inc (p1)a end"})
    assert (names(scene), scene.codes) == (["after"], ["include-depth"])


def test_include_with_a_capital_is_no_keyword_where_case_is_kept(read):
    assert read(cell("a").replace("idle", "Include"))["memcell:a"]["text"] == "Include"


def test_the_worked_transforms(read):
    scene = read(
        "origin 100 0 200 rotate 0 90 0 scale 2 2 2 node -1 0 m model 1 0 3 15 hut.t3d none endmodel\n"
        "rotate 90 90 0 node -1 0 t triangles grass 1 2 3 0 1 0 0 0 end 0 0 0 0 1 0 0 0 end "
        "5 0 0 0 1 0 0 0 endtri event e putvalues 0 none 1 2 3 Go 0 0 endevent endscale endorigin"
    )
    assert scene.only("model") == near({"position": [106, 0, 198], "angles": [0, 105, 0], "scale": [2, 2, 2]})
    assert scene.only("triangles")["vertices"][0] == near([102, -3, 199])
    assert scene.only("triangles")["normals"][0] == near([1, 0, 0])
    assert scene["event:e"]["position"] == [101, 2, 203]


def test_an_origin_is_neither_turned_nor_scaled_and_a_bad_scale_counts_as_one(read):
    scene = read(f"rotate 0 90 0 scale 2 3 4\nscale 5 0 5 origin 1 2 3 {model()} endorigin endscale endscale")
    assert scene.only("model") == near({"position": [1, 2, 3], "scale": [2, 3, 4]})
    assert scene.reports == [(2, "bad-scale")]


@pytest.mark.parametrize(
    ("mistake", "code"),
    [
        ("node -1 0 x memcell 0 0 0 idle 0 0 none", "unfinished"),
        ("node -1 0 x memcell 0 0 0 rotate 90 90 none", "unfinished"),
        ("node -1 0 x memcell 0 0 0 idle 0 0 endmemcell", "missing-field"),
        ("node -1 0 x memcel 0 0 0 idle 0 0 none endmemcell", "unknown-node"),
        ("node -1 0 x model 0 0 0 0 hut.t3d none", "unfinished"),
        ("node -1 0 x model 0 0 0 0 hut.t3d none angles 1 2 endmodel", "missing-field"),
        ("node -1 0 x model 0 0 0 0 hut.t3d none lights on endmodel", "bad-light"),
        ("node -1 0 x model 1e30 0 0 0 hut.t3d none endmodel", "far-away"),
        ("node -1 0 x lines 0 0 0 1 0 0 0 1 1 1", "unfinished"),
        ("node -1 0 x triangles grass 0 0 0 0 1 0 0,0 end 1 0 0 0 1 0 0,0 endtri", "commas-in-shape"),
        # The words of nine such vertices, or of three such points, add up to whole ones.
        (
            "node -1 0 x triangles grass " + " end ".join(["1,2,3 0,1,0 0,0"] * 9) + " endtri",
            "commas-in-shape",
        ),
        (
            "node -1 0 x triangles grass " + " end ".join(["1 2 3 0 1 0 0,0"] * 9) + " endtri",
            "commas-in-shape",
        ),
        ("node -1 0 x line_strip 0 0 0 1 0,0,0 1,1,1 2,0,2 endline", "commas-in-shape"),
        ("node -1 0 x triangles material diffuse: 1 2 3 grass 0 0 0 0 1 0 0 0 endtri", "missing-field"),
        ("node -1 0 x sound 0 0 0 [ a b endsound", "unclosed-set"),
        ("node -1 0 x sound 0 0 0 { soundmain: a endsound", "missing-field"),
        ("node -1 0 x eventlauncher 0 0 0 -1 none 0 none none", "unfinished"),
        ("node -1 0 x dynamic a b c t 0 nobody 0 5 enddynamic", "missing-field"),
        ("node -1 0 x dynamic a b c t 0 nobody 0 0 spare enddynamic", "missing-field"),
        ("node -1 0", "unfinished"),
        (track("x").replace("endtrack\n", ""), "unfinished"),
        (track("x", kind="norml").strip(), "unknown-track-kind"),
        (track("x", options="velocity").strip(), "missing-field"),
        ("event x multiple 0 none a b", "unfinished"),
        ("event x wibble 0 none a b endevent", "unknown-event"),
        ("event x updatevalues 0 none a 1 2 3 endevent", "surplus-value"),
        ("camera 1 2 3 4 5 6", "unfinished"),
        ("time noon endtime", "bad-time"),
        ("rotate 0 90", "missing-field"),
        ("description never closed", "unfinished"),
        ("include t.inc 1 2", "unfinished-include"),
        ("include t.inc 1 2 END", "include-end-case"),
        ("include end", "include-without-path"),
        ("include ../../outside.inc end", "outside-root"),
    ],
)
def test_one_mistake_costs_one_statement(read, mistake, code):
    after = f"origin 0 0 5\n{model(1)}{cell('b')}endorigin"
    scene = read(f"{cell('a')}{mistake}\n{after}", {"t.inc": cell("x")})
    assert list(scene.records) == ["memcell:a", "memcell:b"]
    assert scene.nodes == near([{"kind": "model", "position": [1, 0, 5]}])
    assert [(each.line, each.code, each.severity) for each in scene.diagnostics] == [(2, code, "error")]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (cell("a").replace("endmemcell", "endmemcel"), "wrong-terminator"),
        (cell('a"'), "unclosed-quote"),
        (cell("a").replace("idle", '"x\ny"'), "quote-over-lines"),
        (cell("a") + "/* ", "unclosed-comment"),
        (cell("a").replace("0 0 none", "1e999 0 none"), "huge-number"),
        (cell("a").replace("memcell 0", "memcell 250001"), "outside-region"),
    ],
)
def test_mistakes_that_cost_nothing(read, text, code):
    scene = read(text)
    assert (names(scene), scene.codes) == (["a"], [code])


def test_shapes_outside_the_games_region_are_kept_and_counted_in_one_error(read):
    scene = read("node -1 0 x lines 0 0 0 1 3e5 0 0 3e5 1 1 endline\n" * 3)
    assert [node["vertices"][0][0] for node in scene.nodes] == [3e5] * 3
    assert scene.codes == ["shape-outside-region"]
