"""`loaderd check`, as an author runs it."""

import json
import signal
import subprocess

import pytest

from tests.maszyna.helpers import near, track, wire
from tests.support import EXAMPLE, LOADERD, cell, check, eventually, model, run, save, write

VAN = {"../dynamic/pkp/van.fiz": "Dimensions: L=20\nWheels: Bd=12\n"}
SOUND = "node -1 0 horn sound 4 5 6 horn.wav endsound\n"
SOURCE = "node -1 0 feeder tractionpowersource 7 8 9 3300 0 0.2 4000 1 3 60 end\n"
PRELUDE = (
    track("main") + cell("signal") + model(name="lamp") + "event open friction 0 none 1 endevent\n"
).replace("\n", " ")


def launcher(events, name="key"):
    return f"node -1 0 {name} eventlauncher 1 2 3 10 a 0 {events} end\n"


def van(name="van", type="van"):
    return f"node -1 0 {name} dynamic pkp skin {type} 0 nobody 3 0 enddynamic\n"


def train(offset, vehicles):
    return f"trainset none main {offset} 0\n{vehicles}endtrainset\n"


def where(diagnostics):
    return [(each["file"].rpartition("/")[2], each["line"], each["code"]) for each in diagnostics]


def codes(diagnostics):
    return [each["code"] for each in diagnostics]


@pytest.fixture
def scenery(tmp_path, monkeypatch):
    """The working folder."""
    folder = tmp_path / "scenery"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def found(scenery):
    def found(text, others=None, *flags, name="main.scn"):
        return check(write(scenery, {name: text, **(others or {})}), *flags)

    return found


def test_a_report_has_the_place_cause_effect_suggestion_source_count_and_chain(scenery):
    signal = "// A signal.\n\tevent (p1)_stop swich 0 main 1 endevent\n"
    signals = "".join(f"include signal.inc s{number} end\n" for number in range(100_000))
    write(scenery, {"main.scn": "\ninclude line.scm end", "line.scm": signals, "signal.inc": signal})
    done = run("check", "main.scn")
    assert done.stdout.splitlines() == [
        "signal.inc:2: error: 'swich' is no type of event, and the game skips the event; "
        "did you mean 'switch'? (100,000 times) [unknown-event]",
        "      2 | event (p1)_stop swich 0 main 1 endevent",
        "          included from line.scm:1",
        "          included from main.scn:2",
    ]
    assert (done.exit_code, done.stderr) == (1, "1 error and 0 warnings in 1 scene\n")


def test_a_dangling_name_in_a_template_is_one_entry_with_a_count(found):
    uses = "".join(f"include gate.inc g{number} end\n" for number in range(500))
    (only,) = found(uses, {"gate.inc": "event (p1) multiple 0 none (p1)_bell endevent"})
    assert (only["code"], only["count"], only["included_from"][0]["line"]) == ("undefined-name", 500, 1)


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("cp1250", "\r\n"), ("utf-8-sig", "\r")])
def test_the_source_line_is_shown_as_text_that_cannot_steer_a_terminal(scenery, encoding, line_end):
    write(scenery, {"main.scn": line_end.join(["", "żółw // \x1b[2J", "FirstInit"]).encode(encoding)})
    assert run("check", "main.scn").stdout.splitlines()[1:] == ["      2 | żółw // \\x1b[2J"]


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.truck", b""), ("a.truck", b"\xef\xbb\xbf"), ("a.scn", b"bogus // \x81\x90\nFirstInit")],
)
def test_quoting_an_empty_or_undecodable_file_adds_no_message(scenery, name, data):
    write(scenery, {name: data})
    done = subprocess.run([*LOADERD, "check", name], capture_output=True, text=True)
    assert done.stdout.startswith(f"{name}:1: error:")
    assert done.stderr == "1 error and 0 warnings in 1 scene\n"


@pytest.mark.parametrize(
    ("body", "missing", "effect"),
    [
        ("updatevalues 0 signal|gone * * *", "memcell", "disables"),
        ("addvalues 0 gone * 1 *", "memcell", "disables"),
        ("copyvalues 0 gone signal", "memcell", "disables"),
        ("copyvalues 0 signal gone", "memcell", "disables"),
        ("getvalues 0 gone", "memcell", "disables"),
        ("whois 0 gone", "memcell", "disables"),
        ("logvalues 0 gone", "memcell", "disables"),
        ("switch 0 gone 1", "track", "disables"),
        ("trackvel 0 gone 40", "track", "disables"),
        ("voltage 0 gone 3000", "power source", "disables"),
        ("sound 0 gone 1", "sound", "disables"),
        ("lights 0 gone 1", "model", "disables"),
        ("animation 0 gone rotate arm 0 0 90 10", "model", "disables"),
        ("texture 0 gone 1 red none", "model", "disables"),
        ("visible 0 gone 1", "model", "disables"),
        ("texture 0 lamp 1 red gone", "memcell", "leaves that out"),
        ("multiple 0 none open gone", "event", "leaves that out"),
        ("multiple 0 none open else gone", "event", "leaves that out"),
        ("multiple 0 gone open condition memcompare * 1 *", "memcell", "drops the memcell test"),
        ("multiple 0 gone open condition trackfree", "track", "silently drops the track test"),
        ("multiple 0 gone open condition trackoccupied", "track", "silently drops the track test"),
    ],
)
def test_what_an_event_lacks_is_named_with_what_the_game_does(found, body, missing, effect):
    (only,) = found(f"{PRELUDE}\nevent e {body} endevent")
    assert (only["severity"], only["code"], only["line"]) == ("error", "undefined-name", 2)
    assert f"the {missing} 'gone'; the game {effect}" in only["message"]


@pytest.mark.parametrize(
    ("statement", "missing", "meant", "position"),
    [
        (track("t", "9 0 0", "9 0 50", "event1 opne"), "event 'opne'", "open", [9, 0.18, 0]),
        (track("t", "9 0 0", "9 0 50", "friction singal"), "memcell 'singal'", "signal", [9, 0.18, 0]),
        (launcher("opne"), "event 'opne'", "open", [1, 2, 3]),
        (launcher("open opne"), "event 'opne'", "open", [1, 2, 3]),
        (launcher("open none condition singal * 1 *"), "memcell 'singal'", "signal", [1, 2, 3]),
        (
            "origin 0 0 5 node -1 0 c memcell 1 0 0 a 0 0 mian endmemcell endorigin",
            "track 'mian'",
            "main",
            [1, 0, 5],
        ),
        (wire("wire1", tail="parallel wire11"), "traction 'wire11'", "wire1", [0, 6, 0]),
    ],
)
def test_what_a_node_lacks_has_a_suggestion_and_a_position(found, statement, missing, meant, position):
    (only,) = found(f"{PRELUDE}\n{statement}")
    assert only == near({"code": "undefined-name", "line": 2, "position": position})
    assert missing in only["message"]
    assert only["message"].endswith(f"did you mean '{meant}'?")


@pytest.mark.parametrize(
    "text",
    [
        "event e multiple 0 gone open endevent",
        "event e multiple 0 none none_gone open endevent",
        "event gone:event1 multiple 0 none open endevent",
        "event e visible 0 main 0 endevent",
        "event e updatevalues 0 later * 1 * endevent " + cell("later"),
        "isolated block main endisolated event e updatevalues 0 block * 1 * endevent",
        *(
            f"event {name} friction 0 none 1 endevent\n" * 2
            for name in ("#a", "lineinfo:", "a_warning", "a_shp")
        ),
        "config joinduplicatedevents yes endconfig event open friction 0 none 2 endevent",
        "FirstInit " + model() + cell("late"),
    ],
)
def test_what_is_harmless_in_the_game_is_not_reported(found, text):
    assert found(f"{PRELUDE}\n{text}") == []


@pytest.mark.parametrize(
    ("first", "effect"), [("friction 0 none 1", "runs neither"), ("multiple 0 none", "runs both")]
)
def test_a_duplicate_event_names_the_first(found, first, effect):
    (only,) = found(f"event e {first} endevent\nevent E friction 0 none 2 endevent")
    assert (only["severity"], only["code"], only["line"]) == ("error", "duplicate-event", 2)
    assert "main.scn:1" in only["message"]
    assert effect in only["message"]


@pytest.mark.parametrize(
    ("statement", "position"),
    [
        (track("t"), [100, 0.18, 0]),
        (wire("w"), [100, 6, 0]),
        (cell("c", x=1), [101, 0, 0]),
        (launcher("none"), [101, 2, 3]),
        (SOUND, [104, 5, 6]),
        (SOURCE, [107, 8, 9]),
        (model(z=2, name="m"), [100, 0, 2]),
    ],
)
def test_a_duplicate_node_names_the_first_and_has_its_own_position(found, statement, position):
    (only,) = found(f"{statement}origin 100 0 0\n{statement}endorigin")
    assert only == near({"severity": "warning", "code": "duplicate-name", "line": 3, "position": position})
    assert "main.scn:1; the game keeps both, and finds only the last" in only["message"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("event e lights 0 late 1 endevent\nFirstInit\n" + model(name="late"), [(1, "defined-late")]),
        (
            launcher("late") + "FirstInit\nevent late friction 0 none 1 endevent",
            [(1, "defined-late"), (3, "after-firstinit")],
        ),
        (
            "FirstInit\n" + track("t") + wire("w") + launcher("none"),
            [(n, "after-firstinit") for n in (2, 3, 4)],
        ),
        (track("main") + train(50, van()) + "FirstInit", [(2, "train-before-firstinit")]),
        ("isolated block main endisolated\n" + track("main"), [(1, "undefined-name")]),
        (wire("w", source="feeder") + "FirstInit\n" + SOURCE, [(1, "undefined-power-source")]),
        ("origin 1 0 0\nscale 2 2 2\ngroup\n", [(line, "left-open") for line in (1, 2, 3)]),
        ("endorigin\nendscale\nendgroup\nendtrainset", [(line, "unmatched-end") for line in (1, 2, 3, 4)]),
        (track("main") + "trainset none main 50 0\n" + van(), [(2, "unclosed-trainset")]),
        (
            track("main") + "trainset none main 30 0\n" + van("a") + train(90, van()),
            [(2, "unclosed-trainset")],
        ),
        (track("main") + train(50, ""), [(2, "empty-trainset")]),
        (track("main") + train(50, van() * 2), [(4, "duplicate-name")]),
        (track("main") + train(50, van(type="gone")), [(3, "missing-fiz")]),
        (track("mian") + train(50, van()), [(2, "missing-track")]),
    ],
)
def test_order_balance_and_trains(found, text, expected):
    assert [(each["line"], each["code"]) for each in found(text, VAN)] == expected


@pytest.mark.parametrize(
    ("template", "parameters", "code", "words"),
    [
        ("rotate 0 (p1) 0", "90", "rotate-leak", "turns all that follows"),
        ("origin (p1) 0 0", "5", "left-open", "holds for what follows"),
        (model(x="(p1)", z="(p2)"), "5", "missing-parameter", "'(p2)'"),
        (model(x="(p1)"), "", "bad-number", "no include gives this file parameters"),
        (cell("(p1)_mem"), "", "unfilled-parameter", "no include gives this file parameters"),
    ],
)
def test_a_fault_between_a_template_and_its_include(found, template, parameters, code, words):
    (only,) = found(f"\ninclude a.inc {parameters} end", {"a.inc": template})
    assert where([only]) == [("a.inc", 1, code)]
    assert only["included_from"][0]["line"] == 2
    assert words in only["message"]


def test_a_fragment_is_told_of_its_own_missing_parameters(found):
    diagnostics = found("include a.inc 5 end", {"a.inc": model(x="(p1)", z="(p2)")}, name="part.scm")
    assert codes(diagnostics) == ["missing-parameter"]


@pytest.mark.parametrize(
    ("text", "code", "position"),
    [
        (cell("c", x=7) + "event e updatevalues 0 gone|c * * * endevent", "undefined-name", [7, 0, 0]),
        ("event e switch 0 main 1 endevent\n" * 2, "duplicate-event", [0, 0.18, 0]),
        ("FirstInit event e visible 0 lamp 1 endevent", "after-firstinit", [0, 0, 0]),
        ("event e lights 0 m 1 endevent FirstInit " + model(3, 4, name="m"), "defined-late", [3, 0, 4]),
        ("isolated b main endisolated event e whois 0 b|gone endevent", "undefined-name", None),
        ("event e multiple 0 none gone endevent", "undefined-name", None),
        (train(50, van() * 2), "duplicate-name", [0, 0.18, 20]),
        (train(50, van(type="gone")), "missing-fiz", [0, 0.18, 0]),
        (train(50, van()) + "FirstInit", "train-before-firstinit", [0, 0.18, 0]),
    ],
)
def test_an_event_is_at_its_target_and_a_train_on_its_track(found, text, code, position):
    assert found(f"{PRELUDE}\n{text}", VAN) == [near({"code": code, "position": position})]


@pytest.mark.parametrize(
    ("node", "code", "position"),
    [
        ("model 1 2 3 0 a.t3d none lihgts endmodel", "unknown-option", [101, 2, 3]),
        ("triangles a " + " end ".join(["1 2 3 0 1 0 0 0"] * 3) + " endtri", "flat-triangle", [101, 2, 3]),
        ("lines 0 0 0 1 1 2 3 4 5 6 7 8 9 endline", "spare-vertices", [101, 2, 3]),
        ("model 1e12 2 3 0 a.t3d none endmodel", "far-away", None),
        ("model 1 2 endmodel", "missing-field", None),
    ],
)
def test_a_faulty_visual_node_has_its_own_position(found, node, code, position):
    text = f"{model()}origin 100 0 0 node -1 0 none {node} endorigin"
    assert found(text) == [near({"code": code, "position": position})]


def test_a_faulty_truck_row_is_at_its_first_node(tmp_path):
    truck = tmp_path / "a.truck"
    truck.write_text("title\nnodes\n0, 0, 0, 0\n1, 1, 2, 3\nbeams\n1, 7\nend\n")
    assert [each["position"] for each in check(truck) if each["line"] == 6] == [[1, 2, 3]]


@pytest.mark.parametrize(("name", "parameters"), [("a.scm", ""), ("a.inc", "1")])
def test_a_mix_of_encodings_is_named_with_its_line_cold_and_warm(found, name, parameters):
    mixed = cell("a", "Łódź").encode("cp1250") + cell("b", "żółw").encode()
    cold = found(f"\n\ninclude {name} {parameters} end", {name: mixed})
    assert where(cold) == [(name, 2, "bad-encoding")]
    assert [site["line"] for site in cold[0]["included_from"]] == [3]
    assert check("main.scn") == cold
    assert where(found(mixed)) == [("main.scn", 2, "bad-encoding")]


def test_a_template_that_turns_back_is_fine(found):
    assert found("include a.inc 90 end", {"a.inc": f"rotate 0 (p1) 0 {model()} rotate 0 0 0"}) == []


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("FirstIint", "firstinit"),
        (cell("c").replace(" memcell", " memcel"), "memcell"),
        (track("t", kind="noraml"), "normal"),
        (track("main") + "isolated block mian endisolated", "main"),
        (track("t", options="velocty"), "velocity"),
        (model().replace("endmodel", "notransiton endmodel"), "notransition"),
        ("event e multiple 0 none condition trackfre endevent", "trackfree"),
    ],
)
def test_a_misspelt_keyword_has_a_suggestion(found, text, meant):
    (only,) = found(text)
    assert only["message"].endswith(f"did you mean '{meant}'?")


@pytest.mark.parametrize(("gap", "reported"), [(0.015, False), (0.03, True), (0.4, True), (0.6, False)])
def test_track_ends_that_nearly_meet(found, gap, reported):
    diagnostics = found(track("a") + track("b", f"0 0 {100 + gap}", "0 0 200"))
    assert (
        diagnostics == [near({"code": "near-miss", "line": 2, "position": [0, 0.18, 100 + gap]})] * reported
    )
    assert all(f"{gap:.3f} m from the one at main.scn:1" in each["message"] for each in diagnostics)


@pytest.mark.parametrize(("length", "reported"), [(0.1, False), (1, False), (1.5, True)])
def test_a_stub_is_no_near_miss(found, length, reported):
    diagnostics = found(track("a") + track("stop", "0 0 100.1", f"0 0.9 {100.1 + length}"))
    assert codes(diagnostics) == ["near-miss"] * reported


@pytest.mark.parametrize(
    ("offset", "code", "end"),
    [(38, "train-overhangs", 0), (30, "vehicle-off-track", 0), (102, "train-overhangs", 100)],
)
def test_a_vehicle_past_the_end_of_the_track(found, offset, code, end):
    (only,) = found(track("main") + train(offset, van("a") + van("b")), VAN)
    assert only == near({"code": code, "line": 3 if end else 4, "position": [0, 0.18, end]})


def test_every_branch_of_every_random_set_is_checked(found):
    files = {
        "a.inc": "include [ c.inc d.inc [ c.inc e.inc ] ] end",
        "b.inc": model(x="1,5"),
        "c.inc": "",
        "d.inc": "event e switch 0 gone 1 endevent",
        "e.inc": "oops",
    }
    assert where(
        found("include [ c.inc a.inc b.inc gone.inc ] end", files, "--ignore", "random-include")
    ) == [
        ("b.inc", 1, "bad-number"),
        ("d.inc", 1, "undefined-name"),
        ("e.inc", 1, "unknown-word"),
        ("main.scn", 1, "missing-include"),
    ]


@pytest.mark.parametrize("lacking", "abc")
def test_every_sound_of_a_random_set_is_looked_for(found, lacking):
    sounds = {f"../sounds/{name}.ogg": "" for name in "abc" if name != lacking}
    (only,) = found(SOUND.replace("horn.wav", "[ a b c ]"), sounds, "--assets")
    assert f"the sound '{lacking}'" in only["message"]


@pytest.mark.parametrize(
    ("text", "file", "content"),
    [
        ("include Parts/A.inc end", "Parts/A.inc", ""),
        (model(), "../models/Hut.e3d", ""),
        (model().replace("none endmodel", "brick endmodel"), "../textures/Brick.dds", ""),
        (SOUND, "../Sounds/horn.ogg", ""),
        (track("main") + train(50, van()), "../dynamic/PKP/van.fiz", "Dimensions: L=20"),
        ("lua Start.lua", "start.lua", ""),
    ],
)
def test_a_letter_case_that_fails_on_linux(found, text, file, content):
    (only,) = found(text, {file: content})
    assert (only["severity"], only["code"]) == ("warning", "path-case")
    assert file.removeprefix("../") in only["message"]


def test_capitals_in_a_path_are_fine_since_the_game_lowers_them(found):
    assert found("include PARTS\\A.INC end", {"parts/a.inc": ""}) == []


def test_assets_are_missed_only_on_request(found, scenery):
    corners = "0 0 0 0 1 0 0 0 end 0 0 1 0 1 0 0 0 end 1 0 0 0 1 0 0 0"
    text = f"{model()}node -1 0 none triangles grass {corners} endtri\n{SOUND}lua start.lua\n"
    text += track("main") + train(50, van()).replace("none", "rush", 1)
    assert found(text, VAN) == []
    kinds = "model", "texture", "sound", "script", "timetable"
    assert codes(found(text, VAN, "--assets")) == [f"missing-{kind}" for kind in kinds]
    files = "../models/hut.e3d", "../textures/grass.dds", "../sounds/horn.ogg", "start.lua", "rush.txt"
    assert found(text, dict.fromkeys(files, ""), "--assets") == []


@pytest.mark.parametrize("name", ["part.scm", "part.inc", "part.ctr"])
def test_a_fragment_may_use_names_from_elsewhere_but_keeps_its_own_mistakes(found, name):
    text = "oops\nevent e switch 0 far 1 endevent\nendorigin\n" + wire("w", source="far") + train(50, van())
    assert where(found(text, VAN, name=name)) == [(name, 1, "unknown-word")]


@pytest.mark.parametrize("fragment", sorted(EXAMPLE.parent.glob("*/*.*[cmr]")), ids=lambda path: path.name)
def test_each_fragment_of_the_example_is_fine_alone(fragment, tmp_path):
    assert check(fragment, "--cache-dir", tmp_path) == []


def test_the_examples_have_no_diagnostic(tmp_path):
    assert check(EXAMPLE.parents[1], "--assets", "--cache-dir", tmp_path) == []


def test_ignored_codes_are_not_shown_and_do_not_fail(found):
    text = "oops\nendorigin\ngroup"
    assert codes(found(text, {}, "--ignore", "left-open")) == ["unknown-word", "unmatched-end"]
    assert codes(found(text, {}, "--ignore", "unknown-word", "--ignore", "unmatched-end")) == ["left-open"]
    assert found(text, {}, "--ignore", "unknown-word,unmatched-end,left-open") == []


def test_a_folder_gives_its_scenes_and_what_they_share_once(scenery):
    shared = "include shared.inc end"
    files = {
        "a.scn": shared,
        "sub/B.SCN": shared,
        "shared.inc": "oops",
        "unused.inc": "oops",
        "$.scn": "oops",
    }
    write(scenery, files)
    assert where(check(scenery)) == [("shared.inc", 1, "unknown-word")]
    assert run("check", scenery).stderr == "1 error and 0 warnings in 2 scenes\n"


def test_a_file_that_cannot_be_loaded_does_not_stop_the_others(scenery):
    write(scenery, {"a.scn": "FirstInit".encode("utf-16"), "c.scn": "oops", "d.txt": ""})
    diagnostics = check("a.scn", "b.scn", "c.scn", "d.txt")
    assert codes(diagnostics) == ["unsupported", "not-found", "unknown-word", "unsupported"]


def test_a_folder_without_a_scene_fails(scenery):
    done = run("check", scenery)
    assert done.exit_code == 1
    assert "no scene to check" in done.stderr


def test_watching_reports_each_change_until_interrupted(scenery, tmp_path):
    write(scenery, {"main.scn": "include part.scm end"})
    log = tmp_path / "log"

    def round_after(count):
        """The codes of the round that follows so many others."""
        eventually(lambda: log.read_text().count(" warnings in ") > count, "another round")
        rounds = [[]]
        for line in log.read_text().splitlines():
            if line.startswith("{"):
                rounds[-1].append(json.loads(line))
            else:
                rounds.append([])
        return codes(rounds[count])

    with log.open("w") as output:
        process = subprocess.Popen(
            [*LOADERD, "check", "--watch", "--json", "."],
            stdout=output,
            stderr=output,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
        )
    try:
        assert round_after(0) == ["missing-include"]
        save(scenery / "part.scm", "oops")
        assert round_after(1) == ["unknown-word"]
        save(scenery / "part.scm", cell("c"))
        assert round_after(2) == []
        save(scenery / "other.scn", "")
        assert round_after(3) == []
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    finally:
        process.kill()
    assert log.read_text().endswith("0 errors and 0 warnings in 2 scenes\n")
