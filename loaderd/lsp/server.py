"""The protocol's notifications and requests, each handed to the file's language."""

import traceback
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from loaderd import __version__
from loaderd.checking.fixes import certain_edits, fixes_for
from loaderd.formats.language import Language, Location, Refusal, Text
from loaderd.lsp.findings import Finding, Findings
from loaderd.lsp.renaming import checked_rename
from loaderd.lsp.session import Session
from loaderd.lsp.wire import Wire, path_of
from loaderd.scene.edits import Edit
from loaderd.scene.errors import path_text
from loaderd.scene.spans import Span
from loaderd.twins.store import Store

T = TypeVar("T")

MAX_OFFERED = 200  # completions, and symbols across a scene
FIX_KINDS = [types.CodeActionKind.QuickFix, types.CodeActionKind.SourceFixAll]


class Server(LanguageServer):
    def __init__(self, store: Store) -> None:
        # pygls would apply a partial change by Python's line ends, of which a form feed is one.
        super().__init__("loaderd", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.wire = Wire(self)
        self.session = Session(store, self._publish, self._fail)
        self._published: dict[Path, tuple[Text | None, list[Finding]]] = {}
        for method, handler, options in FEATURES:
            self.feature(method, options)(handler)

    def report_server_error(self, error: Exception, source: Any) -> None:
        """The editor shows a request's error itself."""

    async def about(self, uri: str, work: Callable[[Language, Text], T]) -> T | None:
        if (path := path_of(uri)) is None:
            return None
        project = self.session.project
        return await self.session.answer(lambda: work(project.language(path), project.text(path)))

    async def at(self, params: Any, work: Callable[[Language, Location], T]) -> T | None:
        def at_cursor(language: Language, text: Text) -> T:
            return work(language, self.wire.cursor(text, params.position))

        return await self.about(params.text_document.uri, at_cursor)

    def _publish(self, findings: Findings) -> None:
        """Each new text of an open file gets an answer. The latest to change goes first."""
        texts, before = self.session.moment.texts, self._published
        paths = dict.fromkeys([*reversed(list(texts)), *findings, *before])
        self._published = {}
        for path in paths:
            now = texts.get(path), findings.get(path, [])
            if any(now):
                self._published[path] = now
            if now != before.get(path):
                uri = self.wire.uri(path)
                version = self.workspace.get_text_document(uri).version if path in texts else None
                diagnostics = list(map(self.wire.diagnostic, now[1]))
                self.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(uri, diagnostics, version)
                )

    def _fail(self, error: Exception) -> None:
        traceback.print_exception(error)  # The editor keeps standard error in its log.
        message = f"loaderd could not check the open files: {error!r}"
        self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))


FEATURES: list[tuple[str, Callable[..., Any], object]] = []


def feature(method: str, options: object = None) -> Callable[[Callable[..., T]], Callable[..., T]]:
    def register(handler: Callable[..., T]) -> Callable[..., T]:
        FEATURES.append((method, handler, options))
        return handler

    return register


@feature(types.INITIALIZED)
def watch_files(ls: Server, params: types.InitializedParams) -> None:
    workspace = ls.client_capabilities.workspace
    if workspace and (watching := workspace.did_change_watched_files) and watching.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([registration]))


@feature(types.SHUTDOWN)
def stop(ls: Server, params: None) -> None:
    ls.session.stop()


@feature(types.TEXT_DOCUMENT_DID_OPEN)
@feature(types.TEXT_DOCUMENT_DID_CHANGE)
def take_text(ls: Server, params: Any) -> None:
    if path := path_of(uri := params.text_document.uri):
        ls.wire.open_uris[path] = uri
        ls.session.change(path, Text(path, ls.workspace.get_text_document(uri).source))


@feature(types.TEXT_DOCUMENT_DID_CLOSE)
def drop_text(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.session.change(path_of(params.text_document.uri))


@feature(types.TEXT_DOCUMENT_DID_SAVE)
@feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def look_again(ls: Server, params: Any) -> None:
    ls.session.change()


@feature(types.TEXT_DOCUMENT_HOVER)
async def hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    def work(language: Language, cursor: Location) -> types.Hover | None:
        if (found := language.hover(cursor)) is None:
            return None
        content = types.MarkupContent(types.MarkupKind.PlainText, "\n".join(found.lines))
        return types.Hover(content, ls.wire.range(cursor.text, found.span))

    return await ls.at(params, work)


@feature(types.TEXT_DOCUMENT_DEFINITION)
async def definitions(ls: Server, params: types.DefinitionParams) -> list[types.Location] | None:
    return await ls.at(params, lambda language, cursor: _distinct(ls, language.definitions(cursor)))


@feature(types.TEXT_DOCUMENT_REFERENCES)
async def references(ls: Server, params: types.ReferenceParams) -> list[types.Location] | None:
    def work(language: Language, cursor: Location) -> list[types.Location]:
        definitions = language.definitions(cursor) if params.context.include_declaration else []
        return _distinct(ls, [*definitions, *language.references(cursor)])

    return await ls.at(params, work)


@feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["/", "|"]))
async def completions(ls: Server, params: types.CompletionParams) -> types.CompletionList | None:
    def work(language: Language, cursor: Location) -> types.CompletionList:
        line, found = cursor.text.line(cursor.span.line), {}
        for each in language.completions(cursor):
            if each.word.lower().lstrip('"').startswith(line[each.span.start : cursor.span.start].lower()):
                found[each.word] = ls.wire.completion(cursor.text, each)
                if len(found) == MAX_OFFERED:
                    break
        return types.CompletionList(len(found) == MAX_OFFERED, list(found.values()))

    return await ls.at(params, work)


@feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
async def outline(ls: Server, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol] | None:
    if (found := await ls.about(params.text_document.uri, lambda language, text: (language, text))) is None:
        return None
    language, text = found
    return await ls.session.aside(lambda: ls.wire.outline(language.outline(text)))


@feature(types.WORKSPACE_SYMBOL)
async def symbols(ls: Server, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    project, query = ls.session.project, params.query.lower()

    def work() -> list[types.SymbolInformation]:
        texts = {tuple(project.entries(path)): text for path, text in project.texts.items()}.values()
        found = (islice(project.language(text.path).symbols(text, query), MAX_OFFERED) for text in texts)
        distinct = {(each.name, each.location): each for own in found for each in own}
        return list(map(ls.wire.symbol, distinct.values()))

    return await ls.session.answer(work)


@feature(types.TEXT_DOCUMENT_RENAME)
async def rename(ls: Server, params: types.RenameParams) -> types.WorkspaceEdit | None:
    def work(language: Language, cursor: Location) -> types.WorkspaceEdit:
        return ls.wire.edit(checked_rename(ls.session.project, cursor, params.new_name).items())

    try:
        return await ls.at(params, work)
    except Refusal as refusal:
        raise JsonRpcException(f"Not renamed: {refusal}.", types.LSPErrorCodes.RequestFailed.value) from None


@feature(types.TEXT_DOCUMENT_FORMATTING)
async def format_text(ls: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    def work(language: Language, text: Text) -> list[types.TextEdit]:
        if (new := language.formatted(text)) is None or new == text.source:
            return []
        whole = ls.wire.range(text, Span(1, 0, 0), len(text.lines))
        return [types.TextEdit(whole, new.replace("\n", text.line_end))]

    return await ls.about(params.text_document.uri, work)


@feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(FIX_KINDS))
async def fixes(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction] | None:
    def edit(text: Text, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        return ls.wire.edit((Location(text, each.span), each.text) for each in edits)

    def work(language: Language, text: Text) -> list[types.CodeAction]:
        own = ls.session.findings.get(text.path, [])
        current = {each.diagnostic: each for each in own if each.location.text is text}
        files = (each.file for each, finding in current.items() if not finding.is_argument)
        found = fixes_for(next(files, path_text(text.path)), text.lines, current)
        lines = range(params.range.start.line + 1, params.range.end.line + 2)
        actions = [
            types.CodeAction(
                fix.title,
                types.CodeActionKind.QuickFix,
                [ls.wire.diagnostic(finding)],
                is_preferred=fix.is_certain,
                edit=edit(text, fix.edits),
            )
            for fix in found
            if (finding := current[fix.diagnostic]).location.span.line in lines
        ]
        if certain := certain_edits(found):
            title, kind = "Fix all that has one right answer", types.CodeActionKind.SourceFixAll
            actions.append(types.CodeAction(title, kind, edit=edit(text, certain)))
        only = tuple(params.context.only or ("",))
        return [each for each in actions if each.kind and each.kind.startswith(only)]

    return await ls.about(params.text_document.uri, work)


def _distinct(ls: Server, locations: Iterable[Location]) -> list[types.Location]:
    return list(map(ls.wire.location, dict.fromkeys(locations)))
