"""Leaves out the records that no frame could hold."""

from loaderd.formats.maszyna.resolve.tables import Table, noun_of
from loaderd.scene.blocks import RecordBlock
from loaderd.scene.chunks import MAX_BODY
from loaderd.scene.diagnostics import Diagnostics

MAX_RECORD = MAX_BODY - 5  # A frame's body is an array, whose count takes five bytes.


def sendable(table: Table, diagnostics: Diagnostics) -> list[RecordBlock]:
    """Resolving adds to records, so only what is about to be sent shows how large they are."""
    blocks = table.sent()
    for at, block in enumerate(blocks):
        row, large = 0, []
        for count, data in block.slices(MAX_RECORD):
            if len(data) > MAX_RECORD:  # Such a slice is one record.
                large.append(row)
                _refuse(table, block.id(row), len(data), diagnostics)
            row += count
        if large:
            blocks[at] = block.changed(dict.fromkeys(large))
    return blocks


def _refuse(table: Table, id: str, size: int, diagnostics: Diagnostics) -> None:
    if (index := table.index_of(id)) is None:
        raise KeyError(id)
    table.unsent.add(index)
    message = (
        f"this {noun_of(table.kind)} takes {size:,} bytes, past the limit of 4 MiB for one record, "
        "and is left out"
    )
    diagnostics.error("record-too-large", table.place(index), message)
