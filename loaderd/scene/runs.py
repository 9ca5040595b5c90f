"""Packed records as runs, so that comparing two scenes costs little more than what differs."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple


class Run(NamedTuple):
    """Records that tend to change together, such as one file's events."""

    ids: list[str]
    packed: list[bytes]


class Runs(Mapping[str, bytes]):
    """Packed records by id. No id may come twice."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._runs = {run.ids[0]: run for run in runs if run.ids}

    @classmethod
    def of(cls, records: Mapping[str, bytes]) -> "Runs":
        return records if isinstance(records, cls) else cls([Run(list(records), list(records.values()))])

    def __len__(self) -> int:
        return sum(len(run.ids) for run in self._runs.values())

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __getitem__(self, id: str) -> bytes:
        return self._by_id[id]

    def in_order(self) -> Iterator[bytes]:
        for run in self._runs.values():
            yield from run.packed

    def apart_from(self, other: "Runs") -> dict[str, bytes]:
        """Return the records of the runs that the other lacks. Shared runs hold the very same objects."""
        records: dict[str, bytes] = {}
        for first, run in self._runs.items():
            if run != other._runs.get(first):
                records.update(zip(*run, strict=True))
        return records

    @cached_property
    def _by_id(self) -> dict[str, bytes]:
        return self.apart_from(Runs([]))
