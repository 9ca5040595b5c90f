"""Reads a vehicle's size from its `.fiz` file.

The file is read by lines: `Section: Key=value ...`. A later line overrides the keys that it names,
and `include file {parameter} end` may stand at the very start of a line. It ends with that line, unless
the word `include` stands there alone.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from loaderd.formats.interface import Files, query
from loaderd.formats.maszyna.core.statement import number_of
from loaderd.formats.maszyna.grammar.context import clamped
from loaderd.formats.maszyna.grammar.vehicles import PERMANENT_COUPLING
from loaderd.formats.maszyna.text import decode, has_lost_letters, report_lost_letters, without_comments
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Place, quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import normalised, slashed

MAX_INCLUDE_DEPTH = 16
MAX_INCLUDES = 1_000
MAX_CHARACTERS = 4 << 20  # of one vehicle, with its includes and parameters
MAX_SIZE = 10_000.0  # metres
MIN_SPACING = 0.2  # metres between the bogies, and between that span and the length

COUPLERS = {"BuffCoupl.": (0, 1), "BuffCoupl1.": (0,), "BuffCoupl2.": (1,)}  # 0 is the front one
KEYS = {
    "Param.": ("Category",),
    "Dimensions:": ("L", "W", "H"),
    "Wheels:": ("Bd", "Ad"),
    **dict.fromkeys(COUPLERS, ("AllowedFlag",)),
}
ROAD_CATEGORIES = ("road", "unimog")

WORD = re.compile(r'(?:[^\s;"]++|"[^"]*+"?)+')
PARAMETER = re.compile(r"\(p([^()]{0,9})\)")
STATEMENT = re.compile(r"include\b|Param\.|\w+:(?!\S)")
NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


@dataclass(frozen=True)
class Fiz:
    """`length` is None if the file gives no usable one."""

    length: float | None
    bogie_spacing: float | None
    width: float | None
    height: float | None
    road: bool
    diagnostics: tuple[Diagnostic, ...]
    permanent: tuple[bool, ...] = (False, False)  # whether its front and its rear coupler are never undone


@query
def read_fiz(files: Files, path: Path) -> Fiz:
    reader = _Reader(files, path.parent)
    source = Place(path_text(path), 1)
    try:
        reader.read(path, source, ())
    except LoadError as error:
        reader.diagnostics.error("bad-fiz", source, f"{path_text(path.name)}: {error}")
        return Fiz(None, None, None, None, False, tuple(reader.diagnostics))
    length, width, height, bogies, axles = map(reader.size, ("L", "W", "H", "Bd", "Ad"))
    spacing = None
    if length:
        spacing = min(max(bogies or 0, axles or 0, MIN_SPACING), max(length - MIN_SPACING, length / 2))
    else:
        message = f"{path_text(path.name)} gives no length: it needs a line like 'Dimensions: L=16.3'"
        reader.diagnostics.error("fiz-no-length", reader.values.get("L", ("", source))[1], message)
    road = reader.category in ROAD_CATEGORIES
    return Fiz(
        length or None, spacing, width, height, road, tuple(reader.diagnostics), tuple(reader.permanent)
    )


class _Reader:
    def __init__(self, files: Files, folder: Path) -> None:
        self.values: dict[str, tuple[str, Place]] = {}
        self.category: str | None = None
        self.permanent = [False, False]
        self.diagnostics = Diagnostics()
        self._files = files
        self._folder = folder
        self._includes = 0
        self._characters = 0

    def size(self, key: str) -> float | None:
        """As in the game, a value is the number that it starts with."""
        if key not in self.values:
            return None
        word, place = self.values[key]
        number = NUMBER.match(word)
        if not number or not 0 <= float(number[0]) <= MAX_SIZE:
            message = f"{key}={quoted(word)} is not a size from 0 to {MAX_SIZE:,.0f} m, and is ignored"
            self.diagnostics.warning("fiz-bad-value", place, message)
            return None
        if word[number.end() :].partition("\t")[0]:
            self.diagnostics.warning("fiz-bad-value", place, f"{key}={quoted(word)} is read as {number[0]}")
        return float(number[0])

    def read(self, path: Path, source: Place, parameters: tuple[str, ...]) -> None:
        data = self._files.read(path)
        self._spend(len(data))
        for number, statement in _statements(_text_of(data)):
            place = source.at_line(number)
            if isinstance(statement, str):
                self._take_values(self._substitute(statement, parameters), place)
            elif statement:
                written, *given = (self._substitute(word.replace('"', ""), parameters) for word in statement)
                self._include(written, tuple(given) or parameters, place)
            else:
                message = (
                    "this include lacks its file, or its 'end', so that the game would swallow what follows"
                )
                self.diagnostics.error("fiz-bad-include", place, message)

    def _include(self, written: str, parameters: tuple[str, ...], place: Place) -> None:
        self._includes += 1
        if has_lost_letters(written):
            report_lost_letters(place, self.diagnostics)
        if len(place.included_from) >= MAX_INCLUDE_DEPTH:
            raise LoadError(
                "limit", f"includes are nested over {MAX_INCLUDE_DEPTH} deep, at {quoted(written)}"
            )
        if self._includes > MAX_INCLUDES:
            raise LoadError("limit", f"it leads to more than {MAX_INCLUDES:,} includes")
        try:
            if not (path := self._files.find(self._folder, written)):
                raise LoadError("not_found", f"it is not in {path_text(self._folder)}")
            if slashed(path) != normalised(f"{self._folder}/" + written.replace("\\", "/").lstrip("/")):
                message = f"{quoted(written)} has another letter case on disk, so on Linux it is not found"
                self.diagnostics.warning("path-case", place, message)
            self.read(path, Place(path_text(path), 1, place.chain), parameters)
        except LoadError as error:
            if error.code == "limit":
                raise
            self.diagnostics.error("fiz-bad-include", place, f"cannot include {quoted(written)}: {error}")

    def _take_values(self, line: str, place: Place) -> None:
        for section, keys in KEYS.items():
            if line.lower().lstrip().startswith(section.lower()):
                values = {key: self._value(line.replace('"', ""), section, key, place) for key in keys}
                if line.startswith(section) and "#" not in line:
                    self._take_section(section, values, place)
        if line.split()[:1] == ["include"]:
            message = (
                "the game does not read this include, since it does not stand at the very start of its line"
            )
            self.diagnostics.warning("fiz-ignored-value", place, message)

    def _take_section(self, section: str, values: dict[str, str | None], place: Place) -> None:
        if section == "Param.":
            self.category = values["Category"]  # A line without the key takes it back.
        elif section in COUPLERS:
            first, *others = COUPLERS[section]
            if value := values["AllowedFlag"]:
                flags = int(clamped(number_of(value), -1, 2**31 - 1))
                self.permanent[first] = flags < 0 or bool(flags & PERMANENT_COUPLING)
            for other in others:
                self.permanent[other] = self.permanent[first]
        else:
            self.values.update((key, (value, place)) for key, value in values.items() if value)

    def _value(self, line: str, section: str, key: str, place: Place) -> str | None:
        if "#" in line:
            cause = "the line holds a '#'"
        elif not line.startswith(section):
            cause = f"the line must start with {section!r} in that letter case, after spaces only"
        elif found := re.search(rf" {key}= *([^ ]+)", line):
            return found[1].rstrip()
        else:
            cause = f"it must be written ' {key}=value', in that letter case, after a space and not a tab"
        if re.search(rf"(?i)\b{key}\s*=", line):
            self.diagnostics.warning(
                "fiz-ignored-value", place, f"the game does not read {key} here: {cause}"
            )
        return None

    def _substitute(self, text: str, parameters: tuple[str, ...]) -> str:
        def value(match: re.Match[str]) -> str:
            number = int(match[1]) if match[1].isdecimal() else 0
            given = parameters[number - 1] if 0 < number <= len(parameters) else "none"
            self._spend(len(given))
            return given

        return PARAMETER.sub(value, text) if parameters else text

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._characters > MAX_CHARACTERS:
            raise LoadError("limit", f"with its includes it is over {MAX_CHARACTERS:,} characters long")


def _text_of(data: bytes) -> str:
    if b"\0" in data:
        raise LoadError("unsupported", "it is UTF-16 or binary, which the game cannot read; save it as UTF-8")
    return decode(data.removeprefix(BOM_UTF8), within=data)


def _statements(text: str) -> Iterator[tuple[int, str | list[str]]]:
    """Yield each line with its number. An include comes as its words, or as none if it is unfinished."""
    lines = without_comments(re.sub(r"\r\r?\n|\r", "\n", text)).split("\n")
    include: list[str] = []
    first = 0
    for number, line in enumerate(lines, 1):
        if include and STATEMENT.match(line.lstrip()):
            yield first, []
            include = []
        words = WORD.findall(line)
        if not include and (words[:1] != ["include"] or not line.startswith("include")):
            yield number, line.lstrip(" ")
            continue
        ends = "end" in words or (not include and len(words) > 1)
        first = first if include else number
        include += words[: words.index("end")] if "end" in words else words
        if ends:
            yield first, include[1:]
            include = []
    if include:
        yield first, include[1:]
