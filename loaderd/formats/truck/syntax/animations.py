"""The tails of `animators` and `add_animation` rows, which say what drives them."""

import re

from loaderd.formats.truck.syntax.words import (
    BadRow,
    Notes,
    Values,
    format_word,
    integer_in,
    pieces,
    read_float,
    skip_unknown,
)
from loaderd.scene.diagnostics import quoted

_SHARED_SOURCES = """
    airspeed vvi altimeter100k altimeter10k altimeter1k aoa flap airbrake roll pitch brakes accel clutch
    speedo tacho turbo parking shifterman1 shifterman2 sequential shifterlin torque difflock rudderboat
    throttleboat
"""
_PROP_SOURCES = """
    autoshifterlin heading steeringwheel aileron elevator rudderair permanent event dashboard signalstalk
    gearreverse gearneutral ignition
"""
SOURCES = frozenset((_SHARED_SOURCES + _PROP_SOURCES).split())
MODES = frozenset(f"{axis}-{motion}" for axis in "xyz" for motion in ("rotation", "offset"))
ENGINE_SOURCES = ("throttle", "rpm", "aerotorq", "aeropit", "aerostatus")

_ANIMATOR_FLAGS = frozenset(("vis", "inv", *_SHARED_SOURCES.split()))
_ANIMATOR_ENGINE = re.compile(f"({'|'.join(ENGINE_SOURCES)})([0-9])")
_NUMBERED_SOURCE = re.compile(f"({'|'.join(ENGINE_SOURCES)}|gear)(.*)")
_LIMITS = {"shortlimit": "short_limit", "longlimit": "long_limit"}


def is_source(word: str) -> bool:
    """Return whether the game knows one of an animation's `sources`."""
    return word in SOURCES or word.startswith("gear")


def _take_engine(values: Values, source: str, number: str, notes: Notes) -> None:
    """A row has room for one engine's number, so the last holds for all of its sources."""
    earlier = [name for name in ENGINE_SOURCES if name in values]
    if earlier and values[earlier[0]] != number:
        message = f"one row can follow only one aero engine, so the game takes {number} for all its sources"
        notes.append(("truck-unknown-option", message))
    values.update(dict.fromkeys([*earlier, source], number))


def _engine_words(values: Values) -> list[str]:
    return [source + values[source] for source in ENGINE_SOURCES if values[source] is not None]


def read_animator(values: Values, rest: list[str], notes: Notes) -> None:
    if not rest:
        raise BadRow("it has no flags")
    flags = []
    for item in filter(None, pieces(rest[0], "|")):
        limit = next((name for word, name in _LIMITS.items() if item.startswith(word)), None)
        if engine := _ANIMATOR_ENGINE.fullmatch(item):
            _take_engine(values, engine[1], engine[2], notes)
        elif limit and len(parts := pieces(item, ":")) > 1:
            values[limit] = read_float(parts[1], notes)
        elif item in _ANIMATOR_FLAGS:
            flags.append(item)
        else:
            skip_unknown(item, notes)
    values["flags"] = tuple(flags)


def write_animator(values: Values) -> list[str]:
    limits = [
        f"{key}: {format_word(values[name])}" for key, name in _LIMITS.items() if values[name] is not None
    ]
    return [" | ".join([*values["flags"], *_engine_words(values), *limits]) or "|"]


def read_animation(values: Values, rest: list[str], notes: Notes) -> None:
    """Unknown sources and modes stay in the row, for `check` to report."""
    if not rest:
        raise BadRow("it has no source, mode or event")
    for item in rest:
        match pieces(item, ":"):
            case ["source", text]:
                _read_sources(values, text, notes)
            case ["mode", text]:
                values["modes"] = (*values.get("modes", ()), *filter(None, pieces(text, "|")))
            case ["event" | "link" as key, text]:
                values[key] = text
            case ["autoanimate" | "noflip" | "bounce" | "eventlock" as flag]:
                values["flags"] = (*values.get("flags", ()), flag)
            case _ if item.strip():
                skip_unknown(item.strip(), notes)


def _read_sources(values: Values, text: str, notes: Notes) -> None:
    sources = list(values.get("sources", ()))
    for place, word in enumerate(pieces(text, "|")):
        if word in SOURCES or not (numbered := _NUMBERED_SOURCE.fullmatch(word)):
            sources.append(word)
        elif place:
            message = f"the game reads {quoted(word)} only as the first word after 'source:'"
            notes.append(("truck-unknown-option", message))
        elif numbered[1] == "gear":
            sources.append(word)
        else:
            _take_engine(values, numbered[1], str(integer_in(numbered[2]) or 0), notes)
    values["sources"] = tuple(filter(None, sources))


def write_animation(values: Values) -> list[str]:
    lists: list[list[str]] = []
    for word in (*_engine_words(values), *values["sources"]):
        if not lists or (word not in SOURCES and _NUMBERED_SOURCE.fullmatch(word)):
            lists.append([])
        lists[-1].append(word)
    items = [
        *(("source", " | ".join(words)) for words in lists),
        ("mode", " | ".join(values["modes"])),
        ("event", values["event"]),
        ("link", values["link"]),
    ]
    return [*(f"{key}: {text}" for key, text in items if text), *values["flags"]] or ["source: |"]
