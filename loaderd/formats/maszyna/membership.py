"""The scenery's groups: what each use of an `.inc` file, or each `group` ... `endgroup`, defines.

Their members are records and models, and no ordinary pass sees both. So a load that asks for groups reads its
parts once more, a statement at a time, and no other load pays for them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from loaderd.formats.interface import Files, query
from loaderd.formats.maszyna.assets import Assets, Installation
from loaderd.formats.maszyna.core.reader import Reader, Stop
from loaderd.formats.maszyna.core.records import RecordWriter
from loaderd.formats.maszyna.core.stream import MAX_EXPANSION
from loaderd.formats.maszyna.grammar.context import Context
from loaderd.formats.maszyna.grammar.statements import GRAMMAR, finish_record, read_statement
from loaderd.formats.maszyna.groups import FRAME_SITE, Places
from loaderd.formats.maszyna.includes import Host, is_template
from loaderd.formats.maszyna.parts import SPLICE, Replay
from loaderd.formats.maszyna.resolve.tables import Tables
from loaderd.formats.maszyna.styles import model_style
from loaderd.scene.diagnostics import Diagnostics, Place
from loaderd.scene.records import Ordinals, Record, Vector, content_id

MEMBER_KINDS = ("track", "traction", "memcell", "eventlauncher", "event")
MEMBERS_PER_RECORD = 2000  # so that a record fits a frame


class Model(Struct, gc=False):
    name: str | None
    mesh: str
    position: Vector


class NodeGroup(Record, tag="group", kw_only=True):
    template: str | None
    records: list[str]
    models: list[Model]
    continues: str | None


class Item(NamedTuple):
    """A statement that matters to groups."""

    what: str  # a kind of record, `model`, `group`, `endgroup`, or `part` for an include that is one
    site: int
    line: int
    value: Model | str | None = None  # a model, or a part's path


class Opened:
    """A group whose members are being gathered."""

    def __init__(self, template: str | None, place: Place) -> None:
        self.template = template
        self.place = place
        self.members: list[str | Model] = []


def add_groups(
    files: Files, installation: Installation, replays: Mapping[str, Replay], tables: Tables
) -> None:
    """`replays` has each part by its path, the entry file first."""
    groups: dict[Opened, None] = {}
    counts, depth, stated = Counter[str](), 0, None
    for item, places, included in _items(files, installation, replays, next(iter(replays)), None):
        member = item.value
        if item.what == "group" and not depth:
            stated = included or Opened(None, places.at(item.site, item.line))
        depth = max(depth + (item.what == "group") - (item.what == "endgroup"), 0)
        if item.what in MEMBER_KINDS:
            table, index = tables[item.what], counts[item.what]
            counts[item.what] += 1
            is_global = item.what == "eventlauncher" and table.record(index).is_global
            member = None if is_global or index in table.unsent else table.id_at(index)
        if member and (group := stated if depth else included):
            group.members.append(member)
            groups[group] = None
    ordinals = Ordinals()
    for group in groups:
        for record in _records_of(group, ordinals) if len(group.members) > 1 else ():
            tables["group"].add(record, group.place)


def _records_of(group: Opened, ordinals: Ordinals) -> Iterator[NodeGroup]:
    previous = None
    for first in range(0, len(group.members), MEMBERS_PER_RECORD):
        members = group.members[first : first + MEMBERS_PER_RECORD]
        record = NodeGroup(
            template=group.template,
            records=[each for each in members if isinstance(each, str)],
            models=[each for each in members if isinstance(each, Model)],
            continues=previous,
        )
        record.id = previous = ordinals.unique(content_id(record))
        yield record


def _items(
    files: Files, installation: Installation, replays: Mapping[str, Replay], path: str, outer: Opened | None
) -> Iterator[tuple[Item, Places, Opened | None]]:
    """Yield the items of a part and of its inner parts, each with the outermost `.inc` that is open there."""
    items, places = _survey(files, replays[path])
    by_site: dict[int, Opened | None] = {}

    def group_at(site: int) -> Opened | None:
        if site not in by_site:
            source, including, line = FRAME_SITE.unpack_from(places.sites, site * FRAME_SITE.size)
            group, file = outer if including < 0 else group_at(including), places.files[source]
            if not group and including >= 0 and is_template(file):
                group = Opened(installation.label_of(file), places.at(including, line))
            by_site[site] = group
        return by_site[site]

    for item in items:
        if item.what == "part":
            yield from _items(files, installation, replays, str(item.value), group_at(item.site))
        else:
            yield item, places, group_at(item.site)


@query
def _survey(files: Files, replay: Replay) -> tuple[list[Item], Places]:
    """Read a part as the first pass does, so that its records come in the same order, but skip no model."""
    path, state, depth, chain = replay.start
    host, diagnostics = Host(files, replay.installation, path), Diagnostics()
    context = Context(Assets(files, replay.installation, diagnostics), diagnostics)
    records = context.records = RecordWriter(GRAMMAR, context, False)
    reader = Reader(host, state, depth, chain, replay.chooser, records)
    reader.stream.allowance = MAX_EXPANSION
    verdicts, statement = iter(replay.verdicts), reader.statement
    items: list[Item] = []
    counts = dict.fromkeys(MEMBER_KINDS, 0)
    for stop, site, line in reader.steps():
        if stop is Stop.PART:
            if (verdict := next(verdicts, SPLICE)).action == "part":
                items.append(Item("part", site, line, reader.pending()[0].path))
            verdict.apply(reader)
            continue
        if stop is Stop.STATEMENT:
            read_statement(statement, context)
        elif stop is Stop.RECORD:
            finish_record(statement, context)
        if statement.keyword in ("group", "endgroup"):
            items.append(Item(statement.keyword, site, line))
        elif node := reader.model():
            style = model_style(node[0])
            model = Model(style.name, context.assets.mesh(style.mesh, None), node[1][0][:3])
            items.append(Item("model", site, line, model))
        else:
            for kind in MEMBER_KINDS:
                if records.count(kind) > counts[kind]:
                    counts[kind] += 1
                    items.append(Item(kind, site, line))
    del context.records
    return items, Places(*reader.stream.places())
