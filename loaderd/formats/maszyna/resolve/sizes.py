"""Finds, in a table's blocks, the records that are too large to send."""

from loaderd.formats.maszyna.resolve.tables import Table, noun_of
from loaderd.scene.blocks import RecordBlock
from loaderd.scene.diagnostics import Diagnostics
from loaderd.scene.sizes import MAX_RECORD, report_oversized


def sendable(table: Table, diagnostics: Diagnostics) -> list[RecordBlock]:
    """Resolving adds to records, so only what is about to be sent shows how large they are."""
    blocks = table.sent()
    for at, block in enumerate(blocks):
        if block.sent_size <= MAX_RECORD:
            continue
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
    report_oversized(noun_of(table.kind), size, table.place(index), diagnostics)
