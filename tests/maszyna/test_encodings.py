"""Files that mix UTF-8 and Windows-1250."""

import pytest

from loaderd.formats.maszyna.twin import CODEC
from tests.maszyna.helpers import track
from tests.support import cell


def old(text):
    return text.encode("cp1250")


def new(text):
    return text.encode()


MIXED = [
    (old(cell("a", "Łódź")) + new(cell("b", "żółw")), 2),  # All of it is valid Windows-1250.
    (new(cell("a", "Łódź")) + old(cell("b", "żółw")), 2),  # It is neither.
    (old("// żółw\n") + new("// żółw\n/* ą\n*/" + cell("b", "żółw")), 4),
    ((old("// żółw\n\n") + new(cell("b", '"ten // żółw"'))).replace(b"\n", b"\r"), 3),
]
WHOLE = [
    new(cell("a", "Łódź")),
    old(cell("a", "Łódź")),
    old(cell("a", "PÓŁNOC") + cell("b", "RÓŻA") + cell("c", "część")),  # Two of them are also valid UTF-8.
    new(cell("a", "Київ") + cell("b", "東京")),
    old(cell("a", "żółw")) + new("// żółw"),
    new(cell("a", "Łódź")) + old("// żółw"),
    old("// żółw\n") + new("// żółw\n"),
]


@pytest.mark.parametrize(("data", "line"), [*MIXED, *((data, 0) for data in WHOLE)])
def test_a_twin_knows_the_first_line_where_a_word_loses_letters(data, line):
    assert CODEC.open(memoryview(CODEC.compile(data))).lost_letters_line == line


def test_a_vehicle_is_warned_of_an_include_that_loses_letters(read):
    text = track("t") + "node -1 0 v dynamic pkp skin van t -50 nobody 0 0 enddynamic"
    fiz = old("Dimensions: L=20 // długość\n") + new("include wózek.inc end\n")
    scene = read(text, {"../dynamic/pkp/van.fiz": fiz, "../dynamic/pkp/wózek.inc": ""})
    assert scene.reports == [(2, "bad-encoding"), (2, "fiz-bad-include")]
