"""The formats, by file name. Each is imported on first use, so that commands start quickly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from loaderd.twins.codec import Codec

if TYPE_CHECKING:
    from loaderd.formats.catalogue import Cataloguer
    from loaderd.formats.interface import Linker


@dataclass(frozen=True)
class Format:
    """A package with the modules `link`, a `Linker`, and `twin`, which has `codec_for(path)`.

    If it has assets, it also has `catalogue`, a `Cataloguer`.
    """

    package: str
    scenes: tuple[str, ...]  # suffixes of the files that are whole scenes
    fragments: tuple[str, ...]  # suffixes of the other files that can be an entry file
    compiled: tuple[str, ...]  # endings of the names of files whose twin lies beside them
    models: tuple[str, ...] = ()  # suffixes of the meshes that can be exported alone
    module: str = "link"  # the name of its `Linker`

    @property
    def linker(self) -> "Linker":
        return cast("Linker", import_module(f"{__name__}.{self.package}.{self.module}"))

    @property
    def cataloguer(self) -> "Cataloguer | None":
        name = f"{__name__}.{self.package}.catalogue"
        return cast("Cataloguer", import_module(name)) if find_spec(name) else None

    @cached_property
    def codec_for(self) -> Callable[[str], Codec[Any] | None]:
        return cast(
            "Callable[[str], Codec[Any] | None]", import_module(f"{__name__}.{self.package}.twin").codec_for
        )


TRUCKFILES = (".truck", ".car", ".load", ".trailer", ".airplane", ".boat", ".train", ".fixed", ".machine")
FORMATS = (
    Format(
        "maszyna", (".scn",), (".scm", ".inc", ".ctr"), (".scn", ".scm", ".inc", ".ctr"), (".e3d", ".t3d")
    ),
    Format("msts", (".act", ".srv", ".trk"), (), (".tdb", "tsection.dat"), (".s",)),
    Format("truck", TRUCKFILES, (), TRUCKFILES),
)
# Entry files that are no source of a scene: a mod's archive, a model, and what can only be checked.
OTHER_ENTRIES = (
    Format("truck", (), (".zip",), (), module="mods"),
    Format("maszyna", (), (".fiz", ".e3d", ".t3d"), (), module="alone"),
    Format("msts", (), (".con", ".pat", ".eng", ".wag", ".s"), (), module="alone"),
)
COMPILED = tuple(ending for format in FORMATS for ending in format.compiled)


def format_of(entry: Path, among: tuple[Format, ...] = FORMATS) -> Format | None:
    name = entry.name.lower()
    return next((format for format in among if name.endswith(format.scenes + format.fragments)), None)


def codec_of(path: str) -> Codec[Any] | None:
    """Return the codec of a file that is baked, and whose twin lies beside it."""
    lowered = path.lower()
    for format in FORMATS:
        if lowered.endswith(format.compiled):
            return format.codec_for(path)
    return None
