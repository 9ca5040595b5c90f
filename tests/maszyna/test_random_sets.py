from collections import Counter

import pytest

from tests.maszyna.helpers import load
from tests.support import cell, dump, model, write

TREES = {f"{tree}.inc": cell("(p1)").replace("idle", tree) + model(0, 0, tree, "(p1)") for tree in "abc"}


def sounds(entries, count):
    return "".join(f"node 9 0 s{index} sound 0 0 0 {entries} endsound\n" for index in range(count))


def trees(entries, count):
    return "".join(f"include {entries} t{index} end\n" for index in range(count))


def drawn(scene):
    found = {each["name"]: each["file"] for each in scene.all("sound")}
    return found | {each["name"]: each["text"] for each in scene.all("memcell")}


@pytest.mark.parametrize(
    ("entries", "shares"),
    [
        ("[ a b c ]", {"a": 1 / 3, "b": 1 / 3, "c": 1 / 3}),
        ("[ a a a b ]", {"a": 3 / 4, "b": 1 / 4}),
        ("[ a [ b c ] ]", {"a": 1 / 2, "b": 1 / 4, "c": 1 / 4}),
        ("[ A\\x, [ ] ]", {"a/x": 1 / 2, None: 1 / 2}),
    ],
)
def test_a_sound_draws_each_entry_equally_often(read, entries, shares):
    counts = Counter(drawn(read(sounds(entries, 2000))).values())
    assert {file: count / 2000 for file, count in counts.items()} == pytest.approx(shares, abs=0.04)


def test_equal_includes_draw_on_their_own_and_both_passes_agree(read):
    scene = read("include [ a.inc [ b.inc c.inc ] ] none end\n" * 2000, TREES)
    counts = Counter(each["text"] for each in scene.all("memcell"))
    assert counts == Counter(each["mesh"] for each in scene.nodes)
    assert counts == pytest.approx({"a": 1000, "b": 500, "c": 500}, abs=80)
    assert scene.codes == ["random-include"]


def test_one_site_draws_each_entry_equally_often_over_seeds(tmp_path):
    entry = write(tmp_path / "scenery", {"main.scn": sounds("[ a b ]", 1)})
    counts = Counter(drawn(load(entry, seed))["s0"] for seed in range(200))
    assert counts == pytest.approx({"a": 100, "b": 100}, abs=25)


def test_each_load_draws_anew_and_a_seed_repeats_it_with_or_without_twins(tmp_path):
    text = sounds("[ a b c ]", 30) + trees("[ a.inc b.inc c.inc ]", 30)
    entry = write(tmp_path / "scenery", {"main.scn": text, **TREES})
    seeded = dump(entry, "--seed", 7, "--no-twins")
    assert seeded == dump(entry, "--seed", 7) == dump(entry, "--seed", 7) != dump(entry, "--seed", 8)
    assert dump(entry) != dump(entry)


def test_an_edit_elsewhere_changes_no_draw(read):
    part = sounds("[ a b c ]", 30) + trees("[ a.inc b.inc c.inc ]", 30)
    before = drawn(read("include part.scm end", {"part.scm": part, **TREES}))
    other = "node 9 0 new sound 0 0 0 [ a b ] endsound include [ a.inc b.inc ] fresh end\n"
    edited = f"// a note\n{other}" + "\n".join(reversed(part.splitlines()))
    after = drawn(read(f"\n{model()}include part.scm end", {"part.scm": edited, **TREES}))
    assert after.items() > before.items()
