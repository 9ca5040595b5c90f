"""Directives: what each does to the presets in force, and which to write to get a wanted preset."""

from abc import abstractmethod
from typing import Any, ClassVar

from msgspec import Struct, structs

from loaderd.formats.truck import keywords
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
from loaderd.formats.truck.rows.base import Inline, Row
from loaderd.formats.truck.rows.structure import NODE_LETTERS
from loaderd.formats.truck.syntax.words import read_int, read_letters

DEFORM_FLOOR = 400_000.0  # holds until advanced deformation is enabled
CREAK_FLOOR = 100_000.0  # holds until a plastic coefficient is given


class Defaults(Struct, frozen=True):
    """The presets in force, and what else the next directive depends on."""

    presets: Presets = Presets()
    deform: float = DEFORM_FLOOR  # before the floors
    advanced: bool = False
    plastic_given: bool = False

    def having(self, preset: Preset) -> "Defaults":
        return structs.replace(self, presets=self.presets.having(preset))


class Directive(Inline):
    """A directive's line. Its class sets the fields `SETS` of the preset of kind `KIND`."""

    KIND: ClassVar[str] = ""
    SETS: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def applied(self, defaults: Defaults) -> Defaults: ...

    @classmethod
    def setting(cls, wanted: Any) -> list[Any]:
        """Return the fields that give the wanted preset."""
        return [getattr(wanted, name) for name in cls.SETS]

    @classmethod
    def holds(cls, presets: Presets, wanted: Preset) -> bool:
        """Return whether the fields that this directive sets have their wanted values."""
        preset = getattr(presets, cls.KIND)
        return all(getattr(preset, name) == getattr(wanted, name) for name in cls.SETS)


class AdvancedDeformation(Directive):
    KEYWORD = keywords.ADVANCED

    def applied(self, defaults: Defaults) -> Defaults:
        return structs.replace(defaults, advanced=True)


class BeamDefaults(Directive):
    KEYWORD = "set_beam_defaults"
    KIND = "beam"
    SETS = ("spring", "damping", "deform", "strength", "diameter", "material", "plastic")
    spring: float
    damping: float | None = None
    deform: float | None = None
    strength: float | None = None
    diameter: float | None = None
    material: str | None = None
    plastic: float | None = None

    def applied(self, defaults: Defaults) -> Defaults:
        given = {name: value for name in self.SETS if (value := getattr(self, name)) is not None}
        for name, value in given.items():
            if name != "material" and value < 0:
                given[name] = getattr(BeamPreset(), name)
        deform = given.get("deform", defaults.deform)
        plastic_given = defaults.plastic_given or (self.plastic is not None and self.plastic >= 0)
        floor = DEFORM_FLOOR if not defaults.advanced else 0.0 if plastic_given else CREAK_FLOOR
        preset = defaults.presets.beam.replace(**given | {"deform": max(deform, floor)})
        return Defaults(defaults.presets.having(preset), deform, defaults.advanced, plastic_given)


class BeamScale(Directive):
    KEYWORD = "set_beam_defaults_scale"
    KIND = "beam"
    SETS = ("spring_scale", "damping_scale", "deform_scale", "strength_scale")
    spring_scale: float
    damping_scale: float
    deform_scale: float
    strength_scale: float

    def applied(self, defaults: Defaults) -> Defaults:
        return defaults.having(defaults.presets.beam.replace(**{n: getattr(self, n) for n in self.SETS}))


class NodeDefaults(Directive):
    KEYWORD = "set_node_defaults"
    KIND = "node"
    SETS = ("load_weight", "friction", "volume", "surface", "options")
    load_weight: float
    friction: float | None = None
    volume: float | None = None
    surface: float | None = None
    options: str | None = None

    def applied(self, defaults: Defaults) -> Defaults:
        numbers = {n: v for n in self.SETS[:4] if (v := getattr(self, n)) is not None and v >= 0}
        word = defaults.presets.node.options if self.options is None else self.options
        return defaults.having(NodePreset(**numbers, options=read_letters(NODE_LETTERS, "", word, [])))

    @classmethod
    def setting(cls, wanted: NodePreset) -> list[Any]:
        load = -1.0 if wanted.load_weight is None else wanted.load_weight
        return [load, wanted.friction, wanted.volume, wanted.surface, wanted.options or "n"]


class DefaultMinimass(Directive):
    KEYWORD = "set_default_minimass"
    KIND = "minimass"
    SETS = ("mass",)
    mass: float

    def applied(self, defaults: Defaults) -> Defaults:
        return defaults.having(MinimassPreset(self.mass))


class InertiaDefaults(Directive):
    KEYWORD = "set_inertia_defaults"
    KIND = "inertia"
    SETS = ("start_delay", "stop_delay", "start_function", "stop_function")
    start_delay: float
    stop_delay: float | None = None
    start_function: str | None = None
    stop_function: str | None = None

    def applied(self, defaults: Defaults) -> Defaults:
        stop_delay = self.stop_delay or 0.0
        if self.start_delay < 0 or stop_delay < 0:
            return defaults.having(InertiaPreset())
        old = defaults.presets.inertia
        functions = self.start_function or old.start_function, self.stop_function or old.stop_function
        return defaults.having(InertiaPreset(self.start_delay, stop_delay, *functions))

    @classmethod
    def setting(cls, wanted: InertiaPreset) -> list[Any]:
        if wanted == InertiaPreset():
            return [-1.0, None, None, None]
        functions = wanted.start_function or None, wanted.stop_function or None
        return [wanted.start_delay, wanted.stop_delay, *functions]


class MaterialOptions(Directive):
    KEYWORD = "set_managedmaterials_options"
    KIND = "material"
    SETS = ("double_sided",)
    flag: str

    def applied(self, defaults: Defaults) -> Defaults:
        return defaults.having(MaterialPreset(not self.flag.startswith("0")))

    @classmethod
    def setting(cls, wanted: MaterialPreset) -> list[Any]:
        return ["1" if wanted.double_sided else "0"]


class DetacherGroup(Directive):
    KEYWORD = "detacher_group"
    KIND = "detacher"
    SETS = ("group",)
    group: str

    def applied(self, defaults: Defaults) -> Defaults:
        return defaults.having(DetacherPreset(read_int(self.group, [])))

    @classmethod
    def setting(cls, wanted: DetacherPreset) -> list[Any]:
        return [str(wanted.group or "end")]


SETTERS: tuple[type[Directive], ...] = (
    BeamScale,
    BeamDefaults,
    NodeDefaults,
    DefaultMinimass,
    InertiaDefaults,
    MaterialOptions,
    DetacherGroup,
)
DIRECTIVES = {kind.KEYWORD: kind for kind in SETTERS} | {keywords.ADVANCED: AdvancedDeformation}
_USUAL_LENGTH = 4


def directives_for(
    kind: type[Directive], wanted: Preset, defaults: Defaults, old: Row | None = None
) -> list[Directive]:
    """Return the lines that give the fields of one directive their wanted values, or [] if none can.

    The last is of the given kind, and as like the `old` one as possible.
    """
    full = kind.setting(wanted)
    options = [full[:length] for length in range(min(len(full), _USUAL_LENGTH), len(full) + 1)]
    if isinstance(old, Directive):
        options.insert(0, _amended(old, wanted, defaults))
    preludes: list[list[Directive]] = [[]]
    if kind is BeamDefaults:
        preludes.append([AdvancedDeformation()])
    elif kind is InertiaDefaults:
        preludes.append([InertiaDefaults(-1.0)])  # nothing else clears a function
    for lines in ([*prelude, kind(*fields)] for prelude in preludes for fields in options):
        state = defaults
        for line in lines:
            state = line.applied(state)
        if kind.holds(state.presets, wanted):
            return lines
    return []


def _amended(old: Directive, wanted: Preset, defaults: Defaults) -> list[Any]:
    """Return a directive's fields, with only those changed that give a wrong value."""
    got = getattr(old.applied(defaults).presets, old.KIND)
    full = old.setting(wanted)
    fields = list(structs.astuple(old)[: len(full)])
    for index, name in enumerate(old.SETS):
        if getattr(got, name) != getattr(wanted, name):
            fields[:index] = [full[at] if fields[at] is None else fields[at] for at in range(index)]
            fields[index] = full[index]
    return fields
