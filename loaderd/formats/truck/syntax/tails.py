"""A reader and a writer for each tail: the last part of a row, whose fields have no fixed place.

A reader gets the words after the placed fields and adds to `values`. It raises `BadRow` where
the game drops the row.
"""

import re
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import NamedTuple

from loaderd.formats.truck import rows
from loaderd.formats.truck.syntax import animations
from loaderd.formats.truck.syntax.schema import schema_of
from loaderd.formats.truck.syntax.words import (
    BadRow,
    Notes,
    Values,
    format_word,
    pieces,
    read_float,
    read_int,
    skip_unknown,
)
from loaderd.scene.diagnostics import quoted


class Tail(NamedTuple):
    read: Callable[[Values, list[str], Notes], None]
    write: Callable[[Values], list[str]]


def _spell(values: Iterable[object]) -> list[str]:
    return [format_word(value) for value in values]


def _changed(kind: type[rows.Row], values: Values, name: str) -> bool:
    return any(field.name == name and values[name] != field.default for field in schema_of(kind).fields)


def _read_gears(values: Values, rest: list[str], notes: Notes) -> None:
    values["forward_ratios"] = tuple(
        takewhile(lambda ratio: ratio >= 0, (read_float(w, notes) for w in rest))
    )
    if not values["forward_ratios"]:
        raise BadRow("it has no forward gear")


def _read_torque(values: Values, rest: list[str], notes: Notes) -> None:
    if len(rest) == 1:
        values["model"] = rest[0].strip()
    elif len(rest) == 2:
        values["rpm"], values["fraction"] = (read_float(word, notes) for word in rest)
    else:
        raise BadRow("it must be a curve's name, or a speed and a fraction")


def _write_torque(values: Values) -> list[str]:
    return [values["model"]] if values["model"] else _spell((values["rpm"], values["fraction"]))


_HOOK_NUMBERS = {
    "range": ("hookrange",),
    "speed": ("speedcoef",),
    "max_force": ("maxforce",),
    "timer": ("timer",),
    "hook_group": ("hookgroup", "hgroup"),
    "lock_group": ("lockgroup", "lgroup"),
    "short_limit": ("shortlimit", "short_limit"),
}
_HOOK_FLAGS = {
    **{
        name: tuple(name.replace("_", joint) for joint in ("", "-", "_"))
        for name in ("self_lock", "auto_lock", "no_disable", "no_rope")
    },
    "visible": ("visible", "vis"),
}
_HOOK_WORDS = {word: name for name, words in (_HOOK_NUMBERS | _HOOK_FLAGS).items() for word in words}


def _read_hook(values: Values, rest: list[str], notes: Notes) -> None:
    words = iter(rest)
    for word in words:
        name = _HOOK_WORDS.get(word, "")
        if name in _HOOK_FLAGS:
            values[name] = True
        elif name and (number := next(words, None)):
            values[name] = (read_int if name.endswith("group") else read_float)(number, notes)
        else:
            skip_unknown(word, notes)


def _write_hook(values: Values) -> list[str]:
    changed = [name for name in _HOOK_NUMBERS if _changed(rows.Hook, values, name)]
    numbers = [word for name in changed for word in (_HOOK_NUMBERS[name][0], format_word(values[name]))]
    return numbers + [words[0] for name, words in _HOOK_FLAGS.items() if values[name]]


_SLIDE_NUMBERS = {
    "S": "spring",
    "B": "break_force",
    "T": "tolerance",
    "R": "attach_rate",
    "G": "rail_group",
    "D": "max_distance",
}


def _read_slide(values: Values, rest: list[str], notes: Notes) -> None:
    if not rest:
        raise BadRow("it needs a rail or a rail group")
    rail: list[str] = []
    in_rail = True
    for word in rest:
        prefix = word[0].upper()
        if name := _SLIDE_NUMBERS.get(prefix):
            values[name] = (read_int if prefix == "G" else read_float)(word[1:], notes)
        elif prefix == "C" and word[1:2] in ("a", "f", "s", "n"):
            values["constraints"] = values.get("constraints", "") + word[1]
        elif prefix != "C" and in_rail:
            rail.append(word)
            continue
        else:
            skip_unknown(word, notes)
        in_rail = False
    values["rail"] = tuple(rail)


def _write_slide(values: Values) -> list[str]:
    numbers = [
        key + format_word(values[name]) for key, name in _SLIDE_NUMBERS.items() if values[name] is not None
    ]
    return [*values["rail"], *numbers, *(f"C{letter}" for letter in values["constraints"])]


_AXLE_ITEM = re.compile(
    r"[ \t]*(?:w(?P<wheel>[12])\((?P<a>[\w-]+)[ \t]+(?P<b>[\w-]+)\)[ \t]*)?"
    r"(?:d\((?P<differentials>[olsv]*)\)[ \t]*)?(?:(?:;|//).*)?",
    re.ASCII,
)


def _axle_item(item: str) -> re.Match[str]:
    """An item may also be blank, or a comment."""
    if not (match := _AXLE_ITEM.fullmatch(item)):
        raise BadRow(f"{quoted(item.strip())} is not like w1(1 2), w2(3 4) or d(ol)")
    return match


def _read_axle(values: Values, rest: list[str], notes: Notes) -> None:
    for item in map(_axle_item, rest):
        if item["wheel"]:
            values[f"wheel{item['wheel']}"] = item["a"], item["b"]
            if item["differentials"]:
                message = f"the game ignores d({item['differentials']}), as no comma stands before it"
                notes.append(("truck-unknown-option", message))
        elif item["differentials"]:
            values["differentials"] = values.get("differentials", "") + item["differentials"]


def _write_axle(values: Values) -> list[str]:
    wheels = [f"w{n}({' '.join(values[f'wheel{n}'])})" for n in (1, 2) if values[f"wheel{n}"]]
    return wheels + _write_differentials(values)


def _read_differentials(values: Values, rest: list[str], notes: Notes) -> None:
    values["differentials"] = _axle_item(rest[0])["differentials"] or "l"


def _write_differentials(values: Values) -> list[str]:
    return [f"d({values['differentials']})"]


_MODES = {
    "on": ("on", True),
    "off": ("on", False),
    "nodash": ("no_dash", True),
    "notoggle": ("no_toggle", True),
}


def _read_modes(values: Values, item: str, notes: Notes) -> None:
    parts = pieces(item.lower(), ":")
    if len(parts) != 2 or parts[0] != "mode":
        values.update(on=True, no_dash=False, no_toggle=False)
        what = quoted(item.strip()) if item.strip() else "the blank after a comma"
        message = f"{what} is not like 'mode: off', so the game drops the modes before it and takes 'on'"
        notes.append(("truck-unknown-option", message))
        return
    for word in filter(None, pieces(parts[1], "&")):
        if setting := next((setting for mode, setting in _MODES.items() if word.startswith(mode)), None):
            values.update([setting])
        else:
            skip_unknown(word, notes)


def _assist(numbers: tuple[str, ...], items_after: int) -> Tail:
    """Anti-lock brakes and traction control. A number counts if `items_after` more items follow it."""

    def read(values: Values, rest: list[str], notes: Notes) -> None:
        for name, word in zip(numbers, rest[: len(rest) - items_after], strict=False):
            values[name] = read_float(word, notes)
        for item in rest[len(numbers) :]:
            _read_modes(values, item, notes)
        if any(":" in word for word in rest[: len(numbers)]):
            message = f"'mode:' must come after {' and '.join(numbers)}; here the game ignores it"
            notes.append(("truck-unknown-option", message))

    def write(values: Values) -> list[str]:
        modes = [mode for mode, (name, value) in _MODES.items() if values[name] == value]
        return [*_spell(values[name] for name in numbers), f"mode: {' & '.join(modes)}"]

    return Tail(read, write)


def _read_fuselage(values: Values, rest: list[str], notes: Notes) -> None:
    if not rest:
        raise BadRow("it needs a width or 'autocalc'")
    if rest[0] == "autocalc":
        rest = rest[1:]
        values["area_factor"] = read_float(rest[0], notes) if rest else 1.0
    else:
        values["width"] = read_float(rest[0], notes)
    if rest[1:]:
        values["airfoil"] = rest[1]


def _write_fuselage(values: Values) -> list[str]:
    size = ["autocalc", values["area_factor"]] if values["width"] is None else [values["width"]]
    return _spell([*size, values["airfoil"]])


def _read_prop(values: Values, rest: list[str], notes: Notes) -> None:
    if not rest or "leftmirror" in values["mesh"] or "rightmirror" in values["mesh"]:
        return
    if "dashboard" in values["mesh"]:
        values["wheel_mesh"] = rest[0]
        if len(rest) >= 4:
            values["wheel_offset"] = tuple(read_float(word, notes) for word in rest[1:4])
        if len(rest) >= 5:
            values["wheel_angle"] = read_float(rest[4], notes)
    elif values["mesh"].startswith("beacon") and len(rest) >= 4:
        values["beacon_material"] = rest[0]
        values["beacon_colour"] = tuple(read_float(word, notes) for word in rest[1:4])


def _write_prop(values: Values) -> list[str]:
    if _changed(rows.Prop, values, "beacon_material") or _changed(rows.Prop, values, "beacon_colour"):
        return _spell([values["beacon_material"], *values["beacon_colour"]])
    if values["wheel_offset"]:
        return _spell([values["wheel_mesh"], *values["wheel_offset"], values["wheel_angle"]])
    return [values["wheel_mesh"]] if _changed(rows.Prop, values, "wheel_mesh") else []


def _textures(values: Values) -> tuple[str, ...]:
    return ("damaged", "specular") if values["type"].startswith("flexmesh") else ("specular",)


def _read_textures(values: Values, rest: list[str], notes: Notes) -> None:
    if not re.fullmatch("(flex)?mesh_(standard|transparent)", values["type"]):
        raise BadRow(f"{quoted(values['type'])} is no type of managed material")
    values.update({k: v for k, v in zip(_textures(values), rest, strict=False) if not v.startswith("-")})


def _write_textures(values: Values) -> list[str]:
    words = [values[name] or "-" for name in _textures(values)]
    return words if set(words) != {"-"} else []


def _ranges(items: list[str], notes: Notes) -> tuple[tuple[int, int], ...]:
    ends = (item.split("-", 1) for item in items)
    return tuple((read_int(pair[0], notes), read_int(pair[-1], notes)) for pair in ends)


def _range_words(ranges: Iterable[tuple[int, int]]) -> list[str]:
    return [str(first) if first == last else f"{first}-{last}" for first, last in ranges]


def _read_forset(values: Values, rest: list[str], notes: Notes) -> None:
    values["nodes"] = _ranges([item for item in rest if item.strip()], notes)
    if not rest or not all(item.strip() for item in rest):
        values["nodes"] += ((0, 0),)
        notes.append(("truck-unknown-node", "an empty item, as after a final comma, adds node 0 to the set"))


_VERTICES = re.compile(r"([0-9]+)(?:\s*-\s*([0-9]+))?")


def _read_forvert(values: Values, rest: list[str], notes: Notes) -> None:
    if not rest or not rest[-1].startswith("verts:"):
        raise BadRow("'verts:' must follow its three nodes")
    ranges = _VERTICES.findall(rest[-1])
    values["vertices"] = tuple((read_int(a, notes), read_int(b or a, notes)) for a, b in ranges)


def _write_forvert(values: Values) -> list[str]:
    return [f"verts: {', '.join(_range_words(values['vertices']))}".rstrip()]


def _whole_line(name: str) -> Tail:
    def read(values: Values, rest: list[str], notes: Notes) -> None:
        if not rest:
            raise BadRow("it is blank")
        values[name] = rest[0]

    return Tail(read, lambda values: [values[name]])


TAILS: dict[type[rows.Row], Tail] = {
    rows.Engine: Tail(_read_gears, lambda values: _spell([*values["forward_ratios"], -1])),
    rows.TorqueCurve: Tail(_read_torque, _write_torque),
    rows.Hook: Tail(_read_hook, _write_hook),
    rows.SlideNode: Tail(_read_slide, _write_slide),
    rows.Animator: Tail(animations.read_animator, animations.write_animator),
    rows.Animation: Tail(animations.read_animation, animations.write_animation),
    rows.Axle: Tail(_read_axle, _write_axle),
    rows.InterAxle: Tail(_read_differentials, _write_differentials),
    rows.AntiLockBrakes: _assist(("pulse",), items_after=1),
    rows.TractionControl: _assist(("fade", "pulse"), items_after=0),
    rows.FuseDrag: Tail(_read_fuselage, _write_fuselage),
    rows.Prop: Tail(_read_prop, _write_prop),
    rows.ManagedMaterial: Tail(_read_textures, _write_textures),
    rows.Forset: Tail(_read_forset, lambda values: _range_words(values["nodes"]) or ["1-0"]),
    rows.Forvert: Tail(_read_forvert, _write_forvert),
    rows.Description: _whole_line("text"),
    rows.Help: _whole_line("material"),
}
