"""Decides what is worked on when.

One thread links the scenes after each edit and answers requests, in order. Once typing pauses, another
runs the checks that only `loaderd check` has time for. Each has a project of its own. They share the GIL,
so the second stands still whenever the first has work.
"""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from loaderd.formats.language import Text
from loaderd.loading.scheduler import Scheduler, default_workers
from loaderd.loading.workers import Worker
from loaderd.lsp.findings import Finding, Findings, Locator, diagnostics_of, moved
from loaderd.lsp.project import EditedProject
from loaderd.lsp.turns import RightOfWay, Superseded
from loaderd.scene.diagnostics import Diagnostic
from loaderd.twins.store import Store

T = TypeVar("T")

PAUSE = 0.4  # seconds without an edit, before the thorough checks


class Moment(NamedTuple):
    """The open texts. A save or a change on disk gives a new moment too."""

    number: int
    texts: Mapping[Path, Text]


class Lane:
    """A thread, and the project that only it may touch."""

    def __init__(self, project: EditedProject) -> None:
        self.project = project
        self._thread = ThreadPoolExecutor(1, "lsp")
        self._shown = -1
        self.way = RightOfWay()

    async def run(self, moment: Moment, work: Callable[[], T]) -> T:
        def at_moment() -> T:
            with self.way.taken():
                if moment.number != self._shown:
                    self.project.show(moment.texts)
                    self._shown = moment.number
                return work()

        return await asyncio.get_running_loop().run_in_executor(self._thread, at_moment)


class Session:
    """Its methods are called on the event loop, and so are `publish` and `fail`."""

    def __init__(
        self, store: Store, publish: Callable[[Findings], None], fail: Callable[[Exception], None]
    ) -> None:
        scheduler = Scheduler(Worker, default_workers(), lambda outcome: None)
        self.moment = Moment(0, {})
        self.findings: Findings = {}
        self._quick = Lane(EditedProject(store, scheduler))
        self._thorough = Lane(EditedProject(store, scheduler, self._quick.way))
        self.project = self._quick.project
        self._outliner = ThreadPoolExecutor(1, "outline")
        self._locator = Locator(self.project)
        self._publish, self._fail = publish, fail
        self._late: list[Finding] = []  # what only the thorough checks found, when they last ran
        self._task: asyncio.Task[None] | None = None

    def change(self, path: Path | None = None, text: Text | None = None) -> None:
        """Take a file's new text, or None once it is closed. Without a path, only the disk has changed."""
        texts = {each: own for each, own in self.moment.texts.items() if each != path}
        self.moment = Moment(self.moment.number + 1, {**texts, path: text} if path and text else texts)
        if self._task:
            self._task.cancel()
        self._task = asyncio.ensure_future(self._check(self.moment))

    def stop(self) -> None:
        self.moment = Moment(self.moment.number + 1, {})

    async def answer(self, work: Callable[[], T]) -> T:
        """Run something on `project`, which then has the texts as they are now."""
        return await self._quick.run(self.moment, work)

    async def aside(self, work: Callable[[], T]) -> T:
        """Run something that needs only a text. For a large one it is slow, and must not hold up the rest."""
        return await asyncio.get_running_loop().run_in_executor(self._outliner, work)

    async def _check(self, moment: Moment) -> None:
        try:
            with suppress(Superseded):
                await self._check_in_stages(moment)
        except Exception as error:
            self._fail(error)

    async def _check_in_stages(self, moment: Moment) -> None:
        def check() -> None:
            if moment is not self.moment:
                raise Superseded

        entries, quick, findings = await self._quick.run(moment, partial(self._check_quickly, check))
        self._show(findings)
        await asyncio.sleep(PAUSE)
        for lane in (self._thorough, self._quick):  # The first is asked so as not to hold up a keystroke.
            if await lane.run(moment, lane.project.find_entries_again) == entries:
                break
        else:
            self.change()
            return
        thoroughly = partial(diagnostics_of, self._thorough.project, entries, check)
        thorough = await self._thorough.run(moment, thoroughly)
        findings = await self._quick.run(moment, partial(self._locator.located, thorough))
        early = {each.key for each in quick}
        self._late = [each for own in findings.values() for each in own if each.diagnostic.key not in early]
        self._show(findings)

    def _check_quickly(self, check: Callable[[], None]) -> tuple[list[Path], list[Diagnostic], Findings]:
        """The thorough findings stay on their lines until they are made again, or they would flicker."""
        project = self.project
        entries = project.open_entries()
        diagnostics = diagnostics_of(project, entries, check)
        findings = self._locator.located(diagnostics)
        for late in self._late if entries else ():
            if finding := moved(late, project.text(late.location.text.path)):
                findings.setdefault(finding.location.text.path, []).append(finding)
        return entries, diagnostics, findings

    def _show(self, findings: Findings) -> None:
        self.findings = findings
        self._publish(findings)
