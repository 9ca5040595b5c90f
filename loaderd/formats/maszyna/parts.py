"""The first pass, part by part.

A part is the entry file, or a file that is no `.inc`, is included for the first time, by includes
with no parameters, and starts and ends between statements. All else is spliced into its part.

Reading a part is a query. For each include that may be a part it calls back to the walk through the
whole scene, and depends only on the verdict. So it does not depend on what its inner parts hold, only
on the state that they leave.
"""

from collections.abc import Callable, Generator, Iterator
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
from loaderd.formats.maszyna.includes import Host
from loaderd.formats.maszyna.problems import diagnostic_of
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, Site
from loaderd.scene.errors import LoadError
from loaderd.scene.jobs import Job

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
    is_template: bool
    is_first: bool  # of those that its part asks about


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


class Replay(Struct, frozen=True, cache_hash=True, gc=False):
    """All that it takes to read a part again."""

    installation: Installation
    start: Start
    verdicts: tuple[Verdict, ...] = ()
    chooser: Chooser | None = None
    was_skipped: bool = False  # whether the first pass had no need to read it, and so has reported nothing

    def reader(self, files: Files, *, stepwise: bool) -> Reader:
        host, (_, state, depth, chain) = Host(files, self.installation, self.start.path), self.start
        return Reader(host, state, depth, chain, self.chooser, None, stepwise, self.was_skipped)

    def nodes(self, reader: Reader) -> Iterator[None]:
        """Run a reader to its end. If it is stepwise, yield after each visual node."""
        verdicts = iter(self.verdicts)
        for stop in reader:
            if stop is Stop.PART:
                next(verdicts, SPLICE).apply(reader)
            else:
                yield


class Part(Struct, eq=False, gc=False):
    """Its places know only the includes within it."""

    replay: Replay
    contents: list[Batch | str] = []  # in order, with each inner part as its path
    diagnostics: tuple[Diagnostic, ...] = ()
    lost_parameters: dict[str, str] = {}  # as `Host` has them
    end: Verdict = SPLICE  # It is a part only if it could be read, and ends between statements.
    drew: bool = False
    has_visuals: bool = False
    spent: int = 0
    size: int = 0  # the bytes of twins that a pass goes through

    @property
    def path(self) -> str:
        return self.replay.start.path


@stored_query
def read_part(
    files: Files,
    installation: Installation,
    start: Start,
    chooser: Chooser | None,
    *,
    callback: Callable[[Include], Verdict],
) -> Generator[Job, None, Part]:
    diagnostics = Diagnostics()
    host = Host(files, installation, start.path, diagnostics)
    part = Part(Replay(installation, start, was_skipped=True))
    may_skip = start.state.startswith(UNROTATED) and len(start.state) < SHALLOW_STATE
    if may_skip and not installation.checks_files and (sizes := host.sizes_if_only_visuals()):
        part.size, part.spent = sum(sizes), sizes[1]
        part.end, part.has_visuals = Verdict("part", start.state), True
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
    is_first = True

    def end_batch() -> None:
        if columns := records.end_batch():
            part.contents.append(Batch.of(columns, places, context.steps))
            context.steps = []

    try:
        yield reader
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
                    verdict = callback(
                        Include(
                            inner,
                            included.file,
                            place.chain,
                            reader.stream.spent,
                            included.is_template,
                            is_first,
                        )
                    )
                    is_first = False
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
    part.replay = Replay(installation, start, tuple(verdicts), chooser if stream.drew else None)
    part.diagnostics = tuple(diagnostics)
    part.lost_parameters = host.lost_parameters
    part.end = SPLICE if stream.ran_out else Verdict("part", reader.state)
    part.drew, part.has_visuals, part.spent = stream.drew, reader.has_visuals, stream.spent
    part.size = reader.size
    return part
