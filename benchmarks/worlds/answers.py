"""What a correct load contains. It is worked out from the values written, with no parser."""

import math
from collections import Counter
from typing import Any

Point = tuple[float, float, float]


class AnswerKey:
    def __init__(self, spawn: tuple[float, float]) -> None:
        self.spawn = spawn
        self.counts: Counter[str] = Counter()
        self.model_sum = [0.0, 0.0, 0.0]
        self.vertex_sum = [0.0, 0.0, 0.0]
        self.facing_sum = [0.0, 0.0]
        self.meshes: Counter[str] = Counter()
        self.track_length = 0.0
        self.drawn_from: list[str] = []  # Every model takes one of these meshes at random, if any.

    def count_model(self, point: Point, yaw: float, mesh: str) -> None:
        self.counts["model"] += 1
        self.meshes[mesh] += 1
        self.facing_sum[0] += math.sin(math.radians(yaw))
        self.facing_sum[1] += math.cos(math.radians(yaw))
        for axis in range(3):
            self.model_sum[axis] += point[axis]

    def count_vertex(self, point: Point) -> None:
        self.counts["vertices"] += 1
        for axis in range(3):
            self.vertex_sum[axis] += point[axis]

    def expected(self) -> dict[str, Any]:
        counts = self.counts.copy()
        vertices = counts.pop("vertices", 0)
        meshes = (
            {"drawn_from": self.drawn_from}
            if self.drawn_from
            else {"meshes": dict(sorted(self.meshes.items()))}
        )
        return {
            "records": dict(sorted(counts.items())),
            "triangle_vertices": vertices,
            "model_position_mean": [total / counts["model"] for total in self.model_sum],
            "triangle_vertex_mean": [total / max(vertices, 1) for total in self.vertex_sum],
            "model_facing_sum": self.facing_sum,
            **meshes,
            "track_chords": self.track_length,
            "spawn": self.spawn,
        }
