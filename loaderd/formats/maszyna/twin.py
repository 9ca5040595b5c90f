"""Which MaSzyna files get a twin, and how their words become UTF-8."""

from functools import partial

from msgspec import Struct

from loaderd.formats.maszyna.core.compiler import compile_text
from loaderd.formats.maszyna.core.summary import only_visuals
from loaderd.formats.maszyna.core.twin import Twin
from loaderd.formats.maszyna.grammar.statements import LIST_OPTIONS, SYNTAX_HASH
from loaderd.scene.errors import LoadError
from loaderd.scene.records import pack
from loaderd.twins.codec import Codec, Summary

UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class OnlyVisuals(Struct, array_like=True):
    """The notes in the summary of a file that, by itself, has nothing for the first pass."""

    size: int
    parameters: int  # the highest that it uses
    includes: list[tuple[str, int, int]]  # each path, how often it is included, and its fewest parameters
    # A bit for each parameter that its transforms take. If those are numbers, no transform can be at fault.
    numbers: int | None


def compile_scenery(data: bytes) -> bytes:
    if data.startswith(UTF_16_MARKS):
        raise LoadError("unsupported", "it is UTF-16, which the game cannot read; save it as UTF-8")
    if (nul := data.find(0)) >= 0:
        line = data.count(b"\n", 0, nul) + 1
        message = f"it has a NUL byte at line {line}, so it is UTF-16 or no text file; save it as UTF-8"
        raise LoadError("unsupported", message, line)
    return compile_text(data, partial(_as_utf_8, data), LIST_OPTIONS)


def _as_utf_8(data: bytes, words: bytes) -> tuple[bytes, int]:
    if words.isascii():  # Most files have other letters only in comments, and this import is slow.
        return words, 0
    from loaderd.formats.maszyna.text import decode, has_lost_letters, line_of_lost_letters

    text = decode(words, within=data)
    return text.encode(), line_of_lost_letters(data) if has_lost_letters(text) else 0


def summarise(payload: bytes) -> Summary:
    twin = Twin(memoryview(payload), is_trusted=True)
    found = only_visuals(twin)
    return Summary("\n".join(twin.includes()), pack(OnlyVisuals(twin.size, *found)) if found else b"")


CODEC = Codec(b"EU07", 4, compile_scenery, Twin, ("$",), summarise, SYNTAX_HASH, stays_open=False)


def codec_for(path: str) -> Codec[Twin] | None:
    """Vehicles have `.inc` files too, in another grammar."""
    path = path.lower()
    return None if path.rfind("/dynamic/") > path.rfind("/scenery/") else CODEC
