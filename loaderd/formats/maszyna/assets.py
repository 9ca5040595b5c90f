"""Finds the files that a scenery names but that only the game opens, to spell them as on disk."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

from loaderd.formats.interface import Files
from loaderd.scene.diagnostics import Diagnostics, Place, quoted
from loaderd.scene.errors import LoadError, shown

MESH_SUFFIXES = (".e3d", ".t3d")
SOUND_SUFFIXES = (".ogg", ".flac", ".wav")
NO_MESH = "notload"  # The game does not miss a model file of this name.
MATERIAL_SUFFIXES = (".mat", ".dds", ".tga", ".png", ".ktx", ".bmp", ".jpg", ".tex")


class Located(Protocol):
    @property
    def place(self) -> Place: ...


@dataclass(frozen=True)
class Installation:
    """Where a load's files lie, and what it is to say about them."""

    scenery: Path
    checks_case: bool = False
    checks_assets: bool = False

    @property
    def checks_files(self) -> bool:
        return self.checks_case or self.checks_assets


class Found(NamedTuple):
    name: str  # relative to the folder that it was looked for in
    in_game: str  # relative to the game's folder


class Assets:
    def __init__(self, files: Files, installation: Installation, diagnostics: Diagnostics) -> None:
        self._files = files
        self._installation = installation
        self._diagnostics = diagnostics
        self._game = installation.scenery.parent
        self._found: dict[tuple[str, str], Found | None] = {}
        self._bases: dict[tuple[str, ...], list[Path]] = {}

    def mesh(self, written: str, user: Located | None) -> str:
        return self._spelled(
            "model", written, ("", "models"), MESH_SUFFIXES, None if written == NO_MESH else user
        )

    def sound(self, written: str, user: Located) -> str | None:
        if written in ("", "none"):
            return None
        folders = ("", "sounds") if "/" in written.replace("\\", "/") else ("sounds",)
        return self._spelled("sound", written, folders, SOUND_SUFFIXES, user)

    def material(self, written: str | None, user: Located) -> str | None:
        """A material is a name, which the game completes in ways of its own, so it is not respelled."""
        if written is None:
            return None
        if self._installation.checks_files and not written.startswith(("*", "make:", "internal_src:")):
            for each in written.split("|"):
                # An event fills a placeholder in as it runs.
                if each.lower() not in ("", "none") and "(p" not in each:
                    self._spelled(
                        "texture", each.partition(":")[0], ("", "textures"), MATERIAL_SUFFIXES, user
                    )
        return written.replace("\\", "/")

    def timetable(self, written: str | None, user: Located) -> str | None:
        if written is None:
            return None
        scenery = (self._installation.scenery.name,)
        return self._spelled("timetable", f"{written}.txt", scenery, (".txt",), user)[: -len(".txt")]

    def script(self, written: str, user: Located) -> str:
        """This is the one path that the game does not lower-case."""
        written = posixpath.normpath(written.replace("\\", "/"))
        suffixes = (posixpath.splitext(written)[1],)
        path = self._spelled("script", written, (self._installation.scenery.name,), suffixes, user)
        if self._installation.checks_case and path != written:
            message = f"{quoted(written)} is {quoted(path)} on disk, so on Linux it is not found"
            self._diagnostics.warning("path-case", user.place, message)
        return path

    def beside_scenery(self, written: str) -> str:
        found = self._search(written, (self._installation.scenery.name,), ("",))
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
        if (what, written) not in self._found:
            self._found[what, written] = self._search(posixpath.splitext(written)[0], folders, suffixes)
        found = self._found[what, written]
        if user and found is None and self._installation.checks_assets:
            looked = f"{folders[-1]}/ as {' or '.join(suffixes)}"
            message = f"the {what} {quoted(written)} is not in {looked}; the game goes on without it"
            self._diagnostics.error(f"missing-{what}", user.place, message)
        elif user and found and self._installation.checks_case and what != "script":
            on_disk = found.name if what == "timetable" else found.in_game
            check_case(on_disk, user.place, self._diagnostics)
        return found.name if found else written

    def _search(self, stem: str, folders: tuple[str, ...], suffixes: Iterable[str]) -> Found | None:
        for suffix in suffixes:
            for base in self._bases_for(folders):
                if path := self._find(base, stem + suffix):
                    return _found(path, base, self._game)
        return None

    def _bases_for(self, folders: tuple[str, ...]) -> list[Path]:
        if folders not in self._bases:
            bases = (self._find(self._game, folder) if folder else self._game for folder in folders)
            self._bases[folders] = [base for base in bases if base]
        return self._bases[folders]

    def _find(self, folder: Path, written: str) -> Path | None:
        try:
            return self._files.find(folder, written)
        except LoadError:
            return None


@lru_cache(1024)  # Thousands of parts may name the same few files.
def _found(path: Path, base: Path, game: Path) -> Found:
    return Found(shown(posixpath.relpath(path, base)), shown(posixpath.relpath(path, game)))


def check_case(on_disk: str, place: Place, diagnostics: Diagnostics) -> None:
    if on_disk.encode() != on_disk.encode().lower():
        message = (
            f"{quoted(on_disk)} has capitals on disk; the game lower-cases paths, so on Linux it is not found"
        )
        diagnostics.warning("path-case", place, message)
