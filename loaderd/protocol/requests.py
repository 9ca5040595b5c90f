"""The requests, and how the daemon reads them."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from loaderd.protocol.frames import MAX_REQUEST_HEAD, SIZES

Id = Annotated[int, Meta(ge=0)]
Position = tuple[float, float, float]
Pass = Literal["infrastructure", "visual", "checks"]
PathText = Annotated[str, Meta(min_length=1, max_length=4096)]
AssetKind = Literal["mesh", "skin", "material", "image", "vehicle"]


class AssetName(NamedTuple):
    """A skin is named by its mesh, and by the `skin` of a model that is drawn with it."""

    kind: AssetKind
    name: str
    skin: str | None = None


class Message(Struct, tag_field="type", tag=str.lower, kw_only=True):
    id: Id


class Hello(Message):
    protocol: int


class Load(Message):
    path: PathText
    seed: Annotated[int, Meta(ge=0, lt=2**32)] | None = None
    position: Position | None = None
    passes: Annotated[tuple[Pass, ...], Meta(min_length=1)] | None = None
    follow: bool | None = None
    options: dict[str, str | int | float | bool] | None = None
    radius: Annotated[float, Meta(ge=0)] | None = None
    generated: bool | None = None


class Assets(Message):
    load: Id
    wanted: list[AssetName] | None = None
    blocks: bool | None = None
    have: frozenset[str] | None = None
    follow: bool | None = None


class Focus(Message):
    load: Id
    position: Position


class Cancel(Message):
    load: Id


class Locate(Message):
    load: Id
    generation: Id | None = None
    record: str | None = None
    chunk: str | None = None
    index: Id = 0


class Bake(Message):
    path: PathText


class Status(Message):
    pass


AnyRequest = Hello | Load | Assets | Focus | Cancel | Locate | Bake | Status
REQUEST_TYPES = ("hello", "load", "assets", "focus", "cancel", "locate", "bake", "status")


class BadRequest(Exception):
    """`id` is the request's own, if it has a usable one."""

    def __init__(self, code: str, message: str, id: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.id = id


def request_size(sizes: bytes) -> int:
    """Return the size of the head that follows. If this raises, the connection must be closed."""
    head_size, body_size = SIZES.unpack(sizes)
    if head_size > MAX_REQUEST_HEAD:
        raise BadRequest("limit", f"a request's head has at most {MAX_REQUEST_HEAD} bytes, not {head_size}")
    if body_size:
        raise BadRequest("bad_request", "a request has no body")
    return int(head_size)


def parse_request(head: bytes) -> AnyRequest:
    try:
        fields = msgspec.msgpack.decode(head, type=dict[str, Any])
    except (ValueError, TypeError, OverflowError, RecursionError, msgspec.DecodeError) as error:
        raise BadRequest("bad_request", f"the head is no msgpack map with string keys: {error}") from None
    id = fields["id"] if type(fields.get("id")) is int and fields["id"] >= 0 else None
    if isinstance(kind := fields.get("type"), str) and kind not in REQUEST_TYPES:
        raise BadRequest("unsupported", f"there is no request {kind[:80]!r}", id)
    try:
        request: AnyRequest = msgspec.convert(fields, AnyRequest)
    except msgspec.ValidationError as error:
        raise BadRequest("bad_request", str(error)[:500], id) from None
    if not all(map(math.isfinite, getattr(request, "position", None) or ())):
        raise BadRequest("bad_request", "a position must be three finite numbers", id)
    return request
