"""docs/diagnostics.md lists the codes that the source reports, with their severities, and no others."""

import ast
import re

import pytest

from loaderd.cli.check import command
from loaderd.formats.maszyna.problems import PROBLEMS
from loaderd.formats.msts.reader import ERROR_CODES
from loaderd.formats.msts.scenery import folders
from loaderd.formats.truck.reader import ERRORS
from tests.support import REPOSITORY

PAGE = (REPOSITORY / "docs/diagnostics.md").read_text()
GAMES = {"maszyna": "MaSzyna", "msts": "Open Rails", "truck": "Truckfiles"}
COMMON = "Codes for every game"
SEVERITIES = {"error": "error", "warning": "warning", "warn": "warning", "_warn": "warning"}  # by method
CODE = re.compile(r"[a-z]+(-[a-z]+)+")
NO_CODES = {"t-uk", "t-us"}


def documented(title):
    section = PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0]
    rows = re.findall(r"(?m)^\| (`.*?`) \| (\w+) \| \S.* \|$", section)
    pairs = [(code, severity) for codes, severity in rows for code in re.findall("`(.*?)`", codes)]
    assert len(dict(pairs)) == len(pairs), "a code is listed twice"
    return set(pairs)


def source(folder, pattern="*.py"):
    return [path.read_text() for path in (REPOSITORY / "loaderd" / folder).rglob(pattern)]


def nodes(folder):
    return [node for text in source(folder) for node in ast.walk(ast.parse(text))]


def first_arguments(folder, method):
    calls = (node for node in nodes(folder) if isinstance(node, ast.Call) and node.args)
    return {
        call.args[0].value
        for call in calls
        if ast.unparse(call.func).rpartition(".")[2] == method and isinstance(call.args[0], ast.Constant)
    }


def hyphenated(folder):
    """Every string that looks like a code, however it is used."""
    constants = {str(node.value) for node in nodes(folder) if isinstance(node, ast.Constant)}
    return set(filter(CODE.fullmatch, constants)) - NO_CODES


def reported(game):
    folder = f"formats/{game}"
    found = {(code, each) for method, each in SEVERITIES.items() for code in first_arguments(folder, method)}
    if game == "maszyna":
        found |= {(code, severity) for code, (severity, _) in PROBLEMS.items()}
        found |= {(f"missing-{what}", "error") for what in ("include", *first_arguments(folder, "_spelled"))}
    elif game == "msts":
        found |= {(code, "error") for code in (*ERROR_CODES.values(), *folders.ERROR_CODES.values())}
    else:
        found |= {
            (code, "error" if code in ERRORS else "warning") for code in hyphenated(folder) - {*dict(found)}
        }
    return found


@pytest.mark.parametrize("game", GAMES)
def test_a_games_codes(game):
    assert documented(GAMES[game]) == reported(game) - documented(COMMON)
    assert hyphenated(f"formats/{game}") <= dict(reported(game)).keys(), "a code is reported in a new way"


def test_the_common_codes():
    codes = {code.replace("_", "-") for code in first_arguments("", "LoadError")} | hyphenated("scene")
    assert documented(COMMON) == {(code, "error") for code in codes}


def test_each_problem_of_the_native_core_has_its_words():
    lines = re.findall(r"\breport(?:_for_file)?\(.*", "".join(source("formats/maszyna/core", "*.p[xy][dx]")))
    assert set(re.findall(r'"([a-z-]+)"', "".join(lines))) == PROBLEMS.keys()


def test_each_flag_is_explained():
    flags = {flag for option in command.params for flag in option.opts if flag.startswith("--")}
    assert set(re.findall(r"`(--[a-z-]+)", PAGE)) == flags
