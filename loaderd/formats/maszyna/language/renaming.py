"""Renames a name in all its uses, or says why that cannot be done.

A name that a template makes is renamed at the include, together with all else that is made from that
argument. So the word to start from is the argument, and not one of its products.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from loaderd.formats.language import Location, Project, Refusal
from loaderd.formats.maszyna.grammar.events import trigger_of
from loaderd.formats.maszyna.grammar.statements import FORMS
from loaderd.formats.maszyna.language.cursor import Cursor, indexes_of
from loaderd.formats.maszyna.language.index import Index
from loaderd.formats.maszyna.language.mentions import (
    PLACEHOLDER,
    Call,
    Mention,
    argument_for,
    filled,
    mentions_of,
)
from loaderd.formats.maszyna.language.paths import file_named, written_out
from loaderd.formats.maszyna.language.statements import STARTS, fold
from loaderd.formats.maszyna.resolve.tables import noun_of
from loaderd.scene.diagnostics import quoted

GOOD_NAME = re.compile(r'(?:(?!//|/\*|\(p)[^\s;"|,@:\[\]*])+', re.IGNORECASE)
RESERVED = {"none", "end", *STARTS, *(form.terminator for form in FORMS.values())}


class Renaming:
    def __init__(self, project: Project, cursor: Cursor, new: str) -> None:
        if not GOOD_NAME.fullmatch(new) or not new.isprintable() or fold(new) in RESERVED:
            raise Refusal(f"{quoted(new)} cannot be a name, as the game would read it as something else")
        self._project = project
        self._edits: dict[Location, str] = {}
        self._names: dict[str, str] = {}  # the new name, by the old id
        self._paths = [cursor.text.path]  # that file, and each that is edited
        self._start(cursor, new)

    def edits(self) -> dict[Location, str]:
        """Every scenery that shares an edited file must follow."""
        done: set[object] = set()
        for path in self._paths:
            for index in indexes_of(self._project, path, every=True):
                if index.scenery not in done:
                    done.add(index.scenery)
                    self._rename_in(index)
        for location in self._edits:
            self._check_argument(Cursor(self._project, location))
        return self._edits

    def _start(self, cursor: Cursor, new: str) -> None:
        mentions = [each for each in cursor.mentions() if not each.is_file]
        if not mentions or not cursor.word:
            raise Refusal("there is no name here that can be renamed")
        if PLACEHOLDER.search(cursor.word.text):
            raise Refusal("each include makes another name of this word; rename the argument of an include")
        here = Location(cursor.text, cursor.word.span)
        for each in mentions:
            name = _with_argument(each, here, new) if cursor.is_argument else new
            if each.defines or not (cursor.is_argument and any(other.defines for other in mentions)):
                self._names[each.id] = name
        if cursor.is_argument:
            self._edits[here] = new
        for id, name in self._names.items():
            _check_meaning(id, name, is_whole=not cursor.is_argument)

    def _rename_in(self, index: Index) -> None:
        for id, name in self._names.items():
            kind, _, old = id.partition(":")
            if fold(name) != old and (taken := index.definitions(f"{kind}:{fold(name)}")):
                raise Refusal(f"the {noun_of(kind)} {quoted(name)} is already defined at {taken[0].location}")
        definitions = [each for id in self._names for each in index.definitions(id) if each.id == id]
        for mention in (*definitions, *index.uses(self._names), *self._written_out(index)):
            self._rewrite(mention, mention.location, mention.written, mention.call, self._names[mention.id])

    def _written_out(self, index: Index) -> Iterator[Mention]:
        """Return uses that gave no record too: in a broken statement, or in a file that was not drawn."""
        entry = Path(index.scenery.parts[0].path)
        names = {id.partition(":")[2] for id in self._names}
        pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", re.IGNORECASE)
        files = self._project.files(entry)
        for script in index.scenery.tables["lua"].records():
            path = file_named(files, entry, "file:script", script.path)
            if path and (found := pattern.search(self._project.text(path).source)):
                raise Refusal(f"the script {path.name} has {quoted(found[0])}, and scripts are not rewritten")
        return (each for each in written_out(self._project, [entry], names) if each.id in self._names)

    def _rewrite(self, mention: Mention, location: Location, written: str, call: Call, new: str) -> None:
        """A word that is one placeholder and fixed text is rewritten in the argument."""
        is_whole = fold(filled(mention.written, mention.call)) == fold(mention.name)
        if not is_whole:
            raise Refusal(f"at {location}, {quoted(mention.name)} is only a piece of {quoted(written)}")
        if not (placeholders := list(PLACEHOLDER.finditer(written))):
            if fold(self._edits.setdefault(location, new)) != fold(new):
                raise Refusal(f"the word at {location} would need two new names")
            if location.text.path not in self._paths:
                self._paths.append(location.text.path)
            return
        if fold(_edited(written, call, self._edits)) == fold(new):
            return
        argument = argument_for(placeholders[0], call)
        if argument and placeholders[0][0] == written:
            self._rewrite(mention, *argument, new)
            return
        source = f"; rename its argument at {argument.location}" if argument else ""
        raise Refusal(f"{quoted(mention.name)} is made from {quoted(written)} at {location}{source}")

    def _check_argument(self, cursor: Cursor) -> None:
        """An argument that changes must change nothing but the names that are renamed."""
        for text, _, field, call in cursor.made() if cursor.is_argument else ():
            where = Location(text, field.word.span)
            if field.name.startswith("parameter"):
                continue
            mentions = list(mentions_of(text, field, call))
            others = [
                each for each in mentions if PLACEHOLDER.search(each.written) and not self._is_renamed(each)
            ]
            if others or not mentions:
                what = quoted(others[0].name) if others else f"the {field.name.replace('_', ' ') or 'word'}"
                argument = Location(cursor.text, cursor.span)
                raise Refusal(
                    f"the argument at {argument} also gives {what} at {where}, which would change too"
                )

    def _is_renamed(self, mention: Mention) -> bool:
        trigger = trigger_of(mention.name) if mention.kind == "event" else None
        new = fold(_edited(mention.written, mention.call, self._edits))
        is_same = new == fold(filled(mention.written, mention.call))
        is_target = any(id.partition(":")[2] == mention.name for id in self._names) and not mention.defines
        return (
            is_same
            or is_target
            or mention.id in self._names
            or bool(trigger and trigger.record in self._names)
        )


def _edited(written: str, call: Call, edits: dict[Location, str]) -> str:
    """Return what a word of a template becomes once some arguments are replaced."""

    def value(match: re.Match[str]) -> str:
        argument = argument_for(match, call)
        return edits.get(argument.location) or _edited(*argument[1:], edits) if argument else "none"

    return PLACEHOLDER.sub(value, written)


def _with_argument(mention: Mention, argument: Location, new: str) -> str:
    return _edited(mention.written, mention.call, {argument: new})


def _check_meaning(id: str, new: str, *, is_whole: bool) -> None:
    """Some names of events are not just names."""
    kind, _, old = id.partition(":")
    if kind != "event":
        return
    if is_whole and (trigger := trigger_of(old)):
        owner_kind, _, owner = trigger.record.partition(":")
        raise Refusal(f"this name ties the event to the {noun_of(owner_kind)} {quoted(owner)}; rename that")
    for piece in FORMS["event", "multiple"].unusual_in_name:
        if (piece in old) != (piece in fold(new)):
            raise Refusal(f"{quoted(piece)} in an event's name changes when the game runs it")
