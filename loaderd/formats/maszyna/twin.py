"""Which MaSzyna files get a twin, and what is in it: the core's payload, and then one line number."""

from pathlib import Path

from loaderd.formats.maszyna.core.compiler import compile_text
from loaderd.formats.maszyna.core.twin import Twin
from loaderd.formats.maszyna.text import decode, has_lost_letters, line_of_lost_letters
from loaderd.scene.errors import LoadError
from loaderd.twins.codec import Codec

UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
LINE_SIZE = 4


class SceneryTwin(Twin):
    __slots__ = ("lost_letters_line",)

    lost_letters_line: int  # the first where decoding damages a word, or 0


def compile_scenery(data: bytes) -> bytes:
    if data.startswith(UTF_16_MARKS):
        raise LoadError("unsupported", "it is UTF-16, which the game cannot read; save it as UTF-8")
    if (nul := data.find(0)) >= 0:
        line = data.count(b"\n", 0, nul) + 1
        message = f"it has a NUL byte at line {line}, so it is UTF-16 or no text file; save it as UTF-8"
        raise LoadError("unsupported", message, line)
    lost_letters_line = 0

    def as_utf_8(words: bytes) -> bytes:
        nonlocal lost_letters_line
        text = decode(words, within=data)
        if has_lost_letters(text):
            lost_letters_line = line_of_lost_letters(data)
        return text.encode()

    payload = compile_text(data, as_utf_8)
    return payload + lost_letters_line.to_bytes(LINE_SIZE, "little")


def open_scenery(payload: memoryview) -> SceneryTwin:
    twin = SceneryTwin(payload[:-LINE_SIZE])
    twin.lost_letters_line = int.from_bytes(payload[-LINE_SIZE:], "little")
    return twin


CODEC = Codec(b"EU07", 2, compile_scenery, open_scenery, scratch_prefixes=("$",))


def codec_for(path: Path) -> Codec[SceneryTwin] | None:
    """Vehicles have `.inc` files too, in another grammar."""
    for folder in reversed(path.parts[:-1]):
        if folder.lower() in ("scenery", "dynamic"):
            return CODEC if folder.lower() == "scenery" else None
    return CODEC
