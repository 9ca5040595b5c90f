"""Looks up and caches the materials and rail profiles for one generated mesh of track."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from loaderd.assets.images import decoded, read_picture
from loaderd.assets.types import BlockImage, Flaw, Material
from loaderd.formats.interface import Files, query
from loaderd.formats.maszyna.graphics.finding import SCENERY_SEARCH_PATH, AssetFinder
from loaderd.formats.maszyna.graphics.mat import Mat
from loaderd.formats.maszyna.graphics.materials import mat_named
from loaderd.formats.maszyna.graphics.profiles import BUILT_IN_RAIL, PROFILE_SEPARATORS, Rail, read_rail
from loaderd.formats.maszyna.graphics.words import read_words
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError

SHORTEST_REPEAT = 0.01


class Surfaces:
    """A damaged material or image counts as none here. It is reported when it is asked for itself."""

    def __init__(self, finder: AssetFinder) -> None:
        self.flaws: list[Flaw] = []
        self._finder = finder
        self._slots: dict[str, int] = {}
        self._mat, self.aspect, self.rail = (
            cache(self._find_mat),
            cache(self._find_aspect),
            cache(self._find_rail),
        )

    @property
    def materials(self) -> list[Material]:
        return [Material(name) for name in self._slots] or [Material()]

    def slot(self, material: str) -> int:
        return self._slots.setdefault(material, len(self._slots))

    def repeat(self, material: str, stated: float) -> float:
        """Return the metres of track that one repeat of a material covers."""
        length = self._mat(material).length
        return length if length and length >= SHORTEST_REPEAT else stated

    def _find_mat(self, material: str) -> Mat:
        with suppress(LoadError):
            return mat_named(self._finder, material, SCENERY_SEARCH_PATH)
        return Mat()

    def _find_aspect(self, material: str) -> float:
        """Return the width of a material's image over its height."""
        with suppress(LoadError):
            if (image := self._mat(material).image) and (
                path := self._finder.image(image, SCENERY_SEARCH_PATH)
            ):
                return _aspect_of(self._finder.files, path)
        return 1.0

    def _find_rail(self, name: str | None) -> Rail:
        """As in the game, the default profile stands in for a missing one, and the built-in one for that."""
        files, game = self._finder.files, self._finder.game
        written = f"models/tory/railprofile_{name or 'default'}.txt"
        try:
            if path := files.find(game, written):
                rail, flaws = read_words(
                    read_rail, PROFILE_SEPARATORS.sub(b" ", files.read(path)), (files, game)
                )
                if flaws:
                    raise LoadError("unsupported", *flaws[0])
                return rail
            if name and name != "default":
                self.flaws.append(Flaw(f"there is no {quoted(written)}, so the default rail is drawn"))
        except LoadError as error:
            self.flaws.append(Flaw(f"{quoted(written)}, line {error.line}: {error}; another rail is drawn"))
        return self.rail(None) if name and name != "default" else BUILT_IN_RAIL


@query
def _aspect_of(files: Files, path: Path) -> float:
    if isinstance(image := read_picture(files.read(path)), BlockImage):
        return image.width / image.height
    height, width, _ = decoded(image).rows.shape
    return float(width / height)
