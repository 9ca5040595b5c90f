from collections.abc import Collection

from loaderd.scene.blocks import RecordBlock
from loaderd.scene.records import Vector

_End = tuple[int, Vector, bool]  # its owner, its point, and whether it searches for a partner

class Ends:
    block: RecordBlock
    @staticmethod
    def of(block: RecordBlock, has_tracks: bool) -> Ends: ...

class Joiner:
    def __init__(
        self, listed: tuple[Ends, ...], has_tracks: bool, detached: Collection[int], tolerance: float
    ) -> None: ...
    def joined(self) -> list[RecordBlock]: ...
    def across_cells(self, size: float) -> list[tuple[_End, _End]]: ...
    def near_misses(self, reach: float) -> list[tuple[_End, _End]]: ...
