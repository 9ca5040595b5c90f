"""The payload of `.tdb` and `tsection.dat` twins: a file's entries in order, with its includes unexpanded."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Annotated, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from loaderd.formats.msts.fields import Fields
from loaderd.formats.msts.stf import Block, Parser
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Place
from loaderd.scene.records import MAX_COORDINATE, pack

E = TypeVar("E")

# Decoding refuses a number that the compiler cannot have written, such as NaN.
Bounded = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
BoundedVector = tuple[Bounded, Bounded, Bounded]


class TwinEntry(Struct, array_like=True, tag=True, gc=False):
    """Twins store the tag of each subclass, which is by default its name."""

    line: int


class IncludeEntry(TwinEntry, tag="Include", gc=False):
    path: str


class Payload(Struct, Generic[E], array_like=True, gc=False):
    """The diagnostics have no file name, since a twin depends on its file's bytes alone."""

    header: str
    entries: list[E]
    diagnostics: list[Diagnostic]


def compile_entries(
    data: bytes,
    lists: Collection[str],
    readers: Mapping[str, Callable[[Fields, Block], TwinEntry]],
    tables: Collection[str] = (),
) -> bytes:
    """Read each block that has a reader, at the top of a file or inside the blocks named in `lists`.

    `tables` are the lists that start with the number of their entries.
    """
    fields = Fields(Diagnostics())
    parser = Parser(Place("", 1), fields.diagnostics)
    header = parser.parse(data)
    unfollowed = {id(block): block for block in parser.includes}
    entries: list[TwinEntry] = []
    for block in _members(parser.root, lists, readers, fields):
        if unfollowed.pop(id(block), None):
            entries.append(IncludeEntry(block.line, block.values[0]))
        elif block.key in readers:
            with fields.recovering(f"this {block.name} is left out"):
                entries.append(readers[block.key](fields, block))
        elif block.key in tables and not block.all("include"):
            _check_count(fields, block, readers)
    for block in unfollowed.values():
        message = "an include in this file is followed only between entries, not inside one"
        fields.diagnostics.error("include-inside-entry", block.place, message)
    return pack(Payload(header[:80], entries, list(fields.diagnostics)))


def _check_count(fields: Fields, table: Block, keys: Collection[str]) -> None:
    count, found = fields.optional_integer(table), len(table.all(*keys))
    if count is not None and count < found:
        message = f"{table.name} announces {count} entries and has {found}, which stops Open Rails"
        fields.diagnostics.warning("wrong-count", table.place, message)


def _members(
    root: Block, lists: Collection[str], entries: Collection[str], fields: Fields
) -> Iterator[Block]:
    """Yield the blocks in the lists, also those that ended up inside an entry which lacks its ')'."""
    keys = dict.fromkeys((*lists, *entries))
    pending = root.children[::-1]
    while pending:
        block = pending.pop()
        yield block
        if block.key in lists:
            fields.expect(block, keys)
            pending += block.children[::-1]
        elif block.key in entries and (swallowed := list(_strays(block, keys))):
            message = f"this {block.name} lacks a ')', so Open Rails would lose the entries after it"
            fields.diagnostics.error("bad-block", block.place, message)
            pending += swallowed[::-1]


def _strays(block: Block, keys: Collection[str]) -> Iterator[Block]:
    for child in block.children:
        if child.key in keys:
            yield child
        elif child.children:
            yield from _strays(child, keys)


def open_payload(decoder: "msgspec.msgpack.Decoder[E]", payload: memoryview) -> E:
    try:
        return decoder.decode(payload)
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from error
