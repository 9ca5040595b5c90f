import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderd.formats.msts import tdb, tsection
from loaderd.formats.msts.fields import DISTANCE, MASS, SPEED, BadBlock, Fields
from loaderd.formats.msts.stf import Parser
from loaderd.scene.diagnostics import Diagnostics, Place
from loaderd.scene.errors import LoadError
from tests.msts.installation import HEADER, SECTIONS, TDB, TRK, VALE, VAN


def parse(text):
    diagnostics = Diagnostics()
    parser = Parser(Place("file", 1), diagnostics)
    parser.parse(text if isinstance(text, bytes) else (HEADER + text).encode())
    return parser.root, [(diagnostic.code, diagnostic.line) for diagnostic in diagnostics]


def outline(block):
    return [*block.values, *({child.key: outline(child)} for child in block.children)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A(1 2 B(x)1e6N/m/s)", ["1", "2", "1e6N/m/s", {"b": ["x"]}]),
        ('A ( "a (b" + \n "c\\n\\"\\q" "" )', ['a (bc\n"q', ""]),
        ('A ( 30" wide a\\)b )', ["30", "wide", "a)b"]),
        ('A ( Comment ( ")" ( x ) ) _SKIP(y) #z ( ) 1 )', ["1"]),
        ('A ( # 1 2 skip word _x "a b" 3 comment )', ["2", "3"]),
        ("A ( # B ( 1 ) C ( 2 ) )", [{"c": ["2"]}]),
        ("A ( comment ( include ( x ) ) )", []),
        ("A ( WagonData ( _x skip # y ) )", [{"wagondata": ["_x", "skip"]}]),
        (
            "A ( EOTData ( _x include ) Name ( include ) )",
            [{"eotdata": ["_x", "include"]}, {"name": ["include"]}],
        ),
        ("A ( Station ( Elm (low) end ) Name ( _x(1) ) )", [{"station": ["Elm", "end"]}, {"name": ["_x"]}]),
        ("A ( Wagon ( # Flip ( ) UiD ( 1 ) ) )", [{"wagon": [{"uid": ["1"]}]}]),
        ("A ( # # 1 2 3 # # B ( ) 4 # comment ( x ) 5 6 )", ["3", "4", "6"]),
        (
            "A ( Traffic_Definition ( _t Service_Definition ( _s 5 ) ) Service_Definition ( # Name ( x ) ) )",
            [{"traffic_definition": ["_t", {"service_definition": ["_s", "5"]}]}, {"service_definition": []}],
        ),
    ],
)
def test_tokens(text, expected):
    root, faults = parse(text)
    assert (outline(root), faults) == ([{"a": expected}], [])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings_and_line_ends_change_nothing(encoding, line_end):
    data = f'{HEADER}\nName ( "Żółw\nB" )\nSize ( 1\n2\n)'.replace("\n", line_end).encode(encoding)
    root, faults = parse(codecs.BOM_UTF16_BE + data if encoding == "utf-16-be" else data)
    assert (outline(root), faults) == ([{"name": ["Żółw\nB"]}, {"size": ["1", "2"]}], [])
    assert [block.line for block in root.children] == [3, 5]


@pytest.mark.parametrize(
    ("text", "expected", "faults"),
    [
        ("\nA ( 1", [{"a": ["1"]}], [("unclosed-block", 3)]),
        ("A ( 1 ) )\nB ( )", [{"a": ["1"]}, {"b": []}], [("stray-bracket", 2)]),
        ('A ( "x )', [{"a": ["x )"]}], [("unclosed-string", 2), ("unclosed-block", 2)]),
        ("comment ( (\n) A ( )", [], [("unclosed-block", 2)]),
        (b"A ( 1 )\nB ( 2 )", [{"b": ["2"]}], [("first-line-ignored", 1)]),
        (b"comment ( hello )\nB ( 2 )", [{"b": ["2"]}], []),
        (b"\n\nB ( w\xf3z )", [{"b": ["w\ufffdz"]}], [("bad-encoding", 3)]),
        ("include ( )", [], [("bad-block", 2)]),
        ("A ( include ) B ( )", [{"a": []}, {"b": []}], [("bad-block", 2)]),
        ("#note\nA ( 1 ) B ( )", [{"b": []}], [("commented-out", 3)]),
        ("Wagon ( _x Size ( 1 ) )", [{"wagon": ["_x", {"size": ["1"]}]}], []),
        ("Wagon ( # Size ( 1 ) )", [{"wagon": []}], []),
    ],
)
def test_faults_are_reported_and_the_rest_is_kept(text, expected, faults):
    root, found = parse(text)
    assert (outline(root), found) == (expected, faults)


@pytest.mark.parametrize(
    ("data", "code", "message"),
    [
        (b"SIMISA@F\x10\x00\x00\x00@@@@x\x9c", "unsupported", "compressed"),
        ("SIMISA@F".encode("utf-16") + b"\x10\x00\x00\x00", "unsupported", "compressed"),
        (b"SIMISA@@@@@@@@@@JINX0T0b______\r\n\x00", "unsupported", "binary"),
        (HEADER.encode("utf-16-le"), "unsupported", "UTF-16 without"),
        (b"\n" + b"a ( " * 101, "limit", "nested"),
        (b"\n" + b"7" * 70_000, "limit", "characters long"),
        (b'\na ( "' + b"x\n" * 40_000, "limit", "closing quote"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(data, code, message):
    with pytest.raises(LoadError, match=message) as error:
        parse(data)
    assert error.value.code == code


@pytest.mark.parametrize(
    ("word", "units", "value", "codes"),
    [
        ("-2.36e-007", {}, -2.36e-7, []),
        ("+.5,", {}, 0.5, []),
        ("1,5", {}, 15, ["comma-in-number"]),
        ("4in/2", DISTANCE, 0.0508, []),
        ("20M#long", DISTANCE, 20, []),
        ("20yd", DISTANCE, 20, ["unknown-unit"]),
        ("20'", DISTANCE, 20, ["unknown-unit"]),
        ("20m,", DISTANCE, 20, []),
        ("20ft,", DISTANCE, 20, ["unknown-unit"]),
        ('"20 ft"', DISTANCE, 6.096, []),
        ("2t-UK", MASS, 2032.1, []),
        ("36km/h", SPEED, 10, []),
    ],
)
def test_numbers(word, units, value, codes):
    fields = Fields(Diagnostics())
    assert fields.number(parse(f"A ( {word} )")[0].children[0], 0, units) == pytest.approx(value)
    assert [diagnostic.code for diagnostic in fields.diagnostics] == codes


@pytest.mark.parametrize("word", ["nan", "inf", "1e999", "-", "1.2.3", "1.5,2", "x", "1_0", ""])
def test_what_is_not_a_number_is_malformed(word):
    with pytest.raises(BadBlock):
        Fields(Diagnostics()).numbers(parse(f"A ( {word} )")[0].children[0], 0, 1)


@given(st.sampled_from([(TDB, tdb.CODEC), (SECTIONS, tsection.CODEC)]), st.data())
def test_a_damaged_file_still_compiles_to_a_twin_that_opens(file, data):
    words = VALE[file[0]].split(" ")
    junk = ["(", ")", '"', "", "-1", "1e308", "1e-320", "99999999999999999999", "nan", "include", "#", "\\"]
    for _ in range(3):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(st.sampled_from(junk))
    twin = file[1].open(memoryview(file[1].compile((HEADER + " ".join(words)).encode())))
    assert twin.header == HEADER.strip()


def test_includes_splice_tokens_and_are_relative_to_their_own_file(vale):
    files = {
        VAN: 'include ( "..\\\\Common\\\\head.inc" ) 12m ) )',
        "TRAINS/TRAINSET/common/HEAD.inc": "Wagon ( van include ( parts/size.inc )",
        "TRAINS/TRAINSET/common/parts/size.inc": "Size ( 3m 4m",
    }
    loaded = vale.load(files=files)
    assert (loaded.centres, loaded.codes) == ([48, 36], [])


@pytest.mark.parametrize(
    "include", ['include "a b.inc"', "INCLUDE\nab.inc", 'include"ab.inc"', 'include "a" + "b.inc"']
)
def test_an_include_needs_no_brackets(vale, include):
    files = {VAN: f"Wagon ( {include} )", SECTIONS: f"TrackSections ( 2 {include} )" + VALE[SECTIONS]}
    for name in ("a b.inc", "ab.inc"):
        files |= {f"TRAINS/TRAINSET/demo/{name}": "Size ( 3 4 12 )", f"GLOBAL/{name}": "TrackSection ( 7 )"}
    vale.edit(TDB, "( 1 1 1 0 0 4", "( 2 7 1 0 0 4 0 1 00 0 0 0 0 200 0 0 0 1 1 0 0 4")
    loaded = vale.load(files=files)
    assert (loaded.centres, loaded.codes) == ([48, 36], [])


def test_a_refusal_names_its_file_whatever_that_is_called(vale):
    files = {VAN: "include ( text )" + VALE[VAN], "TRAINS/TRAINSET/demo/text": b"SIMISA@F"}
    assert vale.load(files=files).only("unsupported-file").message.startswith("text: this is a compressed")


def test_an_openrails_folder_replaces_a_file_and_may_include_it(vale):
    files = {
        "TRAINS/TRAINSET/demo/OpenRails/van.wag": 'include ( "../[[SameName]]" ) Wagon ( Mass ( 9t ) )',
        "ROUTES/Vale/openrails/vale.trk": 'include ( "../vale.trk" )' + VALE[TRK].replace("( Vale", "( New"),
    }
    loaded = vale.load(files=files)
    assert [(car["length"], car["mass"]) for car in loaded.of_kind("dynamic")] == [(10, 9000)] * 2
    assert loaded.records["route:vale"]["title"] == "New"


def test_a_single_backslash_in_an_include_is_followed_with_a_warning(vale):
    files = {VAN: 'include ( "new\\tank.inc" )', "TRAINS/TRAINSET/demo/new/tank.inc": VALE[VAN]}
    loaded = vale.load(files=files)
    assert (loaded.centres, loaded.codes) == ([45, 35], ["include-backslash"])


def test_a_fault_in_an_include_names_the_way_there(vale):
    files = {VAN: "\ninclude ( a.inc )", "TRAINS/TRAINSET/demo/a.inc": "Wagon ( van\nSize ( 3 4 x ) )"}
    fault = vale.load(files=files).only("bad-block")
    assert (fault.file, fault.line) == (str(vale.folder / "TRAINS/TRAINSET/demo/a.inc"), 3)
    assert [(site.file, site.line) for site in fault.included_from] == [(str(vale.folder / VAN), 3)]


@pytest.mark.parametrize("file", [VAN, SECTIONS])
@pytest.mark.parametrize(
    ("includes", "code", "message"),
    [
        ({}, "missing-file", "0.inc"),
        ({0: "include ( 1.inc )", 1: "include ( 0.inc )"}, "include-cycle", "0.inc"),
        ({n: f"include ( {n + 1}.inc )" for n in range(20)}, "limit", "16 deep"),
        ({n: f"include ( {n + 1}.inc )" * 10 for n in range(9)} | {9: ""}, "limit", "1,000 includes"),
        ({0: b"SIMISA@F"}, "unsupported-file", "0.inc: this is a compressed"),
        ({0: "include ( ../../../../../elsewhere.inc )"}, "unreadable-file", "outside"),
    ],
)
def test_an_include_that_cannot_be_followed_costs_only_itself(vale, file, includes, code, message):
    files = {f"{file.rpartition('/')[0]}/{n}.inc": text for n, text in includes.items()}
    loaded = vale.load(files=files | {file: "include ( 0.inc )\n" + VALE[file]})
    assert message in loaded.only(code).message
    assert loaded.centres == [45, 35]


def test_includes_may_not_expand_without_bound(vale):
    files = {VAN: "include ( big.inc )" * 100 + VALE[VAN], "TRAINS/TRAINSET/demo/big.inc": " " * 2**20}
    assert "bytes" in vale.load(files=files).only("limit").message
