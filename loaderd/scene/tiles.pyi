from collections.abc import Iterator

class Tiles:
    def drain(self, max_items: int) -> Iterator[Piece]: ...

class Piece:
    name: str
    @property
    def rows(self) -> int: ...
    def node_at(self, row: int) -> int: ...
