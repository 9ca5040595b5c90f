"""Small inputs with known right results, from tests/cases.

A case has `files` (the first is the entry file) with their `encoding`, a load's `options`, exact
`counts` by kind, maps that the dump `has` (numbers match within a millimetre), maps that `check`
`reports` (message and file match by substring), and whether it must be `clean` of errors.
"""

import json
import math
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from tests.support import check, dump, write

CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted(Path(__file__).with_name("cases").glob("*.toml"))
    for case in tomllib.loads(path.read_text("utf-8"))["case"]
]


def matches(wanted, got):
    match wanted, got:
        case dict(), dict():
            return all(key in got and matches(value, got[key]) for key, value in wanted.items())
        case list(), list():
            return len(wanted) == len(got) and all(map(matches, wanted, got))
        case _, bool():
            return wanted is got
        case int() | float(), int() | float():
            return math.isclose(wanted, got, abs_tol=1e-3, rel_tol=1e-12)
    return wanted == got


def mentions(wanted, diagnostic):
    return all(
        value.lower() in diagnostic[key].lower() if key in ("message", "file") else value == diagnostic[key]
        for key, value in wanted.items()
    )


@pytest.mark.parametrize("case", CASES)
def test_case(case, tmp_path):
    encodings = case.get("encoding", {})
    files = {name: text.encode(encodings.get(name, "utf-8")) for name, text in case["files"].items()}
    entry = write(tmp_path, files)
    options = [f"--option={key}={value}" for key, value in case.get("options", {}).items()]

    scene = dump(entry, "--seed=1", "--no-twins", *options)
    assert dump(entry, "--seed=1", *options) == scene, "cold"
    assert dump(entry, "--seed=1", *options) == scene, "warm"
    passes = [
        item
        for name in ("infrastructure", "visual")
        for item in dump(entry, "--seed=1", "--pass", name, *options)
    ]
    assert sorted(map(json.dumps, passes)) == sorted(map(json.dumps, scene))

    counts = Counter(item["kind"] for item in scene)
    assert {kind: counts[kind] for kind in case.get("counts", {})} == case.get("counts", {})
    for wanted in case.get("has", []):
        assert any(matches(wanted, item) for item in scene), wanted

    diagnostics = check(entry, *options)
    for wanted in case.get("reports", []):
        assert any(mentions(wanted, diagnostic) for diagnostic in diagnostics), wanted
    if case.get("clean"):
        assert [each["message"] for each in diagnostics if each["severity"] == "error"] == []
