"""Resolves a material's name to its images and its render settings."""

import re
from pathlib import Path

from msgspec.structs import replace

from loaderd.assets.types import Alpha, Material, Wrap
from loaderd.formats.catalogue import FileError
from loaderd.formats.interface import Files, query
from loaderd.formats.maszyna.graphics.finding import AssetFinder, SearchPath, stem_of
from loaderd.formats.maszyna.graphics.mat import Mat, read_mat
from loaderd.formats.maszyna.graphics.words import read_file

MADE_BY_THE_GAME = re.compile(r"(^|/)(make|internal_src):")
WHITE = (1.0, 1.0, 1.0, 1.0)


def resolve_material(finder: AssetFinder, slot: Material, name: str, folders: SearchPath) -> Material:
    """Fill a slot with the material of a name. A missing image keeps the name that it was written under."""
    if name.lower() in ("", "none") or MADE_BY_THE_GAME.search(name):
        return replace(slot, alpha="opaque")
    mat = mat_named(finder, name, folders)
    material = replace(slot, name=stem_of(name), alpha="opaque")
    if mat.glow is not None:
        material = replace(material, unlit=mat.glow > 1, glows_below=min(max(mat.glow, 0.0), 1.0))
    if not (image := _image_name(finder, mat.image, folders)):
        return material
    return replace(
        material,
        colour=WHITE,  # The game does not tint an image.
        image=image,
        normal_image=_image_name(finder, mat.normal_image, folders),
        wrap=_wrap(mat.image or ""),
        alpha=_alpha(slot.alpha, mat.opacity),
        cutoff=min(abs(mat.opacity or 0.5), 1.0),
    )


def mat_named(finder: AssetFinder, name: str, folders: SearchPath) -> Mat:
    """Read a material's `.mat`. Without such a file, the name is taken for an image's."""
    path = finder.mat(name, folders)
    return _mat_in(finder.files, finder.game, path) if path else Mat(name)


@query
def _mat_in(files: Files, game: Path, path: Path) -> Mat:
    mat, flaws = read_file(read_mat, path, (files, game))
    if flaws:
        raise FileError("unsupported", *flaws[0], path)
    return mat


def _image_name(finder: AssetFinder, written: str | None, folders: SearchPath) -> str | None:
    if not written or written == "none" or MADE_BY_THE_GAME.search(written):
        return None
    path = finder.image(written, folders)
    return finder.name_of(path) if path else stem_of(written)


def _wrap(written: str) -> tuple[Wrap, Wrap]:
    letters = written.partition(":")[2].lower()
    return "clamp" if "s" in letters else "repeat", "clamp" if "t" in letters else "repeat"


def _alpha(slot: Alpha, opacity: float | None) -> Alpha:
    """The opaque pass drops texels below the opacity. Where no pass is fixed, an opacity of 0 blends."""
    if slot == "mask":
        return "opaque" if opacity == 0 else "mask"
    return "mask" if slot == "opaque" and opacity else "blend"
