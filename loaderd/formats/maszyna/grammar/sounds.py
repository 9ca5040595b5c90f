"""`node ... sound`: one file, a random set of files, or a block of keys and values."""

import re

from msgspec import Struct

from loaderd.formats.maszyna.core.statement import Statement, number_of
from loaderd.formats.maszyna.grammar.context import Context, clamped
from loaderd.formats.maszyna.grammar.nodes import Node
from loaderd.scene.diagnostics import quoted
from loaderd.scene.records import MAX_COORDINATE, Vector

FILE_KEYS = {"soundmain:": "file", "soundbegin:": "begin", "soundend:": "end"}
NUMBER_KEYS = {
    "range:": "range",
    "amplitudefactor:": "amplitude_factor",
    "amplitudeoffset:": "amplitude_offset",
    "frequencyfactor:": "frequency_factor",
    "frequencyoffset:": "frequency_offset",
}
FRACTION_KEYS = {"pitchvariation:": "pitch_variation", "startoffset:": "start_offset"}
KEYS = (
    *FILE_KEYS,
    *NUMBER_KEYS,
    *FRACTION_KEYS,
    "soundset:",
    "crossfade:",
    "offset:",
    "soundproofing:",
    "placement:",
)
NUMBERED_KEY = re.compile(r"(sound|pitch)[^-0-9]*(-?[0-9]{1,9})")  # The game looks no further.
PLACEMENTS = ("internal", "engine", "external", "custom", "general")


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
    samples: dict[int, list[Sample]] = {}  # by threshold
    while (key := statement.word()) != "}":
        if key in FILE_KEYS:
            setattr(sound, FILE_KEYS[key], context.assets.sound(statement.choice(), statement))
        elif key in NUMBER_KEYS:
            setattr(sound, NUMBER_KEYS[key], statement.number())
        elif key in FRACTION_KEYS:
            setattr(sound, FRACTION_KEYS[key], clamped(statement.number(), 0, 1))
        elif key == "crossfade:":
            sound.crossfade = clamped(statement.integer(), 0, 100)
        elif key == "soundset:":
            files = [*filter(None, statement.choice().split("|")), "", "", ""][:3]
            sound.begin, sound.file, sound.end = (context.assets.sound(file, statement) for file in files)
        elif key == "offset:":
            x, y, z = sound.offset = _read_numbers(statement, 3)
            sound.position = x, y, z  # The game keeps both in one place.
        elif key == "soundproofing:":
            sound.soundproofing = _read_numbers(statement, 6)
        elif key == "placement:":
            sound.placement = _read_placement(statement, context) or sound.placement
        elif numbered := NUMBERED_KEY.match(key):
            threshold = int(numbered[2])
            _read_sample(statement, context, numbered[1], threshold, samples.setdefault(threshold, []))
        else:
            context.unknown_option(statement, key, KEYS)
    sound.samples = tuple(sample for threshold in sorted(samples) for sample in samples[threshold])
    if sound.begin == sound.file:
        sound.begin = None
    if sound.end == sound.file:
        sound.end = None


def _read_placement(statement: Statement, context: Context) -> str | None:
    word = statement.word()
    if word in PLACEMENTS:
        return word
    context.unknown_value(
        statement, f"{quoted(word)} is no placement, and the game ignores it", word, PLACEMENTS
    )
    return None


def _read_sample(
    statement: Statement, context: Context, key: str, threshold: int, earlier: list[Sample]
) -> None:
    if key == "sound":
        earlier.append(Sample(threshold, context.assets.sound(statement.choice(), statement)))
        return
    pitch = statement.number()
    if earlier:
        earlier[0].pitch = pitch if pitch > 0 else 1.0
    else:
        context.unknown_value(
            statement, f"the game ignores a pitch{threshold} that follows no sound{threshold}"
        )


def _read_numbers(statement: Statement, count: int) -> tuple[float, ...]:
    """The numbers may stand in brackets, which need no space beside them."""
    statement.accept("[")
    numbers = tuple([_read_bracketed(statement) for _ in range(count)])
    statement.accept("]")
    return numbers


def _read_bracketed(statement: Statement) -> float:
    if statement.peek().strip("[]") == statement.peek():
        return statement.number()
    return clamped(number_of(statement.word().strip("[]")), -MAX_COORDINATE, MAX_COORDINATE)
