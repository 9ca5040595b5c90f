"""The text syntax that every MSTS file shares: `Name ( values and blocks )`.

The first line is a header whatever it holds. A comment word discards the block or the one token
after it, and an include splices in another file's tokens. Where a name is expected, both are plain text.
"""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct, structs

from loaderd.scene.diagnostics import Diagnostics, Place, quoted
from loaderd.scene.errors import LoadError

MAX_NESTING = 100
MAX_TOKEN_LENGTH = 65_536

# How many of a block's first values are names.
NAMES = {"enginedata": 2, "eotdata": 2, "wagondata": 2, "trsignaltype": 4} | dict.fromkeys(
    (
        *("briefing", "description", "filename", "name", "ortsactsoundfile", "ortstriggeringtrain", "pathid"),
        *("platformname", "player_service_definition", "routeid", "service_definition", "sidingname"),
        *("station", "traffic_definition", "train_config", "traincfg", "trpathend", "trpathname"),
        *("trpathstart", "type", "wagonshape"),
    ),
    1,
)
# These start with a name only inside one kind of block.
NAMED_WITHIN = {"service_definition": "traffic_definition", "train_config": "service_definition"}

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

    def merged(self, key: str) -> "Block | None":
        """Return the blocks of one key as one, for a keyword whose repeats add up."""
        if not (blocks := self.all(key)):
            return None
        return structs.replace(blocks[-1], children=[child for each in blocks for child in each.children])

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
        return header

    def _read(self, text: str, start: int, source: Place) -> None:
        stack = self._open
        line, counted = 1, 0
        # Comment words that have yet to discard a token, and the line of the first.
        waiting, comment_line = 0, 0
        tokens = TOKEN.finditer(text, start)
        for token in tokens:
            kind = token.lastgroup
            if kind == "numbers":
                numbers = token["numbers"].split()
                if waiting:
                    numbers, waiting = numbers[waiting:], max(waiting - len(numbers), 0)
                stack[-1].values += numbers
                continue
            if kind == "close" and len(stack) > 1:
                waiting = 0
                if stack.pop().key == "include":
                    self._include()
                continue
            if kind is None:
                break
            at, end = token.span("word" if kind == "block" else kind)
            line, counted = line + text.count("\n", counted, at), at
            if end - at > MAX_TOKEN_LENGTH:
                message = f"a token is over {MAX_TOKEN_LENGTH:,} characters long; is a closing quote missing?"
                raise LoadError("limit", message, line)
            if kind in ("block", "open"):
                name = token["word"] or ""
                block, parent = Block(name, name.lower(), source, line, [], []), stack[-1]
                if parent.key in NAMES and name and self._expects_name() and parent.key != "traincfg":
                    parent.values.append(name)
                    self._skip(tokens, block)
                elif is_comment(block.key):
                    self._skip(tokens, block)
                elif waiting:
                    waiting = max(waiting - (2 if name else 1), 0)
                    self._discard(tokens, block, comment_line)
                else:
                    if len(stack) > MAX_NESTING:
                        raise LoadError("limit", f"blocks are nested more than {MAX_NESTING} deep", line)
                    if not name.isprintable():
                        message = f"{quoted(name)} holds an invisible character, so its block is ignored"
                        self._warn("unknown-block", source, line, message)
                    parent.children.append(block)
                    stack.append(block)
            elif kind == "close":
                waiting = 0
                self._warn("stray-bracket", source, line, "this ')' closes nothing")
            elif is_comment(key := (token["word"] or "").lower()) and not self._expects_name(key):
                waiting, comment_line = waiting + 1, comment_line if waiting else line
            elif waiting:
                waiting -= 1
            elif key == "include" and not self._expects_name(key):
                self._include_without_brackets(tokens, token, source, line)
            else:
                self._value(stack[-1], token, source, line)

    def _expects_name(self, word: str = "") -> bool:
        """Return whether the next value of the open block is text, whatever it says."""
        block = self._open[-1]
        if block.children or block is self.root:
            return False
        parent = self._open[-2]
        if block.key == "wagon":  # A vehicle's file may leave its name out, so a comment can come first.
            return parent is self.root and not block.values and word.startswith("_")
        is_named = NAMED_WITHIN.get(block.key, parent.key) == parent.key
        return block.key == "include" or (is_named and len(block.values) < NAMES.get(block.key, 0))

    def _value(self, block: Block, token: re.Match[str], source: Place, line: int) -> None:
        """Add a word or a string to a block. An include's path keeps its backslashes."""
        if word := token["word"]:
            block.values.append(word if block.key == "include" else word[0] + unescape(word[1:]))
            return
        if not token["closing"]:
            self._warn("unclosed-string", source, line, "this string is never closed")
        text = "".join(STRING.findall(token["string"]))
        block.values.append(text if block.key == "include" else unescape(text))

    def _discard(self, tokens: Iterator[re.Match[str]], block: Block, comment_line: int) -> None:
        if block.name and block.line > comment_line:
            message = (
                f"{quoted(block.name)} is not read: the comment on line {comment_line} "
                "takes the next word, even past the end of its line"
            )
            self._diagnostics.warning("commented-out", block.place, message)
        self._skip(tokens, block)

    def _skip(self, tokens: Iterator[re.Match[str]], comment: Block) -> None:
        depth = 1
        for token in tokens:
            if token.lastgroup in ("block", "open"):
                depth += 1
            elif token.lastgroup == "close" and not (depth := depth - 1):
                return
        message = f"{quoted(comment.name)} is never closed, so the rest of the file is a comment"
        self._diagnostics.warning("unclosed-block", comment.place, message)

    def _include_without_brackets(
        self, tokens: Iterator[re.Match[str]], keyword: re.Match[str], source: Place, line: int
    ) -> None:
        block = Block(keyword["word"], "include", source, line, [], [])
        following = TOKEN.match(keyword.string, keyword.end())
        if following and following.lastgroup in ("word", "string"):
            self._value(block, next(tokens), source, line)
        self._open[-1].children.append(block)
        self._include()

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
