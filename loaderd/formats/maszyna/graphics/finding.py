"""The game's rules for finding a model, a material and an image. Names are relative to the game's folder."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from loaderd.formats.interface import Files
from loaderd.scene.diagnostics import quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import relative

MODEL_SUFFIXES = (".e3d", ".t3d")
IMAGE_SUFFIXES = (".dds", ".tga", ".ktx", ".png", ".bmp", ".jpg", ".tex")
TEXTURES = "textures/"
SKIN_SLOTS = 4

# In the name of a vehicle's model, this ends the vehicle's folder, where its materials are looked for.
END_OF_FOLDER = "/./"

SearchPath = tuple[str, ...]  # the folders that are searched for a material, in order


def search_path(*current: str) -> SearchPath:
    return tuple(dict.fromkeys([*current, "", TEXTURES]))


SCENERY_SEARCH_PATH = search_path(TEXTURES)


def is_vehicle_model(name: str) -> bool:
    return name.startswith("dynamic/") and END_OF_FOLDER in name


def search_paths_of_model(name: str) -> tuple[SearchPath, SearchPath]:
    """Return the search path for a model's own materials, and the one for its skins."""
    if is_vehicle_model(name):
        folders = search_path(name.partition(END_OF_FOLDER)[0] + "/")
        return folders, folders
    return search_path(TEXTURES + name[: name.rfind("/") + 1]), SCENERY_SEARCH_PATH


def stem_of(written: str) -> str:
    """Return a name without its extension, and without what may follow a `|` or a `:`."""
    name = written.partition("|")[0].partition(":")[0]
    return posixpath.splitext(name.replace("\\", "/").lstrip("/"))[0]


@dataclass(frozen=True)
class AssetFinder:
    files: Files
    game: Path

    def model(self, written: str) -> Path:
        stem = posixpath.splitext(written.replace("\\", "/"))[0]
        path = self._first(folder + stem + suffix for suffix in MODEL_SUFFIXES for folder in ("", "models/"))
        if not path:
            # This raises for a name that leads outside the roots.
            self.files.find(self.game, f"models/{written}")
            where = "" if is_vehicle_model(written) else " in models/"
            name = quoted(stem.replace(END_OF_FOLDER, "/"))
            raise LoadError("not_found", f"there is no {name}{where}, as .e3d or as .t3d")
        return path

    def mat(self, written: str, folders: SearchPath) -> Path | None:
        return self._first(f"{folder}{stem_of(written)}.mat" for folder in folders)

    def image(self, written: str, folders: SearchPath) -> Path | None:
        """A `.dds` in any folder of the search path is preferred to every other format."""
        stems = [folder + stem_of(written) for folder in folders]
        names = (stem + suffix for stem in stems for suffix in IMAGE_SUFFIXES[1:])
        return self._first(f"{stem}.dds" for stem in stems) or self._first(names)

    def skins(self, word: str | None, folders: SearchPath) -> list[str]:
        """Return the materials that a skin's word puts into the slots, from the first."""
        if not word or word.lower() == "none" or word.startswith("*"):  # A star starts a display's text.
            return []
        if "|" in word:
            return [name for name in word.split("|") if name][:SKIN_SLOTS]
        numbered: list[str] = []
        for slot in range(1, SKIN_SLOTS + 1):
            name = f"{word},{slot}.mat"  # The extension is dropped again, and not a part of the word.
            if not (self.mat(name, folders) or self.image(name, folders)):
                break
            numbered.append(name)
        return numbered or [word]

    def name_of(self, path: Path) -> str:
        return path_text(relative(path, self.game))

    def _first(self, names: Iterable[str]) -> Path | None:
        """A name such as `../x` may lead outside the roots from one place, and to a file from the next."""
        for name in names:
            try:
                if path := self.files.find(self.game, name):
                    return path
            except LoadError as error:
                if error.code != "outside_root":
                    raise
        return None
