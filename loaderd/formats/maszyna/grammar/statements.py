"""Hands each statement to its reader."""

from collections.abc import Callable

from loaderd.formats.maszyna.core.statement import Dropped, Statement
from loaderd.formats.maszyna.grammar import directives, events, nodes, sounds, tracks, vehicles
from loaderd.formats.maszyna.grammar.context import Context, Definition

Read = Callable[[Statement, Context], Definition | None]

NODES: dict[str, Read] = {
    "track": tracks.read_track,
    "traction": nodes.read_traction,
    "tractionpowersource": nodes.read_power_source,
    "memcell": nodes.read_memcell,
    "eventlauncher": nodes.read_launcher,
    "sound": sounds.read_sound,
    "dynamic": vehicles.read_vehicle,
}
DIRECTIVES: dict[str, Read] = {
    "event": events.read_event,
    "trainset": vehicles.read_trainset,
    "endtrainset": vehicles.read_end_trainset,
    "assignment": vehicles.read_assignment,
    "firstinit": directives.read_first_init,
    "config": directives.read_config,
    "time": directives.read_time,
    "atmo": directives.read_atmo,
    "sky": directives.read_sky,
    "camera": directives.read_camera,
    "isolated": directives.read_isolated,
    "area": directives.read_area,
    "lua": directives.read_lua,
    "terrain": directives.read_terrain,
    "editorterrain": directives.read_editor_terrain,
}
READ_BY_COUNT = (nodes.read_memcell, nodes.read_launcher, vehicles.read_trainset, directives.read_lua)


def read_statement(statement: Statement, context: Context) -> Definition | None:
    read = DIRECTIVES.get(statement.keyword) or NODES[statement.type]
    try:
        if not statement.closed and read not in READ_BY_COUNT:
            statement.drop_unfinished()
        return read(statement, context)
    except Dropped:
        return None
