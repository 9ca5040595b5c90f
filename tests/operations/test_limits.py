"""Input past a limit is refused clearly. docs/promises.md lists the limits."""

import pytest

from benchmarks import refusals
from benchmarks.harness.settings import Settings
from benchmarks.refusals import bomb
from loaderd.formats.maszyna import parts, walk
from tests.msts.installation import ACT, HEADER, SECTIONS, TDB, VALE, VAN
from tests.operations.world import sound
from tests.support import Refused, cell, check, model, serving, write

TRACK = (
    "node -1 0 {} track normal 100 1.435 0.25 25 20 0 flat unvis {} 0 0 0 0 0 0 0 0 0 0 0 100 0 0 endtrack\n"
)
LEAVES = {
    "visual": model(),
    "track": TRACK.format("none", 0),
    "event": "event e multiple 0 none a b endevent\n",
}


def chain(length):
    files = {f"{n}.scm": f"include {n + 1}.scm end\n" for n in range(1, length)}
    return {"a.scn": "include 1.scm end\n", **files, f"{length}.scm": cell("deep")}


def errors(entry):
    return [each for each in check(entry) if each["severity"] == "error"]


@pytest.mark.parametrize("leaf", LEAVES)
@pytest.mark.parametrize("suffix", [".inc", ".scm"])
def test_includes_may_not_expand_without_bound(world, monkeypatch, suffix, leaf):
    for module in parts, walk:  # The next test runs into the real limit.
        monkeypatch.setattr(module, "MAX_EXPANSION", 1 << 22)
    (error,) = errors(world.write(bomb(suffix, LEAVES[leaf])))
    assert error["code"] == "limit"
    assert "includes expand the scene past the limit" in error["message"]


def test_a_daemon_refuses_endless_expansion_and_serves_on(world):
    entry = world.write(bomb(".inc", model()))
    with serving(world.root, "--no-watch", "--workers", 1) as daemon:
        with pytest.raises(Refused, match=r"limit: includes expand .* at .*\.inc:\d+"):
            daemon.load(entry)
        world.assert_unharmed(daemon)


@pytest.mark.parametrize("name", ["a.scn", "a.truck", "ROUTES/a/a.trk"])
def test_a_file_over_1_gib_is_refused_unread(world, name):
    with (entry := write(world.root, {name: ""})).open("wb") as file:
        file.truncate(2**30 + 1)
    (error,) = errors(entry)
    assert (error["code"], "limit of 1 GiB" in error["message"]) == ("limit", True)


PAST_A_LIMIT = {
    "word": (lambda: {"a.scn": "\n" + "x" * 65_536}, "limit of 65,535 bytes"),
    "grown word": (
        lambda: {"a.scn": f"include b.inc {'x' * 40_000} end", "b.inc": "(p1)(p1)"},
        "65,535 bytes",
    ),
    "depth": (lambda: chain(129), "limit of 128 includes"),
    "cycle": (lambda: {"a.scn": "include a.scn end"}, "includes itself without end"),
    "parameters": (lambda: {"a.scn": f"include b.inc {'1 ' * 4097} end", "b.inc": ""}, "4,096 parameters"),
    "origins": (lambda: {"a.scn": "origin 0 0 0\n" * 10_001}, "limit of 10,000"),
    "groups": (lambda: {"a.scn": "group\n" * 10_001}, "limit of 10,000"),
    "random set": (lambda: {"a.scn": sound(f"[ {'a ' * 4096} ]")}, "4,096 words"),
    "statement": (
        lambda: {
            "a.scn": "node -1 0 none lines 0 0 0 1 " + "include b.inc end " * 90,
            "b.inc": "1 " * 100_000,
        },
        "8 million words",
    ),
    "held parameters": (
        lambda: {
            "a.scn": "node -1 0 none lines 0 0 0 1 " + "include b.inc end " * 1100,
            "b.inc": f"include c.inc {'1 ' * 4000} end",
            "c.inc": "1",
        },
        "4 million parameters",
    ),
    "parameter text": (
        lambda: {
            "a.scn": f"include b.inc {'x' * 60_000} end",
            "b.inc": "event e multiple 0 none " + "a(p1) " * 1200,
        },
        "64 MiB of text",
    ),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_scenery_past_a_limit_gets_an_error(world, case):
    files, words = PAST_A_LIMIT[case]
    found = errors(world.write(files()))
    assert any(words in error["message"] for error in found), found


def test_a_scenery_just_within_the_limits_loads(world):
    files = {**chain(128), "b.inc": cell("x" * 65_535)}
    files["a.scn"] += f"include b.inc {'1 ' * 4000} end\n" + "group\n" * 10_000 + "endgroup\n" * 10_000
    assert errors(world.write(files)) == []


def test_diagnostics_are_limited(world):
    found = check(world.write({"a.scn": "endorigin\n" * 20_000}))
    assert len(found) == 10_001
    assert any("only the first 10,000" in each["message"] for each in found)


@pytest.mark.parametrize("number", ["inf", "-inf", "nan", "1e999", "1e30", "2000000000"])
def test_an_impossible_coordinate_gets_a_diagnostic(world, number):
    vertices = " end ".join(f"{x} 0 {z} 0 1 0 0 0" for x, z in ((number, 0), (0, 1), (1, 0)))
    statements = [
        model(number),
        cell("far", x=number),
        TRACK.format("far", number),
        f"node -1 0 none triangles grass {vertices} endtri\n",
        f"camera {number} 0 0 0 0 0 endcamera\n",
        f"origin {number} 0 0 {model().strip()} endorigin\n",
    ]
    lines = {error["line"] for error in errors(world.write({"a.scn": "".join(statements)}))}
    assert lines == set(range(1, len(statements) + 1))

    truck = write(world.root, {"a.truck": f"title\nnodes\n0, 0, 0, 0\n1, {number}, 0, 0\nbeams\n0, 1\nend\n"})
    assert 4 in {each["line"] for each in check(truck)}

    route = {**VALE, TDB: VALE[TDB].replace("26.794919", number)}
    write(world.root, {name: HEADER + text for name, text in route.items()})
    assert any(each["file"].endswith(TDB) for each in errors(world.root / ACT))


@pytest.mark.parametrize("includer", [VAN, SECTIONS])
@pytest.mark.parametrize(("count", "times"), [(10, 10), (17, 1)], ids=["wide", "deep"])
def test_a_routes_includes_are_limited(world, includer, count, times):
    write(world.root, {name: HEADER + text for name, text in VALE.items()})
    files = {f"{n}.inc": HEADER + f"include ( {n + 1}.inc )\n" * times for n in range(count)}
    write((world.root / includer).parent, {**files, f"{count}.inc": "\n"})
    write(world.root, {includer: f"{HEADER}include ( 0.inc )\n{VALE[includer]}"})
    assert "limit" in {error["code"] for error in errors(world.root / ACT)}


def test_a_route_may_not_include_over_a_million_entries(world):
    files = {
        **VALE,
        SECTIONS: "include ( shapes.inc )\n" * 501 + VALE[SECTIONS],
        "GLOBAL/shapes.inc": "TrackShape ( 9 )\n" * 2000,
    }
    write(world.root, {name: HEADER + text for name, text in files.items()})
    (error,) = errors(world.root / ACT)
    assert (error["code"], "1,000,000 entries" in error["message"]) == ("limit", True)


@pytest.mark.parametrize("case", refusals.CASES)
def test_a_refusal_names_its_limit_and_stays_within_1_gib(case):
    _, memory = refusals.refusal(Settings().loaderd, case)
    assert memory <= refusals.MAX_MIB
