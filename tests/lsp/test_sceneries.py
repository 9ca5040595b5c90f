import random

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support import cell

pytestmark = pytest.mark.asyncio(loop_scope="module")

MAIN, LOGIC, SIGNAL, TRACKS = (
    f"scenery/{name}" for name in ("a.scn", "logic.ctr", "signal.inc", "tracks.scm")
)


def track(name, z=0, options=""):
    look = "normal 50 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1"
    return (
        f"node -1 0 {name} track {look}\n7 0 {z + 7} 0  0 0 0  0 0 0  7 0 {z + 57} 0  0\n{options} endtrack\n"
    )


WORLD = {
    MAIN: "include tracks.scm end\ninclude logic.ctr end\nFirstInit\n",
    TRACKS: track("west", 0, "velocity 40 event1 Open isolated block") + track("east", 50),
    LOGIC: """include signal.inc entry 10 end
include signal.inc exit 20 end
event open multiple 1.5 none entry_clear note endevent
event note logvalues 0 entry_mem|spare endevent
event west:event2 getvalues 0 exit_mem endevent
include button.inc open end
node -1 0 spare memcell 0 0 0 idle 0 0 east endmemcell
""",
    SIGNAL: """origin (p2) 0 0
node -1 0 (p1) model 0 0 0 90 rail/head.t3d none endmodel
node -1 0 (p1)_mem memcell 0 0 0 SetVelocity 0 0 none endmemcell
endorigin
event (p1)_clear updatevalues 0 (p1)_mem SetVelocity 40 0 endevent
""",
    "scenery/button.inc": "node -1 0 none eventlauncher 0 0 0 20 w 0 (p1) none end\n",
    "models/rail/head.t3d": "",
}


@pytest.fixture
def world(editor):
    editor.write(WORLD)
    return editor


def changed(name, old, new):
    assert old in WORLD[name]
    return WORLD[name].replace(old, new)


async def test_a_fragment_is_checked_within_its_scenery_as_it_is_typed(world):
    world.type(LOGIC)
    await world.expect(LOGIC)
    world.type(LOGIC, changed(LOGIC, "|spare", "|sparre"))
    await world.expect(LOGIC, "4 undefined-name sparre")
    world.type(LOGIC, changed(LOGIC, "event open", "event opened"))
    await world.expect(TRACKS, "3 undefined-name Open")
    await world.expect(LOGIC, "6 undefined-name open")
    world.close(LOGIC)
    await world.expect(TRACKS)
    assert sorted(path.relative_to(world.folder).as_posix() for path in world.folder.rglob("*.*")) == sorted(
        WORLD
    )


async def test_a_mistake_in_an_argument_is_shown_there_and_in_the_template(world):
    world.type(LOGIC, changed(LOGIC, "exit 20", "exit 2,5"))
    await world.expect(LOGIC, "2 bad-number 2,5")
    (found,) = await world.expect(SIGNAL, "1 bad-number (p2)")
    assert world.places([each.location for each in found.related_information]) == ["logic.ctr:2", "a.scn:2"]


async def test_a_file_is_checked_in_each_scenery_that_includes_it(editor):
    both = "event go logvalues 0 one|two endevent\n"
    editor.write({f"scenery/{name}.scn": f"{cell(name)}include Both.scm end" for name in ("one", "two")})
    editor.write({"scenery/both.scm": both.replace("|two", "")})
    editor.type("scenery/both.scm")
    await editor.expect("scenery/both.scm", "1 undefined-name one")
    assert await editor.definitions("scenery/both.scm", "o¦ne") == ["one.scn:1 one"]


async def test_a_new_file_joins_the_scenery_once_an_unsaved_include_names_it(world):
    world.type("scenery/new.ctr", "event late logvalues 0 nothing endevent\n")
    await world.expect("scenery/new.ctr")
    world.type(MAIN, "include new.ctr end\n" + WORLD[MAIN])
    await world.expect("scenery/new.ctr", "1 undefined-name nothing")


async def test_a_change_on_disk_is_seen_when_the_editor_tells_of_it(world):
    world.type(LOGIC)
    await world.expect(LOGIC)
    world.write({TRACKS: changed(TRACKS, "east", "far")})
    event = types.FileEvent(world.uri(TRACKS), types.FileChangeType.Changed)
    world.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    await world.expect(LOGIC, "7 undefined-name east")


async def test_the_slow_checks_follow_and_stay_while_typing_goes_on(editor):
    text = track("a") + track("b", 50.3)
    editor.write({MAIN: text})
    editor.type(MAIN)
    first_line = text.split("\n")[3]
    await editor.expect(MAIN, f"4 near-miss {first_line}")
    editor.type(MAIN, "\n" + text)
    await editor.expect(MAIN, f"5 near-miss {first_line}")
    assert all(each.diagnostics for each in editor.published if each.version == 2)


async def test_newer_edits_cancel_older_work(world):
    for count in range(50):
        world.type(LOGIC, changed(LOGIC, "|spare", f"|spare{count}"))
    await world.expect(LOGIC, "4 undefined-name spare49")
    versions = [each.version for each in world.published if each.uri == world.uri(LOGIC)]
    assert versions == sorted(versions) and len(versions) < 25


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_polish_letters_keep_their_columns(editor, encoding, line_end):
    saved = f"/* żółć… */ {cell('Łąka')}event źle logvalues 0 Łąka|gęś endevent\n".replace("\n", line_end)
    editor.write({MAIN: "include tracks.scm end", TRACKS: saved.encode(encoding)})
    editor.type(MAIN, "include tracks.scm end /* 🚂\f */ event ćma logvalues 0 Łąka|żuk endevent")
    await editor.expect(MAIN, "1 undefined-name żuk")
    await editor.expect(TRACKS, "2 undefined-name gęś")
    assert await editor.definitions(MAIN, "¦Łąka") == ["tracks.scm:1 Łąka"]


@pytest.mark.parametrize(
    ("file", "cursor", "found"),
    [
        (TRACKS, "Op¦en", ["logic.ctr:3 open"]),
        (TRACKS, "bl¦ock", ["tracks.scm:3 block"]),
        (LOGIC, "entry_cl¦ear", ["signal.inc:5 (p1)_clear", "logic.ctr:1 entry"]),
        (LOGIC, "exit_¦mem", ["signal.inc:3 (p1)_mem", "logic.ctr:2 exit"]),
        (LOGIC, "|sp¦are", ["logic.ctr:7 spare"]),
        (LOGIC, "0 ea¦st", ["tracks.scm:4 east"]),
        (LOGIC, "we¦st:event2", ["tracks.scm:1 west"]),
        (LOGIC, "inc op¦en", ["logic.ctr:3 open"]),
        (LOGIC, "sig¦nal.inc", ["signal.inc:1"]),
        (LOGIC, "1.¦5", []),
        (SIGNAL, "0 (p1)_m¦em Set", ["signal.inc:3 (p1)_mem"]),
        (SIGNAL, "rail/he¦ad", ["head.t3d:1"]),
    ],
)
async def test_definitions(world, file, cursor, found):
    assert await world.definitions(file, cursor) == found


@pytest.mark.parametrize(
    ("file", "cursor", "found"),
    [
        (LOGIC, "event op¦en", ["button.inc:1 (p1)", "logic.ctr:6 open", "tracks.scm:3 Open"]),
        (LOGIC, "west:eve¦nt2", ["tracks.scm:1 west"]),
        (LOGIC, "entry_m¦em", ["logic.ctr:4 entry_mem", "signal.inc:5 (p1)_mem"]),
        (LOGIC, "inc ex¦it", ["logic.ctr:5 exit_mem", "signal.inc:5 (p1)_mem"]),
        (SIGNAL, "(p1)_cl¦ear", ["logic.ctr:3 entry_clear"]),
        (TRACKS, "we¦st", ["logic.ctr:5 west"]),
        (LOGIC, "sig¦nal.inc", ["logic.ctr:1 signal.inc", "logic.ctr:2 signal.inc"]),
        (SIGNAL, "rail/he¦ad", ["signal.inc:2 rail/head.t3d"]),
    ],
)
async def test_references(world, file, cursor, found):
    assert await world.references(file, cursor) == found


async def test_a_name_is_followed_through_templates_within_templates(editor):
    pair = "include one.inc (p1)_a end include one.inc (p1)_b end\n"
    editor.write({"scenery/pair.inc": pair, "scenery/one.inc": cell("(p1)")})
    editor.type(MAIN, "include pair.inc gate end\nevent e logvalues 0 gate_b endevent")
    assert await editor.definitions(MAIN, "gate¦_b") == [
        "one.inc:1 (p1)",
        "pair.inc:1 (p1)_b",
        "a.scn:1 gate",
    ]
    renamed = await editor.rename(MAIN, "inc ga¦te", "door")
    assert renamed == {MAIN: editor.texts[MAIN].replace("gate", "door")}


async def test_trains_and_sections_use_tracks_too(world):
    train = "trainset none east 0 0\nnode -1 0 car dynamic a b c 0 nobody 3 0 enddynamic\nendtrainset\n"
    world.type(MAIN, f"{WORLD[MAIN]}isolated far east endisolated\n{train}")
    assert await world.references(TRACKS, "ea¦st") == ["a.scn:4 east", "a.scn:5 east", "logic.ctr:7 east"]
    assert await world.hover(MAIN, "nobody ¦3") == "dynamic: coupling"


@pytest.mark.parametrize(
    ("file", "cursor", "said"),
    [
        (TRACKS, "1.¦435", "track: width (m)"),
        (TRACKS, "velocity 4¦0", "track: velocity (km/h)"),
        (TRACKS, "7 0 5¦7", "track: end z (m)"),
        (TRACKS, "rail ¦4", "track: look repeat length (m)"),
        (LOGIC, "1.¦5", "multiple event: delay (s)"),
        (LOGIC, "entry 1¦0", "include: parameter (p2)\norigin: origin x (m)"),
        (SIGNAL, "9¦0", "model: yaw (degrees)"),
        (SIGNAL, "0 (p1)_¦mem mem", "memcell: name\n= entry_mem\n= exit_mem"),
        ("scenery/button.inc", "2¦0", "eventlauncher: radius (m)"),
    ],
)
async def test_hover(world, file, cursor, said):
    assert await world.hover(file, cursor) == said


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("trai¦", ["trainset"]),
        ("event x upd¦", ["updatevalues"]),
        ("node -1 0 x trac¦", ["track", "traction", "tractionpowersource"]),
        ("node -1 0 x track s¦", ["switch"]),
        ("event x multiple 0 none e¦", ["else", "endevent", "entry_clear", "exit_clear"]),
        ("event x logvalues 0 spare|e¦", ["entry_mem", "exit_mem"]),
        ("event x switch 0 ¦ 1 endevent", ["east", "endevent", "none", "west"]),
        ("include s¦", ["signal.inc"]),
        ("node -1 0 x model 0 0 0 0 r¦", ["rail/"]),
        ("node -1 0 x model 0 0 0 0 rail/¦", ["rail/head.t3d"]),
        ("// event x ¦", []),
    ],
)
async def test_completions(world, typed, offered):
    world.type(LOGIC, WORLD[LOGIC] + typed.replace("¦", ""))
    assert await world.completions(LOGIC, f"\n{typed}") == offered


async def test_the_outline_and_the_symbols_of_the_scenery(world):
    names = ["signal.inc entry", "signal.inc exit", "open", "note", "west:event2", "button.inc open", "spare"]
    assert [each.name for each in await world.outline(LOGIC)] == names
    assert [(each.name, each.range.end.line) for each in await world.outline(TRACKS)] == [
        ("west", 2),
        ("east", 5),
    ]
    found = await world.client.workspace_symbol_async(types.WorkspaceSymbolParams("EXIT"))
    assert [each.name for each in found] == ["exit", "exit_mem", "exit_clear"]
    assert world.places([found[1].location]) == ["signal.inc:3 (p1)_mem"]


@pytest.mark.parametrize(
    ("file", "cursor", "old", "files"),
    [
        (LOGIC, "event op¦en", "open", [LOGIC, TRACKS]),
        (TRACKS, "we¦st", "west", [LOGIC, TRACKS]),
        (LOGIC, "inc ent¦ry", "entry", [LOGIC]),
        (LOGIC, "|sp¦are", "spare", [LOGIC]),
    ],
)
async def test_a_rename_rewrites_every_use(world, file, cursor, old, files):
    expected = {name: WORLD[name].replace(old, "Nowy").replace(old.title(), "Nowy") for name in files}
    assert await world.rename(file, cursor, "Nowy") == expected


async def test_a_rename_reaches_the_other_sceneries_that_share_a_file(world):
    other = f"{WORLD[MAIN]}event broken copyvalues 0 spare endevent\n"
    world.write({"scenery/b.scn": other})
    renamed = await world.rename(LOGIC, "|sp¦are", "extra")
    assert renamed["scenery/b.scn"] == other.replace("spare", "extra")


@pytest.mark.parametrize(
    ("file", "cursor", "new", "reason"),
    [
        (
            LOGIC,
            "entry_m¦em",
            "cell",
            r"made from '\(p1\)_mem' at signal.inc:3; rename its argument at logic.ctr:1",
        ),
        (SIGNAL, "(p1)_cl¦ear", "go", "each include makes another name"),
        (LOGIC, "event op¦en", "Note", "already defined at logic.ctr:4"),
        (LOGIC, "inc ent¦ry", "exit", "already defined"),
        (LOGIC, "event op¦en", "two words", "cannot be a name"),
        (LOGIC, "event op¦en", "onstart_open", "changes when the game runs it"),
        (LOGIC, "west:eve¦nt2", "other", "ties the event to the track 'west'"),
        (LOGIC, "1.¦5", "other", "no name here"),
    ],
)
async def test_a_rename_that_cannot_be_done_says_why(world, file, cursor, new, reason):
    with pytest.raises(JsonRpcException, match=reason):
        await world.rename(file, cursor, new)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"scenery/button.inc": WORLD["scenery/button.inc"] + cell("(p1)_lamp")}, "also gives 'open_lamp'"),
        ({MAIN: f"lua go.lua\n{WORLD[MAIN]}", "scenery/go.lua": 'dispatch("open")'}, "the script go.lua"),
    ],
)
async def test_a_rename_is_refused_if_more_than_the_name_would_change(world, files, reason):
    world.write(files)
    with pytest.raises(JsonRpcException, match=reason):
        await world.rename(LOGIC, "event op¦en", "shut")


async def test_quick_fixes(world):
    world.type(LOGIC, changed(LOGIC, "1.5", "1,5").replace("note end", "notte end"))
    await world.expect(LOGIC, "3 bad-number 1,5", "3 undefined-name notte")
    actions = await world.actions(LOGIC, 3)
    comma, name, everything = sorted(actions, key=lambda each: (each.kind, not each.is_preferred))
    assert comma.is_preferred and everything.kind == "source.fixAll"
    assert (
        world.edited(comma.edit)
        == world.edited(everything.edit)
        == {LOGIC: changed(LOGIC, "note end", "notte end")}
    )
    assert not name.is_preferred and world.edited(name.edit) == {LOGIC: changed(LOGIC, "1.5", "1,5")}


async def test_broken_text_never_stops_it(world):
    draw = random.Random(1)
    for _ in range(40):
        name = draw.choice([LOGIC, SIGNAL, TRACKS])
        words = WORLD[name].split(" ")
        for _ in range(4):
            words[draw.randrange(len(words))] = draw.choice(
                ["", '"', "/*", "(p9)", "include", "node", "\0", "[", "|"]
            )
        text = " ".join(words)[: draw.randrange(20, 400)]
        world.type(name, text)
        cursor = f"{text[: draw.randrange(len(text))]}¦"
        for ask in (world.hover, world.definitions, world.references, world.completions):
            await ask(name, cursor)
        await world.outline(name)
    for name in (LOGIC, SIGNAL, TRACKS):
        world.type(name, WORLD[name])
    await world.expect(LOGIC)
