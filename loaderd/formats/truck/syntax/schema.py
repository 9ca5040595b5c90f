"""The fields of a row class, derived from its annotations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from msgspec import structs

from loaderd.formats.truck.rows.base import Count, Fallback, Letters, OneOf, Refers, Row
from loaderd.formats.truck.syntax import words
from loaderd.formats.truck.syntax.words import Notes, Values

WordReader = Callable[[str, Notes], Any]

_READERS: dict[type, WordReader] = {float: words.read_float, int: words.read_int, bool: words.read_bool}
_BOOKKEEPING = {*Row.__struct_fields__, "misnumbered"}


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    read: WordReader
    required: bool
    default: Any
    count: Count | None
    refers: Refers | None
    letters: Letters | None
    fallback: Fallback | None

    def words(self, value: Any) -> list[str]:
        if self.count:
            return [words.format_word(item) for item in value]
        if self.letters:
            return [value or self.letters.neutral[:1]]
        if value is None:
            return [(self.refers and self.refers.absent) or ""]
        return [words.format_word(value)]


@dataclass(frozen=True, slots=True)
class Schema:
    fields: tuple[Field, ...]
    placed: tuple[Field, ...]  # those with a fixed place in the line, in that order
    references: tuple[tuple[str, Refers, bool], ...]  # the name, and last whether it holds several
    fallbacks: tuple[tuple[str, Fallback], ...]
    least_words: int
    least_fields: int

    def read(self, tokens: list[str], notes: Notes) -> tuple[Values, int]:
        """Return the values of the placed fields that are given, and how many words they took."""
        values = {}
        at, end = 0, len(tokens)
        for field in self.placed:
            if at >= end:
                break
            if field.count:
                taken = tokens[at : at + (field.count.most or end)]
                values[field.name] = tuple([field.read(token, notes) for token in taken])
                at += len(taken)
            else:
                values[field.name] = field.read(tokens[at], notes)
                at += 1
        return values, at

    def words(self, values: Values) -> list[str]:
        """Return the words of the placed fields, up to the last one that needs to be given."""
        given = list(self.placed)
        while len(given) > self.least_fields and values[given[-1].name] == given[-1].default:
            given.pop()
        return self.words_of(given, values)

    @staticmethod
    def words_of(fields: Sequence[Field], values: Values) -> list[str]:
        return [word for field in fields for word in field.words(values[field.name])]

    def values(self, row: Row) -> Values:
        """Return what a row holds, in the form in which it would be read."""
        values = {field.name: getattr(row, field.name) for field in self.fields}
        for field in self.fields:
            if field.letters:
                values[field.name] = words.tidy_letters(field.letters, field.default, values[field.name])
            elif field.fallback:
                values[field.name] = field.fallback(values[field.name])
            elif isinstance(values[field.name], list):
                values[field.name] = tuple(values[field.name])
        return values


@cache
def schema_of(kind: type[Row]) -> Schema:
    hints = get_type_hints(kind, include_extras=True)
    fields = {
        info.name: _field(info, hints[info.name])
        for info in structs.fields(kind)
        if info.name not in _BOOKKEEPING
    }
    placed = tuple(fields[name] for name in (fields if kind.ORDER is None else kind.ORDER))
    least_fields = max((index + 1 for index, field in enumerate(placed) if field.required), default=0)
    return Schema(
        fields=tuple(dict.fromkeys([*placed, *fields.values()])),
        placed=placed,
        references=tuple((f.name, f.refers, bool(f.count)) for f in fields.values() if f.refers),
        fallbacks=tuple((f.name, f.fallback) for f in fields.values() if f.fallback),
        least_words=sum(field.count.least if field.count else 1 for field in placed[:least_fields]),
        least_fields=least_fields,
    )


def _field(info: structs.FieldInfo, hint: Any) -> Field:
    base, *extras = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    marks = {type(mark): mark for mark in extras}
    read: WordReader
    if Refers in marks:
        read = words.read_text
    elif Letters in marks:
        read = partial(words.read_letters, marks[Letters], info.default)
    elif OneOf in marks:
        read = partial(words.read_choice, marks[OneOf])
    elif get_args(base) == (int, str):
        read = _read_number_or_name
    else:
        read = _READERS.get((get_args(base) or (base,))[0], words.read_text)
    if Fallback in marks:
        read = partial(_read_or_fall_back, read, marks[Fallback])
    count, refers, letters, fallback = map(marks.get, (Count, Refers, Letters, Fallback))
    return Field(info.name, read, info.required, info.default, count, refers, letters, fallback)


def _read_or_fall_back(read: WordReader, fallback: Fallback, word: str, notes: Notes) -> float:
    return fallback(read(word, notes))


def _read_number_or_name(word: str, notes: Notes) -> int | str:
    number = words.integer_in(word)
    return word if number is None else number
