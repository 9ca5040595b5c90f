import random
import shutil

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support import REPOSITORY

pytestmark = pytest.mark.asyncio(loop_scope="module")

ROUTE = "ROUTES/Lakeside"
ACTIVITY, SERVICE = f"{ROUTE}/ACTIVITIES/morning.act", f"{ROUTE}/SERVICES/goods.srv"
CONSIST, VAN = "TRAINS/CONSISTS/goods.con", "TRAINS/TRAINSET/Lakeside/van.wag"


@pytest.fixture
def route(editor):
    shutil.copytree(REPOSITORY / "examples/open-rails", editor.folder, dirs_exist_ok=True)
    return editor


async def test_diagnostics_follow_unsaved_text_and_leave_nothing_behind(route):
    before, service = set(route.folder.rglob("*")), route.text(SERVICE)
    route.type(SERVICE)
    await route.expect(SERVICE)
    route.type(SERVICE, service.replace("PathID ( goods", "PathID ( gods"))
    await route.expect(SERVICE, "6 missing-file gods")
    route.type(SERVICE, service)
    route.type(CONSIST, route.text(CONSIST).replace("( diesel", "( steam"))
    await route.expect(CONSIST, "7 missing-file steam")
    assert set(route.folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("file", "cursor", "found"),
    [
        (ACTIVITY, "Definition ( go¦ods", ["goods.srv:1"]),
        (SERVICE, "PathID ( go¦ods", ["goods.pat:1"]),
        (SERVICE, "Config ( go¦ods", ["goods.con:1"]),
        (CONSIST, "v¦an", ["van.wag:1"]),
        (f"{ROUTE}/Lakeside.trk", "FileName ( La¦keside", ["Lakeside.tdb:1"]),
        (SERVICE, "Name ( go¦ods", []),
    ],
)
async def test_definitions(route, file, cursor, found):
    assert await route.definitions(file, cursor) == found


async def test_references_lead_to_the_files_that_name_one(route):
    assert await route.references(SERVICE, "PathID ( go¦ods") == ["goods.srv:6 goods", "morning.act:9 goods"]
    assert await route.references(CONSIST, "Tr¦ain") == ["goods.srv:5 goods"]
    assert await route.references(VAN, "Wa¦gon") == [f"goods.con:{line} van" for line in (11, 15, 19)]


async def test_hover_completions_and_symbols(route):
    assert await route.hover(f"{ROUTE}/Lakeside.trk", "-2¦00") == "RouteStart: z (m)"
    assert await route.hover(ACTIVITY, "Start¦Time") == "StartTime ( hour, minute, second )"
    assert await route.completions(SERVICE, "PathID ( ¦goods") == ["goods"]
    assert await route.completions(SERVICE, "Pat¦hID") == ["PathID"]
    assert await route.completions(CONSIST, "( ¦van") == ["van"]
    assert await route.completions(CONSIST, "van ¦Lakeside") == ["Lakeside"]
    (service,) = await route.outline(SERVICE)
    assert [each.name for each in service.children] == ["Train_Config", "PathID"]
    found = await route.client.workspace_symbol_async(types.WorkspaceSymbolParams("morn"))
    assert route.places([each.location for each in found]) == ["morning.act:1"]
    with pytest.raises(JsonRpcException, match="the name of a file"):
        await route.rename(SERVICE, "PathID ( go¦ods", "other")


async def test_a_vehicles_include_is_no_scenery(route):
    mass = "TRAINS/TRAINSET/Lakeside/mass.inc"
    route.write({mass: "\nMass ( 20t )\n", VAN: route.text(VAN).replace("Size", "Include ( mass.inc ) Size")})
    assert await route.hover(mass, "2¦0t") == "Mass: mass (kg)"
    assert await route.definitions(VAN, "mass¦.inc") == ["mass.inc:1"]
    await route.expect(mass)


async def test_broken_text_never_stops_it(route):
    draw, whole = random.Random(3), {name: route.text(name) for name in (ACTIVITY, SERVICE, CONSIST)}
    for _ in range(30):
        name = draw.choice(list(whole))
        text = "".join(draw.choice('()"\n#{\\') if draw.random() < 0.03 else each for each in whole[name])
        route.type(name, text)
        for ask in (route.hover, route.definitions, route.references, route.completions):
            await ask(name, f"{text[: draw.randrange(len(text))]}¦")
        await route.outline(name)
    route.type(SERVICE, whole[SERVICE])
    assert await route.definitions(SERVICE, "PathID ( go¦ods") == ["goods.pat:1"]


async def test_a_file_that_is_no_entry_is_checked_with_its_route(route):
    route.type(sections := "GLOBAL/tsection.dat", route.text(sections) + "\n)")
    last = route.texts[sections].count("\n") + 1
    await route.expect(sections, f"{last} stray-bracket )")
