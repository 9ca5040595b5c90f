"""A MaSzyna file's bytes as text: its encoding, the letters that it loses, and its comments."""

import re

from loaderd.scene.diagnostics import Diagnostics, Place

QUOTE_OR_COMMENT = re.compile(r'"(?:[^"\\\n]++|\\.)*"?|//[^\n]*+|/\*.*?(?:\*/|\Z)', re.DOTALL)

# What a mix leaves in a text: U+FFFD, or a letter's UTF-8 bytes read as Windows-1250, like "Ä…" for "ą".
_LETTERS = bytes(range(128, 256)).decode("cp1250", "ignore")
LOST_LETTER = re.compile(
    "|".join(["\ufffd", *(each.encode().decode("cp1250", "replace") for each in _LETTERS)])
)
LOST_LETTERS = (
    "letters are lost from here on, as the file mixes UTF-8 and Windows-1250 or is in neither; "
    "type them again, and save it as UTF-8"
)


def decode(data: bytes, *, within: bytes) -> str:
    """Return a piece of a file as text. If the file is in neither encoding, what is not UTF-8 is U+FFFD."""
    if data.isascii():  # Most files have other letters only in comments, and the import below is slow.
        return data.decode()
    from bs4.dammit import UnicodeDammit

    # Any bytes are Latin-1, which keeps the library from guessing at a third encoding.
    found = UnicodeDammit(within, known_definite_encodings=["utf-8", "cp1250", "latin-1"]).original_encoding
    return data.decode("cp1250" if found == "cp1250" else "utf-8", "replace")


def without_comments(text: str) -> str:
    """Every line keeps its number."""
    return QUOTE_OR_COMMENT.sub(
        lambda match: match[0] if match[0].startswith('"') else " " + "\n" * match[0].count("\n"), text
    )


def has_lost_letters(text: str) -> bool:
    return not text.isascii() and LOST_LETTER.search(text) is not None


def line_of_lost_letters(data: bytes) -> int:
    """Return the first line that loses a letter outside a comment."""
    text = decode(data, within=data)
    text = without_comments(text if "\n" in text else text.replace("\r", "\n"))
    return 1 + text.count("\n", 0, found.start() if (found := LOST_LETTER.search(text)) else 0)


def report_lost_letters(place: Place, diagnostics: Diagnostics) -> None:
    diagnostics.warning("bad-encoding", place, LOST_LETTERS)
