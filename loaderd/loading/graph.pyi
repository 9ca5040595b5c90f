from collections.abc import Sequence
from typing import Any

class Result:
    key: tuple[Any, ...]
    value: Any
    fingerprint: int
    dependencies: tuple[Result, ...]
    calls: Sequence[tuple[Any, Any]]
    is_stored: bool
    def __init__(
        self,
        key: tuple[Any, ...],
        value: Any,
        fingerprint: int,
        dependencies: tuple[Result, ...] = (),
        calls: Sequence[tuple[Any, Any]] = (),
        is_stored: bool = False,
    ) -> None: ...
    def based_on(self, dependencies: tuple[Result, ...]) -> Result: ...

def reachable(results: list[Result], roots: list[Result]) -> list[Result]: ...
def unusable(results: list[Result], roots: list[Result], outdated: list[Result]) -> list[Result]: ...
