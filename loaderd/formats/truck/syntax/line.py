"""A whole row: its text as values, and its values as text."""

import re
from functools import cache

from loaderd.formats.truck import rows
from loaderd.formats.truck.limits import GAME_TOKENS
from loaderd.formats.truck.rows import Row
from loaderd.formats.truck.syntax.schema import schema_of
from loaderd.formats.truck.syntax.tails import TAILS
from loaderd.formats.truck.syntax.words import BadRow, Notes, Values, format_word
from loaderd.scene.diagnostics import quoted

WORD = re.compile(r"[^ \t,:|\r\n]+")
_ITEM = re.compile(r"[^,\r\n]+")
_WHOLE = re.compile(r"[^ \t\r\n](?:[^\r\n]*[^ \t\r\n])?")
_PATTERNS: dict[type[Row], re.Pattern[str]] = {
    rows.Description: _WHOLE,
    rows.Help: _WHOLE,
    rows.SlideNode: re.compile(r"[^ ,\r\n]+"),
    rows.Forset: re.compile(r"[^,\r\n]+|(?<=,)(?=[,\r\n]|\Z)"),
    rows.Forvert: re.compile(rf"verts:[^\r\n]*|{WORD.pattern}"),
}
# What the game skips after the keyword, where that is not any run of separators.
_GAPS: dict[type[Row], str] = {
    rows.Animation: ".?",
    rows.AntiLockBrakes: ".?",
    rows.TractionControl: "",
    rows.Forset: "[ ,:]*",
}
# The game takes these rows with one field too few, and reads that field from other memory.
_READ_PAST_THE_END: dict[type[Row], int] = {rows.Flare3: 5, rows.InterAxle: 2}
_COMMENT = re.compile(r";|//")
_NEEDED_OPTIONS = {"load_weight": "l", "break_limit": "s"}  # without it, the game ignores the field


class Syntax:
    """How the rows of one class are written. Get one from `syntax_of`."""

    def __init__(self, kind: type[Row]) -> None:
        self.kind = kind
        self.schema = schema_of(kind)
        self._tail = TAILS.get(kind)
        self._word = _PATTERNS.get(kind, _ITEM if kind.COMMAS else WORD)
        gap = _GAPS.get(kind, r"[ \t,:|]*")
        self._lead = re.compile(rf"[ \t]*.{{{len(kind.KEYWORD)}}}{gap}" if kind.INLINE else r"[ \t]*")
        self._one_too_few = _READ_PAST_THE_END.get(kind)

    def _start(self, text: str) -> int:
        match = self._lead.match(text)
        return match.end() if match else 0

    def _comment_at(self, text: str) -> int:
        match = self._word is not _WHOLE and _COMMENT.search(text)
        return match.start() if match else len(text)

    def comment(self, text: str) -> str:
        """Return a line's trailing comment.

        The game has no such comments, and reads their words as fields.
        """
        return text[self._comment_at(text) :].rstrip()

    def split(self, text: str) -> list[str]:
        if self._word is WORD and not self.kind.INLINE:
            return WORD.findall(text)
        return self._word.findall(text, self._start(text))

    def parse(self, text: str, notes: Notes) -> Values | None:
        """Return a row's values, or None if the game skips it."""
        tokens = self.split(text)
        if len(tokens) > GAME_TOKENS and self._word is WORD:
            notes.append(("truck-long-line", f"the game ignores all but the first {GAME_TOKENS} words"))
            del tokens[GAME_TOKENS:]
        if len(tokens) == self._one_too_few:
            message = f"this {self.kind.KEYWORD} row lacks a field, and is left out"
            notes.append(("truck-short-row", f"{message}; the game reads past its end, and may crash"))
            return None
        if len(tokens) < self.schema.least_words:
            needs = f"needs {self.schema.least_words} fields and has {len(tokens)}"
            notes.append(("truck-short-row", f"this {self.kind.KEYWORD} row {needs}; the game skips it"))
            return None
        values, taken = self.schema.read(tokens, notes)
        if self._tail:
            try:
                self._tail.read(values, tokens[taken:], notes)
            except BadRow as error:
                notes.append(("truck-bad-row", f"the game skips this {self.kind.KEYWORD} row: {error}"))
                return None
        return values

    def read(self, text: str, notes: Notes) -> Values | None:
        """Like `parse`, but a trailing comment gets one note about its effect, not one for each word."""
        if (";" not in text and "//" not in text) or not (comment := self.comment(text)):
            return self.parse(text, notes)
        values = self.parse(text, [])
        meant = self.parse(text[: self._comment_at(text)].rstrip(), notes)
        if values is not None and meant is None:
            notes[:] = [("truck-comment-read", f"the game fills this short row from {quoted(comment)}")]
        elif values is None and meant is not None:
            notes.append(("truck-comment-read", f"the game skips this row because of {quoted(comment)}"))
        elif values is not None and meant is not None and (effects := self._effects(meant, values)):
            message = f"the game has no trailing comments, so {quoted(comment)} sets {', '.join(effects)}"
            notes.append(("truck-comment-read", f"{message}; put it on a line of its own"))
        return values

    def _effects(self, meant: Values, values: Values) -> list[str]:
        changes = (
            (field.name, values[field.name])
            for field in self.schema.fields
            if field.name in values and values[field.name] != meant.get(field.name, field.default)
            if not (field.refers and field.name in meant and not field.count)
            if _NEEDED_OPTIONS.get(field.name, "") in values.get("options", "")
            if field.name != "control" or values.get("type") in ("u", "d")
        )
        return [
            f"{name} to {quoted(v) if isinstance(v, str) else format_word(v)[:80]}" for name, v in changes
        ]

    def words(self, values: Values, *, complete: bool = False) -> list[str]:
        """Return the words for values whose references are words. A `complete` list omits no default."""
        if self._tail:
            return self.schema.words_of(self.schema.placed, values) + self._tail.write(values)
        return self.schema.words_of(self.schema.placed, values) if complete else self.schema.words(values)

    def compose(self, words: list[str]) -> str:
        spaced = self.kind.SPACED or len(words)
        text = " ".join([", ".join(words[:spaced]), *words[spaced:]])
        return f"{self.kind.KEYWORD} {text}".rstrip() if self.kind.INLINE else text

    def tidied(self, text: str) -> str:
        """Return a row with its words spelled as they are, and the usual separators between them."""
        if self._word is _WHOLE:
            return text.strip(" \t\r\n")
        at = self._comment_at(text)
        words = [word.strip(" \t") for word in self.split(text[:at])]
        gap = " " if text[at - 1 : at] in " \t,:|" else ""  # else the comment is part of the last word
        tidy = (self.compose([word for word in words if word]) + gap + text[at:]).strip(" \t\r\n")
        return tidy if self._meaning(tidy) == self._meaning(text) else text.lstrip(" \t")

    def _meaning(self, text: str) -> str:
        return re.sub(r"[ \t]+(?=[-0-9'])", "", repr(self.parse(text, [])))

    def patched(self, text: str, old: Values, new: Values) -> str:
        """Return the text with the words replaced that differ between two sets of values.

        This takes each word to stand in its usual place, so the result must be checked.
        """
        spans = [
            match.span() for match in self._word.finditer(text[: self._comment_at(text)], self._start(text))
        ]
        before, after = self.words(old, complete=True), self.words(new, complete=True)
        end = spans[-1][1] if spans else 0
        if before[len(spans) :] != after[len(spans) :]:
            text = text[:end] + "".join(f", {word}" for word in self.words(new)[len(spans) :]) + text[end:]
        for index, (start, stop) in reversed(list(enumerate(spans))):
            word = after[index] if index < len(after) else ""
            if index >= len(before) or before[index] == word:
                continue
            if not word and index:
                text = text[: spans[index - 1][1]] + text[stop:]
                continue
            start += len(text[start:stop]) - len(text[start:stop].lstrip(" \t"))
            keeps_sign = text[start : start + 1] == "-" and before[index].isdigit() and before[index] != "0"
            text = text[:start] + ("-" if keeps_sign and word.isdigit() else "") + word + text[stop:]
        return text


@cache
def syntax_of(kind: type[Row]) -> Syntax:
    return Syntax(kind)
