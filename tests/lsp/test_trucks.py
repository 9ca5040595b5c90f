import random

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from loaderd.truck import Truck
from tests.support import REPOSITORY

pytestmark = pytest.mark.asyncio(loop_scope="module")

CART = "cart.truck"
TEXT = """Cart
globals
1000, 50
nodes
0, 0, 0, 0
1, 1.5, 0, 0
nodes2
nose, 0, 1, 0
rail, 0, 0, 1
beams
0, 1
set_beam_defaults 5000, 100
1, nose, i
nose, rail
set_beam_defaults 7000
0, rail
0, 2
slidenodes
0, 1, nose
props
0, 1, nose, 0, 0, 0, 0, 0, 90, seat.mesh
end
"""


@pytest.fixture
def cart(editor):
    editor.write({CART: TEXT, "seat.mesh": ""})
    return editor


async def test_diagnostics_mark_the_word(editor):
    text = (REPOSITORY / "examples/trucks/pickup.truck").read_text()
    editor.type(CART, text)
    await editor.expect(CART)
    editor.type(CART, text.replace("\nbeams\n", "\nropables\n9999, 1\nminimass\n5O, l\nbeams\n", 1))
    line = text.split("\n").index("beams") + 1
    await editor.expect(CART, f"{line + 1} truck-unknown-node 9999", f"{line + 3} truck-bad-number 5O")


@pytest.mark.parametrize(
    ("cursor", "said"),
    [
        ("10¦00", "globals: dry mass (kg)"),
        ("1.¦5", "nodes: position x (m)"),
        ("5000, 1¦00", "set_beam_defaults: damping (N·s/m)"),
        (
            "1, n¦ose, i",
            "beams: b (a node)\nnode nose on line 8, at 0, 1, 0\nset_beam_defaults on line 12 applies",
        ),
        ("9¦0", "props: rotation z (degrees)"),
        ("glo¦bals", "globals: dry mass (kg), load mass (kg), material"),
    ],
)
async def test_hover(cart, cursor, said):
    assert await cart.hover(CART, cursor) == said


@pytest.mark.parametrize(
    ("cursor", "found"),
    [
        ("beams\n0, ¦1", ["cart.truck:6 1"]),
        ("0, ¦2", ["cart.truck:8 nose"]),
        ("slidenodes\n0, 1, n¦ose", ["cart.truck:8 nose"]),
        ("nose, ¦i", ["cart.truck:12 set_beam_defaults 5000, 100"]),
        ("seat¦.mesh", ["seat.mesh:1"]),
    ],
)
async def test_definitions(cart, cursor, found):
    assert await cart.definitions(CART, cursor) == found


async def test_references_of_a_node_and_of_a_preset(cart):
    uses = [
        "cart.truck:13 nose",
        "cart.truck:14 nose",
        "cart.truck:17 2",
        "cart.truck:19 nose",
        "cart.truck:21 nose",
    ]
    assert await cart.references(CART, "n¦ose, 0, 1") == uses
    assert await cart.references(CART, "set_beam¦_defaults") == [
        "cart.truck:13 1, nose, i",
        "cart.truck:14 nose, rail",
    ]


async def test_completions_and_the_outline(cart):
    outline = await cart.outline(CART)
    assert [each.name for each in outline] == ["globals", "nodes", "nodes2", "beams", "slidenodes", "props"]
    assert [each.name for each in outline[2].children] == ["nose", "rail"]
    assert await cart.completions(CART, "nose, ¦rail") == ["nose", "rail"]
    assert await cart.completions(CART, "slide¦nodes") == ["slidenode_connect_instantly", "slidenodes"]
    assert await cart.completions(CART, "se¦at.mesh") == ["seat.mesh"]


async def test_rename(cart):
    assert await cart.rename(CART, "1, n¦ose", "hub") == {CART: TEXT.replace("nose", "hub")}
    for cursor, new, reason in [
        ("beams\n¦0", "first", "its place in the file"),
        ("1, n¦ose", "rail", "has that name already"),
        ("1, n¦ose", "author", "cannot be a node's name"),
        ("1, n¦ose", "side", "would read line 19 differently"),  # In a slidenode, that sets the spring.
    ]:
        with pytest.raises(JsonRpcException, match=reason):
            await cart.rename(CART, cursor, new)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_formatting_is_that_of_the_command(cart, line_end):
    cart.type(CART, untidy := TEXT.replace(", ", " ,  ").replace("\n", line_end))
    params = types.DocumentFormattingParams(cart.document(CART), types.FormattingOptions(4, True))
    edits = await cart.client.text_document_formatting_async(params)
    formatted = Truck.from_bytes(untidy.encode()).formatted().decode()
    assert cart.edited(types.WorkspaceEdit({cart.uri(CART): edits})) == {CART: formatted} != {CART: untidy}


async def test_broken_text_never_stops_it(editor):
    draw, whole = random.Random(2), (REPOSITORY / "tests/truck/everything.truck").read_text()
    for _ in range(25):
        text = "".join(draw.choice(',;\n:"x-') if draw.random() < 0.02 else each for each in whole)
        editor.type(CART, text)
        for _ in range(4):
            cursor = f"{text[: draw.randrange(len(text))]}¦"
            for ask in (editor.hover, editor.definitions, editor.references, editor.completions):
                await ask(CART, cursor)
        assert await editor.outline(CART)
