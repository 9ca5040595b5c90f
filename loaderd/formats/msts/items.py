"""Reads the track database's items: platforms, signals and whatever else stands along a track."""

from collections.abc import Callable
from functools import partial
from typing import Any

from loaderd.formats.msts import records
from loaderd.formats.msts.fields import SPEED, Fields
from loaderd.formats.msts.payload import TwinEntry
from loaderd.formats.msts.stf import Block

POST_TYPES: tuple[records.PostType, ...] = ("milepost", "warning", "limit", "resume")
WITH_SPEED, SHOWS_NUMBER, PASSENGER, FREIGHT, EVERY_TRAIN, MILES, FRACTIONAL = (
    1 << bit for bit in range(3, 10)
)

Details = dict[str, Any]


class ItemEntry(TwinEntry, gc=False):
    number: int
    item: records.AnyItem | None  # None for an empty slot


def item_id(kind: str, number: int) -> str:
    return f"{kind}#{number}"


def read_item(
    record: type[records.AnyItem],
    details: Callable[[Fields, Block], Details] | None,
    fields: Fields,
    block: Block,
) -> ItemEntry:
    number = fields.integer(fields.child(block, "TrItemId"))
    item = record(number=number, **(details(fields, block) if details else {}))
    item.id = item_id(item.kind, number)
    if along := block.find("tritemsdata"):
        item.distance, item.flags = fields.number(along), fields.or_zero(fields.flags, along, 1)
    if where := block.find("tritemrdata"):
        x, y, z, tile_x, tile_z = fields.numbers(where, 0, 5)
        item.position = fields.location(where, tile_x, tile_z, x, y, z)
    return ItemEntry(block.line, number, item)


def read_empty(fields: Fields, block: Block) -> ItemEntry:
    return ItemEntry(block.line, fields.integer(fields.child(block, "TrItemId")), None)


def siding(fields: Fields, block: Block) -> Details:
    data = block.find("sidingtritemdata")
    return {
        "name": block.text("sidingname"),
        "other_end": data and item_id("siding", fields.integer(data, 1)),
    }


def platform(fields: Fields, block: Block) -> Details:
    data = block.find("platformtritemdata")
    return {
        "name": block.text("platformname"),
        "other_end": data and item_id("platform", fields.integer(data, 1)),
        "station": block.text("station"),
        "min_waiting_time": fields.optional(block.find("platformminwaitingtime")),
        "passengers": fields.optional_integer(block.find("platformnumpassengerswaiting")),
    }


def signal(fields: Fields, block: Block) -> Details:
    data, links = fields.child(block, "TrSignalType"), block.find("trsignaldirs")
    return {
        "signal_flags": fields.or_zero(fields.flags, data),
        "direction": fields.or_zero(fields.integer, data, 1),
        "angle": float(fields.or_zero(fields.number, data, 2)),
        "signal_type": fields.word(data, 3),
        "links": tuple(
            records.SwitchSetting(records.junction_id(fields.integer(link)), fields.integer(link, 2))
            for link in (fields.counted(links, "trsignaldir") if links else ())
        ),
    }


def speed_post(fields: Fields, block: Block) -> Details:
    """The values are flags, a number (but not to resume speed), a shown number (if flagged), an angle."""
    data = fields.child(block, "SpeedpostTrItemData")
    flags = fields.integer(data)
    post_type = POST_TYPES[flags & 3]
    value = None if post_type == "resume" else fields.number(data, 1)
    speed, following = None, 1 if value is None else 2
    if value is not None and post_type == "milepost":
        if flags & WITH_SPEED and len(data.values) > 3:
            following += 1
        value = value if flags & FRACTIONAL else float(int(value))
        flags = 0
    elif value is not None:
        speed = value * SPEED["mph" if flags & MILES else "km/h"]
    shown = None
    if flags & SHOWS_NUMBER:
        shown = float(fields.or_zero(fields.number, data, following))
        following += 1
    return {
        "post_type": post_type,
        "value": value,
        "speed": speed,
        "shown": shown,
        "passenger": bool(flags & (PASSENGER | EVERY_TRAIN)),
        "freight": bool(flags & (FREIGHT | EVERY_TRAIN)),
        "angle": float(fields.or_zero(fields.number, data, following)),
    }


def crossover(fields: Fields, block: Block) -> Details:
    if not (data := block.find("crossovertritemdata")):
        return {}
    return {"other_end": item_id("crossover", fields.integer(data)), "shape": fields.integer(data, 1)}


ITEM_READERS: dict[str, Callable[[Fields, Block], TwinEntry]] = {
    "sidingitem": partial(read_item, records.Siding, siding),
    "platformitem": partial(read_item, records.Platform, platform),
    "signalitem": partial(read_item, records.Signal, signal),
    "speedpostitem": partial(read_item, records.SpeedPost, speed_post),
    "crossoveritem": partial(read_item, records.Crossover, crossover),
    "levelcritem": partial(read_item, records.LevelCrossing, None),
    "soundregionitem": partial(read_item, records.SoundRegion, None),
    "pickupitem": partial(read_item, records.Pickup, None),
    "hazzarditem": partial(read_item, records.Hazard, None),
    "emptyitem": read_empty,
}
