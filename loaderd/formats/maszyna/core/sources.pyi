from loaderd.formats.maszyna.core.twin import Twin

class Included:
    written: str
    file: str
    path: str | None
    is_template: bool
    error: tuple[str, str] | None
    digest: bytes | None
    def __init__(
        self,
        written: str,
        file: str,
        path: str | None,
        is_template: bool,
        error: tuple[str, str] | None = None,
    ) -> None: ...
    def keep(self, twin: Twin) -> None: ...
    def allow_skipping(self, parameters: int, numbers: int) -> None: ...
