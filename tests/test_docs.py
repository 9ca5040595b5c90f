"""The manual's examples run, its links lead somewhere, and it names all that the product offers."""

import ast
import asyncio
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import click
import pytest

from loaderd import client, protocol
from loaderd.cli import COMMANDS, main
from loaderd.daemon.config import read_config
from loaderd.formats import COMPILED, codec_of
from loaderd.formats.maszyna.grammar import table
from loaderd.formats.msts.items import ITEM_READERS
from loaderd.twins.container import HEADER, MAGIC
from tests.msts import installation as vale
from tests.support import PATIENCE, REPOSITORY, cell, dump, eventually, run, save, serving, write

DOCS = REPOSITORY / "docs"
PAGES = [*sorted(REPOSITORY.glob("*.md")), *sorted(DOCS.glob("*.md"))]
NAMES = [os.path.relpath(path, DOCS) for path in PAGES]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)

# Other tests run the examples of truckfiles.md and tutorial.md, and the Python of tracks.md.
RUN_ELSEWHERE = ["truckfiles.md", "tutorial.md"]
WITH_PYTHON = ["assets.md", "../README.md", "python.md"]


def page(name):
    return (DOCS / name).read_text()


def blocks(name, language):
    """Return each example, with the output that the page shows below it."""
    return [(code, output) for kind, code, output in FENCED.findall(page(name)) if kind == language]


def section(name, title):
    """Return a heading and all that stands under it."""
    text = FENCED.sub("", page(name))
    level = len((start := re.search(rf"^(#+) {re.escape(title)}$", text, re.MULTILINE))[1])
    end = re.compile(rf"^#{{1,{level}}} |\Z", re.MULTILINE).search(text, start.end())
    return text[start.start() : end.start()]


def names_in(text):
    """Return the words that stand in code spans."""
    return {word for span in re.findall(r"`([^`]+)`", text) for word in re.findall(r"[\w-]+", span)}


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def source_of(folder):
    return "".join(path.read_text() for path in (REPOSITORY / folder).rglob("*.py"))


# Examples


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A working folder with the examples, and a daemon that serves them at the default socket."""
    twins = shutil.ignore_patterns(*(f"*{ending}b" for ending in COMPILED))
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples", ignore=twins)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("BROWSER", "true")
    with serving("examples", "--workers", 1) as daemon:
        daemon.address.with_name("loaderd.sock").symlink_to(daemon.address)
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(daemon.address.parent))
        yield tmp_path


@contextmanager
def until_interrupted(words, **popen):
    with subprocess.Popen(words, **popen) as process:
        try:
            yield process
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == 0, words
        finally:
            process.kill()


def run_example(line):
    words = [word for word in shlex.split(line, comments=True) if word != "&"]
    if words[:2] == ["loaderd", "serve"]:
        with (
            tempfile.TemporaryDirectory() as folder,
            until_interrupted(words, env={**os.environ, "XDG_RUNTIME_DIR": folder}),
        ):
            eventually(lambda: run("status", "--socket", f"{folder}/loaderd.sock").exit_code == 0, line)
    elif {"view", "--follow", "--watch"} & set(words):
        with until_interrupted(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            assert process.stdout.readline(), line
    else:
        line = line.replace("loaderd play ", "loaderd play --offscreen --seconds 0 --json ")
        shell = ["bash", "-o", "pipefail", "-c", line]
        done = subprocess.run(shell, capture_output=True, text=True, timeout=PATIENCE)
        assert (done.returncode, bool(done.stdout + done.stderr)) == (0, True), f"{line}\n{done.stderr}"


def commands_of(name):
    """Lines that build, install or need systemd or Docker are not run."""
    lines = [line.removeprefix(".venv/bin/") for code, _ in blocks(name, "sh") for line in code.splitlines()]
    if name == "../README.md":  # Each reader's first step stands in a table.
        lines += re.findall(r"\| `(loaderd [^`]+)`", page(name))
    return [line for line in lines if line.startswith(("loaderd ", "python examples/"))]


def test_the_pages_that_need_commands_have_some():
    assert all(map(commands_of, ["../README.md", "commands.md", "operations.md"]))


@pytest.mark.parametrize("name", [name for name in NAMES if name not in RUN_ELSEWHERE and commands_of(name)])
def test_the_commands_of_a_page_run(clone, name):
    for line in commands_of(name):
        run_example(line)


@pytest.mark.parametrize("name", WITH_PYTHON)
def test_the_python_of_a_page_runs_and_prints_what_is_shown(clone, name, capsys):
    examples = blocks(name, "python")
    assert examples
    for code, output in examples:
        if waiting := eval(compile(code, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {}):
            asyncio.run(asyncio.wait_for(waiting, PATIENCE))
        printed = capsys.readouterr().out
        assert printed == output if output else printed, code


def test_the_config_files_are_valid(tmp_path):
    (tmp_path / "examples").mkdir()
    texts = [text for text, _ in blocks("operations.md", "toml")]
    configs = [asyncio.run(read_config(write(tmp_path, {"loaderd.toml": text}), {})) for text in texts]
    assert {config.roots for config in configs} == {(str(tmp_path / "examples"),)}


# References


def anchors_of(path):
    titles = re.findall(r"^#+ (.*)", FENCED.sub("", path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("path", PAGES, ids=NAMES)
def test_links_lead_somewhere(path):
    prose = re.sub(r"`[^`\n]*`", "code", FENCED.sub("", path.read_text()))
    broken = []
    for link in re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)', prose):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


@pytest.mark.parametrize("index", ["../README.md", "README.md"])
def test_an_index_leads_to_every_page(index):
    linked = {((DOCS / index).parent / name).resolve() for name in re.findall(r"\]\(([\w./-]+)", page(index))}
    assert [path.name for path in PAGES if path.name != "README.md" and path not in linked] == []


@pytest.mark.parametrize("name", ["architecture.md", "engines.md", "../CONTRIBUTING.md"])
def test_the_source_files_that_are_named_exist(name):
    folders = "loaderd", "tests", "fuzz"
    files = [path.as_posix() for folder in folders for path in (REPOSITORY / folder).rglob("*.p[yx]*")]
    named = re.findall(r"`([\w/]+\.(?:py|pyx|pxd))`", page(name))
    assert named
    assert [each for each in named if not any(file.endswith(f"/{each}") for file in files)] == []


def test_the_readmes_test_command_is_one_that_ci_runs():
    assert re.search(r"(?m)^make test( +#.*)?$", page("../README.md"))
    assert "make test" in (REPOSITORY / ".ci/run").read_text().splitlines()


def test_the_tests_that_are_named_exist():
    text, everywhere = "".join(path.read_text() for path in PAGES), source_of("tests")
    paths = re.findall(r"\b(tests/[\w/.-]*[\w/])(?:::(\w+))?", text)
    names = re.findall(r"(?<![\w/])test_\w++(?!\.py)", text)
    assert paths and names
    assert [path for path, _ in paths if not (REPOSITORY / path).exists()] == []
    assert [
        name for path, name in paths if name and f"def {name}(" not in (REPOSITORY / path).read_text()
    ] == []
    assert [name for name in names if f"def {name}(" not in everywhere] == []


# Commands, the API and the daemon


def flags_of(command):
    options = [each for each in command.params if isinstance(each, click.Option)]
    return {flag for each in options for flag in (*each.opts, *each.secondary_opts) if flag.startswith("--")}


def first_cells(text):
    """Return a table's rows by the names in their first cell."""
    return {name: row for row in re.findall(r"(?m)^\|.*", text) for name in names_in(row.split("|")[1])}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_flags_are_those_that_are_documented(name):
    command = main.get_command(None, name)
    assert name in first_cells(page("commands.md"))
    if isinstance(command, click.Group):
        rows = section("truckfiles.md", "Commands").splitlines()
        for word, each in command.commands.items():
            assert flags_of(each) <= names_in("".join(row for row in rows if f"`{name} {word} " in row))
        return
    shared = first_cells(section("commands.md", "Shared flags"))
    taken = {flag for flag, row in shared.items() if name in names_in(row.split("|")[2])}
    listed = taken.union(first_cells(section("commands.md", f"`{name}`")))
    assert {flag for flag in listed if flag.startswith("--")} == flags_of(command)


@pytest.mark.parametrize(
    ("module", "name"),
    [("client", "python.md"), ("protocol", "python.md"), ("track", "tracks.md")],
)
def test_a_public_modules_names_are_documented(module, name):
    assert set(import_module(f"loaderd.{module}").__all__) <= names_in(FENCED.sub("", page(name)))


def test_the_clients_members_are_documented(clone):
    async def objects():
        async with client.connect() as connection:
            load = await connection.load("trucks/pickup.truck")
            await load.complete()
            return connection, load, load.chunks.popitem()[1], client.Update(1, [], 0, [], [])

    with client.BlockingClient() as blocking:
        polled = blocking, blocking.load("trucks/pickup.truck")
    for each in (*asyncio.run(objects()), *polled):
        members = {name for name in dir(each) if not name.startswith("_")}
        assert members <= set(first_cells(section("python.md", f"`{type(each).__name__}`")))


def test_every_request_and_error_code_is_documented():
    for request in protocol.Message.__subclasses__():
        described = names_in(section("protocol.md", f"`{request.__struct_config__.tag}`"))
        assert set(request.__struct_fields__) - described == {"id"}
    codes = re.findall(r'(?:LoadError\(|BadRequest\(|code=)\s*"(\w+)"', source_of("loaderd"))
    assert set(codes) == set(first_cells(section("protocol.md", "Errors"))) - {"code"}


def test_every_key_of_a_reply_is_documented(tmp_path):
    entry = write(tmp_path, {"scenery/a.scn": "include b.inc end", "scenery/b.inc": "wibble\n" + cell("a")})
    write(tmp_path, {"scenery/c.scn": b"\0"})
    with serving(tmp_path, "--no-watch", "--workers", 1) as daemon, daemon.connect() as wire:
        scene = wire.load(entry, follow=True)
        replies = {
            "`hello`": wire.hello,
            "`locate`": wire.ask("locate", load=2, record="memcell:a"),
            "`bake`": wire.ask("bake", path="scenery"),
            "`status`": wire.ask("status"),
            "The stream": [head for head, _ in scene.frames],
            "Diagnostics": scene.diagnostics,
        }
        save(entry, cell("b"))
        replies["Updates"] = wire.advance(scene).frames[0][0]
    for title, reply in replies.items():
        assert keys_in(reply) - names_in(section("protocol.md", title)) <= {"type", "id"}, title
        assert len(keys_in(reply)) > 2


def test_every_log_event_is_documented_with_its_level():
    calls = re.findall(r'\blog\.(\w+)\(\s*"([^"]+)"', source_of("loaderd"))
    rows = re.findall(r"(?m)^\| (`.*`) \| (debug|info|warning|error) \|", section("operations.md", "Logs"))
    listed = {(level, event) for names, level in rows for event in re.findall("`(.*?)`", names)}
    assert listed == {(level.replace("exception", "error"), event) for level, event in calls}


def test_the_twins_page_has_the_current_layout_and_versions():
    rows = re.findall(r"(?m)^\| `(\w{4})` \| (\d+) \|", text := section("twins.md", "The container"))
    codecs = [codec_of(f"a{ending}") for ending in COMPILED]
    assert set(rows) == {(codec.tag.decode(), str(codec.version)) for codec in codecs}
    assert f"the container's version, {MAGIC[-1]} |" in text
    assert f"| {HEADER.size} | the rest |" in text


# Records and chunks

PATH = "0 0 0 0 0 0 0 0 0 0 0 0 100 0 0"
WIRE = "traction ps 3000 900 0.01 cu 3 0 {0} 6 0 {1} 6 0 {0} 7 0 {1} 7 0 0.5 4 2 0 vis endtraction"
CORNERS = " end ".join(f"{x} 0 {z} 0 1 0 0 0" for x, z in ((0, 0), (0, 1), (1, 0)))
SCENERY = f"""
time 10:30 endtime sky cloud.t3d endsky atmo 0 0 0 1 2 0 0 0 0.5 endatmo camera 0 0 0 0 0 0 endcamera
config hiddenevents 1 endconfig lua a.lua terrain a.sbt endterrain editorterrain hills 1 1 1 endeditorterrain
node -1 0 t track normal 1 1.4 0.2 20 20 0 flat vis rail 6 bed 0.2 0.5 1 {PATH} event1 e0
    sleepermodel 0.6 sleeper.t3d wood 0 0 0 0 endtrack
node -1 0 u track normal 1 1.4 0.2 20 20 0 flat unvis {PATH} endtrack
isolated yard t endisolated area station yard endarea
node -1 0 w1 {WIRE.format(0, 50)} node -1 0 w2 {WIRE.format(50, 100)}
node -1 0 ps tractionpowersource 0 0 0 3000 0 0.2 900 1 3 60 section end
node -1 0 m memcell 0 0 0 idle 0 0 none endmemcell
node -1 0 l eventlauncher 0 0 0 5 w 0 e0 none condition m idle * * end
node 9 0 s sound 0 0 0 {{ sound1: a.wav }} endsound
node -1 0 lamp model 0 0 0 0 lamp.t3d red scale 2 2 2 lights 1 endmodel
node -1 0 none triangles grass {CORNERS} endtri
node -1 0 none lines 0 0 0 1 0 0 0 1 1 1 endline
event e0 updatevalues 0 m a 1 2 condition memcompare b 1 2 endevent
event e1 addvalues 0 m a 1 2 endevent event e2 copyvalues 0 m m endevent event t:event0 getvalues 0 m endevent
event e4 putvalues 0 none 0 0 0 go 1 2 endevent event e5 whois 0 m endevent event e6 logvalues 0 m endevent
event e7 multiple 0 none e0 endevent event e8 switch 0 t 1 endevent event e9 trackvel 0 t 40 endevent
event f0 voltage 0 ps 0 endevent event f1 sound 0 s 1 endevent event f2 lights 0 lamp 1 endevent
event f3 animation 0 lamp rotate arm 0 0 0 1 endevent event f4 texture 0 lamp 1 blue none endevent
event f5 visible 0 lamp 0 endevent event f6 friction 0 none 1 endevent event f7 message 0 none hi endevent
event f8 trackbuckle 0 t 100 endevent
firstinit
trainset none t 50 0 assignment endassignment
node -1 0 van dynamic demo skin van 0 nobody 0 0 enddynamic endtrainset
"""
ITEMS = """TrItemTable ( 9
PlatformItem ( TrItemId ( 0 ) ) SidingItem ( TrItemId ( 1 ) ) LevelCrItem ( TrItemId ( 2 ) )
SignalItem ( TrItemId ( 3 ) TrSignalType ( 0 1 2 home ) TrSignalDirs ( 1 TrSignalDir ( 3 1 1 0 ) ) )
SpeedPostItem ( TrItemId ( 4 ) SpeedpostTrItemData ( 130 72 0.5 ) ) SoundRegionItem ( TrItemId ( 5 ) )
CrossoverItem ( TrItemId ( 6 ) CrossoverTrItemData ( 6 1 ) ) PickupItem ( TrItemId ( 7 ) )
HazzardItem ( TrItemId ( 8 ) ) EmptyItem ( TrItemId ( 9 ) ) )
"""
TRACKS = ("tracks.md", "Records")
GAMES = {  # an entry file with something of every kind, and the sections on its records and on its chunks
    "scenery/a.scn": ([("records.md", "MaSzyna records"), TRACKS], [("records.md", "MaSzyna chunks")]),
    vale.ACT: ([("open-rails.md", "Records"), TRACKS], []),
    "a.truck": (
        [("truckfiles.md", "Records"), ("records.md", "Truckfile rows")],
        [("truckfiles.md", "Chunks"), ("records.md", "Truckfile items")],
    ),
}


def test_the_samples_use_every_statement_and_item():
    assert {
        form.keyword for form in (*table.NODES, *table.DIRECTIVES, *table.EVENTS) if form.record_type
    } <= set(SCENERY.split())
    assert set(ITEM_READERS) <= set(ITEMS.lower().split())
    assert {form.keyword for form in table.EVENTS} <= set(first_cells(section("records.md", "`event`")))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    root = tmp_path_factory.mktemp("samples")
    route = {**vale.VALE, vale.TDB: vale.VALE[vale.TDB].replace("TrackNodes", f"{ITEMS} TrackNodes")}
    write(root, {name: vale.HEADER + text for name, text in route.items()})
    write(root, {"scenery/a.scn": SCENERY, "dynamic/demo/van.fiz": "Dimensions: L=10"})
    shutil.copy(REPOSITORY / "tests/truck/everything.truck", root / "a.truck")
    with serving(root, "--no-watch", "--workers", 1) as daemon:
        return root, {entry: daemon.load(entry) for entry in GAMES}


def about(kind, sections):
    """Return the names in the rows and under the headings that name a kind, and in the general text."""
    heading, kept = set(), []
    for line in "\n".join(section(*each) for each in sections).splitlines():
        heading = names_in(line) if line.startswith("#") else heading
        subjects = heading | names_in(line.split("|")[1]) if line.startswith("|") else heading or {kind}
        if kind in subjects:
            kept.append(line)
    return names_in("\n".join(kept))


def undocumented(maps, sections, common):
    known = {kind: about(kind, sections) | common for kind in {each["kind"] for each in maps}}
    return {
        f"{each['kind']}.{name}"
        for each in maps
        for name in {each["kind"], *keys_in(each)} - known[each["kind"]]
    }


@pytest.mark.parametrize("entry", GAMES)
def test_every_record_and_field_is_documented(samples, entry):
    scene = samples[1][entry]
    assert [each for each in scene.diagnostics if each["severity"] == "error"] == []
    assert len(scene.records) > 10
    assert undocumented(scene.records.values(), GAMES[entry][0], {"kind", "id", "name"}) == set()


@pytest.mark.parametrize("entry", GAMES)
def test_every_chunk_column_table_and_dumped_node_is_documented(samples, entry):
    root, scenes = samples
    heads, sections = [head for head, _ in scenes[entry].chunks.values()], GAMES[entry][1]
    assert len({head["kind"] for head in heads}) == {"scenery/a.scn": 3, "a.truck": 4}.get(entry, 0)
    assert undocumented(heads, sections, {"id", *names_in(section("records.md", "Chunks"))}) == set()

    items = {key for head in heads for key in keys_in(head.get("items"))}
    nodes = dump(root / entry, "--pass", "visual")
    elsewhere = {"kind", "name", *items, *keys_in([head.get("light_sets") for head in heads])}
    assert undocumented(nodes, [("records.md", "Visual nodes in `dump`")], elsewhere) == set()
