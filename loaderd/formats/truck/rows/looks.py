"""Rows for a vehicle's meshes, lights, materials and sounds."""

from typing import Annotated

from loaderd.formats.truck.rows.base import (
    AeroEngineRef,
    Beyond,
    Count,
    Inline,
    Letters,
    OneOf,
    OptionalRef,
    Point,
    Ref,
    Refers,
    Row,
    SpawnedRef,
    Triple,
    Xy,
    Xyz,
    order,
)
from loaderd.formats.truck.rows.structure import CameraMode

FlareType = Annotated[str, OneOf(tuple("fhgtbRslrud"))]


class Mounted(Row):
    """The base of props and flexbodies: a mesh, placed in the frame of three nodes."""

    ref: Ref
    x: Ref
    y: Ref
    offset: Xyz
    rotation: Xyz
    mesh: str


class Prop(Mounted):
    """The `wheel_` fields count for a dashboard, and the `beacon_` fields for a beacon."""

    KEYWORD = "props"
    ORDER = order("ref x y offset rotation mesh")
    wheel_mesh: str = "dirwheel.mesh"
    wheel_offset: tuple[float, ...] | None = None
    wheel_angle: float = 160.0
    beacon_material: str = "tracks/beaconflare"
    beacon_colour: tuple[float, ...] = (1.0, 0.5, 0.0)


class Animation(Inline):
    """`throttle` to `aerostatus` name the one aero engine that drives it, in each way that it does."""

    KEYWORD = "add_animation"
    OWNER = Prop
    ORDER = order("ratio lower upper")
    COMMAS = True
    ratio: float
    lower: float
    upper: float
    sources: tuple[str, ...] = ()
    modes: tuple[str, ...] = ()
    event: str = ""
    link: str = ""
    flags: tuple[str, ...] = ()
    throttle: AeroEngineRef = None
    rpm: AeroEngineRef = None
    aerotorq: AeroEngineRef = None
    aeropit: AeroEngineRef = None
    aerostatus: AeroEngineRef = None


class PropCameraMode(Inline):
    KEYWORD = "prop_camera_mode"
    OWNER = Prop
    camera: CameraMode


class Flexbody(Mounted):
    KEYWORD = "flexbodies"


class Forset(Inline):
    KEYWORD = "forset"
    OWNER = Flexbody
    ORDER = ()
    COMMAS = True
    nodes: Annotated[tuple[Point, ...], Refers("forset"), Count(0)]


class Forvert(Inline):
    """`vertices` are inclusive ranges."""

    KEYWORD = "forvert"
    OWNER = Flexbody
    ORDER = order("ref x y")
    ref: SpawnedRef
    x: SpawnedRef
    y: SpawnedRef
    vertices: tuple[tuple[int, int], ...]


class FlexbodyCameraMode(Inline):
    KEYWORD = "flexbody_camera_mode"
    OWNER = Flexbody
    camera: CameraMode


class AnyFlare(Row, kw_only=True):
    """The base of the three kinds of flare. `control` counts for type `u`, a number, and `d`, a name."""

    type: FlareType = "f"
    control: int | str = -1
    blink_ms: int = -2
    size: float = -1.0
    material: str = ""

    def rejection(self) -> str | None:
        if self.type == "u" and isinstance(self.control, int) and not -1 <= self.control <= 500:
            return f"control {self.control} is not between -1 and 500"
        return None if -2 <= self.blink_ms <= 60_000 else "the blink time is not between -2 and 60000"


class Flare(AnyFlare):
    KEYWORD = "flares"
    ORDER = order("ref x y offset type control blink_ms size material")
    SPACED = 9
    ref: Ref
    x: Ref
    y: Ref
    offset: Xy


class Flare2(AnyFlare):
    KEYWORD = "flares2"
    ORDER = Flare.ORDER
    SPACED = 10
    ref: Ref
    x: Ref
    y: Ref
    offset: Xyz


class Flare3(AnyFlare):
    KEYWORD = "flares3"
    USES = ("inertia",)
    ORDER = Flare.ORDER
    SPACED = 10
    ref: SpawnedRef
    x: SpawnedRef
    y: SpawnedRef
    offset: Xyz

    def rejection(self) -> str | None:
        """The game does not validate this kind."""
        return None


class FlareGroup(Row):
    KEYWORD = "flaregroups_no_import"
    type: FlareType
    control: int = -1


class MaterialFlareBinding(Row):
    KEYWORD = "materialflarebindings"
    flare: Annotated[AnyFlare | Beyond, Refers("flare")]
    material: str


class ManagedMaterial(Row):
    KEYWORD = "managedmaterials"
    USES = ("material",)
    ORDER = order("name type diffuse")
    SPACED = 1
    name: str
    type: str
    diffuse: str
    damaged: str = ""
    specular: str = ""


class Submesh(Inline):
    """The keyword line itself, which owns the texture coordinates and triangles after it."""

    KEYWORD = "submesh"


class Texcoord(Row):
    KEYWORD = "texcoords"
    OWNER = Submesh
    node: Ref
    uv: Xy


class Cab(Row):
    KEYWORD = "cab"
    OWNER = Submesh
    nodes: Triple
    options: Annotated[str, Letters("cbpusrDFS")] = ""


class Backmesh(Inline):
    KEYWORD = "backmesh"
    OWNER = Submesh


class Exhaust(Row):
    KEYWORD = "exhausts"
    ref: Ref
    direction: Ref
    unused: float = 0.0
    particle_system: str = ""


class Particle(Row):
    KEYWORD = "particles"
    emitter: Ref
    ref: Ref
    particle_system: str


class VideoCamera(Row):
    KEYWORD = "videocamera"
    ref: Ref
    left: Ref
    bottom: Ref
    alt_ref: OptionalRef
    alt_aim: OptionalRef
    offset: Xyz
    rotation: Xyz
    fov: float
    width: int
    height: int
    near: float
    far: float
    role: int
    camera: CameraMode
    material: str
    name: str = ""


class SoundSource(Row):
    KEYWORD = "soundsources"
    node: Ref
    script: str


class SoundSource2(Row):
    KEYWORD = "soundsources2"
    node: Ref
    camera: CameraMode
    script: str
