"""A scene's records as they are sent."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from loaderd.scene.blocks import BlockIndex, RecordBlock

BODY_SIZE = 1 << 19
ARRAY_32 = b"\xdd"

Body = Sequence[bytes | memoryview]  # the pieces of a frame's body, which are not copied into one


class PackedRecords(Mapping[str, bytes]):
    """Packed records by id. No id may come twice."""

    def __init__(self, blocks: Iterable[RecordBlock]) -> None:
        self.blocks = list(filter(None, blocks))

    @classmethod
    def of(cls, records: Mapping[str, bytes]) -> "PackedRecords":
        return records if isinstance(records, cls) else cls([RecordBlock.of(records.items())])

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def __iter__(self) -> Iterator[str]:
        return (block.id(row) for block in self.blocks for row in range(len(block)))

    def __getitem__(self, id: str) -> bytes:
        if (packed := self._index.packed(id)) is None:
            raise KeyError(id)
        return packed

    def since(self, old: "PackedRecords") -> tuple[dict[str, bytes], "PackedRecords", dict[str, bytes]]:
        """Return the records that are gone, the new or changed ones and, if any are gone, the new alone."""
        own, others = set(self.blocks), set(old.blocks)
        before = BlockIndex(block.whole() for block in old.blocks if block not in own)
        after = BlockIndex(block.whole() for block in self.blocks if block not in others)
        outdated = before.apart_from(after)
        ids = map(outdated.id, range(len(outdated)))
        gone = {id: outdated.packed(row) for row, id in enumerate(ids) if after.first(id) is None}
        sent = after.apart_from(before)
        ids = map(sent.id, range(len(sent) if gone else 0))
        added = {id: sent.packed(row) for row, id in enumerate(ids) if before.first(id) is None}
        return gone, PackedRecords([sent]), added

    def bodies(self) -> Iterator[Body]:
        return as_arrays(each for block in self.blocks for each in block.slices(BODY_SIZE))

    @cached_property
    def _index(self) -> BlockIndex:
        return BlockIndex(self.blocks)


def as_arrays(slices: Iterable[tuple[int, bytes | memoryview]]) -> Iterator[Body]:
    """Gather packed items, given as counts with their bytes, into msgpack arrays that each fit a frame."""
    pieces: list[bytes | memoryview] = []
    items = size = 0
    for count, data in slices:
        if pieces and size + len(data) > BODY_SIZE:
            yield [ARRAY_32 + items.to_bytes(4, "big"), *pieces]
            pieces, items, size = [], 0, 0
        pieces.append(data)
        items, size = items + count, size + len(data)
    if pieces:
        yield [ARRAY_32 + items.to_bytes(4, "big"), *pieces]
