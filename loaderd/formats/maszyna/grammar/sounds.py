"""`node ... sound`: one file, a random set of files, or a block of keys and values."""

import re

from msgspec import Struct

from loaderd.formats.maszyna.core.statement import Statement
from loaderd.formats.maszyna.grammar.context import Context
from loaderd.formats.maszyna.grammar.nodes import Node
from loaderd.scene.records import Vector

FILE_KEYS = {"soundmain:": "file", "soundbegin:": "begin", "soundend:": "end"}
NUMBER_KEYS = {
    "range:": "range",
    "pitchvariation:": "pitch_variation",
    "startoffset:": "start_offset",
    "crossfade:": "crossfade",
    "amplitudefactor:": "amplitude_factor",
    "amplitudeoffset:": "amplitude_offset",
    "frequencyfactor:": "frequency_factor",
    "frequencyoffset:": "frequency_offset",
}
KEYS = (*FILE_KEYS, *NUMBER_KEYS, "soundset:", "offset:", "soundproofing:", "placement:")
NUMBERED_KEY = re.compile(r"(sound|pitch)([0-9]{1,9}):")


class Sample(Struct, gc=False):
    """`soundN:` and `pitchN:`, where N is the threshold."""

    threshold: int
    file: str | None = None
    pitch: float | None = None


class Sound(Node, kw_only=True):
    position: Vector
    range: float
    file: str | None = None
    begin: str | None = None
    end: str | None = None
    samples: tuple[Sample, ...] = ()
    pitch_variation: float | None = None
    start_offset: float | None = None
    crossfade: float | None = None
    amplitude_factor: float | None = None
    amplitude_offset: float | None = None
    frequency_factor: float | None = None
    frequency_offset: float | None = None
    offset: tuple[float, ...] | None = None
    soundproofing: tuple[float, ...] | None = None
    placement: str | None = None


def read_sound(statement: Statement, context: Context) -> None:
    name, range_max, range_min = statement.header()
    position = statement.placed_point()
    sound = Sound(name=name, range_max=range_max, range_min=range_min, position=position, range=range_max)
    statement.split_at_commas()
    if statement.accept("{"):
        _read_block(statement, context, sound)
    else:
        sound.file = context.assets.sound(statement.choice(), statement)
    context.define(statement, sound)


def _read_block(statement: Statement, context: Context, sound: Sound) -> None:
    samples: dict[int, Sample] = {}
    while (key := statement.word()) != "}":
        if key in FILE_KEYS:
            setattr(sound, FILE_KEYS[key], context.assets.sound(statement.choice(), statement))
        elif key in NUMBER_KEYS:
            setattr(sound, NUMBER_KEYS[key], statement.number())
        elif key == "soundset:":
            files = [*statement.choice().split("|"), "", ""][:3]
            sound.begin, sound.file, sound.end = (context.assets.sound(file, statement) for file in files)
        elif key == "offset:":
            sound.offset = _read_numbers(statement, 3)
        elif key == "soundproofing:":
            sound.soundproofing = _read_numbers(statement, 6)
        elif key == "placement:":
            sound.placement = statement.word()
        elif numbered := NUMBERED_KEY.fullmatch(key):
            sample = samples.setdefault(int(numbered[2]), Sample(int(numbered[2])))
            if numbered[1] == "sound":
                sample.file = context.assets.sound(statement.choice(), statement)
            else:
                sample.pitch = statement.number()
        else:
            context.unknown_option(statement, key, KEYS)
    sound.samples = tuple(samples[threshold] for threshold in sorted(samples))


def _read_numbers(statement: Statement, count: int) -> tuple[float, ...]:
    """The numbers may stand in brackets."""
    statement.accept("[")
    numbers = tuple([statement.number() for _ in range(count)])
    statement.accept("]")
    return numbers
