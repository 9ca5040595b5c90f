"""Leaves out the records that no frame could hold."""

from collections.abc import Callable

from loaderd.scene.chunks import MAX_BODY
from loaderd.scene.diagnostics import Diagnostics, Place

MAX_RECORD = MAX_BODY - 5  # A frame's body is an array, whose count takes five bytes.


def drop_oversized(records: dict[str, bytes], place_of: Callable[[str], Place], found: Diagnostics) -> None:
    for id in [id for id, packed in records.items() if len(packed) > MAX_RECORD]:
        report_oversized("record", len(records.pop(id)), place_of(id), found)


def report_oversized(noun: str, size: int, place: Place, found: Diagnostics) -> None:
    message = f"this {noun} takes {size:,} bytes, past the limit of 4 MiB for one record, and is left out"
    found.error("record-too-large", place, message)
