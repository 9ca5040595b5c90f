"""Load, edit and save Rigs of Rods truckfiles. See docs/truckfiles.md.

truck = Truck.load("semi.truck")
a, b = truck.rows(rows.Node)[:2]
truck.add(rows.Beam(a, b))
truck.save()
"""

from loaderd.formats.truck import rows
from loaderd.formats.truck.document import Truck
from loaderd.formats.truck.errors import EditError, FileChangedError, InUseError
from loaderd.formats.truck.presets import (
    BeamPreset,
    DetacherPreset,
    InertiaPreset,
    MaterialPreset,
    MinimassPreset,
    NodePreset,
    Preset,
    Presets,
)
from loaderd.formats.truck.spawn import Vehicle
from loaderd.scene.errors import LoadError

__all__ = [
    "BeamPreset",
    "DetacherPreset",
    "EditError",
    "FileChangedError",
    "InUseError",
    "InertiaPreset",
    "LoadError",
    "MaterialPreset",
    "MinimassPreset",
    "NodePreset",
    "Preset",
    "Presets",
    "Truck",
    "Vehicle",
    "rows",
]
