"""Finds the files that a scenery names but that only the game opens, to spell them as on disk."""

import posixpath
import re
from typing import NamedTuple, Protocol

from loaderd.formats.interface import Files, small_query
from loaderd.scene.diagnostics import Diagnostics, Place, quoted
from loaderd.scene.errors import LoadError, path_text
from loaderd.system.paths import relative

MESH_FOLDERS = ("", "models")
MESH_SUFFIXES = (".e3d", ".t3d")
SOUND_SUFFIXES = (".ogg", ".flac", ".wav")
NO_MESH = "notload"  # The game does not miss a model file of this name.
TEXTURE_FOLDERS = ("", "textures")
GENERATED = ("make:", "internal_src:")  # how the names of materials start that have no file
SKIN_SLOTS = 4
PLACEHOLDER = re.compile(r"\([pP][0-9]+\)")
SPEED_LIMIT = re.compile(
    r"\+?0*(1[1-9]|[2-9][0-9]|1[0-9][0-9])(?![0-9])"
)  # 11 to 199, in the place of a timetable
MATERIAL_SUFFIXES = (".mat", ".dds", ".tga", ".png", ".ktx", ".bmp", ".jpg", ".tex")


class Located(Protocol):
    @property
    def place(self) -> Place: ...


class Installation(NamedTuple):
    """Where a load's files lie, and what it is to say about them."""

    scenery: str
    checks_case: bool = False
    checks_assets: bool = False

    @property
    def checks_files(self) -> bool:
        return self.checks_case or self.checks_assets

    def label_of(self, path: str) -> str:
        """Return how the keys of chunks name a part."""
        inside = path.startswith(f"{self.scenery}/")
        return path_text(path[len(self.scenery) + 1 :] if inside else relative(path, self.scenery))


class Found(NamedTuple):
    name: str  # relative to the folder that it was looked for in
    in_game: str  # relative to the game's folder


class Assets:
    def __init__(self, files: Files, installation: Installation, diagnostics: Diagnostics) -> None:
        self._files = files
        self._installation = installation
        self._diagnostics = diagnostics
        self._game, self._scenery = posixpath.split(installation.scenery)

    def mesh(self, written: str, user: Located | None) -> str:
        if user is None:
            return mesh_on_disk(self._files, self._game, written)
        return self._spelled(
            "model", written, MESH_FOLDERS, MESH_SUFFIXES, None if written == NO_MESH else user
        )

    def meshes(self, written: list[str]) -> list[str]:
        """As `mesh` without its reports, for all the meshes of a part at once."""
        distinct = dict.fromkeys(written)
        spelled = dict(
            zip(distinct, meshes_on_disk(self._files, self._game, "\0".join(distinct)), strict=False)
        )
        return [spelled[name] for name in written]

    def sound(self, written: str, user: Located) -> str | None:
        if written in ("", "none"):
            return None
        folders = ("", "sounds") if "/" in written.replace("\\", "/") else ("sounds",)
        return self._spelled("sound", written, folders, SOUND_SUFFIXES, user)

    def material(self, written: str | None, user: Located) -> str | None:
        """A material is a name, which the game completes in ways of its own, so it is not respelled."""
        if written is None:
            return None
        name = written.partition("|")[0]
        has_file = name.lower() not in ("", "none") and not name.startswith(GENERATED)
        # An event fills a placeholder in as it runs.
        if self._installation.checks_files and has_file and not PLACEHOLDER.search(name):
            self._spelled("texture", name.partition(":")[0], TEXTURE_FOLDERS, MATERIAL_SUFFIXES, user)
        return written.replace("\\", "/")

    def skin(self, written: str | None, user: Located) -> None:
        """Look for a model's skin: a list such as `a|b`, a series that starts with `a,1`, or one material."""
        if written is None or written.startswith("*") or not self._installation.checks_files:
            return
        names = list(filter(None, written.split("|")))[:SKIN_SLOTS]
        if "|" not in written and search(
            self._files, self._game, f"{written},1", TEXTURE_FOLDERS, MATERIAL_SUFFIXES
        ):
            names = [f"{written},1.mat"]  # The extension is dropped again.
        for name in names:
            self.material(name, user)

    def timetable(self, written: str | None, user: Located) -> str | None:
        if written is None:
            return None
        scenery = (self._scenery,)
        if SPEED_LIMIT.match(written) and not search(self._files, self._game, written, scenery, (".txt",)):
            return written.replace("\\", "/")
        return self._spelled("timetable", f"{written}.txt", scenery, (".txt",), user)[: -len(".txt")]

    def script(self, written: str, user: Located) -> str:
        """This is the one path that the game does not lower-case."""
        written = posixpath.normpath(written.replace("\\", "/"))
        suffixes = (posixpath.splitext(written)[1],)
        path = self._spelled("script", written, (self._scenery,), suffixes, user)
        if self._installation.checks_case and path != written:
            message = f"{quoted(written)} is {quoted(path)} on disk, so on Linux it is not found"
            self._diagnostics.warning("path-case", user.place, message)
        return path

    def beside_scenery(self, written: str) -> str:
        found = search(self._files, self._game, written, (self._scenery,), ("",))
        return found.name if found else written.replace("\\", "/")

    def _spelled(
        self,
        what: str,
        written: str,
        folders: tuple[str, ...],
        suffixes: tuple[str, ...],
        user: Located | None,
    ) -> str:
        written = written.replace("\\", "/")
        found = search(self._files, self._game, posixpath.splitext(written)[0], folders, suffixes)
        if user and found is None and self._installation.checks_assets:
            looked = f"{folders[-1]}/ as {' or '.join(suffixes)}"
            message = f"the {what} {quoted(written)} is not in {looked}; the game goes on without it"
            self._diagnostics.error(f"missing-{what}", user.place, message, subject=written)
        elif user and found and self._installation.checks_case and what != "script":
            on_disk = found.name if what == "timetable" else found.in_game
            check_case(on_disk, user.place, self._diagnostics)
        return found.name if found else written


@small_query
def meshes_on_disk(files: Files, game: str, names: str) -> list[str]:
    """NULs separate the names, so that a stored part has one short dependency for all its meshes."""
    return files.ask_each((mesh_on_disk, game), names.split("\0"))


@small_query
def mesh_on_disk(files: Files, game: str, written: str) -> str:
    written = written.replace("\\", "/")
    found = search(files, game, posixpath.splitext(written)[0], MESH_FOLDERS, MESH_SUFFIXES)
    return found.name if found else written


@small_query
def search(
    files: Files, game: str, stem: str, folders: tuple[str, ...], suffixes: tuple[str, ...]
) -> Found | None:
    bases = [base for folder in folders if (base := _find(files, game, folder) if folder else game)]
    for suffix in suffixes:
        for base in bases:
            if path := _find(files, base, stem + suffix):
                return Found(path_text(relative(path, base)), path_text(relative(path, game)))
    return None


def _find(files: Files, folder: str, written: str) -> str | None:
    try:
        return files.find_name(folder, written)
    except LoadError:
        return None


def check_case(on_disk: str, place: Place, diagnostics: Diagnostics) -> None:
    if on_disk.encode() != on_disk.encode().lower():
        message = (
            f"{quoted(on_disk)} has capitals on disk; the game lower-cases paths, so on Linux it is not found"
        )
        diagnostics.warning("path-case", place, message)
