"""Isolated sections. Each exists from its first mention, and has a memcell of its name."""

from dataclasses import dataclass, field

from loaderd.formats.maszyna.grammar.directives import Isolated
from loaderd.formats.maszyna.grammar.nodes import MemCell
from loaderd.formats.maszyna.resolve.tables import Table, Tables, a_few
from loaderd.scene.diagnostics import Diagnostics, Place, did_you_mean, quoted
from loaderd.scene.records import ORIGIN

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
        section = sections.get(id) or sections.setdefault(id, Section(table.source(index), False))
        section.early |= index < table.early
        return section

    tracks, areas = tables["track"], tables["area"]
    for index, track in tracks.marked():
        for id in track.isolated:
            mention(id, tracks, index).tracks[tracks.id_at(index)] = None
    for step in tables.steps:
        if step.kind == "isolated":
            directive = tables.record(step)
            section = mention(directive.id, tables["isolated"], step.position)
            found = {name: tables.track_before(name, step) for name in directive.tracks}
            for track_index in found.values():
                if track_index is not None:
                    _add_track(tracks, track_index, directive.id, section)
            if missing := [name for name, track_index in found.items() if track_index is None]:
                message = (
                    f"no track {a_few(map(quoted, missing))} is defined before this; the game goes without"
                )
                suggestions -= 1
                if suggestions >= 0 and not tables.has_track(missing[0]):
                    message += did_you_mean(missing[0], tracks.known_names)
                diagnostics.error("undefined-name", tables.place(step), message, subject=missing[0])
    for index, area in enumerate(areas.records()):
        mention(parent := f"isolated:{area.name}", areas, index)
        for id in area.sections:
            mention(id, areas, index).parent = parent
    _define(tables, sections)


def _add_track(tracks: Table, index: int, section_id: str, section: Section) -> None:
    if (track_id := tracks.id_at(index)) not in section.tracks:
        section.tracks[track_id] = None
        tracks.amend(index, isolated=(*tracks.record(index).isolated, section_id))


def _define(tables: Tables, sections: dict[str, Section]) -> None:
    table = tables["isolated"] = Table(tables.files, "isolated")
    table.made = {id for id, section in sections.items() if section.early}
    cells = tables["memcell"]
    for id, section in sorted(sections.items(), key=lambda item: not item[1].early):
        name = id.partition(":")[2]
        table.add(
            Isolated(id=id, name=name, tracks=tuple(section.tracks), parent=section.parent), section.place
        )
        index = cells.index_of(f"memcell:{name}")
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
            cells.add(cell, section.place)
            cells.made.add(cell.id)
