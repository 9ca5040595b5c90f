"""`check --fix` and `--diff`. In a case, `{old|new}` marks what must change, and all else must stay."""

import os
import re

import msgspec
import pytest

from loaderd.checking.fixes import fixes_for
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.edits import Edit
from loaderd.scene.spans import Span
from tests.maszyna.helpers import track
from tests.msts.installation import CON, HEADER, VAN
from tests.support import CORPUS, cell, check, dump, needs_corpus, run, write
from tests.truck.helpers import FRAME

CHANGE = re.compile(r"\{(.*?)\|(.*?)\}")
VERTEX = "{1,2,3|1 2 3} {0,1,0|0 1 0} {0,0|0 0}"
TRUCK = FRAME + "beams\n0, 1\n1, 2\n2, 3\n"


def sides(case):
    return CHANGE.sub(r"\1", case), CHANGE.sub(r"\2", case)


def fixed(entry, *flags):
    run("check", "--fix", entry, *flags)
    return entry.read_bytes()


@pytest.mark.parametrize(
    "case",
    [
        "node -1 0 a memcell {1,5|1.5} {-2,25|-2.25} 3 idle 0 0 none endmemcell // 1,5",
        "node -1 0 7,5 memcell {1,5|1.5} {2,5|2.5} 3 9,5 0 0 none endmemcell",
        "origin {1,|1} {2,|2} 3\nendorigin",
        f"node -1 0 a,b triangles grass\n{VERTEX} end\n{VERTEX} end\n{VERTEX}\nendtri",
        "node -1 0 a line_strip 0 0 0 1 {0,0,0|0 0 0} {1,1,1|1 1 1} endline",
        "{nod|node} -1 0 a memcell 1 2 3\nidle {0,5|0.5} 0 none endmemcell",
        "{evnet|event} a friction 0 none 1 endevent\n{evnt|event} b friction 0 none 1 endevent",
        "event a {fricton|friction} 0 none 1 endevent",
        "node -1 0 a {memcel|memcell} 1 2 3 idle 0 0 none endmemcell",
        "{orign|origin} 1 2 3\n{endorign|endorigin}\n{FirstInt|firstinit}",
        track("a", kind="{norml|normal}", options="\n{velocty|velocity} 40"),
        track("a").replace("endtrack", "{endtrak|endtrack}") + cell("b"),
        "include empty.inc 1 {END|end}\n" + cell("a"),
        "{|// }-----\n  {|// }Tory stacji 2\n\n" + cell("a"),
        cell("a") + "{|// }Events\n" + cell("b") + "{|// }Signals\n" + cell("c"),
        "".join(f"include post.inc 7,5 {{{n},5|{n}.5}} end\n" for n in range(50)),
    ],
)
def test_a_scenery_is_mended(scenery, case):
    before, after = sides(case)
    post = "node -1 0 none memcell (p2) 0 0 (p1) 0 0 none endmemcell"
    entry = write(scenery, {"main.scn": before, "empty.inc": "", "post.inc": post})
    assert fixed(entry).decode() == after
    assert [each for each in check(entry) if each["severity"] == "error"] == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.scn", "node -1 0 1,5 memcell 1,5 2 3 idle 0 0 none endmemcell"),
        ("a.scn", "node -1 0 a triangles grass 1,5,2,3 0,1,0 0,0 endtri"),
        ("a.scn", "event open friction 0 none 1 endevent\nevent b multiple 0 none opne endevent"),
        ("a.scn", track("a", options="event3 x")),
        ("a.scn", "wibble -1 0 a track normal\nrail 4 ballast\n1 2 3\nendtrack\n" + cell("a")),
        ("a.truck", TRUCK + "flares4\n"),
        ("a.truck", TRUCK + "globeams\n1, 2, 3\n"),
        ("a.truck", TRUCK + "nodes2\nleft, 5, 5, 5\nbeams\nleft, rigth\n0, 3\n"),
        ("a.wag", HEADER + "Wagon ( van Size ( 3m 4m 10m ) Mass ( 12,500 ) )"),
    ],
)
def test_what_has_no_one_answer_is_left(scenery, name, text):
    entry = write(scenery, {name: text})
    assert check(entry) and fixed(entry).decode() == text


@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("a.truck", TRUCK.replace("nodes\n", "{nodse|nodes}\n").replace("beams", "{baems|beams}")),
        (
            "a.truck",
            TRUCK.replace("nodes\n", "nodes\n{|; }id, x, y, z\n").replace(
                "beams\n", "beams\n{|; }node1, node2\n"
            ),
        ),
        ("a.truck", TRUCK + "{set_beam_default|set_beam_defaults} -1, -1, -1, -1\n"),
        ("a.truck", TRUCK + "help\nhelp1\n{hdyros|hydros}\n0, 3, 0.1\n"),
        ("a.fiz", "Param. Category=train\nDimensions: L={12,5|12.5} W={3,1|3.1}\n"),
        ("a.wag", HEADER + 'Wagon ( van Size ( {2,9m|2.9m} 4m {10,25m|10.25m} ) Name ( "2,9m" ) )'),
    ],
)
def test_other_files_are_mended(scenery, name, case):
    before, after = sides(case)
    entry = write(scenery, {name: before})
    assert fixed(entry).decode() == after and check(entry) == []


def test_a_consist_and_its_vehicle_are_mended_in_utf_16(vale):
    cases = {
        CON: "Train ( TrainCfg ( żółć\r\nWagon ( WagonData ( van demo ) )\r\n"
        "{Wagno|Wagon} ( WagonData ( van demo ) ) ) )",
        VAN: "Wagon ( 𝄞 Size ( 3m 4m {10,5m|10.5m} ) )",
    }
    vale.write({name: (HEADER + sides(case)[0]).encode("utf-16") for name, case in cases.items()})
    run("check", "--fix", vale.folder / CON)
    for name, case in cases.items():
        assert (vale.folder / name).read_bytes() == (HEADER + sides(case)[1]).encode("utf-16")


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r\r\n", b"\r"])
@pytest.mark.parametrize("name", ["Łódź".encode("cp1250"), "Łódź".encode(), b"\xb3\x81\x98"])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_every_other_byte_stays(scenery, end, name, mark):
    text = (
        mark
        + b"// \x0c"
        + name
        + end
        + end
        + b"node\t-1 0 "
        + name
        + b" memcell %b  2 3 idle 0 0 none endmemcell "
    )
    assert fixed(write(scenery, {"main.scn": text % b"1,5"})) == text % b"1.5"


def test_a_name_among_several_gets_a_fix_that_is_only_offered(scenery):
    text = cell("north") + cell("spare") + "event a updatevalues 0 north|sparre x 1 2 endevent"
    entry = write(scenery, {"main.scn": text})
    (fix,) = fixes_for(entry.as_posix(), text.split("\n"), msgspec.convert(check(entry), list[Diagnostic]))
    assert (fix.edits, fix.is_certain) == ((Edit(Span(3, 29, 35), "spare"),), False)


def test_a_diff_changes_nothing(scenery):
    text = "// \x1b[2J\n\n\n\n" + cell("a", x="1,5")
    entry = write(scenery, {"main.scn": text})
    done = run("check", "--diff", entry)
    old, new = cell("a", x="1,5"), cell("a", x="1.5")
    assert done.stdout == f"--- main.scn\n+++ main.scn\n@@ -3,3 +3,3 @@\n \n \n-{old}+{new}"
    assert (done.exit_code, entry.read_text()) == (1, text)
    assert fixed(entry, "--ignore", "bad-number").decode() == text
    assert (run("check", "--fix", entry).exit_code, run("check", "--diff", entry).exit_code) == (0, 0)


def test_a_file_that_cannot_be_written_stays_whole_and_the_others_are_mended(scenery):
    files = {"main.scn": "include a.scm end\n" + cell("a", x="1,5"), "a.scm": cell("b", x="2,5")}
    entry = write(scenery, files)
    entry.chmod(0o444)
    done = run("check", "--fix", entry)
    assert done.exit_code == 1 and "main.scn is not fixed" in done.stderr
    assert (entry.read_text(), (scenery / "a.scm").read_text()) == (files["main.scn"], cell("b", x="2.5"))


def test_a_full_disk_leaves_the_file_and_no_draft(scenery, monkeypatch):
    def refuse(descriptor):
        raise OSError(28, "No space left on device")

    entry = write(scenery, {"main.scn": cell("a", x="1,5")})
    monkeypatch.setattr(os, "fsync", refuse)
    assert "No space left" in run("check", "--fix", entry).stderr
    assert (os.listdir(scenery), entry.read_text()) == (["main.scn"], cell("a", x="1,5"))


@needs_corpus
def test_a_real_template_with_commas_gives_its_shapes_once_fixed(scenery):
    tree = (CORPUS / "maszyna/scenery/tree.inc").read_bytes()
    entry = write(scenery, {"main.scn": "include tree.inc oak 1 2 3 0 9 2 end", "tree.inc": tree})
    assert run("check", "--fix", entry).exit_code == 0
    assert len(dump(entry, "--pass", "visual")) == 2
