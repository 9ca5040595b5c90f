"""How large a model or an image may be. A reader checks a stated count before it takes memory for it."""

from loaderd.scene.errors import LoadError

MAX_UNPACKED = 256 << 20  # bytes that one compressed file may inflate to
MAX_VERTICES = 4_000_000  # in one mesh, over all its levels of detail
MAX_INDICES = 24_000_000
MAX_PARTS = 65_536  # also primitives, and the matrices or submodels of a file
MAX_MATERIALS = 4096
MAX_IMAGE_SIDE = 16_384
MAX_TEXELS = 8192 * 8192


def check_limit(count: int, limit: int, what: str) -> int:
    """Return `count`, or raise `LoadError` if it is out of range. `what` is a plural: "vertices"."""
    if count < 0:
        raise LoadError("unsupported", f"it is damaged: it states {count:,} {what}")
    if count > limit:
        raise LoadError("limit", f"it has {count:,} {what}, and the limit is {limit:,}")
    return count


def check_image_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise LoadError("unsupported", f"it is damaged: it states a size of {width} x {height}")
    check_limit(max(width, height), MAX_IMAGE_SIDE, "texels along one side")
    check_limit(width * height, MAX_TEXELS, "texels")
