import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from loaderd.formats import format_of
from loaderd.formats.maszyna.language import LANGUAGE as MASZYNA
from loaderd.formats.msts.language import LANGUAGE as OPEN_RAILS
from tests.support import LOADERD, REPOSITORY, cell, write

EDITORS = REPOSITORY / "editors"


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim")
def test_an_author_edits_a_windows_1250_scenery_in_neovim(tmp_path):
    logic = "include signal.inc łąka end\r\n"
    files = {
        "a.scn": "include logic.ctr end",
        "logic.ctr": logic.encode("cp1250"),
        "signal.inc": cell("(p1)_mem"),
    }
    write(tmp_path / "scenery", files)
    start = [
        "--cmd",
        f"let g:loaderd_command = {json.dumps([*LOADERD, 'lsp'])}",
        "-u",
        EDITORS / "neovim/loaderd.lua",
    ]
    done = subprocess.run(
        ["nvim", "--headless", "-n", "-i", "NONE", *start, "-S", Path(__file__).with_name("session.lua")],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(REPOSITORY), "XDG_STATE_HOME": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=150,
    )
    seen = json.loads(done.stdout)
    assert seen == {"diagnostic": ["undefined-name", "żuk"], "definition": "signal.inc"}, done.stderr
    saved = "include signal.inc źródło end\r\nevent żaba logvalues 0 źródło_mem endevent\r\n"
    assert (tmp_path / "scenery/logic.ctr").read_bytes() == saved.encode("cp1250")


def test_each_editor_starts_the_server_for_every_suffix():
    suffixes = {*MASZYNA.SUFFIXES, *OPEN_RAILS.SUFFIXES, *format_of(Path("a.truck")).scenes}
    code = json.loads((EDITORS / "vscode/package.json").read_text())["contributes"]["languages"]
    assert {each for language in code for each in language["extensions"]} == suffixes
    helix = tomllib.loads((EDITORS / "helix/languages.toml").read_text())["language"]
    types = [each for language in helix for each in language["file-types"]]
    assert {f".{each}" if isinstance(each, str) else Path(each["glob"]).suffix for each in types} >= suffixes
    neovim = (EDITORS / "neovim/loaderd.lua").read_text().partition("[[")[2].partition("]]")[0]
    assert {f".{each}" for each in neovim.split()} == suffixes
