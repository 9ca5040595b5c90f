"""The text syntax that every MSTS file shares: `Name ( values and blocks )`.

The first line is a header whatever it holds. A comment word discards the block or the one token
after it, except where a name is expected. An include splices in another file's tokens.
"""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct

from loaderd.scene.diagnostics import Diagnostics, Place, quoted
from loaderd.scene.errors import LoadError

MAX_NESTING = 100
MAX_TOKEN_LENGTH = 65_536

# How many of a block's first values are names, in which a comment word is ordinary text.
NAMES = {"enginedata": 2, "wagondata": 2, "trsignaltype": 4} | dict.fromkeys(
    (
        *("briefing", "description", "engine", "filename", "name", "pathid", "platformname"),
        *("player_service_definition", "routeid", "sidingname", "station", "train_config", "traincfg"),
        *("trpathend", "trpathname", "trpathstart", "type", "wagon", "wagonshape"),
    ),
    1,
)

_STRING = r'"([^"\\]*+(?:\\.[^"\\]*+)*)'
STRING = re.compile(_STRING + '"?', re.DOTALL)
TOKEN = re.compile(
    rf"""[\0-\ ]*+(?:
        (?P<close>\))
      | (?P<numbers>(?:[-0-9][-+.0-9e]{{0,40}}+[\ \t\n]++){{1,256}})
      | (?P<word>[^\0-\ ()"][^\0-\ ()"\\]*+(?:\\.[^\0-\ ()"\\]*+)*)"?(?P<block>[\0-\ ]*+\()?
      | (?P<string>(?:{_STRING}"[\0-\ ]*+\+[\0-\ ]*+(?="))*{_STRING}(?P<closing>"?))
      | (?P<open>\()
      | \Z
    )""",
    re.VERBOSE | re.DOTALL,
)
ESCAPE = re.compile(r"\\(.)", re.DOTALL)
LINE_END = re.compile(r"\r\r\n|\r\n?")
NOT_TEXT = re.compile(r"SIMISA@(?P<compressed>F)|SIMISA@{10}JINX0..b")


class Block(Struct, gc=False):
    name: str  # as written
    key: str  # in lower case
    source: Place
    line: int
    values: list[str]
    children: list["Block"]

    @property
    def place(self) -> Place:
        return self.source.at_line(self.line)

    def all(self, *keys: str) -> list["Block"]:
        return [child for child in self.children if child.key in keys]

    def find(self, key: str, *deeper: str) -> "Block | None":
        """Return the last block at a path of keys, since a repeated keyword overrides."""
        for child in reversed(self.children):
            if child.key == key and (found := child.find(*deeper) if deeper else child):
                return found
        return None

    def text(self, *keys: str) -> str | None:
        block = self.find(*keys)
        return block.values[0] if block and block.values else None


class Parser:
    """Builds the blocks of a file under `root`.

    `on_include` gets each finished include, and may `feed` that file. Without it, includes stay in
    the tree as blocks.
    """

    def __init__(
        self, source: Place, diagnostics: Diagnostics, on_include: Callable[[Block], None] | None = None
    ) -> None:
        self.root = Block("the file", "", source, 1, [], [])
        self.includes: list[Block] = []
        self._diagnostics = diagnostics
        self._on_include = on_include
        self._open = [self.root]

    def parse(self, data: bytes) -> str:
        """Read the file itself, and return its header."""
        header = self.feed(data, self.root.source)
        if len(self._open) > 1:
            block = self._open[-1]
            self._diagnostics.warning("unclosed-block", block.place, f"{quoted(block.name)} is never closed")
        return header

    def feed(self, data: bytes, source: Place) -> str:
        text = decode(data)
        if (damage := text.find("\ufffd")) >= 0:
            message = "this is not valid UTF-8 or UTF-16; save the file as one of them"
            self._warn("bad-encoding", source, text.count("\n", 0, damage) + 1, message)
        header = text.partition("\n")[0]
        if "(" in header and not is_comment(re.split(r"[\s(]", header.strip(), maxsplit=1)[0].lower()):
            message = f"the first line is a header whatever it holds, so {quoted(header)} is not read"
            self._warn("first-line-ignored", source, 1, message)
        self._read(text, len(header), source)
        return header.strip()

    def _read(self, text: str, start: int, source: Place) -> None:
        stack = self._open
        line, counted = 1, 0
        discard = False  # whether a comment word is waiting for its token
        tokens = TOKEN.finditer(text, start)
        for token in tokens:
            kind = token.lastgroup
            discarded, discard = discard, False
            if kind == "numbers":
                stack[-1].values += token["numbers"].split()[discarded:]
                continue
            if kind == "close" and len(stack) > 1:
                if stack.pop().key == "include":
                    self._include()
                continue
            if kind is None:
                break
            at = token.start("word" if kind == "block" else kind)
            line, counted = line + text.count("\n", counted, at), at
            if token.end("word" if kind == "block" else kind) - at > MAX_TOKEN_LENGTH:
                message = f"a token is over {MAX_TOKEN_LENGTH:,} characters long; is a closing quote missing?"
                raise LoadError("limit", message, line)
            if kind in ("block", "open"):
                name = token["word"] or ""
                block = Block(name, name.lower(), source, line, [], [])
                if discarded or is_comment(block.key):
                    self._skip(tokens, block)
                    continue
                if len(stack) > MAX_NESTING:
                    raise LoadError("limit", f"blocks are nested more than {MAX_NESTING} deep", line)
                if not name.isprintable():
                    message = f"{quoted(name)} holds an invisible character, so its block is ignored"
                    self._warn("unknown-block", source, line, message)
                stack[-1].children.append(block)
                stack.append(block)
            elif kind == "close":
                self._warn("stray-bracket", source, line, "this ')' closes nothing")
            elif not discarded:
                discard = self._value(token, source, line)

    def _value(self, token: re.Match[str], source: Place, line: int) -> bool:
        """Add a word or a string to the open block, or return True if it starts a comment."""
        block = self._open[-1]
        if word := token["word"]:
            if block.key == "include":
                block.values.append(word)
            elif is_comment(word.lower()) and len(block.values) >= NAMES.get(block.key, 0):
                return True
            else:
                block.values.append(word[0] + unescape(word[1:]))
            return False
        if not token["closing"]:
            self._warn("unclosed-string", source, line, "this string is never closed")
        text = "".join(STRING.findall(token["string"]))
        block.values.append(text if block.key == "include" else unescape(text))
        return False

    def _skip(self, tokens: Iterator[re.Match[str]], comment: Block) -> None:
        depth = 1
        for token in tokens:
            if token.lastgroup in ("block", "open"):
                depth += 1
            elif token.lastgroup == "close" and not (depth := depth - 1):
                return
        message = f"{quoted(comment.name)} is never closed, so the rest of the file is a comment"
        self._diagnostics.warning("unclosed-block", comment.place, message)

    def _include(self) -> None:
        siblings = self._open[-1].children
        block = siblings[-1]
        if not block.values:
            self._diagnostics.error("bad-block", siblings.pop().place, "this include names no file")
            return
        if "\\" in block.values[0].replace("\\\\", ""):
            message = "Open Rails reads a single backslash as an escape and will not find this file; use '/'"
            self._diagnostics.warning("include-backslash", block.place, message)
        block.values[0] = re.sub(r"\\+", "/", block.values[0])
        if self._on_include:
            self._on_include(siblings.pop())
        else:
            self.includes.append(block)

    def _warn(self, code: str, source: Place, line: int, message: str) -> None:
        self._diagnostics.warning(code, source.at_line(line), message)


def decode(data: bytes) -> str:
    """Return a file's text with plain line ends. As in the game, no byte-order mark means UTF-8."""
    from bs4.dammit import EncodingDetector

    data, encoding = EncodingDetector.strip_byte_order_mark(data)
    text = data.decode(encoding or "utf-8", "replace")
    if match := NOT_TEXT.match(text):
        form = "compressed" if match["compressed"] else "binary"
        raise LoadError("unsupported", f"this is a {form} MSTS file; only the text form is read")
    if "\0" in text[:32]:
        raise LoadError("unsupported", "this is a binary file, or UTF-16 without a byte-order mark")
    return LINE_END.sub("\n", text)


def is_comment(key: str) -> bool:
    return key.startswith(("#", "_")) or key in ("comment", "skip")


def unescape(text: str) -> str:
    return ESCAPE.sub(lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text)
