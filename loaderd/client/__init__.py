"""The Python clients: `connect` for asyncio, and `BlockingClient` for a game's frame loop."""

from loaderd.client.assets import Asset, Delivered
from loaderd.client.asynchronous import Client, Load, connect
from loaderd.client.blocking import BlockingClient, BlockingLoad
from loaderd.client.messages import DaemonError
from loaderd.client.scene import Chunk, Update
from loaderd.protocol.requests import AssetName

__all__ = [
    "Asset",
    "AssetName",
    "BlockingClient",
    "BlockingLoad",
    "Chunk",
    "Client",
    "DaemonError",
    "Delivered",
    "Load",
    "Update",
    "connect",
]
