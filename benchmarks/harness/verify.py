"""Compares a load with the answer key of its world."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.harness.outcomes import WrongResult
from benchmarks.harness.scene import Scene, column
from benchmarks.harness.wire import Generation

Expected = dict[str, Any]

DEVIATIONS = 6  # A fair draw strays further less than once in ten million times.


def verify(load: Generation, expected: Expected) -> Scene:
    types = [head["type"] for head, _ in load.frames]
    playable = types.index("playable")
    if "chunk" in types[:playable] or "infrastructure" in types[playable:]:
        raise WrongResult("the passes are out of order")

    scene = Scene().apply(load)
    counts = Counter(record["kind"] for record in scene.records.values())
    counts["model"], model_mean = scene.centre("models")
    counts["triangle vertex"], vertex_mean = scene.centre("triangles")
    wanted = {**expected["records"], "triangle vertex": expected["triangle_vertices"]}
    for kind, count in wanted.items():
        if counts[kind] != count:
            raise WrongResult(f"{counts[kind]} of kind {kind}, expected {count}")
    for key, mean in (("model_position_mean", model_mean), ("triangle_vertex_mean", vertex_mean)):
        if math.dist(mean, expected[key]) > 1e-4:
            raise WrongResult(f"{key} is {mean}, expected {expected[key]}")
    verify_models(scene, expected)
    tracks = [record for record in scene.records.values() if record["kind"] == "track"]
    length = sum(path["length"] for track in tracks for path in track["paths"])
    if not math.isclose(length, expected["track_chords"], rel_tol=1e-3):
        raise WrongResult(f"{length} m of track, expected {expected['track_chords']}")

    origins = [head["origin"] for head, _ in load.frames if head["type"] == "chunk"]
    reached = 0.0
    for x, _, z in origins:
        distance = math.dist((x, z), expected["spawn"])
        if distance < reached - 1500:  # a tile's diagonal of slack
            raise WrongResult("chunks do not come nearest first")
        reached = max(reached, distance)
    return scene


def verify_models(scene: Scene, expected: Expected) -> None:
    meshes: Counter[str] = Counter()
    yaws: list[float] = []
    for head, body in scene.chunks.values():
        if head["kind"] == "models":
            yaws += map(math.radians, column(head, body, "angles")[1::3])
            for index, count in Counter(column(head, body, "mesh")).items():
                meshes[Path(head["meshes"][index]).stem] += count
    if "drawn_from" in expected:
        verify_draws(meshes, expected["drawn_from"])
    elif meshes != expected["meshes"]:
        raise WrongResult("the models have the wrong meshes")
    facing = sum(map(math.sin, yaws)), sum(map(math.cos, yaws))
    if math.dist(facing, expected["model_facing_sum"]) > 0.1:
        raise WrongResult("the models have the wrong angles")


def verify_draws(meshes: Counter[str], choices: list[str]) -> None:
    share = 1 / len(choices)
    mean = meshes.total() * share
    slack = DEVIATIONS * math.sqrt(mean * (1 - share))
    if set(meshes) != set(choices) or any(abs(count - mean) > slack for count in meshes.values()):
        raise WrongResult(f"the meshes drawn are {dict(meshes)}, expected equal shares of {choices}")
