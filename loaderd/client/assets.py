"""The assets that a client gets, and their assembly from frames. It does no I/O."""

from dataclasses import dataclass, field

from loaderd.protocol import replies
from loaderd.protocol.replies import Map
from loaderd.protocol.requests import AssetName


@dataclass(frozen=True)
class Asset:
    key: AssetName
    hash: str
    media_type: str
    data: bytes | bytearray | None = field(repr=False)  # None if the client said that it has this hash
    stand_in: bool
    diagnostics: list[Map]

    @property
    def kind(self) -> str:
        return self.key.kind

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def skin(self) -> str | None:
        return self.key.skin


@dataclass(frozen=True)
class Delivered:
    """Every asset of a generation has arrived. `dropped` are those that the scene does not use."""

    generation: int
    dropped: list[AssetName]


class AssetAssembler:
    """Turns the replies to one `assets` request into `Asset` and `Delivered` objects."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._dropped: list[AssetName] = []

    def take(self, reply: replies.Reply) -> Asset | Delivered | None:
        match reply:
            case replies.Asset() if reply.kept:
                return _asset(reply, None)
            case replies.Asset() if len(reply.body) == reply.size:
                return _asset(reply, reply.body)
            case replies.Asset():
                self._data += reply.body
                if len(self._data) >= reply.size:
                    data, self._data = self._data, bytearray()
                    return _asset(reply, data)
            case replies.Dropped():
                self._dropped += reply.names()
            case replies.Delivered():
                dropped, self._dropped = self._dropped, []
                return Delivered(reply.generation, dropped)
        return None


def _asset(reply: replies.Asset, data: bytes | bytearray | None) -> Asset:
    key = AssetName(reply.kind, reply.name, reply.skin)
    return Asset(key, reply.hash, reply.media_type, data, reply.stand_in, reply.diagnostics)
