"""Positions for the diagnostics of events, trains and single words, which only the whole scene can give."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import structs

from loaderd.formats.maszyna.grammar.context import position_of
from loaderd.formats.maszyna.resolve.tables import Tables
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Place
from loaderd.scene.errors import LoadError
from loaderd.scene.records import Vector

OF_EVENTS = ("undefined-name", "defined-late", "duplicate-event", "after-firstinit")
OF_TRAINS = ("duplicate-name", "missing-fiz", "empty-trainset", "unclosed-trainset", "train-before-firstinit")
POSITIONED_KINDS = ("track", "traction", "tractionpowersource", "memcell", "eventlauncher", "sound")
TERMINATOR = re.compile(rb"(?<![^\s;])end(track|traction|source|memcell|sound|)(?![^\s;/])", re.IGNORECASE)
LONGEST_STATEMENT = 100  # lines


def with_positions(diagnostics: Diagnostics, tables: Tables) -> Diagnostics:
    positions: dict[Place, Vector | None] = {}
    for codes, find in (OF_EVENTS, _of_events), (OF_TRAINS, _of_trains):
        if wanted := {_place_of(each) for each in diagnostics if each.code in codes and not each.position}:
            positions.update(find(tables, wanted))
    return _amended(diagnostics, positions)


def with_positions_of_words(diagnostics: Diagnostics, tables: Tables) -> Diagnostics:
    """A record knows only the line where it starts, so this reads the files again to see where it ends."""
    wanted = {_place_of(each) for each in diagnostics if not each.position}
    texts: dict[str, list[bytes]] = {}
    for file in {place.file for place in wanted}:
        with suppress(LoadError):
            texts[file] = tables.files.read(file).splitlines()
    within = defaultdict(list)  # the places, by each line on which their statement may start
    for place in wanted:
        for line in _lines_since_terminator(texts.get(place.file, []), place.line):
            within[place.at_line(line)].append(place)
    lines, positions = {place.line for place in within}, {}
    for kind in POSITIONED_KINDS:
        for group in tables[kind].groups:
            for row in group.rows_at(lines):
                for place in within.get(group.place(row), ()):
                    positions[place] = position_of(group.record(row))
    return _amended(diagnostics, positions)


def _lines_since_terminator(text: list[bytes], line: int) -> Iterator[int]:
    yield line
    for earlier in range(min(line - 1, len(text)), max(line - LONGEST_STATEMENT, 0), -1):
        if TERMINATOR.search(text[earlier - 1]):
            return
        yield earlier


def _amended(diagnostics: Diagnostics, positions: dict[Place, Vector | None]) -> Diagnostics:
    if not positions:
        return diagnostics
    return Diagnostics(
        structs.replace(each, position=each.position or positions.get(_place_of(each)))
        for each in diagnostics
    )


def _of_events(tables: Tables, wanted: set[Place]) -> Iterator[tuple[Place, Vector | None]]:
    """An event is where the first thing that it names stands."""
    events, lines = tables["event"], {place.line for place in wanted}
    for start, group in zip(events.starts, events.groups, strict=True):
        for row in group.rows_at(lines):
            if (place := group.place(row)) in wanted:
                ids = events.record(start + row).target_ids + group.references_of(row)
                yield place, _first_position(tables, ids)


def _of_trains(tables: Tables, wanted: set[Place]) -> Iterator[tuple[Place, Vector | None]]:
    """A trainset, or a vehicle that is not placed, is at the start of its track."""
    track = None
    for step in tables.steps:
        if step.kind in ("trainset", "dynamic"):
            record = tables.record(step)
            track = record.track_name or track
            if (place := tables.place(step)) in wanted:
                yield place, position_of(record) or _first_position(tables, [f"track:{track}"])


def _first_position(tables: Tables, ids: Iterable[str]) -> Vector | None:
    for id in ids:
        table = tables[id.partition(":")[0]]
        index = table.index_of(id)
        if index is not None and id not in table.made and (position := position_of(table.record(index))):
            return position
    return None


def _place_of(diagnostic: Diagnostic) -> Place:
    return Place(diagnostic.file, diagnostic.line, diagnostic.included_from)
