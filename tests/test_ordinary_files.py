"""However an editor saves a file, and wherever it lies, the scene is the same or a message says why not."""

import os
import re
import subprocess
from dataclasses import dataclass

import pytest

from tests.maszyna.helpers import track
from tests.msts import installation as msts
from tests.support import LOADERD, REPOSITORY, cell, model, run, serving, write


@dataclass
class Game:
    entry: str
    files: dict


MASZYNA = Game(
    "scenery/main.scn",
    {
        "scenery/main.scn": "// Żółta Łąka\n"
        + track("main")
        + "include parts/hut.inc 7.5 end // chałupa\n/* one\ntwo */\n"
        + cell("sign", '"Łódź Kaliska"')
        + "event open updatevalues 0 sign * 1 * endevent\nFirstInit\ntrainset none main 50 0\n"
        + "node -1 0 van dynamic pkp skin van 0 nobody 3 0 enddynamic\nendtrainset\n",
        "scenery/parts/hut.inc": model(x="(p1)", mesh="żuraw.t3d"),
        "dynamic/pkp/van.fiz": "Dimensions: L=20 // długość\ninclude wheels.inc 12 end\n",
        "dynamic/pkp/wheels.inc": "Wheels: Bd=(p1)\n",
    },
)
ROUTE = Game(
    msts.ACT,
    {
        name: msts.HEADER + text.replace("Name ( Vale )", 'Name ( "Vallée" )') + "\n"
        for name, text in msts.VALE.items()
    },
)
PICKUP = (REPOSITORY / "examples/trucks/pickup.truck").read_text("utf-8")
TRUCK = Game("trucks/pickup.truck", {"trucks/pickup.truck": PICKUP.replace("Birch", "Érable", 1)})

GAMES = {"maszyna": MASZYNA, "route": ROUTE, "truck": TRUCK}
each_game = pytest.mark.parametrize("name", GAMES)


def mixed_line_ends(text):
    return "".join(line + ("\r\n" if number % 2 else "\n") for number, line in enumerate(text.splitlines()))


SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "CR CR LF": lambda text: text.replace("\n", "\r\r\n"),
    "mixed line ends": mixed_line_ends,
    "no final line end": lambda text: text.rstrip("\n"),
    "blank lines": lambda text: text.replace("\n", "\n\n \t\n"),
    "a blank first line": lambda text: "\n" + text,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "UTF-16 LE": lambda text: ("\ufeff" + text).encode("utf-16-le"),
    "UTF-16 BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}
WARNED = {  # The scene is the same, but the game would misread the file.
    ("truck", "CR"): "carriage return",
    ("truck", "UTF-16 LE"): "UTF-16",
    ("truck", "UTF-16 BE"): "UTF-16",
}
REFUSED = [("maszyna", "UTF-16 LE"), ("maszyna", "UTF-16 BE")]


def loaded(folder, game, save=lambda text: text, rename=str):
    """Return what `dump` prints, with the folder's own name left out, and its messages."""
    write(folder, {rename(name): save(text) for name, text in game.files.items()})
    done = run("dump", folder / game.entry)
    return done.stdout.replace(str(folder), ""), done.stderr


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    scenes = {name: loaded(tmp_path_factory.mktemp(name), game) for name, game in GAMES.items()}
    assert all(scene and not messages for scene, messages in scenes.values()), scenes
    return {name: scene for name, (scene, _) in scenes.items()}


@pytest.mark.parametrize(
    ("name", "way"), [(name, way) for name in GAMES for way in SAVED if (name, way) not in REFUSED]
)
def test_files_saved_another_way_give_the_same_scene(tmp_path, usual, name, way):
    scene, messages = loaded(tmp_path, GAMES[name], SAVED[way])
    assert scene == usual[name]
    assert WARNED[name, way] in messages if (name, way) in WARNED else messages == ""


@pytest.mark.parametrize("file", MASZYNA.files)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_any_maszyna_file_in_utf_16_is_refused_by_name(tmp_path, file, encoding):
    game = Game(MASZYNA.entry, {**MASZYNA.files, file: MASZYNA.files[file].encode(encoding)})
    messages = loaded(tmp_path, game)[1]
    assert "UTF-16" in messages
    assert file.rpartition("/")[2] in messages


@each_game
def test_utf_16_without_a_mark_is_refused_by_name(tmp_path, name):
    scene, messages = loaded(tmp_path, GAMES[name], lambda text: text.encode("utf-16-le"))
    assert scene == ""
    assert "UTF-16" in messages


def test_windows_1250_gives_the_same_scenery(tmp_path, usual):
    assert loaded(tmp_path, MASZYNA, lambda text: text.encode("cp1250")) == (usual["maszyna"], "")


@pytest.mark.parametrize(
    ("name", "place", "lost"), [("route", "vale.trk:2:", "\ufffd"), ("truck", ":1:", "?")]
)
def test_a_code_page_that_the_game_does_not_read_costs_a_letter_and_is_named(
    tmp_path, usual, name, place, lost
):
    scene, messages = loaded(tmp_path, GAMES[name], lambda text: text.encode("cp1252"))
    assert scene == usual[name].replace("é", lost).replace("É", lost)
    assert place in messages
    assert "UTF-8" in messages


@each_game
def test_no_break_spaces_are_shown(tmp_path, name):
    words = {"maszyna": "event open", "route": "Size ", "truck": "\n1, "}[name]
    _, messages = loaded(tmp_path, GAMES[name], lambda text: text.replace(words, words.replace(" ", "\xa0")))
    assert "\\xa0" in messages


@each_game
@pytest.mark.parametrize("rename", [str.upper, str.lower])
def test_file_names_in_another_letter_case(tmp_path, usual, name, rename):
    """Records spell files as they are on disk, and the ids of some follow from that."""

    def content(scene):
        return re.sub(r"#[0-9a-f]{16}", "", scene.lower())

    scene, messages = loaded(tmp_path, GAMES[name], rename=rename)
    assert (content(scene), messages) == (content(usual[name]), "")


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("maszyna", r"\b(node|track|normal|flat|memcell|model|event|updatevalues|trainset|dynamic|end\w+)\b"),
        ("route", r"\w+(?= \()"),
        ("truck", r"(?m)^[a-z_]+\d?(?= |$)"),
    ],
)
def test_keywords_in_capitals(tmp_path, usual, name, keywords):
    def save(text):
        return re.sub(keywords, lambda keyword: keyword[0].upper(), text)

    assert loaded(tmp_path, GAMES[name], save) == (usual[name], "")


@pytest.mark.parametrize(
    ("word", "cause"), [("7.5 end", "only a lower-case 'end'"), ("Dimensions:", "letter case")]
)
def test_the_few_maszyna_words_whose_case_counts_are_named(tmp_path, word, cause):
    assert cause in loaded(tmp_path, MASZYNA, lambda text: text.replace(word, word.upper()))[1]


@each_game
@pytest.mark.parametrize("folder", ["My games (copy 2)", "Pociągi élevés 列車"])
def test_a_folder_with_spaces_or_accents(tmp_path, usual, name, folder):
    assert loaded(tmp_path / folder, GAMES[name]) == (usual[name], "")


C_LOCALE = {"LC_ALL": "C"}
ASCII_ONLY = {**C_LOCALE, "PYTHONUTF8": "0"}  # Without this, Python takes the C locale for UTF-8.


def run_with(env, *arguments):
    return subprocess.run([*LOADERD, *map(str, arguments)], capture_output=True, env=os.environ | env)


@each_game
def test_the_c_locale(tmp_path, usual, name):
    folder = tmp_path / "Pociągi élevés"
    write(folder, GAMES[name].files)
    done = run_with(ASCII_ONLY, "dump", folder / GAMES[name].entry)
    assert (done.stdout.decode().replace(str(folder), ""), done.stderr) == (usual[name], b"")


def test_accents_in_paths_and_messages_in_the_c_locale(tmp_path):
    files = {"main.scn": "include część.inc end", "część.inc": "żółw " + cell("a")}
    entry = write(tmp_path / "Pociągi/scenery", files)
    done = run_with(C_LOCALE, "check", entry)
    assert "Pociągi/scenery/część.inc:1: error: 'żółw'" in done.stdout.decode()
    assert "1 | żółw" in done.stdout.decode()
    with serving(entry.parents[1], "--no-watch", "--workers", 1, env=C_LOCALE) as daemon:
        assert daemon.load(entry).names() == ["a"]


def test_a_source_line_is_found_under_accents_where_file_names_are_ascii(tmp_path):
    done = run_with(ASCII_ONLY, "check", write(tmp_path / "Pociągi/scenery", {"main.scn": "żółw"}))
    assert "1 | żółw" in done.stdout.decode()
