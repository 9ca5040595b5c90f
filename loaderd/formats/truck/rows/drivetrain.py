"""Rows of wheels, the drivetrain, and whatever else moves a vehicle in air or water."""

from typing import Annotated, ClassVar

from msgspec import Struct

from loaderd.formats.truck.limits import MAX_RAYS, enforce
from loaderd.formats.truck.rows.base import (
    Beyond,
    Count,
    Eight,
    Inline,
    OneOf,
    OptionalRef,
    Point,
    Ref,
    Refers,
    Row,
    SpawnedRef,
    Xy,
    Xyz,
    order,
)

_HUB = "width rays axle1 axle2 rigidity braking propulsion arm mass"
Side = Annotated[str, OneOf(("l", "r"))]


class AnyWheel(Row, kw_only=True):
    """The base of the five kinds of wheel."""

    USES = ("beam", "node")
    RINGS: ClassVar[int] = 1
    BEAMS_PER_RAY: ClassVar[int] = 8  # without the one to the rigidity node
    width: float = 0.0
    rays: int
    axle1: Ref
    axle2: Ref
    rigidity: Annotated[Point | None, Refers("node", absent="9999")] = None
    braking: Annotated[int, OneOf((0, 1, 2, 3, 4))] = 0
    propulsion: Annotated[int, OneOf((0, 1, 2))] = 0
    arm: Ref
    mass: float

    @property
    def nodes(self) -> list["WheelNode"]:
        """The nodes that it generates, in the order of their numbers."""
        enforce(self.rays, MAX_RAYS, "rays in a wheel", self.line)
        rings, rays = range(self.RINGS), range(self.rays)
        return [WheelNode(self, ring, ray, side) for ring in rings for ray in rays for side in (0, 1)]

    def rejection(self) -> str | None:
        return "it has no rays" if self.rays < 1 else None


class WheelNode(Struct, Point, frozen=True):
    """A generated node. Of two rings, 0 is the rim. Side 0 is that of the axle node with the lower z."""

    wheel: AnyWheel
    ring: int
    ray: int
    side: int


class Wheel(AnyWheel, kw_only=True):
    KEYWORD = "wheels"
    ORDER = order(f"radius {_HUB} spring damping face_material band_material")
    SPACED = 13
    radius: float
    spring: float
    damping: float
    face_material: str
    band_material: str


class TwoRingWheel(AnyWheel, kw_only=True):
    RINGS = 2
    rim_radius: float
    tyre_radius: float
    rim_spring: float
    rim_damping: float
    tyre_spring: float
    tyre_damping: float


class Wheel2(TwoRingWheel, kw_only=True):
    KEYWORD = "wheels2"
    BEAMS_PER_RAY = 24
    ORDER = order(
        f"rim_radius tyre_radius {_HUB} rim_spring rim_damping tyre_spring tyre_damping "
        "face_material band_material"
    )
    SPACED = 16
    face_material: str
    band_material: str


class MeshWheel(AnyWheel, kw_only=True):
    KEYWORD = "meshwheels"
    ORDER = order(f"tyre_radius rim_radius {_HUB} spring damping side mesh material")
    SPACED = 15
    tyre_radius: float
    rim_radius: float
    spring: float
    damping: float
    side: Side
    mesh: str
    material: str


class MeshWheel2(MeshWheel):
    KEYWORD = "meshwheels2"


class FlexbodyWheel(TwoRingWheel, kw_only=True):
    KEYWORD = "flexbodywheels"
    BEAMS_PER_RAY = 20
    ORDER = order(
        f"tyre_radius rim_radius {_HUB} tyre_spring tyre_damping rim_spring rim_damping side "
        "rim_mesh tyre_mesh"
    )
    SPACED = 17
    side: Side
    rim_mesh: str = ""
    tyre_mesh: str = ""


class WheelDetacher(Row):
    KEYWORD = "wheeldetachers"
    wheel: Annotated[AnyWheel | Beyond, Refers("wheel")]
    detacher_group: int


class Engine(Row):
    KEYWORD = "engine"
    ORDER = order("shift_down_rpm shift_up_rpm torque final_ratio reverse_ratio neutral_ratio")
    shift_down_rpm: float
    shift_up_rpm: float
    torque: float
    final_ratio: float
    reverse_ratio: float
    neutral_ratio: float
    forward_ratios: tuple[float, ...]


class EngineOptions(Row):
    KEYWORD = "engoption"
    inertia: float
    type: Annotated[str, OneOf(("t", "c", "e"))] = "t"
    clutch_force: float = -1.0
    shift_time: float = -1.0
    clutch_time: float = -1.0
    post_shift_time: float = -1.0
    stall_rpm: float = -1.0
    idle_rpm: float = -1.0
    max_idle_mixture: float = -1.0
    min_idle_mixture: float = -1.0
    braking_torque: float = -1.0


class EngineTurbo(Row):
    KEYWORD = "engturbo"
    version: int
    inertia_factor: float
    count: int
    parameters: Annotated[tuple[float, ...], Count(1, 11)]


class TorqueCurve(Row):
    """The name of one of the game's curves, or else one point."""

    KEYWORD = "torquecurve"
    ORDER = ()
    COMMAS = True
    rpm: float = 0.0
    fraction: float = 0.0
    model: str = ""


class Brakes(Row):
    KEYWORD = "brakes"
    force: float
    parking_force: float = -1.0


class Axle(Row):
    """Each wheel is named by its two axle nodes."""

    KEYWORD = "axles"
    ORDER = ()
    COMMAS = True
    wheel1: Annotated[tuple[Point, ...], Refers("node"), Count(2, 2)] = ()
    wheel2: Annotated[tuple[Point, ...], Refers("node"), Count(2, 2)] = ()
    differentials: str = "ol"

    def rejection(self) -> str | None:
        return None if self.wheel1 and self.wheel2 else "it needs both w1 and w2"


AxleRef = Annotated[Axle | Beyond, Refers("axle")]


class InterAxle(Row):
    KEYWORD = "interaxles"
    ORDER = order("axle_a axle_b")
    COMMAS = True
    axle_a: AxleRef
    axle_b: AxleRef
    differentials: str = "l"

    def rejection(self) -> str | None:
        return "it joins an axle to itself" if self.axle_a == self.axle_b else None


class TransferCase(Row):
    KEYWORD = "transfercase"
    axle_a: AxleRef
    axle_b: Annotated[Axle | Beyond | None, Refers("axle", absent="-1")]
    has_2wd: int = 1
    has_2wd_low: int = 0
    ratios: Annotated[tuple[float, ...], Count(0)] = ()

    def rejection(self) -> str | None:
        if self.axle_b is None and not self.has_2wd:
            return "it has neither a second axle nor two-wheel drive"
        return "it joins an axle to itself" if self.axle_a == self.axle_b else None


class AntiLockBrakes(Inline):
    KEYWORD = "AntiLockBrakes"
    ORDER = order("force min_speed")
    COMMAS = True
    force: float
    min_speed: float  # the game drops its fraction
    pulse: float = 0.0
    on: bool = True
    no_dash: bool = False
    no_toggle: bool = False


class TractionControl(Inline):
    KEYWORD = "TractionControl"
    ORDER = order("force slip")
    COMMAS = True
    force: float
    slip: float
    fade: float = 0.0
    pulse: float = 0.0
    on: bool = False
    no_dash: bool = False
    no_toggle: bool = False


class CruiseControl(Inline):
    KEYWORD = "cruisecontrol"
    min_speed: float
    auto_brake: int


class SpeedLimiter(Inline):
    KEYWORD = "speedlimiter"
    max_speed: float


class Wing(Row):
    KEYWORD = "wings"
    nodes: Eight
    texcoords: Annotated[tuple[float, ...], Count(8, 8)]
    surface: Annotated[str, OneOf(tuple("nabferSTcdghUVij"))] = "n"
    chord: float = -1.0
    min_deflection: float = -1.0
    max_deflection: float = -1.0
    airfoil: str = ""
    efficacy: float = 1.0

    def rejection(self) -> str | None:
        return None if self.airfoil else "it has no airfoil"


class Airbrake(Row):
    KEYWORD = "airbrakes"
    ref: Ref
    x: Ref
    y: Ref
    extra: Ref
    offset: Xyz
    width: float
    height: float
    max_angle: float
    uv1: Xy
    uv2: Xy


class FuseDrag(Row):
    """Without a width, the game works out the area and multiplies it by `area_factor`."""

    KEYWORD = "fusedrag"
    ORDER = order("front rear")
    front: Ref
    rear: Ref
    width: float | None = None
    area_factor: float = 1.0
    airfoil: str = "NACA0009.afl"


class Turbojet(Row):
    KEYWORD = "turbojets"
    front: Ref
    back: Ref
    side: Ref
    reversible: int
    dry_thrust: float
    wet_thrust: float
    front_diameter: float
    back_diameter: float
    nozzle_length: float


class Turboprop(Row):
    KEYWORD = "turboprops"
    ref: Ref
    axis: Ref
    tip1: Ref
    tip2: Ref
    tip3: OptionalRef
    tip4: OptionalRef
    power: float
    airfoil: str


OptionalSpawnedRef = Annotated[Point | None, Refers("spawned", absent="-1")]


class Turboprop2(Turboprop, kw_only=True):
    KEYWORD = "turboprops2"
    ORDER = order("ref axis tip1 tip2 tip3 tip4 couple power airfoil")
    couple: OptionalSpawnedRef = None


class Pistonprop(Row):
    KEYWORD = "pistonprops"
    ref: SpawnedRef
    axis: SpawnedRef
    tip1: SpawnedRef
    tip2: SpawnedRef
    tip3: OptionalSpawnedRef
    tip4: OptionalSpawnedRef
    couple: OptionalSpawnedRef
    power: float
    pitch: float
    airfoil: str


class Screwprop(Row):
    KEYWORD = "screwprops"
    prop: Ref
    back: Ref
    top: Ref
    power: float
