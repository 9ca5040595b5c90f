"""The first pass, part by part.

A part is the entry file, or a file that is no `.inc`, is included for the first time, by includes
with no parameters, and starts and ends between statements. All else is spliced into its part.

Reading a part is a query. For each include that may be a part it calls back to the walk through the
whole scene, and depends only on the verdict. So it does not depend on what its inner parts hold, only
on the state that they leave.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from msgspec import Struct

from loaderd.formats.interface import Files, stored_query
from loaderd.formats.maszyna.assets import Assets, Installation
from loaderd.formats.maszyna.branches import Chooser
from loaderd.formats.maszyna.core.reader import Reader, Stop
from loaderd.formats.maszyna.core.records import RecordWriter
from loaderd.formats.maszyna.core.stream import MAX_EXPANSION
from loaderd.formats.maszyna.grammar.context import Context
from loaderd.formats.maszyna.grammar.statements import GRAMMAR, finish_record, read_statement
from loaderd.formats.maszyna.groups import Batch, Places
from loaderd.formats.maszyna.includes import Host, is_template
from loaderd.formats.maszyna.problems import diagnostic_of
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Site
from loaderd.scene.errors import LoadError, path_text

# Parts nest 128 deep at up to 9 calls each, and the innermost may still have to import a library.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 2500))

UNROTATED = bytes(24)  # how a state starts if no `rotate` is in force
SHALLOW_STATE = 1000  # bytes of a state, in which no limit of nesting is near


class Start(NamedTuple):
    """A file, and all that its reading depends on from outside it."""

    path: str
    state: bytes  # the transforms and settings in force
    depth: int
    chain: int  # a hash of the includes that led here


class Include(NamedTuple):
    """An include that may be a part."""

    start: Start
    file: str
    sites: tuple[Site, ...]  # it, and the includes that led to it within its part
    spent: int  # what its part has expanded to so far


class Verdict(NamedTuple):
    action: Literal["part", "splice", "repeat", "cycle"]
    state: bytes = b""  # what a part leaves

    def apply(self, reader: Reader) -> None:
        if self.action == "part":
            reader.skip_part(self.state)
        elif self.action == "cycle":
            reader.refuse_cycle()
        else:
            reader.splice(self.action == "splice")


SPLICE = Verdict("splice")


class Part(Struct, eq=False, gc=False):
    """Its places know only the includes within it."""

    file: str
    start: Start
    contents: list[Batch | str] = []  # in order, with each inner part as its path
    verdicts: tuple[Verdict, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    lost_parameters: dict[str, str] = {}  # as `Host` has them
    end: Verdict = SPLICE  # It is a part only if it could be read, and ends between statements.
    drew: bool = False
    has_visuals: bool = False
    was_skipped: bool = False  # whether the first pass had no need to read it
    spent: int = 0
    size: int = 0  # the bytes of twins that a pass goes through


@stored_query
def read_part(
    files: Files,
    installation: Installation,
    start: Start,
    chooser: Chooser | None,
    *,
    callback: Callable[[Include | None], Verdict],
) -> Part:
    callback(None)
    diagnostics = Diagnostics()
    host = Host(files, installation, start.path, diagnostics)
    part = Part(host.own.file, start)
    may_skip = start.state.startswith(UNROTATED) and len(start.state) < SHALLOW_STATE
    if may_skip and not installation.checks_files and (sizes := host.sizes_if_only_visuals()):
        part.size, part.spent = sum(sizes), sizes[1]
        part.end, part.has_visuals, part.was_skipped = Verdict("part", start.state), True, True
        return part

    context = Context(Assets(files, installation, diagnostics), diagnostics)
    records = RecordWriter(GRAMMAR, context, installation.checks_files)
    try:
        reader = Reader(host, start.state, start.depth, start.chain, chooser, records)
    except LoadError:
        if start.depth == 0:
            raise
        return part  # It is then spliced, and that reports the cause.
    reader.stream.allowance = MAX_EXPANSION
    context.records, places, verdicts = records, Places(), []

    def end_batch() -> None:
        if columns := records.end_batch():
            part.contents.append(Batch.of(columns, places, context.steps))
            context.steps = []

    try:
        for stop in reader:
            if stop is Stop.STATEMENT:
                read_statement(reader.statement, context)
                if reader.statement.keyword == "firstinit":
                    end_batch()
            elif stop is Stop.RECORD:
                finish_record(reader.statement, context)
            elif stop is Stop.BATCH:
                end_batch()
            else:
                included, place, depth, chain = reader.pending()
                verdict = SPLICE
                if path := included.path:
                    inner = Start(path, reader.state, depth, chain)
                    verdict = callback(Include(inner, included.file, place.chain, reader.stream.spent))
                    if verdict.action == "part":
                        end_batch()
                        part.contents.append(path)
                verdicts.append(verdict)
                verdict.apply(reader)
        end_batch()
    finally:
        del context.records  # Without this cycle, the reader's memory is freed at once.
    stream = reader.stream
    places.files, places.sites = stream.places()
    diagnostics.extend(diagnostic_of(*problem) for problem in stream.problems())
    part.verdicts, part.diagnostics = tuple(verdicts), tuple(diagnostics)
    part.lost_parameters = host.lost_parameters
    part.end = SPLICE if stream.ran_out else Verdict("part", reader.state)
    part.drew, part.has_visuals, part.spent = stream.drew, reader.has_visuals, stream.spent
    part.size = reader.size
    return part


class Walk:
    """Goes through a scene's parts in order.

    A `chooser` decides random sets in the place of the seed, in all files but those that are `undrawn`.
    """

    def __init__(
        self, files: Files, installation: Installation, chooser: Chooser | None, undrawn: frozenset[str]
    ) -> None:
        self.parts: dict[str, Part | None] = {}  # by path, every file that might have been one, in order
        self.chains: dict[str, tuple[Site, ...]] = {}  # for each part's file, the includes that led to it
        self.drew = False
        self._files = files
        self._installation = installation
        self._chooser = chooser
        self._undrawn = undrawn
        self._spent = 0

    def run(self, entry: str) -> list[Batch]:
        """Return all that the scene defines, in order."""
        batches: list[Batch] = []
        self._gather(self._part(Start(entry, b"", 0, 0), path_text(entry), ()), batches)
        return batches

    def _gather(self, part: Part, batches: list[Batch]) -> None:
        for content in part.contents:
            if not isinstance(content, str):
                batches.append(content)
            elif inner := self.parts[content]:
                self._gather(inner, batches)

    def _part(self, start: Start, file: str, chain: tuple[Site, ...]) -> Part:
        self.parts[start.path], self.chains[file] = None, chain
        mark = len(self.parts), self._spent
        chooser = None if start.path in self._undrawn else self._chooser
        part = read_part(
            self._files, self._installation, start, chooser, callback=partial(self._judge, chain, mark)
        )
        self.drew |= part.drew
        if part.end.action == "part" or start.depth == 0:
            self.parts[start.path] = part
            self._spend(part.spent, file)
        else:
            self._go_back(mark)
        return part

    def _judge(self, chain: tuple[Site, ...], mark: tuple[int, int], include: Include | None) -> Verdict:
        """Decide whether an include is a part.

        None means that the outer part is starting, perhaps again, so its inner parts so far are forgotten.
        """
        if include is None:
            self._go_back(mark)
            return SPLICE
        start, file, sites, spent = include
        if start.path in self.parts:
            return Verdict("cycle" if any(site.file == file for site in sites + chain) else "repeat")
        if is_template(file):
            self.parts[start.path] = None
            return SPLICE
        self._spend(spent, file)
        verdict = self._part(start, file, sites + chain).end
        self._spent -= spent
        return verdict

    def _spend(self, cost: int, file: str) -> None:
        self._spent += cost
        if self._spent > MAX_EXPANSION:
            raise LoadError("limit", f"includes expand the scene past the limit of 1 GiB, in {file}")

    def _go_back(self, mark: tuple[int, int]) -> None:
        count, self._spent = mark
        while len(self.parts) > count:
            self.parts.popitem()
