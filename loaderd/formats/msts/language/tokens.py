"""The keywords and values of a text with their columns, which the parser's blocks do not keep."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, TypeVar

from loaderd.formats.language import Text
from loaderd.formats.msts.stf import MAX_NESTING, STRING, TOKEN, is_comment
from loaderd.scene.spans import Span

T = TypeVar("T")

NUMBER = re.compile(r"\S+")


class Value(NamedTuple):
    text: str
    span: Span


@dataclass(eq=False)
class Bracket:
    """A block. Its extent is that between its brackets, as offsets into the text."""

    name: Value
    parent: "Bracket | None"
    start: int
    end: int
    last_line: int
    values: list[Value] = field(default_factory=list)
    children: list["Bracket"] = field(default_factory=list)

    @property
    def key(self) -> str:
        return self.name.text.lower()

    def entry_in(self, glossary: Mapping[str, T]) -> T | None:
        return glossary.get(f"{self.parent.key if self.parent else ''}.{self.key}", glossary.get(self.key))

    def walk(self) -> Iterator["Bracket"]:
        for child in self.children:
            if not is_comment(child.key):
                yield child
                yield from child.walk()


class Tree:
    def __init__(self, text: Text) -> None:
        self._lines = text.lines
        self._starts = list(accumulate((len(line) + 1 for line in text.lines), initial=0))
        size, count = len(text.source), len(text.lines)
        self.root = Bracket(Value("", Span(1, 0, 0)), None, 0, size, count)
        stack = [self.root]
        for token in TOKEN.finditer(text.source, len(text.lines[0])):
            kind, block = token.lastgroup, stack[-1]
            if kind in ("block", "open") and len(stack) <= MAX_NESTING:
                name = self._value(token["word"] or "", *token.span("word" if token["word"] else "open"))
                stack.append(Bracket(name, block, token.end(), size, count))
                block.children.append(stack[-1])
            elif kind == "close" and len(stack) > 1:
                stack.pop().end = token.start(kind)
                block.last_line = bisect_right(self._starts, block.end)
            elif kind == "numbers":
                numbers = NUMBER.finditer(text.source, *token.span(kind))
                block.values += (self._value(each[0], *each.span()) for each in numbers)
            elif kind in ("word", "string"):
                written = token[kind] if kind == "word" else "".join(STRING.findall(token[kind]))
                block.values.append(self._value(written, *token.span(kind)))

    def around(self, cursor: Span) -> Bracket:
        """Return the innermost block whose keyword or brackets hold a cursor."""
        offset, block = self._starts[min(cursor.line, len(self._lines)) - 1] + cursor.start, self.root
        while not is_comment(block.key):
            inner = (
                each
                for each in block.children
                if each.start <= offset <= each.end or each.name.span.holds(cursor)
            )
            if (child := next(inner, None)) is None:
                break
            block = child
        return block

    def _value(self, text: str, start: int, end: int) -> Value:
        line = bisect_right(self._starts, start)
        first = self._starts[line - 1]
        return Value(text, Span(line, start - first, min(end - first, len(self._lines[line - 1]))))


@lru_cache(2)
def tree_of(text: Text) -> Tree:
    return Tree(text)
