"""The Python clients: `connect` for asyncio, and `BlockingClient` for a game's frame loop."""

from loaderd.client.asynchronous import Client, Load, connect
from loaderd.client.blocking import BlockingClient, BlockingLoad
from loaderd.client.scene import Chunk, DaemonError, Update

__all__ = ["BlockingClient", "BlockingLoad", "Chunk", "Client", "DaemonError", "Load", "Update", "connect"]
