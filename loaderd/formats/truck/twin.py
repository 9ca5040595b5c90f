"""A truckfile's twin: its lines, decoded as the game decodes them, each with its keyword."""

import msgspec

from loaderd.formats.truck.keywords import keyword_of
from loaderd.formats.truck.source import ScannedLines, are_lines, as_the_game_reads, scan
from loaderd.twins.codec import Codec


class TruckTwin(msgspec.Struct, frozen=True):
    source: ScannedLines
    undecodable: list[int]  # the numbers of the lines that were not UTF-8


def twin_of(data: bytes) -> TruckTwin:
    source = scan(data)
    lines = [line if line.isascii() else as_the_game_reads(line) for line in source.lines]
    undecodable = [index + 1 for index, line in enumerate(lines) if line != source.lines[index]]
    return TruckTwin(ScannedLines(lines, source.keywords, source.encoding), undecodable)


def _compile(data: bytes) -> bytes:
    return msgspec.msgpack.encode(twin_of(data))


def _open(payload: memoryview) -> TruckTwin:
    try:
        twin = msgspec.msgpack.decode(payload, type=TruckTwin)
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from None
    source = twin.source
    if not are_lines(source.lines) or source.keywords != list(map(keyword_of, source.lines)):
        raise ValueError("the keywords do not fit the lines")
    if not all(0 < number <= len(source.lines) for number in twin.undecodable):
        raise ValueError("a line number lies outside the file")
    return twin


CODEC = Codec(b"TRUK", 1, _compile, _open)


def codec_for(path: str) -> Codec[TruckTwin]:
    return CODEC
