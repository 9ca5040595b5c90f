"""Learns which word gives which field, where the grammar table has a function and no rule.

The function runs on a stand-in for the statement, and again with one word changed. The field that changes
with it is that word's. So no field's position is written down a second time.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgspec import to_builtins

from loaderd.formats.maszyna.core.statement import Dropped, number_of
from loaderd.formats.maszyna.language.glossary import FILE

PROBES = ("1307", "1", "13:07")  # a good name and number, a case of most choices, and a time of day
MAX_PADDING = 32
MAX_PROBED_WORDS = 200

FieldPath = tuple[str | int, ...]


class Probed(NamedTuple):
    path: FieldPath = ()
    kind: str = ""  # if the field is a reference or a file
    keywords: tuple[str, ...] = ()  # those that the function looked for in this word's place


class _Anything:
    """Stands for whatever a function reports to."""

    def __getattr__(self, name: str) -> "_Anything":
        return self

    def __call__(self, *arguments: object, **keywords: object) -> None:
        return None


class _Assets:
    def __getattr__(self, method: str) -> Callable[..., str]:
        return lambda written, *rest, **keywords: f"{FILE}{method}:{written}"


class _Run(_Anything):
    """Stands for the `Statement` and for the `Context`. Missing words are made up, as if yet to be typed."""

    closed, type, keyword, assets = True, "", "", _Assets()

    def __init__(self, words: list[str], in_trainset: bool) -> None:
        self.in_trainset = in_trainset
        self.at = 0
        self.looked_for: dict[int, list[str]] = {}
        self.record: object = None
        self._words = words

    @property
    def left(self) -> int:
        return max(len(self._words) - self.at, 0)

    def peek(self) -> str:
        return self._words[self.at] if self.left else ""

    def accept(self, word: str) -> bool:
        self.looked_for.setdefault(self.at, []).append(word)
        is_there = self.peek() == word
        self.at += is_there
        return is_there

    def word(self) -> str:
        if self.at > len(self._words) + MAX_PADDING:
            raise Dropped
        word = self.peek() or "0"
        self.at += 1
        return word

    def name(self) -> str | None:
        return None if (word := self.word()) == "none" else word

    def number(self) -> float:
        return max(-1e9, min(number_of(self.word()), 1e9))

    def integer(self) -> int:
        return int(self.number())

    def vector(self) -> tuple[float, float, float]:
        return self.number(), self.number(), self.number()

    def header(self) -> tuple[None, float, float]:
        return None, 0.0, 0.0

    def drop_unfinished(self) -> None:
        raise Dropped

    def define(self, statement: object, record: object, *rest: object) -> None:
        self.record = record

    def choice(self) -> str:
        """A random set gives the probe, if that is in it."""
        if not self.accept("["):
            return self.word()
        members = []
        while self.left and not self.accept("]"):
            members.append(self.word())
        return PROBES[0] if PROBES[0] in members else "".join(members)

    lowered = text = word
    placed_point = vector


def probe(function: Callable[[Any, Any], object], words: list[str], in_trainset: bool) -> list[Probed]:
    """Return what is known of each word that a function takes from the start of some."""
    words = words[:MAX_PROBED_WORDS]
    run, before = _fields(function, words, in_trainset)
    found = []
    for at in range(min(run.at, len(words))):
        keywords = tuple(run.looked_for.get(at, ()))
        changes = (
            _change(before, _fields(function, [*words[:at], probe, *words[at + 1 :]], in_trainset)[1], probe)
            for probe in PROBES
            if words[at] not in keywords
        )
        found.append(Probed(*next(filter(None, changes), ((), "")), keywords))
    return found


def _fields(
    function: Callable[[Any, Any], object], words: list[str], in_trainset: bool
) -> tuple[_Run, dict[FieldPath, object]]:
    run = _Run(words, in_trainset)
    try:
        value = function(run, run)
    except Dropped:
        return run, {}
    return run, dict(_leaves(to_builtins(value if run.record is None else run.record), ()))


def _leaves(value: object, path: FieldPath) -> Iterator[tuple[FieldPath, object]]:
    if isinstance(value, dict | list | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*path, key))
    else:
        yield path, value


def _change(
    before: dict[FieldPath, object], after: dict[FieldPath, object], probe: str
) -> tuple[FieldPath, str] | None:
    """The field that holds the probe wins, and then one that had a value."""
    changed = [path for path in before | after if before.get(path) != after.get(path)] if after else []
    for path in changed:
        value = after.get(path)
        if value in (probe, number_of(probe)) and not isinstance(value, bool):
            return path, ""
        if isinstance(value, str) and value.endswith(f":{probe}"):
            return path, value.removesuffix(f":{probe}")
    if not changed:
        return None
    path = max(changed, key=lambda path: bool(before.get(path)))
    return path[:-1] if isinstance(path[-1] if path else "", int) and len(changed) > 1 else path, ""
