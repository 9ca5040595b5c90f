"""The first pass, part by part.

A part is the entry file, or a file that is no `.inc`, is included for the first time, by includes
with no parameters, and starts and ends between statements. All else is spliced into its part.

A cached part stands if the files that it read are the same, if it starts in the same state, and if
each of its includes gets the same verdict again. So it does not depend on what its inner parts
hold, only on the state that they leave. It depends on the seed only if it draws.
"""

import posixpath
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from loaderd.formats.interface import Files
from loaderd.formats.maszyna.assets import Assets, Installation, check_case
from loaderd.formats.maszyna.batches import Batch
from loaderd.formats.maszyna.core.frames import MAX_EXPANSION
from loaderd.formats.maszyna.core.reader import Reader, Stop
from loaderd.formats.maszyna.core.twin import Twin
from loaderd.formats.maszyna.grammar.context import Context, Definition, Settings
from loaderd.formats.maszyna.grammar.nodes import Anchor
from loaderd.formats.maszyna.grammar.statements import read_statement
from loaderd.formats.maszyna.problems import diagnostic_of
from loaderd.formats.maszyna.text import report_lost_letters
from loaderd.formats.maszyna.twin import CODEC
from loaderd.scene.diagnostics import Diagnostics, Place, Site, quoted
from loaderd.scene.errors import LoadError, shown

# Parts nest 128 deep at up to 7 calls each, and the innermost may still have to import a library.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 2000))


class Draws(NamedTuple):
    """How random sets are decided: by the seed, unless there is a function that chooses."""

    seed: int
    chooser: Callable[[str, int, int], int] | None = None


class State(NamedTuple):
    core: bytes = b""
    settings: Settings = Settings()


class Start(NamedTuple):
    path: Path | None  # None if there is no such file
    state: State
    depth: int
    chain: int  # a hash of the includes that led here


class Verdict(NamedTuple):
    """What is done with an include that may be a part."""

    action: Literal["part", "splice", "repeat", "cycle"]
    state: State | None = None  # what a part leaves

    def apply(self, reader: Reader) -> None:
        if self.state:
            reader.skip_part(self.state.core)
        elif self.action == "cycle":
            reader.refuse_cycle()
        else:
            reader.splice(self.action == "splice")


class Include(NamedTuple):
    start: Start
    place: Place
    verdict: Verdict
    batches_before: int


@dataclass
class Sources:
    """Every answer that the first pass got about files, so that later replays get the same.

    Only false markers in a twin can make a replay ask for more, and then there is no such file.
    """

    files: dict[str, str] = field(default_factory=dict)
    twins: dict[str, Twin | LoadError] = field(default_factory=dict)

    def find(self, written: str, place: Place) -> str:
        return self.files.get(written, "")

    def twin(self, file: str) -> Twin:
        twin = self.twins.get(file) or LoadError("not_found", "the first pass did not meet this include")
        if isinstance(twin, LoadError):
            raise LoadError(*twin.args)
        return twin


@dataclass(eq=False)
class Part:
    """Its places know only the includes within it."""

    file: str
    start: Start
    draws: Draws
    sources: Sources = field(default_factory=Sources)
    batches: list[Batch] = field(default_factory=list)
    includes: list[Include] = field(default_factory=list)
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    end: State = field(default_factory=State)
    whole: bool = False  # whether it could be read, and ends between statements
    drew: bool = False
    has_visuals: bool = False
    spent: int = 0

    @property
    def size(self) -> int:
        """The bytes of twins that a pass goes through."""
        return self.sources.twin(self.file).size + self.spent

    def end_batch(self, definitions: list[Definition]) -> None:
        if definitions:
            self.batches.append(Batch(definitions))
            definitions.clear()

    def reader(self, host: "Sources | Host", *, visual: bool, stepwise: bool = False) -> Reader:
        return Reader(
            host,
            self.file,
            state=self.start.state.core,
            depth=self.start.depth,
            chain=self.start.chain,
            seed=self.draws.seed,
            chooser=self.draws.chooser,
            visual=visual,
            stepwise=stepwise,
        )


class Host:
    """Answers the core's questions about files in the first pass, and notes the answers."""

    def __init__(self, files: Files, installation: Installation, part: Part, path: Path) -> None:
        self.paths = {part.file: path}
        self._files = files
        self._installation = installation
        self._part = part
        self._first_includes: dict[str, Place] = {}

    def find(self, written: str, place: Place) -> str:
        scenery, sources = self._installation.scenery, self._part.sources
        name = posixpath.normpath(written.replace("\\", "/").lower())
        try:
            path = self._files.find(scenery, written)
            if path is None:
                raise LoadError("not_found", f"there is no file {quoted(name)} in {shown(scenery.name)}/")
        except LoadError as error:
            file = sources.files[written] = f"missing:{name}"
            sources.twins[file] = LoadError(*error.args)
            return file
        file = sources.files[written] = shown(path)
        self.paths[file] = path
        self._first_includes.setdefault(file, place)
        if self._installation.checks_case:
            check_case(shown(posixpath.relpath(path, scenery)), place, self._part.diagnostics)
        return file

    def twin(self, file: str) -> Twin:
        twins = self._part.sources.twins
        if file not in twins:
            try:
                twin = twins[file] = self._files.twin(self.paths[file], CODEC)
                self._files.prefetch(self._installation.scenery, twin.includes, CODEC)
                if line := twin.lost_letters_line:
                    chain = self._first_includes[file].chain if file in self._first_includes else ()
                    report_lost_letters(Place(file, line, chain), self._part.diagnostics)
            except LoadError as error:
                twins[file] = LoadError(*error.args)
        return self._part.sources.twin(file)


class Walk:
    """Goes through a scene's parts in order, and expands those that are not cached."""

    def __init__(self, files: Files, installation: Installation, draws: Draws) -> None:
        self.parts: dict[Path, Part | None] = {}  # every file that might have been one, in order
        self.chains: dict[str, tuple[Site, ...]] = {}  # for each part's file, the includes that led to it
        self._files = files
        self._installation = installation
        self._draws = draws
        self._spent = 0
        self.drew = False

    def run(self, entry: Path) -> Part:
        self._files.twin(entry, CODEC)  # Raises if there is nothing to load.
        self.chains[shown(entry)] = ()
        return self._part(entry, Start(entry, State(), 0, 0))

    def batches(self, part: Part) -> list[Batch]:
        """Return all that a part and its inner parts define, in order."""
        batches, taken = [], 0
        for include in part.includes:
            if include.start.path and include.verdict.state and (inner := self.parts[include.start.path]):
                batches += part.batches[taken : include.batches_before]
                batches += self.batches(inner)
                taken = include.batches_before
        return batches + part.batches[taken:]

    def _part(self, path: Path, start: Start) -> Part:
        self.parts[path] = None
        mark = self._mark()

        def expand() -> Part:
            self._go_back(mark)
            return self._expand(path, start)

        key = Part, path, start.state, start.depth, self._installation
        part = self._files.cached(key, expand, lambda part: self._stands(part, start))
        self.drew |= part.drew
        if part.whole or start.depth == 0:
            self.parts[path] = part
            self._spent += part.spent
            if self._spent > MAX_EXPANSION:
                raise LoadError("limit", f"includes expand the scene past the limit of 1 GiB, in {part.file}")
        else:
            self._go_back(mark)
        return part

    def _mark(self) -> tuple[int, int]:
        return len(self.parts), self._spent

    def _go_back(self, mark: tuple[int, int]) -> None:
        count, self._spent = mark
        while len(self.parts) > count:
            self.parts.popitem()

    def _stands(self, part: Part, start: Start) -> bool:
        if part.drew and part.draws != self._draws:
            return False
        if (part.drew or part.includes) and part.start.chain != start.chain:
            return False
        return all(self._judge(each.start, each.place, part) == each.verdict for each in part.includes)

    def _judge(self, start: Start, place: Place, outer: Part) -> Verdict:
        if start.path is None:
            return Verdict("splice")
        file = shown(start.path)
        chain = place.chain + self.chains[outer.file]
        if start.path in self.parts:
            return Verdict("cycle" if any(site.file == file for site in chain) else "repeat")
        if file.lower().endswith(".inc"):
            self.parts[start.path] = None
            return Verdict("splice")
        self.chains[file] = chain
        part = self._part(start.path, start)
        return Verdict("part", part.end) if part.whole else Verdict("splice")

    def _expand(self, path: Path, start: Start) -> Part:
        part = Part(shown(path), start, self._draws)
        host = Host(self._files, self._installation, part, path)
        try:
            reader = part.reader(host, visual=False)
        except LoadError:
            return part  # It is then spliced, and that reports the cause.
        assets = Assets(self._files, self._installation, part.diagnostics)
        context = Context(assets, part.diagnostics, start.state.settings)
        statement, stream = reader.statement, reader.stream
        definitions: list[Definition] = []
        stream.allowance = MAX_EXPANSION - self._spent
        for stop in reader:
            if stop is Stop.STATEMENT:
                if definition := read_statement(statement, context):
                    definitions.append(definition)
                    if definition.kind == "firstinit":
                        part.end_batch(definitions)
            elif stop is Stop.NAMED_MODEL:
                name, position = reader.named_model()
                definitions.append(context.define(statement, Anchor(name=name, position=position)))
            else:
                part.end_batch(definitions)
                self._include(reader, host, context, part)
        part.end_batch(definitions)
        part.diagnostics.extend(diagnostic_of(*problem) for problem in stream.problems())
        part.end, part.whole = State(reader.state, context.settings), not stream.ran_out
        part.drew, part.has_visuals, part.spent = stream.drew, reader.has_visuals, stream.spent
        return part

    def _include(self, reader: Reader, host: Host, context: Context, part: Part) -> None:
        file, place, depth, chain = reader.pending()
        start = Start(host.paths.get(file), State(reader.state, context.settings), depth, chain)
        self._spent += reader.stream.spent
        verdict = self._judge(start, place, part)
        self._spent -= reader.stream.spent
        part.includes.append(Include(start, place, verdict, len(part.batches)))
        reader.stream.allowance = MAX_EXPANSION - self._spent
        verdict.apply(reader)
        if verdict.state:
            context.settings = verdict.state.settings
