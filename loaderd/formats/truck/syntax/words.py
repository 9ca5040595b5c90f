"""Reads single words as the game does. The game accepts any word, so mistakes only add notes."""

import re
from collections.abc import Iterable
from typing import Any

from loaderd.formats.truck.rows.base import Letters, OneOf
from loaderd.scene.diagnostics import quoted

Notes = list[tuple[str, str] | tuple[str, str, str]]  # a diagnostic's code and message, and maybe its subject
Values = dict[str, Any]

MAX_FLOAT = 3.4028234663852886e38  # the game's numbers have 32 bits
MAX_INT = 2**31 - 1

_FLOAT = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_C_FLOAT = re.compile(r"[+-]?(?:inf|nan|0x)", re.IGNORECASE)  # what else `strtod` takes for a number
_INT = re.compile(r"[ \t]*([+-]?)0*([0-9]{1,12})")
_WHOLE = re.compile(r"[0-9]*(?:\.0*)?[ \t]*")


class BadRow(Exception):
    """The game drops the row that is being read."""


def skip_unknown(word: str, notes: Notes) -> None:
    notes.append(("truck-unknown-option", f"{quoted(word)} is no option here, and the game skips it", word))


def pieces(text: str, separator: str) -> list[str]:
    """Split and trim. As in the game, a piece of blanks counts, and an empty one does not."""
    return [piece.strip() for piece in text.split(separator) if piece]


def read_float(word: str, notes: Notes) -> float:
    word = word.strip(" \t")
    match = _FLOAT.match(word)
    value = float(match[0]) + 0.0 if match else 0.0  # the sum makes -0 a plain 0
    if not -MAX_FLOAT <= value <= MAX_FLOAT:
        notes.append(
            ("truck-bad-number", f"{quoted(word)} is too large; the game would read it as infinite", word)
        )
        return MAX_FLOAT if value > 0 else -MAX_FLOAT
    if not match or match.end() < len(word):
        effect = "the game may misread it, and it is taken" if _C_FLOAT.match(word) else "the game reads it"
        notes.append(("truck-bad-number", f"{quoted(word)} is not a number; {effect} as {value:g}", word))
    return value


def read_int(word: str, notes: Notes) -> int:
    match = _INT.match(word)
    value = max(-MAX_INT, min(int(match[1] + match[2]), MAX_INT)) if match else 0
    if not match or not _WHOLE.fullmatch(word, match.end()):
        notes.append(
            ("truck-bad-number", f"{quoted(word)} is no whole number; the game reads it as {value}", word)
        )
    return value


def integer_in(word: str) -> int | None:
    """Return the integer that a word starts with, if any."""
    return read_int(word, []) if _INT.match(word) else None


def read_bool(word: str, notes: Notes) -> bool:
    return word.lower().startswith(("true", "yes", "on", "1"))


def read_text(word: str, notes: Notes) -> str:
    return word


def read_letters(letters: Letters, default: str, word: str, notes: Notes) -> str:
    if letters.first_only:
        word = word[:1]
    if len(word) == 1 and word in letters.known:
        return word
    if unknown := _distinct(c for c in word if c not in letters.known and c not in letters.neutral):
        message = f"{quoted(unknown)} in {quoted(word)} is no option here, and the game skips it"
        notes.append(("truck-unknown-option", f"{message}; the options are {', '.join(letters.known)}"))
    return _distinct(c for c in word if c in letters.known) or default


def tidy_letters(letters: Letters, default: str, word: str) -> str:
    """Return the letters as they would be read back, were they all known."""
    return _distinct(c for c in word if c not in letters.neutral) or default


def _distinct(letters: Iterable[str]) -> str:
    return "".join(dict.fromkeys(letters))


def read_choice(choice: OneOf, word: str, notes: Notes) -> object:
    fallback = choice.values[0]
    if isinstance(fallback, int):
        value: object = read_int(word, notes)
    else:
        value = word[: 1 if len(str(fallback)) == 1 else None]
    if value in choice.values:
        return value
    known = ", ".join(map(str, choice.values))
    notes.append(("truck-unknown-option", f"{quoted(word)} is none of {known}; the game takes {fallback}"))
    return fallback


def format_word(value: object) -> str:
    """Return the shortest word that reads back as this value."""
    if isinstance(value, bool):
        return str(int(value))
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)
