"""Puts vehicles on their tracks."""

from pathlib import Path

from loaderd.formats.interface import Files
from loaderd.formats.maszyna.resolve.consists import Consist
from loaderd.formats.maszyna.resolve.tables import Tables
from loaderd.scene.diagnostics import Diagnostics


def place_trains(
    files: Files, game: Path, tables: Tables, consists: list[Consist], diagnostics: Diagnostics
) -> None:
    """`game` is the folder that holds `dynamic/`. Tracks are joined and events are bound by now."""
