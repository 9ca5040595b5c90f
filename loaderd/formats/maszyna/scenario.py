"""The `//$` lines of an entry file, from which the game's launcher describes a scenario."""

import re
from bisect import bisect_right
from pathlib import Path

from msgspec import Struct

from loaderd.formats.interface import Files, query
from loaderd.formats.maszyna.resolve.tables import Tables
from loaderd.formats.maszyna.text import decode
from loaderd.scene.diagnostics import Place
from loaderd.scene.errors import LoadError, path_text
from loaderd.scene.records import Record

MAX_BYTES = 1 << 20  # of all these lines, so that the record fits a frame
MAX_LINES = 10_000
LINE = re.compile(rb"^//\$([ndilfo])(?:[ \t](.*))?$", re.MULTILINE)


class Link(Struct):
    language: str
    file: str
    label: str


class Scenario(Record, kw_only=True):
    title: str | None
    description: str | None
    image: str | None
    category: str | None
    links: list[Link]
    trainsets: dict[str, str]  # descriptions, by id


def add_scenario(files: Files, entry: Path, tables: Tables) -> None:
    lines = _launcher_lines(files, entry)
    texts = {letter: [text for _, each, text in lines if each == letter] for letter in "ndilf"}
    title, image, category = (texts[letter][-1] if texts[letter] else None for letter in "nil")
    scenario = Scenario(
        id="scenario:entry",
        title=title,
        description="\n".join(texts["d"]) or None,
        image=image,
        category=category,
        links=[Link(*[*text.split(None, 2), "", ""][:3]) for text in texts["f"] if text],
        trainsets=_by_trainset(
            tables, path_text(entry), [(at, text) for at, each, text in lines if each == "o"]
        ),
    )
    tables["scenario"].add(scenario, Place(path_text(entry), lines[0][0] if lines else 1))


@query
def _launcher_lines(files: Files, entry: Path) -> list[tuple[int, str, str]]:
    """Return the number, the letter and the text of each."""
    whole = files.read(entry)
    data = whole.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    numbers, found, line, counted = [], [], 1, 0
    for match in LINE.finditer(data):
        line, counted = line + data.count(b"\n", counted, match.start()), match.start()
        numbers.append(line)
        found.append(match[1] + (match[2] or b""))
        if len(found) > MAX_LINES:
            break
    if len(found) > MAX_LINES or sum(map(len, found)) > MAX_BYTES:
        raise LoadError(
            "limit", f"the //$ lines of {path_text(entry)} are past the limit of 10,000 or of 1 MiB"
        )
    texts = decode(b"\n".join(found), within=whole).split("\n")
    return [(number, text[0], text[1:].strip()) for number, text in zip(numbers, texts, strict=False)]


def _by_trainset(tables: Tables, entry: str, lines: list[tuple[int, str]]) -> dict[str, str]:
    """A line belongs to the trainset of the entry file that is open there."""
    trainsets, starts, ids = tables["trainset"], [0], [""]
    for step in tables.steps:
        if step.kind in ("trainset", "endtrainset") and (place := tables.place(step)).file == entry:
            is_sent = step.kind == "trainset" and step.position not in trainsets.unsent
            starts.append(place.line)
            ids.append(trainsets.id_at(step.position) if is_sent else "")
    found: dict[str, list[str]] = {}
    for line, text in lines:
        found.setdefault(ids[bisect_right(starts, line) - 1], []).append(text)
    return {id: "\n".join(texts) for id, texts in found.items() if id}
