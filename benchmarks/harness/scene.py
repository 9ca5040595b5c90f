"""The two dictionaries that a client builds from frames."""

from array import array
from dataclasses import dataclass, field
from typing import Any

import msgpack

from benchmarks.harness.outcomes import WrongResult
from benchmarks.harness.wire import Generation, Head

ARRAY_TYPES = {"f4": "f", "u4": "I", "u2": "H", "u1": "B"}


def column(head: Head, body: bytes, name: str) -> "array[Any]":
    layout = head["columns"][name]
    values = array(ARRAY_TYPES[layout["type"]])
    start = layout["offset"]
    values.frombytes(body[start : start + head["count"] * layout["width"] * values.itemsize])
    return values


@dataclass
class Scene:
    """What a client holds."""

    records: dict[Any, Head] = field(default_factory=dict)
    chunks: dict[str, tuple[Head, bytes]] = field(default_factory=dict)
    generation: int = field(default=-1, compare=False)

    def apply(self, generation: Generation) -> "Scene":
        self.generation += 1
        if generation.frames[-1][0]["generation"] != self.generation:
            raise WrongResult(f"generation {self.generation} is misnumbered")
        for head, body in generation.frames:
            if head["type"] == "update":
                removed = msgpack.unpackb(body)
                for held, keys in ((self.records, removed["records"]), (self.chunks, removed["chunks"])):
                    for key in keys:
                        if held.pop(key, None) is None:
                            raise WrongResult(f"an update removes {key!r}, which was never sent")
            elif head["type"] == "infrastructure":
                self.records.update((record["id"], record) for record in msgpack.unpackb(body))
            elif head["type"] == "chunk":
                content = {key: value for key, value in head.items() if key not in ("id", "generation")}
                self.chunks[head["key"]] = content, body
        return self

    def centre(self, kind: str) -> tuple[int, list[float]]:
        """Return how many rows the chunks of a kind hold, and their mean world position."""
        rows, totals = 0, [0.0, 0.0, 0.0]
        for head, body in self.chunks.values():
            if head["kind"] == kind:
                count, positions = head["count"], column(head, body, "position")
                rows += count
                for axis in range(3):
                    totals[axis] += sum(positions[axis::3]) + count * head["origin"][axis]
        return rows, [total / max(rows, 1) for total in totals]
