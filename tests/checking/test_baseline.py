import shutil

import pytest

from tests.support import cell, check, run, write

OLD = "include lost.inc a end\ninclude use.inc b nowhere end\n" + cell("a", x="1,5") + cell("b", x="x")
USE = "event (p1) multiple 0 none (p2) endevent"


@pytest.fixture
def known(scenery):
    write(scenery, {"main.scn": OLD, "use.inc": USE})
    assert run("check", ".", "--baseline", "known.jsonl", "--update-baseline").exit_code == 0
    return scenery / "known.jsonl"


def test_moved_lines_other_line_ends_and_a_moved_checkout_are_not_new(known, scenery, tmp_path):
    moved = shutil.copytree(scenery, tmp_path / "elsewhere")
    write(moved, {"main.scn": "\r\n// more\r\n  " + "\r\n\t".join(reversed(OLD.splitlines()))})
    write(moved, {known.name: known.read_text().replace("\n", "\r\n").encode("utf-8-sig")})
    done = run("check", moved, "--baseline", moved / known.name)
    assert (done.exit_code, done.stdout) == (0, "")
    assert done.stderr == "0 errors and 0 warnings in 1 scene, besides 4 in the baseline\n"


@pytest.mark.parametrize(
    ("added", "code"),
    [
        (cell("c", x="2,5"), "bad-number"),
        ("include other.inc end\n", "missing-include"),
        ("include use.inc c neither end\n", "undefined-name"),
    ],
)
def test_what_is_new_fails(known, scenery, added, code):
    entry = write(scenery, {"main.scn": OLD + added})
    assert [each["code"] for each in check(entry, "--baseline", known)] == [code]


def test_a_wrong_file_is_neither_used_nor_overwritten(known, scenery):
    assert "there is no baseline" in run("check", ".", "--baseline", "none.jsonl").stderr
    done = run("check", ".", "--baseline", "main.scn", "--update-baseline")
    assert done.exit_code == 1 and "main.scn is no baseline: line 1" in done.stderr
    assert (scenery / "main.scn").read_text() == OLD
