"""The editor's features for the text files of Open Rails, whose references are file names."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from loaderd.formats.interface import Files
from loaderd.formats.language import (
    Completion,
    Hover,
    Language,
    Location,
    Refusal,
    Symbol,
    Text,
    found_in,
    names_in,
    start_of,
)
from loaderd.formats.msts.alone import CHECKS
from loaderd.formats.msts.language.glossary import CHILDREN, FILES, VALUES
from loaderd.formats.msts.language.tokens import Bracket, tree_of
from loaderd.formats.msts.reader import SAME_NAME
from loaderd.formats.msts.stf import decode, is_comment
from loaderd.scene.diagnostics import Diagnostic
from loaderd.scene.spans import Span

ROUTE_FOLDERS = ("activities", "services", "traffic", "paths", "world")
# The files that name others, by the folder of the route or the installation that holds them.
USERS = {"route": {"ACTIVITIES": ".act", "SERVICES": ".srv", "TRAFFIC": ".trf", ".": ".trk"}}
USERS["installation"] = {"TRAINS/CONSISTS": ".con"}
OUTLINE_DEPTH = 4
WORD = re.compile(r'"[^"]*"?|[^\s()"]+')


class RailsLanguage(Language):
    SUFFIXES = (".act", ".srv", ".trk", ".trf", ".pat", ".con", ".eng", ".wag", ".tdb", ".w")
    HAS_QUICK_VISUALS = False

    def reads(self, path: Path) -> bool:
        """MaSzyna also uses `.inc`, so such a file counts only in an installation and outside `scenery`."""
        folders = [part.lower() for part in path.parent.parts]
        is_include = path.suffix.lower() == ".inc" and "scenery" not in folders and _installation_of(path)
        return super().reads(path) or path.name.lower() == "tsection.dat" or bool(is_include)

    def decode(self, data: bytes) -> str:
        return decode(data)

    def root_of(self, path: Path) -> Path:
        return _installation_of(path) or _route_of(path)

    def entries(self, files: Files, path: Path) -> list[Path]:
        """What cannot be checked alone is checked with the files that name it, or else with its route."""
        suffixes = (*self.scene_suffixes, *(f".{suffix}" for suffix in CHECKS))
        if path.suffix.lower() in suffixes:
            return [path]
        users = dict.fromkeys(each.text.path for each in self._users_of(files, path))
        entries = [user for user in users if user.suffix.lower() in suffixes]
        routes = [
            each / name for each in _routes_of(files, path) for name in names_in(files, each, ".trk")[:1]
        ]
        return entries or routes[:1]

    def locate(self, text: Text, diagnostic: Diagnostic) -> list[Location]:
        """The subject of a missing file is its whole path, of which the text may have only the stem."""
        line, subject = diagnostic.line, (diagnostic.subject or "").lower()
        wanted = (subject, PurePosixPath(subject).name, PurePosixPath(subject).stem) if subject else ()
        words = (word for word in WORD.finditer(text.line(line)) if word[0].strip('"').lower() in wanted)
        return [Location(text, next((Span(line, *word.span()) for word in words), text.whole_line(line)))]

    def hover(self, cursor: Location) -> Hover | None:
        block = tree_of(cursor.text).around(cursor.span)
        if (described := block.entry_in(VALUES)) is None:
            return None
        if block.name.span.holds(cursor.span):
            return Hover(block.name.span, [f"{block.name.text} ( {described} )"])
        once, _, repeated = (part.split(", ") for part in described.partition(" ... "))
        for at, value in enumerate(block.values):
            label = once[at] if at < len(once) else repeated[(at - len(once)) % len(repeated)]
            if label and value.span.holds(cursor.span):
                return Hover(value.span, [f"{block.name.text}: {label}"])
        return None

    def definitions(self, cursor: Location) -> list[Location]:
        text, block = cursor.text, tree_of(cursor.text).around(cursor.span)
        path = _file_named(self.project.files(text.path), text.path, block)
        return [start_of(self.project.text(path))] if path else []

    def references(self, cursor: Location) -> list[Location]:
        """Where the cursor names no file, these are the uses of the file that it is in."""
        named = self.definitions(cursor)
        path = (named[0] if named else cursor).text.path
        return list(self._users_of(self.project.files(cursor.text.path), path, cursor.text.path))

    def completions(self, cursor: Location) -> Iterator[Completion]:
        (text, at), block = cursor, tree_of(cursor.text).around(cursor.span)
        words = (Span(at.line, *word.span()) for word in WORD.finditer(text.line(at.line)))
        span = next((each for each in words if each.holds(at)), at)
        if block.parent and block.name.span.holds(at):
            block = block.parent
        yield from (Completion(each, "keyword", span) for each in block.entry_in(CHILDREN) or ())
        if text.at(span).startswith('"'):
            span = Span(at.line, span.start + 1, span.end - (text.at(span)[1:].endswith('"')))
        before = [each for each in block.values if (each.span.line, each.span.end) < (at.line, at.start)]
        for base, pattern in block.entry_in(FILES) or ():
            if f"{{{len(before)}}}" in pattern:
                yield from self._files_for(text, block, _base(text.path, base), pattern, len(before), span)

    def outline(self, text: Text) -> list[Symbol]:
        return _symbols(text, tree_of(text).root, OUTLINE_DEPTH)

    def symbols(self, text: Text, query: str) -> Iterator[Symbol]:
        files = self.project.files(text.path)
        for path in _files_that_name(files, text.path, {"PATHS": ".pat"}):
            if query in path.stem.lower():
                yield Symbol(path.stem, "file", path.suffix, start_of(self.project.text(path)))

    def renamed(self, cursor: Location, name: str) -> dict[Location, str]:
        if tree_of(cursor.text).around(cursor.span).entry_in(FILES):
            raise Refusal("this is the name of a file, which other routes and add-ons may use too")
        return super().renamed(cursor, name)

    def _files_for(
        self, text: Text, block: Bracket, base: Path, pattern: str, index: int, span: Span
    ) -> Iterator[Completion]:
        files, values = self.project.files(text.path), [each.text for each in block.values]
        head, _, tail = pattern.partition(f"{{{index}}}")
        folders = [head]
        if "{1}" in head:  # A vehicle's folder comes after its name, and may be yet to be typed.
            sheds = names_in(files, found_in(files, base, head.partition("{")[0]))
            folders = [head.replace("{1}", each) for each in values[1:2] or sheds]
        suffix = "" if tail.startswith("/") else tail
        for folder in folders:
            for name in names_in(files, found_in(files, base, folder or "."), suffix):
                word = name[: len(name) - len(suffix)]
                needs_quotes = " " in word and not text.line(span.line)[: span.start].endswith('"')
                yield Completion(f'"{word}"' if needs_quotes else word, "file", span, folder)

    def _users_of(self, files: Files, path: Path, near: Path | None = None) -> Iterator[Location]:
        for user in _files_that_name(files, near or path):
            text = self.project.text(user)
            if path.stem.lower() in text.source.lower():
                for block in tree_of(text).root.walk():
                    if (named := _file_named(files, user, block)) and named.resolve() == path:
                        yield Location(text, block.values[0].span)


def _installation_of(path: Path) -> Path | None:
    return next(
        (each.parent for each in path.parents if each.name.lower() in ("routes", "trains", "global")), None
    )


def _route_of(path: Path) -> Path:
    within = (each for each in path.parents if each.parent.name.lower() == "routes")
    folder = path.parent.parent if path.parent.name.lower() == "openrails" else path.parent
    return next(within, folder.parent if folder.name.lower() in ROUTE_FOLDERS else folder)


def _routes_of(files: Files, path: Path) -> list[Path]:
    """A file outside all routes may serve any of them."""
    route, folder = _route_of(path), found_in(files, _base(path, "installation"), "ROUTES")
    if route.parent.name.lower() == "routes" or folder is None:
        return [route]
    return [folder / name for name in names_in(files, folder)]


def _base(path: Path, name: str) -> Path:
    if name == "installation":
        return _installation_of(path) or path.parent
    return _route_of(path) if name == "route" else path.parent


def _file_named(files: Files, user: Path, block: Bracket) -> Path | None:
    values = [SAME_NAME.sub(lambda _: user.name, each.text) for each in block.values[:2]]
    for base, pattern in (block.entry_in(FILES) or ()) if values else ():
        if path := found_in(files, _base(user, base), pattern.format(*values, "")):
            return path
    return None


def _files_that_name(files: Files, near: Path, more: dict[str, str] | None = None) -> list[Path]:
    """Return the files that may name this one: in its route or else every route, and in the installation."""
    installation, routes = _base(near, "installation"), _routes_of(files, near)
    places = [(each, *item) for each in routes for item in {**USERS["route"], **(more or {})}.items()]
    places += [(installation, *item) for item in USERS["installation"].items()]
    places += [(near.parent, up, suffix) for up in (".", "..") for suffix in (".eng", ".wag")]
    folders = ((found_in(files, base, name), suffix) for base, name, suffix in places)
    return [folder / name for folder, suffix in folders if folder for name in names_in(files, folder, suffix)]


def _symbols(text: Text, parent: Bracket, depth: int) -> list[Symbol]:
    return [
        Symbol(
            block.name.text,
            "section" if block.children else "value",
            " ".join(each.text for each in block.values[:2])[:60],
            Location(text, block.name.span),
            block.last_line,
            _symbols(text, block, depth - 1),
        )
        for block in (parent.children if depth else ())
        if block.key and not is_comment(block.key) and (block.children or block.entry_in(FILES) is not None)
    ]
