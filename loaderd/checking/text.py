"""A file's bytes as the lines that diagnostics count, and back to the very same bytes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from loaderd.scene.edits import Edit

ANY_LINE_END = re.compile(r"(\r{0,2}\n|\r)")
LINE_FEED = re.compile(r"(\r{0,2}\n)")
SCENERY = (".scn", ".scm", ".inc", ".ctr")  # In these a lone CR ends a line only if there is no LF.
SNIFFED = 4096  # characters, among which a binary file has a NUL


@dataclass(frozen=True)
class Text:
    lines: list[str]
    ends: list[str]
    encoding: str
    mark: bytes

    def edited(self, edits: Iterable[Edit]) -> "Text":
        """The edits must not overlap."""
        lines = self.lines.copy()
        for edit in sorted(edits, key=lambda edit: -edit.span.start):
            line = lines[edit.span.line - 1]
            lines[edit.span.line - 1] = line[: edit.span.start] + edit.text + line[edit.span.end :]
        return replace(self, lines=lines)

    def encode(self) -> bytes:
        whole = "".join(line + end for line, end in zip(self.lines, self.ends, strict=True))
        return self.mark + whole.encode(self.encoding, _errors(self.encoding))


def text_of(name: str, data: bytes) -> Text | None:
    """Return None for a binary file. A byte that fits no encoding becomes a surrogate, and so is kept."""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    body, marked = EncodingDetector.strip_byte_order_mark(data)
    # Any bytes are Latin-1, which keeps the library from guessing at a third encoding.
    found = marked or UnicodeDammit(body or b" ", ["utf-8", "cp1250", "latin-1"]).original_encoding
    encoding = marked or ("cp1250" if found == "cp1250" else "utf-8")
    try:
        whole = body.decode(encoding, _errors(encoding))
    except UnicodeDecodeError:
        return None
    if "\0" in whole[:SNIFFED]:
        return None
    pieces = (LINE_FEED if name.lower().endswith(SCENERY) and "\n" in whole else ANY_LINE_END).split(whole)
    return Text(pieces[::2], [*pieces[1::2], ""], encoding, data[: len(data) - len(body)])


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding in ("utf-8", "cp1250") else "surrogatepass"
