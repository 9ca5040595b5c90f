"""Which MaSzyna files get a twin, and how their words become UTF-8."""

from functools import partial
from pathlib import Path

from loaderd.formats.maszyna.core.compiler import compile_text
from loaderd.formats.maszyna.core.twin import Twin
from loaderd.scene.errors import LoadError
from loaderd.twins.codec import Codec

UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def compile_scenery(data: bytes) -> bytes:
    if data.startswith(UTF_16_MARKS):
        raise LoadError("unsupported", "it is UTF-16, which the game cannot read; save it as UTF-8")
    if (nul := data.find(0)) >= 0:
        line = data.count(b"\n", 0, nul) + 1
        message = f"it has a NUL byte at line {line}, so it is UTF-16 or no text file; save it as UTF-8"
        raise LoadError("unsupported", message, line)
    return compile_text(data, partial(_as_utf_8, data))


def _as_utf_8(data: bytes, words: bytes) -> tuple[bytes, int]:
    if words.isascii():  # Most files have other letters only in comments, and this import is slow.
        return words, 0
    from loaderd.formats.maszyna.text import decode, has_lost_letters, line_of_lost_letters

    text = decode(words, within=data)
    return text.encode(), line_of_lost_letters(data) if has_lost_letters(text) else 0


CODEC = Codec(b"EU07", 2, compile_scenery, Twin, scratch_prefixes=("$",))


def codec_for(path: Path) -> Codec[Twin] | None:
    """Vehicles have `.inc` files too, in another grammar."""
    for folder in reversed(path.parts[:-1]):
        if folder.lower() in ("scenery", "dynamic"):
            return CODEC if folder.lower() == "scenery" else None
    return CODEC
