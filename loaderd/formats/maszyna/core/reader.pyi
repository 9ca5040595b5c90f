from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, Self

from loaderd.formats.maszyna.core.layer import Layer
from loaderd.formats.maszyna.core.records import RecordWriter
from loaderd.formats.maszyna.core.sources import Included
from loaderd.formats.maszyna.core.statement import Statement
from loaderd.formats.maszyna.core.stream import TokenStream
from loaderd.formats.maszyna.includes import Host
from loaderd.scene.diagnostics import Place
from loaderd.scene.jobs import Job

class Stop(IntEnum):
    PART = 1
    STATEMENT = 2
    RECORD = 3
    BATCH = 4
    VISUAL_NODE = 5

class Reader(Job):
    stream: TokenStream
    statement: Statement
    models: Layer
    triangles: Layer
    lines: Layer
    def __init__(
        self,
        host: Host,
        state: bytes,
        depth: int,
        chain: int,
        chooser: Callable[[str, int, int], int] | None,
        records: RecordWriter | None,
        stepwise: bool = False,
        reports_all: bool = False,
    ) -> None: ...
    @property
    def state(self) -> bytes: ...
    @property
    def size(self) -> int: ...
    @property
    def has_visuals(self) -> bool: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Stop: ...
    def steps(self) -> Iterator[tuple[Stop | None, int, int]]: ...
    def model(self) -> tuple[bytes, list[tuple[Any, ...]]] | None: ...
    def pending(self) -> tuple[Included, Place, int, int]: ...
    def skip_part(self, state: bytes) -> None: ...
    def splice(self, first_time: bool) -> None: ...
    def refuse_cycle(self) -> None: ...

def chain_after(chain: int, written: str) -> int: ...
