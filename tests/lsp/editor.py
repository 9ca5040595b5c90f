"""An editor for the tests. A cursor is given as the text around it, with ¦ in its place."""

import asyncio
from pathlib import Path

from lsprotocol import types
from pygls import uris

from tests.support import PATIENCE, write


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder
        self.texts, self.versions, self.published = {}, {}, []

    def write(self, files):
        write(self.folder, files)

    def uri(self, name):
        return uris.from_fs_path(str(self.folder / name))

    def name(self, uri):
        return Path(uris.to_fs_path(uri)).relative_to(self.folder).as_posix()

    def text(self, name):
        if name in self.texts:
            return self.texts[name]
        data = (self.folder / name).read_bytes()
        try:
            return data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig")
        except UnicodeDecodeError:
            return data.decode("cp1250", "replace")

    def type(self, name, text=None):
        """Open a file if need be, and give it a text without saving it."""
        text, uri = self.text(name) if text is None else text, self.uri(name)
        version = self.versions[name] = self.versions.get(name, 0) + 1
        if name in self.texts:
            change = types.TextDocumentContentChangeWholeDocument(text)
            document = types.VersionedTextDocumentIdentifier(version, uri)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(uri, "text", version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text

    def close(self, name):
        del self.texts[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def at(self, name, around):
        if name not in self.texts:
            self.type(name)
        text = self.texts[name]
        before = text[: text.index(around.replace("¦", "")) + around.index("¦")]
        position = types.Position(before.count("\n"), units(before.rpartition("\n")[2]))
        return {"text_document": self.document(name), "position": position}

    def offset(self, name, position):
        lines = self.text(name).split("\n")
        start = lines[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
        return sum(len(line) + 1 for line in lines[: position.line]) + len(start)

    def marked(self, name, range):
        return self.text(name)[self.offset(name, range.start) : self.offset(name, range.end)]

    def places(self, locations):
        """Return each as `file:line text`."""
        names = [self.name(each.uri) for each in locations]
        return [
            f"{Path(name).name}:{each.range.start.line + 1} {self.marked(name, each.range)}".strip()
            for name, each in zip(names, locations, strict=True)
        ]

    async def expect(self, name, *wanted):
        """Wait until a file's diagnostics are these, each as `line code text`, and return them."""
        found = None
        for _ in range(int(PATIENCE / 0.01)):
            latest = [each for each in self.published if each.uri == self.uri(name)][-1:]
            if latest and latest[0].version == (self.versions[name] if name in self.texts else None):
                own = latest[0].diagnostics
                found = [
                    f"{each.range.start.line + 1} {each.code} {self.marked(name, each.range)}" for each in own
                ]
                if sorted(found) == sorted(wanted):
                    return own
            await asyncio.sleep(0.01)
        raise AssertionError(f"{name} has {found}, and not {wanted}")

    async def hover(self, name, around):
        found = await self.client.text_document_hover_async(types.HoverParams(**self.at(name, around)))
        return found and found.contents.value

    async def definitions(self, name, around):
        params = types.DefinitionParams(**self.at(name, around))
        return self.places(await self.client.text_document_definition_async(params))

    async def references(self, name, around):
        params = types.ReferenceParams(types.ReferenceContext(False), **self.at(name, around))
        return sorted(self.places(await self.client.text_document_references_async(params)))

    async def completions(self, name, around):
        found = await self.client.text_document_completion_async(
            types.CompletionParams(**self.at(name, around))
        )
        return sorted(item.label for item in found.items)

    async def outline(self, name):
        self.at(name, "¦")
        return await self.client.text_document_document_symbol_async(
            types.DocumentSymbolParams(self.document(name))
        )

    async def rename(self, name, around, new):
        params = types.RenameParams(new_name=new, **self.at(name, around))
        return self.edited(await self.client.text_document_rename_async(params))

    async def actions(self, name, line):
        range = types.Range(types.Position(line - 1, 0), types.Position(line - 1, 0))
        params = types.CodeActionParams(self.document(name), range, types.CodeActionContext([]))
        return await self.client.text_document_code_action_async(params)

    def edited(self, edit):
        """Return the text that an edit gives each of its files."""
        texts = {}
        for uri, edits in edit.changes.items():
            text = self.text(name := self.name(uri))
            for each in sorted(edits, key=lambda each: each.range.start, reverse=True):
                start, end = self.offset(name, each.range.start), self.offset(name, each.range.end)
                text = text[:start] + each.new_text + text[end:]
            texts[name] = text
        return texts
