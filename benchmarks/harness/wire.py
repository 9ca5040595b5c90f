"""A blocking client. It shares no code with loaderd, so that it checks the protocol from outside."""

import gc
import itertools
import socket
import struct
import time
from collections import Counter
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import msgpack

from benchmarks.harness.outcomes import WrongResult

SIZES = struct.Struct("<II")
BODY_LIMIT = 4 << 20
PATIENCE = 300.0  # seconds of silence before a daemon counts as hung

Head = dict[str, Any]


class Connection:
    def __init__(self, address: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(str(address))
        self.stream = self.socket.makefile("rb", buffering=1 << 18)
        self.ids = itertools.count(1)
        self.ask("hello", protocol=1)

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.stream.close()
        self.socket.close()

    def send(self, request: str, **fields: Any) -> None:
        head = msgpack.packb({"type": request, "id": next(self.ids), **fields})
        self.socket.sendall(SIZES.pack(len(head), 0) + head)

    def receive(self) -> tuple[Head, bytes]:
        sizes = self.stream.read(SIZES.size)
        if len(sizes) < SIZES.size:
            raise WrongResult("the daemon closed the connection")
        head_size, body_size = SIZES.unpack(sizes)
        if body_size > BODY_LIMIT:
            raise WrongResult(f"a body of {body_size} bytes")
        head, body = msgpack.unpackb(self.stream.read(head_size)), self.stream.read(body_size)
        if head["type"] == "error":
            raise WrongResult(f"error {head['code']}: {head['message']}")
        return head, body

    def ask(self, request: str, **fields: Any) -> Head:
        self.send(request, **fields)
        return self.receive()[0]

    def generation(self, since: float) -> "Generation":
        """Read up to the next `complete`, leaving bodies undecoded so that the clock is fair."""
        generation = Generation()
        gc.disable()  # It would go through all the heads so far, again and again.
        try:
            while "complete" not in generation.seconds:
                head, body = self.receive()
                generation.arrivals.append(time.perf_counter() - since)
                generation.seconds.setdefault(head["type"], generation.arrivals[-1])
                generation.frames.append((head, body))
        finally:
            gc.enable()
        return generation

    def load(self, path: Path, **fields: Any) -> "Generation":
        since = time.perf_counter()
        self.send("load", path=str(path), **fields)
        return self.generation(since)

    def skim(self, path: Path) -> "Tally":
        """Load, and keep nothing. A client that keeps a large scene spends its time on fresh memory."""
        tally, since = Tally(), time.perf_counter()
        self.send("load", path=str(path))
        while "complete" not in tally.seconds:
            head, body = self.receive()
            tally.seconds.setdefault(head["type"], time.perf_counter() - since)
            if head["type"] == "chunk":
                tally.rows += head["count"]
            elif head["type"] == "infrastructure":
                tally.records += msgpack.Unpacker(BytesIO(body), read_size=8).read_array_header()
        return tally

    def count_records(self, path: Path) -> Counter[str]:
        """Load the first pass, and count its records by kind."""
        kinds: Counter[str] = Counter()
        self.send("load", path=str(path), passes=["infrastructure"])
        while (frame := self.receive())[0]["type"] != "complete":
            if frame[0]["type"] == "infrastructure":
                kinds.update(record["kind"] for record in msgpack.unpackb(frame[1]))
        return kinds


@dataclass
class Tally:
    """How much a load sent, and when the first frame of each type arrived."""

    records: int = 0
    rows: int = 0
    seconds: dict[str, float] = field(default_factory=dict)


@dataclass
class Generation:
    """One load or update: its frames, when each arrived, and when the first of each type did."""

    frames: list[tuple[Head, bytes]] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(len(msgpack.packb(head)) + len(body) for head, body in self.frames)
