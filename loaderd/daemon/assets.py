"""Answers one `assets` request. The first such request imports this module, and numpy with it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from loaderd.daemon.channel import Channel
from loaderd.daemon.following import GRACE_SECONDS, INTERVAL_WITH_EVENTS, INTERVAL_WITHOUT_EVENTS
from loaderd.daemon.hints import HintBus, Subscription
from loaderd.delivery.batch import BuiltAsset
from loaderd.delivery.request import AssetRequest
from loaderd.delivery.view import View
from loaderd.protocol.requests import Assets
from loaderd.scene.records import pack

T = TypeVar("T")

BODY_SIZE = 1 << 19  # A game takes in a body in one step, between two of its frames.
DROPPED_AT_ONCE = 256

_threads = ThreadPoolExecutor(2, "assets")  # apart from those that link, so that no load waits for them


async def send_assets(request: Assets, view: View, channel: Channel, changes: HintBus) -> None:
    delivery = AssetRequest(view, request)
    with changes.subscribe(delivery.concerns) as subscription, view.listening(subscription.interrupt):
        while not view.is_closed:
            if (assets := await _in_thread(delivery.next_assets)) is not None:
                for asset in assets:
                    await _send_asset(asset, request, channel)
                done, total = delivery.progress
                await channel.send("progress", request.id, stage="assets", done=done, total=total)
                del assets
            elif (generation := delivery.finish_round()) is not None:
                dropped = await _in_thread(delivery.drop_unneeded)
                bodies = (
                    [pack(dropped[at : at + DROPPED_AT_ONCE])]
                    for at in range(0, len(dropped), DROPPED_AT_ONCE)
                )
                await channel.send_bodies({"type": "dropped"}, request.id, bodies)
                await channel.send("delivered", request.id, generation=generation)
                if not request.follow:
                    return
            else:
                await _wait_for_work(delivery, subscription, changes.reliable)
    await channel.send("cancelled", request.id)


async def _send_asset(asset: BuiltAsset, request: Assets, channel: Channel) -> None:
    metadata, data = asset.content
    kept = metadata.hash in (request.have or ())
    head = {"type": "asset", **asset.name._asdict(), "hash": metadata.hash, "media_type": metadata.media_type}
    more = {"size": len(data), "kept": kept, "stand_in": asset.stand_in, "diagnostics": asset.diagnostics}
    view = memoryview(b"" if kept else data)
    for offset in range(0, max(len(view), 1), BODY_SIZE):
        body = [view[offset:][:BODY_SIZE]]
        await channel.send_bodies({**head, **more, "offset": offset}, request.id, [body])


async def _wait_for_work(delivery: AssetRequest, subscription: Subscription, has_events: bool) -> None:
    seconds, factor = INTERVAL_WITH_EVENTS if has_events else INTERVAL_WITHOUT_EVENTS
    await subscription.wait(max(seconds, factor * delivery.check_seconds))
    changes = await _in_thread(delivery.check_for_changes)
    if any(changes.values()) or (changes and not has_events):  # It may be in the middle of a save.
        await asyncio.sleep(GRACE_SECONDS)


async def _in_thread(work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_threads, work)
