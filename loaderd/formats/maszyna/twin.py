"""Which MaSzyna files get a twin, and how their text is decoded."""

from functools import partial
from pathlib import Path

from loaderd.formats.maszyna.core.compiler import compile_text
from loaderd.formats.maszyna.core.twin import Twin
from loaderd.scene.errors import LoadError
from loaderd.twins.codec import Codec

UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def compile_scenery(data: bytes) -> bytes:
    if data.startswith(UTF_16_MARKS) or data[:8].count(0) == 4:
        raise LoadError("unsupported", "it is UTF-16, which the game cannot read; save it as UTF-8")
    if (nul := data.find(0)) >= 0:
        line = data.count(b"\n", 0, nul) + 1
        raise LoadError("unsupported", f"it has a NUL byte at line {line}, so it is no text file", line)
    return compile_text(data, partial(_as_utf_8, data))


def decode(data: bytes, *, within: bytes) -> str:
    """Return a piece of a file as text. If the file is in neither encoding, what is not UTF-8 is U+FFFD."""
    if data.isascii():  # Most files have other letters only in comments, and the import below is slow.
        return data.decode()
    from bs4.dammit import UnicodeDammit

    # Any bytes are Latin-1, which keeps the library from guessing at a third encoding.
    found = UnicodeDammit(within, known_definite_encodings=["utf-8", "cp1250", "latin-1"]).original_encoding
    return data.decode("cp1250" if found == "cp1250" else "utf-8", "replace")


def _as_utf_8(data: bytes, words: bytes) -> bytes:
    return decode(words, within=data).encode()


CODEC = Codec(b"EU07", 1, compile_scenery, Twin, scratch_prefixes=("$",))


def codec_for(path: Path) -> Codec[Twin] | None:
    """Vehicles have `.inc` files too, in another grammar."""
    for folder in reversed(path.parts[:-1]):
        if folder.lower() in ("scenery", "dynamic"):
            return CODEC if folder.lower() == "scenery" else None
    return CODEC
