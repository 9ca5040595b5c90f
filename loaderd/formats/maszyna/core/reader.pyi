from collections.abc import Callable
from enum import IntEnum
from typing import Protocol, Self

from loaderd.formats.maszyna.core.frames import Frames
from loaderd.formats.maszyna.core.layer import Layer
from loaderd.formats.maszyna.core.statement import Statement
from loaderd.formats.maszyna.core.twin import Twin
from loaderd.scene.diagnostics import Place
from loaderd.scene.records import Vector

class _Host(Protocol):
    def find(self, written: str, place: Place) -> str: ...
    def twin(self, file: str) -> Twin: ...

class _Stream(Frames):
    drew: bool
    ran_out: bool

class Stop(IntEnum):
    PART = 1
    STATEMENT = 2
    NAMED_MODEL = 3
    VISUAL_NODE = 4

class Reader:
    stream: _Stream
    statement: Statement
    models: Layer
    triangles: Layer
    lines: Layer
    def __init__(
        self,
        host: _Host,
        file: str,
        *,
        state: bytes,
        depth: int,
        chain: int,
        seed: int,
        chooser: Callable[[str, int, int], int] | None,
        visual: bool,
        stepwise: bool = False,
    ) -> None: ...
    @property
    def state(self) -> bytes: ...
    @property
    def has_visuals(self) -> bool: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Stop: ...
    def named_model(self) -> tuple[str, Vector]: ...
    def pending(self) -> tuple[str, Place, int, int]: ...
    def skip_part(self, state: bytes) -> None: ...
    def splice(self, first_time: bool) -> None: ...
    def refuse_cycle(self) -> None: ...
