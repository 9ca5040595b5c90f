"""Which files get twins. The compilers are imported only when such a file is met."""

from typing import Any

from loaderd.twins.codec import Codec


def codec_for(path: str) -> Codec[Any] | None:
    name = path.lower()
    if name.endswith(".tdb"):
        from loaderd.formats.msts import tdb

        return tdb.CODEC
    if name.endswith("tsection.dat"):
        from loaderd.formats.msts import tsection

        return tsection.CODEC
    return None
