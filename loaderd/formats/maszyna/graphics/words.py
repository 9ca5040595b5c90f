"""Reads the text of a model, a material or a vehicle's `.mmd` word by word, through its includes."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from loaderd.assets.types import Flaw
from loaderd.formats.catalogue import FileError
from loaderd.formats.interface import Files
from loaderd.formats.maszyna.fiz import NUMBER, PARAMETER
from loaderd.formats.maszyna.text import decode, without_comments
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError, path_text

T = TypeVar("T")

MAX_CHARACTERS = 4 << 20  # of one file, with its includes and parameters
MAX_MODEL_CHARACTERS = 64 << 20
MAX_INCLUDES = 1_000
MAX_INCLUDE_DEPTH = 16
MAX_LIST = 4_096  # words in an include's parameters or in a random set
LARGEST_NUMBER = 1e30

WORD = re.compile(r'(?:[^\s;"]++|"[^"\n]*+"?)++')
NUMBERS = re.compile(r"(?:[\s;]*+[-+.0-9][^\s;]*+){1,8192}+")


Includer = tuple[Files, Path]  # with the folder at which the paths of includes start


def _text_of(data: bytes) -> str:
    """Return a file's text without its comments. Every line keeps its number."""
    if b"\0" in data:
        raise LoadError("unsupported", "it is UTF-16 or binary; save it as UTF-8")
    text = decode(data.removeprefix(BOM_UTF8), within=data)
    return without_comments(text if "\n" in text else text.replace("\r", "\n"))


def read_words(
    read: Callable[["Words"], T],
    data: bytes,
    includer: Includer | None = None,
    parameters: tuple[str, ...] = (),
    limit: int = MAX_CHARACTERS,
) -> tuple[T, list[Flaw]]:
    """Run a reader on a file's words. Its `LoadError` gets the line that it had come to."""
    words = Words(includer, limit)
    try:
        words.open("", data, parameters)
        return read(words), words.flaws
    except LoadError as error:
        raise LoadError(error.code, *words.located(error.message)) from None


def read_file(
    read: Callable[["Words"], T],
    path: Path,
    includer: Includer,
    parameters: tuple[str, ...] = (),
    limit: int = MAX_CHARACTERS,
) -> tuple[T, list[Flaw]]:
    """Like `read_words`, but an error also says which file it is about."""
    try:
        return read_words(read, includer[0].read(path), includer, parameters, limit)
    except LoadError as error:
        raise FileError(error.code, error.message, error.line, path) from None


@dataclass
class _OpenFile:
    name: str
    parameters: tuple[str, ...]
    text: str = ""
    at: int = 0  # just past the last word that was read

    @property
    def line(self) -> int:
        return 1 + self.text.count("\n", 0, self.at)


class Words:
    """A stream of words that follows includes. Any method may raise `LoadError`."""

    def __init__(self, includer: Includer | None, limit: int) -> None:
        self.flaws: list[Flaw] = []
        self._includer = includer
        self._limit = limit
        self._sources: list[_OpenFile] = []
        self._includes = 0
        self._characters = 0
        self._has_misread = self._has_missed = False

    def open(self, name: str, data: bytes, parameters: tuple[str, ...]) -> None:
        """Start to read a file. At its end, reading returns to the file that was open before."""
        self._sources.append(source := _OpenFile(name, parameters))
        self._spend(len(data))
        source.text = self._filled_in(_text_of(data), parameters) if parameters else _text_of(data)

    def located(self, message: str) -> Flaw:
        """Return a message with the current line of the outermost file. It names an included file too."""
        outermost, innermost = self._sources[0], self._sources[-1]
        if innermost is not outermost:
            message = f"in {quoted(innermost.name)}, line {innermost.line}: {message}"
        return Flaw(message, outermost.line)

    def next(self) -> str:
        """Return the next word, or "" at the end."""
        while (word := self._next_as_written()).lower() == "include":
            self._include()
        return word.replace('"', "")

    def required(self, what: str) -> str:
        if not (word := self.next()):
            raise LoadError("unsupported", f"it ends where {what} should follow")
        return word

    def choice(self, word: str) -> str:
        """Return a word that was just read or, if that opens a random set, the set's first entry."""
        entries: list[str] = []
        depth = int(word == "[")
        while depth:
            entry = self._next_as_written()
            if not entry or len(entries) >= MAX_LIST:
                raise LoadError("unsupported", "a random set has no ']' as a word of its own")
            depth += (entry == "[") - (entry == "]")
            entries.append(entry.replace('"', "").rstrip(","))
        return next((each for each in entries if each not in ("", "[", "]")), "" if entries else word)

    def number(self, what: str) -> float:
        return self.as_number(self.required(what), what)

    def as_number(self, word: str, what: str) -> float:
        """As in the game, a word is the number that it starts with."""
        start = NUMBER.match(word)
        if not start or abs(number := float(start[0])) > LARGEST_NUMBER:
            raise LoadError("unsupported", f"{quoted(word)} stands where {what} should")
        if word[start.end() :] not in ("", ",") and not self._has_misread:
            self._has_misread = True
            message = f"{quoted(word)} is read as {start[0]}; later words like it are not listed"
            self.flaws.append(self.located(message))
        return number

    def numbers(self, most: int) -> NDArray[np.float64]:
        """Return all the numbers that follow, or a few more than `most` if there are that many."""
        blocks, count = [np.empty(0)], 0
        while count <= most and (source := self._source_of_next_number()):
            if not (block := NUMBERS.match(source.text, source.at)):
                break
            blocks.append(self._block(source, block))
            count += len(blocks[-1])
        return np.concatenate(blocks)

    def _block(self, source: _OpenFile, block: re.Match[str]) -> NDArray[np.float64]:
        words = block[0].replace(";", " ").split()
        try:
            numbers = np.array(words, np.float64)
            if (np.abs(numbers) <= LARGEST_NUMBER).all():
                source.at = block.end()
                return numbers
        except ValueError:
            pass
        return np.array([self.number("a number") for _ in words])

    def _source_of_next_number(self) -> _OpenFile | None:
        """Step out of finished files and into included ones, up to the next word."""
        while True:
            source = self._sources[-1]
            word = WORD.search(source.text, source.at)
            if word and word[0].lower() == "include":
                source.at = word.end()
                self._include()
            elif word or len(self._sources) == 1:
                return source if word else None
            else:
                self._sources.pop()

    def _next_as_written(self) -> str:
        while not (word := self._next_in_file()) and len(self._sources) > 1:
            self._sources.pop()
        return word

    def _next_in_file(self) -> str:
        source = self._sources[-1]
        if not (word := WORD.search(source.text, source.at)):
            return ""
        source.at = word.end()
        return word[0]

    def _include(self) -> None:
        self._includes += 1
        if self._includes > MAX_INCLUDES:
            raise LoadError("limit", f"it leads to more than {MAX_INCLUDES:,} includes")
        if len(self._sources) > MAX_INCLUDE_DEPTH:
            raise LoadError("limit", f"includes are nested over {MAX_INCLUDE_DEPTH} deep")
        written = self.choice(self._next_in_file()).replace('"', "")
        parameters: list[str] = []
        while (word := self._next_in_file()).lower() not in ("", "end"):
            if len(parameters) >= MAX_LIST:
                raise LoadError("limit", f"an include has no 'end' within {MAX_LIST:,} words")
            parameters.append(word)
        assert self._includer, "a file with includes needs an includer"
        files, folder = self._includer
        if written and (path := files.find(folder, written)):
            self.open(written, files.read(path), tuple(parameters) or self._sources[-1].parameters)
        elif not self._has_missed:
            self._has_missed = True
            self.flaws.append(
                self.located(f"cannot include {quoted(written)}: it is not in {path_text(folder)}")
            )

    def _filled_in(self, text: str, parameters: tuple[str, ...]) -> str:
        def value(match: re.Match[str]) -> str:
            number = int(match[1]) if match[1].isdecimal() else 0
            given = parameters[number - 1] if 0 < number <= len(parameters) else "none"
            self._spend(len(given))
            return given

        return PARAMETER.sub(value, text)

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._characters > self._limit:
            raise LoadError("limit", f"with its includes it is over {self._limit:,} characters long")
