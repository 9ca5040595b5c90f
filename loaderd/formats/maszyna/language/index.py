"""Where a scenery defines and uses a name. Its packed records give the lines, and the text the columns."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from loaderd.formats.language import Project
from loaderd.formats.maszyna.grammar.context import ORDERED
from loaderd.formats.maszyna.groups import FRAME_SITE, Batch, Group
from loaderd.formats.maszyna.language.mentions import Call, Mention, calls_at, mentions_at
from loaderd.formats.maszyna.link import Scenery
from loaderd.scene.diagnostics import Place, Site

# These name tracks and sections without listing them among their references, as do marked tracks.
UNLISTED_KINDS = {*ORDERED, "area"}


class Index:
    def __init__(self, project: Project, scenery: Scenery) -> None:
        self.scenery = scenery
        self._project = project

    def definitions(self, id: str) -> list[Mention]:
        """Return every definition of a name. What exists from its first mention gives that."""
        kind, _, name = id.partition(":")
        table = self.scenery.tables[kind]
        if (first := table.index_of(id)) is None:
            return []
        indexes = table.namesakes.get(name) or [first]
        if kind == "event" and table.renamed:
            indexes = next((each for each in table.names.clashes() if first in each), indexes)
        found = [each for at in indexes for each in mentions_at(self._project, table.source(at))]
        own = [each for each in found if each.id == id and each.defines]
        return own or [each for each in found if each.name == name][:1]

    def uses(self, ids: Collection[str]) -> list[Mention]:
        names = {id.partition(":")[2].encode(errors="replace") for id in ids}
        if not names:
            return []
        any_name = b"|".join(map(re.escape, names))
        listed, packed = re.compile(b":(?:%b)[\0:.]" % any_name), re.compile(any_name)
        places: dict[Place, None] = {}
        for group in self._groups():
            rows = range(len(group.block))
            if listed.search(group.references):
                found = (row for row in rows if listed.search(_listed_in(group, row)))
                places |= dict.fromkeys(map(group.place, found))
            unlisted = rows if group.kind in UNLISTED_KINDS else group.marked
            places |= {group.place(row): None for row in unlisted if packed.search(group.block.packed(row))}
        mentions = (each for place in places for each in mentions_at(self._project, place))
        return [each for each in mentions if each.id in ids and not each.defines]

    def firers(self, id: str) -> list[Mention]:
        """Return the track, section or cell that fires an event because of the event's name."""
        events = self.scenery.tables["event"]
        index = events.index_of(id) if id.startswith("event:") else None
        trigger = None if index is None else events.record(index).trigger
        return self.definitions(trigger.record) if trigger else []

    def names(self, kind: str) -> list[str]:
        return self.scenery.tables[kind].known_names

    def calls(self, path: Path, most: int | None = None) -> list[Call]:
        """Return what a template is read with, wherever it gives a record."""
        chains = islice(self._chains(path), most)
        return [call for file, chain in chains for call in calls_at(self._project, file, chain)]

    def _chains(self, path: Path) -> Iterator[tuple[str, tuple[Site, ...]]]:
        for places in {id(group.places): group.places for group in self._groups()}.values():
            own = [at for at, file in enumerate(places.files) if file.endswith(path.name)]
            own = [at for at in own if self._project.text(places.files[at]).path == path]
            for site, (source, _, _) in enumerate(FRAME_SITE.iter_unpack(places.sites) if own else ()):
                if source in own:
                    yield places.files[source], places.at(site, 1).included_from

    def _groups(self) -> Iterator[Group]:
        for part in self.scenery.parts:
            for content in part.contents:
                if isinstance(content, Batch):
                    yield from content.groups


def _listed_in(group: Group, row: int) -> bytes:
    return "\0".join([*group.references_of(row), ""]).encode()
