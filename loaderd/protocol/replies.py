"""A class for each type of reply. The type on the wire is the class's name in lower case."""

from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct, structs
from msgspec.msgpack import decode, encode

from loaderd.protocol.frames import PROTOCOL
from loaderd.protocol.requests import AssetKind, AssetName

Map = dict[str, Any]
Point = tuple[float, float, float]


class Reply(Struct, kw_only=True):
    id: int | None  # that of the request; None in an error that concerns the whole connection
    head: Map  # all keys but `id`, also those that have no field here
    body: bytes

    def fields(self) -> Map:
        return {key: value for key, value in self.head.items() if key != "type"}


class Hello(Reply):
    version: str
    roots: list[str]
    protocol: int = PROTOCOL


class Started(Reply):
    seed: int
    path: str = ""


class Progress(Reply):
    stage: str
    done: int
    total: int


class Infrastructure(Reply):
    def records(self) -> list[Map]:
        records: list[Map] = decode(self.body)
        return records

    def split(self, size: int) -> Iterator["Infrastructure"]:
        """Yield the same records in bodies of about `size` bytes, to be unpacked a few at a time."""
        records = decode(self.body, type=list[Raw])
        step = max(1, len(records) * size // len(self.body))
        for first in range(0, len(records), step):
            yield structs.replace(self, body=encode(records[first : first + step]))


class Diagnostics(Reply):
    def diagnostics(self) -> list[Map]:
        diagnostics: list[Map] = decode(self.body)
        return diagnostics


class Playable(Reply):
    start: Point


class Chunk(Reply):
    key: str
    kind: str
    origin: Point
    count: int


class Removals(Struct):
    records: list[str] = []
    chunks: list[str] = []
    replaced: dict[str, str] = {}


class Update(Reply):
    generation: int
    files: list[str] = []
    seconds: float = 0.0

    def removals(self) -> Removals:
        return decode(self.body, type=Removals)


class Complete(Reply):
    generation: int


class Cancelled(Reply):
    pass


class Asset(Reply):
    """The body is the part of the asset that starts at `offset`."""

    kind: AssetKind
    name: str
    skin: str | None
    hash: str
    media_type: str
    size: int
    offset: int
    kept: bool
    stand_in: bool
    diagnostics: list[Map]


class Dropped(Reply):
    def names(self) -> list[AssetName]:
        return decode(self.body, type=list[AssetName])


class Delivered(Reply):
    generation: int


class Location(Reply):
    file: str
    line: int
    included_from: list[Map]


class Baked(Reply):
    compiled: int
    fresh: int
    failed: int
    failures: list[Map]


class Status(Reply):
    pass


class Error(Reply):
    code: str
    message: str


BY_TYPE = {each.__name__.lower(): each for each in Reply.__subclasses__()}
