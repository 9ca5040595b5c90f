"""One cause is one entry, and a report stays short."""

import re

import pytest

from tests.maszyna.helpers import track
from tests.msts.installation import PAT, SRV, TRK, path
from tests.support import REPOSITORY, check, run, serving, write
from tests.truck.helpers import FRAME

DOCUMENTED = """\
include semaphore.inc north_a 0 0 0 end
include semaphore.inc north_b 0 0 9 end
event clear multiple 0 none north_a_s1 endevent
event ask multiple 0 none lineinfo:north_b endevent
event open friction 0 none 1 endevent
event start multiple 0 none opne endevent
"""


def causes(diagnostics):
    """Return each line's code, with the line of its cause."""
    return [(each["line"], each["code"], each["cause"] and each["cause"]["line"]) for each in diagnostics]


def entries(done):
    return re.findall(r"(?m)^\S+:(\d+): .* \[(.*)\]$", done.stdout)


def test_the_documented_report(scenery):
    done = run("check", write(scenery, {"main.scn": DOCUMENTED}))
    assert f"```text\n{done.stdout}{done.stderr}```" in (REPOSITORY / "docs/diagnostics.md").read_text()


def test_a_client_gets_the_causes(scenery):
    entry = write(scenery, {"main.scn": DOCUMENTED})
    with serving(scenery.parent) as daemon:
        sent = daemon.load(entry).diagnostics
    assert [cause for _, _, cause in causes(sent)] == [None, 1, 1, None]


def test_typos_stand_out_among_the_names_of_missing_includes(scenery):
    text = "".join(f"include s{n}.inc Post{n} 0 0 0 end\n" for n in range(57))
    text += "".join(f"event e{n} multiple 0 none post{n % 57}_s{n} endevent\n" for n in range(169))
    text += "event x multiple 0 none post1_s1 psot2_s1 endevent\nevent y multiple 0 none post100_s1 endevent"
    entry = write(scenery, {"main.scn": text})
    done = run("check", entry)
    assert [line for line, code in entries(done) if code == "undefined-name"] == ["227", "228"]
    assert entries(done)[0][1] == "missing-include" and len(done.stdout.splitlines()) < 100
    assert done.stderr.splitlines()[:2] == [
        "    171 error   undefined-name",
        "     57 error   missing-include",
    ]
    assert len(check(entry)) == len(entries(run("check", "--all", entry))) == 228
    assert len(entries(run("check", "--all", "--ignore", "missing-include", entry))) == 171


def test_a_name_with_a_cause_does_not_hide_one_without_on_a_templates_line(scenery):
    text = "include lost.inc post end\ninclude use.inc a post end\ninclude use.inc b psot end"
    _, name = check(
        write(scenery, {"main.scn": text, "use.inc": "event (p1) multiple 0 none (p2)_s1 endevent"})
    )
    assert (name["subject"], name["cause"], name["count"]) == ("psot_s1", None, 2)


def test_a_missing_part_explains_the_names_that_are_near_no_other(scenery):
    text = "include station.ctr end\nevent open multiple 0 none depart endevent\n"
    text += "event x multiple 0 none opne endevent"
    assert [cause for _, _, cause in causes(check(write(scenery, {"main.scn": text})))] == [None, 1, None]


def test_the_commas_of_a_file_are_one_entry(scenery):
    shapes = (
        "node -1 0 none triangles a " + " end ".join(["1,2,3 0,1,0 0,0"] * n) + " endtri\n"
        for n in (3, 9) * 500
    )
    done = run("check", write(scenery, {"main.scn": "".join(shapes)}))
    assert entries(done) == [("1", "commas-in-shape")]
    assert done.stdout.endswith("999 more like it, from main.scn:2\n")


def test_a_misspelt_keyword_stands_for_its_statement(scenery):
    text = (
        "orign 1 2 3\n"
        + track("a")
        + "\n\n\nendorigin\n"
        + track("b").replace("node", "nod").replace("unvis ", "unvis\n")
    )
    assert causes(check(write(scenery, {"main.scn": text}))) == [
        (1, "unknown-word", None),
        (6, "unmatched-end", 1),
        (7, "unknown-word", None),
        (8, "unknown-word", 7),
    ]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [("nodes", "nodse", "truck-misspelt-keyword"), ("1, 0, 0, 1\n", "", "truck-misnumbered-node")],
)
def test_lost_nodes_are_one_error(scenery, old, new, code):
    entry = write(scenery, {"a.truck": FRAME.replace(old, new) + "beams\n0, 2\n2, 3\n3, 0\n"})
    diagnostics = check(entry)
    assert len(diagnostics) > 3
    assert [each["code"] for each in diagnostics if not each["cause"]] == [code]


def test_a_path_on_the_wrong_route_is_one_entry(vale):
    vale.write({PAT: path(*((900, z, 1) for z in range(0, 400, 10)))})
    assert [code for _, code in entries(run("check", vale.folder / SRV))] == ["point-off-track"]
    assert len(check(vale.folder / SRV)) == 40


def test_a_binary_file_has_no_excerpt(scenery):
    done = run("check", write(scenery, {"hut.e3d": b"E3D0\x10\0\0\0secret"}))
    assert entries(done) == [("1", "bad-mesh")] and len(done.stdout.splitlines()) == 1


def test_a_check_leaves_nothing_behind(vale, scenery, tmp_path):
    write(scenery, {"main.scn": "include a.inc end", "a.inc": track("a"), "a.truck": FRAME})
    before = set(tmp_path.rglob("*"))
    assert run("check", vale.folder / TRK, scenery).stderr.endswith("in 3 scenes\n")
    assert set(tmp_path.rglob("*")) == before
