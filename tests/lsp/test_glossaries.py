"""What the hovers add to the grammars must keep up with them."""

from pathlib import Path

import pytest
from msgspec import structs

from loaderd.formats.language import Text
from loaderd.formats.maszyna.core.rules import Op
from loaderd.formats.maszyna.grammar.statements import FORMS
from loaderd.formats.maszyna.language.fields import fields_of
from loaderd.formats.maszyna.language.glossary import UNITS
from loaderd.formats.maszyna.language.mentions import fields_in
from loaderd.formats.maszyna.language.statements import statements
from loaderd.formats.truck.directives import DIRECTIVES
from loaderd.formats.truck.language import units
from loaderd.formats.truck.layout import SPAWN_RANK
from loaderd.formats.truck.syntax.schema import schema_of
from tests.support import EXAMPLE, dump, write


def number_fields(rule, name=""):
    name = rule.field or name
    if rule.op in (Op.NUMBER_FIELD, Op.INTEGER, Op.OFFSET_POINT, Op.PLACED_POINT):
        yield name
    for child in rule.children:
        yield from number_fields(child, name)


def test_every_number_of_the_grammar_table_has_a_unit_or_is_known_to_have_none():
    names = {name for form in FORMS.values() if form.rule for name in number_fields(form.rule)}
    assert len(names) > 40
    assert names - UNITS.keys() == {"_"}


def test_every_real_number_of_a_truckfile_has_a_unit_or_is_known_to_have_none():
    lacking = {
        f"{kind.KEYWORD}.{field.name}"
        for kind in (*SPAWN_RANK, *DIRECTIVES.values())
        for field in structs.fields(kind)
        if "float" in str(field.type) and field.name in {each.name for each in schema_of(kind).fields}
        if not {field.name, f"{kind.KEYWORD}.{field.name}"} & units.UNITS.keys()
    }
    assert lacking == set()


def test_every_word_of_the_example_has_a_label():
    for path in [EXAMPLE, *EXAMPLE.parent.glob("*/*.inc"), *EXAMPLE.parent.glob("*/*.[sc][ct][mr]")]:
        text = Text(path, "\n".join(path.read_text().split("\n")[:150]))
        for statement in statements(text):
            if statement.keyword not in ("config", "description", "light"):
                lacking = [each.word for each in fields_in(text, statement) if not each.label(statement.form)]
                assert lacking == [], path.name


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        ("camera 1 2 3 4 5 6 7 endcamera", "position x (m)|position y (m)|position z (m)|angles x (degrees)"),
        ("trainset plan west 20 0.1", "timetable|track name|offset (m)|speed (km/h)"),
        ("node 9 0 a eventlauncher 1 2 3 4 w 1030 go none end", "radius (m)|key|clock (hhmm)|event1|event2"),
        ("node 9 0 a eventlauncher 1 2 3 4 w -5 go end", "key|period (s)|event1"),
        (
            "node 9 0 a dynamic f s t west 5 nobody 40 0 enddynamic",
            "track name|offset (m)|driver|speed (km/h)",
        ),
        ("node 9 0 a sound 1 2 3 { range: 5 soundmain: horn } endsound", "range (m)|file"),
    ],
)
def test_a_statement_that_a_function_reads_has_labels_too(written, labels):
    (statement,) = statements(Text(Path("a.scn"), written))
    assert labels in "|".join(each.label(statement.form) for each in fields_of(statement))


def test_the_stand_ins_for_native_code_name_what_it_reads(tmp_path):
    written = """node -1 0 none model 1 2 3 4 hut.t3d paint scale 5 6 7 endmodel
    node -1 0 none lines 10 20 30 8 11 12 13 14 15 16 endline
    node -1 0 none triangles grass 21 22 23 0 1 0 24 25 end 0 0 0 0 1 0 0 0 end 0 0 9 0 1 0 0 0 endtri
    node -1 0 none track road 1 1 1 1 1 0 flat novis 31 32 33 0 1 0 2 -3 0 -4 34 35 36 0 37 endtrack"""
    nodes = {each["kind"]: each for each in dump(write(tmp_path, {"scenery/a.scn": written}))}
    model, lines, triangles, track = (
        {each.path: each.word.text for each in reversed(fields_of(statement))}
        for statement in statements(Text(Path("a.scn"), written))
    )

    def vector(fields, name, size=3):
        return [float(fields[name, axis]) for axis in range(size)]

    assert (vector(model, "position"), vector(model, "scale")) == (
        nodes["model"]["position"],
        nodes["model"]["scale"],
    )
    assert (model["mesh",], model["skin",]) == (nodes["model"]["mesh"], nodes["model"]["skin"])
    assert float(model["yaw",]) == nodes["model"]["angles"][1]
    assert float(lines["line_width",]) == nodes["lines"]["width"]
    assert vector(lines, "position") == nodes["lines"]["vertices"][0]
    assert vector(triangles, "position") == nodes["triangles"]["vertices"][0]
    assert vector(triangles, "uv", 2) == nodes["triangles"]["uv"][0]
    (path,) = nodes["track"]["paths"]
    assert (vector(track, "start"), vector(track, "end")) == (path["start"], path["end"])
    assert path["bezier"]["points"][1] == [
        sum(each) for each in zip(path["start"], vector(track, "start_control"), strict=True)
    ]
