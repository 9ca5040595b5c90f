"""Rows that describe the vehicle as a whole."""

from typing import Annotated

from loaderd.formats.truck.rows.base import Fallback, Inline, OneOf, Point, Refers, Row, not_negative


class Author(Inline):
    KEYWORD = "author"
    SPACED = 1
    role: str
    forum_id: int = -1
    name: str = ""
    email: str = ""


class FileInfo(Inline):
    KEYWORD = "fileinfo"
    uid: str
    category: int = -1
    version: int = 0


class FileFormatVersion(Inline):
    KEYWORD = "fileformatversion"
    version: int


class Guid(Inline):
    KEYWORD = "guid"
    guid: str


class SectionConfig(Inline):
    """Declares a module, which may have no rows."""

    KEYWORD = "sectionconfig"
    SPACED = 1
    version: int
    name: str


class DefaultSkin(Inline):
    """The game reads each `_` in the name as a space."""

    KEYWORD = "default_skin"
    skin: str


class GroundModel(Inline):
    KEYWORD = "submesh_groundmodel"
    model: str


class ExtCamera(Inline):
    KEYWORD = "extcamera"
    SPACED = 1
    mode: Annotated[str, OneOf(("classic", "cinecam", "node"))]
    node: Annotated[Point | None, Refers("node")] = None


class CollisionRange(Inline):
    KEYWORD = "set_collision_range"
    distance: Annotated[float, Fallback(0.02, unless=not_negative)]


class SkeletonSettings(Inline):
    KEYWORD = "set_skeleton_settings"
    range: Annotated[float, Fallback(150.0, unless=not_negative)]
    thickness: Annotated[float, Fallback(0.01, unless=not_negative)] = 0.01


class Description(Row):
    KEYWORD = "description"
    ORDER = ()
    text: str


class Help(Row):
    KEYWORD = "help"
    ORDER = ()
    material: str


class GuiSetting(Row):
    KEYWORD = "guisettings"
    SPACED = 1
    key: str
    value: str


class DashboardInput(Row):
    KEYWORD = "customdashboardinputs"
    name: str
    type: str

    def rejection(self) -> str | None:
        known = self.type in ("bool", "int", "float", "string")
        return None if known else "its type is none of bool, int, float and string"


class AssetPack(Row):
    KEYWORD = "assetpacks"
    filename: str


class Script(Row):
    KEYWORD = "scripts"
    filename: str
