"""Random sceneries load the same from text, cold and warm, and as the reference reader reads them.

Set SCENERIES=5000 for a long run.
"""

import os
from pathlib import Path

import pytest

from tests.maszyna.helpers import assert_chunks_hold, assert_same_items, load
from tests.maszyna.reference import Reader
from tests.maszyna.sceneries import Scenery
from tests.support import write

MISTAKES = {
    **dict.fromkeys(("unfinished", "missing-field", "unfinished-include"), "unfinished"),
    "unknown-word": "unknown",
    "bad-number": "number",
    "missing-include": "missing",
    "include-cycle": "cycle",
}


def mistakes_in(loaded, folder):
    return {
        (MISTAKES[each.code], str(Path(each.file).relative_to(folder)), each.line)
        for each in loaded.diagnostics
        if each.code in MISTAKES
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("SCENERIES", 100))))
def test_every_way_of_loading_agrees_with_the_reference(tmp_path, seed):
    files, folder = Scenery(seed).files, tmp_path / "scenery"
    write(folder, files)
    entry = folder / "main.scn"

    text = load(entry)
    assert not list(folder.rglob("*b"))
    cold = load(entry, twins=True)
    assert (folder / "main.scnb").exists()
    assert text == cold == load(entry, twins=True)

    reference = Reader(files, "main.scn")
    assert_same_items([*text.records.values(), *text.nodes], reference.items, 1e-3)
    assert_chunks_hold(text.chunks, text.nodes)

    # A missing file is reported once, wherever else it is included.
    found = mistakes_in(text, folder)
    missing = {each for each in reference.mistakes if each[0] == "missing"}
    assert found - missing - reference.optional == reference.mistakes - missing - reference.optional
    assert bool(found & missing) == bool(missing)
