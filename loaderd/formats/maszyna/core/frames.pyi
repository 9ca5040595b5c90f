from loaderd.scene.diagnostics import Place
from loaderd.scene.errors import LoadError

MAX_EXPANSION: int

class Frames:
    spent: int
    allowance: int
    def places(self) -> tuple[list[str], bytes]: ...
    def problems(self) -> list[tuple[str, Place, str | LoadError, int]]: ...
