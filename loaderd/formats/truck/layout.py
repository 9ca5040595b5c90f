"""The lines of a document, and the fixed orders of its kinds of row."""

from msgspec import Struct

from loaderd.formats.truck import rows
from loaderd.formats.truck.keywords import TITLE
from loaderd.formats.truck.rows import Module, Row
from loaderd.formats.truck.source import Encoding


class Line(Struct, eq=False):
    """A line that is not a row: a comment, a keyword, a directive, or one that the game ignores.

    The last kind has the keyword `DATA`. `modules` are those that are open after the line.
    """

    source: str
    keyword: str
    modules: tuple[Module, ...]


class Layout(Struct):
    """A whole file. `modules` starts with the root."""

    lines: list[Line | Row]
    modules: list[Module]
    encoding: Encoding
    last_unended: Line | Row | None = None  # the last line, if it had no line end

    def rows(self) -> list[Row]:
        return [line for line in self.lines if isinstance(line, Row)]

    def keywords(self) -> set[str]:
        return {line.keyword for line in self.lines if isinstance(line, Line)}

    def title_index(self) -> int | None:
        titles = (
            at for at, line in enumerate(self.lines) if isinstance(line, Line) and line.keyword == TITLE
        )
        return next(titles, None)

    @property
    def title(self) -> str:
        index = self.title_index()
        return "" if index is None else self.lines[index].source.strip(" \t\r\n")


def _families(text: str) -> list[tuple[type[Row], ...]]:
    return [tuple(getattr(rows, name) for name in family.split("+")) for family in text.split()]


# The rows of a family share one list in the game, or belong to one another, so their order counts.
# This is the game's order of spawning. What it handles outside that order comes last.
SPAWN_ORDER = _families("""
    Minimass CollisionRange Author Description ManagedMaterial Globals Help Engine EngineOptions EngineTurbo
    TorqueCurve Brakes DashboardInput GuiSetting Script
    Node NamedNode Cinecam Wheel Wheel2 MeshWheel MeshWheel2 FlexbodyWheel WheelDetacher
    Beam Shock Shock2 Shock3 Command+Command2 Hydro Trigger Rope
    AntiLockBrakes Flare+Flare2 Flare3 FlareGroup Axle TransferCase InterAxle Submesh+Texcoord+Cab+Backmesh
    Contacter Camera Hook Tie Ropable Animator
    FuseDrag Turbojet Prop+Animation+PropCameraMode TractionControl Rotator Rotator2 LockGroup RailGroup
    SlideNode Particle CruiseControl SpeedLimiter CollisionBox Exhaust ExtCamera CameraRail+CameraRailNode
    Pistonprop Turboprop+Turboprop2 Screwprop Fix Flexbody+Forset+Forvert+FlexbodyCameraMode Wing Airbrake
    SoundSource SoundSource2
    VideoCamera MaterialFlareBinding GroundModel SkeletonSettings DefaultSkin AssetPack
    FileFormatVersion FileInfo Guid SectionConfig
""")
_HEADING = _families("""
    FileFormatVersion FileInfo Guid Author Description SectionConfig DefaultSkin AssetPack SkeletonSettings
    GroundModel
""")
WRITTEN_ORDER = _HEADING + [family for family in SPAWN_ORDER if family not in _HEADING]

SPAWN_RANK = {kind: rank for rank, family in enumerate(SPAWN_ORDER) for kind in family}
WRITTEN_RANK = {kind: rank for rank, family in enumerate(WRITTEN_ORDER) for kind in family}
SECTION_KINDS = {kind.KEYWORD: kind for kind in SPAWN_RANK if not kind.INLINE}
INLINE_KINDS = {kind.KEYWORD: kind for kind in SPAWN_RANK if kind.INLINE}
