from loaderd.scene.tiles import Tiles

class Layer:
    tiles: Tiles
    has_new_style: bool
    is_empty: bool
    def styles(self) -> list[bytes]: ...
    def last_node(self) -> tuple[bytes, list[tuple[float, ...]]]: ...
