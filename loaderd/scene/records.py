"""Records: the infrastructure of a scene, as typed structures and as msgpack."""

from collections.abc import Iterable
from functools import cache

import msgspec
from xxhash import xxh3_64_hexdigest

Vector = tuple[float, float, float]

ORIGIN: Vector = (0.0, 0.0, 0.0)
MAX_COORDINATE = 1e9

pack = msgspec.msgpack.Encoder().encode


class Record(msgspec.Struct, tag_field="kind", tag=str.lower, kw_only=True, gc=False):
    """The base of every record. Its `kind` is its class's name in lower case, or its `tag`."""

    id: str = ""
    name: str | None = None

    @property
    def kind(self) -> str:
        return _kind_of(type(self))


@cache
def _kind_of(record_type: type[Record]) -> str:
    return str(record_type.__struct_config__.tag)


def content_id(record: Record) -> str:
    """Return the id of an unnamed record: a hash of it. Call it while `record.id` is still empty."""
    return f"{record.kind}#{xxh3_64_hexdigest(pack(record))}"


class Ordinals:
    """Tells equal records apart: the second with some id becomes `id.1`, the third `id.2`."""

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}

    def unique(self, id: str) -> str:
        ordinal = self._seen.get(id, 0)
        self._seen[id] = ordinal + 1
        return f"{id}.{ordinal}" if ordinal else id


def packed(records: Iterable[Record]) -> dict[str, bytes]:
    return {record.id: pack(record) for record in records}
