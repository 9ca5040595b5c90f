from collections.abc import Iterable

from loaderd.scene.chunks import Chunk
from loaderd.scene.tiles import Piece

class Table:
    def __init__(self, packed_by_style: Iterable[bytes] = ()) -> None: ...

class Packer:
    def __init__(
        self,
        kind: str,
        floats: tuple[tuple[str, int, int, float | None], ...],
        indexed: tuple[tuple[str, str, Table], ...] = (),
        runs: tuple[tuple[str, Table], ...] = (),
    ) -> None: ...
    def group(self, piece: Piece) -> None: ...
    def pack(self, piece: Piece, key: str) -> Chunk: ...
