"""Reads the cross-section of a route's track, from `TrProfile.xml` or `TrProfile.stf`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from typing import NamedTuple
from xml.parsers import expat

import numpy as np

from loaderd.assets.limits import check_limit
from loaderd.assets.sweep import CrossSection
from loaderd.assets.types import Material
from loaderd.formats.interface import Files, query
from loaderd.formats.msts.fields import DISTANCE, BadBlock
from loaderd.formats.msts.reader import StfReader
from loaderd.formats.msts.scenery import shading
from loaderd.formats.msts.scenery.blocks import Numbers, Rows, as_path
from loaderd.formats.msts.scenery.container import damaged
from loaderd.formats.msts.scenery.folders import Folders, unusable_file
from loaderd.formats.msts.stf import Block
from loaderd.scene.diagnostics import Diagnostic, Place
from loaderd.scene.errors import LoadError, path_text

Pair = tuple[float, float]

MAX_PROFILE_SIZE = 1 << 20
MAX_PROFILE_VERTICES = 1024
MAX_NUMBER = 1e6
ADDRESS_MODES = {"wrap": 1, "mirror": 2, "clamp": 3, "border": 4}
LIGHT_MODELS = {
    "optspecular25": shading.BROAD_HIGHLIGHT,
    "optspecular750": shading.SHARP_HIGHLIGHT,
    "optfullbright": shading.FULL_BRIGHT,
    "opthalfbright": shading.HALF_BRIGHT,
    "darkshade": shading.DARK,
}


class ProfileStrip(NamedTuple):
    """Polylines that are drawn alike, put end to end, as one wide sweep costs less than many narrow ones."""

    material: Material
    section: CrossSection
    edges: Rows  # those of the section that belong to a polyline


@dataclass(frozen=True)
class ProfileLevel:
    cutoff: float
    strips: list[ProfileStrip]


@dataclass(frozen=True)
class Profile:
    levels: list[ProfileLevel]
    is_additive: bool = True  # whether every level in range is drawn, or only the nearest
    chord_span: float = 1.0  # degrees of a curve for each piece
    max_chord: float = 10.0
    max_displacement: float = inf  # of a chord from its arc


def strip_of(material: Material, polylines: Sequence[Numbers], uv_per_metre: Pair) -> ProfileStrip:
    """A polyline has a row for each vertex: its position, its normal and its uv."""
    points, normals, uvs = np.hsplit(np.vstack(polylines), 3)
    gaps = np.cumsum([len(polyline) for polyline in polylines]) - 1
    return ProfileStrip(
        material, CrossSection(points, uvs, uv_per_metre, normals), np.delete(np.arange(len(points)), gaps)
    )


def _plain(material: Material, *outlines: Sequence[Pair]) -> ProfileStrip:
    """Return a strip with no image, and with a sharp edge at each point."""
    faces = [
        np.array([(*point, start[1] - end[1], end[0] - start[0], 0, 0) for point in (start, end)])
        for outline in outlines
        for start, end in pairwise(outline)
    ]
    return strip_of(material, faces, (0.0, 0.0))


# Standard gauge, with the rails' tops where Open Rails has them.
RAILS = _plain(
    Material("rail", colour=(0.3, 0.27, 0.25, 1.0), roughness=0.5),
    *([(x, 0.2), (x, 0.325), (x + 0.07, 0.325), (x + 0.07, 0.2)] for x in (-0.7875, 0.7175)),
)
BALLAST = _plain(
    Material("ballast", colour=(0.16, 0.14, 0.12, 1.0)),
    [(-2.6, -0.25), (-1.6, 0.2), (1.6, 0.2), (2.6, -0.25)],
)
BUILT_IN = Profile([ProfileLevel(1000.0, [RAILS]), ProfileLevel(inf, [BALLAST])])


class RouteProfile(NamedTuple):
    profile: Profile = BUILT_IN
    file: str = ""
    diagnostics: tuple[Diagnostic, ...] = ()


@query
def profile_of(files: Files, folders: Folders) -> RouteProfile:
    for suffix in ("xml", "stf"):
        if not (path := folders.lookup(files, folders.in_route(f"TrackProfiles/TrProfile.{suffix}"))):
            continue
        reader, consequence = StfReader(files), "the built-in profile is used"
        try:
            data = files.read(path)
            check_limit(len(data), MAX_PROFILE_SIZE, "bytes")
            root = _xml_blocks(data, Place(path_text(path), 1)) if suffix == "xml" else reader.parse(path)
            profile = _profile(reader, reader.child(root, "TrProfile"))
            return RouteProfile(profile, path_text(path), tuple(reader.diagnostics))
        except BadBlock as error:
            return RouteProfile(
                diagnostics=(unusable_file(path, damaged(str(error), error.block.line), consequence),)
            )
        except LoadError as error:
            return RouteProfile(diagnostics=(unusable_file(path, error, consequence),))
    return RouteProfile()


def _xml_blocks(data: bytes, source: Place) -> Block:
    """Give elements and their attributes as the blocks that the other form has."""
    parser = expat.ParserCreate()
    stack = [Block("the file", "", source, 1, [], [])]

    def block(name: str, values: list[str]) -> Block:
        stack[-1].children.append(Block(name, name.lower(), source, parser.CurrentLineNumber, values, []))
        return stack[-1].children[-1]

    def start(name: str, attributes: dict[str, str]) -> None:
        stack.append(block(name, []))
        for key, value in attributes.items():
            block(key, [value] if key.lower() == "texname" else value.split())

    def refuse_entity(*_: object) -> None:
        raise damaged("it declares an entity", parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse_entity
    parser.EndElementHandler = lambda _: stack.pop()
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise damaged(f"it is not XML: {error}", parser.CurrentLineNumber) from None
    return stack[0]


def _profile(reader: StfReader, block: Block) -> Profile:
    levels = [
        ProfileLevel(
            reader.number(reader.child(level, "CutoffRadius"), 0, DISTANCE),
            [strip for item in level.all("loditem") for strip in _strips(reader, item)],
        )
        for level in block.all("lod")
    ]
    vertices = sum(len(strip.section.points) for level in levels for strip in level.strips)
    if not check_limit(vertices, MAX_PROFILE_VERTICES, "vertices"):
        raise BadBlock(block, f"{block.name} has no Polyline")
    control = _word(block, "pitchcontrol")
    scalar, span = (
        reader.optional(block.find(key), DISTANCE) or 0.0 for key in ("pitchcontrolscalar", "chordspan")
    )
    return Profile(
        sorted((level for level in levels if level.strips), key=lambda level: level.cutoff),
        is_additive=_word(block, "lodmethod") != "completereplacement",
        chord_span=span if span > 0 else 1.0,
        max_chord=scalar if control == "chordlength" and scalar > 0 else inf,
        max_displacement=scalar if control == "chorddisplacement" and scalar > 0 else inf,
    )


def _strips(reader: StfReader, item: Block) -> list[ProfileStrip]:
    material = shading.material_of(
        as_path(item.text("texname") or ""),
        _word(item, "shadername"),
        LIGHT_MODELS.get(_word(item, "lightmodelname"), shading.NORMAL),
        reader.optional(item.find("alphatestmode")) == 1,
        ADDRESS_MODES.get(_word(item, "texaddrmodename"), 1),
    )
    polylines: dict[Pair, list[Numbers]] = {}
    for polyline in item.all("polyline"):
        if len(vertices := polyline.all("vertex")) > 1:
            rows = [
                [_pair(reader, each, name) for name in ("Position", "Normal", "TexCoord")]
                for each in vertices
            ]
            polylines.setdefault(_pair(reader, polyline, "DeltaTexCoord"), []).append(
                np.reshape(rows, (-1, 6))
            )
    return [strip_of(material, alike, uv_per_metre) for uv_per_metre, alike in polylines.items()]


def _pair(reader: StfReader, owner: Block, name: str) -> Pair:
    first, second = reader.numbers(block := reader.child(owner, name), 0, 2)
    if max(abs(first), abs(second)) > MAX_NUMBER:
        raise BadBlock(block, f"a number in {name} is above {MAX_NUMBER:,.0f}")
    return first, second


def _word(block: Block, key: str) -> str:
    return (block.text(key) or "").lower()
