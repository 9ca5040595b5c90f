"""Isolated sections. Each exists from its first mention, and has a memcell of its name."""

from dataclasses import dataclass, field
from typing import cast

from loaderd.formats.maszyna.grammar.directives import Area, Isolated
from loaderd.formats.maszyna.grammar.nodes import MemCell
from loaderd.formats.maszyna.grammar.tracks import SceneryTrack
from loaderd.formats.maszyna.resolve.tables import Table, Tables
from loaderd.scene.diagnostics import Diagnostics, Place, did_you_mean, quoted
from loaderd.scene.records import ORIGIN, Record

MAX_SUGGESTIONS = 10


@dataclass
class Section:
    place: Place
    early: bool
    tracks: dict[str, None] = field(default_factory=dict)
    parent: str | None = None


def gather_sections(tables: Tables, diagnostics: Diagnostics) -> None:
    """Replace the `isolated` directives with one record for each section."""
    sections: dict[str, Section] = {}
    suggestions = MAX_SUGGESTIONS

    def mention(id: str, table: Table, index: int) -> Section:
        section = sections.setdefault(id, Section(table.definitions[index].source, False))
        section.early |= index < table.early
        return section

    tracks, areas = tables["track"], tables["area"]
    for index, track in tracks.passing(_is_in_a_section):
        for id in track.isolated:
            mention(id, tracks, index).tracks[track.id] = None
    for step in tables.steps:
        if isinstance(directive := step.definition.record, Isolated):
            section = mention(directive.id, tables["isolated"], step.position)
            found = {name: tables.track_before(name, step) for name in directive.tracks}
            for id in filter(None, found.values()):
                _add_track(tracks, id, directive.id, section)
            if missing := [name for name, id in found.items() if id is None]:
                listed = ", ".join(map(quoted, missing))
                message = f"no track {listed} is defined before this; the game goes without"
                suggestions -= 1
                if suggestions >= 0 and not tables.has_track(missing[0]):
                    message += did_you_mean(missing[0], [each.name for each in tracks.records if each.name])
                diagnostics.error("undefined-name", step.definition.place, message)
    for index, area in enumerate(cast(list[Area], areas.records)):
        mention(parent := f"isolated:{area.name}", areas, index)
        for id in area.sections:
            mention(id, areas, index).parent = parent
    _define(tables, sections)


def _is_in_a_section(track: SceneryTrack) -> bool:
    return bool(track.isolated)


def _add_track(tracks: Table, track_id: str, section_id: str, section: Section) -> None:
    if track_id not in section.tracks:
        section.tracks[track_id] = None
        index = tracks.index_of[track_id]
        tracks.amend(index, isolated=(*cast(SceneryTrack, tracks.records[index]).isolated, section_id))


def _define(tables: Tables, sections: dict[str, Section]) -> None:
    table = tables["isolated"] = Table("isolated")
    table.made = {id for id, section in sections.items() if section.early}
    cells = tables["memcell"]
    records: list[tuple[Record, Place]] = []
    made_cells: list[tuple[Record, Place]] = []
    for id, section in sorted(sections.items(), key=lambda item: not item[1].early):
        name = id.partition(":")[2]
        record = Isolated(id=id, name=name, tracks=tuple(section.tracks), parent=section.parent)
        records.append((record, section.place))
        index = cells.index_of.get(f"memcell:{name}")
        if section.early and (index is None or index >= cells.early):
            cells.tell_apart([] if index is None else [index])  # One that comes too late loses the name.
            cell = MemCell(
                id=f"memcell:{name}",
                name=name,
                range_max=-1.0,
                range_min=0.0,
                position=ORIGIN,
                text="",
                values=(0.0, 0.0),
                track=None,
                implicit=True,
            )
            made_cells.append((cell, section.place))
            cells.made.add(cell.id)
    table.add(records)
    cells.add(made_cells)
