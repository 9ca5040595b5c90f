"""Groups, the scenario's description, the names of triangles, and a vehicle's size."""

import pytest

from tests.support import EXAMPLE, cell, dump, model, run, serving, write


def asked(folder, option, files):
    entry = write(folder, {f"scenery/{name}": text for name, text in files.items()})
    plain, more = dump(entry, "--no-twins"), dump(entry, "--no-twins", "--option", f"{option}=true")
    assert [each for each in more if each["kind"] not in ("group", "scenario")] == plain
    return [each for each in more if each["kind"] in ("group", "scenario")]


def members(folder, files):
    return [
        (each["template"], *each["records"], *(placed["position"][0] for placed in each["models"]))
        for each in asked(folder, "groups", files)
    ]


def test_each_use_of_a_template_is_a_group_also_on_one_line(tmp_path):
    files = {
        "a.scn": "include pair.inc a 1 end include pair.inc b 2 end include tree.inc 3 end " + cell("c"),
        "pair.inc": cell("(p1)") + "include tree.inc (p2) end",
        "tree.inc": model("(p1)"),
    }
    assert members(tmp_path, files) == [("pair.inc", "memcell:a", 1), ("pair.inc", "memcell:b", 2)]


def test_a_stated_group_reaches_over_files_and_takes_in_the_nested_ones(tmp_path):
    launchers = "".join(f"node -1 0 l{n} eventlauncher 0 0 0 {n} none 700 none end " for n in (-1, 5))
    files = {
        "a.scn": f"{cell('a')} group {launchers} include b.scm end include c.scm end endgroup {cell('z')}",
        "b.scm": f"group {cell('b')} endgroup node -1 0 broken memcell 0 endmemcell include pair.inc end",
        "c.scm": model(7),
        "pair.inc": cell("d") + model(4),
    }
    assert members(tmp_path, files) == [(None, "eventlauncher:l5", "memcell:b", "memcell:d", 4, 7)]


def test_a_file_that_a_template_includes_is_in_its_group_and_members_have_their_final_ids(tmp_path):
    files = {
        "a.scn": "include b.inc end " + cell("x"),
        "b.inc": "include c.scm end",
        "c.scm": cell("x", "old") + cell("y"),
    }
    ((template, renamed, other),) = members(tmp_path, files)
    assert (template, renamed[:8], other) == ("b.inc", "memcell#", "memcell:y")


def test_a_large_group_takes_several_records(tmp_path):
    files = {"a.scn": "include b.inc end", "b.inc": "".join(map(model, range(2500)))}
    first, second = asked(tmp_path, "groups", files)
    assert (len(first["models"]), len(second["models"]), second["continues"]) == (2000, 500, first["id"])


def test_the_examples_signals_are_groups():
    groups = [
        each for each in dump(EXAMPLE, "--no-twins", "--option", "groups=True") if each["kind"] == "group"
    ]
    (signal,) = [each for each in groups if "memcell:exit1_west_mem" in each["records"]]
    assert (len(signal["records"]), [each["name"] for each in signal["models"]]) == (10, ["exit1_west"])


SCENARIO = """//$n Żółw
//$d One.
//$d
//$d Two.
//$f pl opis.html Opis linii
//$x other
 //$l indented
//$o outside
node -1 0 t track normal 1 1.4 0.2 20 20 0 flat unvis 0 0 0 0 0 0 0 0 0 0 0 0 100 0 0 endtrack FirstInit
trainset none t 50 0
//$o Łoś
node -1 0 none dynamic demo skin van 0 nobody 0 0 enddynamic
endtrainset
//$o after
"""


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1250", "\r")])
def test_the_launchers_lines_describe_the_scenario(tmp_path, encoding, end):
    (scenario,) = asked(tmp_path, "scenario", {"a.scn": SCENARIO.replace("\n", end).encode(encoding)})
    assert (scenario["title"], scenario["description"], scenario["category"]) == (
        "Żółw",
        "One.\n\nTwo.",
        None,
    )
    assert scenario["links"] == [{"language": "pl", "file": "opis.html", "label": "Opis linii"}]
    assert [(id[:9], text) for id, text in scenario["trainsets"].items()] == [("trainset#", "Łoś")]


@pytest.mark.parametrize(
    ("text", "value", "cause"),
    [("", "maybe", "true or false"), ("//$d\n" * 10_001, "true", "limit")],
    ids=["value", "limit"],
)
def test_a_wrong_value_and_too_many_lines_are_refused(tmp_path, text, value, cause):
    done = run("dump", write(tmp_path, {"scenery/a.scn": text}), "--option", f"scenario={value}")
    assert (done.exit_code, cause in done.stderr) == (1, True)


def test_a_vehicle_has_its_size_and_the_id_that_it_always_had(tmp_path):
    entry = write(tmp_path, {"scenery/a.scn": SCENARIO})
    sizes = []
    for fiz in "", "Dimensions: L=10 W=2.9 H=4.1":
        write(tmp_path, {"dynamic/demo/van.fiz": fiz})
        sizes += [
            (each["id"], each["width"], each["height"]) for each in dump(entry) if each["kind"] == "dynamic"
        ]
    assert sizes == [("dynamic#0360132a2e619d12", None, None), ("dynamic#0360132a2e619d12", 2.9, 4.1)]


def test_names_of_triangles_split_no_batch(tmp_path):
    corners = " end ".join(f"{x} 0 {z} 0 1 0 0 0" for x, z in ((0, 0), (0, 1), (1, 0)))
    nodes = ("Roof", "tile"), ("none", "sand"), ("none", "tile"), ("wall", "tile")
    text = "".join(f"node -1 0 {name} triangles {material} {corners} endtri\n" for name, material in nodes)
    entry = write(tmp_path, {"scenery/a.scn": text})
    with serving(tmp_path, "--no-watch", "--workers", 1) as daemon:
        ((head, _),) = daemon.load(entry).chunks.values()
    assert [(each["material"], each["count"]) for each in head["batches"]] == [("tile", 9), ("sand", 3)]
    assert [tuple(each.values()) for each in head["named_nodes"]] == [("roof", 0, 3), ("wall", 6, 3)]
