"""Rows of the node-and-beam structure."""

from typing import Annotated, ClassVar

from loaderd.formats.truck.rows.base import (
    AeroEngineRef,
    Count,
    Eight,
    Fallback,
    Four,
    Letters,
    Pair,
    Point,
    Ref,
    Refers,
    Row,
    SpawnedRef,
    Xyz,
    order,
    positive,
)

NODE_LETTERS = Letters("lmfxychebpL")

LAST_KEY = 84
_INERTIA = "start_delay stop_delay start_function stop_function"
_COMMAND = f"shortest longest contract_key extend_key options description {_INERTIA}"
_ENGINE = "affect_engine needs_engine plays_sound"


class Globals(Row):
    KEYWORD = "globals"
    dry_mass: float
    load_mass: float
    material: str = ""


class Minimass(Row):
    KEYWORD = "minimass"
    mass: float
    options: Annotated[str, Letters("l", first_only=True)] = ""


class Node(Row, Point):
    """A save sets `number`, unless the node is `misnumbered`: then nothing can refer to it."""

    KEYWORD = "nodes"
    ORDER = order("number position options load_weight")
    position: Xyz
    options: Annotated[str, NODE_LETTERS] = ""
    load_weight: float | None = None
    number: int = 0
    misnumbered: bool = False

    @property
    def is_hook(self) -> bool:
        return "h" in self.options or "h" in self.presets.node.options

    @property
    def uses(self) -> tuple[str, ...]:
        return ("node", "minimass", "beam", "detacher") if self.is_hook else ("node", "minimass")

    def __str__(self) -> str:
        return f"node {getattr(self, 'name', self.number)} on line {self.line}" if self.line else "a new node"


class NamedNode(Node, kw_only=True):
    KEYWORD = "nodes2"
    ORDER = order("name position options load_weight")
    name: str


class Cinecam(Row, Point):
    KEYWORD = "cinecam"
    USES = ("beam", "node")
    position: Xyz
    nodes: Eight
    spring: float = 8000.0
    damping: float = 800.0
    mass: Annotated[float, Fallback(20.0, unless=positive)] = 20.0


CameraMode = Annotated[Cinecam | Point | int, Refers("camera")]  # -2 is always, and -1 outside only


class Camera(Row):
    KEYWORD = "cameras"
    centre: Ref
    back: Ref
    left: Ref


class Member(Row):
    """The base of the rows that spawn as one beam."""

    USES: ClassVar[tuple[str, ...]] = ("beam", "detacher")


class Beam(Member):
    KEYWORD = "beams"
    a: Ref
    b: Ref
    options: Annotated[str, Letters("irs", neutral="vn")] = ""
    break_limit: int = 0


class Shock(Member):
    KEYWORD = "shocks"
    a: Ref
    b: Ref
    spring: float
    damping: float
    short_bound: float
    long_bound: float
    precompression: float
    options: Annotated[str, Letters("imLR", neutral="nv")] = ""


class _CheckedShock(Member):
    def rejection(self) -> str | None:
        values = ((name, getattr(self, name)) for name in self.__struct_fields__)
        return next((f"{name} is below -0.8" for name, v in values if type(v) is float and v < -0.8), None)


class Shock2(_CheckedShock):
    KEYWORD = "shocks2"
    a: Ref
    b: Ref
    spring_in: float
    damping_in: float
    spring_in_progression: float
    damping_in_progression: float
    spring_out: float
    damping_out: float
    spring_out_progression: float
    damping_out_progression: float
    short_bound: float
    long_bound: float
    precompression: float
    options: Annotated[str, Letters("imsM", neutral="nv")] = ""


class Shock3(_CheckedShock):
    KEYWORD = "shocks3"
    a: Ref
    b: Ref
    spring_in: float
    damping_in: float
    slow_in: float
    split_in: float
    fast_in: float
    spring_out: float
    damping_out: float
    slow_out: float
    split_out: float
    fast_out: float
    short_bound: float
    long_bound: float
    precompression: float
    options: Annotated[str, Letters("imM", neutral="nv")] = ""


class Driven(Member, kw_only=True):
    """The base of hydros and commands, whose own inertia counts if both of its delays are not 0."""

    USES = ("beam", "detacher", "inertia")
    start_delay: float = 0.0
    stop_delay: float = 0.0
    start_function: str = ""
    stop_function: str = ""


class Hydro(Driven):
    KEYWORD = "hydros"
    ORDER = order(f"a b factor options {_INERTIA}")
    a: Ref
    b: Ref
    factor: float
    options: Annotated[str, Letters("njisareuvxygh", neutral="")] = "n"


class _Command(Driven, kw_only=True):
    shortest: float
    longest: float
    contract_key: int
    extend_key: int
    options: Annotated[str, Letters("irfcpo")] = ""
    description: str = ""
    affect_engine: float = 1.0
    needs_engine: bool = True
    plays_sound: bool = True

    def rejection(self) -> str | None:
        """A negative key is on no keyboard, but a trigger can press it."""
        wrong = (key for key in (self.contract_key, self.extend_key) if key == 0 or key > LAST_KEY)
        return next((f"key {key} is not between 1 and {LAST_KEY}" for key in wrong), None)


class Command(_Command):
    KEYWORD = "commands"
    ORDER = order(f"a b rate {_COMMAND} {_ENGINE}")
    a: Ref
    b: Ref
    rate: float


class Command2(_Command):
    KEYWORD = "commands2"
    ORDER = order(f"a b shorten_rate lengthen_rate {_COMMAND} {_ENGINE}")
    a: Ref
    b: Ref
    shorten_rate: float
    lengthen_rate: float


class Trigger(Member):
    KEYWORD = "triggers"
    a: Ref
    b: Ref
    short_limit: float
    long_limit: float
    short_action: int
    long_action: int
    options: Annotated[str, Letters("icxbBAshHtE")] = ""
    timer: Annotated[float, Fallback(1.0, unless=positive)] = 1.0

    def rejection(self) -> str | None:
        options = set(self.options)
        if "E" in options:
            return "the option E cannot go with B, A, h, H or s" if options & set("BAhHs") else None
        if options & set("hH"):
            return None
        if options & set("BA"):
            negative = min(self.short_action, self.long_action) < 0
            return "a blocker cannot act on a negative number of triggers" if negative else None
        if 1 <= self.short_action <= LAST_KEY:
            return None
        return f"key {self.short_action} is not between 1 and {LAST_KEY}"


class Animator(Member):
    """`throttle` to `aerostatus` name the one aero engine that drives it, in each way that it does."""

    KEYWORD = "animators"
    USES = ("beam", "detacher", "inertia")
    ORDER = order("a b factor")
    COMMAS = True
    a: SpawnedRef
    b: SpawnedRef
    factor: float
    flags: tuple[str, ...] = ()
    short_limit: float | None = None
    long_limit: float | None = None
    throttle: AeroEngineRef = None
    rpm: AeroEngineRef = None
    aerotorq: AeroEngineRef = None
    aeropit: AeroEngineRef = None
    aerostatus: AeroEngineRef = None

    def rejection(self) -> str | None:
        engines = self.throttle, self.rpm, self.aerotorq, self.aeropit, self.aerostatus
        return None if any(engines) or set(self.flags) - {"vis", "inv"} else "it has no source"


class Rope(Member):
    KEYWORD = "ropes"
    a: Ref
    b: Ref
    options: Annotated[str, Letters("i", first_only=True)] = ""


class Tie(Member):
    KEYWORD = "ties"
    root: Ref
    reach: float
    rate: float
    min_length: float
    max_length: float
    options: Annotated[str, Letters("is", neutral="nv")] = ""
    max_stress: float = 100_000.0
    tie_group: int = -1


class Rotator(Row):
    KEYWORD = "rotators"
    USES = ("inertia",)
    axis: Pair
    base: Four
    rotating: Four
    rate: float
    left_key: int
    right_key: int
    start_delay: float = 0.0
    stop_delay: float = 0.0
    start_function: str = ""
    stop_function: str = ""
    engine_coupling: float = 1.0
    needs_engine: bool = False


class Rotator2(Rotator, kw_only=True):
    KEYWORD = "rotators2"
    ORDER = order(
        f"axis base rotating rate left_key right_key force tolerance description {_INERTIA} "
        "engine_coupling needs_engine"
    )
    force: float
    tolerance: float
    description: str


class Ropable(Row):
    KEYWORD = "ropables"
    node: Ref
    tie_group: int = -1
    multilock: Annotated[int, Fallback(0, unless=lambda number: number == 1)] = 0


class Hook(Row):
    KEYWORD = "hooks"
    ORDER = order("node")
    node: Ref
    range: float = 0.4
    speed: float = 1.0
    max_force: float = 10_000_000.0
    timer: float = 5.0
    hook_group: int = -1
    lock_group: int = -1
    short_limit: float = 0.0
    self_lock: bool = False
    auto_lock: bool = False
    no_disable: bool = False
    no_rope: bool = False
    visible: bool = False


class LockGroup(Row):
    KEYWORD = "lockgroups"
    number: int
    nodes: Annotated[tuple[Point, ...], Refers("spawned"), Count(1)]


class RailGroup(Row):
    KEYWORD = "railgroups"
    COMMAS = True
    number: int
    nodes: Annotated[tuple[Point, ...], Refers("node"), Count(2)]


class SlideNode(Row):
    KEYWORD = "slidenodes"
    ORDER = order("node")
    node: Ref
    rail: Annotated[tuple[Point, ...], Refers("node"), Count(0)] = ()
    spring: float | None = None
    break_force: float | None = None
    tolerance: float | None = None
    attach_rate: float | None = None
    rail_group: int | None = None
    max_distance: float | None = None
    constraints: str = ""


class CollisionBox(Row):
    KEYWORD = "collisionboxes"
    COMMAS = True
    nodes: Annotated[tuple[Point, ...], Refers("node"), Count(1)]


class Fix(Row):
    KEYWORD = "fixes"
    node: Ref


class Contacter(Row):
    KEYWORD = "contacters"
    node: Ref


class CameraRail(Row):
    """The keyword line itself, which starts a rail and owns its nodes."""

    KEYWORD = "camerarail"
    INLINE = True


class CameraRailNode(Row):
    KEYWORD = "camerarail"
    OWNER = CameraRail
    node: Ref
