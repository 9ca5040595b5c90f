"""What the word under a cursor names, in each scenery that its file is part of."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from loaderd.formats.language import Location, Project, Text
from loaderd.formats.maszyna.language.fields import Field
from loaderd.formats.maszyna.language.glossary import INCLUDE
from loaderd.formats.maszyna.language.index import Index
from loaderd.formats.maszyna.language.mentions import (
    PLACEHOLDER,
    Call,
    Mention,
    arguments_in,
    call_of,
    fields_in,
    filled,
    mentions_of,
)
from loaderd.formats.maszyna.language.paths import file_named
from loaderd.formats.maszyna.language.statements import Written, statements, word_at
from loaderd.formats.maszyna.link import Scenery

MAX_DEPTH = 8  # of the templates that an argument is followed through
MAX_TEMPLATE_SIZE = 1 << 20


def indexes_of(project: Project, path: Path, *, every: bool = False) -> list[Index]:
    return [Index(project, each) for each in project.scenes(path, every=every) if isinstance(each, Scenery)]


class Cursor:
    """`statement` and `word` are None between words, and `field` on a keyword or a terminator too."""

    def __init__(self, project: Project, location: Location, *, is_typing: bool = False) -> None:
        self._project = project
        self.text, self.span = location
        found = word_at(*location, is_typing=is_typing)
        self.statement = found[0] if found else None
        self.word = found[1] if found else None
        fields = fields_in(self.text, self.statement) if self.statement else []
        self.field = next((each for each in fields if each.word == self.word), None)

    @cached_property
    def indexes(self) -> list[Index]:
        return indexes_of(self._project, self.text.path)

    @property
    def is_argument(self) -> bool:
        is_include = self.statement is not None and self.statement.keyword == "include"
        return is_include and self.field is not None and INCLUDE not in self.field.kinds

    def calls(self, most: int | None) -> list[Call]:
        if not (self.word and PLACEHOLDER.search(self.word.text)):
            return [()]
        return [call for index in self.indexes for call in index.calls(self.text.path, most)] or [()]

    def mentions(self, most: int | None = None) -> list[Mention]:
        """A word of a template names something for each include, of which only the first may be wanted."""
        if not self.field:
            return []
        if self.is_argument:
            made = (mentions_of(text, field, call) for text, _, field, call in self.made(most))
            return [
                each
                for mentions in made
                for each in mentions
                if any(self._is_here(argument.location) for argument in arguments_in(each.written, each.call))
            ]
        found = [each for call in self.calls(most) for each in mentions_of(self.text, self.field, call)]
        found = [each for each in found if each.location.span.holds(self.span)]
        narrowest = min((each.location.span.end for each in found), default=0)
        return [each for each in found if each.location.span.end == narrowest]

    def made(self, most: int | None = None) -> Iterator[tuple[Text, Written, Field, Call]]:
        """Yield the fields of templates that the argument under the cursor goes into."""
        for call in self.calls(most) if self.statement else ():
            assert self.statement
            yield from self._made_by(self.text, self.statement, call, 0)

    def _made_by(
        self, text: Text, include: Written, outer: Call, depth: int
    ) -> Iterator[tuple[Text, Written, Field, Call]]:
        call, written = call_of(text, include, outer), filled(include.body[0].text, outer)
        is_passed = any(
            self._is_here(each.location)
            for one in call
            for each in (one, *arguments_in(one.written, one.call))
        )
        files = self._project.files(self.text.path)
        if depth > MAX_DEPTH or not is_passed or not (path := file_named(files, text.path, INCLUDE, written)):
            return
        template = self._project.text(path)
        for statement in statements(template) if len(template.source) <= MAX_TEMPLATE_SIZE else ():
            if any(PLACEHOLDER.search(word.text) for word in statement.words):
                for field in fields_in(template, statement):
                    if any(self._is_here(each.location) for each in arguments_in(field.word.text, call)):
                        yield template, statement, field, call
            if statement.keyword == "include" and statement.body and template is not text:
                yield from self._made_by(template, statement, call, depth + 1)

    def _is_here(self, location: Location) -> bool:
        return self.word is not None and location == (self.text, self.word.span)
