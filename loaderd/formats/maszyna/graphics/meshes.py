"""Turns a model's tree of submodels into a mesh, with one part for each."""

import re
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np

from loaderd.assets.geometry import linear_colour, transformed
from loaderd.assets.types import Alpha, AssetFile, Converter, Flaw, Light, Material, Mesh, Part, Primitive
from loaderd.formats.interface import Files, query
from loaderd.formats.maszyna.graphics.e3d import read_e3d
from loaderd.formats.maszyna.graphics.mat import SEASON
from loaderd.formats.maszyna.graphics.submodels import NORMAL, POSITION, UV, Floats, Submodel
from loaderd.formats.maszyna.graphics.t3d import read_t3d
from loaderd.formats.maszyna.graphics.words import MAX_MODEL_CHARACTERS, read_file, read_words

VERSION = 1
LIGHT = re.compile(r"light_(on|off)\d\d")
SEASONAL = re.compile(r"(spring|summer|autumn|winter)_variant")

# The alpha mode for `Submodel.blended`. "opaque" leaves the choice to the slot's material.
PASSES: dict[bool | None, Alpha] = {True: "blend", False: "mask", None: "opaque"}


def mesh_of(files: Files, game: Path, path: Path, is_vehicle: bool) -> AssetFile[Mesh] | Mesh:
    if path.suffix.lower() == ".e3d":
        return AssetFile(path, VEHICLE_E3D if is_vehicle else E3D)
    if _may_include(files, path):
        submodels, flaws = read_file(read_t3d, path, (files, game), limit=MAX_MODEL_CHARACTERS)
        placed = [Flaw(f"line {line}: {message}") for message, line in flaws]  # A `Mesh` names no file.
        return replace(_flattened(submodels, is_vehicle), flaws=placed)
    return AssetFile(path, VEHICLE_T3D if is_vehicle else T3D)


def convert_e3d(data: bytes) -> Mesh:
    return _flattened(read_e3d(data), is_vehicle=False)


def convert_vehicle_e3d(data: bytes) -> Mesh:
    return _flattened(read_e3d(data), is_vehicle=True)


def convert_t3d(data: bytes) -> Mesh:
    return _from_text(data, is_vehicle=False)


def convert_vehicle_t3d(data: bytes) -> Mesh:
    return _from_text(data, is_vehicle=True)


E3D, VEHICLE_E3D = Converter(b"E3D ", VERSION, convert_e3d), Converter(b"E3DV", VERSION, convert_vehicle_e3d)
T3D, VEHICLE_T3D = Converter(b"T3D ", VERSION, convert_t3d), Converter(b"T3DV", VERSION, convert_vehicle_t3d)


@query
def _may_include(files: Files, path: Path) -> bool:
    data = files.read(path)
    return len(data) <= MAX_MODEL_CHARACTERS and b"include" in data.lower()


def _from_text(data: bytes, is_vehicle: bool) -> Mesh:
    submodels, flaws = read_words(read_t3d, data, limit=MAX_MODEL_CHARACTERS)
    return replace(_flattened(submodels, is_vehicle), flaws=flaws)


class _Inherited(NamedTuple):
    """What a submodel passes on to its children: they move with it, and hide when it does."""

    matrix: Floats
    near: float = 0.0
    far: float = inf
    switch: str | None = None
    shown: bool = True
    is_billboard: bool = False


def _flattened(submodels: list[Submodel], is_vehicle: bool) -> Mesh:
    slots: dict[Material, int] = {}
    parts: list[Part] = []
    states: list[_Inherited] = []
    with np.errstate(all="ignore"):  # What overflows is refused when the mesh is written.
        for submodel in submodels:
            parent = _Inherited(np.eye(4)) if submodel.parent is None else states[submodel.parent]
            state = _inherit(parent, submodel, is_vehicle)
            states.append(state)
            if state.near < state.far and (len(submodel.indices) or submodel.spotlight):
                parts.append(_part(submodel, state, slots))
    return Mesh(parts, list(slots) or [Material()])


def _inherit(parent: _Inherited, submodel: Submodel, is_vehicle: bool) -> _Inherited:
    own = _switch(submodel, is_vehicle) if parent.shown else None
    return _Inherited(
        submodel.matrix @ parent.matrix,
        max(submodel.near, parent.near),
        min(submodel.far, parent.far),
        *(own or (parent.switch, parent.shown)),
        submodel.is_billboard or parent.is_billboard,
    )


def _switch(submodel: Submodel, is_vehicle: bool) -> tuple[str, bool] | None:
    """Return the condition under which the game shows a submodel, and whether it does at first."""
    name = submodel.name.lower()
    if light := LIGHT.fullmatch(name):
        return name, light[1] == "off"
    if seasonal := SEASONAL.fullmatch(name):
        return seasonal[1], seasonal[1] == SEASON
    if is_vehicle and name.endswith(("_on", "_xon", "_off")):
        return name, name.endswith("_off")
    return ("text", False) if submodel.is_text else None


def _part(submodel: Submodel, state: _Inherited, slots: dict[Material, int]) -> Part:
    part = Part(submodel.name, (), state.near, state.far, state.switch, state.shown)
    colour = linear_colour(*np.clip(submodel.colour, 0, 1).tolist())
    if spot := submodel.spotlight:
        position, direction = tuple(state.matrix[3, :3].tolist()), tuple((-state.matrix[2, :3]).tolist())
        return replace(
            part, light=Light(position, direction, colour[:3], spot.power, spot.hotspot, spot.falloff)
        )
    slot = Material(
        submodel.material if isinstance(submodel.material, str) else "",
        colour,
        alpha=PASSES[submodel.blended] if submodel.material else "opaque",
        double_sided=state.is_billboard,  # No client turns it to the camera.
        unlit=submodel.glow > 1,
        glows_below=min(max(submodel.glow, 0.0), 1.0),
        skin=submodel.material if isinstance(submodel.material, int) else 0,
    )
    vertices = submodel.vertices
    uvs = vertices[:, UV] * (1, -1) + (0, 1)
    local = Primitive(
        vertices[:, POSITION], None, vertices[:, NORMAL], uvs, None, slots.setdefault(slot, len(slots))
    )
    # The game keeps the order of the corners under a matrix that mirrors, and models are made to suit that.
    return replace(part, primitives=[replace(transformed(local, state.matrix), indices=submodel.indices)])
