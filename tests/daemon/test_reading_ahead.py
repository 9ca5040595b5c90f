"""Files and parts that are read ahead, or on another core, give what reading them in turn gives."""

import os
import random
import threading

import pytest

from benchmarks.refusals import bomb
from loaderd.cli.local import LocalEngines
from loaderd.formats.interface import Request
from loaderd.formats.maszyna import includes, parts, walk
from loaderd.loading.disk import Disk
from loaderd.loading.paths import Finder, Roots
from loaderd.scene.errors import LoadError
from loaderd.system.threads import overlapped
from loaderd.twins.store import Store
from tests.daemon.test_caches import contents
from tests.operations.world import sound
from tests.support import cell, model, save, write

TREE = "origin (p1) 0 (p2)\nrotate 0 (p1) 0\n" + model(mesh="(p3)") + "rotate 0 0 0\nendorigin\n"
TEMPLATES = {
    "tree.inc": TREE,
    "bush.inc": "scale (p1) 1 1\n" + model() + "endscale\n",
    "far.inc": "origin 1e39 0 0\n" + model() + "endorigin\n",
    "cell.inc": cell("(p1)") + "include tree.inc 1 2 oak end\n",
    "bare.inc": cell("none"),
    "shared.scm": cell("shared") + model(3),
}
USUAL_LINES = [cell("none"), model(4), "include tree.inc 5 6 oak end\n", "include cell.inc twice end\n"]
ODD_LINES = [
    *(f"include {each} end\n" for each in ("tree.inc 5", "tree.inc x 6 oak", "tree.inc 5 6 endmodel")),
    *(
        f"include {each} end\n"
        for each in ("bush.inc 2", "bush.inc -1", "far.inc 1", "[ bare.inc gone.inc ]")
    ),
    *(f"include {each} end\n" for each in ("bare.inc", "shared.scm", "main.scn", "7.scm", "gone.scm")),
    *("origin 1 0 0\n", "endorigin\n", "rotate 0 90 0\n", "rotate 0 0 0\n", "node -1 0 cut memcell 1\n"),
    sound("[ a b c ]"),
]
ODD_INCLUDES = [
    "include {} 1 end",
    "origin 0 0 9 include {} end endorigin",
    "// {}",
    "include [ {0} {0} ] end",
]


def new_engine(root):
    return LocalEngines(Store()).under(root)


def many_parts(rng, oddness):
    def line(usual, odd):
        return rng.choice(odd if rng.random() < oddness else usual)

    files = {f"{n}.scm": "".join(line(USUAL_LINES, ODD_LINES) for _ in range(4)) for n in range(60)}
    main = "".join(line(["include {} end"], ODD_INCLUDES).format(name) + "\n" for name in files)
    return {"main.scn": main, **files, **TEMPLATES}


@pytest.mark.parametrize("seed", range(12))
def test_guessed_parts_and_skipped_templates_change_no_result(tmp_path, monkeypatch, seed):
    entry = write(tmp_path / "scenery", many_parts(random.Random(seed), [0.01, 0.05, 0.3][seed % 3]))
    guesses, after = [], walk.Guesser.after
    monkeypatch.setattr(walk.Guesser, "after", lambda *given: guesses.append(after(*given)) or guesses[-1])
    from_text, from_twins = (contents(new_engine(tmp_path).load(Request(entry, seed))) for _ in range(2))
    assert any(guesses)
    monkeypatch.setattr(walk.Guesser, "after", lambda *_: [])
    monkeypatch.setattr(includes.Host, "_note_if_only_visuals", lambda *_: None)
    in_turn = contents(new_engine(tmp_path).load(Request(entry, seed)))
    assert from_text == from_twins == in_turn


def test_what_a_part_asks_on_another_core_is_its_own_dependency(tmp_path):
    files = {f"{n}.scm": cell(f"cell{n}") for n in range(100)}
    files |= {"50.scm": sound("[ a b c d ]"), "51.scm": "include outer.inc 1 end", "inner.inc": cell("old")}
    main = "".join(f"include {n}.scm end\n" for n in range(100))
    entry = write(tmp_path, {"main.scn": main, "outer.inc": "include inner.inc end", **files})
    engine = new_engine(tmp_path)
    first = engine.load(Request(entry, 1))
    save(tmp_path / "inner.inc", cell("new"))
    second = engine.load(Request(entry, 2))
    pairs = zip(first.linked.parts, second.linked.parts, strict=True)
    assert [os.path.basename(new.path) for old, new in pairs if new is not old] == ["50.scm", "51.scm"]
    assert "memcell:new" in second.records


@pytest.mark.parametrize("is_included", [False, True])
def test_a_guessed_part_past_the_limit_counts_only_if_it_is_included(tmp_path, monkeypatch, is_included):
    monkeypatch.setattr(parts, "MAX_EXPANSION", 1 << 16)
    files = {f"part{n}.scm": cell(f"cell{n}") for n in range(30)} | {"part20.scm": "include 0.inc end"}
    lines = [f"include {name} end\n" for name in files]
    if not is_included:
        lines[20] = "description part20.scm enddescription\n"
    entry = write(tmp_path, {"main.scn": "".join(lines), **files, **bomb(".inc", model())})
    if is_included:
        with pytest.raises(LoadError, match="past the limit"):
            new_engine(tmp_path).load(Request(entry))
    else:
        assert len(new_engine(tmp_path).load(Request(entry)).records) == 29


def test_only_small_regular_files_behind_no_link_are_read_in_a_batch(tmp_path):
    write(tmp_path, {"a/small": "text", "a/empty": "", "a/large": "." * (2 << 20), "b/other": "more"})
    os.mkfifo(tmp_path / "a/pipe")
    (tmp_path / "a/link").symlink_to("small")
    (tmp_path / "c").symlink_to("a")
    names = "a/small", "b/other", "a/empty", "a/large", "a/pipe", "a/link", "c/small", "a/gone", "gone/a", "a"
    found = Disk().read_small(f"{tmp_path}/{name}" for name in names)
    assert {os.path.relpath(path, tmp_path): data for path, (data, _) in found.items()} == {
        "a/small": b"text",
        "a/empty": b"",
        "b/other": b"more",
    }


def test_a_root_is_found_after_a_miss_beside_it(tmp_path):
    root = write(tmp_path, {"game/a.scn": ""}).parent
    finder = Finder(Roots([root]), Disk())
    with pytest.raises(LoadError, match="outside"):
        finder.find(str(root), "../gone")
    assert finder.find(str(tmp_path), "game") == str(root)


def test_overlapped_work_keeps_its_order_and_its_errors():
    def slowly_inverted(number):
        threading.Event().wait(number % 3 / 1000)
        return 1 / number

    results = overlapped(slowly_inverted, range(50, -50, -1))
    found = []
    with pytest.raises(ZeroDivisionError):
        found.extend(results)
    assert len(found) > 40
    assert found == [1 / number for number in range(50, 50 - len(found), -1)]
