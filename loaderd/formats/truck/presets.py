"""Presets: the values that directives put in force for the rows after them.

A preset is an immutable value, so rows with equal presets have the same one, wherever they stand.
"""

from typing import Any, ClassVar, Self

from msgspec import Struct, structs
from xxhash import xxh3_64_hexdigest


class Preset(Struct, frozen=True, cache_hash=True):
    """The base of the six kinds. Each one's defaults are the game's built-in values."""

    KIND: ClassVar[str]  # the field of `Presets` that holds it

    @property
    def name(self) -> str:
        """A name that depends on the values alone: `beam-default`, or one like `beam-4f09c2d1`."""
        if self == type(self)():
            return f"{self.KIND}-default"
        values = [value + 0.0 if isinstance(value, int | float) else value for value in structs.astuple(self)]
        return f"{self.KIND}-{xxh3_64_hexdigest(ascii(values).encode())[:8]}"

    def replace(self, **changes: Any) -> Self:
        return structs.replace(self, **changes)


class BeamPreset(Preset, frozen=True):
    """`set_beam_defaults` and `set_beam_defaults_scale`. The game's floors are applied to `deform`."""

    KIND = "beam"
    spring: float = 9_000_000.0
    damping: float = 12_000.0
    deform: float = 400_000.0
    strength: float = 1_000_000.0
    diameter: float = 0.05
    material: str = "tracks/beam"
    plastic: float = 0.0
    spring_scale: float = 1.0
    damping_scale: float = 1.0
    deform_scale: float = 1.0
    strength_scale: float = 1.0


class NodePreset(Preset, frozen=True):
    """`set_node_defaults`."""

    KIND = "node"
    load_weight: float | None = None
    friction: float = 1.0
    volume: float = 1.0
    surface: float = 1.0
    options: str = ""


class MinimassPreset(Preset, frozen=True):
    """`set_default_minimass`. Without a mass, the `minimass` section decides."""

    KIND = "minimass"
    mass: float | None = None


class InertiaPreset(Preset, frozen=True):
    """`set_inertia_defaults`."""

    KIND = "inertia"
    start_delay: float = 0.0
    stop_delay: float = 0.0
    start_function: str = ""
    stop_function: str = ""


class MaterialPreset(Preset, frozen=True):
    """`set_managedmaterials_options`."""

    KIND = "material"
    double_sided: bool = False


class DetacherPreset(Preset, frozen=True):
    """`detacher_group`."""

    KIND = "detacher"
    group: int = 0


class Presets(Struct, frozen=True, cache_hash=True):
    """One preset of each kind."""

    beam: BeamPreset = BeamPreset()
    node: NodePreset = NodePreset()
    minimass: MinimassPreset = MinimassPreset()
    inertia: InertiaPreset = InertiaPreset()
    material: MaterialPreset = MaterialPreset()
    detacher: DetacherPreset = DetacherPreset()

    def having(self, preset: Preset) -> "Presets":
        """Return these presets, with the given one in place of the one of its kind."""
        return structs.replace(self, **{preset.KIND: preset})
