"""Writes one row. Its old text is kept if it still means the same, or else changed as little as possible."""

from collections.abc import Iterator

from loaderd.formats.truck import keywords, rows
from loaderd.formats.truck.errors import EditError
from loaderd.formats.truck.limits import GAME_LINE_BYTES
from loaderd.formats.truck.numbering import Numbering, Unwritable
from loaderd.formats.truck.rows import Row
from loaderd.formats.truck.syntax.line import syntax_of
from loaderd.formats.truck.syntax.words import Notes, Values


def text_of(row: Row, source: str, numbering: Numbering) -> str:
    """Return a line, without its end, that reads back as the row. `source` is the line that it had."""
    kind = type(row)
    source = source.rstrip("\r\n")
    try:
        wanted = syntax_of(kind).schema.values(row)
        if kind is rows.Node and isinstance(row, rows.Node):
            wanted["number"] = numbering.numbers.get(row, row.number)
        elif kind is rows.NamedNode:
            wanted["number"] = 0
        old = _read_back(row, source, numbering) if source else None
        if old == wanted and _has_right_keyword(kind, source):
            return source
        text, got = "", None
        for text in _attempts(kind, source, old, wanted, numbering):
            if (got := _read_back(row, text, numbering)) == wanted and _has_right_keyword(kind, text):
                break
        else:
            raise Unwritable(_fault(text, wanted, got))
    except (Unwritable, TypeError, OverflowError) as error:
        raise EditError(f"cannot write {row}: {error}") from None
    if len(text) > GAME_LINE_BYTES >= len(source):
        raise EditError(f"cannot write {row}: the game reads only {GAME_LINE_BYTES:,} bytes of a line")
    return text


def _read_back(row: Row, text: str, numbering: Numbering) -> Values | None:
    """Return the values that a text would be read as, or None if it is skipped or an edit broke it."""
    syntax = syntax_of(type(row))
    if (values := syntax.parse(text, [])) is None:
        return None
    reread = type(row)(**values)
    notes: Notes = []
    numbering.restart_count()
    numbering.resolve(reread, notes)
    return None if notes and not row.dangling else syntax.schema.values(reread)


def _attempts(
    kind: type[Row], source: str, old: Values | None, wanted: Values, numbering: Numbering
) -> Iterator[str]:
    """Yield texts, the least changed first. Not every row can refer to a node by every name."""
    syntax = syntax_of(kind)
    comment = syntax.comment(source)
    for by_name in (True, False):
        new = numbering.with_words(kind, wanted, by_name=by_name)
        if old is not None:
            yield syntax.patched(source, numbering.with_words(kind, old, by_name=by_name), new)
        fresh = syntax.compose(syntax.words(new))
        if comment and not syntax.comment(fresh):
            yield f"{fresh} {comment}"
        yield fresh


def _has_right_keyword(kind: type[Row], text: str) -> bool:
    keyword = keywords.keyword_of(text)
    if kind is rows.Description and keyword in keywords.WITH_ARGUMENTS:
        return True
    return keyword == (kind.KEYWORD if kind.INLINE else keywords.DATA)


def _fault(text: str, wanted: Values, got: Values | None) -> str:
    if got is None or got == wanted:
        return f"the game would not read {text!r} as such a row"
    name = next(name for name in wanted if wanted[name] != got[name])
    if wanted[name] in ("", None):
        return f"{name} needs a value, as a later field has one"
    return f"{name} is {wanted[name]!r}, but {text!r} would give {got[name]!r}"
