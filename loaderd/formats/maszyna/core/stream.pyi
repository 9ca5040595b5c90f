from loaderd.scene.diagnostics import Place
from loaderd.scene.errors import LoadError

MAX_EXPANSION: int

class TokenStream:
    spent: int
    allowance: int
    drew: bool
    ran_out: bool
    def places(self) -> tuple[list[str], bytes]: ...
    def problems(self) -> list[tuple[str, Place, str | LoadError, int]]: ...
