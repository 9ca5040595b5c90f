"""The canonical form, and the real files."""

import re
from collections import Counter

import pytest

from loaderd.truck import Truck
from tests.support import needs_corpus
from tests.truck.helpers import CORPUS, EVERYTHING, FRAME, SORTABLE, frame, saved, vehicle

MESSY = """\
;above the title
  Messy
section 0 wide
beams
0 2
end_section
;the frame
BEAMS
set_beam_defaults 5 6 -1 -1 -1 tracks/beam -1 ;soft
;grp:a
0:1
;stiff
set_beam_defaults 7
1 2 i ;diagonal
set_beam_defaults 5
set_beam_defaults 5
0,2,
what is this
;0, 3

rollon
nodes
0,0.0,0,0
1,0,0,1
2,1,0,0
"""
TIDY = """\
;above the title
Messy

rollon

nodes
0, 0.0, 0, 0
1, 0, 0, 1
2, 1, 0, 0

;the frame
beams
;soft
set_beam_defaults 5, 6, 400000, 1000000
;grp:a
0, 1
0, 2
what, is, this
;stiff
set_beam_defaults 7, 6, 400000, 1000000
1, 2, i ;diagonal
;0, 3

section 0 wide

beams
set_beam_defaults 9000000, 12000, 400000, 1000000
0, 2
end_section

end
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_canonical_form(ending):
    messy, tidy = (text.replace("\n", ending).encode() for text in (MESSY, TIDY))
    assert Truck.from_bytes(messy).formatted() == tidy


def test_a_comment_block_becomes_comments():
    text = frame("beams\n0, 1\ncomment\nhidden\nend_comment\n").formatted().decode()
    assert text.endswith("beams\n0, 1\n; hidden\n\nend\n")


@pytest.mark.parametrize(
    "unread",
    [
        "7",
        "axles\nw1(0 1); w2(2 3),x",
        "shoks",
        "set_beam_defaults_scale 2, 2",
        "add_animation 1, 0, 0, source: tacho",
        "cab\n0  1 2",
        "nodes2\na, 0, 0, 0\na 1 1 1",
        "author me\n1  2",
        "end\n1  2",
        "section 0",
        "rigidifiers",
        "set_shadows\n1",
        "SlopeBrake 10",
        "comment\nforset 1\nend_comment",
    ],
)
def test_a_line_that_is_not_read_stays_as_and_where_it_is(unread):
    truck = frame(f"ROPES\n0 1\nset_beam_defaults 5\n{unread}\nbeams\r\n0:2")
    assert truck.formatted().decode() == f"{FRAME}ropes\n0, 1\nset_beam_defaults 5\n{unread}\nbeams\n0, 2\n"


@pytest.mark.parametrize(
    ("line", "formatted", "renamed"),
    [
        ("section 0 a ;note", ";note\nsection 0 a", "section 0 z ;note"),
        ("section 0 a\t;note", ";note\nsection 0 a", "section 0 z ;note"),
        ("section 0,a,;note", ";note\nsection 0 a", "section 0 z ;note"),
        ("section 0 a // one; two", "// one; two\nsection 0 a", "section 0 z // one; two"),
        ("section 0 a;b", "section 0 a;b", "section 0 z"),
        ("section 0 ;a", "section 0 ;a", "section 0 z"),
    ],
)
def test_a_comment_on_a_section_line_is_kept_and_a_name_is_no_comment(line, formatted, renamed):
    truck = frame(f"{line}\nend_section\n")
    assert truck.formatted().decode().endswith(f"\n\n{formatted}\nend_section\n\nend\n")
    (module,) = truck.modules.values()
    truck.rename_module(module, "z")
    assert saved(truck) == f"{renamed}\nend_section\n"


def check_format(data):
    truck = Truck.from_bytes(data)
    formatted = truck.formatted()
    assert Truck.from_bytes(formatted).formatted() == formatted
    for module in [None, *truck.modules]:
        assert vehicle(formatted, module) == vehicle(data, module)
    old, new = (Counter(re.findall(rb"(?m)^[ \t]*([;/](?!grp:).*?)\s*$", text)) for text in (data, formatted))
    assert not old - new
    assert not (unread_lines(data) - unread_lines(formatted))


def unread_lines(data):
    lines = data.splitlines()
    codes = "truck-short-row", "truck-bad-row", "truck-ignored-line", "truck-no-owner"
    return Counter(lines[each.line - 1] for each in Truck.from_bytes(data).diagnostics if each.code in codes)


@pytest.mark.parametrize("data", [EVERYTHING.read_bytes(), SORTABLE], ids=["in place", "sorted"])
def test_every_keyword_survives_formatting(data):
    check_format(data)
    formatted = Truck.from_bytes(data).formatted()
    assert (formatted.index(b"\nengine\n") < formatted.index(b"\nnodes\n")) == (data is SORTABLE)


@pytest.mark.parametrize(
    "text",
    [
        "collisionboxes\n1, \n",  # the blank is one more item
        "fixes\n,hooks\n",  # without its comma, the row would be a keyword
        "comment\ncamerarail\n1\n",
        "set_inertia_defaults 1, 1, f, ;\nhydros\n0, 1, 1\nset_beam_defaults 1 1 1 1 1 m -0\n0, 2, 1\n",
        "props\n9, 1, 2, 0, 0, 0, 0, 0, 0, a;b.mesh\n",
    ],
)
def test_odd_lines_save_unchanged_and_survive_formatting(text):
    assert saved(frame(text)) == text
    check_format(frame(text).to_bytes())


def test_blocks_shared_by_modules_keep_their_order():
    flares = (
        f"section 0 {names}\nflares\n0, 1, 2, {n}, 0\n" for n, names in enumerate(["b", "a b", "a", "b"])
    )
    check_format(frame("".join(flares)).to_bytes())


REAL = (CORPUS / "nodes.tsv").read_text().splitlines() if CORPUS.is_dir() else ["none\t0"]


@needs_corpus
@pytest.mark.parametrize(("name", "nodes"), [line.split("\t") for line in REAL])
def test_a_real_file_loads_saves_and_formats(name, nodes):
    data = (CORPUS / name).read_bytes()
    truck = Truck.from_bytes(data)
    assert len(truck.spawn().nodes) == int(nodes)
    assert truck.to_bytes() == data
    check_format(data)
