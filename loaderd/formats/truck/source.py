"""A truckfile's bytes as lines, and back."""

import re
from itertools import islice

from msgspec import Struct

from loaderd.formats.truck import keywords
from loaderd.formats.truck.limits import MAX_FILE_BYTES, MAX_LINE_LENGTH, MAX_LINES, MAX_WORDS, enforce
from loaderd.formats.truck.syntax.line import WORD
from loaderd.scene.errors import LoadError

_LINE = re.compile(r"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")


class Encoding(Struct, frozen=True):
    name: str = "utf-8"
    mark: bytes = b""

    @property
    def errors(self) -> str:
        """The handler under which whatever was decoded is encoded as the same bytes."""
        return "surrogateescape" if self.name == "utf-8" else "surrogatepass"

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.name, self.errors)


class ScannedLines(Struct, frozen=True):
    """The lines with their ends, and for each what `keywords.keyword_of` says."""

    lines: list[str]
    keywords: list[str]
    encoding: Encoding


def _encoding_of(data: bytes) -> Encoding:
    if data[:4].isascii():
        return Encoding()
    from bs4.dammit import EncodingDetector  # takes longer to import than any real truck takes to load

    body, name = EncodingDetector.strip_byte_order_mark(data)
    return Encoding(name or "utf-8", data[: len(data) - len(body)])


def scan(data: bytes) -> ScannedLines:
    enforce(len(data), MAX_FILE_BYTES, "bytes")
    encoding = _encoding_of(data)
    try:
        text = data.removeprefix(encoding.mark).decode(encoding.name, encoding.errors)
    except UnicodeDecodeError as error:
        raise LoadError("unsupported", f"the file is damaged {encoding.name}: {error.reason}") from None
    if "\0" in text[:4]:
        raise LoadError("unsupported", "the file is binary, or UTF-16 without a mark; save it as UTF-8")
    enforce(max(text.count("\n"), text.count("\r")), MAX_LINES, "lines")
    return scan_lines(_LINE.findall(text), encoding)


def scan_lines(lines: list[str], encoding: Encoding) -> ScannedLines:
    enforce(len(lines), MAX_LINES, "lines")
    if longest := max(lines, key=len, default=""):
        enforce(len(longest), MAX_LINE_LENGTH, "characters in a line", lines.index(longest) + 1)
    if sum(map(len, lines)) > MAX_WORDS:
        words = islice(WORD.finditer("".join(lines)), MAX_WORDS + 1)
        enforce(sum(1 for _ in words), MAX_WORDS, "words")
    return ScannedLines(lines, [keywords.keyword_of(line) for line in lines], encoding)


def are_lines(texts: list[str]) -> bool:
    return all(map(_LINE.fullmatch, texts))


def ending_of(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def as_the_game_reads(text: str) -> str:
    """Return text with `?` for each byte that was not UTF-8."""
    return text.encode(errors="replace").decode()
