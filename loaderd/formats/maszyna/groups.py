"""The records of one kind that one stretch of a part defines, with what resolving needs to know of them."""

import struct
from typing import Any

from msgspec import Struct
from msgspec.msgpack import Decoder

from loaderd.formats.maszyna.core.bindings import Names
from loaderd.formats.maszyna.core.joins import Ends
from loaderd.formats.maszyna.grammar.context import References, Step
from loaderd.formats.maszyna.grammar.statements import GRAMMAR
from loaderd.scene.blocks import BlockIndex, RecordBlock
from loaderd.scene.diagnostics import Place, Site

NOTE = struct.Struct("=QiIII")  # `Note` in core/records.pxd
FRAME_SITE = struct.Struct("=iiI")  # `FrameSite` in core/stream.pxd
DECODERS = [Decoder(record_type) for record_type in GRAMMAR.record_types]

Columns = tuple[str, RecordBlock, bytes, bytes, tuple[int, ...], Ends | None]  # as in a `Group`


class Places(Struct):
    """The files of a part, and the includes within it that led to its records."""

    files: list[str] = []
    sites: bytes = b""

    def at(self, site: int, line: int) -> Place:
        source, outer, include_line = FRAME_SITE.unpack_from(self.sites, site * FRAME_SITE.size)
        file, chain = self.files[source], []
        while outer >= 0:
            source, further, next_line = FRAME_SITE.unpack_from(self.sites, outer * FRAME_SITE.size)
            chain.append(Site(self.files[source], include_line))
            outer, include_line = further, next_line
        return Place(file, line, tuple(chain))


class Group(Struct, eq=False, gc=False):
    """Scenes share it, so it never changes. Its records stay packed, and are unpacked one by one."""

    kind: str
    block: RecordBlock
    references: bytes  # ids, each with a NUL after it
    notes: bytes
    marked: tuple[int, ...]  # the rows that have one of the `MARKED_FIELDS` set
    places: Places
    external: bytes  # those of the references that its batch does not define
    used: bytes  # for each row, whether something in its batch refers to it
    ends: Ends | None  # of tracks and wires

    def record(self, row: int, block: RecordBlock | None = None) -> Any:
        """`block` may be a changed copy of its own."""
        record_type = NOTE.unpack_from(self.notes, row * NOTE.size)[3]
        return DECODERS[record_type].decode((block or self.block).packed(row))

    def place(self, row: int) -> Place:
        return self.places.at(*NOTE.unpack_from(self.notes, row * NOTE.size)[1:3])

    def rows_at(self, lines: set[int]) -> list[int]:
        """Return the rows that stand on one of some lines, in whatever file."""
        column = memoryview(self.notes).cast("I")[3 :: NOTE.size // 4].tolist()
        return [] if lines.isdisjoint(column) else [row for row, line in enumerate(column) if line in lines]

    def references_of(self, row: int) -> References:
        start = NOTE.unpack_from(self.notes, (row - 1) * NOTE.size)[0] if row else 0
        end = NOTE.unpack_from(self.notes, row * NOTE.size)[0]
        return tuple(self.references[start:end].decode().split("\0")[:-1])


class Batch(Struct, eq=False, gc=False):
    """A stretch of a part, up to an inner part, FirstInit or a large size. Steps count from its start."""

    groups: list[Group]
    steps: list[Step]

    @classmethod
    def of(cls, columns: list[Columns], places: Places, steps: list[Step]) -> "Batch":
        """Do at once what needs only this batch, so that no later edit elsewhere has to."""
        blocks = [own[1] for own in columns]
        names = Names("", BlockIndex(blocks), bytes(sum(map(len, blocks))))
        externals = [names.lacking(own[2]) for own in columns]
        groups, start = [], 0
        for (kind, block, references, notes, marked, ends), external in zip(columns, externals, strict=True):
            used = bytes(names.used[start : (start := start + len(block))])
            groups.append(Group(kind, block, references, notes, marked, places, external, used, ends))
        return cls(groups, steps)
