"""Changes that keep an input's shape, and so reach deeper than libFuzzer's changes of bytes."""

import math
import re

import msgspec

from fuzz.bundles import PAYLOAD, bundle, unbundle
from loaderd.protocol import SIZES

ODD_WORDS = (
    *b"0 -0 1 -1 2 3 0.5 255 256 65536 2147483648 4294967295 18446744073709551616 1e9 -1e9 1e38".split(),
    *b"1e308 -1e308 1e999 1e-9 1e-320 nan inf 0x10 1_0 1-9".split(),
    *b'. - "" " ( ) [ ] { } ; , /* // (p1) (p0) ..'.split(),
    *(word.encode() for word in ("żółć", "İ", "²", "٣", "\x85", "\u2028", "\ufeff")),
    *(b"", b"\r", b"\n", b"\0", b"\xb3", b"9" * 400),
)
ODD_VALUES = (
    *(None, True, 0, 1, -1, 2, 7, 2**31, 2**63, 2**64 - 1, -(2**63)),
    *(0.0, -1.0, 1e-320, 1e18, 1e308, math.inf, math.nan, "", "\0", "\n", "../a", b"a", (), {}),
)
WORD = re.compile(rb"[^\s,;]+")


def mutated(data, random, words, mutate_bytes):
    if files := unbundle(data):
        names = [name for name in files if name.endswith(PAYLOAD)] or list(files)
        name = random.choices(names, [len(files[name]) + 1 for name in names])[0]
        return bundle({**files, name: mutated(files[name], random, words, mutate_bytes)})
    if random.random() < 0.3:
        return mutate_bytes(data)
    for start in (0, SIZES.size):
        try:
            value = msgspec.msgpack.decode(data[start:])
        except (ValueError, TypeError, OverflowError, RecursionError, msgspec.DecodeError):
            continue
        packed = msgspec.msgpack.encode(_with_odd_value(value, random))
        return SIZES.pack(len(packed), 0) + packed if start else packed
    if data.count(0) > 4:
        return mutate_bytes(data)
    return _with_other_line(data, random) if random.random() < 0.25 else _with_other_word(data, random, words)


def _with_odd_value(value, random):
    if not (value and isinstance(value, list | dict)) or random.random() < 0.03:
        return random.choice(ODD_VALUES)
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if random.random() < 0.05:
        del value[key]
    elif random.random() < 0.05:
        value[key] = random.choice(list(value.values()) if isinstance(value, dict) else value)
    else:
        value[key] = _with_odd_value(value[key], random)
    return value


def _with_other_line(data, random):
    lines = data.split(b"\n")
    at = random.randrange(len(lines))
    lines[at : at + random.randrange(3)] = random.choices(lines, k=random.randrange(3))
    return b"\n".join(lines)


def _with_other_word(data, random, words):
    if not (found := list(WORD.finditer(data))):
        return random.choice(ODD_WORDS)
    old = random.choice(found)
    new = random.choice(random.choice([ODD_WORDS, words or ODD_WORDS, [random.choice(found)[0]]]))
    if random.random() < 0.2:
        new = old[0] + b" " + new
    return data[: old.start()] + new + data[old.end() :]
