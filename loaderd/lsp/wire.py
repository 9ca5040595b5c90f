"""Between our places and the protocol's: lines from 0, and columns in the units that the editor chose."""

from collections.abc import Iterable
from pathlib import Path

from lsprotocol import types
from pygls import uris
from pygls.lsp.server import LanguageServer

from loaderd.formats.language import Completion, Location, Symbol, Text
from loaderd.lsp.findings import Finding
from loaderd.scene.diagnostics import Site
from loaderd.scene.spans import Span
from loaderd.system.paths import real_path

MAX_RELATED = 8
SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
SYMBOL_KINDS = {
    "event": types.SymbolKind.Event,
    "value": types.SymbolKind.Variable,
    "object": types.SymbolKind.Object,
    "file": types.SymbolKind.File,
    "section": types.SymbolKind.Namespace,
}
COMPLETION_KINDS = {
    "keyword": types.CompletionItemKind.Keyword,
    "name": types.CompletionItemKind.Reference,
    "file": types.CompletionItemKind.File,
    "folder": types.CompletionItemKind.Folder,
}


def path_of(uri: str) -> Path | None:
    """Return None for what is no file, such as a buffer without a name."""
    path = uris.to_fs_path(uri) if uris.uri_scheme(uri) == "file" else None
    return Path(real_path(path)) if path else None


class Wire:
    def __init__(self, server: LanguageServer) -> None:
        self.open_uris: dict[Path, str] = {}  # An editor knows an open file only as it spelled it.
        self._server = server

    def uri(self, path: Path) -> str:
        return self.open_uris.get(path) or uris.from_fs_path(str(path)) or ""

    def cursor(self, text: Text, position: types.Position) -> Location:
        line = min(position.line + 1, len(text.lines))
        codec, written = self._server.workspace.position_codec, text.line(line)
        column = min(position.character, codec.client_num_units(written))
        column = codec.position_from_client_units([written], types.Position(0, column)).character
        return Location(text, Span(line, column, column))

    def range(self, text: Text, span: Span, last_line: int = 0) -> types.Range:
        end = (last_line, len(text.line(last_line))) if last_line >= span.line else (span.line, span.end)
        return types.Range(self._position(text, span.line, span.start), self._position(text, *end))

    def location(self, location: Location) -> types.Location:
        return types.Location(self.uri(location.text.path), self.range(*location))

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        own = finding.diagnostic
        related = [(Site(own.file, own.line), "used here")] if finding.is_argument else []
        related += [(site, "included from here") for site in own.included_from if not finding.is_argument]
        related += [(Site(own.cause.file, own.cause.line), "the cause")] if own.cause else []
        return types.Diagnostic(
            self.range(*finding.location),
            own.message + (f" ({own.count:,} times)" if own.count > 1 else ""),
            SEVERITIES[own.severity],
            own.code,
            source="loaderd",
            related_information=[self._related(*each) for each in related[:MAX_RELATED]] or None,
        )

    def completion(self, text: Text, completion: Completion) -> types.CompletionItem:
        word, kind, span, detail = completion
        edit = types.TextEdit(self.range(text, span), word)
        return types.CompletionItem(word, kind=COMPLETION_KINDS[kind], detail=detail or None, text_edit=edit)

    def outline(self, symbols: Iterable[Symbol]) -> list[types.DocumentSymbol]:
        return [
            types.DocumentSymbol(
                name,
                SYMBOL_KINDS[kind],
                self.range(text, Span(span.line, 0, span.end), last_line),
                self.range(text, span),
                detail,
                children=self.outline(children),
            )
            for name, kind, detail, (text, span), last_line, children in symbols
        ]

    def symbol(self, symbol: Symbol) -> types.SymbolInformation:
        location, kind = self.location(symbol.location), SYMBOL_KINDS[symbol.kind]
        return types.SymbolInformation(location, symbol.name, kind, container_name=symbol.detail)

    def edit(self, edits: Iterable[tuple[Location, str]]) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit]] = {}
        for location, new in edits:
            changes.setdefault(self.uri(location.text.path), []).append(
                types.TextEdit(self.range(*location), new)
            )
        return types.WorkspaceEdit(dict(changes))

    def _position(self, text: Text, line: int, column: int) -> types.Position:
        units = self._server.workspace.position_codec.client_num_units(text.line(line)[:column])
        return types.Position(max(line - 1, 0), units)

    def _related(self, site: Site, message: str) -> types.DiagnosticRelatedInformation:
        start = types.Position(max(site.line - 1, 0), 0)
        location = types.Location(self.uri(Path(site.file)), types.Range(start, start))
        return types.DiagnosticRelatedInformation(location, message)
