"""`loaderd lsp` on the network scenery, as an editor sees it through its pipes."""

import asyncio
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from lsprotocol import types
from pygls import uris
from pygls.lsp.client import LanguageClient

from benchmarks.harness.figures import Figure
from benchmarks.harness.outcomes import expect
from benchmarks.harness.settings import Settings
from benchmarks.worlds.store import generated

KEYSTROKE, DEFINITION = 100.0, 30.0  # ms, at the 95th percentile
TYPED = "no_such_event_is_here"
# Seconds between an answer and the next key. The long one lets the thorough checks start, and be cut short.
GAPS = (0.05, 0.1, 0.05, 0.1, 0.5)
PATIENCE = 120
MADE_NAME = re.compile(r"multiple \S+ none (sem\d+_\d+_s\d)")  # a use of an event that a template defines


class Editor:
    def __init__(self, letters: int) -> None:
        self.letters = letters
        self.client = LanguageClient("benchmark", "1")
        self._published: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()
        self._version = 0
        self._open: set[str] = set()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def take(params: types.PublishDiagnosticsParams) -> None:
            self._published.put_nowait(params)

    async def type(self, path: Path, text: str) -> tuple[float, list[str]]:
        """Give a file a text. Return the milliseconds until its diagnostics came, and the words they mark."""
        uri, start = uris.from_fs_path(str(path)), time.perf_counter()
        self._version += 1
        if uri in self._open:
            document = types.VersionedTextDocumentIdentifier(self._version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            self._open.add(uri)
            item = types.TextDocumentItem(uri, "maszyna", self._version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        while (found := await asyncio.wait_for(self._published.get(), PATIENCE)).version != self._version:
            pass
        taken, lines = (time.perf_counter() - start) * 1000, text.split("\n")
        ranges = (each.range for each in found.diagnostics if each.code == "undefined-name")
        return taken, [lines[each.start.line][each.start.character : each.end.character] for each in ranges]

    async def keystrokes(self, path: Path, name: str) -> list[float]:
        """Type a name that nothing defines, letter by letter."""
        saved, times = path.read_text("cp1250"), []
        await self.type(path, saved)
        for count in range(1, self.letters + 1):
            await asyncio.sleep(GAPS[count % len(GAPS)])
            taken, marked = await self.type(
                path, f"{saved}\nevent {name} multiple 0 none {TYPED[:count]} endevent"
            )
            expect("the words marked", marked, [TYPED[:count]])
            times.append(taken)
        await self.type(path, saved)
        return times

    async def look_ups(self, path: Path) -> list[tuple[float, float]]:
        text, times = path.read_text("cp1250"), []
        await self.type(path, text)
        document = types.TextDocumentIdentifier(uris.from_fs_path(str(path)))
        for number, line in enumerate(text.split("\n")):
            if use := MADE_NAME.search(line):
                await asyncio.sleep(GAPS[0])
                at, start = types.Position(number, use.start(1)), time.perf_counter()
                found = await self.client.text_document_definition_async(types.DefinitionParams(document, at))
                middle = time.perf_counter()
                wanted = types.ReferenceParams(types.ReferenceContext(False), document, at)
                uses = await self.client.text_document_references_async(wanted)
                times.append(((middle - start) * 1000, (time.perf_counter() - middle) * 1000))
                expect("the definition's files", [Path(each.uri).suffix for each in found], [".inc", ".ctr"])
                expect("whether the use is listed", at in [each.range.start for each in uses], True)
        return times


def percentile(name: str, times: list[float], target: float | None = None) -> Figure:
    note = f"95th percentile of {len(times)}; median {median(times):.1f}"
    return Figure(name, quantiles(times, n=20, method="inclusive")[-1], "ms", at_most=target, note=note)


async def session(scenery: Path, settings: Settings, cache: str) -> list[Figure]:
    editor = Editor(min(settings.scaled(len(TYPED), least=2), len(TYPED)))
    await editor.client.start_io(settings.loaderd, "lsp", "--cache-dir", cache)
    try:
        await editor.client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
        editor.client.initialized(types.InitializedParams())
        logic = sorted(scenery.glob("stations/*/logic.ctr"))
        first, _ = await editor.type(logic[0], logic[0].read_text("cp1250"))
        template = scenery / logic[0].read_text("cp1250").split()[1]
        typed = (logic[0], logic[-1].with_name("yard.scm"), template)
        keys = []
        for _ in range(settings.runs):
            for path in typed:
                keys += await editor.keystrokes(path, "(p1)_typed" if path == template else "typed")
        pairs = [pair for path in logic[: settings.runs] for pair in await editor.look_ups(path)]
    finally:
        await editor.client.shutdown_async(None)
        editor.client.exit(None)
        await editor.client.stop()
    return [
        Figure("first diagnostics, no twins", first, "ms"),
        percentile("keystroke to diagnostics", keys, KEYSTROKE),
        percentile("definition", [definition for definition, _ in pairs], DEFINITION),
        percentile("references", [references for _, references in pairs]),
    ]


def run(settings: Settings) -> Iterator[Figure]:
    scenery = generated(settings.work, "network", settings.scale).resolve() / "scenery"
    with tempfile.TemporaryDirectory() as cache:
        yield from asyncio.run(session(scenery, settings, cache))
